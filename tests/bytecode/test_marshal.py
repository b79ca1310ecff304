"""marshal: round trips, shared parts, and damaged data."""

import marshal

from support import raises

VALUES = [
    None,
    True,
    ...,
    StopIteration,
    0,
    -(2**31),
    2**31,
    -(10**40),
    1.5,
    1e300,
    2 - 3j,
    b"\0",
    "é\ud800",
    "x" * 300,
]
VALUES += [(), (1, ("a",)), [[], {1: {2}}], frozenset("ab")]


def test_every_version_round_trips():
    for version in range(marshal.version + 1):
        assert marshal.loads(marshal.dumps(VALUES, version)) == VALUES


def test_known_bytes():
    assert marshal.dumps([1, 2**31, "é", None], 2) == b"[\4\0\0\0i\1\0\0\0l\3\0\0\0\0\0\0\0\2\0u\2\0\0\0\xc3\xa9N"


def test_shared_and_recursive_parts_keep_their_identity():
    shared = []
    shared.append((shared,))
    first, second = marshal.loads(marshal.dumps([shared, shared]))
    assert first is second is first[0][0]


def test_code_round_trips_and_can_be_refused():
    code = compile("def f(x): return lambda: x in {1, 2}", "<test>", "exec")
    assert marshal.loads(marshal.dumps(code)) == code
    with raises(ValueError, "disallowed"):
        marshal.loads(marshal.dumps([code]), allow_code=False)
    with raises(ValueError, "disallowed"):
        marshal.dumps([code], allow_code=False)


def test_unmarshallable_values():
    for value in (object(), type("Number", (int,), {})(), len):
        with raises(ValueError, "unmarshallable object"):
            marshal.dumps(value)


def test_truncated_data():
    data = marshal.dumps((1, "ab", [2.0, 10**20]))
    for size in range(len(data)):
        with raises(EOFError):
            marshal.loads(data[:size])


def test_damaged_data():
    for data in (b"?", b"r\1\0\0\0", b"(\xff\xff\xff\xff", b"l\1\0\0\0\0\0", b"l\1\0\0\0\xff\xff"):
        with raises(ValueError, "bad marshal data"):
            marshal.loads(data)


def test_load_reads_no_further_than_the_value():
    from _io import BytesIO

    file = BytesIO(marshal.dumps([(1, 2), "a"]) + marshal.dumps(2) + b"rest")
    assert (marshal.load(file), marshal.load(file), file.read()) == ([(1, 2), "a"], 2, b"rest")
