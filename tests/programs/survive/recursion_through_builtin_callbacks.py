"""Endless recursion that passes through builtins raises RecursionError, again and again."""

import functools
import re


def through_sorted(_):
    return sorted([1, 2], key=through_sorted)


def through_map(_):
    return list(map(through_map, [1]))


def through_reduce(*_):
    return functools.reduce(through_reduce, [1, 2])


def through_regex(_):
    return re.sub("a", through_regex, "a")


def through_eval(_):
    return eval("through_eval(0)")


for function in (through_sorted, through_map, through_reduce, through_regex, through_eval):
    caught = 0
    for _ in range(3):
        try:
            function(0)
        except RecursionError:
            caught += 1
    print(function.__name__, caught)
