#!/usr/bin/env python3
"""Regenerate tests/versions/fixtures from tests/versions/programs, with each version's CPython.

    tools/versions/make_fixtures.py [VERSION...]

Each version gets the programs that are named since_NN up to its own number, habits.py and itself.py with what they
print, and the latter's listing. The same CPython always gives the same files.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from compare_library import LIST
from peers import ROOT, VERSIONS, compile_files, peer, run_script

PROGRAMS = ROOT / "tests/versions/programs"
FIXTURES = ROOT / "tests/versions/fixtures"


def programs_for(version: str) -> list[Path]:
    major, minor = version.split(".")
    suitable = [path for path in PROGRAMS.glob(f"since_{major}*.py") if int(path.stem[7:]) <= int(minor)]
    return [*suitable, PROGRAMS / "itself.py", PROGRAMS / "habits.py"]


def forget_source_time(file: Path, version: str) -> None:
    """From 3.7 on the header has a hash instead, because SOURCE_DATE_EPOCH is set."""
    if version in ("2.7", "3.6"):
        data = file.read_bytes()
        file.write_bytes(data[:4] + bytes(4) + data[8:])


def make_fixtures(version: str) -> None:
    python, folder = peer(version), FIXTURES / version
    shutil.rmtree(folder, ignore_errors=True)
    files = [(source, folder / f"{source.stem}.pyc", source.name) for source in programs_for(version)]
    compile_files(python, files)
    for _, file, _ in files:
        forget_source_time(file, version)
        output = subprocess.check_output([python, "-B", file], text=True)
        if file.stem in ("itself", "habits"):
            file.with_suffix(".out").write_text(output)
    run_script(python, LIST, [str(folder / "itself.pyc")])
    listing = (folder / "itself.pyc.txt").rename(folder / "itself.dis")
    listing.write_text(re.sub(r" at 0x[0-9a-f]+", "", listing.read_text()))


if __name__ == "__main__":
    os.environ |= {"SOURCE_DATE_EPOCH": "0", "PYTHONHASHSEED": "0"}
    for each in sys.argv[1:] or VERSIONS:
        make_fixtures(each)
