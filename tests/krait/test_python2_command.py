"""The ways in to Python 2.7 mode from the command line, and what keeps it apart from Python 3."""

import os

from support import run_python, temporary_directory


def python2(*arguments, **options):
    return run_python("--lang", "2.7", *arguments, **options)


def write(path, text):
    with open(path, "w", encoding="utf-8") as file:
        file.write(text)


def test_command_file_module_and_standard_input():
    with temporary_directory() as folder:
        write(f"{folder}/app.py", "import sys\nprint __name__, sys.argv[1:], 1 / 2")
        for arguments in (["app.py"], ["-m", "app"]):
            assert python2(*arguments, "é", directory=folder) == (0, "__main__ ['\\xc3\\xa9'] 0\n", "")
    assert python2("-c", "print len('é'),") == (0, "2\n", "")
    assert python2(input="print `1L`") == (0, "1L\n", "")


def test_prompt():
    status, output, errors = python2("-i", input="1L\nif _:\n    print 'yes',\n\n1 / 0\nprint 'on'\n")
    assert (status, output) == (0, "1L\nyes\non\n")
    assert 'File "<stdin>", line 1, in <module>\nZeroDivisionError: integer division or modulo by zero\n' in errors
    assert "prompt.py" not in errors


def test_uncaught_exception():
    assert python2("-c", "class Old: __str__ = lambda self: 'why'\nprint 'a',\nraise Old") == (
        1,
        "a\n",
        'Traceback (most recent call last):\n  File "<string>", line 3, in <module>\n__main__.Old: why\n',
    )


def test_exit():
    assert python2("-c", "import atexit, sys\natexit.register(sys.stdout.write, 'bye')\nexit(4)") == (4, "bye", "")


def test_child_process_speaks_the_same_language():
    program = "import subprocess, sys\nsubprocess.check_call([sys.executable, '-c', 'print 1 / 2'])"
    assert python2("-c", program) == (0, "0\n", "")


def test_bytecode_needs_no_option_and_does_not_cross():
    with temporary_directory() as folder:
        write(f"{folder}/old.py", "print 'old'")
        write(f"{folder}/new.py", "")
        python2("-c", "import os, py_compile; py_compile.compile('old.py'); os.remove('old.py')", directory=folder)
        run_python("-m", "compileall", "-b", "new.py", directory=folder)
        os.remove(f"{folder}/new.py")

        assert run_python("old.pyc", directory=folder) == (0, "old\n", "")
        for result in run_python("-c", "import old", directory=folder), python2("-c", "import new", directory=folder):
            complaint = result[2].splitlines()[-1]
            assert complaint.startswith("ImportError") and "2.7" in complaint and "3.13" in complaint
        status, _, errors = python2("new.pyc", directory=folder)
        assert status == 1 and "2.7" in errors and "3.13" in errors


def test_native_module_of_python_3_is_not_handed_out():
    assert python2("-c", "import _contextvars")[2].endswith("ImportError: No module named _contextvars\n")


def test_unknown_language():
    status, _, errors = run_python("--lang", "2.6", "-c", "")
    assert status == 2 and "--lang takes 2.7 or 3.13" in errors
