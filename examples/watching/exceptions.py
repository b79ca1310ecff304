"""An exception ends frames until one handles it."""


def divide(total, parts):
    return total // parts


def share(total, parts):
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
        print("caught " + type(error).__name__)
