"""Files, directories, descriptors and processes."""

import errno
import fcntl
import posix
import pwd
import resource

from support import raises, run_python, temporary_directory


def touch(path, data=b""):
    fd = posix.open(path, posix.O_WRONLY | posix.O_CREAT, 0o600)
    posix.write(fd, data)
    posix.close(fd)


def test_stat_reports_what_was_set():
    with temporary_directory() as folder:
        path = f"{folder}/file"
        touch(path, b"abc")
        posix.chmod(path, 0o640)
        posix.utime(path, ns=(1_500_000_000, 2_250_000_000))
        status = posix.stat(path)
        assert (status.st_size, status.st_mode & 0o777, status.st_uid) == (3, 0o640, posix.geteuid())
        assert (status.st_atime, status.st_mtime_ns, status[8], len(status)) == (1.5, 2_250_000_000, 2, 10)


def test_names_that_are_not_utf8_survive():
    with temporary_directory() as folder:
        touch(folder.encode() + b"/caf\xe9")
        assert posix.listdir(folder) == ["caf\udce9"]
        assert posix.listdir(folder.encode()) == [b"caf\xe9"]
        assert posix.access(f"{folder}/caf\udce9", posix.R_OK)


def test_scandir_tells_links_from_what_they_point_to():
    with temporary_directory() as folder:
        posix.mkdir(f"{folder}/inner")
        posix.symlink("inner", f"{folder}/link")
        posix.symlink("nowhere", f"{folder}/broken")
        with posix.scandir(folder) as entries:
            found = {e.name: (e.is_dir(), e.is_dir(follow_symlinks=False), e.is_symlink()) for e in entries}
        assert found == {"inner": (True, True, False), "link": (True, False, True), "broken": (False, False, True)}
        assert posix.readlink(f"{folder}/link") == "inner"


def test_paths_may_be_relative_to_a_descriptor():
    with temporary_directory() as folder:
        fd = posix.open(folder, posix.O_RDONLY)
        posix.mkdir("old", dir_fd=fd)
        posix.rename("old", "new", src_dir_fd=fd, dst_dir_fd=fd)
        assert posix.listdir(fd) == posix.listdir(fd) == ["new"]
        posix.close(fd)


def test_errors_name_both_paths():
    with raises(FileNotFoundError, "No such file or directory: '/absent/a' -> '/absent/b'") as caught:
        posix.rename("/absent/a", "/absent/b")
    assert errno.errorcode[caught.value.errno] == "ENOENT"


def test_what_is_not_a_path_is_refused():
    class Named:
        def __fspath__(self):
            return 3

    with raises(TypeError, "stat: path should be string, bytes, os.PathLike or integer, not float"):
        posix.stat(1.0)
    with raises(TypeError, "expected Named.__fspath__() to return str or bytes, not int"):
        posix.stat(Named())
    with raises(ValueError, "embedded null"):
        posix.stat("a\0b")


def test_new_descriptors_are_not_inherited():
    reader, writer = posix.pipe()
    copy = posix.dup(writer)
    assert [fcntl.fcntl(fd, fcntl.F_GETFD) for fd in (reader, writer, copy)] == [fcntl.FD_CLOEXEC] * 3
    assert posix.writev(copy, [b"ab", bytearray(b"c")]) == 3
    assert posix.read(reader, 100) == b"abc"
    for fd in (reader, writer, copy):
        posix.close(fd)


def test_a_child_runs_its_fork_handlers_and_reports_its_status():
    seen = []
    posix.register_at_fork(before=lambda: seen.append(1), after_in_child=lambda: seen.append(2))
    child = posix.fork()
    if child == 0:
        posix._exit(sum(seen))
    assert posix.waitstatus_to_exitcode(posix.waitpid(child, 0)[1]) == 3
    assert seen == [1]


def test_dropped_files_give_their_descriptors_back():
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (32, limits[1]))
    try:
        assert sum(len(open(__file__, "rb").read(1)) for _ in range(100)) == 100
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)


def test_users_are_found_by_name_and_by_number():
    assert pwd.getpwnam(pwd.getpwuid(0).pw_name).pw_uid == 0
    with raises(KeyError, "name not found"):
        pwd.getpwnam("no such user")


def test_spawn_runs_a_program_with_its_descriptors_arranged():
    reader, writer = posix.pipe()
    child = posix.posix_spawnp(
        "sh", ["sh", "-c", "echo $WORD"], {"WORD": "hi"}, file_actions=[(posix.POSIX_SPAWN_DUP2, writer, 1)]
    )
    assert (posix.read(reader, 9), posix.waitpid(child, 0)) == (b"hi\n", (child, 0))
    posix.close(reader)
    posix.close(writer)
    with raises(FileNotFoundError, "/no/such/program"):
        posix.posix_spawn("/no/such/program", ["program"], None)


def test_event_and_timer_descriptors_count():
    event, timer = posix.eventfd(2), posix.timerfd_create(1)
    posix.eventfd_write(event, 3)
    posix.timerfd_settime_ns(timer, initial=1)
    assert (posix.eventfd_read(event), posix.eventfd_read(timer), posix.timerfd_gettime(timer)) == (5, 1, (0, 0))
    posix.close(event)
    posix.close(timer)


def test_scheduling_parameters_are_made_from_a_priority():
    assert posix.sched_param(sched_priority=0) == posix.sched_getparam(0) == (0,)
    with raises(TypeError, "must have a sched_param object"):
        posix.sched_setparam(0, 0)


def test_audit_hooks_hear_of_changes_and_can_forbid_them():
    program = """
import os, sys
def hook(event, arguments):
    if event.startswith("os."):
        raise PermissionError(event)
sys.addaudithook(hook)
for action in (lambda: os.remove("a"), lambda: os.rename("a", "b"), lambda: os.system("true"), os.fork):
    try: action()
    except PermissionError as error: print(error)
"""
    assert run_python("-c", program) == (0, "os.remove\nos.rename\nos.system\nos.fork\n", "")


def test_truncating_by_path_keeps_a_record_lock():
    rival = "import fcntl, sys; fcntl.lockf(open(sys.argv[1], 'r+'), fcntl.LOCK_EX | fcntl.LOCK_NB)"
    with temporary_directory() as folder, open(f"{folder}/file", "w") as file:
        fcntl.lockf(file, fcntl.LOCK_EX)
        posix.truncate(file.name, 5)
        assert posix.fstat(file.fileno()).st_size == 5
        assert "BlockingIOError" in run_python("-c", rival, file.name)[2]


def test_paths_are_normalized():
    cases = {"": ".", "a//b/./": "a/b", "//a/../..": "//", "///a/..b": "/a/..b", "../a/../../é": "../../é", "a/..": "."}
    for path, normal in cases.items():
        assert (posix._path_normpath(path), posix._path_normpath(path.encode())) == (normal, normal.encode())
    assert [posix._path_splitroot_ex(path) for path in ("a", "//a", b"///a")] == [
        ("", "", "a"),
        ("", "//", "a"),
        (b"", b"/", b"//a"),
    ]


def test_modes_are_taken_apart():
    import stat

    assert [stat.filemode(mode) for mode in (0o104754, 0o43770, 0)] == ["-rwsr-xr--", "drwxrws--T", "?---------"]
    assert (stat.S_ISLNK(0o120777), stat.S_ISDIR(0o120777), stat.S_IMODE(0o104754)) == (True, False, 0o4754)
    with raises(OverflowError):
        stat.S_IFMT(-1)


def test_the_configuration_knows_posix_names():
    assert (posix.sysconf("SC_CHAR_BIT"), posix.sysconf("SC_NZERO")) == (8, 20)
