"""An exception ends frame after frame, running each finally block, until a handler wants it."""


def divide(total: int, parts: int) -> int:
    return total // parts


def share(total: int, parts: int) -> int:
    try:
        return divide(total, parts)
    finally:
        print("tidying up")


for parts in (3, 0):
    try:
        print(share(12, parts))
    except KeyError:
        print("not this one")
    except ZeroDivisionError as error:
        print("caught", type(error).__name__)
