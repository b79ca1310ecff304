"""Time the programs in this folder on several interpreters, turn by turn.

Each figure is how many times faster than the first interpreter a whole run is, start-up included, by the best of
several rounds. Every interpreter must print the same output.
"""

import argparse
import shlex
import subprocess
import sys
from pathlib import Path
from statistics import geometric_mean
from time import perf_counter

PROGRAMS = {path.stem: path for path in sorted(Path(__file__).with_name("programs").glob("*.py"))}
PYTHON2_PROGRAMS = {path.stem: path for path in sorted(Path(__file__).with_name("python2").glob("*.py"))}


def run(interpreter: str, program: Path) -> tuple[float, bytes]:
    """The seconds that one run took, and its output."""
    start = perf_counter()
    try:
        output = subprocess.check_output([*shlex.split(interpreter), program])
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"{program.stem} failed on {interpreter}: {error}")
    return perf_counter() - start, output


def best_times(interpreters: list[str], program: Path, rounds: int) -> list[float]:
    results = [[run(interpreter, program) for interpreter in interpreters] for _ in range(rounds)]
    if len({output for row in results for _, output in row}) > 1:
        sys.exit(f"{program.stem}: the outputs differ")
    return [min(seconds for seconds, _ in column) for column in zip(*results, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("baseline", help="the command line of the interpreter to compare with")
    parser.add_argument("others", nargs="+", help="the command line of each other interpreter")
    parser.add_argument("--only", nargs="+", choices=PROGRAMS, default=list(PROGRAMS), metavar="NAME")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--python2", action="store_true", help="time the Python 2.7 programs instead")
    args = parser.parse_args()
    if args.rounds < 1:
        parser.error("--rounds must be at least 1")

    print(f"Seconds on {args.baseline}, then the speed-up of {', '.join(args.others)}")
    table = []
    for name, program in (PYTHON2_PROGRAMS if args.python2 else {name: PROGRAMS[name] for name in args.only}).items():
        baseline, *others = best_times([args.baseline, *args.others], program, args.rounds)
        table.append([baseline / seconds for seconds in others])
        print(f"{name:16}{baseline:7.2f}" + "".join(f"{ratio:8.2f}x" for ratio in table[-1]), flush=True)
    print(f"{'geometric mean':23}" + "".join(f"{geometric_mean(column):8.2f}x" for column in zip(*table, strict=True)))


if __name__ == "__main__":
    main()
