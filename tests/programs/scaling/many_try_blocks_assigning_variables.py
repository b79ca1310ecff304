"""A function's first call takes time in proportion to its try statements, each of which binds a variable."""

# n: 80
import sys


def main(n):
    body = "".join(f"    try:\n        v{i} = read()\n    except KeyError:\n        pass\n" for i in range(n))
    space = {}
    exec(f"def load(read):\n{body}    return v{n - 1}", space)
    print(space["load"](int))


main(int(sys.argv[1]))
