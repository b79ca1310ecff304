"""Two functions share a variable through a cell, which outlives the call that made it."""

from collections.abc import Callable


def open_account(balance: int) -> "tuple[Callable[[int], None], Callable[[], int]]":
    def deposit(amount: int) -> None:
        nonlocal balance
        balance += amount

    def read() -> int:
        return balance

    return deposit, read


deposit, read = open_account(10)  # that frame is gone now, but not its cell
deposit(5)
print(read())

_, read_other = open_account(0)  # another call makes another cell
print(read_other())
