"""Values held only by a builtin at work outlive collections run from its callbacks."""

import functools
import gc
import re


def fresh(value):
    """Collect, overwrite whatever was freed, and return a new string."""
    gc.collect()
    for i in range(200):
        ["<%s>" % -i]
    return "<%s>" % value


def fresh_items():
    return map(fresh, range(8))


print(sorted(range(8, 0, -1), key=fresh))
print("".join(fresh_items()))
print(tuple(zip(fresh_items(), fresh_items()))[::7])
print(list(dict.fromkeys(fresh_items())))
print(sorted(set(fresh_items())))
print(max(fresh_items(), key=fresh))
print(functools.reduce(lambda left, right: fresh(left + right), fresh_items()))
print(re.sub(r"\d", lambda match: fresh(match.group()), "a1b2c3"))
print(*fresh_items())
