"""The bytecode of each version, from the fixtures that tools/versions/make_fixtures.py makes."""

import os
import re

from support import run_python, temporary_directory

FIXTURES = os.path.abspath(os.path.dirname(__file__) + "/../versions/fixtures")
VERSIONS = [f"3.{minor}" for minor in range(6, 16)]


def read(path):
    with open(path, "rb") as file:
        return file.read()


def write(path, data):
    with open(path, "wb") as file:
        file.write(data)


def programs(version):
    return [f"{FIXTURES}/{version}/{name}" for name in os.listdir(f"{FIXTURES}/{version}") if name.startswith("since_")]


def test_each_version_runs_its_programs():
    for version in VERSIONS:
        assert programs(version)
        for program in programs(version):
            assert run_python(program) == (0, "ok\n", ""), program


def test_each_version_runs_in_this_process():
    """So that the collector's stress mode covers it."""
    import _krait_bytecode

    for version in VERSIONS:
        printed = []
        path = f"{FIXTURES}/{version}/since_36.pyc"
        exec(_krait_bytecode.load(read(path), path), {"__name__": "fixture", "print": printed.append})
        assert printed == ["ok"]


def test_foreign_code_stays_itself():
    for version in VERSIONS:
        wanted = read(f"{FIXTURES}/{version}/itself.out").decode()
        assert run_python(f"{FIXTURES}/{version}/itself.pyc") == (0, wanted, ""), version


def test_each_version_keeps_its_habits():
    for version in VERSIONS:
        wanted = read(f"{FIXTURES}/{version}/habits.out").decode()
        assert run_python(f"{FIXTURES}/{version}/habits.pyc") == (0, wanted, ""), version


def test_listing_has_the_layout_of_each_version():
    for version in VERSIONS:
        status, listing, _ = run_python("--dis", f"{FIXTURES}/{version}/itself.pyc")
        assert status == 0
        assert re.sub(r" at 0x\w+", "", listing) == read(f"{FIXTURES}/{version}/itself.dis").decode(), version


def test_json_listing_agrees_with_the_text():
    import json

    for version in ["2.7", *VERSIONS]:
        listing = json.loads(run_python("--dis=json", f"{FIXTURES}/{version}/itself.pyc")[1])
        text = read(f"{FIXTURES}/{version}/itself.dis").decode()
        found = [(each["opname"], each["arg"]) for code in listing["code"] for each in code["instructions"]]
        wanted = re.findall(r"^[-\d >L:]+ ([A-Z]{2}[A-Z_+\d]+) *(\d*)", text, re.MULTILINE)
        assert found == [(name, int(argument) if argument else None) for name, argument in wanted], version
        module, sample = listing["code"][:2]
        assert (listing["python"], sample["name"], sample["varnames"]) == (version, "sample", ["items", "item"])
        assert "<code object sample" in module["consts"][module["children"][0]["const"]]


def test_lowered_listing_names_variables_and_runs_nothing():
    with temporary_directory() as folder:
        write(f"{folder}/a.py", b"def f(total, step):\n    total = total + step\n    return total\nexit(9)")
        status, listing, _ = run_python("--dis=lowered", f"{folder}/a.py")
        assert status == 0 and re.search(r"ADD\S* +total, total, step\n", listing), listing
    for version in ["2.7", *VERSIONS]:
        for program in programs(version):
            assert run_python("--dis=lowered", program)[::2] == (0, "")


def test_check_takes_many_files_and_goes_on_after_a_bad_one():
    files = [f"{FIXTURES}/{version}/itself.pyc" for version in ["2.7", *VERSIONS]]
    status, output, _ = run_python("--check", *files)
    assert status == 0 and output.splitlines()[3] == f"{files[3]}: valid Python 3.8 bytecode"
    with temporary_directory() as folder:
        write(f"{folder}/bad.py", b"def")
        status, output, error = run_python("--check", f"{folder}/bad.py", files[0])
        assert (status, output.count("\n")) == (1, 1) and "SyntaxError" in error
        assert run_python("--check", f"{folder}/absent.pyc", files[0])[0] == 2


def test_wrong_use_of_the_options_is_refused():
    for arguments, message in [
        (["--dis"], "--dis takes one file"),
        (["--dis", "a", "b"], "--dis takes one file"),
        (["--dis=xml", "a"], "--dis takes json or lowered, not 'xml'"),
        (["--check", "-c", "pass"], "--check takes one or more files"),
    ]:
        status, _, error = run_python(*arguments)
        assert status == 2 and message in error


IMPORT_ALL = """
import sys
sys.path.insert(0, sys.argv[1])
for minor in range(6, 16):
    __import__(f"module{minor}")
"""


def test_versions_mix_in_one_program():
    import zipfile

    with temporary_directory() as folder:
        with zipfile.ZipFile(f"{folder}/all.zip", "w") as archive:
            for version in VERSIONS:
                data = read(f"{FIXTURES}/{version}/since_36.pyc")
                write(f"{folder}/module{version[2:]}.pyc", data)
                archive.writestr(f"module{version[2:]}.pyc", data)
        for before, place in [("", folder), ("import importlib.util", folder), ("", f"{folder}/all.zip")]:
            assert run_python("-c", before + IMPORT_ALL, place) == (0, "ok\n" * len(VERSIONS), "")
        assert run_python("-c", f"import runpy; runpy.run_path('{folder}/module8.pyc')") == (0, "ok\n", "")


def test_source_in_a_zip_wins_over_another_versions_bytecode():
    import zipfile

    with temporary_directory() as folder:
        with zipfile.ZipFile(f"{folder}/both.zip", "w") as archive:
            archive.writestr("module.pyc", read(f"{FIXTURES}/3.8/since_36.pyc"))
            archive.writestr("module.py", "print('source')")
        assert run_python("-c", "import module", environment={"PYTHONPATH": f"{folder}/both.zip"})[1] == "source\n"


def test_bad_files_are_named_for_what_they_are():
    good = read(f"{FIXTURES}/3.8/itself.pyc")
    cases = [
        (b"\xee\x0c\r\n" + good[4:], "is Python 3.4 bytecode; Krait runs"),
        (b"\x50\x01\r\n" + good[4:], "is PyPy bytecode"),
        (b"\x49\x0d\r\n" + good[4:], "pre-release of Python 3.8"),
        (b"", "is truncated"),
        (good[:10], "is truncated"),
        (good[:-20], "is truncated"),
        (b"print('hello')\n", "is text, not bytecode"),
        (good[:16] + b"N", "holds no code object"),
        (good[:16] + b"(\xff\xff\xff\x7f", "is truncated"),
    ]
    with temporary_directory() as folder:
        for data, message in cases:
            write(f"{folder}/bad.pyc", data)
            for arguments in ["bad.pyc"], ["--check", "bad.pyc"], ["--dis", "bad.pyc"]:
                status, output, error = run_python(*arguments, directory=folder)
                assert (status, output, error.count("\n")) == (1, "", 1) and message in error, error
            for before in "pass", "import importlib.util":
                error = run_python("-c", f"{before}; import bad", directory=folder)[2].splitlines()[-1]
                assert error.startswith("ImportError: ") and message in error, error


def test_python_3_cannot_import_python_2():
    error = run_python("-c", "import itself", directory=f"{FIXTURES}/2.7")[2]
    assert "is Python 2.7 bytecode, which a Python 3.13 program can't import" in error


def test_unverifiable_code_is_refused_but_can_be_listed():
    good = read(f"{FIXTURES}/3.8/itself.pyc")
    start = bytes.fromhex(read(f"{FIXTURES}/3.8/itself.out").decode()[2:18])
    with temporary_directory() as folder:
        write(f"{folder}/bad.pyc", good.replace(start, b"\1\0" + start[2:]))
        for arguments in ["bad.pyc"], ["--check", "bad.pyc"], ["--dis=lowered", "bad.pyc"]:
            status, _, error = run_python(*arguments, directory=folder)
            assert status == 1 and "in sample at offset 0: the stack underflows" in error, error
        assert run_python("--dis", "bad.pyc", directory=folder)[0] == 0


def test_code_that_is_named_many_times_is_checked_once():
    import marshal

    code = compile("pass", "shared", "exec")
    for _ in range(60):
        code = code.replace(co_consts=(None, code, code))
    with temporary_directory() as folder:
        write(f"{folder}/shared.pyc", read(f"{FIXTURES}/3.13/itself.pyc")[:16] + marshal.dumps(code))
        assert run_python("--check", f"{folder}/shared.pyc")[0] == 0
        assert run_python("--dis", f"{folder}/shared.pyc")[1].count("Disassembly of") == 60
