"""Numbers, arrays and records under callbacks that change them, deep nesting, and interruption."""

import _hashlib
import _signal
import _struct
import math
import time
from array import array

from support import raises, run_python


class Meddler:
    """A number that calls `action` whenever it is converted or compared."""

    def __init__(self, action, value=1):
        self.action, self.value = action, value

    def __index__(self):
        self.action()
        return self.value

    def __eq__(self, other):
        self.action()
        return True


def test_an_array_emptied_while_a_value_is_converted():
    numbers = array("q", range(100))
    with raises(IndexError):
        numbers[99] = Meddler(numbers.clear)
    numbers.extend(range(100))
    numbers.insert(50, Meddler(numbers.clear, 7))
    assert numbers.tolist() == [7]


def test_an_array_emptied_while_a_subscript_is_converted():
    numbers = array("d", range(100))
    assert len(numbers[Meddler(numbers.clear) : 90]) == 0
    numbers.extend(range(100))
    del numbers[Meddler(numbers.clear) :: 3]
    assert len(numbers) == 0


def test_an_array_emptied_while_it_is_searched():
    numbers = array("b", range(100))
    numbers.remove(Meddler(numbers.clear))
    assert len(numbers) == 0


def test_a_list_emptied_while_it_fills_an_array():
    items = [1, 2, 3]
    items[0] = Meddler(items.clear)
    with raises(RuntimeError, "list changed size during iteration"):
        array("i").fromlist(items)


def test_a_struct_given_another_format_while_it_packs():
    record = _struct.Struct("<2q")
    assert record.pack(Meddler(lambda: record.__init__("b")), 2) == _struct.pack("<2q", 1, 2)


def test_constructors_of_a_base_cannot_make_half_built_instances():
    with raises(TypeError, "is not safe"):
        tuple.__new__(time.struct_time, ())
    with raises(TypeError, "is not safe"):
        object.__new__(array)
    with raises(RuntimeError, "Struct object is not initialized"):
        _struct.Struct.__new__(_struct.Struct).pack()


def test_sizes_past_any_memory_are_refused_at_once():
    for action in (lambda: 3 ** (2**60), lambda: array("d", [1]) * 2**61, lambda: _struct.pack(f"{2**62}x")):
        with raises(MemoryError):
            action()


def test_deeply_nested_slices_and_struct_sequences():
    program = """
import time
for wrap in (slice, lambda inner: time.struct_time([inner] + [0] * 8)):
    a = b = 0
    for _ in range(1_000_000):
        a, b = wrap(a), wrap(b)
    for action in (repr, hash, b.__eq__):
        try:
            action(a)
        except RecursionError:
            print("deep")
"""
    assert run_python("-c", program) == (0, "deep\n" * 6, "")


def test_a_signal_interrupts_long_work():
    def interrupt(number, frame):
        raise TimeoutError

    modulus = (1 << 500_000) - 1
    previous = _signal.signal(_signal.SIGALRM, interrupt)
    for action in (
        lambda: 3 ** (10**9),
        lambda: pow(3, modulus, modulus),
        lambda: math.factorial(10**9),
        lambda: 0.5 in range(10**18),
        lambda: _hashlib.pbkdf2_hmac("sha1", b"", b"", 2**31 - 1),
    ):
        with raises(TimeoutError):
            _signal.setitimer(_signal.ITIMER_REAL, 0.02)
            action()
    _signal.signal(_signal.SIGALRM, previous)
