"""Ctrl-C and the time limit end any loop, long native call or wait. CPython finishes some of these calls first."""

from support import run_python

BUSY = [
    "while True: pass",
    "sum(itertools.count())",
    "max(range(1 << 62))",
    "-1 in itertools.repeat(0)",
    "collections.deque(itertools.cycle('ab'), maxlen=0)",
    "7 ** 1_000_000_000",
    "math.factorial(100_000_000)",
    "re.match('(a*)*b', 'a' * 100)",
]

WAITING = [
    "time.sleep(1000)",
    "lock = _thread.allocate_lock(); lock.acquire(); lock.acquire()",
    "_queue.SimpleQueue().get()",
    "ends = _socket.socketpair(); ends[0].recv(1)",
    "open(posix.pipe()[0]).read()",
    "select.select([], [], [])",
    "signal.sigwaitinfo([signal.SIGUSR1])",
    "_multiprocessing.SemLock(1, 0, 1, f'/krait-test-{posix.getpid()}', True).acquire()",
]

IMPORTS = """
import collections, itertools, math, posix, re, select, signal, time
import _multiprocessing, _queue, _socket, _thread
"""


def test_an_interrupt_raises_keyboard_interrupt():
    program = """
import sys
signal.signal(signal.SIGALRM, signal.default_int_handler)
for statement in sys.argv[1:]:
    code = compile(statement, "<statement>", "exec")
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.05)
        exec(code)
    except KeyboardInterrupt:
        print(statement)
"""
    assert run_python("-c", IMPORTS + program, *BUSY, *WAITING) == (0, "\n".join([*BUSY, *WAITING, ""]), "")


def test_the_time_limit_ends_a_wait():
    for statement in WAITING:
        status, _, errors = run_python("--timeout", "0.3", "-c", IMPORTS + statement)
        assert status == 3, (statement, errors)
