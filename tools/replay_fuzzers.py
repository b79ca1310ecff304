#!/usr/bin/env python3
"""Give each fuzzer the same damaged copies of the project's test files every time.

    tools/replay_fuzzers.py FUZZ_BUILD [--seed N]

libFuzzer's own search is steered by addresses and timing, so it takes another path on each run even with a fixed seed.
Here the inputs depend only on the seed and the files. One that a fuzzer fails on is kept in FUZZ_BUILD.
"""

import argparse
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

TESTS = Path(__file__).resolve().parents[1] / "tests"


def damaged_source(source: bytes, chance: random.Random) -> Iterator[bytes]:
    """Definitions from the file, in which a few runs of tokens give way to others from the same file."""
    definitions = [re.findall(rb"\w+|\n *| +|.", each) for each in source.split(b"\n\n\n")]
    while True:
        tokens = list(chance.choice(definitions))
        for _ in range(chance.randint(1, 2)):
            donor = chance.choice(definitions)
            place, start = chance.randrange(len(tokens) + 1), chance.randrange(len(donor) + 1)
            stray = [chance.randbytes(1)] if chance.random() < 0.05 else []
            tokens[place : place + chance.randrange(3)] = donor[start : start + chance.randrange(4)] + stray
        yield b"".join(tokens) + b"\n"


def damaged_bytecode(file: bytes, chance: random.Random) -> Iterator[bytes]:
    """Copies with a few other bytes. Few are cut short, as those never get past loading."""
    while True:
        copy = bytearray(file)
        for place in chance.sample(range(len(copy)), chance.randint(1, 3)):
            near = copy[place] + chance.choice([-2, -1, 1, 2])
            copy[place] = chance.choice([near % 256, chance.choice(file), chance.randrange(256)])
        yield bytes(copy[: chance.randrange(len(copy))] if chance.random() < 0.02 else copy)


class Fuzzer(NamedTuple):
    name: str
    patterns: list[str]
    damage: Callable[[bytes, random.Random], Iterator[bytes]]
    inputs_for_each_file: int


FUZZERS = [
    Fuzzer("fuzz_compiler", ["compiler/*.py", "interp/*.py", "versions/programs/*.py"], damaged_source, 2000),
    Fuzzer("fuzz_marshal", ["versions/fixtures/*/*.pyc"], damaged_bytecode, 500),
    Fuzzer("fuzz_lowering", ["versions/fixtures/*/*.pyc"], damaged_bytecode, 500),
]


def survives(build: Path, fuzzer: Fuzzer, original: Path, seed: int) -> bool:
    label = f"{fuzzer.name} {original.relative_to(TESTS)}"
    inputs = fuzzer.damage(original.read_bytes(), random.Random(f"{seed} {label}"))
    names = [str(number) for number in range(fuzzer.inputs_for_each_file)]
    with tempfile.TemporaryDirectory() as folder:
        for name in names:
            Path(folder, name).write_bytes(next(inputs))
        command = [str(build / fuzzer.name), "-close_fd_mask=3", *names]
        run = subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True)
        log = run.stderr.decode(errors="replace")
        started = re.findall(r"^Running: (\d+)$", log, re.MULTILINE)
        if run.returncode == 0 and started == names:
            return True
        report = f"FAILED {label}\n{log.rpartition('Running: ')[2][:4000]}"
        if started:
            kept = shutil.copy(Path(folder, started[-1]), build / re.sub(r"\W", "_", f"crash {label}"))
            report += f"\nTo repeat it: {command[0]} {kept}"
        print(report, flush=True)
        return False


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("build", type=lambda text: Path(text).resolve())
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    failed = False
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for fuzzer in FUZZERS:
            files = [file for pattern in fuzzer.patterns for file in sorted(TESTS.glob(pattern))]
            runs = [pool.submit(survives, args.build, fuzzer, file, args.seed) for file in files]
            results = [run.result() for run in runs]
            print(f"{fuzzer.name}: {results.count(True)} passed, {results.count(False)} failed", flush=True)
            failed |= not results or not all(results)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
