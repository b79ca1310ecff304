"""A short tour of generators, closures and exceptions."""

from collections.abc import Callable, Generator, Iterator
from itertools import islice


def fibonacci() -> Iterator[int]:
    a, b = 0, 1
    while True:
        yield a
        a, b = b, a + b


def running_mean() -> Generator[float, float]:
    total, count = 0.0, 0
    try:
        while True:
            total += yield total / max(count, 1)
            count += 1
    finally:
        print(f"  closed after {count} values")


def account(balance: int) -> Callable[[int], int]:
    def withdraw(amount: int) -> int:
        nonlocal balance
        if amount > balance:
            raise ValueError(f"only {balance} left")
        balance -= amount
        return balance

    return withdraw


def main() -> None:
    print("Generators")
    print("  the first Fibonacci numbers:", *islice(fibonacci(), 10))
    print("  the 200th:", next(islice(fibonacci(), 200, None)))
    mean = running_mean()
    next(mean)
    print("  running means of 2, 4 and 9:", [mean.send(value) for value in (2, 4, 9)])
    mean.close()

    print("Closures")
    withdraw = account(100)
    print("  100 less 30, then less 45:", withdraw(30), withdraw(45))

    print("Exceptions")
    try:
        try:
            withdraw(60)
        except ValueError as error:
            raise RuntimeError("payment failed") from error
    except RuntimeError as error:
        print(f"  {error!r}, caused by {error.__cause__!r}")

    try:
        raise ExceptionGroup("checks", [KeyError("name"), TypeError("age"), KeyError("city")])
    except* KeyError as group:
        print("  missing:", *group.exceptions)
    except* TypeError as group:
        print("  of the wrong type:", *group.exceptions)


if __name__ == "__main__":
    main()
