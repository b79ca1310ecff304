"""The command: what it runs, its flags, and how it ends."""

import posix

from support import run_python, temporary_directory


def write(path, contents):
    with open(path, "wb") as file:
        file.write(contents)
    return path


def run_source(contents, *flags):
    with temporary_directory() as folder:
        return run_python(*flags, write(folder + "/a prøgram.py", contents))


def test_arguments_after_the_program_are_its_own():
    show = "import sys; print(sys.argv, repr(sys.path[0]))"
    assert run_python("-Bc", show, "-h", "é")[1] == "['-c', '-h', 'é'] ''\n"
    assert run_python("-", "-x", input=show)[1] == "['-', '-x'] ''\n"


def test_script_finds_modules_beside_it():
    with temporary_directory() as folder:
        write(folder + "/beside.py", b"x = 1")
        script = write(folder + "/main.py", b"import beside; print(beside.x, __name__, __file__)")
        assert run_python("-B", script) == (0, f"1 __main__ {script}\n", "")
        assert "No module named 'beside'" in run_python("-P", script)[2]


def test_module_folder_and_zip():
    with temporary_directory() as folder:
        posix.mkdir(folder + "/app")
        write(folder + "/app/__main__.py", b"print(__name__, __package__)")
        assert run_python("-Bm", "app", directory=folder) == (0, "__main__ app\n", "")
        assert run_python("-B", folder + "/app") == (0, "__main__ \n", "")
        assert run_python("-m", "zipapp", "app", "-p", "python", directory=folder)[0] == 0
        assert run_python(folder + "/app.pyz") == (0, "__main__ \n", "")
    status, _, err = run_python("-m", "absent")
    assert status == 1 and err.endswith("No module named absent\n")


def test_source_as_people_save_it():
    clean = 'if 1:\n\tprint("é", """a\nb""")\n'
    variants = [
        clean.encode(),
        clean.encode("utf-8-sig"),
        clean.replace("\n", "\r\n").encode(),
        clean.replace("\n", "\r").encode(),
        clean.rstrip().encode(),
        ("#!/usr/bin/env python\n# coding: latin-1\n\f" + clean).encode("latin-1"),
    ]
    for contents in variants:
        assert run_source(contents) == (0, "é a\nb\n", ""), contents


def test_source_in_an_undeclared_encoding_is_refused():
    for encoding in "latin-1", "utf-16":
        status, out, err = run_source('print("é")'.encode(encoding))
        assert (status, out) == (1, "") and "SyntaxError" in err


def test_syntax_error_shows_file_line_and_caret():
    status, _, err = run_source(b"pass\nx = (1 +)\n")
    assert status == 1
    assert err.endswith('prøgram.py", line 2\n    x = (1 +)\n            ^\nSyntaxError: invalid syntax\n')


def test_traceback_marks_the_operation():
    expected = """Traceback (most recent call last):
  File "<string>", line 1, in <module>
    x = 1 + 1 / 0
            ~~^~~
ZeroDivisionError: division by zero
"""
    assert run_python("-c", "x = 1 + 1 / 0") == (1, "", expected)


def test_traceback_without_the_library():
    status, _, err = run_source(b"import sys\nsys.modules['traceback'] = None\nraise KeyError(1) from OSError(2)")
    assert status == 1 and "line 3, in <module>\n    raise KeyError(1) from OSError(2)\n" in err
    assert err.startswith("OSError: 2\n\nThe above") and err.endswith("KeyError: 1\n")


def test_exit_statuses():
    for argument, expected in ("", 0), ("3", 3), ("256 + 4", 4), ("-1", 255), ("True", 1):
        assert run_python("-c", f"raise SystemExit({argument})") == (expected, "", "")
    assert run_python("-c", "exit('why')") == (1, "", "why\n")


def test_interrupt_ends_the_process_by_its_signal():
    status, out, err = run_python("-c", "import _signal\nprint(1)\n_signal.raise_signal(2)\nwhile True: pass")
    assert (status, out) == (-2, "1\n") and err.endswith("KeyboardInterrupt\n")


def test_output_that_cannot_be_written():
    source = "import posix; print(1); r, w = posix.pipe(); posix.close(r); posix.dup2(w, 1)"
    status, _, err = run_python("-c", source, environment={"PYTHONUNBUFFERED": ""})
    assert status == 120 and "BrokenPipeError" in err


def test_mistakes_on_the_command_line():
    for arguments, message in [
        (["-Z"], "Unknown option: -Z"),
        (["--absent"], "--absent"),
        (["-c"], "Argument expected for the -c option"),
        (["/absent.py"], "can't open file '/absent.py': [Errno 2] No such file or directory"),
    ]:
        status, out, err = run_python(*arguments)
        assert (status, out) == (2, "") and message in err


def test_help_and_version():
    assert run_python("--version")[1].startswith("Python 3.13.")
    assert run_python("--help")[1].startswith("usage: ")


def test_flags_and_variables():
    assert run_python("-O", "-c", "assert False; print(__debug__)")[1] == "False\n"
    assert run_python("-c", "print(__debug__)", environment={"PYTHONOPTIMIZE": "1"})[1] == "False\n"
    assert run_python("-E", "-c", "print(__debug__)", environment={"PYTHONOPTIMIZE": "1"})[1] == "True\n"
    assert run_python("-c", "print('é')", environment={"PYTHONIOENCODING": "ascii:replace"})[1] == "?\n"
    assert run_source(b"not Python at all\nprint(1)", "-x") == (0, "1\n", "")
    assert run_python("-Werror", "-c", "import warnings; warnings.warn('a')")[0] == 1
    assert run_python("-Xint_max_str_digits=5", "-c", "")[0] == 1


def test_hash_seed():
    hashes = [run_python("-c", "print(hash('a'))", environment={"PYTHONHASHSEED": seed})[1] for seed in "112"]
    assert hashes[0] == hashes[1] != hashes[2]


def test_order_of_shutdown():
    source = """
import atexit, threading, time
class Last:
    def __del__(self):
        print("finalizer")
last = Last()
atexit.register(print, "atexit")
threading.Thread(target=lambda: (time.sleep(0.01), print("thread"))).start()
threading.Thread(target=time.sleep, args=[1000], daemon=True).start()
"""
    assert run_python("-c", source) == (0, "thread\natexit\nfinalizer\n", "")


def test_prompt():
    lines = "x + 1\nif x:\n    print('block')\n\n1 / 0\n_\n"
    status, out, err = run_python("-i", "-c", "x = 1", input=lines)
    assert (status, out) == (0, "2\nblock\n2\n") and "ZeroDivisionError" in err and "... " in err


def test_null_byte_in_a_script_is_reported_with_its_line():
    with temporary_directory() as folder:
        with open(f"{folder}/script.py", "wb") as file:
            file.write(b"x = 1\r\ny = 'a\0b'\r\n")
        status, _, errors = run_python(f"{folder}/script.py")
    assert status == 1
    assert errors.endswith("line 2\n    y = 'a\nSyntaxError: source code cannot contain null bytes\n")
