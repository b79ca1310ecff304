#!/usr/bin/env python3
"""Run the test suites of some well-known packages under pytest, on an interpreter and on CPython 3.13.

    tools/test_packages.py INTERPRETER [--only toolz,jinja2] [--missing] [--at-least PERCENT]

A test counts where CPython passes it. The packages are fetched on first use into ~/.cache/krait-packages: from
conda-forge with micromamba, and, where that has no tests, as Debian's source packages with apt-get. Compiled
extensions are left out, so both interpreters run the same Python. --fetch does only that, for tests run offline.
"""

import argparse
import os
import shlex
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path
from xml.etree import ElementTree

TOOLS = Path(__file__).resolve().parent
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "krait-packages"
SITE = CACHE / "site"

# Later versions of hypothesis have a compiled part.
FROM_CONDA = ["pytest", "toolz", "mpmath", "networkx", "markupsafe", "hypothesis<6.150", "pexpect"]
FROM_DEBIAN = ["jinja2", "sortedcontainers"]

MPMATH_SLOW = ["mpmath/tests/test_torture.py", "mpmath/tests/test_extra_zeta.py"]

# mpmath's tests expect each to start at the default precision, but its package leaves out the file that sees to that.
MPMATH_CONFTEST = """\
import mpmath, pytest

@pytest.fixture(autouse=True)
def default_settings():
    mpmath.mp.prec = mpmath.iv.prec = 53
    mpmath.mp.pretty = mpmath.iv.pretty = False
    mpmath.mp.rounding = "n"
"""

# For each suite: the folder that pytest runs in, and what it is given.
SUITES = {
    "toolz": (SITE, ["toolz"]),
    "sortedcontainers": (CACHE / "sortedcontainers", ["tests"]),
    "jinja2": (CACHE / "jinja2", ["tests"]),
    "mpmath": (SITE, ["mpmath/tests", *(f"--ignore={path}" for path in MPMATH_SLOW)]),
    "mpmath-slow": (SITE, MPMATH_SLOW),
    "networkx": (SITE, ["networkx/classes", "networkx/algorithms/shortest_paths"]),
}


def fetch_from_conda(scratch: Path) -> None:
    prefix = scratch / "prefix"
    subprocess.check_call(
        ["micromamba", "create", "-qy", "-p", prefix, "-c", "conda-forge", "python=3.13", *FROM_CONDA]
    )
    unwanted = shutil.ignore_patterns("*.so", "*.pth", "__pycache__", "gmpy2*", "pip", "pip-*")
    shutil.copytree(prefix / "lib/python3.13/site-packages", SITE, ignore=unwanted, dirs_exist_ok=True)
    (SITE / "mpmath/tests/conftest.py").write_text(MPMATH_CONFTEST)


def fetch_from_debian(scratch: Path) -> None:
    """With lists of its own, so that the system needs no deb-src line and is left as it was."""
    query = ["apt-get", "indextargets", "--format", "deb-src $(REPO_URI) $(RELEASE) main", "Label: Debian"]
    (scratch / "sources.list").write_text(min(subprocess.check_output(query, text=True).splitlines(), key=len))
    (scratch / "lists/partial").mkdir(parents=True)
    places = {"Etc::SourceList": scratch / "sources.list", "Etc::SourceParts": "-", "State::Lists": scratch / "lists"}
    apt = ["apt-get", "-qq", f"-oDir::Cache={scratch}", *(f"-oDir::{name}={path}" for name, path in places.items())]
    subprocess.check_call([*apt, "update"])
    subprocess.check_call([*apt, "source", "--download-only", *FROM_DEBIAN], cwd=scratch)
    for name in FROM_DEBIAN:
        with tarfile.open(next(scratch.glob(f"{name}_*.orig.tar.*"))) as archive:
            archive.extractall(scratch / name, filter="data")
        (source,) = (scratch / name).iterdir()
        shutil.copytree(source / "tests", CACHE / name / "tests", dirs_exist_ok=True)
        shutil.copytree(next(source.glob(f"**/{name}/__init__.py")).parent, SITE / name, dirs_exist_ok=True)


def fetch() -> None:
    if (CACHE / "complete").exists():
        return
    with tempfile.TemporaryDirectory() as scratch:
        fetch_from_conda(Path(scratch))
        fetch_from_debian(Path(scratch))
    (CACHE / "complete").touch()


def passed_tests(command: list[str], suite: str) -> set[str]:
    folder, paths = SUITES[suite]
    with tempfile.TemporaryDirectory() as scratch:
        report = Path(scratch, "report.xml")
        subprocess.call(
            [*command, "-m", "pytest", "-p", "no:cacheprovider", "--continue-on-collection-errors"]
            + [f"--junit-xml={report}", f"--rootdir={folder}", *paths],
            cwd=folder,
            env={**os.environ, "PYTHONPATH": str(SITE), "HYPOTHESIS_STORAGE_DIRECTORY": scratch},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
        )
        cases = ElementTree.parse(report).iter("testcase") if report.exists() else ()
        return {f"{case.get('classname')}.{case.get('name')}" for case in cases if len(case) == 0}


def wanted_tests(suite: str) -> set[str]:
    cached = CACHE / f"{suite}.passed"
    if not cached.exists():
        cpython = subprocess.check_output([TOOLS / "peer.sh", "3.13"], text=True).strip()
        cached.write_text("\n".join(sorted(passed_tests([cpython], suite))))
    return set(cached.read_text().splitlines()) or sys.exit(f"{suite}: CPython itself passed no test")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("interpreter", type=shlex.split)
    parser.add_argument("--only", type=lambda text: text.split(","), default=SUITES)
    parser.add_argument("--missing", action="store_true", help="name each test that did not pass")
    parser.add_argument("--at-least", type=float, default=0, help="fail if a suite scores less")
    parser.add_argument("--fetch", action="store_true")
    args = parser.parse_args()
    if os.sep in args.interpreter[0]:
        args.interpreter[0] = os.path.abspath(args.interpreter[0])
    fetch()
    lowest = 100.0
    for suite in () if args.fetch else args.only:
        wanted = wanted_tests(suite)
        missing = wanted - passed_tests(args.interpreter, suite)
        score = 100 - 100 * len(missing) / len(wanted)
        lowest = min(lowest, score)
        print(f"{suite:18}{len(wanted) - len(missing):6} /{len(wanted):6}  {score:.1f}%", flush=True)
        if args.missing:
            print(*(f"    {test}\n" for test in sorted(missing)), sep="", end="", flush=True)
    return int(lowest < args.at_least)


if __name__ == "__main__":
    sys.exit(main())
