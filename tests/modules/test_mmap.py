"""mmap: shared and private maps, resizing, and a map that is closed in the middle of a call."""

import mmap
import posix

from support import raises


def file_of(contents):
    file = open(posix.memfd_create("mapped"), "r+b", buffering=0)
    file.write(contents)
    return file


def test_changes_reach_the_file_unless_the_map_is_a_copy():
    with file_of(b"hello world") as file:
        for access, word in [(mmap.ACCESS_WRITE, b"HELLO"), (mmap.ACCESS_COPY, b"jello")]:
            with mmap.mmap(file.fileno(), 0, access=access) as memory:
                memory[:5] = word
                assert memory[:] == word + b" world"
        assert posix.pread(file.fileno(), 99, 0) == b"HELLO world"


def test_it_reads_as_a_file_and_as_a_sequence():
    with mmap.mmap(-1, 8) as memory:
        assert memory.write(b"ab\ncd\nef") == 8
        assert memory.seek(-8, 2) == 0
        assert [memory.readline(), memory.read_byte(), memory.read(1)] == [b"ab\n", ord("c"), b"d"]
        assert [memory.find(b"\n"), memory.find(b"\n", 0), memory.rfind(b"\n", 0, 4)] == [5, 2, 2]
        assert [memory[-1], memory[::-3], list(memory)[0], b"c" in memory] == [ord("f"), b"fdb", b"a", True]


def test_resizing_keeps_the_contents_and_follows_in_the_file():
    with file_of(b"abcd") as file, mmap.mmap(file.fileno(), 0) as memory:
        memory.resize(10_000)
        assert (memory[:5], memory.size()) == (b"abcd\0", 10_000)
        memory.seek(9000)
        memory.resize(2)
        assert (memory[:], memory.read()) == (b"ab", b"")


def test_what_does_not_fit_is_refused():
    with file_of(b"abcd") as file:
        with raises(ValueError, "mmap length is greater than file size"):
            mmap.mmap(file.fileno(), 5)
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as memory, raises(TypeError, "readonly"):
            memory[0] = 1
        with mmap.mmap(file.fileno(), 0) as memory, raises(ValueError, "data out of range"):
            memory.write(b"abcde")


def test_a_view_keeps_it_open():
    memory = mmap.mmap(-1, 4)
    with memoryview(memory), raises(BufferError, "cannot close exported pointers exist"):
        memory.close()
    memory.close()
    assert memory.closed


def test_an_index_that_closes_the_map_is_noticed():
    class Closing:
        def __index__(self):
            memory.close()
            return 0

    for use in (lambda: memory[Closing()], lambda: memory[Closing() :], lambda: memory.find(b"x", Closing())):
        memory = mmap.mmap(-1, 4)
        with raises(ValueError, "mmap closed or invalid"):
            use()


def test_a_position_can_be_moved_in_a_mapping_that_cannot_be_read():
    with mmap.mmap(-1, 4096, prot=0) as memory:
        assert (len(memory), memory.seek(5)) == (4096, 5)
