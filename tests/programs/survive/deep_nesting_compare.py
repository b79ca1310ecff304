"""Comparing very deep or cyclic containers gives the right answer or RecursionError."""

import operator


def nest(wrap, leaf):
    for _ in range(100_000):
        leaf = wrap(leaf)
    return leaf


def check(name, compare, left, right):
    try:
        assert compare(left, right)
    except RecursionError:
        pass
    print(name, "survived")


check("list ==", operator.eq, nest(lambda x: [x], 1), nest(lambda x: [x], 1))
check("tuple <", operator.lt, nest(lambda x: (x,), 1), nest(lambda x: (x,), 2))
check("dict !=", operator.ne, nest(lambda x: {0: x}, 1), nest(lambda x: {0: x}, 2))

first, second = [], []
first.append(first)
second.append(second)
check("cycle ==", operator.eq, first, second)
print(first == first, first in first)
