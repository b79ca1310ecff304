"""Assignment expressions, positional-only parameters, and continue in finally."""


def keep_going(items, /, **named):
    while (item := items.pop()) is not None:
        try:
            raise KeyError
        finally:
            named[item] = f"{item=}"
            continue
    return named


assert keep_going([None, "a"], items=1) == {"items": 1, "a": "item='a'"}
print("ok")
