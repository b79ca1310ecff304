"""file, and the print statement."""

import sys

from support import raises, same, temporary_directory


class Sink:
    def __init__(self):
        self.pieces = []
        self.write = self.pieces.append


def test_print_owes_a_space_except_after_layout():
    sink = Sink()
    print >> sink, 1, "a\n", "b ", 0.1 + 0.2,
    assert sink.softspace == 1
    print >> sink
    print >> sink, [1L], u"c"
    assert "".join(sink.pieces) == "1 a\nb  0.3\n[1L] c\n"


def test_print_follows_sys_stdout():
    old, sys.stdout = sys.stdout, Sink()
    try:
        print >> None, "x"
        assert sys.stdout.pieces == ["x", "\n"]
    finally:
        sys.stdout = old


def test_bytes_go_through_unchanged():
    with temporary_directory() as folder:
        with open(folder + "/a", "w") as file:
            print >> file, "\xff", 1
            file.writelines(["b\r\n", u"c"])
        same(list(open(folder + "/a")), ["\xff 1\n", "b\r\n", "c"])


def test_file_that_was_dropped_is_written():
    with temporary_directory() as folder:
        open(folder + "/a", "w").write("text")
        assert open(folder + "/a").read() == "text"


def test_universal_newlines():
    with temporary_directory({"a": "1\r2\r\n3\n"}) as folder, open(folder + "/a", "U") as file:
        same([file.readline(), file.read(), file.newlines], ["1\n", "2\n3\n", ("\r", "\n", "\r\n")])


def test_seek_and_update():
    with temporary_directory({"a": "abcd"}) as folder, open(folder + "/a", "r+") as file:
        file.seek(-2, 2)
        file.write("x")
        file.truncate()
        file.seek(0)
        assert (file.read(), file.tell(), file.mode) == ("abx", 3, "r+")


def test_errors():
    with raises(IOError, "[Errno 2] No such file or directory: '/no/such'"):
        open("/no/such")
    with raises(ValueError, "mode string must begin with one of"):
        open("/dev/null", "x")
    with open("/dev/null") as file, raises(IOError, "File not open for writing"):
        file.write("")
    with raises(ValueError, "I/O operation on closed file"):
        file.read()
