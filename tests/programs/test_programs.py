"""Whole programs, each of which must print its .out file.

Those in survive/ try to crash the VM, or lean on reference counts. Those in scaling/ take the size on their `# n:`
line; tools/scaling.py measures how their work grows with it. Those in system/ use processes and the loopback network.
"""

import posix

from support import run_python

HERE = __file__.removesuffix("test_programs.py")


def read(path):
    with open(path, encoding="utf-8") as file:
        return file.read()


def make_test(path):
    def test():
        sizes = [line.removeprefix("# n: ") for line in read(path).splitlines() if line.startswith("# n: ")]
        status, output, errors = run_python(path, *sizes)
        assert status == 0, f"exit status {status}: {errors}"
        assert output == read(path.removesuffix(".py") + ".out"), output

    return test


for folder in ("survive", "scaling", "system"):
    for name in sorted(posix.listdir(HERE + folder)):
        if name.endswith(".py"):
            globals()[f"test_{folder}_{name.removesuffix('.py')}"] = make_test(f"{HERE}{folder}/{name}")
