"""_struct and array: numbers in and out of memory."""

import _struct as struct
from array import array

from support import raises


def test_byte_orders_and_alignment():
    assert struct.pack(">bxH3sp?", -1, 258, b"a", b"", 5) == b"\xff\0\1\2a\0\0\0\1"
    assert struct.unpack("<2hd", b"\1\0\xfe\xff" + bytes(6) + b"\xf0?") == (1, -2, 1.0)
    assert [struct.calcsize(text) for text in ("bq", "=bq", "b0i", "2h 3x")] == [16, 9, 4, 7]


def test_each_int_code_holds_exactly_its_range():
    for code in "bBhHiIqQ":
        bits = 8 * struct.calcsize(code)
        low, high = (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1) if code.islower() else (0, 2**bits - 1)
        assert struct.unpack(">2" + code, struct.pack(">2" + code, low, high)) == (low, high)
        assert array(code, [low, high]).tolist() == [low, high]
        for number in (low - 1, high + 1):
            with raises(struct.error, f"'{code}' format requires {low} <= number <= {high}"):
                struct.pack(">" + code, number)
            with raises(OverflowError):
                array(code, [number])


def test_half_floats_round_half_to_even():
    numbers = (1 + 2**-11, 1 + 3 * 2**-11, 2**-25, 1.5 * 2**-24, 65519.0)
    assert struct.unpack("5e", struct.pack("5e", *numbers)) == (1, 1 + 2**-9, 0, 2**-23, 65504)
    with raises(OverflowError, "float too large to pack with e format"):
        struct.pack("e", 65520.0)


def test_records_within_a_buffer():
    buffer = bytearray(6)
    struct.pack_into(">H", buffer, -4, 0x102)
    assert (struct.unpack_from("B", buffer, 3), list(struct.iter_unpack(">H", buffer))) == ((2,), [(0,), (258,), (0,)])
    with raises(struct.error, "requires a buffer of at least 7 bytes"):
        struct.unpack_from("H", buffer, 5)


def test_bad_formats_are_refused():
    for text, message in [("z", "bad char"), ("<n", "bad char"), ("3", "repeat count"), (f"{2**62}q", "too long")]:
        with raises(struct.error, message):
            struct.calcsize(text)


def test_array_slices_behave_as_those_of_a_list():
    for part in (slice(2, 5), slice(5, 2), slice(None, None, 3), slice(7, 1, -2), slice(None, None, -1)):
        numbers, model = array("h", range(9)), list(range(9))
        assert numbers[part].tolist() == model[part]
        numbers[part], model[part] = numbers[part][::-1], model[part][::-1]
        assert numbers.tolist() == model
        del numbers[part], model[part]
        assert numbers.tolist() == model


def test_an_array_may_be_combined_with_itself():
    numbers = array("d", [1, 2])
    numbers += numbers
    numbers[1:2] = numbers
    numbers *= 2
    assert numbers.tolist() == [1, 1, 2, 1, 2, 1, 2] * 2


def test_an_exported_array_keeps_its_size():
    numbers = array("i", [1, 2])
    with memoryview(numbers) as view:
        view[0] = 7
        with raises(BufferError, "cannot resize an array that is exporting buffers"):
            numbers.append(3)
    numbers.append(3)
    assert repr(numbers) == "array('i', [7, 2, 3])"


def test_a_failed_fromlist_adds_nothing():
    numbers = array("b", [1])
    with raises(TypeError):
        numbers.fromlist([2, "x"])
    assert numbers == array("l", [1])


def test_a_pickle_from_a_big_endian_machine_is_converted():
    rebuild, arguments, _ = array("H", [1, 2]).__reduce_ex__(3)
    assert rebuild(*arguments) == rebuild(array, "H", 3, b"\0\1\0\2") == array("H", [1, 2])
    assert rebuild(array, "w", 19, b"\0a\x20\xac").tounicode() == "a€"
