"""Storage that grows at its end is not in memory several times over."""

import io

from support import run_python

GROWERS = {
    "bytearray": ("data = bytearray()", "data += piece", "data"),
    "array": ("import array; data = array.array('B')", "data.frombytes(piece)", "data"),
    "BytesIO": ("import io; data = io.BytesIO()", "data.write(piece)", "data.getvalue()"),
    "str": ("data = ''; piece = piece.decode()", "data += piece", "data"),
}


def test_a_buffer_grows_to_more_than_half_of_the_memory_limit():
    for name, (start, step, result) in GROWERS.items():
        program = f"piece = b'x' * 10_000\n{start}\nfor _ in range(4000): {step}\nprint(len({result}))"
        assert run_python("--max-memory=64M", "-c", program) == (0, "40000000\n", ""), name


def test_contents_that_a_stream_gave_out_do_not_change_with_it():
    stream = io.BytesIO()
    for _ in range(10):
        stream.write(b"a" * 10_000)
    first = stream.getvalue()
    stream.seek(0)
    stream.write(b"b")
    second = stream.getvalue()
    with stream.getbuffer() as view:
        third = stream.getvalue()
        view[0] = ord("c")
    assert (first, second, third) == (b"a" * 100_000, b"b" + b"a" * 99_999, second)
    assert stream.getvalue() == b"c" + b"a" * 99_999
