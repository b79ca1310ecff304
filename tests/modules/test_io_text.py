"""TextIOWrapper's line ends, codecs and positions, and the streams in memory."""

from _io import BytesIO, StringIO, TextIOWrapper, UnsupportedOperation

from support import raises

MIXED = "a\nb\r\nc\rd"
LINES = {
    None: ["a\n", "b\n", "c\n", "d"],
    "": ["a\n", "b\r\n", "c\r", "d"],
    "\n": ["a\n", "b\r\n", "c\rd"],
    "\r": ["a\nb\r", "\nc\r", "d"],
    "\r\n": ["a\nb\r\n", "c\rd"],
}


def reader(data, chunk_size, encoding="utf-8", **options):
    stream = TextIOWrapper(BytesIO(data), encoding, **options)
    stream._CHUNK_SIZE = chunk_size
    return stream


def test_lines_are_the_same_wherever_a_chunk_ends():
    for newline, lines in LINES.items():
        for chunk_size in (1, 2, 4, 100):
            assert list(reader(MIXED.encode(), chunk_size, newline=newline)) == lines


def test_the_line_ends_that_were_seen_are_reported():
    stream = reader(MIXED.encode(), 100)
    assert stream.newlines is None
    stream.read()
    assert stream.newlines == ("\r", "\n", "\r\n")


def test_writing_translates_only_line_feeds():
    stream = TextIOWrapper(BytesIO(), "latin-1", newline="\r\n")
    assert stream.write("é\n\r") == 3
    assert stream.detach().getvalue() == b"\xe9\r\n\r"


def test_every_position_can_be_returned_to():
    text = "é\r\n€x\r🐍\n"
    for encoding in ("utf-8", "utf-16"):
        for chunk_size in (1, 3, 100):
            stream = reader(text.encode(encoding), chunk_size, encoding)
            positions = [(stream.tell(), stream.read(1)) for _ in range(7)]
            for index, (position, _) in enumerate(positions):
                stream.seek(position)
                assert stream.read() == "é\n€x\n🐍\n"[index:]


def test_a_plain_position_is_a_byte_offset():
    stream = reader("é€\nrest".encode(), 100)
    stream.readline()
    assert stream.tell() == 6


def test_tell_is_refused_while_iterating():
    stream = reader(b"a\nb\n", 100)
    next(stream)
    with raises(OSError, "telling position disabled by next() call"):
        stream.tell()


def test_a_byte_order_mark_is_written_once():
    data = BytesIO()
    for word in ("one", "two"):
        stream = TextIOWrapper(data, "utf-16")
        stream.write(word)
        stream.detach()
    assert data.getvalue() == "onetwo".encode("utf-16")


def test_a_file_that_ends_inside_a_character_is_an_error():
    with raises(UnicodeDecodeError, "unexpected end of data"):
        list(reader(b"a\xe2\x82", 2))
    assert reader(b"a\xe2\x82", 2, errors="replace").readline() == "a\ufffd"


def test_a_surrogate_is_not_written_as_it_is():
    with raises(UnicodeEncodeError, "surrogates not allowed"):
        TextIOWrapper(BytesIO(), "utf-8").write("\udc80")


def test_the_codec_can_change_only_before_reading():
    stream = reader(b"\xe9\n\xe9", 100)
    stream.reconfigure(encoding="latin-1")
    assert stream.readline() == "é\n"
    with raises(UnsupportedOperation, "after the first read"):
        stream.reconfigure(encoding="ascii")


def test_string_io_overwrites_characters_of_any_width():
    stream = StringIO("abcdef")
    stream.seek(2)
    stream.write("🐍é")
    stream.seek(8)
    stream.write("z")
    assert stream.getvalue() == "ab🐍éef\0\0z"
    assert (stream.truncate(3), stream.seek(1), stream.read()) == (3, 1, "b🐍")


def test_string_io_finds_the_same_lines():
    for newline in (None, "", "\n"):
        assert list(StringIO(MIXED, newline)) == LINES[newline]
    assert list(StringIO("é\nb", "\r\n")) == ["é\r\n", "b"]


def test_bytes_io_never_changes_the_bytes_it_was_given():
    original = bytes(range(4))
    stream = BytesIO(original)
    stream.write(b"x")
    assert (original, stream.getvalue()) == (b"\0\1\2\3", b"x\1\2\3")


def test_bytes_io_fills_a_gap_with_zeros_after_truncating():
    stream = BytesIO()
    stream.write(b"abcd")
    stream.truncate(1)
    stream.write(b"e")
    assert stream.getvalue() == b"a\0\0\0e"


def test_a_view_of_bytes_io_holds_it_still():
    stream = BytesIO(b"abc")
    with stream.getbuffer() as view:
        view[0] = ord("x")
        with raises(BufferError):
            stream.write(b"more")
    assert stream.read() == b"xbc"
