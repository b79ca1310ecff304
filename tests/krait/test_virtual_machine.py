"""krait.VirtualMachine: what goes in, what comes out, and what stops a run."""

import io
import marshal
import os
import sys

import krait

from support import raises, run_python, temporary_directory

PYC_HEADER = b"\xf3\r\r\n" + bytes(12)


class Path:
    def __init__(self, text):
        self.text = text

    def __fspath__(self):
        return self.text


def run(code, variables=None, **options):
    return krait.VirtualMachine(**options).run_code(code, variables)


def printed(code, **options):
    original, sys.stdout = sys.stdout, io.StringIO()
    try:
        run(code, **options)
        return sys.stdout.getvalue()
    finally:
        sys.stdout = original


def test_an_expression_gives_its_value_in_every_form():
    code = compile("6 * 7", "name", "eval")
    assert run("6 * 7") == run(b"6 * 7") == run(code) == run(PYC_HEADER + marshal.dumps(code)) == 42
    assert run("x = 1") is None


def test_a_path_is_read_by_the_caller():
    with temporary_directory() as folder:
        with open(f"{folder}/script.py", "wb") as file:
            file.write(b"# coding: latin-1\nraise KeyError('\xe9')")
        with raises(krait.RunError, "KeyError: 'é'") as caught:
            run(Path(f"{folder}/script.py"))
        assert 'script.py", line 2' in caught.value.traceback


def test_plain_data_is_copied_in_and_back():
    data = [None, True, 2**100, 1.5, 1j, "é\ud800", b"\0", (1,), {"key": {2}}, frozenset()]
    variables = {"data": data}
    run("import sys\ndata.append(data)\ncount = len(data)\ndef function(): pass", variables)
    assert variables.keys() == {"data", "count"}
    assert variables["count"] == 11 and len(data) == 10
    assert variables["data"][:10] == data and variables["data"][10] is variables["data"]


def test_other_objects_do_not_cross():
    with raises(ValueError):
        run("1", {"function": run})
    for source in ("[object()]", "(lambda: 0).__code__"):
        with raises(krait.RunError, "only plain data"):
            run(source)


def test_each_run_has_a_fresh_vm():
    machine = krait.VirtualMachine()
    machine.run_code("import sys; sys.mark = 1")
    assert machine.run_code("hasattr(__import__('sys'), 'mark')") is False


def test_output_goes_to_the_callers_stream():
    assert printed("import atexit; atexit.register(print, 'end'); print('é' * 20000)") == "é" * 20000 + "\nend\n"
    assert printed("for i in range(300): print(i)").split() == [str(i) for i in range(300)]


def test_an_exception_is_described():
    with raises(krait.RunError, "ZeroDivisionError: division by zero") as caught:
        run("def inner():\n    1 / 0\ninner()")
    assert (caught.value.type, caught.value.message) == ("ZeroDivisionError", "division by zero")
    assert "line 2, in inner" in caught.value.traceback
    with raises(krait.RunError, "SyntaxError"):
        run("def")


def test_only_a_clean_exit_is_success():
    assert run("raise SystemExit") is None
    with raises(krait.RunError, "SystemExit: 2"):
        run("raise SystemExit(2)")


def test_each_limit_is_named():
    for limit, options, source in (
        ("time", {"timeout": 0.05}, "while True: pass"),
        ("time", {"timeout": 0.05}, "import atexit, time; atexit.register(time.sleep, 1000)"),
        ("fuel", {"fuel": 1000}, "sum(range(10**18))"),
        ("memory", {"max_memory": 4 << 20}, "bytes(10**7)"),
    ):
        with raises(krait.LimitError, f"{limit} limit exceeded") as caught:
            run(source, **options)
        assert caught.value.limit == limit
    with raises(krait.RunError, "RecursionError"):
        run("(f := lambda n: n and f(n - 1))(50)", max_depth=20)


def test_a_stop_skips_exit_handlers_and_keeps_what_was_written():
    source = """
import atexit, time
atexit.register(time.sleep, 1000)
atexit.register(open, folder + "/late", "w")
file = open(folder + "/early", "w")
file.write("text")
while True: pass
"""
    with temporary_directory() as folder:
        with raises(krait.LimitError, "fuel"):
            run(source, {"folder": folder}, fuel=100_000, allow_write=folder)
        assert os.listdir(folder) == ["early"]
        with open(f"{folder}/early") as file:
            assert file.read() == "text"


def test_an_error_that_cannot_be_described_in_time_is_still_reported():
    source = "class Endless(Exception):\n    def __str__(self):\n        while True: pass\nraise Endless"
    with raises(krait.RunError, "Endless"):
        run(source, fuel=1000)


def test_it_is_a_sandbox_until_granted():
    with temporary_directory() as folder:
        with raises(krait.RunError, "--allow-write"):
            run("open(folder + '/file', 'w')", {"folder": folder}, allow_read=folder)
        run("open(folder + '/file', 'w').write('text')", {"folder": folder}, allow_write=[Path(folder)])
        assert run("open(folder + '/file').read()", {"folder": folder}, allow_read=folder) == "text"
    with raises(krait.RunError, "denies krait.VirtualMachine"):
        run("import krait; krait.VirtualMachine(allow_all=True)")


def test_bad_options_are_refused():
    for options in ({"timeout": 0}, {"fuel": -1}, {"max_memory": 100}, {"timeout": float("nan")}):
        with raises(ValueError, "must be None or at least"):
            krait.VirtualMachine(**options)
    with raises(FileNotFoundError, "/no/such/folder"):
        krait.VirtualMachine(allow_read="/no/such/folder")
    with raises(TypeError, "not int"):
        run(5)


def test_the_callers_own_limits_and_signals_end_the_run():
    program = "import krait; krait.VirtualMachine().run_code('while True: pass')"
    status, output, errors = run_python("--timeout=0.2", "-c", program)
    assert status == 3 and "Traceback" in errors and errors.endswith("time limit exceeded\n")
    alarm = "import signal; signal.signal(signal.SIGALRM, signal.default_int_handler); signal.setitimer(0, 0.1)\n"
    assert run_python("-c", alarm + program)[2].endswith("KeyboardInterrupt\n")
