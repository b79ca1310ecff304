"""A dict used as a sliding window is not slowed by its deleted entries."""

# n: 400000
import sys


def main(n):
    width = n // 10
    window = {key: key for key in range(width)}
    checksum = 0
    for key in range(width, width + n):
        window[key] = key
        checksum += window.pop(key - width)
    print(checksum, len(window))


main(int(sys.argv[1]))
