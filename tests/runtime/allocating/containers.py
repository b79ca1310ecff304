table = {str(i): [i] * 3 for i in range(20)}
for key in list(table)[::2]:
    del table[key]
table.update(extra=[0])
items = sorted(table.items(), key=lambda item: -item[1][0])
items[1:3] = items * 2
numbers = {*range(30)} - {3} | frozenset("ab")
first, *rest = (i / 3 for i in range(12))
assert (len(table), len(items), len(numbers), len(rest), items[0][0]) == (11, 31, 31, 11, "19")
assert repr([(1,), {2: {3}}]) == "[(1,), {2: {3}}]"
