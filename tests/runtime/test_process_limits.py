"""The process's own limits on address space and on data, set by the program itself or before it starts."""

from support import run_python

PRELUDE = """
import os, resource, sys, threading
def limit(megabytes):
    resource.setrlimit(resource.{0}, (megabytes << 20, -1))
def is_refused(work):
    try:
        work()
    except MemoryError:
        return True
    return False
"""


def is_sanitized():
    with open("/proc/self/maps") as maps:
        return "libasan" in maps.read()


def check(program, expected, limits=("RLIMIT_AS", "RLIMIT_DATA")):
    if is_sanitized():  # The sanitizer's own tables are far above any limit.
        return
    for name in limits:
        assert run_python("-c", PRELUDE.format(name) + program) == (0, expected, ""), name


def test_a_limit_bounds_the_heap_and_leaves_most_of_it_usable():
    program = """
sys.setrecursionlimit(1_000_000)
limit(256)
print(is_refused(lambda: bytearray(300 << 20)), is_refused(lambda: bytearray(150 << 20)))
limit(1024)
print(is_refused(lambda: bytearray(600 << 20)))
"""
    check(program, "True False\nFalse\n")


def test_libraries_threads_and_large_ints_work_under_a_limit():
    program = """
limit(400)
import sqlite3
thread = threading.Thread(target=print, args=((3**200_000).bit_length(),))
thread.start()
thread.join()
"""
    check(program, "316993\n")


def test_a_program_goes_on_after_small_objects_have_filled_the_limit():
    program = """
limit(128)
def fill():
    hoard = []
    try:
        while True:
            hoard.append("x" * len(sys.argv) * 300)
    finally:
        hoard.clear()
for _ in range(2):
    print(is_refused(fill))
"""
    check(program, "True\nTrue\n")


def test_memory_that_the_heap_no_longer_uses_can_be_mapped():
    program = """
import gc, mmap
limit(512)
len(bytearray(350 << 20))
gc.collect()
print(len(mmap.mmap(-1, 350 << 20, mmap.MAP_PRIVATE)) >> 20)
"""
    check(program, "350\n")


def test_arithmetic_with_no_memory_left_raises():
    program = """
import math, mmap
sys.set_int_max_str_digits(0)
number, other = 7**30_000, 11**20_000
text = str(number)
limit(128)
hoard = []
try:
    while True:
        hoard.append(mmap.mmap(-1, 1 << 16, mmap.MAP_PRIVATE))
except (OSError, MemoryError):
    pass
for work in (
    lambda: (number << 4_000_000) * number, lambda: (number << 2_000_000) // number, lambda: math.gcd(number, other),
    lambda: math.isqrt(number << 400_000), lambda: str(number), lambda: int(text), lambda: pow(other, 1 << 64, number),
):
    is_refused(work)
hoard.clear()
print("survived")
"""
    check(program, "survived\n")


def test_a_hundred_threads_fit_in_a_modest_limit():
    program = """
limit(2000)
go = threading.Event()
for _ in range(100):
    threading.Thread(target=go.wait).start()
print(threading.active_count())
go.set()
"""
    check(program, "101\n", ["RLIMIT_DATA"])


def test_starting_threads_until_there_is_no_room_raises():
    program = """
never = threading.Event()
for megabytes in range(100, 140, 3):
    if not os.fork():
        limit(megabytes)
        try:
            while True:
                threading.Thread(target=never.wait, daemon=True).start()
        except (RuntimeError, MemoryError):
            os._exit(0)
    assert os.wait()[1] == 0
"""
    check(program, "")


def test_a_limit_from_before_the_start_holds_too():
    program = """
limit(512)
os.execv(sys.executable, [sys.executable, "-c", '''
print(len(bytearray(200 << 20)) >> 20)
try:
    bytearray(600 << 20)
except MemoryError:
    print("refused")
'''])
"""
    check(program, "200\nrefused\n")


def test_a_thread_takes_little_address_space():
    program = """
def mapped():
    with open("/proc/self/statm") as sizes:
        return int(sizes.read().split()[0]) * resource.getpagesize()
go = threading.Event()
def start(count):
    for _ in range(count):
        threading.Thread(target=go.wait).start()
start(8 * os.cpu_count())  # The C library gives so many a pool of their own.
before = mapped()
start(50)
print((mapped() - before) / 50 < 24 << 20)
go.set()
"""
    check(program, "True\n", ["RLIMIT_AS"])
