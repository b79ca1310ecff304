"""A dict stays consistent when a key's __eq__ clears or regrows it during a lookup."""

table = {}
pending = []


class Key:
    def __hash__(self):
        return 7

    def __eq__(self, other):
        if pending:
            pending.pop()()
        return False


def regrow():
    table.update(dict.fromkeys(range(100, 2100)))


ACTIONS = {
    "get": lambda: table.get(Key(), "absent"),
    "in": lambda: Key() in table,
    "pop": lambda: table.pop(Key(), "absent"),
    "setdefault": lambda: table.setdefault(Key(), "added"),
    "update": lambda: table.update({Key(): "added"}),
}

for change in (table.clear, regrow):
    for name, action in ACTIONS.items():
        table.clear()
        table.update((Key(), "old") for _ in range(4))
        pending.append(change)
        result = action()
        consistent = len(list(table)) == len(table) and all(key in table for key in table)
        print(change.__name__, name, result, consistent)
