"""A string that is not ASCII can be indexed and searched anywhere while it grows, as a decompressor does."""

# n: 100000
import sys


def main(n):
    text, earlier, total = "aé€😀", [], 0
    for i in range(n):
        text += text[i * 7919 % len(text)] + "aé€😀"[i % 4]
        total += text.find("€", len(text) // 2)
        if i % (n // 10) == 0:
            earlier.append(text)
    print(total, [ord((old + "x")[len(old) // 3]) + old.rfind("é", 0, len(old) // 2) for old in earlier])


main(int(sys.argv[1]))
