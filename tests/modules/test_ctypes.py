"""ctypes: layouts, pointers, calls into the C library, and callbacks."""

import ctypes as c
import errno
import gc
import os

from support import raises

libc = c.CDLL("libc.so.6", use_errno=True)


class Pair(c.Structure):
    _fields_ = [("quotient", c.c_int), ("remainder", c.c_int)]


def test_simple_values_wrap_as_in_c():
    assert (c.c_ubyte(-1).value, c.c_int(2**31).value, c.c_float(1e100).value) == (255, -(2**31), float("inf"))
    assert (c.c_longdouble(1.5).value, c.c_wchar("é").value, c.c_char_p(b"a\0b").value) == (1.5, "é", b"a")
    assert [c.sizeof(kind) for kind in (c.c_char, c.c_short, c.c_long, c.c_void_p, c.c_int * 3)] == [1, 2, 8, 8, 12]


def test_structure_layout():
    class Mixed(c.Structure):
        _fields_ = [
            ("tag", c.c_char),
            ("low", c.c_int, 3),
            ("high", c.c_int, 5),
            ("pair", Pair),
            ("name", c.c_char * 3),
        ]

    class Wire(c.BigEndianStructure):
        _pack_ = 1
        _fields_ = [("version", c.c_uint8, 4), ("length", c.c_uint8, 4), ("port", c.c_uint16)]

    mixed = Mixed(b"x", -1, 15, (1, 2), name=b"ab")
    mixed.pair.remainder += 5
    assert (mixed.low, mixed.high, mixed.pair.remainder, mixed.name) == (-1, 15, 7, b"ab")
    assert bytes(Wire(4, 5, 0x1234)) == b"\x45\x12\x34"


def test_union_and_shared_buffer():
    class Word(c.Union):
        _fields_ = [("whole", c.c_uint32), ("parts", c.c_uint8 * 4)]

    memory = bytearray(6)
    word = Word.from_buffer(memory, 2)
    word.whole = 0x01020304
    assert (word.parts[:], memory) == ([4, 3, 2, 1], b"\0\0\4\3\2\1")


def test_pointer_keeps_its_target_alive():
    class Node(c.Structure):
        pass

    Node._fields_ = [("name", c.c_char_p), ("next", c.POINTER(Node))]
    head = Node(b"head", c.pointer(Node(b"ta" + bytes([105, 108]))))
    gc.collect()
    churn = [bytes(range(n % 40)) for n in range(2000)]
    assert (head.next[0].name, bool(head.next.contents.next)) == (b"tail", False)
    with raises(ValueError, "NULL pointer access"):
        head.next[0].next[0]


def test_calls_with_and_without_prototypes():
    text = c.create_string_buffer(32)
    assert libc.snprintf(text, 32, b"%d %s %.1f", -5, b"ok", c.c_double(2.5)) == 9
    assert text.value == c.string_at(c.cast(text, c.c_void_p)) == b"-5 ok 2.5"
    libc.div.argtypes, libc.div.restype = [c.c_int, c.c_int], Pair
    assert libc.div(17, 5).remainder == 2
    with raises(c.ArgumentError, "argument 2: TypeError"):
        libc.div(1, "x")
    assert c.CDLL(None).getpid() == os.getpid()


def test_errno_is_kept():
    assert libc.close(-1) == -1
    assert c.get_errno() == errno.EBADF


def test_callback():
    numbers = (c.c_int * 5)(5, 1, 4, 2, 3)
    order = c.CFUNCTYPE(c.c_int, c.POINTER(c.c_int), c.POINTER(c.c_int))(lambda a, b: a[0] - b[0])
    libc.qsort(numbers, c.c_size_t(5), c.c_size_t(4), order)
    assert list(numbers) == [1, 2, 3, 4, 5]


def test_what_is_missing_is_named():
    with raises(OSError, "libkrait-absent.so"):
        c.CDLL("libkrait-absent.so")
    with raises(AttributeError, "no_such_function"):
        libc.no_such_function


def test_errno_passes_through_a_callback_in_both_directions():
    def compare(key, item):
        seen.append(c.set_errno(errno.EDOM))
        return 0

    seen, item = [], c.c_int()
    for uses_errno, expected in (True, errno.EDOM), (False, errno.EPIPE):
        callback = c.CFUNCTYPE(c.c_int, c.c_void_p, c.c_void_p, use_errno=uses_errno)(compare)
        c.set_errno(errno.EPIPE)
        libc.bsearch(c.byref(item), c.byref(item), c.c_size_t(1), c.c_size_t(4), callback)
        assert c.get_errno() == expected
    assert seen[0] == errno.EPIPE


def test_packed_bit_fields_fill_one_integer_at_a_time():
    def packed(base, *fields):
        named = [(f"f{index}", *field) for index, field in enumerate(fields)]
        return type(base)("Packed", (base,), {"_pack_": 1, "_fields_": named})

    assert bytes(packed(c.Structure, (c.c_uint32, 12), (c.c_uint32, 20))(1, 2)).hex() == "01200000"
    assert bytes(packed(c.BigEndianStructure, (c.c_uint16, 8), (c.c_uint16, 8))(1, 2)).hex() == "0102"
    record = packed(c.Structure, (c.c_uint8,), (c.c_uint16, 9), (c.c_int16, 9), (c.c_uint8,))(1, 2, -1, 4)
    assert (bytes(record).hex(), record.f2) == ("010200ff0104", -1)


def test_the_types_of_windows_can_be_described():
    from ctypes import wintypes

    assert (bytes(wintypes.VARIANT_BOOL(5)), wintypes.VARIANT_BOOL(5).value) == (b"\xff\xff", True)


def test_a_field_of_characters_takes_bytes_up_to_a_nul():
    record = type("Record", (c.Structure,), {"_fields_": [("name", c.c_char * 5)]})(b"#####")
    record.name = b"a\0b"
    assert bytes(record) == b"a\0###"


def test_a_record_whose_layout_a_subclass_has_taken_can_get_no_fields():
    class Base(c.Structure):
        pass

    class Derived(Base):
        pass

    with raises(AttributeError, "_fields_ is final"):
        Base._fields_ = [("other", c.c_int)]


def test_deleting_a_result_type_restores_the_default():
    function = libc["abs"]
    function.restype = c.c_bool
    del function.restype
    assert function(-5) == 5
