"""List bounds are checked after __index__ has run, since it may shrink the list."""

import operator

items = []


class Shrinks:
    def __index__(self):
        del items[2:]
        return 900


ACTIONS = {
    "get": lambda: items[Shrinks()],
    "set": lambda: operator.setitem(items, Shrinks(), 7),
    "delete": lambda: operator.delitem(items, Shrinks()),
    "pop": lambda: items.pop(Shrinks()),
    "insert": lambda: items.insert(Shrinks(), 7),
    "slice": lambda: items[: Shrinks()],
    "stepped slice": lambda: items[Shrinks() :: -1],
    "delete slice": lambda: operator.delitem(items, slice(1, Shrinks())),
    "repeat": lambda: len(items * Shrinks()),
}

for name, action in ACTIONS.items():
    items[:] = range(1000)
    try:
        result = action()
    except IndexError:
        result = "IndexError"
    print(name, result, items)
