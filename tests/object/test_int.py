"""int: arithmetic across the sizes at which its representation changes, checked by identities and a digit model."""

from _random import Random

from support import raises

EDGES = [sign * (2**bits + step) for bits in (0, 62, 63, 64, 128) for step in (-1, 0, 1) for sign in (1, -1)]


def samples(seed, count):
    """Ints of up to 300 bits, half of them with long runs of ones and zeroes, which make carries travel."""
    random = Random(seed)
    for _ in range(count):
        bits = random.getrandbits(16) % 300
        number = random.getrandbits(bits)
        if random.getrandbits(1):
            number = (1 << bits) - (number >> bits * 3 // 4 << random.getrandbits(6))
        yield -number if random.getrandbits(1) else number


def pairs(seed):
    yield from zip(samples(seed, 60), samples(seed + 1, 60))
    yield from zip(EDGES, EDGES[7:] + EDGES[:7])


def digits_of(number, base):
    text, rest = "", abs(number)
    while rest or not text:
        rest, digit = divmod(rest, base)
        text = "0123456789abcdefghijklmnopqrstuvwxyz"[digit] + text
    return "-" * (number < 0) + text


def test_results_just_past_a_word_are_exact():
    assert str(4611686018427387903 + 1) == "4611686018427387904"
    assert str(-4611686018427387904 - 1) == "-4611686018427387905"
    assert str(-4611686018427387904 // -1) == "4611686018427387904"
    assert str(0xFFFFFFFFFFFFFFFF * 0xFFFFFFFFFFFFFFFF) == "340282366920938463426481119284349108225"
    assert str(3**100) == "515377520732011331036461129765621272702107522001"


def test_sums_and_products_obey_the_ring_laws():
    for a, b in pairs(1):
        assert a + b - b == a
        assert (a + b) * (a - b) == a * a - b * b
        assert (a < b) == (a - b < 0)


def test_division_rounds_down_and_the_remainder_follows_the_divisor():
    for a, b in pairs(3):
        if b:
            quotient, remainder = divmod(a, b)
            assert (quotient, remainder) == (a // b, a % b)
            assert quotient * b + remainder == a
            assert 0 <= remainder < b or b < remainder <= 0


def test_bitwise_operators_act_as_twos_complement():
    for a, b in pairs(5):
        assert (a & b) + (a | b) == a + b
        assert a ^ b == (a | b) - (a & b)
        assert ~(a & b) == ~a | ~b
        assert a & (2**70 - 1) == a % 2**70


def test_shifts_multiply_and_divide_by_powers_of_two():
    for a, b in pairs(7):
        count = b % 200
        assert a << count == a * 2**count
        assert a >> count == a // 2**count
    assert (0 << 2**70, 5 >> 2**70, -5 >> 2**70) == (0, 0, -1)
    with raises(ValueError, "negative shift count"):
        1 << -1


def test_results_too_large_for_memory_are_refused():
    with raises((MemoryError, OverflowError)):
        1 << 2**62
    with raises((MemoryError, OverflowError)):
        1 << 2**100


def test_modular_power_and_inverse():
    prime = 2**127 - 1
    for a in samples(9, 10):
        assert pow(a, 5, prime) == a**5 % prime
        assert pow(a, 5, -97) == a**5 % -97
        assert a % prime == 0 or pow(a, -1, prime) * a % prime == 1
    with raises(ValueError, "base is not invertible for the given modulus"):
        pow(6, -1, 9)


def test_true_division_is_correctly_rounded():
    assert (2**53 + 1) / 1 == 2.0**53
    assert (2**54 + 3) / 2 == 2.0**53 + 2
    assert ((2**53 + 1) * 10**30 + 1) / 10**30 == 2.0**53 + 2
    assert 10**400 / 10**399 == 10.0
    assert (1 / 2**1074, 1 / 2**1075, 3 / 2**1076) == (5e-324, 0.0, 5e-324)
    assert str(0 / -(10**30)) == "-0.0"
    with raises(OverflowError, "integer division result too large for a float"):
        10**400 / 3


def test_conversion_to_float_rounds_half_to_even():
    assert float(2**100 + 2**47) == 2.0**100
    assert float(2**100 + 2**47 + 1) == 2.0**100 + 2.0**48
    assert float(2**1024 - 2**970 - 1) == 1.7976931348623157e308
    with raises(OverflowError, "int too large to convert to float"):
        float(2**1024 - 2**970)


def test_comparison_with_a_float_is_exact():
    assert 2**53 + 1 > 2.0**53
    assert 2**200 == 2.0**200 != 2**200 + 1
    assert -(10**400) < -1e308 < 0 < 0.5 < 1 < 10**400 < float("inf")


def test_hash_is_the_residue_modulo_a_mersenne_prime():
    for a in [*samples(11, 30), *EDGES]:
        residue = abs(a) % (2**61 - 1) * (-1 if a < 0 else 1)
        assert hash(a) == (-2 if residue == -1 else residue)


def test_text_matches_repeated_division():
    for index, a in enumerate(samples(13, 18)):
        base = 2 * index + 2
        assert str(a) == digits_of(a, 10)
        assert f"{a:x}" == digits_of(a, 16)
        assert int(digits_of(a, base), base) == a


def test_text_may_have_spaces_underscores_prefixes_and_any_decimal_digits():
    assert int(" +1_000\n") == int(b"1000") == int("\u0661\u0660\u0660\u0660\u2003") == 1000
    assert (int("-0x_ff", 0), int("0b11", 2), int("0b11", 16), int("00", 0)) == (-255, 3, 0xB11, 0)
    for text in ("", "-", "_1", "1_", "1__0", "0x", "01", "1 1", "1\0", "1.0", "- 1"):
        with raises(ValueError, f"invalid literal for int() with base 0: {text!r}"):
            int(text, 0)


def test_decimal_text_has_a_limit_on_its_digits():
    assert len(str(-(10**4300) + 1)) == 4301
    assert int("f" * 5000, 16) == 16**5000 - 1
    with raises(ValueError, "Exceeds the limit (4300 digits) for integer string conversion;"):
        str(10**4300)
    with raises(ValueError, "value has 4301 digits"):
        int("1" * 4301)


def test_bytes_round_trip():
    for a in [*samples(15, 20), *EDGES]:
        for order in ("little", "big"):
            assert int.from_bytes(a.to_bytes(a.bit_length() // 8 + 1, order, signed=True), order, signed=True) == a
    assert (-128).to_bytes(signed=True) == b"\x80"
    with raises(OverflowError, "int too big to convert"):
        (128).to_bytes(signed=True)
    with raises(TypeError, "cannot convert 'int' object to bytes"):
        int.from_bytes(3)


def test_round_breaks_ties_towards_even():
    assert [round(n, -1) for n in (5, 15, 25, 26, -15, -25)] == [0, 20, 20, 30, -20, -20]


def test_format():
    assert (
        f"{255:#010x} {255:#X} {-1234567:,} {65:c} {5:.1f} {2**32:_b}"[:44]
        == "0x000000ff 0XFF -1,234,567 A 5.0 1_0000_0000"
    )
    with raises(ValueError, "Precision not allowed in integer format specifier"):
        f"{1:.2d}"


def test_a_subclass_keeps_its_value_and_attributes_and_computes_plain_ints():
    class Tagged(int):
        pass

    for a in (0, -3, 2**200):
        tagged = Tagged(a)
        tagged.tag = [a]
        assert (tagged, hash(tagged), tagged.tag) == (a, hash(a), [a])
        assert {type(result) for result in (+tagged, tagged * 1, tagged // 1, tagged**1, tagged >> 0)} == {int}


def test_bools_stay_bools_only_under_logical_operators():
    assert (True & False, True | False, True ^ True) == (False, True, False)
    assert [type(result) for result in (True & True, True & 1, True + False, +True)] == [bool, int, int, int]
