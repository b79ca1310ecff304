"""Resizing after a dropped memoryview does not scan the whole call stack each time."""

# n: 1500
import sys


def encode(data, depth):
    last = memoryview(data)[-1]
    data.append((last + depth) % 256)
    return depth and encode(data, depth - 1) + last


sys.setrecursionlimit(10**6)
print(encode(bytearray(b"x"), int(sys.argv[1])))
