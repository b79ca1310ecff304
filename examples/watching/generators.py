"""A generator is a frame that can be put aside and picked up again."""

from collections.abc import Generator


def running_total(start: int) -> "Generator[int, int]":
    total = start
    while True:
        total += yield total


account = running_total(100)  # makes the generator; the body has not run
print(next(account))  # runs as far as the yield, and parks there
print(account.send(20))  # 20 becomes the value of that yield
print(account.send(-5))
