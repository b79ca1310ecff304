"""Draining a list with pop, pushing back at every size, takes amortised constant time."""

# n: 600000
import sys


def main(n):
    stack = list(range(n))
    checksum = 0
    while stack:
        stack.append(stack.pop() + 1)
        checksum += stack.pop()
    print(checksum)


main(int(sys.argv[1]))
