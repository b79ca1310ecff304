"""What deaths cost, that fuel fixes their places, and that gc keeps the VM's own containers to itself."""

from support import run_python, temporary_directory


def prints(program, *flags, **environment):
    with temporary_directory() as folder:
        status, output, errors = run_python(*flags, "-c", program, directory=folder, environment=environment)
    assert (status, errors) == (0, "")
    return output.strip()


def test_fuel_fixes_the_places_at_which_objects_die():
    program = """
import random, time, zlib

places, generator, kept = [], random.Random(1), [None] * 500

class Mortal:
    def __del__(self):
        places.append(step)

for step in range(150000):
    kept[generator.randrange(500)] = [Mortal(), str(step)]
    if step % 30000 == 0:
        time.sleep(0.002)
print(len(set(places)) < len(places), zlib.crc32(repr(places).encode()))
"""
    first, *others = (prints(program, "--fuel", "1000000000") for _ in range(3))
    assert first.startswith("True ")
    assert others == [first, first]


def test_an_old_object_dies_without_a_full_collection():
    program = """
import gc

class Mortal:
    def __del__(self):
        dead.append(1)

dead, kept = [], {number: [Mortal()] for number in range(100)}
gc.collect()
before = gc.get_stats()[2]["collections"]
for number in range(100):
    del kept[number]
    assert len(dead) == number + 1
print(gc.get_stats()[2]["collections"] - before)
"""
    assert prints(program, KRAIT_GC="verify") == "0"


def test_the_containers_of_native_code_are_not_handed_out():
    program = """
import atexit, codecs, gc, itertools, os, queue, select, sqlite3, struct

atexit.register(print, "at exit", end="")
os.register_at_fork(before=int)
poll, connection, items, cycle = select.poll(), sqlite3.connect(":memory:"), queue.SimpleQueue(), itertools.cycle("ab")
poll.register(1, select.POLLOUT)
connection.execute("select 12345").fetchall()
items.put("only")
struct.pack("3xq", next(cycle) == "a")

def is_private(each):
    if type(each) is dict:
        return "select 12345" in each or "3xq" in each or each == {1: select.POLLOUT}
    if type(each) is tuple:
        return each[:2] == (print, ("at exit",))
    return type(each) is list and each in (["only"], ["a"], [int])

def count_private(objects):
    return sum(map(is_private, objects))

print(count_private(gc.get_objects()), count_private(gc.get_referents(poll, connection, items, cycle)), end=" ")
print(count_private(gc.get_referrers(print, int)), end=" ")
connection.close()
"""
    assert prints(program) == "0 0 0 at exit"
