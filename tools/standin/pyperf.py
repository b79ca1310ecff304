"""The part of pyperf's interface that pyperformance's scripts call, timed in one process.

Each benchmark warms up, then runs for as long again; the mean is reported, so collector pauses count.
"""

import argparse
import os
import sys
from collections.abc import Callable, Coroutine
from time import perf_counter

SECONDS = float(os.environ.get("SPEED_SECONDS", "0.5"))


def python_implementation() -> str:
    return sys.implementation.name


def python_has_jit() -> bool:
    return False


def peak_kilobytes() -> str:
    with open("/proc/self/status") as status:
        return next(line.split()[1] for line in status if line.startswith("VmHWM"))


class Runner:
    def __init__(self, **_options: object) -> None:
        self.metadata: dict[str, object] = {}
        self.argparser = argparse.ArgumentParser()

    def parse_args(self) -> argparse.Namespace:
        return self.argparser.parse_args()

    def bench_time_func(self, name: str, timed: Callable[..., float], *args: object, **_options: object) -> None:
        loops = 1
        for _phase in ("warm up", "measure"):
            spent, done, start = 0.0, 0, perf_counter()
            while perf_counter() - start < SECONDS:
                took = timed(loops, *args)
                spent, done = spent + took, done + loops
                if took < SECONDS / 20:
                    loops *= 2
        print("RESULT", name, spent / done, peak_kilobytes(), flush=True)

    def bench_func(self, name: str, function: Callable[..., object], *args: object, **_options: object) -> None:
        def timed(loops: int) -> float:
            start = perf_counter()
            for _ in range(loops):
                function(*args)
            return perf_counter() - start

        self.bench_time_func(name, timed)

    def bench_async_func(
        self, name: str, function: Callable[..., Coroutine[object, object, object]], *args: object, **_options: object
    ) -> None:
        import asyncio

        self.bench_func(name, lambda: asyncio.run(function(*args)))
