"""_pickle against the Lib's own pickler, and on pickles that are damaged or hostile."""

import _pickle
import io
import pickle

from support import raises

PROTOCOLS = range(pickle.HIGHEST_PROTOCOL + 1)


class Point:
    class Nested:
        pass

    def __init__(self, x):
        self.x = x

    def __eq__(self, other):
        return vars(self) == vars(other)


class Slotted:
    __slots__ = ("x",)


class Stack(list):
    pass


def sample():
    shared = ["é\ud800\n\\", b"\xff", bytearray(b"ab")]
    numbers = [0, 255, 256, 65536, -1, 2**31, -(2**63), -(2**2047), 1.5, float("inf"), True, None]
    return [shared, shared, numbers, (), (1,), (1, 2, 3, 4), {"a": 1, 2: {3}}, frozenset([4]), Point(1), Stack([1, 2])]


def test_output_is_that_of_the_python_pickler():
    data = [*sample(), Point.Nested, len, type(None), list(range(2500))]
    for protocol in PROTOCOLS:
        assert _pickle.dumps(data, protocol) == pickle._dumps(data, protocol), protocol


def test_round_trip_keeps_values_and_sharing():
    for protocol in PROTOCOLS:
        copy = _pickle.loads(_pickle.dumps(sample(), protocol))
        assert copy == sample()
        assert copy[0] is copy[1]


def test_cycle_through_a_tuple():
    cycle = ([],)
    cycle[0].append(cycle)
    for protocol in PROTOCOLS:
        copy = _pickle.loads(_pickle.dumps(cycle, protocol))
        assert copy[0][0] is copy


def test_slots_are_restored():
    slotted = Slotted()
    slotted.x = 5
    assert _pickle.loads(_pickle.dumps(slotted)).x == 5


def test_file_is_left_just_after_each_pickle():
    large = b"x" * 70_000
    for protocol in (0, 2, 5):
        raw = io.BytesIO(_pickle.dumps("first", protocol) + _pickle.dumps([large], protocol) + b"rest")
        file = io.BufferedReader(raw)
        assert (_pickle.load(file), _pickle.load(file), file.read()) == ("first", [large], b"rest")


def test_buffers_travel_out_of_band():
    memory, buffers = bytearray(b"abc"), []
    data = _pickle.dumps(pickle.PickleBuffer(memory), 5, buffer_callback=buffers.append)
    assert b"abc" not in data
    assert memoryview(_pickle.loads(data, buffers=buffers)).obj is memory


def test_subclass_restricts_what_is_loaded():
    class Strict(_pickle.Unpickler):
        def find_class(self, module, name):
            raise pickle.UnpicklingError(f"{module}.{name} is forbidden")

    with raises(pickle.UnpicklingError, "builtins.len is forbidden"):
        Strict(io.BytesIO(_pickle.dumps(len))).load()


def test_what_has_no_name_is_refused():
    with raises(AttributeError, "local object"):
        _pickle.dumps(lambda: 0)
    with raises(TypeError, "cannot pickle 'generator' object"):
        _pickle.dumps(x for x in ())


def test_every_prefix_of_a_pickle_is_refused():
    for protocol in (0, 3, 5):
        data = _pickle.dumps([1, "two", b"3", 4.0, {5: (6,)}], protocol)
        for size in range(len(data)):
            with raises((pickle.UnpicklingError, EOFError)):
                _pickle.loads(data[:size])


def test_damaged_pickles_name_the_damage():
    for data, message in [
        (b"\xff", "invalid load key, '\\xff'."),
        (b"0.", "unpickling stack underflow"),
        (b"t.", "could not find MARK"),
        (b"h\x05.", "Memo value not found at index 5"),
        (b"}(K\x01u.", "odd number of items for SETITEMS"),
        (b"\x8d" + (2**40).to_bytes(8, "little") + b"abc", "pickle data was truncated"),
    ]:
        with raises(pickle.UnpicklingError, message):
            _pickle.loads(data)


def test_container_emptied_while_it_is_written():
    class Emptying:
        def __reduce__(self):
            container.clear()
            return int, ()

    container = [Emptying(), 1, 2]
    assert _pickle.loads(_pickle.dumps(container)) == [0]
    container = {1: Emptying(), 2: 3}
    with raises(RuntimeError, "dictionary changed size during iteration"):
        _pickle.dumps(container)


def test_deep_nesting_is_a_recursion_error():
    nest = []
    for _ in range(200_000):
        nest = [nest]
    with raises(RecursionError):
        _pickle.dumps(nest)
