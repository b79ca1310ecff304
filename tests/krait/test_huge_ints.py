"""Ints so large that their arithmetic is split into several calls to GMP, checked by their residues."""

import sys
from _random import Random
from math import isqrt

BITS_PER_CALL = 64 << 17
PRIME = 2**61 - 1


def number(seed, bits):
    return Random(seed).getrandbits(bits) | 1 << bits - 1


def test_product_and_quotient_of_two_huge_numbers():
    a, b = number(1, BITS_PER_CALL + 999), number(2, BITS_PER_CALL * 5 // 8)
    product = a * b
    assert product % PRIME == (a % PRIME) * (b % PRIME) % PRIME
    assert divmod(product - 1, a) == (b - 1, a - 1)


def test_product_and_quotient_with_a_short_number():
    a, b = number(3, BITS_PER_CALL * 3), number(4, 200)
    assert a * b % PRIME == (a % PRIME) * (b % PRIME) % PRIME
    assert divmod(a * b + 5, b) == (a, 5)


def test_square_root():
    root = number(5, BITS_PER_CALL // 2 + 99)
    assert isqrt(root * root - 1) == root - 1


def test_decimal_text():
    limit = sys.get_int_max_str_digits()
    sys.set_int_max_str_digits(0)
    try:
        text = "7" + "0" * 400_000 + "123" * 50_000
        value = int(text)
        assert value % PRIME == (7 * pow(10, 550_000, PRIME) + 123 * (10**150_000 // 999)) % PRIME
        assert str(value) == text
    finally:
        sys.set_int_max_str_digits(limit)
