"""The Lib is inside the binary, and looks like a read-only folder."""

import errno
import keyword
import posix

from support import raises

ROOT = keyword.__file__.rpartition("/")[0]


def test_a_module_can_be_read_from_its_file_name():
    with open(keyword.__file__, "rb") as file:
        source = file.read()
    assert b"kwlist = [" in source
    assert posix.stat(keyword.__file__).st_size == len(source)


def test_folders_list_only_their_own_children():
    assert sorted(posix.listdir(f"{ROOT}/json")) == ["__init__.py", "decoder.py", "encoder.py", "scanner.py", "tool.py"]
    kinds = {entry.name: entry.is_dir() for entry in posix.scandir(f"{ROOT}/xml")}
    assert kinds == {"__init__.py": False, "dom": True, "etree": True, "parsers": True, "sax": True}


def test_tests_and_tk_are_left_out_but_data_is_kept():
    assert not any(posix.access(f"{ROOT}/{name}", posix.F_OK) for name in ("test", "tkinter", "site-packages"))
    assert posix.access(f"{ROOT}/venv/scripts/common/activate", posix.R_OK)


def test_paths_are_followed_as_on_disk():
    assert posix.stat(f"{ROOT}//json/./../keyword.py") == posix.stat(keyword.__file__)
    with raises(FileNotFoundError):
        posix.stat(f"{ROOT}/absent/../keyword.py")
    with raises(NotADirectoryError):
        posix.listdir(keyword.__file__)
    with raises(IsADirectoryError):
        open(ROOT)


def test_nothing_can_be_changed():
    for change in (
        lambda: open(keyword.__file__, "a"),
        lambda: posix.unlink(keyword.__file__),
        lambda: posix.mkdir(f"{ROOT}/new"),
    ):
        with raises(OSError) as caught:
            change()
        assert caught.value.errno == errno.EROFS
