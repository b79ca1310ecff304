"""The limits hold wherever a program spends its time or memory, and the command says which one ended the run."""

import krait

from support import raises, run_python, temporary_directory

ENDLESS = "sum(range(10**18))"
BYTECODE = "exec(compile('', '', 'exec').replace(co_code=bytes({}), co_exceptiontable=bytes({}), co_stacksize=2))"
JUMP_BACKWARD_NO_INTERRUPT, RAISE_VARARGS, POP_TOP = 78, 101, 32
LONG = "a = 'a' * 4_000_000\n"

# Expat lets entities expand to a hundred times the input, which is why it has so many spaces.
ENTITIES = """
import pyexpat
parser = pyexpat.ParserCreate()
entities = "".join(f'<!ENTITY e{i + 1} "{f"&e{i};" * 10}">' for i in range(12))
parser.Parse(f'<!DOCTYPE a [<!ENTITY e0 "">{entities}]><a>' + " " * 20_000_000)
"""

# None of these ends in any reasonable time, and none needs much memory.
SLOW = {
    "empty_loop": "while True: pass",
    "uninterruptible_jump": BYTECODE.format([JUMP_BACKWARD_NO_INTERRUPT, 1], []),
    "its_own_handler": BYTECODE.format([RAISE_VARARGS, 0, POP_TOP, 0, RAISE_VARARGS, 0], [128, 1, 1, 0, 130, 1, 1, 0]),
    "recursion_without_a_jump": "(f := lambda n: n and f(n - 1) + f(n - 1))(100)",
    "except": f"while True:\n    try: {ENDLESS}\n    except BaseException: pass",
    "finally": f"try: {ENDLESS}\nfinally: {ENDLESS}",
    "finalizer": f"kept = type('A', (), {{'__del__': lambda self: {ENDLESS}}})()",
    "exit_handler": "import atexit; atexit.register(sum, range(10**18))",
    "tracer": f"import sys; sys.settrace(lambda *event: {ENDLESS}); (lambda: 0)()",
    "native_search": "import itertools; 1 in itertools.repeat(0)",
    "native_filter": "import itertools; next(filter(None, itertools.repeat(0)))",
    "regex": "import re; re.match(r'(a+)+\\1b', 'a' * 100 + 'cb')",
    "modular_power": "m = 7**70_000; pow(3, m, m + 2)",
    "shared_hash": "x = (1.5j,)\nfor _ in range(100): x = (x, x)\nhash(x)",
    "shared_comparison": "x, y = [], []\nfor _ in range(100): x, y = [x, x], [y, y]\nx == y",
    "shared_isinstance": "x = ()\nfor _ in range(100): x = (x, x)\nisinstance(1, x)",
    "shared_groups": "x = ValueError()\nfor _ in range(100): x = ExceptionGroup('', [x, x])\nx.subgroup(TypeError)",
    "shared_constants": "x = y = 1\nfor _ in range(100): x, y = (x, x), (y, y)\n"
    "code = (lambda: 0).__code__; code.replace(co_consts=x) == code.replace(co_consts=y)",
    "shared_bases": "class A: __bases__ = ()\nx = A()\nfor _ in range(100): x, x.__bases__ = A(), (x, x)\n"
    "dir(type('B', (), {'__class__': x})())",
    "shared_iterators": "x = iter(int, 1)\nfor _ in range(100): x = map(max, x, x)\nnext(x)",
    "shared_keys": "import _functools; x = int\nfor _ in range(100): x = _functools.partial(max, 0, 1, key=x)\nx()",
    "native_error_handler": "import _codecs, _functools\n"
    "_codecs.register_error('again', _functools.partial(min, ('', 0), key=callable)); b'\\xff'.decode(errors='again')",
    "native_raw_stream": "import _io\n"
    "raw = type('A', (_io._RawIOBase,), {'read': b'\\xff'.__mul__, 'readable': True.__bool__})\n"
    "_io.TextIOWrapper(raw(), errors='ignore').read(1)",
    "entities_in_text": ENTITIES + "parser.Parse('&e12;')",
    "entities_in_attribute": ENTITIES + "parser.Parse('<b c=\"&e12;\"/>')",
    "default_attributes": "import pyexpat; names = ''.join(map('a{} CDATA \"\" '.format, range(5000)))\n"
    "pyexpat.ParserCreate().Parse(f'<!DOCTYPE a [<!ATTLIST b {names}>]><a>' + '<b/>' * 4_000_000)",
    "long_keys": "import _operator; key = (1,) * 1_000_000\n"
    "_operator.itemgetter(*[key] * 1_000_000)({key[1:] + (1,): 0})",
    "long_unions": "keys = set(range(50_000)); keys.union(*[keys] * 1_000_000)",
    "long_truths": LONG
    + "import _struct; x = type('A', (), {'__bool__': a.isalpha})(); _struct.pack('1000000?', *[x] * 1_000_000)",
    "long_items": LONG + "a + 'c' in [a + 'b'] * 1_000_000",
    "long_heap": LONG + "import _heapq; _heapq.heapify([a + 'b', a + 'c'] * 500_000)",
    "long_prefixes": LONG + "a.startswith((a[1:] + 'b',) * 1_000_000)",
    "long_strip": LONG + "a.strip('b' * 4_000_000 + 'a')",
    "long_hashes": "hash((1 << 30_000_000,) * 1_000_000)",
    "colliding_keys": "set(range(0, (2**61 - 1) * 10**6, 2**61 - 1))",
    "pbkdf2": "import _hashlib; _hashlib.pbkdf2_hmac('sha256', b'', b'', 2**31 - 1)",
    "scrypt": "import _hashlib; _hashlib.scrypt(b'', salt=b'', n=2**14, r=8, p=5000, maxmem=2**30)",
}

WAITING = {
    "sleep": "import time; time.sleep(3600)",
    "lock": "import _thread; lock = _thread.allocate_lock(); lock.acquire(); lock.acquire()",
    "select": "import select; select.select([], [], [])",
    "epoll": "import select; select.epoll().poll()",
    "other_thread": f"import threading; threading.Thread(target=lambda: {ENDLESS}).start()",
}

GREEDY = {
    "one_string": "'a' * 10**9",
    "small_objects": "head = None\nwhile True: head = (head,)",
    "native_list": "list(range(10**9))",
    "frames": "import sys; sys.setrecursionlimit(10**9); (f := lambda: f())()",
    "compiler": "compile('x = 1\\n' * 500_000, 'name', 'exec')",
    "regex": "import re; re.match('(a|b)*c', 'ab' * 1_000_000)",
    "big_int": "1 << 10**10",
    "classes": "[type('A', (), {}) for _ in range(10**9)]",
    "zlib": "import zlib; [zlib.compressobj() for _ in range(1000)]",
    "lzma": "import _lzma; _lzma.LZMACompressor(preset=9)",
    "hashes": "import _hashlib; [_hashlib.openssl_sha512() for _ in range(50_000)]",
    "scrypt": "import _hashlib; _hashlib.scrypt(b'', salt=b'', n=2**16, r=8, p=1, maxmem=2**30)",
    "expat": "import pyexpat; pyexpat.ParserCreate().Parse(b'<a>' * 500_000)",
    "threads": "import _thread, time\nwhile True: _thread.start_new_thread(time.sleep, (0.5,))",
}


def make_test(source, limit, **options):
    """Through VirtualMachine, because the command has a signal to fall back on."""

    def test():
        program = f"import krait\ntry: krait.VirtualMachine(**{options}).run_code({source!r})\n"
        status, output, errors = run_python("--timeout=60", "-c", program + "except krait.LimitError as e: print(e)")
        assert (status, output) == (0, f"{limit} limit exceeded\n"), errors

    return test


for name, source in (SLOW | WAITING).items():
    globals()[f"test_time_{name}"] = make_test(source, "time", timeout=0.1, allow_net=True, allow_threads=True)
for name in ("empty_loop", "recursion_without_a_jump", "finalizer", "regex"):
    globals()[f"test_fuel_{name}"] = make_test(SLOW[name], "fuel", fuel=200_000)
for name in SLOW:
    if name.startswith(("shared_", "native_", "entities_")) or name == "default_attributes":
        globals()[f"test_fuel_{name}"] = make_test(SLOW[name], "fuel", fuel=20_000)
for name in ("uninterruptible_jump", "its_own_handler"):
    globals()[f"test_fuel_{name}"] = make_test(SLOW[name], "fuel", fuel=20_000)
for name, source in GREEDY.items():
    globals()[f"test_memory_{name}"] = make_test(source, "memory", max_memory=8 << 20, allow_threads=True)


def test_the_command_names_the_limit_and_the_place():
    for option, source, limit in (
        ("--timeout=0.05", ENDLESS, "time"),
        ("--fuel=1000", ENDLESS, "fuel"),
        ("--max-memory=8M", "bytes(10**8)", "memory"),
    ):
        status, output, errors = run_python("--sandbox", option, "-c", f"print('before')\n{source}")
        assert (status, output) == (3, "before\n")
        assert "line 2, in <module>" in errors and errors.endswith(f"krait: {limit} limit exceeded\n")


def test_nothing_of_the_program_runs_after_a_stop():
    program = f"""
import atexit, sys
atexit.register(print, "exit handler")
sys.excepthook = print
kept = type("A", (), {{"__del__": lambda self: print("finalizer")}})()
try: {ENDLESS}
except BaseException: print("handler")
finally: print("finally")
"""
    assert run_python("--fuel=10000", "-c", program)[:2] == (3, "")


def test_the_command_breaks_off_a_blocked_read():
    status, output, errors = run_python("--timeout=0.05", "-c", "import posix; posix.read(posix.pipe()[0], 1)")
    assert status == 3 and errors.endswith("time limit exceeded\n")


def run_past_deadline(program, directory=None):
    """The program says "ready" when only its endless part is left. A busy machine gets more time for that."""
    for timeout in (0.2, 1, 5, 25):
        status, output, errors = run_python(f"--timeout={timeout}", "-c", program, directory=directory)
        if errors.startswith("ready"):
            break
    return status, output, errors


def test_the_command_keeps_buffered_output_when_a_library_never_returns():
    program = """
import ctypes, sys
text, binary = open("text", "w"), open("binary", "wb")
lock, mutex = ctypes.CDLL(None).pthread_mutex_lock, ctypes.create_string_buffer(64)
lock(mutex)
sys.stdout.buffer.write(b"bytes, ")
print("then text")
text.write("one"), binary.write(b"two")
print("ready", file=sys.stderr)
lock(mutex)
"""
    with temporary_directory() as root:
        status, output, errors = run_past_deadline(program, root)
        assert (status, output) == (3, "bytes, then text\n") and errors.endswith("krait: time limit exceeded\n")
        with open(f"{root}/text") as text, open(f"{root}/binary") as binary:
            assert (text.read(), binary.read()) == ("one", "two")


def test_the_command_breaks_off_a_blocked_read_in_a_forked_child():
    import posix

    reader, writer = posix.pipe()
    posix.set_inheritable(writer, True)
    with open(reader, "rb") as child_alive:
        program = "import posix\nif not posix.fork(): posix.read(posix.pipe()[0], 1)\nposix.write(2, b'ready')"
        assert run_past_deadline(program)[0] == 0
        posix.close(writer)
        assert child_alive.read() == b""


def test_deeply_nested_entities_never_overflow_a_sandboxs_stack():
    """Expat 2.7 and later need no stack for them, and older ones would need more than a VirtualMachine has."""
    for handler in ("EndElementHandler", "EntityDeclHandler", "DefaultHandlerExpand"):
        source = f"""
import pyexpat
parser = pyexpat.ParserCreate()
parser.{handler} = lambda *arguments: None
try:
    parser.Parse('<!DOCTYPE a [<!ENTITY e0 "">')
    for i in range(1_000_000): parser.Parse(f'<!ENTITY e{{i + 1}} "&e{{i}};">')
    parser.Parse(']><a b="&e1000000;"/>', True)
    print(pyexpat.version_info >= (2, 7))
except RecursionError:
    print(pyexpat.version_info < (2, 7))
"""
        assert run_python("-c", f"import krait; krait.VirtualMachine().run_code({source!r})") == (0, "True\n", "")


def test_entities_that_the_fuel_can_pay_for_expand():
    source = """
import pyexpat
parser, sizes = pyexpat.ParserCreate(), []
parser.CharacterDataHandler = lambda text: sizes.append(len(text))
parser.Parse(f'<!DOCTYPE a [<!ENTITY e "{"x" * 500_000}">]><a>{"&e;" * 20}</a>', True)
total = sum(sizes)
"""
    variables = {}
    krait.VirtualMachine(fuel=200_000).run_code(source, variables)
    assert variables["total"] == 10_000_000


def test_fuel_runs_out_at_the_same_place_each_time():
    program = "import re, json\nwhile True:\n    for word in {'a', 'bb', 'c', 'dd'}: print(re.sub('b', 'c', word))"
    first, second = (run_python("--fuel=300000", "-c", program) for _ in range(2))
    assert first == second and first[0] == 3 and first[1]


def test_memory_error_can_be_caught_and_garbage_is_not_counted():
    program = """
hoard = []
try:
    while True: hoard.append(bytes(1000))
except MemoryError:
    held = len(hoard)
    del hoard
print(4000 < held < 8400, sum(len(bytes(1_000_000)) for _ in range(100)))
"""
    assert run_python("--max-memory=8M", "-c", program) == (0, "True 100000000\n", "")


def test_the_depth_limit_is_above_the_programs_own():
    with raises(krait.RunError, "RecursionError"):
        source = "import sys; sys.setrecursionlimit(10**6); (f := lambda n: n and f(n - 1))(100)"
        krait.VirtualMachine(max_depth=50).run_code(source)


def test_a_malformed_limit_is_a_mistake():
    for option in ("--timeout=0", "--timeout=soon", "--max-memory=64X", "--max-memory=1", "--fuel=-1"):
        status, output, errors = run_python(option, "-c", "print(1)")
        assert (status, output) == (2, "") and f"{option.partition('=')[0]} takes" in errors


def test_taking_digests_does_not_use_up_the_memory_limit():
    program = "import _hashlib\nhash = _hashlib.openssl_md5()\nfor _ in range(100_000): hash.digest()"
    assert run_python("--max-memory=20M", "-c", program) == (0, "", "")


def test_a_buffer_grows_past_half_of_the_limit():
    program = "data = bytearray()\nfor _ in range(3600):\n    data += b'x' * 10_000\nprint(len(data))"
    assert run_python("--sandbox", "--max-memory=64M", "-c", program) == (0, "36000000\n", "")
