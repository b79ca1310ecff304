"""The time of an allocation, and the longest pause, while a number of objects stay alive:  collector.py COUNT...

Each round replaces live objects as well as making garbage, so that the old generation turns over once.
"""

import sys
from time import perf_counter

BATCH = 1000


class Node:
    def __init__(self, value: int, other: "Node | None") -> None:
        self.value, self.other = value, other


def measure(count: int) -> None:
    live = [Node(number, None) for number in range(count)]
    allocations = max(10 * count, 100_000_000)
    longest, start, at = 0.0, perf_counter(), 0
    for _ in range(allocations // BATCH):
        before = perf_counter()
        for number in range(BATCH // 10):
            chain = None
            for _ in range(9):
                chain = Node(number, chain)
            at = (at + 1) % count
            live[at] = Node(number, None)
        longest = max(longest, perf_counter() - before)
    each = (perf_counter() - start) / allocations
    print(f"{count:>12,} live objects: {each * 1e9:.1f} ns an allocation, longest pause {longest * 1e3:.0f} ms")


for argument in sys.argv[1:]:
    measure(int(argument))
