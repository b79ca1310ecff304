#!/usr/bin/env python3.13
"""Run tests on Krait as bytecode that other versions of CPython compiled.

    tools/versions/run_tests.py KRAIT project [VERSION...]   the project's tests of the language
    tools/versions/run_tests.py KRAIT suite [VERSION...]     each version's own test_grammar and five more

A test counts if the version that compiled it passes it. Those listed in known_failures.txt may fail.
"""

import argparse
import ast
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from peers import ROOT, VERSIONS, compile_files, cpython, library_of, run_script

PROJECT_FOLDERS = ["compiler", "interp", "lower", "object"]
SUITE = ["test_grammar", "test_generators", "test_coroutines", "test_exceptions", "test_with", "test_scope"]

COMPILES = """
import ast, sys
for line in sys.stdin:
    try:
        print(bool(compile(ast.literal_eval(line), "", "exec")))
    except SyntaxError:
        print(False)
"""

# Both runners take a module's name, and write the tests that pass to a file.
PROJECT_RUNNER = """
import sys, traceback
passed = open(sys.argv[2], "w", 1)
for name, test in list(vars(__import__(sys.argv[1])).items()):
    try:
        if name.startswith("test_"):
            test()
            passed.write(sys.argv[1] + "." + name + "\\n")
    except BaseException:
        print("FAILED", name, traceback.format_exc())
"""

SUITE_RUNNER = """
import importlib, sys, types, unittest
from test import support
if sys.implementation.name == "cpython":
    support.check_impl_detail = lambda **guards: not any(guards.values()) if guards else False
    sys.modules["_testcapi"] = None
    del sys.getrefcount
else:  # This is 3.13's test package, whose helpers have moved or gone.
    for helper in "import_helper", "os_helper", "warnings_helper":
        for name, value in vars(importlib.import_module("test.support." + helper)).items():
            vars(support).setdefault(name, value)
    support.run_unittest = support.run_doctest = None
    support.use_old_parser = lambda: False
    support.skip_if_new_parser = unittest.skip
    sys.modules["test"].__path__.append(sys.modules["test"].__path__[0] + "_of_version")
    import gc, weakref
    class CollectingReference(weakref.ref):  # Older tests don't collect before they ask whether an object is gone.
        def __call__(self):
            gc.collect()
            return super().__call__()
    weakref.ref = CollectingReference
passed = open(sys.argv[2], "w", 1)
class Result(unittest.TestResult):
    def addSuccess(self, test):
        passed.write(test.id() + "\\n")
result = Result()
unittest.defaultTestLoader.loadTestsFromModule(__import__(sys.argv[1])).run(result)
for test, text in result.errors + result.failures:
    print("FAILED", test.id(), text)
"""


def compilable_part(python: str, source: str) -> str:
    """The source, with blank lines for the top-level statements whose syntax this version lacks."""
    lines = source.split("\n")
    spans = [
        (min(each.lineno for each in [node, *getattr(node, "decorator_list", [])]) - 1, node.end_lineno or 0)
        for node in ast.parse(source).body
    ]
    verdicts = run_script(python, COMPILES, [ascii("\n".join(lines[start:end])) for start, end in spans]).split()
    for (start, end), verdict in zip(spans, verdicts, strict=True):
        if verdict == "False":
            lines[start:end] = [""] * (end - start)
    return "\n".join(lines)


def passed_tests(python: str, runner: str, module: str, path: list[Path]) -> tuple[set[str], str]:
    with tempfile.TemporaryDirectory() as work:
        result = Path(work, "passed")
        result.touch()
        output = subprocess.run(
            ["timeout", "-k", "2", "180", python, "-B", "-c", runner, module, result],
            cwd=work,
            env={**os.environ, "PYTHONPATH": ":".join(map(str, path)), "LC_ALL": "C.UTF-8"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        ).stdout
        return set(result.read_text().splitlines()), output.decode(errors="replace")


def prepare(kind: str, version: str, folder: Path) -> list[str]:
    """Fills folder/compiled with sourceless modules, and gives their names."""
    python = cpython(version)
    if kind == "suite":
        sources = [library_of(python) / f"test/{name}.py" for name in SUITE]
        (folder / "support").mkdir()
        (folder / "support/test").symlink_to(library_of(cpython("3.13")) / "test")
        helpers = (library_of(python) / "test").glob("ann_module*.py")
        compile_files(
            python, [(each, folder / f"support/test_of_version/{each.stem}.pyc", str(each)) for each in helpers]
        )
    else:
        sources = []
        for original in sorted(each for name in PROJECT_FOLDERS for each in (ROOT / "tests" / name).glob("test_*.py")):
            sources.append(folder / f"{original.parent.name}_{original.name}")
            sources[-1].write_text(compilable_part(python, original.read_text()))
    compile_files(python, [(source, folder / f"compiled/{source.stem}.pyc", str(source)) for source in sources])
    return sorted(each.stem for each in (folder / "compiled").iterdir())


def known_failures(version: str) -> set[str]:
    rows = (line.split() for line in Path(__file__).with_name("known_failures.txt").read_text().splitlines())
    return {row[0] for row in rows if row and row[0] != "#" and version in row[1:]}


def check_version(krait: str, kind: str, version: str, verbose: bool) -> bool:
    runner = SUITE_RUNNER if kind == "suite" else PROJECT_RUNNER
    known, total, failed = known_failures(version), 0, set()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for module in prepare(kind, version, folder):
            path = [folder / "compiled", ROOT / "tests"]
            wanted, _ = passed_tests(cpython(version), runner, module, path)
            passed, output = passed_tests(krait, runner, module, [*path, folder / "support"])
            total += len(wanted)
            failed |= wanted - passed
            for test in sorted(wanted - passed - known):
                print(f"{test} {version}")
            if verbose and wanted - passed - known:
                names = {part for test in wanted - passed - known for part in (test, test.rpartition(".")[2])}
                first, *reports = output.split("FAILED ")
                print(first[-2000:], *(report for report in reports if report.split()[0] in names), sep="\n")
    if total:
        print(f"{version}: {total - len(failed)} of {total} pass; {len(failed & known)} known failures", flush=True)
    return failed <= known


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("krait", type=os.path.abspath)
    parser.add_argument("kind", choices=["project", "suite"])
    parser.add_argument("versions", nargs="*", default=VERSIONS[1:])
    parser.add_argument("-v", "--verbose", action="store_true", help="show why each test failed")
    args = parser.parse_args()
    results = [check_version(args.krait, args.kind, version, args.verbose) for version in args.versions]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
