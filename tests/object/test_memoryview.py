"""memoryview: slices, casts, exports and the buffer protocol in Python."""

import gc
from array import array

from support import raises


def test_slices_select_what_the_same_slices_of_bytes_do():
    data = bytes(range(7))
    for step in (-3, -1, 1, 2, 1 << 62):
        for start in (None, -9, -2, 3, 9):
            for stop in (None, -9, 0, 5):
                part = memoryview(data)[start:stop:step]
                assert part.tobytes() == data[start:stop:step]
                assert part[::-1].tolist() == list(data[start:stop:step][::-1])


def test_assignment_between_overlapping_slices_reads_first():
    data = bytearray(b"abcdef")
    view = memoryview(data)
    view[1:] = view[:-1]
    assert data == b"aabcde"
    view[::-1] = view
    assert data == b"edcbaa"
    with raises(ValueError, "different structures"):
        view[:2] = b"abc"


def test_cast_to_several_dimensions():
    view = memoryview(array("h", range(6))).cast("B").cast("h", (2, 3))
    assert (view.shape, view.strides, view.nbytes) == ((2, 3), (6, 2), 12)
    view[1, -1] = -7
    assert view.tolist() == [[0, 1, 2], [3, 4, -7]]
    assert view[::-1].tolist() == [[3, 4, -7], [0, 1, 2]]
    assert array("h", view.tobytes("F")).tolist() == [0, 3, 1, 4, 2, -7]
    assert view.c_contiguous and not view.f_contiguous
    with raises(IndexError, "dimension 2"):
        view[0, 3]


def test_view_of_no_dimensions_has_one_item():
    view = memoryview(bytearray(8)).cast("d", ())
    view[()] = 1.5
    assert view[()] == view.tolist() == 1.5
    with raises(TypeError, "0-dim memory has no length"):
        len(view)


def test_casts_that_do_not_fit_are_refused():
    with raises(TypeError, "not a multiple of itemsize"):
        memoryview(b"abc").cast("h")
    with raises(TypeError, "two non-byte formats"):
        memoryview(b"abcd").cast("h").cast("i")
    with raises(TypeError, "C-contiguous"):
        memoryview(b"abcd")[::2].cast("b")
    with raises(ValueError, "SSIZE_MAX"):
        memoryview(b"abcd").cast("b", (1 << 40, 1 << 40))


def test_items_are_checked_against_the_format():
    view = memoryview(bytearray(2))
    with raises(ValueError, "invalid value for format 'B'"):
        view[0] = 256
    with raises(TypeError, "invalid type for format 'B'"):
        view[0] = 1.0
    with raises(TypeError, "read-only"):
        view.toreadonly()[0] = 1


def test_comparison_is_by_value():
    assert memoryview(array("d", [1, 2])) == array("b", [1, 2])
    assert memoryview(b"\xff") != memoryview(b"\xff").cast("b")
    not_a_number = memoryview(array("d", [float("nan")]))
    assert not_a_number != not_a_number


def test_hash_is_that_of_the_bytes():
    assert hash(memoryview(b"abcd")[::2]) == hash(b"ac")
    with raises(TypeError, "unhashable"):
        hash(memoryview(bytearray(1)).toreadonly())


def test_resizing_waits_for_the_last_view():
    data = bytearray(4)
    with memoryview(data) as view:
        part = view[1:]
    with raises(BufferError):
        data.append(0)
    part.release()
    data.append(0)
    with raises(ValueError, "released"):
        part[0]


def test_view_that_was_dropped_does_not_block_a_resize():
    data = bytearray(4)
    memoryview(data)[1:][0] = 5
    data.append(6)
    assert list(data) == [0, 5, 0, 0, 6]


def test_index_that_releases_the_view():
    class Releasing:
        def __index__(self):
            view.release()
            return 0

    view = memoryview(bytearray(1))
    with raises(ValueError, "released"):
        view[0] = Releasing()


def test_class_exports_a_buffer_and_hears_of_its_end():
    events = []

    class Exporter:
        def __buffer__(self, flags):
            events.append("get")
            return memoryview(b"abc")

        def __release_buffer__(self, view):
            events.append(bytes(view))

    assert memoryview(Exporter()).hex() == "616263"
    gc.collect()
    assert events == ["get", b"abc"]


def test_subclass_reaches_the_buffer_of_its_base():
    class Logged(bytearray):
        def __buffer__(self, flags):
            return super().__buffer__(flags)

        def __release_buffer__(self, view):
            super().__release_buffer__(view)

    data = Logged(b"ab")
    with memoryview(data) as view:
        assert list(view) == [97, 98]
    data.clear()
    assert data == b""


def test_resize_right_after_a_temporary_view():
    def take(data, count):
        piece = bytes(memoryview(data)[:count])
        del data[:count]
        return piece

    data = bytearray(range(200))
    assert b"".join(take(data, 2) for _ in range(100)) == bytes(range(200))
    kept = [memoryview(data)]
    with raises(BufferError):
        data.append(0)
