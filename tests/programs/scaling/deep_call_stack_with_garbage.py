"""Allocation under N live call frames does not rescan all of them at every collection."""

# n: 80000
import sys


def descend(depth):
    size = len([depth] * 100)
    if depth == 0:
        return size
    return descend(depth - 1) + size + len([depth] * 100)


def main(n):
    sys.setrecursionlimit(n + 1000)
    print(descend(n))


main(int(sys.argv[1]))
