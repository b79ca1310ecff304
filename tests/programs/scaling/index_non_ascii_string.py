"""Indexing a non-ASCII string forwards, backwards and at random takes constant time."""

# n: 200000
import sys


def main(n):
    text = "aé€😀z" * (n // 5)
    size = len(text)
    checksum = 0
    for i in range(size):
        checksum += ord(text[i]) + ord(text[-1 - i]) + ord(text[i * 7919 % size])
    print(checksum)


main(int(sys.argv[1]))
