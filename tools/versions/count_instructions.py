#!/usr/bin/env python3
"""Count the machine instructions that three benchmarks take on Krait, as each version's bytecode. Needs valgrind.

    tools/versions/count_instructions.py KRAIT PYPERFORMANCE [VERSION...]

PYPERFORMANCE is a checkout of github.com/python/pyperformance. Start-up and imports are taken off each count.
"""

import argparse
import os
import re
import subprocess
import tempfile
from pathlib import Path

from peers import ROOT, compile_files, peer

CALLS = {
    "nbody": "bench_nbody(1, 'sun', 10000)",
    "richards": "Richards().run(2)",
    "generators": "[sum(root) for root in [tree(range(10000))] * 10]",
}


def instructions(krait: str, folder: Path, program: str) -> int:
    command = ["valgrind", "--tool=cachegrind", "--cache-sim=no", "--cachegrind-out-file=/dev/null"]
    environment = {**os.environ, "PYTHONPATH": str(ROOT / "tools/standin"), "PYTHONHASHSEED": "0"}
    report = subprocess.run(
        [*command, krait, "-B", "-c", program], cwd=folder, env=environment, capture_output=True, text=True, check=True
    )
    return int(re.findall(r"I +refs: +([\d,]+)", report.stderr)[0].replace(",", ""))


def measure(krait: str, source: Path, call: str, version: str) -> int:
    with tempfile.TemporaryDirectory() as scratch:
        folder, start = Path(scratch), "from benchmark import *"
        compile_files(peer(version), [(source, folder / "benchmark.pyc", source.name)])
        return instructions(krait, folder, f"{start}; {call}") - instructions(krait, folder, start)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("krait", type=os.path.abspath)
    parser.add_argument("pyperformance", type=Path)
    parser.add_argument("versions", nargs="*", default=["3.8", "3.15"])
    args = parser.parse_args()
    for name, call in CALLS.items():
        source = args.pyperformance / f"pyperformance/data-files/benchmarks/bm_{name}/run_benchmark.py"
        base = measure(args.krait, source, call, "3.13")
        changes = (f"{each} {measure(args.krait, source, call, each) / base - 1:+.1%}" for each in args.versions)
        print(f"{name}: {base:,} from 3.13;", ", ".join(changes), flush=True)


if __name__ == "__main__":
    main()
