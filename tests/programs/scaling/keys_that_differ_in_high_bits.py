"""Ints that differ only in their high bits, as packed identifiers do, fill a dict, a set or a cache in linear time."""

# n: 1000
import functools
import sys


def main(n):
    total = 0
    for shift in (32, 44, 47):
        keys = [i << shift for i in range(n)]
        table, members, cached = dict.fromkeys(keys, 1), set(keys), functools.cache(bool)
        total += sum(table[key] + (key in members) + cached(key) for key in keys)
    print(total)


main(int(sys.argv[1]))
