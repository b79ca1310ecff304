"""A function's first call does not cost its branches times its variables."""

# n: 2500
import sys


def main(n):
    body = "".join(f"    if flag:\n        v{i} = {i}\n" for i in range(n))
    space = {}
    exec(f"def fill(flag):\n{body}    return v{n - 1}", space)
    print(space["fill"](True))


main(int(sys.argv[1]))
