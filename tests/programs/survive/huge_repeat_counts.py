"""Sizes that overflow a machine word are refused, and empty results stay empty."""

import operator

SEQUENCES = ("abcd", "€€€€", b"abcd", [1, 2, 3, 4], (1, 2, 3, 4))
COUNTS = (2**59, 2**61, 2**62 + 1, 2**63 - 1, 2**64 + 1, -(2**62))


def outcome(action):
    try:
        return len(action())
    except (MemoryError, OverflowError):
        return "refused"


for sequence in SEQUENCES:
    results = [outcome(lambda: sequence * count) for count in COUNTS]
    print(type(sequence).__name__, *results, outcome(lambda: sequence[:0] * 2**62))

for mutable in (list, bytearray):
    results = [outcome(lambda: operator.imul(mutable(b"abcd"), count)) for count in COUNTS]
    print(mutable.__name__, "in place", *results)

print("ljust", outcome(lambda: "a".ljust(2**62, "€")))
print("zfill", outcome(lambda: "1".zfill(2**63 - 1)))
print("bytes", outcome(lambda: bytes(2**62)))
print("range", outcome(lambda: list(range(2**61))))
print("to_bytes", outcome(lambda: (1).to_bytes(2**62, "big")))
print("shift", outcome(lambda: hex(1 << 2**62)), 0 << 2**62, 1 >> 2**62)
