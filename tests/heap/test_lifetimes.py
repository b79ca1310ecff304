"""An object dies when its last reference goes, wherever that reference was and however old the object is."""

import gc
import sys
from _collections import OrderedDict, deque
from _weakref import ref


class Box:
    pass


class Slotted:
    __slots__ = ("item",)


class Logged:
    def __init__(self, log, name="dead", inner=None):
        self.log, self.name, self.inner = log, name, inner

    def __del__(self):
        self.log.append(self.name)


def holding(holder, item):
    holder.item = item
    return holder


def parked(item):
    yield


def closing_over(item):
    return lambda: item


# How to make a holder of an object, and how to make it let go.
HOLDERS = {
    "list_item": (lambda item: [item], lambda holder: holder.__setitem__(0, None)),
    "list_pop": (lambda item: [0, item], list.pop),
    "list_slice": (lambda item: [item, 0], lambda holder: holder.__delitem__(slice(0, 1))),
    "long_list": (lambda item: [*range(300), item], list.clear),
    "nested_tuple": (lambda item: [((item,),)], list.clear),
    "dict_value": (lambda item: {1: item}, lambda holder: holder.update({1: 2})),
    "dict_key": (lambda item: {item: 1}, dict.popitem),
    "set": (lambda item: {item}, set.pop),
    "deque": (lambda item: deque([item], 1), lambda holder: holder.append(0)),
    "ordered_dict": (lambda item: OrderedDict(key=item), OrderedDict.clear),
    "attribute": (lambda item: holding(Box(), item), lambda holder: delattr(holder, "item")),
    "instance_dict": (lambda item: holding(Box(), item), lambda holder: vars(holder).clear()),
    "slot": (lambda item: holding(Slotted(), item), lambda holder: holding(holder, None)),
    "cell": (closing_over, lambda holder: setattr(holder.__closure__[0], "cell_contents", None)),
    "generator": (parked, list),
    "iterator": (lambda item: iter([item]), list),
}


def make_test(hold, let_go, is_old):
    def test():
        log = []
        holder = hold(Logged(log))
        if is_old:
            gc.collect()
        assert log == []
        let_go(holder)
        assert log == ["dead"]

    return test


for name, ways in HOLDERS.items():
    globals()[f"test_young_object_dies_when_let_go_by_{name}"] = make_test(*ways, False)
    globals()[f"test_old_object_dies_when_let_go_by_{name}"] = make_test(*ways, True)


def test_a_temporary_dies_before_the_next_operand_is_evaluated():
    log = []
    assert (Logged(log).name, list(log)) == ("dead", ["dead"])


def test_a_variable_lets_go_when_rebound_or_deleted():
    log = []
    variable = Logged(log, "first")
    variable = Logged(log, "second")
    assert log == ["first"]
    del variable
    assert log == ["first", "second"]


def test_the_variables_of_a_frame_die_in_order_when_it_returns():
    log = []

    def function():
        first, second = Logged(log, "first"), Logged(log, "second")
        return first.name + second.name + "".join(log)

    assert (function(), log) == ("firstsecond", ["first", "second"])


def test_an_object_lives_until_the_last_of_its_holders_lets_go():
    log = []
    holders = [[item] for item in [Logged(log)] * 5]
    gc.collect()
    while holders:
        assert log == []
        holders.pop()
    assert log == ["dead"]


def test_an_old_object_that_is_moved_to_another_holder_lives_on():
    log, new = [], {}
    old = [Logged(log)]
    gc.collect()
    new["key"] = old.pop()
    assert log == []
    del new["key"]
    assert log == ["dead"]


def test_outer_objects_die_first():
    log = []
    Logged(log, "outer", [Logged(log, "middle", Logged(log, "inner"))])
    assert log == ["outer", "middle", "inner"]


def test_a_saved_object_keeps_what_it_holds():
    log = []

    class Phoenix(Logged):
        def __del__(self):
            self.log.append(self)

    Phoenix(log, inner=Logged(log))
    assert [type(each) for each in log] == [Phoenix]
    log.pop()
    assert log == ["dead"]


def test_a_traceback_keeps_the_variables_of_its_frames_until_the_handler_ends():
    log = []

    def fail(item):
        raise KeyError

    try:
        fail(Logged(log))
    except KeyError:
        assert log == []
    assert log == ["dead"]


def test_a_weak_reference_is_cleared_and_called_at_once():
    called = []
    target = Box()
    reference = ref(target, called.append)
    del target
    assert (reference(), called) == (None, [reference])


def test_an_old_object_dies_on_time_after_it_gets_a_weak_reference():
    holder = [Box()]
    gc.collect()
    reference = ref(holder[0])
    assert reference() is holder[0]
    holder.clear()
    assert reference() is None


def test_a_parked_generator_is_closed_when_its_wrapper_goes():
    log = []

    def numbers():
        try:
            yield 1
        finally:
            log.append("closed")

    for _ in enumerate(numbers()):
        break
    assert log == ["closed"]


def test_a_frame_far_out_keeps_an_old_object_alive():
    log = []

    def descend(depth, holder):
        if depth:
            return descend(depth - 1, holder)
        gc.collect()
        holder.clear()
        return list(log)

    item = Logged(log)
    assert descend(40, [item]) == []
    del item
    assert log == ["dead"]


def test_a_cycle_waits_for_a_collection():
    log = []
    cycle = Logged(log)
    cycle.inner = cycle
    gc.collect()
    del cycle
    gc.collect()
    assert log == ["dead"]


def test_an_error_in_closing_a_generator_is_blamed_on_the_line_that_dropped_it():
    def stubborn():
        try:
            yield
        finally:
            yield

    heard, hook = [], sys.unraisablehook
    sys.unraisablehook = lambda error: heard.append((error.exc_type, error.exc_traceback.tb_frame.f_code))
    try:
        next(stubborn())
    finally:
        sys.unraisablehook = hook
    assert heard == [(RuntimeError, sys._getframe().f_code)]


def test_an_instance_keeps_alive_what_its_class_holds():
    log = []

    def make(item):
        return type("Local", (), {"item": item})()

    instance = make(Logged(log))
    assert log == []
    assert instance.item.name == "dead"
