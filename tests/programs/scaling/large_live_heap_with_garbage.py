"""Short-lived allocation does not get dearer as the live heap grows."""

# n: 70000
import sys


class Node:
    def __init__(self, value, following):
        self.value = value
        self.following = following


def main(n):
    live = None
    checksum = 0
    for i in range(n):
        live = Node(i, live)
        for j in range(3):
            checksum += Node([i, j], live).value[1]
    while live is not None:
        checksum += live.value
        live = live.following
    print(checksum)


main(int(sys.argv[1]))
