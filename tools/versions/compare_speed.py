#!/usr/bin/env python3
"""Time three benchmarks on Krait as each version's bytecode, turn by turn, and compare with 3.13's.

    tools/versions/compare_speed.py KRAIT PYPERFORMANCE [VERSION...]

PYPERFORMANCE is a checkout of github.com/python/pyperformance. Each time is the best of many rounds.
"""

import argparse
import os
import subprocess
import tempfile
from pathlib import Path

from peers import ROOT, compile_files, peer

ROUNDS = 15
CALLS = {
    "nbody": "bench_nbody(1, 'sun', 10000)",
    "richards": "Richards().run(2)",
    "generators": "[sum(root) for root in [tree(range(10000))] * 10]",
}


def seconds(krait: str, folder: Path, call: str) -> float:
    program = f"import benchmark, timeit; print(min(timeit.repeat({call!r}, globals=vars(benchmark), number=1)))"
    environment = {**os.environ, "PYTHONPATH": str(ROOT / "tools/standin")}
    return float(subprocess.check_output([krait, "-B", "-c", program], cwd=folder, env=environment))


def best_times(krait: str, source: Path, call: str, versions: list[str]) -> list[float]:
    with tempfile.TemporaryDirectory() as scratch:
        folders = [Path(scratch, str(place)) for place in range(len(versions))]
        for version, folder in zip(versions, folders, strict=True):
            folder.mkdir()
            compile_files(peer(version), [(source, folder / "benchmark.pyc", source.name)])
        rounds = [[seconds(krait, folder, call) for folder in folders] for _ in range(ROUNDS)]
    return [min(column) for column in zip(*rounds, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("krait", type=os.path.abspath)
    parser.add_argument("pyperformance", type=Path)
    parser.add_argument("versions", nargs="*", default=["3.8", "3.15"])
    args = parser.parse_args()
    for name, call in CALLS.items():
        source = args.pyperformance / f"pyperformance/data-files/benchmarks/bm_{name}/run_benchmark.py"
        base, *others = best_times(args.krait, source, call, ["3.13", *args.versions])
        changes = (f"{each} {time / base - 1:+.1%}" for each, time in zip(args.versions, others, strict=True))
        print(f"{name}: {base * 1000:.1f} ms from 3.13;", ", ".join(changes), flush=True)


if __name__ == "__main__":
    main()
