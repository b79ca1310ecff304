"""A module is whole or absent: programs cope with an ImportError, and with nothing else."""

import sys

from support import run_python

IMPORT_ALL = """
import importlib, pkgutil, sys

def visit(name):
    try:
        module = importlib.import_module(name)
    except ImportError:
        print(name)
        return
    for offered in getattr(module, "__all__", ()):
        hasattr(module, offered) or importlib.import_module(f"{name}.{offered}")
    for child in pkgutil.iter_modules(getattr(module, "__path__", ())):
        if not child.name.startswith("_"):
            visit(f"{name}.{child.name}")

for name in sorted(sys.stdlib_module_names - {"antigravity", "this"}):
    if not name.startswith("_"):
        visit(name)
"""

ABSENT = """curses dbm.gnu dbm.ndbm idlelib readline tkinter tracemalloc turtle turtledemo"""
OF_WINDOWS = """asyncio.windows_events asyncio.windows_utils encodings.mbcs encodings.oem msvcrt
multiprocessing.popen_spawn_win32 nt winreg winsound"""
EAST_ASIAN_CODECS = ("big5", "cp932", "cp949", "cp950", "euc_", "gb", "hz", "iso2022_", "johab", "shift_jis")


def test_every_public_module_can_be_imported_unless_it_is_known_to_be_absent():
    status, output, errors = run_python("-Wignore", "-c", IMPORT_ALL)
    assert (status, errors) == (0, "")
    missing = {name for name in output.split() if not name.removeprefix("encodings.").startswith(EAST_ASIAN_CODECS)}
    assert missing == {*ABSENT.split(), *OF_WINDOWS.split()}


def test_there_is_no_sign_of_a_c_api():
    assert run_python("-c", "import ctypes; print(hasattr(ctypes, 'pythonapi'))") == (0, "False\n", "")


def test_sys_lists_what_it_makes_on_demand():
    program = "import sys; print({'meta_path', 'stdlib_module_names'} <= set(dir(sys)))"
    assert run_python("-c", program) == (0, "True\n", "")


def test_a_linter_finds_source_for_modules_that_are_only_another_name():
    for path, source in ("collections/abc.py", "_collections_abc"), ("decimal.py", "_pydecimal"):
        with open(f"{sys._stdlib_dir}/{path}") as file:
            assert f"\nfrom {source} import *" in file.read()
