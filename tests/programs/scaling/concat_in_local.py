"""Appending to a string held in a local variable takes linear time."""

# n: 1000000
import sys


def main(n):
    words = ("alpha ", "beta ", "gamma ")
    text = ""
    for i in range(n):
        text += words[i % 3]
    print(len(text), text.count("beta"))


main(int(sys.argv[1]))
