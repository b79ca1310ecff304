"""Function calls: recursion, closures and keyword arguments."""

from collections.abc import Callable


def partitions(total: int, largest: int) -> int:
    if total == 0:
        return 1
    if total < 0 or largest == 0:
        return 0
    return partitions(total - largest, largest) + partitions(total, largest - 1)


def clamp(number: int, *, low: int = 0, high: int = 255) -> int:
    return low if number < low else high if number > high else number


def make_counter(step: int) -> Callable[[], int]:
    count = 0

    def advance() -> int:
        nonlocal count
        count += step
        return count

    return advance


def main() -> None:
    counter = make_counter(7)
    print(partitions(48, 48), sum(clamp(counter() % 400 - 50, high=300) for _ in range(1_000_000)))


main()
