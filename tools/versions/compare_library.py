#!/usr/bin/env python3
"""Compile each CPython's whole Lib with it, then verify the files with Krait and compare --dis with its own dis.

    tools/versions/compare_library.py KRAIT [VERSION...]

The listings must be the same text, apart from addresses, the order of a frozenset's items, and which characters repr
escapes, which follows the version of Unicode.
"""

import argparse
import difflib
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from peers import VERSIONS, compile_files, library_of, peer, run_script

# Writes each file's listing beside it. Old versions of dis do not go into nested code by themselves.
LIST = """
import dis, marshal, sys
def show(code, seen):
    dis.disassemble(code)
    for constant in code.co_consts:
        if isinstance(constant, type(code)) and id(constant) not in seen:
            seen.add(id(constant))
            print("\\nDisassembly of %r:" % constant)
            show(constant, seen)
header = 8 if sys.version_info < (3,) else 12 if sys.version_info < (3, 7) else 16
for line in sys.stdin:
    with open(line[:-1], "rb") as file, open(line[:-1] + ".txt", "w") as sys.stdout:
        show(marshal.loads(file.read()[header:]), set())
"""


def normalised(listing: str) -> list[str]:
    listing = re.sub(r" at 0x[0-9a-f]+", "", listing).encode("ascii", "backslashreplace").decode()
    return re.sub(r"frozenset\(.*", lambda match: "".join(sorted(match[0])), listing).split("\n")


def check_version(krait: str, version: str, folder: Path) -> bool:
    python = peer(version)
    library = library_of(python)
    sources = [path for path in sorted(library.rglob("*.py")) if "site-packages" not in path.parts]
    compile_files(
        python, [(path, folder / f"{i}.pyc", str(path.relative_to(library))) for i, path in enumerate(sources)]
    )
    files = sorted(map(str, folder.glob("*.pyc")))
    checked = subprocess.run([krait, "--check", *files], stdout=subprocess.PIPE, text=True).stdout.count("\n")
    run_script(python, LIST, files)
    same = instructions = 0
    for file in files:
        wanted = normalised(Path(file + ".txt").read_text())
        found = normalised(subprocess.run([krait, "--dis", file], stdout=subprocess.PIPE, text=True).stdout)
        instructions += sum(bool(re.match(r"[-\d\s>L:]+[A-Z]{2}", line)) for line in wanted)
        same += found == wanted
        if found != wanted:
            print(sources[int(Path(file).stem)], *list(difflib.unified_diff(wanted, found, n=0))[3:7], sep="\n")
    print(f"{version}: of {len(files)} files, {checked} are valid and {same} list alike ({instructions} instructions)")
    return checked == same == len(files) > 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("krait", type=os.path.abspath)
    parser.add_argument("versions", nargs="*", default=VERSIONS)
    args = parser.parse_args()
    results = []
    for version in args.versions:
        with tempfile.TemporaryDirectory() as folder:
            results.append(check_version(args.krait, version, Path(folder)))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
