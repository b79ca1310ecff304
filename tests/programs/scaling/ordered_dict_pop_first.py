"""Finding and removing the oldest key of an OrderedDict takes constant time."""

# n: 150000
import sys
from collections import OrderedDict


def main(n):
    queue = OrderedDict((key, key * 2) for key in range(n))
    checksum = 0
    while len(queue) >= 2:
        checksum += queue.pop(next(iter(queue)))
        checksum += queue.popitem(last=False)[0]
    print(checksum)


main(int(sys.argv[1]))
