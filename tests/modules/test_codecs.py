"""The registries of codecs and of error handlers, and what the codecs do with a handler's answer."""

import codecs

from support import raises


def handled_by(handler):
    codecs.register_error("test.handler", handler)
    return "test.handler"


class registered:
    """Within the block, the codec "test_codec" has these functions. `asked` lists the names that were searched for."""

    def __init__(self, encode=None, decode=None):
        self.codec = codecs.CodecInfo(encode, decode, name="test_codec")
        self.asked = []

    def __call__(self, name):
        self.asked.append(name)
        return self.codec if name == "test_codec" else None

    def __enter__(self):
        codecs.register(self)
        return self

    def __exit__(self, *exception):
        codecs.unregister(self)


def test_names_are_normalized_and_answers_are_remembered():
    with registered() as search:
        assert codecs.lookup("Test Codec") is codecs.lookup("TEST-codec") is search.codec
        assert search.asked == ["test_codec"]
    with raises(LookupError, "unknown encoding: test_codec"):
        codecs.lookup("test_codec")


def test_a_name_must_be_plain_text():
    with raises(ValueError, "embedded null character"):
        codecs.lookup("utf-8\0")
    with raises(UnicodeEncodeError, "surrogates not allowed"):
        codecs.lookup("\ud800")


def test_the_methods_of_str_and_bytes_take_only_text_encodings():
    assert codecs.encode(b"a", "hex") == b"61"
    with raises(LookupError, "'hex' is not a text encoding; use codecs.decode()"):
        b"61".decode("hex")
    with registered(lambda text, errors="strict": (text, 1), lambda data, errors="strict": (7, 1)):
        with raises(TypeError, "'test_codec' encoder returned 'str' instead of 'bytes'"):
            "a".encode("test_codec")
        with raises(TypeError, "'test_codec' decoder returned 'int' instead of 'str'"):
            b"a".decode("test_codec")


def test_an_error_from_a_codec_names_it_in_a_note():
    with registered(lambda text, errors="strict": 1 / 0), raises(ZeroDivisionError) as caught:
        "a".encode("test_codec")
    assert caught.value.__notes__ == ["encoding with 'test_codec' codec failed"]


def test_standard_handlers_for_encoding():
    expected = {
        "ignore": b"ab",
        "replace": b"a??b",
        "backslashreplace": b"a\\xe9\\U0001f600b",
        "xmlcharrefreplace": b"a&#233;&#128512;b",
        "namereplace": b"a\\N{LATIN SMALL LETTER E WITH ACUTE}\\N{GRINNING FACE}b",
    }
    for name, data in expected.items():
        assert "aé😀b".encode("ascii", name) == "aé😀b".encode("ascii", handled_by(codecs.lookup_error(name))) == data


def test_standard_handlers_for_decoding():
    expected = {
        "ignore": "ab",
        "replace": "a\ufffdb",
        "backslashreplace": "a\\xe2\\x82b",
        "surrogateescape": "a\udce2\udc82b",
    }
    for name, text in expected.items():
        assert b"a\xe2\x82b".decode("utf-8", name) == text
        assert b"a\xe2\x82b".decode("utf-8", handled_by(codecs.lookup_error(name))) == text


def test_surrogateescape_restores_any_bytes_but_never_makes_ascii():
    data = bytes(range(256)) + b"\xed\xa0\x80\xc3\xa9"
    for encoding in "utf-8", "ascii", "cp1252":
        assert data.decode(encoding, "surrogateescape").encode(encoding, "surrogateescape") == data
    with raises(UnicodeEncodeError, "'\\udc2f' in position 1"):
        "\udc80\udc2f".encode("utf-8", "surrogateescape")


def test_surrogatepass_keeps_a_pair_apart_where_the_encoding_can():
    pair = "\ud83d\ude00"
    assert pair.encode("utf-8", "surrogatepass") == b"\xed\xa0\xbd\xed\xb8\x80"
    for encoding, result in ("utf-8", pair), ("utf-32", pair), ("utf-16", "😀"):
        assert pair.encode(encoding, "surrogatepass").decode(encoding, "surrogatepass") == result


def test_an_unknown_handler_matters_only_at_an_error():
    assert "a".encode("ascii", "absent") == b"a"
    with raises(LookupError, "unknown error handler name 'absent'"):
        "é".encode("ascii", "absent")


def test_a_handler_chooses_where_to_go_on():
    assert "€€abc".encode("ascii", handled_by(lambda error: ("?", error.start + 1))) == b"??abc"
    assert "€€abc".encode("ascii", handled_by(lambda error: (b"\xff", -1))) == b"\xffc"
    assert b"\xffabc".decode("ascii", handled_by(lambda error: ("€", -2))) == "€bc"


def test_a_handler_may_not_go_outside_the_input():
    for position in 3, -3:
        with raises(IndexError, "from error handler out of bounds"):
            "a€".encode("ascii", handled_by(lambda error: ("", position)))
        with raises(IndexError, "from error handler out of bounds"):
            b"a\xff".decode("ascii", handled_by(lambda error: ("", position)))


def test_a_handler_must_answer_with_a_replacement_and_a_position():
    for answer in None, ("",), (1, 1), ["", 1]:
        with raises(TypeError, "encoding error handler must return (str/bytes, int) tuple"):
            "€".encode("ascii", handled_by(lambda error: answer))
    with raises(TypeError, "decoding error handler must return (str, int) tuple"):
        b"\xff".decode("ascii", handled_by(lambda error: (b"", 1)))


def test_a_replacement_must_suit_the_encoding():
    with raises(UnicodeEncodeError, "'\\u20ac' in position 0"):
        "€".encode("ascii", handled_by(lambda error: ("é", 1)))
    with raises(UnicodeEncodeError, "surrogates not allowed"):
        "\ud800".encode("utf-16-le", handled_by(lambda error: (b"odd", 1)))
    assert "Ā".encode("cp037", handled_by(lambda error: ("a", 1))) == b"\x81"


def test_a_decoder_goes_on_in_the_input_that_its_handler_leaves():
    def replace_input(error):
        error.object = "longer than before".encode(encoding)
        return "<", 0

    for encoding in "ascii", "utf-8", "utf-7", "utf-16-le", "utf-32-be":
        assert b"\xff".decode(encoding, handled_by(replace_input)) == "<longer than before"
