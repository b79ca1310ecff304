"""Generators that nest without end raise RecursionError and run all their finally blocks."""

open_blocks = 0


def delegating():
    global open_blocks
    open_blocks += 1
    try:
        yield from delegating()
    finally:
        open_blocks -= 1


def looping():
    for item in looping():
        yield item


def summing():
    yield sum(summing())


for function in (delegating, looping, summing):
    try:
        next(function())
    except RecursionError:
        print(function.__name__, "RecursionError")
print("open blocks:", open_blocks)
