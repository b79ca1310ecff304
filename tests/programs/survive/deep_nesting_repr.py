"""The repr of very deep containers succeeds or raises RecursionError; cycles print as dots."""

WRAPPERS = {
    "list": lambda inner: [inner],
    "tuple": lambda inner: (inner,),
    "dict": lambda inner: {"key": inner},
    "exception": lambda inner: ValueError(inner),
}

for name, wrap in WRAPPERS.items():
    nested = None
    for _ in range(100_000):
        nested = wrap(nested)
    try:
        assert "None" in repr(nested)
    except RecursionError:
        pass
    print(name, "survived")

cycle = []
cycle.append({"self": cycle, "pair": (cycle, 1)})
print(cycle)
