#!/usr/bin/env python3
"""Check that programs do work in proportion to their size: by default, those in tests/programs/scaling.

Each runs at the size on its `# n:` line and at ten times that, and may then execute at most twenty times as many
instructions, not counting those that it executes at size 10. Valgrind counts them, so the machine's load has no effect.
"""

import argparse
import os
import re
import shlex
import signal
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

PROGRAMS = Path(__file__).resolve().parents[1] / "tests/programs/scaling"
GROWTH_LIMIT = 20
PROCESSOR_SECONDS = 300  # This only ends a run that is hopeless.


def instructions(interpreter: list[str], program: Path, size: int) -> int:
    with tempfile.NamedTemporaryFile("r") as counts:
        counter = ["valgrind", "-q", "--tool=cachegrind", "--cache-sim=no", f"--cachegrind-out-file={counts.name}"]
        subprocess.run(
            ["prlimit", f"--cpu={PROCESSOR_SECONDS}", *counter, *interpreter, program, str(size)],
            env={**os.environ, "PYTHONHASHSEED": "0"},
            capture_output=True,
            text=True,
            check=True,
        )
        return int(re.findall(r"^summary: (\d+)", counts.read(), re.MULTILINE)[0])


def grows_in_proportion(interpreter: list[str], program: Path) -> bool:
    size = int(re.findall(r"^# n: (\d+)", program.read_text(), re.MULTILINE)[0])
    try:
        fixed, small, large = (instructions(interpreter, program, n) for n in (10, size, 10 * size))
        growth = (large - fixed) / (small - fixed)
        passed, outcome = growth <= GROWTH_LIMIT, f"{growth:.1f} times the work"
    except subprocess.CalledProcessError as error:
        last_words = "".join(error.stderr.splitlines()[-1:])
        cause = "out of processor time" if error.returncode == -signal.SIGKILL else last_words
        passed, outcome = False, f"exit status {error.returncode} at size {error.cmd[-1]}: {cause}"
    print(f"{program.stem:40}{outcome}{'' if passed else '  FAILED'}", flush=True)
    return passed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("interpreter", type=shlex.split, help="its command line")
    parser.add_argument("programs", type=Path, nargs="*", default=sorted(PROGRAMS.glob("*.py")))
    args = parser.parse_args()
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(lambda program: grows_in_proportion(args.interpreter, program), args.programs))
    print(f"growth: {results.count(True)} passed, {results.count(False)} failed")
    return 0 if results and all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
