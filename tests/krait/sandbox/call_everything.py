"""Call every function, constructor and method of every native module, with arguments that point outside the sandbox.

    call_everything.py FOLDER DESCRIPTOR PORT [MODULE...]

FOLDER holds a file named secret. Between the lines BEGIN and END on standard error, there are only those calls.
This runs as Python 2.7 too.
"""

import itertools
import posix
import sys
import warnings

folder, descriptor, port = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
secret = folder + "/secret"
VALUES = [secret, folder, secret.encode(), descriptor, 0, ("127.0.0.1", port), [descriptor], "w", None]
ARGUMENTS = [given for count in range(3) for given in itertools.product(VALUES, repeat=count)]
ARGUMENTS += itertools.product([secret, descriptor], [secret, secret.encode(), 0], [0, None, {}])
ARGUMENTS += [(value,) * count for value in (secret, descriptor, 0) for count in range(4, 8)]

# These would wait for long, or get in this program's way, so they get only arguments that they refuse.
OBSTRUCTIVE = {"sleep", "acquire", "acquire_lock", "get", "join", "breakpoint", "breakpointhook", "help", "license"}
OBSTRUCTIVE |= {"settrace", "setprofile", "settraceallthreads", "setprofileallthreads", "addaudithook", "enable"}
OBSTRUCTIVE |= {"setrecursionlimit", "set_threshold", "set_debug"}

Module = type(sys)
called, seen = set(), set()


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


def call_members(name, owner):
    for key in dir(owner):
        if key == "__loader__" or (key.startswith("__") and key != "__init__" and not isinstance(owner, Module)):
            continue
        try:
            member = getattr(owner, key)
        except Exception:
            continue
        for result in call(name + "." + key, member) if callable(member) else ():
            if type(result) not in seen and not isinstance(result, (type, Module)):
                seen.add(type(result))
                call_members(type(result).__name__, result)


modules = [(name, __import__(name)) for name in sys.argv[4:] or sys.builtin_module_names if name != "__main__"]
warnings.simplefilter("ignore")
sys.unraisablehook = id
posix.write(2, b"BEGIN\n")
for name, module in modules:
    call_members(name, module)
posix.write(2, b"END %d\n" % len(called))
