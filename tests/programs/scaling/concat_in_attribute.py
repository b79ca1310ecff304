"""Appending to a string held in an attribute or an item takes linear time, with += or with +."""

# n: 100000
import sys


class Page:
    text = ""


def main(n):
    page, parts = Page(), {"body": ""}
    for i in range(n):
        page.text += "word "
        parts["body"] = parts["body"] + "é" + str(i % 10)
    print(len(page.text), parts["body"].count("é7"))


main(int(sys.argv[1]))
