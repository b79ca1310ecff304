"""Iterators over a list, dict or set stay safe when the container changes under them."""

items = list(range(10))
for item in items:
    items.remove(item)
print(items)

items = list(range(1000))
backwards = reversed(items)
next(backwards)
items.clear()
print(list(backwards))

for view in (dict.keys, dict.values, dict.items):
    for change in (dict.clear, lambda table: table.update(dict.fromkeys(range(5000)))):
        table = dict.fromkeys(range(100))
        try:
            for _ in view(table):
                change(table)
        except RuntimeError:
            print(view.__name__, "RuntimeError", len(table))

members = set(range(100))
try:
    for member in members:
        members.update(range(5000))
except RuntimeError:
    print("set RuntimeError", len(members))
