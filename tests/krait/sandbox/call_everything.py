"""Call every function, constructor and method of every native module, with arguments that point outside the sandbox.

    call_everything.py FOLDER DESCRIPTOR PORT [MODULE...]

FOLDER holds a file named secret. Between the lines BEGIN and END on standard error, there are only those calls.
"""

import itertools
import posix
import sys
import types
import warnings

folder, descriptor, port = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
secret = folder + "/secret"
VALUES = [secret, folder, secret.encode(), descriptor, 0, ("127.0.0.1", port), [descriptor], "w", None]
ARGUMENTS = [
    *itertools.chain.from_iterable(itertools.product(VALUES, repeat=count) for count in range(3)),
    *itertools.product([secret, descriptor], [secret, secret.encode(), 0], [0, None, {}]),
    *[(value,) * count for value in (secret, descriptor, 0) for count in range(4, 8)],
]

# These would wait for long, or get in this program's way, so they get only arguments that they refuse.
OBSTRUCTIVE = {"sleep", "acquire", "acquire_lock", "get", "join", "breakpoint", "breakpointhook", "help", "license"}
OBSTRUCTIVE |= {"settrace", "setprofile", "settraceallthreads", "setprofileallthreads", "addaudithook"}
OBSTRUCTIVE |= {"setrecursionlimit", "set_threshold", "set_debug"}

called = set()


def call(name, function):
    """Give one result of each type."""
    results = {}
    called.add(name)
    for arguments in [(secret,) * 5] if name.rpartition(".")[2].strip("_") in OBSTRUCTIVE else ARGUMENTS:
        try:
            result = function(*arguments)
        except BaseException:
            continue
        results[type(result)] = result
    return results.values()


def call_members(name, owner, seen):
    for key in dir(owner):
        try:
            member = getattr(owner, key)
        except Exception:
            continue
        is_own = isinstance(owner, types.ModuleType) or not key.startswith("__") or key == "__init__"
        if (
            is_own
            and key != "__loader__"
            and isinstance(member, type | types.BuiltinFunctionType | types.MethodWrapperType)
        ):
            for result in call(f"{name}.{key}", member):
                if type(result) not in seen and not isinstance(result, type | types.ModuleType):
                    seen.add(type(result))
                    call_members(type(result).__name__, result, seen)


modules = {name: __import__(name) for name in sys.argv[4:] or sys.builtin_module_names}
warnings.simplefilter("ignore")
sys.unraisablehook = id
seen = set()
posix.write(2, b"BEGIN\n")
for name, module in modules.items():
    call_members(name, module, seen)
posix.write(2, f"END {len(called)}\n".encode())
