"""Passing a few items up a chain of N delegating generators takes time linear in N."""

# n: 50000
import sys


def delegate(depth):
    if depth == 0:
        yield from range(20)
        return 0
    levels = yield from delegate(depth - 1)
    return levels + 1


def chain(depth):
    levels = yield from delegate(depth)
    yield levels


def main(n):
    sys.setrecursionlimit(n + 1000)
    print(sum(chain(n)))


main(int(sys.argv[1]))
