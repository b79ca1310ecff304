"""str.find from a moving position in non-ASCII text does not rescan the start."""

# n: 500000
import sys


def main(n):
    text = "größe→1;" * n
    checksum = 0
    position = text.find(";")
    while position >= 0:
        checksum += position
        position = text.find(";", position + 1)
    print(checksum)


main(int(sys.argv[1]))
