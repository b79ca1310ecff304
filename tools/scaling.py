#!/usr/bin/env python3
"""Check that the programs in tests/programs/scaling take time in proportion to their size.

Each runs at the size on its `# n:` line and at ten times that, and may then take at most twenty times the CPU time.
"""

import argparse
import re
import resource
import shlex
import subprocess
import sys
from pathlib import Path

PROGRAMS = Path(__file__).resolve().parents[1] / "tests/programs/scaling"
GROWTH_LIMIT = 20
NOISE_FLOOR = 0.02  # seconds


def children_time() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def cpu_time(command: list[str]) -> float:
    start = children_time()
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True, timeout=60)
    return children_time() - start


def growth(interpreter: list[str], program: Path) -> float:
    size = int(re.findall(r"^# n: (\d+)", program.read_text(), re.MULTILINE)[0])
    small, large = (min(cpu_time([*interpreter, str(program), str(n)]) for _ in range(2)) for n in (size, 10 * size))
    return large / max(small, NOISE_FLOOR)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("interpreter", type=shlex.split, help="its command line")
    interpreter = parser.parse_args().interpreter
    failed = 0
    for program in sorted(PROGRAMS.glob("*.py")):
        try:
            ratio = growth(interpreter, program)
            passed, outcome = ratio <= GROWTH_LIMIT, f"{ratio:.1f} times the time"
        except (OSError, subprocess.SubprocessError) as error:
            passed, outcome = False, str(error)
        failed += not passed
        print(f"{program.stem:34}{outcome}{'' if passed else '  FAILED'}", flush=True)
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
