"""Importing. Each test has a new process, because what import does depends on whether importlib has been loaded."""

import posix
import sys

from support import run_python, temporary_directory


def write_files(folder, files):
    for name, text in files.items():
        path = folder
        for part in name.split("/")[:-1]:
            path += "/" + part
            if not posix.access(path, posix.F_OK):
                posix.mkdir(path)
        with open(f"{folder}/{name}", "w") as file:
            file.write(text)


def output(folder, source, *flags):
    status, out, err = run_python(*flags, "-c", source, environment={"PYTHONDONTWRITEBYTECODE": ""}, directory=folder)
    assert (status, err) == (0, "")
    return out


def check(files, source, expected):
    """The result must be the same before and after importlib takes over."""
    with temporary_directory() as folder:
        write_files(folder, files)
        assert output(folder, source) == expected
        assert output(folder, "import sys; sys.meta_path\n" + source) == expected


def test_packages_and_relative_imports():
    files = {
        "top/__init__.py": "__all__ = ['inner']",
        "top/inner/__init__.py": "from . import leaf\nfrom ..other import value",
        "top/inner/leaf.py": "name = __name__, __package__",
        "top/other.py": "value = 1",
    }
    check(files, "from top import *; print(inner.leaf.name, inner.value)", "('top.inner.leaf', 'top.inner') 1\n")


def test_failures_name_their_cause():
    source = """
import sys
sys.modules["blocked"] = None
for statement in "import absent", "import plain.child", "import blocked", "from . import x", "import broken":
    try:
        exec(statement)
    except Exception as error:
        print(error)
print("broken" in sys.modules)
"""
    expected = """No module named 'absent'
No module named 'plain.child'; 'plain' is not a package
import of blocked halted; None in sys.modules
attempted relative import with no known parent package
division by zero
False
"""
    check({"plain.py": "", "broken.py": "1 / 0"}, source, expected)


def test_circular_import_is_explained():
    source = "try: import first\nexcept ImportError as error: print('partially initialized' in str(error))"
    check({"first.py": "import second\nx = 1", "second.py": "from first import x"}, source, "True\n")


def test_module_may_replace_itself():
    check({"odd.py": "import sys; sys.modules[__name__] = 7"}, "import odd; print(odd)", "7\n")


def test_namespace_package():
    check({"space/part.py": "x = 1"}, "import space.part; print(space.part.x, space.__file__)", "1 None\n")


def test_spec_that_was_taken_early_becomes_real():
    source = """
import plain
spec = plain.__spec__
import importlib.machinery as machinery
print(isinstance(spec, machinery.ModuleSpec), spec == plain.__spec__, type(plain.__loader__).__name__)
print(spec.cached == plain.__cached__, spec.loader.get_source("plain"))
"""
    check({"plain.py": "x = 1"}, source, "True True SourceFileLoader\nTrue x = 1\n")


def test_meta_path_hook_sees_library_modules():
    source = """
import sys
class Finder:
    def find_spec(name, path, target=None):
        print(name)
sys.meta_path.insert(0, Finder)
import colorsys
print(colorsys.ONE_THIRD)
"""
    check({}, source, f"colorsys\n{1 / 3}\n")


def test_replaced_import_function():
    check({}, "__builtins__.__import__ = lambda name, *rest: name.upper()\nimport abc\nprint(abc)", "ABC\n")


def test_library_source_can_be_read():
    check({}, "import colorsys; print(open(colorsys.__file__).read().count('def rgb_to_hsv'))", "1\n")


def test_cache_is_written_used_and_refreshed():
    with temporary_directory() as folder:
        write_files(folder, {"plain.py": "print(1)"})
        assert output(folder, "import plain", "-B") == "1\n"
        assert posix.listdir(folder) == ["plain.py"]
        output(folder, "import plain")
        assert posix.listdir(folder + "/__pycache__") == [f"plain.{sys.implementation.cache_tag}.pyc"]

        times = posix.stat(folder + "/plain.py")
        write_files(folder, {"plain.py": "print(2)"})
        posix.utime(folder + "/plain.py", ns=(times.st_atime_ns, times.st_mtime_ns))
        assert output(folder, "import plain") == "1\n"
        write_files(folder, {"plain.py": "print(30)"})
        assert output(folder, "import plain") == "30\n"


def test_bytecode_without_source():
    with temporary_directory() as folder:
        write_files(folder, {"plain.py": "print(__file__[-4:])"})
        cached = output(folder, "import plain; print(plain.__cached__)").split()[1]
        posix.rename(cached, folder + "/plain.pyc")
        posix.unlink(folder + "/plain.py")
        assert output(folder, "import plain") == ".pyc\n"


def test_thread_waits_for_an_import_that_is_under_way():
    slow = """
import _thread, time
seen = []
def look():
    import slow
    seen.append(hasattr(slow, "finished"))
handle = _thread.start_joinable_thread(look)
time.sleep(0.02)
finished = True
"""
    check({"slow.py": slow}, "import slow; slow.handle.join(); print(slow.seen)", "[True]\n")
