"""What must hold even for a program that drops objects faster than the collector follows them."""

from support import run_python, temporary_directory

# `under_pressure(function)` calls it often enough, among enough other deaths, that its objects are late.
PRELUDE = """
import os, sys

class Busy:
    def __del__(self):
        pass

def under_pressure(function, times=100):
    results = set()
    for _ in range(times):
        for _ in range(500):
            Busy()
        results.add(function())
    print(*results)
"""


def prints(program):
    with temporary_directory() as folder:
        status, output, errors = run_python("-c", PRELUDE + program, directory=folder)
    assert (status, errors) == (0, "")
    return output.strip()


def test_a_dropped_wrapper_is_closed_before_its_path_is_touched():
    program = """
class Log:
    def __del__(self):
        with open("log", "w") as file:
            file.write("saved")

def round_trip():
    Log()
    size = os.stat("log").st_size
    os.unlink("log")
    return size

under_pressure(round_trip)
"""
    assert prints(program) == "5"


def test_a_dropped_writer_is_flushed_for_a_reader_that_is_open():
    program = """
reader = open("note", "w+")

def round_trip():
    open("note", "a").write("saved")
    return reader.read()

under_pressure(round_trip, 2000)
"""
    assert prints(program) == "saved"


def test_a_dropped_view_does_not_stop_a_resize():
    program = """
def resize():
    data = bytearray(b"a")
    [memoryview(data)]
    data += b"b"
    return len(data)

under_pressure(resize)
"""
    assert prints(program) == "2"


def test_a_finalizer_runs_on_one_side_of_a_fork():
    program = """
reader, writer = os.pipe()

class Once:
    def __del__(self):
        os.write(writer, b"x")

def fork():
    Once()
    if os.fork() == 0:
        os._exit(0)
    os.wait()
    return os.read(reader, 10)

under_pressure(fork, 60)
"""
    assert prints(program) == "b'x'"


def test_a_finalizer_runs_before_an_abrupt_exit():
    program = """
class Last:
    def __del__(self):
        os.write(1, b"x")

for _ in range(30000):
    Last()
os._exit(0)
"""
    assert prints(program) == "x" * 30000


def test_a_wait_is_ended_by_the_finalizer_of_a_dropped_object():
    program = """
import threading

class Releaser:
    def __init__(self, lock):
        self.lock = lock

    def __del__(self):
        self.lock.release()

def wait():
    lock = threading.Lock()
    lock.acquire()
    Releaser(lock)
    is_taken = lock.acquire(timeout=20)
    lock.release()
    threading.Lock().acquire()  # One that is never released must not keep finalizers waiting.
    return is_taken

under_pressure(wait)
"""
    assert prints(program) == "True"


def test_a_finalizer_does_not_run_under_a_lock_that_was_taken_later():
    program = """
import threading

lock, blocked = threading.Lock(), []

class Careful:
    def __del__(self):
        if lock.locked():
            blocked.append(1)

for _ in range(100000):
    Careful()
    with lock:
        garbage = [[number] for number in range(10)]
print(len(blocked))
"""
    assert prints(program) == "0"


def test_finalizers_run_on_their_own_thread_before_it_ends():
    program = """
import threading

own = []

class Bound:
    def __init__(self):
        self.thread = threading.get_ident()

    def __del__(self):
        own.append(self.thread == threading.get_ident())

def work():
    for _ in range(50000):
        Bound()

sys.setswitchinterval(0.0001)
threads = [threading.Thread(target=work) for _ in range(3)]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
print(len(own), all(own))
"""
    assert prints(program) == "150000 True"


def test_a_hot_loop_does_not_make_other_code_late():
    program = """
import weakref

under_pressure(int, 400)
print(weakref.ref(set())())
"""
    assert prints(program) == "0\nNone"


def test_what_only_a_waiting_call_holds_stays_alive():
    program = """
import select, threading, time

def sleeper():
    time.sleep(0.05)
    under_pressure(lambda: os.path.exists("."), 3)
    os.write(writer, b"x")

reader, writer = os.pipe()
threading.Thread(target=sleeper).start()
(ready,), _, _ = select.select((open(number, "rb", 0) for number in [reader]), [], [])
print(ready.read(1))
ready.close()
"""
    assert prints(program) == "True\nb'x'"


def test_many_objects_that_are_dropped_together_die_at_once():
    program = """
class Link:
    def __init__(self, number, rest=None):
        self.number, self.rest = number, rest

    def __del__(self):
        log.append(self.number)

log, chain = [], None
for number in range(200):
    chain = Link(number, chain)
chain = None
print(log == list(range(200))[::-1], end=" ")
links = [Link(number) for number in range(5000)]
del links[:2500]
print(len(log) - 200)
"""
    assert prints(program) == "True 2500"


def test_a_dropped_writer_is_closed_before_another_thread_hears_of_it():
    program = """
from concurrent.futures import ThreadPoolExecutor

def write(name):
    open(name, "w").write("saved")
    return name

under_pressure(int)
with ThreadPoolExecutor(4) as pool:
    print({os.path.getsize(name) for name in pool.map(write, map(str, range(500)))})
"""
    assert prints(program) == "0\n{5}"


def test_a_lock_that_was_held_at_a_fork_keeps_no_finalizer_waiting():
    program = """
import threading

class Last:
    def __del__(self):
        os.write(1, b"x")

with threading.Lock():
    if os.fork() == 0:
        for _ in range(30000):
            Last()
        os._exit(0)
os.wait()
"""
    assert prints(program) == "x" * 30000


def test_what_a_with_block_dropped_is_gone_when_its_manager_goes_on():
    program = """
import contextlib

class Log:
    def __del__(self):
        os.mkdir("done")

@contextlib.contextmanager
def checked(results):
    yield
    results.append(os.path.exists("done"))
    os.rmdir("done")

def block():
    results = []
    with checked(results):
        Log()
    return results[0]

under_pressure(block, 300)
"""
    assert prints(program) == "True"


def test_a_weak_reference_is_dead_when_read_after_much_code_has_dropped_objects():
    program = """
import weakref

exec("Busy()\\n" * 30000)
target = set()
reference = weakref.ref(target)
del target
print(reference())
"""
    assert prints(program) == "None"
