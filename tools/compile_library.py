"""Compile every module of a Lib, and lower every code object in it. Run it with Krait.

    build/krait tools/compile_library.py [LIB]

LIB is the packed library unless given. Its test and site-packages folders are left out.
"""

import importlib
import os
import sys
from collections.abc import Iterator
from types import CodeType

verify = importlib.import_module("_krait").verify


def source_files(root: str) -> Iterator[str]:
    for folder, children, names in os.walk(root):
        children[:] = sorted(name for name in children if folder != root or name not in ("test", "site-packages"))
        yield from (os.path.join(folder, name) for name in sorted(names) if name.endswith(".py"))


def lower(code: CodeType) -> int:
    """The number of code objects, this one included."""
    verify(code)
    return 1 + sum(lower(constant) for constant in code.co_consts if isinstance(constant, CodeType))


def main() -> int:
    root = sys.argv[1] if len(sys.argv) > 1 else os.path.dirname(os.__file__)
    files = code_objects = failures = 0
    for path in source_files(root):
        files += 1
        try:
            with open(path, "rb") as file:
                code_objects += lower(compile(file.read(), path, "exec", dont_inherit=True))
        except Exception as error:
            failures += 1
            print(f"{path}: {type(error).__name__}: {error}")
    print(f"{files - failures}/{files} files compiled, {code_objects} code objects lowered")
    return int(failures > 0 or files == 0)


if __name__ == "__main__":
    sys.exit(main())
