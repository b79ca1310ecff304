"""No damage to marshal data, or to a code object's tables, gets past an ordinary exception."""

import marshal

import _krait

from support import raises

SOURCE = "def f(a):\n try: return [lambda: a for b in a]\n except E: pass"


def test_length_without_data_allocates_nothing():
    for tag in b"([<slu":
        with raises(EOFError):
            marshal.loads(bytes([tag]) + b"\xff\xff\xff\x7f")


def test_nested_lengths_cannot_claim_the_same_data():
    with raises(EOFError):
        marshal.loads(b"(\0\0\1\0" * 1000 + b"N" * 0x10000)


def test_damaged_code_is_refused_or_safe_to_inspect():
    data = marshal.dumps(compile(SOURCE, "<test>", "exec").co_consts[0])
    refused = 0
    for position in range(0, len(data), 3):
        damaged = bytearray(data)
        damaged[position] ^= 1 << position % 8
        try:
            code = marshal.loads(damaged)
            list(code.co_positions())
            _krait.verify(code)
        except (EOFError, ValueError, TypeError, SystemError, AttributeError):
            refused += 1
    assert refused > 20
