"""int and long, classic division, and how floats are shown and rounded."""

import sys

from support import raises, same


def test_int_overflows_into_long_at_64_bits():
    top = sys.maxint
    assert [type(n) for n in (top, top - 1 + 1, -top - 1, 1 << 62, top // 2 + top // 2)] == [int] * 5
    assert [type(n) for n in (top + 1, -top - 2, top * 2, 1 << 63, -(-top - 1), 2 ** 64)] == [long] * 6


def test_long_stays_long():
    same([1L + 1, 2 ** 70 - 2 ** 70, 7L // 2, -3L, abs(-3L), 1L << 2, divmod(7L, 2)], [2L, 0L, 3L, -3L, 3L, 4L, (3L, 1L)])
    same((int(5L), long(5), int(2 ** 70), int("9" * 30)), (5, 5L, 2 ** 70, 10 ** 30 - 1))


def test_int_and_long_are_one_key():
    assert {1: "a"}[1L] == "a" and [0, 1][1L] == 1 and not isinstance(1L, int)


def test_classic_division():
    same([7 / 2, -7 / 2, 7 / 2.0, 7L / 2, 7 / (2 + 0j)], [3, -4, 3.5, 3L, 3.5 + 0j])
    with raises(ZeroDivisionError, "integer division or modulo by zero"):
        1 / 0


def test_future_division():
    namespace = {}
    exec "from __future__ import division\nhalf = 1 / 2" in namespace
    assert namespace["half"] == 0.5


def test_text_of_integers():
    same([repr(5L), str(5L), hex(255L), oct(8), oct(0), hex(-1)], ["5L", "5", "0xffL", "010", "0", "-0x1"])
    same([int("010", 0), long("10L"), int(" - 1")], [8, 10L, -1])
    with raises(ValueError, "invalid literal for int() with base 10: '1_0'"):
        int("1_0")


def test_str_of_a_float_has_twelve_digits():
    same([str(0.1 + 0.2), repr(0.1 + 0.2), str(1e11), str(1e12), str(2.0), str(1 / 3.0 * 1j)],
         ["0.3", "0.30000000000000004", "1e+11", "1e+12", "2.0", "0.333333333333j"])


def test_round_gives_a_float_and_ties_go_away_from_zero():
    same([round(0.5), round(-2.5), round(0.125, 2), round(2.675, 2), round(250, -2), round(7)],
         [1.0, -3.0, 0.13, 2.67, 300.0, 7.0])


def test_negative_base_has_no_fractional_power():
    base = -8.0
    with raises(ValueError, "negative number cannot be raised to a fractional power"):
        base ** 0.5


def test_sum_does_not_compensate():
    assert sum([0.1] * 10) == 0.9999999999999999


def test_coerce():
    same([coerce(1, 2L), coerce(1, 2.0), coerce(1L, 1j)], [(1L, 2L), (1.0, 2.0), (1 + 0j, 1j)])
