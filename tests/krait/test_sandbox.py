"""What a sandbox denies, what each grant gives, and that a granted folder can't be left."""

import posix

from support import run_python, temporary_directory

with open(__file__.rpartition("/")[0] + "/sandbox/prelude.py") as file:
    PRELUDE = file.read()


def write(path, text):
    with open(path, "w") as file:
        file.write(text)


def check(program, *options, **variables):
    """Runs in a folder that holds granted/, granted-too/ and outside/, and checks that outside/ is left alone."""
    with temporary_directory() as root:
        for name in ("granted", "granted/inner", "granted-too", "outside"):
            posix.mkdir(f"{root}/{name}")
            write(f"{root}/{name}/file", name)
        links = {
            "granted/out": "../outside",
            "granted/absolute": f"{root}/outside/file",
            "granted/dangling": "../outside/new",
            "granted/within": f"{root}/granted/inner",
            "granted/loop": "loop",
            "alias": "granted",
        }
        for name, target in links.items():
            posix.symlink(target, f"{root}/{name}")
        posix.mkfifo(f"{root}/granted/pipe")
        before = posix.stat(f"{root}/outside/file")
        status, output, errors = run_python(
            "--sandbox", *options, "-c", PRELUDE + program, directory=root, environment={"SECRET": "kept", **variables}
        )
        assert status == 0, errors
        assert posix.listdir(f"{root}/outside") == ["file"]
        assert posix.stat(f"{root}/outside/file") == before
        return output


def test_files_are_denied_alike_whether_or_not_they_exist():
    check("""
for path in ("outside/file", "outside/missing", "outside/file/below", ".", "/"):
    for function in (open, os.stat, os.lstat, os.listdir, os.scandir, os.readlink):
        denied("read", function, path)
    for function in (os.mkdir, os.rmdir, os.unlink, os.utime, lambda path: open(path, "w")):
        denied("write", function, path)
    assert not os.path.exists(path) and not os.access(path, os.R_OK)
""")


def test_a_denial_names_the_file_and_the_grant():
    status, output, errors = run_python("--sandbox", "-c", "open('notes.txt')")
    assert status == 1
    assert errors.endswith(
        "PermissionError: [Errno 13] the sandbox denies reading without the grant --allow-read: 'notes.txt'\n"
    )


def test_a_readable_folder_can_be_read_by_any_spelling_and_not_changed():
    check(
        """
for path in ("granted/file", "./granted//inner/../file", "alias/file", os.getcwd() + "/granted/file",
             "granted/within/../file", b"granted/file"):
    assert read(path) == "granted"
assert read("granted/within/file") == "granted/inner"
assert os.path.realpath("granted/within", strict=True) == os.getcwd() + "/granted/inner"
assert os.readlink("granted/out") == "../outside" and os.path.islink("granted/out")
assert [name for name, _, _ in os.walk("granted")] == ["granted", "granted/inner"]
assert os.access("granted/file", os.R_OK) and not os.access("granted/file", os.W_OK)
fails(errno.ENOENT, open, "granted/missing")
fails(errno.ENOTDIR, open, "granted/file/")
fails(errno.ELOOP, open, "granted/loop")
fails(errno.ENAMETOOLONG, open, "granted/" + "inner/../" * 500)
for mode in ("w", "a", "r+", "x"):
    denied("write", open, "granted/file", mode)
denied("write", os.open, "granted/file", os.O_RDONLY | os.O_TRUNC)
denied("write", os.truncate, "granted/file", 0)
denied("write", os.chmod, "granted/file", 0)
denied("write", os.rename, "granted/file", "granted/other")
descriptor = os.open("granted/file", os.O_RDONLY)
fails(errno.EBADF, os.ftruncate, descriptor, 0)
denied("all", os.chmod, descriptor, 0)
denied("all", os.utime, descriptor)
""",
        "--allow-read=alias",
    )


def test_a_granted_folder_cannot_be_left():
    check(
        """
for path in ("granted/../outside/file", "granted/out/file", "granted/absolute", "granted/dangling", "granted-too/file",
             "granted/inner/../../outside/file", "granted/within/../out/file", "granted/pipe"):
    denied("read", open, path)
    denied("write", open, path, "w")
for path in ("granted/out/file", "granted/absolute"):
    denied("read", os.stat, path)
    denied("write", os.chmod, path, 0)
    denied("write", os.utime, path)
    denied("write", os.truncate, path, 0)
denied("read", os.listdir, "granted/..")
denied("read", os.listdir, "granted/out")
denied("write", os.unlink, "granted/out/file")
denied("write", os.mkdir, "granted/out/new")
denied("write", os.rename, "granted/file", "outside/new")
denied("write", os.rename, "outside/file", "granted/new")
denied("write", os.rename, "granted", "granted/inner/moved")
denied("all", os.symlink, "../outside", "granted/new")
denied("all", os.link, "outside/file", "granted/new")
folder = os.open("granted", os.O_RDONLY)
denied("all", os.open, "../outside/file", os.O_RDONLY, dir_fd=folder)
denied("all", os.stat, "../outside/file", dir_fd=folder)
denied("all", os.listdir, folder)
os.rename("granted/out", "granted/inner/out")
fails(errno.ENOENT, open, "granted/inner/out/file")
""",
        "--allow-write=granted",
    )


def test_the_library_works_on_files_in_a_writable_folder():
    check(
        """
import pathlib, shutil, tempfile
os.makedirs(os.path.abspath("granted/a/b"), exist_ok=True)
os.makedirs(os.path.abspath("granted"), exist_ok=True)
path = pathlib.Path("granted/a/b/note")
path.touch()
path.write_text("text")
shutil.copytree("granted/a", "granted/copy")
assert read("granted/copy/b/note") == "text"
with tempfile.TemporaryDirectory(dir="granted") as folder, tempfile.NamedTemporaryFile(dir=folder) as file:
    os.fsync(file)
os.chmod(path, 0o4755)
assert path.stat().st_mode & 0o7777 == 0o755
shutil.rmtree("granted/a")
assert not path.exists()
os.unlink("granted/absolute")
""",
        "--allow-write=granted",
    )


def test_a_single_file_can_be_granted():
    check(
        "assert read('granted/file') == 'granted'; denied('read', os.listdir, 'granted')", "--allow-read=granted/file"
    )


def test_a_grant_of_nothing_is_a_mistake():
    status, output, errors = run_python("--allow-read", "/no/such/folder", "-c", "print(1)")
    assert (status, output) == (2, "")
    assert "--allow-read '/no/such/folder': No such file or directory" in errors


def test_a_script_is_quoted_in_tracebacks_but_its_neighbours_need_a_grant():
    with temporary_directory() as root:
        write(f"{root}/script.py", "import neighbour\n")
        write(f"{root}/neighbour.py", "print('imported')\n")
        status, output, errors = run_python("--sandbox", f"{root}/script.py")
        assert status == 1 and "    import neighbour\n" in errors
        assert run_python("--allow-read", root, f"{root}/script.py") == (0, "imported\n", "")
        assert sorted(posix.listdir(root)) == ["neighbour.py", "script.py"]


def test_descriptors_of_the_process_look_closed():
    with temporary_directory() as root, open(f"{root}/private", "w+") as file:
        posix.set_inheritable(file.fileno(), True)
        check(f"""
for function, *arguments in ((os.read, 1), (os.write, b"x"), (os.fstat,), (os.close,), (open,), (os.lseek, 0, 0)):
    fails(errno.EBADF, function, {file.fileno()}, *arguments)
fails(errno.ESPIPE, os.lseek, 1, 0, 0)
fails(errno.ESPIPE, os.ftruncate, 1, 0)
fails(errno.EBADF, os.read, 1, 1)
""")


def test_open_files_are_bounded_and_dropped_ones_make_room():
    check(
        """
for _ in range(1000):
    open("granted/file"), open(os.__file__), os.scandir("granted")
fails(errno.EMFILE, lambda: [open("granted/file") for _ in range(1000)])
""",
        "--allow-read=granted",
    )


def test_the_environment_needs_its_grant():
    check("assert not os.environ; denied('env', os.putenv, 'A', 'b'); denied('env', os.uname)")
    assert check("print(os.environ['SECRET'])", "--allow-env") == "kept\n"


def test_the_variables_that_a_sandbox_sets_are_its_own():
    program = """
import ctypes, krait
krait.VirtualMachine(allow_env=True).run_code("import os; os.environ['ADDED'] = 'x'; del os.environ['SECRET']")
getenv = ctypes.CDLL(None).getenv
getenv.restype = ctypes.c_char_p
print(getenv(b"ADDED"), getenv(b"SECRET"))
"""
    assert run_python("-c", program, environment={"SECRET": "kept"}) == (0, "None b'kept'\n", "")
    program = (
        "os.environ['PYTHONBREAKPOINT'] = 'builtins.print'; breakpoint('seen'); fails(errno.EINVAL, os.unsetenv, '=')"
    )
    assert check(program, "--allow-env") == "seen\n"


def test_a_sandbox_cannot_give_openssl_a_configuration():
    """If OpenSSL read this one, it would offer no digests."""
    program = """
with open("granted/openssl.cnf", "w") as file:
    file.write("openssl_conf = a\\n[a]\\nalg_section = b\\n[b]\\ndefault_properties = provider=none\\n")
os.environ["OPENSSL_CONF"] = os.path.abspath("granted/openssl.cnf")
import _hashlib
print(_hashlib.openssl_sha256().hexdigest()[:4])
"""
    assert check(program, "--allow-env", "--allow-write=granted") == "e3b0\n"


def test_no_library_can_be_put_where_the_loader_looks():
    program = """
for path in ("granted/inner/libexpat.so.1", "granted/within/plugin.so", "granted/missing/lib/libb2.so.1"):
    os.makedirs(os.path.dirname(path), exist_ok=True)
    denied("all", open, path, "w")
    denied("all", os.rename, "granted/file", path)
os.mkdir("granted/new")
open("granted/new/libexpat.so.1", "w").close()
denied("all", os.rename, "granted/new", "granted/inner/glibc-hwcaps")
denied("all", os.rename, "granted/inner", "granted/moved")
denied("all", os.rename, "granted/missing", "granted/moved")
denied("all", os.unlink, "granted/within")
os.rename("granted/file", "granted/inner/notes.sort")
os.rename("granted/new", "granted/newer")
"""
    check(program, "--allow-write=granted", LD_LIBRARY_PATH="granted/within:./granted/missing/lib")


def test_what_the_hosts_variables_give_openssl_cannot_be_changed():
    program = """
denied("all", open, "granted/openssl.cnf", "w")
denied("all", os.rename, "granted/file", "granted/openssl.cnf")
denied("all", open, "granted/inner/file", "a")
assert read("granted/inner/file") == "granted/inner"
"""
    check(program, "--allow-write=granted", OPENSSL_CONF="alias/openssl.cnf", OPENSSL_MODULES="granted/inner")


def test_a_library_that_the_host_has_loaded_cannot_be_changed():
    program = """
import ctypes, krait, shutil, zlib
shutil.copy(next(word for word in open("/proc/self/maps").read().split() if "/libz.so" in word), "copy")
ctypes.CDLL("./copy")
krait.VirtualMachine(allow_write=".").run_code("open('copy', 'r+')")
"""
    with temporary_directory() as root:
        assert "denies writing where the process loads code from" in run_python("-c", program, directory=root)[2]


def test_time_zones_can_be_read_and_the_processs_own_stays():
    program = """
import datetime, time, zoneinfo
print(datetime.datetime(2020, 1, 1, tzinfo=zoneinfo.ZoneInfo("Europe/Paris")))
denied("read", open, "/usr/share/zoneinfo/../../.." + os.path.abspath("outside/file"))
denied("read", os.listdir, "/usr/share/zoneinfo/..")
assert not os.access("/usr/share/zoneinfo/UTC", os.W_OK)
time.tzset()
os.environ["TZ"] = ":" + os.path.abspath("outside/file")
denied("all", time.tzset)
"""
    assert check(program, "--allow-env") == "2020-01-01 00:00:00+01:00\n"


def test_threads_need_their_grant():
    program = "import threading; thread = threading.Thread(target=print, args=['ran']); "
    check(program + "denied('threads', thread.start)")
    assert check(program + "thread.start()", "--allow-threads") == "ran\n"


def test_the_network_needs_its_grant():
    check("import socket; denied('net', socket.socket); denied('net', socket.socketpair)")
    check(
        """
import socket
with socket.create_server(("127.0.0.1", 0)) as server, socket.create_connection(server.getsockname()) as client:
    client.sendall(b"hello")
    assert server.accept()[0].recv(5) == b"hello"
""",
        "--allow-net",
    )


def test_processes_need_the_sandbox_lifted():
    check("""
import gc, signal, subprocess
denied("all", os.system, "true")
denied("all", os.fork)
denied("all", subprocess.run, ["true"])
denied("all", os.kill, os.getpid(), 0)
denied("all", os._exit, 1)
denied("all", os.chdir, "granted")
denied("all", signal.signal, signal.SIGTERM, signal.SIG_IGN)
denied("all", gc.get_objects)
""")
    check("assert os.system('true') == 0", "--allow-all")


def test_a_module_made_afresh_is_denied_as_much():
    check("""
import importlib
del sys.modules["posix"]
posix = importlib.import_module("posix")
posix.__name__ = "math"
denied("all", importlib.reload(os).system, "true")
""")


def test_the_pure_library_works():
    output = check("""
import xml.etree.ElementTree, pickle, sysconfig, zoneinfo, sqlite3
import asyncio, dataclasses, datetime, decimal, hashlib, inspect, json, logging, random, re, secrets, uuid

async def later(delay, queue):
    await asyncio.sleep(delay)
    await queue.put(delay)

async def main():
    queue = asyncio.Queue()
    await asyncio.gather(later(0.02, queue), later(0.01, queue))
    try:
        await asyncio.wait_for(asyncio.Future(), 0.01)
    except TimeoutError:
        print(json.dumps([queue.get_nowait(), queue.get_nowait()]))

asyncio.run(main())
assert pickle.loads(pickle.dumps(xml.etree.ElementTree.fromstring("<a>b</a>"))).text == "b"
denied("all", sqlite3.connect, "outside/file")
assert hashlib.sha256(b"").hexdigest().startswith("e3b0") and "def dumps" in inspect.getsource(json.dumps)
assert datetime.datetime.strptime("2001", "%Y") < datetime.datetime.now() and uuid.uuid4() != uuid.uuid4()
""")
    assert output == "[0.01, 0.02]\n"


def test_a_thread_can_wake_an_event_loop_that_has_no_network():
    program = "import asyncio; print(asyncio.run(asyncio.to_thread(sum, [1, 2])))"
    assert check(program, "--allow-threads") == "3\n"
