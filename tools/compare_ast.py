"""Checks that Krait parses each file under a folder to the tree that CPython 3.13 does, positions included.

    python3.13 tools/compare_ast.py build/krait [FOLDER]

The folder defaults to CPython's own Lib. A file that CPython refuses must be refused too.
"""

import ast
import subprocess
import sys
import warnings
import zlib
from pathlib import Path


def fingerprint(path: Path) -> str:
    try:
        tree = ast.parse(path.read_bytes())
    except SyntaxError:
        return "refused"
    dump = ast.dump(tree, include_attributes=True).encode()
    return f"{len(dump)} {zlib.crc32(dump)}"


def compare(krait: str, folder: Path) -> int:
    paths = sorted(path for path in folder.rglob("*.py") if "site-packages" not in path.relative_to(folder).parts)
    listing = "".join(f"{path}\n" for path in paths)
    answer = subprocess.run(
        [krait, __file__, "--fingerprint"], input=listing, stdout=subprocess.PIPE, text=True, check=True
    )
    different = [
        path for path, theirs in zip(paths, answer.stdout.splitlines(), strict=True) if fingerprint(path) != theirs
    ]
    for path in different:
        print("differs:", path)
    print(f"{len(paths) - len(different)} of {len(paths)} files are the same")
    return 1 if different or not paths else 0


def main(arguments: list[str]) -> int:
    warnings.simplefilter("ignore", SyntaxWarning)
    if arguments == ["--fingerprint"]:
        for line in sys.stdin:
            print(fingerprint(Path(line.removesuffix("\n"))))
        return 0
    if len(arguments) not in (1, 2) or sys.version_info[:2] != (3, 13):
        print(__doc__, file=sys.stderr)
        return 2
    return compare(arguments[0], Path(arguments[1]) if arguments[1:] else Path(ast.__file__).parent)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
