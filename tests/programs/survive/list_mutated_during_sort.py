"""A list changed by its own sort keys or comparisons stays a sound list."""

import gc


class Meddler:
    def __init__(self, value, meddle):
        self.value = value
        self.meddle = meddle

    def __lt__(self, other):
        self.meddle()
        return self.value < other.value


def fail():
    raise KeyError


items = []
MEDDLING = {
    "append": lambda: items.append(Meddler(0, list)),
    "clear": items.clear,
    "reverse": items.reverse,
    "raise": fail,
}

for name, meddle in MEDDLING.items():
    items[:] = [Meddler(i * 37 % 101, meddle) for i in range(101)]
    try:
        items.sort()
    except (ValueError, IndexError, KeyError):
        pass
    gc.collect()
    print(name, all(0 <= item.value < 101 for item in items))

numbers = list(range(100))
try:
    numbers.sort(key=lambda number: numbers.clear() or -number)
except ValueError:
    pass
print("key", all(0 <= number < 100 for number in numbers))
