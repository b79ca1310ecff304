"""A bytearray refuses to change size while a view of it is open, and only then."""

import operator

data = bytearray(b"abcdefgh")
RESIZES = {
    "append": lambda: data.append(0),
    "extend": lambda: data.extend(bytes(100_000)),
    "pop": data.pop,
    "clear": data.clear,
    "delete": lambda: operator.delitem(data, slice(0, 4)),
    "repeat": lambda: operator.imul(data, 1000),
}

with memoryview(data) as view:
    for name, resize in RESIZES.items():
        try:
            resize()
        except BufferError:
            print(name, "BufferError")
    view[0] = ord("A")

data.extend(b"ij")
print(data)
try:
    view[0]
except ValueError:
    print("released view ValueError")
