"""float and complex: text in both directions, rounding, and the corners of their arithmetic."""

from _random import Random
from _struct import unpack

from support import raises

INF, NAN = float("inf"), float("nan")


def samples(seed, count):
    """Finite floats of any exponent, and as many of everyday size."""
    random = Random(seed)
    for _ in range(count):
        (number,) = unpack("d", random.getrandbits(64).to_bytes(8))
        if -INF < number < INF:
            yield number
        yield random.getrandbits(20) / 2 ** random.getrandbits(4)


def rounded_units(number, places):
    """abs(number) in units of 10**-places, rounded half to even in exact arithmetic."""
    numerator, denominator = abs(number).as_integer_ratio()
    units, rest = divmod(numerator * 10**places, denominator)
    return units + (2 * rest > denominator or (2 * rest == denominator and units % 2))


def test_repr_is_the_shortest_text_that_reads_back():
    for number in samples(1, 50):
        assert float(repr(number)) == number
        digits = len(repr(abs(number)).split("e")[0].replace(".", "").strip("0"))
        assert digits < 2 or float(f"{number:.{digits - 2}e}") != number


def test_repr_switches_to_an_exponent_where_cpython_does():
    assert repr([1e15, 1e16, 1e-4, 1e-5, -0.0, 5e-324, INF, NAN]) == (
        "[1000000000000000.0, 1e+16, 0.0001, 1e-05, -0.0, 5e-324, inf, nan]"
    )


def test_reading_agrees_with_exact_division():
    random = Random(2)
    for _ in range(60):
        digits, exponent = random.getrandbits(90), random.getrandbits(16) % 360
        assert float(f"{digits}e-{exponent}") == digits / 10**exponent


def test_fixed_format_and_round_agree_with_exact_arithmetic():
    for index, number in enumerate(samples(3, 40)):
        places = index % 7
        units = rounded_units(number, places)
        assert int(f"{abs(number):.{places}f}".replace(".", "")) == units
        assert round(abs(number), places) == units / 10**places


def test_hex_round_trips_and_rounds_half_to_even():
    for number in samples(4, 30):
        assert float.fromhex(number.hex()) == number
    assert float.fromhex("0x1.00000000000008") == 1.0
    assert float.fromhex("0x1.000000000000080000000001") == 1.0 + 2**-52
    assert (float.fromhex("1p-1075"), float.fromhex("1.1p-1075"), float.fromhex(" -Inf ")) == (0.0, 5e-324, -INF)
    with raises(OverflowError):
        float.fromhex("1p99999999999999999999999")


def test_malformed_text_is_refused():
    assert float(" 1_0.2_5e0_1\n") == 102.5
    for text in ("", ".", "1e", "1_.0", "_1", "0x1", "1 0", "in", "1\0"):
        with raises(ValueError, f"could not convert string to float: {text!r}"):
            float(text)


def test_equal_numbers_hash_alike():
    for number in samples(5, 30):
        assert hash(number) == hash(complex(number))
        assert not number.is_integer() or hash(number) == hash(int(number))
    assert (hash(0.5), hash(-1.0), hash(INF)) == (2**60, -2, 314159)


def test_remainder_takes_the_sign_of_the_divisor():
    assert repr([divmod(-7.0, 2), divmod(7.0, -2), 4.0 % -2, -1e-100 % 1]) == "[(-4.0, 1.0), (-4.0, -1.0), -0.0, 1.0]"


def test_power_at_its_edges():
    assert ((-2.0) ** 3, NAN**0, 0.0**-INF, 2**-2) == (-8.0, 1.0, INF, 0.25)
    assert abs((-4.0) ** 0.5 - 2j) < 1e-15
    with raises(ZeroDivisionError, "0.0 cannot be raised to a negative power"):
        0.0**-1
    with raises(OverflowError):
        1e200**2


def test_format():
    assert f"{1234.5:,.2f} {0.25:.0%} {-0.001:z.1f} {1e10:.3} {2.0:5} {INF:F}" == "1,234.50 25% 0.0 1e+10   2.0 INF"
    assert f"{1 + 2j:.1f} {2j:>4} {1.5 - 2j:+}" == "1.0+2.0j   2j (+1.5-2j)"


def test_complex_text_round_trips():
    for text in ("1j", "(1-2.5j)", "(-0-0j)", "(inf+nanj)", "1e+100j"):
        assert repr(complex(text)) == text
    assert (complex(" ( -j ) "), complex("1+J"), complex("1_0")) == (-1j, 1 + 1j, 10)
    for text in ("", "1+", "1+2", "j1", "1j+1", "(1", "1 +2j"):
        with raises(ValueError, "complex() arg is a malformed string"):
            complex(text)


def test_complex_arithmetic():
    assert ((1 + 2j) * (3 - 1j), (-1 + 3j) / (1 + 1j), (1 + 1j) ** -2, abs(3 + 4j)) == (5 + 5j, 1 + 2j, -0.5j, 5.0)
    assert (1e300 + 1e300j) / (1e300 + 1e300j) == 1
    assert complex(2**53) != 2**53 + 1
    with raises(ZeroDivisionError):
        1j / 0


def test_remainder_is_exact():
    import math
    import random

    chance = random.Random(3)
    for _ in range(2000):
        right = chance.random() * 2.0 ** chance.randint(-1070, 900)
        for left in right * chance.random() * 2.0 ** chance.randint(0, 60), right * chance.randint(1, 2**40):
            assert not right or left % right == math.fmod(left, right)
