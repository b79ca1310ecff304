"""Match positions from re.finditer over non-ASCII text are found without rescanning."""

# n: 120000
import re
import sys


def main(n):
    text = "naïve café 東京 42 " * (n // 4)
    checksum = 0
    for match in re.finditer(r"\w+", text):
        checksum += match.start() + match.end() + len(match.group())
    print(checksum)


main(int(sys.argv[1]))
