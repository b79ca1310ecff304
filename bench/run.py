"""Time a folder of programs on several interpreters, turn by turn.

Each figure is how many times faster than the first interpreter a whole run is, start-up included, by the best of
several rounds. An interpreter that fails, or prints something other than the first one does, gets no figure.
"""

import argparse
import shlex
import subprocess
import sys
from math import inf
from pathlib import Path
from statistics import geometric_mean
from time import perf_counter

SUITES = ("programs", "applications", "starting", "python2")


def run(interpreter: str, program: Path) -> tuple[float, bytes | None]:
    """The seconds that one run took, and its output unless it failed."""
    start = perf_counter()
    try:
        process = subprocess.run([*shlex.split(interpreter), program], capture_output=True)
    except OSError as error:
        sys.exit(f"can't run {interpreter}: {error.strerror}")
    return perf_counter() - start, None if process.returncode else process.stdout


def best_times(interpreters: list[str], program: Path, rounds: int) -> list[float]:
    results = [[run(interpreter, program) for interpreter in interpreters] for _ in range(rounds)]
    expected = results[0][0][1]
    if expected is None:
        sys.exit(f"{program} failed on {interpreters[0]}")
    return [
        min(seconds for seconds, _ in column) if all(output == expected for _, output in column) else inf
        for column in zip(*results, strict=True)
    ]


def show(ratios: list[float]) -> str:
    return "".join(f"{ratio:8.2f}x" if ratio else f"{'failed':>9}" for ratio in ratios)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("baseline", help="the command line of the interpreter to compare with")
    parser.add_argument("others", nargs="+", help="the command line of each other interpreter")
    parser.add_argument("--suite", choices=SUITES, default=SUITES[0])
    parser.add_argument("--only", nargs="+", metavar="NAME")
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    programs = {path.stem: path for path in sorted(Path(__file__).with_name(args.suite).glob("*.py"))}
    if args.rounds < 1:
        parser.error("--rounds must be at least 1")
    if not programs.keys() >= set(args.only or ()):
        parser.error(f"--only takes some of: {', '.join(programs)}")

    print(f"Milliseconds on {args.baseline}, then the speed-up of {', '.join(args.others)}")
    table = []
    for name in args.only or programs:
        baseline, *others = best_times([args.baseline, *args.others], programs[name], args.rounds)
        table.append([baseline / seconds for seconds in others])
        print(f"{name:18}{baseline * 1000:8.1f}{show(table[-1])}", flush=True)
    columns = [[ratio for ratio in column if ratio] for column in zip(*table, strict=True)]
    print(f"{'geometric mean':26}{show([geometric_mean(column) if column else 0 for column in columns])}")


if __name__ == "__main__":
    main()
