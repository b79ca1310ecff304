"""Hashing deep tuples succeeds or raises RecursionError; a self-hashing key raises it."""

nested = ()
for _ in range(50_000):
    nested = (nested,)
try:
    assert {nested: "found"}[nested] == "found"
except RecursionError:
    pass
print("deep tuple survived")


class HashesItself:
    def __hash__(self):
        return hash((1, (2, self)))


for use in (hash, lambda key: {key}, lambda key: {key: 1}):
    try:
        use(HashesItself())
    except RecursionError:
        print("RecursionError")
