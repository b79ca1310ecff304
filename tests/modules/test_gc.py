"""The gc module: its callbacks, and what it shows of objects."""

import gc

from support import run_python


class Base:
    pass


def test_callbacks_hear_automatic_collections_in_pairs():
    program = """
import gc

heard = []
gc.callbacks.append(lambda phase, info: heard.append((phase, sorted(info))))
kept = [[number] for number in range(200000)]
gc.callbacks.clear()
facts = ["collected", "generation", "uncollectable"]
print(len(heard) > 1, heard == [("start", facts), ("stop", facts)] * (len(heard) // 2))
"""
    assert run_python("-c", program) == (0, "True True\n", "")


def test_disable_puts_off_full_collections():
    program = """
import gc

gc.disable()
before = gc.get_stats()[2]["collections"]
kept = [[number] for number in range(1000000)]
print(gc.get_stats()[2]["collections"] - before)
"""
    assert run_python("-c", program) == (0, "0\n", "")


def test_a_child_shares_what_was_frozen():
    program = """
import gc, os

def private_kilobytes():
    with open("/proc/self/smaps_rollup") as file:
        return sum(int(line.split()[1]) for line in file if line.startswith("Private_Dirty"))

kept = [[[number], [number]] for number in range(400000)]
for pair in kept:
    pair.pop()
gc.collect()
gc.freeze()
if os.fork() == 0:
    before = private_kilobytes()
    gc.collect()
    print(gc.get_freeze_count() > 800000, private_kilobytes() - before < 20000, flush=True)
    os._exit(0)
os.wait()
gc.unfreeze()
print(gc.get_freeze_count())
"""
    assert run_python("-c", program) == (0, "True True\n0\n", "")


def test_an_instance_refers_to_its_class():
    instance = Base()
    assert Base in gc.get_referents(instance)
    assert any(each is instance for each in gc.get_referrers(Base))


def test_the_containers_of_a_program_are_listed():
    class Slotted(type(gc)):
        __slots__ = ("slot",)

    module, needle = Slotted("name"), Base()
    variable = [needle]
    module.slot, module.attribute = ({needle},), [{"key": needle}]
    found = {id(each) for each in gc.get_referrers(needle)}
    assert {id(variable), id(module.slot[0]), id(module.attribute[0])} <= found
