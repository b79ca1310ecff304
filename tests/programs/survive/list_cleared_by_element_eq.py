"""List searches and comparisons notice that an element's __eq__ emptied the list."""

import gc

items = []


class Clears:
    def __eq__(self, other):
        items.clear()
        gc.collect()
        return False


ACTIONS = {
    "in": lambda: 1 in items,
    "count": lambda: items.count(1),
    "index": lambda: items.index(1),
    "remove": lambda: items.remove(1),
    "==": lambda: items == [1] * 1000,
}

for name, action in ACTIONS.items():
    items[:] = [Clears() for _ in range(1000)]
    try:
        result = action()
    except ValueError:
        result = "ValueError"
    print(name, result, len(items))
