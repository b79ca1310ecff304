"""What Krait promises about starting, about deep recursion and about bytecode files."""

from support import run_python, temporary_directory


def test_start_imports_nothing():
    assert run_python("-s", "-c", "import sys; print(*sorted(sys.modules))")[1] == "__main__ builtins sys\n"


def test_common_imports_leave_importlib_alone():
    assert run_python("-s", "-c", "import json, os, sys; print('_frozen_importlib' in sys.modules)")[1] == "False\n"


def test_names_itself():
    source = "import platform, sys; print(sys.implementation.name, platform.python_implementation())"
    assert run_python("-c", source)[1] == "krait Krait\n"


def test_raised_limit_allows_recursion_through_native_code():
    source = """
import sys
sys.setrecursionlimit(60_000)
def depth(n):
    return n and sum(map(depth, [n - 1])) + 1
print(depth(50_000))
"""
    assert run_python("-c", source) == (0, "50000\n", "")


def test_damaged_bytecode_is_refused_in_one_line():
    with temporary_directory() as folder:
        with open(folder + "/plain.py", "w") as file:
            file.write("print('ran')")
        source = "import sys; sys.dont_write_bytecode = False; import plain; print(plain.__cached__)"
        cached = run_python("-c", source, directory=folder)[1].split()[1]
        with open(cached, "rb") as file:
            good = file.read()
        assert run_python(cached) == (0, "ran\n", "")

        for contents in b"", good[:10], good[:-9], b"\xff\xff" + good[2:], good[:16] + b"\x01" * 40:
            with open(cached, "wb") as file:
                file.write(contents)
            status, out, err = run_python(cached)
            assert (status, out, err.count("\n")) == (1, "", 1) and err.startswith("krait: ") and cached in err
            assert run_python("-Bc", "import plain", directory=folder) == (0, "ran\n", "")
