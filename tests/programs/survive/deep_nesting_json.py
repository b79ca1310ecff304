"""JSON of very deep data succeeds or raises RecursionError, and endless data is refused."""

import json

DEPTH = 100_000


def survive(name, action):
    try:
        action()
    except RecursionError:
        pass
    print(name, "survived")


nested = []
for _ in range(DEPTH):
    nested = [nested]
survive("dumps", lambda: json.dumps(nested))
survive("loads array", lambda: json.loads("[" * DEPTH + "]" * DEPTH))
survive("loads object", lambda: json.loads('{"a":' * DEPTH + "1" + "}" * DEPTH))

cycle = []
cycle.append(cycle)
for options in ({}, {"check_circular": False}):
    try:
        json.dumps(cycle, **options)
    except (ValueError, RecursionError) as error:
        print(type(error).__name__)
