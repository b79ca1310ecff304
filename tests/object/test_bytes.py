"""bytes and bytearray: against str for what they share with it, and against a list of ints for what changes them."""

import random

from support import raises


def test_methods_agree_with_those_of_ascii_text():
    draw = random.Random(1)
    methods = "find rfind count split rsplit partition rpartition strip lstrip startswith removesuffix".split()
    for _ in range(60):
        text, part = ("".join(draw.choices("aAb1 \n", k=size)) for size in (draw.randrange(12), draw.randint(1, 2)))
        calls = [(name, part) for name in methods] + [("title",), ("swapcase",), ("split",), ("splitlines",)]
        for kind in bytes, bytearray:
            for name, *arguments in calls:
                got = getattr(kind(text, "ascii"), name)(*map(str.encode, arguments))
                assert as_text(got, kind) == getattr(text, name)(*arguments), (text, name, part)


def as_text(result, kind):
    if isinstance(result, list | tuple):
        return type(result)(as_text(item, kind) for item in result)
    return result.decode() if type(result) is kind else result


def test_bytearray_changes_as_a_list_does():
    draw = random.Random(2)
    array, model = bytearray(), []
    for _ in range(400):
        cut = slice(draw.randint(-20, 20), draw.randint(-20, 20), draw.choice([None, None, 2, -1, -3]))
        fresh = draw.randbytes(len(model[cut]) if cut.step else draw.randrange(9))
        action = draw.randrange(5)
        for sequence in array, model:
            if action == 0:
                sequence[cut] = fresh
            elif action == 1:
                del sequence[cut]
            elif action == 2:
                del sequence[:1]
            elif action == 3:
                sequence.insert(cut.start, 7)
            else:
                sequence += fresh
        assert list(array) == model


def test_bytearray_takes_its_own_bytes():
    array = bytearray(b"abc")
    array[1:2] = array
    array.extend(array)
    assert array == b"aabccaabcc"


def test_only_ascii_has_case_or_is_space():
    assert (b"\xe9a".upper(), b"\xa0\x85a\x1c ".strip(), b"\xb2".isdigit()) == (b"\xe9A", b"\xa0\x85a\x1c", False)


def test_hexadecimal():
    assert (b"\0\1\2\3\xff".hex(":", 2), b"\0\1\2".hex(" ", -2)) == ("00:0102:03ff", "0001 02")
    assert bytes.fromhex(" 0a FF\n") == b"\n\xff"
    with raises(ValueError, "non-hexadecimal number found in fromhex() arg at position 3"):
        bytes.fromhex("00 g0")


def test_what_is_no_byte_is_refused():
    with raises(ValueError, "bytes must be in range(0, 256)"):
        bytes([256])
    with raises(TypeError, "string argument without an encoding"):
        bytes("a")
    with raises(TypeError, "sequence item 1: expected a bytes-like object, str found"):
        b"".join([b"", ""])


def test_separator_emptied_during_a_join():
    separator = bytearray(b",")

    def items():
        separator.clear()
        yield from (b"a", b"b")

    with raises(BufferError):
        separator.join(items())


def test_bad_utf8_is_replaced_by_maximal_parts():
    assert b"a\xf0\x9f\x98b\xed\xa0\x80\xc0".decode(errors="replace") == "a\ufffdb" + "\ufffd" * 4
    with raises(UnicodeDecodeError, "in position 1-2: unexpected end of data"):
        b"a\xe2\x82".decode()
