"""Pattern matching."""


def describe(value):
    match value:
        case [first, *_, last]:
            return first + last
        case {"key": found, **others}:
            return found, others
        case complex(real=0) | int(1):
            return "unit"
        case None:
            return "nothing"


assert list(map(describe, [(1, 2, 3), {"key": 1, 2: 3}, 1j, 1, None, 5])) == [
    4,
    (1, {2: 3}),
    "unit",
    "unit",
    "nothing",
    None,
]
print("ok")
