"""Generators: a chain of stages, delegation with yield from, and values sent in."""

from collections.abc import Generator, Iterable, Iterator


def leaves(low: int, high: int) -> Iterator[int]:
    if high - low <= 8:
        yield from range(low, high)
    else:
        yield from leaves(low, (low + high) // 2)
        yield from leaves((low + high) // 2, high)


def pairs(numbers: Iterable[int]) -> Iterator[tuple[int, int]]:
    previous = 0
    for number in numbers:
        yield previous, number
        previous = number


def running_maximum() -> Generator[int, int]:
    largest = 0
    while True:
        largest = max(largest, (yield largest))


def main() -> None:
    tracker = running_maximum()
    next(tracker)
    products = (a * b % 100_003 for a, b in pairs(leaves(0, 600_000)) if b % 3)
    print(sum(tracker.send(product) for product in products))


main()
