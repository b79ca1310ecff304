"""The interpreter's own arithmetic agrees with the types' at the edges of the tagged ranges."""

import operator

from support import raises

INTS = [0, 1, -1, 3, -7, 63, 64, 2**53 + 1, 2**62 - 1, -(2**62), 2**62]
FLOATS = [0.0, -0.0, 1.5, 3e38, -1e-38, 1e300, float("inf"), float("nan")]


def outcome(function, *arguments):
    try:
        return repr(function(*arguments))
    except (ArithmeticError, TypeError, ValueError) as error:
        return type(error)


def test_binary_operators_match_the_operator_module():
    forms = {
        operator.add: lambda a, b: a + b,
        operator.sub: lambda a, b: a - b,
        operator.mul: lambda a, b: a * b,
        operator.truediv: lambda a, b: a / b,
        operator.floordiv: lambda a, b: a // b,
        operator.mod: lambda a, b: a % b,
        operator.xor: lambda a, b: a ^ b,
        operator.rshift: lambda a, b: a >> b,
        operator.lt: lambda a, b: True if a < b else False,
        operator.ge: lambda a, b: False if not a >= b else True,
        operator.eq: lambda a, b: True if a == b else False,
    }
    numbers = INTS + FLOATS
    for model, form in forms.items():
        for a in numbers:
            for b in numbers:
                assert outcome(form, a, b) == outcome(model, a, b), (model, a, b)


def test_left_shift_leaves_the_small_range_exactly():
    for number in INTS:
        for count in (0, 1, 61, 62, 63, 64):
            assert number << count == number * 2**count


def test_negating_the_smallest_small_int():
    number = -(2**62)
    assert -number == 4611686018427387904


def test_unpacking_counts():
    first, *middle, last = range(5)
    assert (first, middle, last) == (0, [1, 2, 3], 4)
    with raises(ValueError, "too many values to unpack (expected 2)"):
        first, last = iter("abc")
    with raises(ValueError, "not enough values to unpack (expected at least 2, got 1)"):
        first, *middle, last = "a"


def test_one_loop_meets_every_kind_of_iterator():
    def pairs(iterable):
        return [(b, a) for a, b in iterable]

    sources = [[(1, 2)], ((1, 2),), {1: 2}.items(), zip([1], [2]), enumerate([2], 1), (pair for pair in [[1, 2]])]
    assert [pairs(source) for source in sources] == [[(2, 1)]] * len(sources)


def test_match_statement():
    class Point:
        __match_args__ = ("x", "y")
        x, y = 1, 2

    def describe(subject):
        match subject:
            case [first, *rest]:
                return first, rest
            case {"key": value, **rest}:
                return value, rest
            case Point(1, y=y) | int(y):
                return y
        return None

    subjects = [(1, 2), {"key": 1, "other": 2}, Point(), 7, "text"]
    assert [describe(subject) for subject in subjects] == [(1, [2]), (1, {"other": 2}), 2, 7, None]
