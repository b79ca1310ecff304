"""Exception groups."""

caught = []
try:
    try:
        raise ExceptionGroup("both", [KeyError(), OSError()])
    except* KeyError as group:
        caught += group.exceptions
except ExceptionGroup as group:
    caught += group.exceptions
assert list(map(type, caught)) == [KeyError, OSError]
print("ok")
