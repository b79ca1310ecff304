"""Each program in docs/differences.md prints what its last comments say, on Krait and on CPython."""

import sys

from support import run_python, temporary_directory

PAGE = __file__.removesuffix("test_differences.py") + "../../docs/differences.md"
LABELS = ("# Both: ", "# Krait: " if sys.implementation.name == "krait" else "# CPython: ")


def make_test(program):
    def test():
        (expected,) = (line.partition(": ")[2] for line in program.splitlines() if line.startswith(LABELS))
        with temporary_directory() as folder:
            status, output, errors = run_python("-c", program, directory=folder)
        assert (status, output.strip()) == (0, expected), f"{program}\nprinted {output}{errors}"

    return test


with open(PAGE, encoding="utf-8") as page:
    for number, block in enumerate(page.read().split("```python\n")[1:], 1):
        globals()[f"test_program_{number}"] = make_test(block.partition("```")[0])
