#!/usr/bin/env python3
"""Have CPython run modules of its own regression suite from .pyc files that Krait compiled.

    tools/interchange.py KRAIT GROUP_FILE [--only test_a,test_b]

Each module runs twice on CPython: from its source, and from Krait's .pyc with no source beside it. Every test that
passes only the first way is named. GROUP_FILE lists test modules.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from conformance import Suite, run_module

COMPILE = "import py_compile, sys; py_compile.compile(sys.argv[1], sys.argv[2], doraise=True)"


def mirror(source: Path, copy: Path, compiled: list[Path], krait: Path) -> None:
    """Fill `copy` with links to what `source` holds, but with a .pyc in place of each file in `compiled`."""
    copy.mkdir()
    for entry in source.iterdir():
        if entry in compiled:
            subprocess.check_call([krait, "-W", "ignore", "-c", COMPILE, entry, copy / f"{entry.stem}.pyc"])
        elif any(entry in path.parents for path in compiled):
            mirror(entry, copy / entry.name, compiled, krait)
        elif entry.name != "__pycache__":
            (copy / entry.name).symlink_to(entry)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("krait", type=lambda text: Path(text).resolve())
    parser.add_argument("group", type=Path)
    parser.add_argument("--only", type=lambda text: text.split(","))
    args = parser.parse_args()
    suite = Suite("3.13")
    cpython, tests = suite.cpython, suite.tests
    modules = args.only or args.group.read_text().split()
    total = failed = 0
    for module in modules:
        sources = sorted((tests / module).glob("**/*.py")) or [tests / f"{module}.py"]
        wanted = run_module([cpython], tests, module).passed
        if not wanted:
            sys.exit(f"{module}: CPython itself passed no test")
        with tempfile.TemporaryDirectory() as scratch:
            mirror(tests, Path(scratch, "test"), sources, args.krait)
            missing = sorted(wanted - run_module([cpython], Path(scratch, "test"), module).passed)
        print(f"{module:34}{len(wanted) - len(missing):5} /{len(wanted):5}", *missing, sep="\n    ", flush=True)
        total += len(wanted)
        failed += len(missing)
    print(f"{total - failed}/{total} tests of {len(modules)} modules pass from Krait's bytecode")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
