"""open() and the layers under it, on real files."""

import _io
import gc
import posix

from support import raises, temporary_directory


def contents(path):
    with open(path, "rb") as file:
        return file.read()


def test_each_mode_gets_its_own_layers():
    with temporary_directory() as folder:
        for mode, kind in [("wb", "BufferedWriter"), ("rb", "BufferedReader"), ("ab+", "BufferedRandom")]:
            with open(f"{folder}/file", mode) as file:
                assert (type(file).__name__, file.mode, type(file.raw)) == (kind, mode, _io.FileIO)
        with open(f"{folder}/file", encoding="ascii") as file:
            assert repr(file) == f"<_io.TextIOWrapper name='{folder}/file' mode='r' encoding='ascii'>"
        assert file.closed and file.buffer.raw.closed


def test_bad_arguments_are_named():
    for arguments, message in [
        (("rw",), "must have exactly one of create/read/write/append mode"),
        (("rr",), "invalid mode: 'rr'"),
        (("rbt",), "can't have text and binary mode at once"),
        (("rb", -1, "utf-8"), "binary mode doesn't take an encoding argument"),
        (("r", 0), "can't have unbuffered text I/O"),
        (("r", -1, None, None, "x"), "illegal newline value: x"),
    ]:
        with raises(ValueError, message):
            open(__file__, *arguments)


def test_errors_from_the_system_carry_the_path():
    with temporary_directory() as folder:
        with raises(FileNotFoundError) as caught:
            open(f"{folder}/absent")
        assert caught.value.filename == f"{folder}/absent"
        with raises(IsADirectoryError):
            open(folder)


def test_a_closed_file_refuses_everything():
    with open(__file__) as file:
        with raises(_io.UnsupportedOperation, "not writable"):
            file.write("x")
    for method in (file.read, file.readline, file.tell, file.flush, file.buffer.read, file.buffer.raw.read):
        with raises(ValueError, "closed file"):
            method()


def test_buffered_reads_writes_and_seeks_match_a_file_in_memory():
    model, seed = _io.BytesIO(), 1
    with temporary_directory() as folder:
        with open(f"{folder}/file", "wb+", buffering=16) as file:
            for step in range(400):
                seed = seed * 48271 % 2147483647
                size = seed // 8 % 40
                method, *arguments = [
                    ("write", (b"%d\n" % step * 20)[:size]),
                    ("read", size),
                    ("readline",),
                    ("seek", size * 3),
                    ("seek", -min(size, model.tell()), 1),
                    ("tell",),
                ][seed % 6]
                assert getattr(file, method)(*arguments) == getattr(model, method)(*arguments)
        assert contents(f"{folder}/file") == model.getvalue()


def test_a_full_pipe_reports_how_much_was_taken():
    reader, writer = posix.pipe2(posix.O_NONBLOCK)
    with open(reader, "rb") as source, open(writer, "wb", buffering=16) as sink:
        assert source.read(1) is None
        with raises(BlockingIOError) as caught:
            sink.write(bytes(2_000_000))
        received = len(source.read())
        sink.flush()
        assert received + len(source.read()) == caught.value.characters_written


def test_close_closes_even_if_flushing_fails():
    file = open("/dev/full", "w")
    file.write("lost")
    with raises(OSError, "No space left on device"):
        file.close()
    assert file.closed


def test_text_written_to_a_dropped_file_is_there_at_once():
    with temporary_directory() as folder:
        path = f"{folder}/file"
        open(path, "w").write("one\n")
        assert posix.stat(path).st_size == 4
        open(path, "a").write("two\n")
        open(path, "ab").write(b"three\n")
        assert contents(path) == b"one\ntwo\nthree\n"
        open(path, "w").write("a long first try")
        open(path, "w").write("second")
        gc.collect()
        assert contents(path) == b"second"


def test_a_finalizer_can_still_write_to_its_file():
    class Log:
        def __init__(self, path):
            self.file = open(path, "w")

        def __del__(self):
            self.file.write("last words")

    with temporary_directory() as folder:
        Log(f"{folder}/file")
        gc.collect()
        assert contents(f"{folder}/file") == b"last words"


def test_a_detached_buffer_outlives_its_wrapper():
    buffer = _io.TextIOWrapper(open(__file__, "rb")).detach()
    gc.collect()
    with buffer:
        assert buffer.read(3) == b'"""'


def test_a_raw_stream_that_miscounts_is_caught():
    class Boastful(_io._RawIOBase):
        def readable(self):
            return True

        def readinto(self, room):
            return len(room) + 1

    with raises(OSError, "raw readinto() returned invalid length 9"):
        _io.BufferedReader(Boastful(), 8).read(1)


def test_a_raw_stream_may_not_call_back_into_its_buffer():
    class Echo(_io._RawIOBase):
        def readable(self):
            return True

        def readinto(self, room):
            return reader.readinto(room)

    reader = _io.BufferedReader(Echo())
    with raises(RuntimeError, "reentrant call"):
        reader.read(1)


def test_a_regular_file_that_cannot_seek_says_so():
    with open("/proc/self/ns/net", "rb") as file:
        assert not file.seekable()
        with raises(OSError, "not seekable"):
            file.seek(0)
