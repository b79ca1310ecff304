"""Limits, the sandbox and krait.VirtualMachine in Python 2.7 mode."""

import krait

from support import run_python, temporary_directory

RECORD = __file__.removesuffix("test_python2_limits.py") + "sandbox/record_calls.py"


def python2(*arguments):
    return run_python("--lang", "2.7", *arguments)


def test_a_stop_passes_a_bare_except():
    status, output, errors = python2("--timeout=0.05", "-c", "while 1:\n try:\n  while 1: pass\n except: pass")
    assert status == 3 and errors.endswith("krait: time limit exceeded\n")


def test_fuel_ends_walks_of_shared_parts():
    for make, use in (
        ("(x, x)", "try: 1 / 0\nexcept x: pass"),
        ("(x, x)", "class A: pass\nisinstance(A(), x)"),
        ("type(B.f)(x or len, x)", "hash(x)"),
    ):
        source = f"class B:\n def f(): pass\nx = ()\nfor _ in range(100): x = {make}\n{use}"
        assert python2("--fuel=20000", "--timeout=60", "-c", source)[2].endswith("fuel limit exceeded\n")


def test_the_sandbox_denies_files_and_not_the_library():
    status, output, errors = python2("--sandbox", "-c", "import json, random; print json.dumps([1]); open('notes')")
    assert (status, output) == (1, "[1]\n")
    assert errors.endswith("IOError: [Errno 13] the sandbox denies reading without the grant --allow-read: 'notes'\n")


def test_no_native_function_reaches_outside():
    status, output, errors = run_python(RECORD, "--lang=2.7")
    assert status == 0, errors
    *calls, summary = output.splitlines()
    assert calls == [] and int(summary.split()[0]) > 1000


def test_run_code_runs_code_objects_and_keeps_the_types_of_data():
    program = r"""
import krait as vm
machine = vm.VirtualMachine()
machine.run_code(compile("a, b = 0, 1\nfor i in range(7):\n    print a,\n    a, b = b, a + b", "", "exec"))
print machine.run_code("data + [1 / 2]", {"data": [u"\xe9", "\xff", 5L]})
"""
    assert python2("-c", program) == (0, "0 1 1 2 3 5 8\n[u'\\xe9', '\\xff', 5L, 0]\n", "")


def test_python_3_can_run_its_bytecode():
    with temporary_directory() as folder:
        contents = "imp.get_magic() + 'time' + marshal.dumps(compile('7 / 2, `1L`', '', 'eval'))"
        assert python2("-c", f"import imp, marshal; open('{folder}/old.pyc', 'wb').write({contents})")[0] == 0
        with open(f"{folder}/old.pyc", "rb") as file:
            assert krait.VirtualMachine().run_code(file.read()) == (3, b"1L")
