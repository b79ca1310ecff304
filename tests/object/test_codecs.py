"""The native codecs: what they write, and where and why they refuse their input."""

import _codecs

from support import raises, warns

SAMPLE = "aé€😀"
ENCODED = {
    "utf-8": b"a\xc3\xa9\xe2\x82\xac\xf0\x9f\x98\x80",
    "utf-8-sig": b"\xef\xbb\xbfa\xc3\xa9\xe2\x82\xac\xf0\x9f\x98\x80",
    "utf-16-le": b"a\0\xe9\0\xac\x20\x3d\xd8\0\xde",
    "utf-16-be": b"\0a\0\xe9\x20\xac\xd8\x3d\xde\0",
    "utf-32-le": b"a\0\0\0\xe9\0\0\0\xac\x20\0\0\0\xf6\x01\0",
    "utf-32-be": b"\0\0\0a\0\0\0\xe9\0\0\x20\xac\0\x01\xf6\0",
    "utf-7": b"a+AOkgrNg93gA-",
    "unicode_escape": b"a\\xe9\\u20ac\\U0001f600",
    "raw_unicode_escape": b"a\xe9\\u20ac\\U0001f600",
}


def decode_error(data, encoding):
    with raises(UnicodeDecodeError) as caught:
        data.decode(encoding)
    return caught.value.start, caught.value.end, caught.value.reason


def encode_error(text, encoding):
    with raises(UnicodeEncodeError) as caught:
        text.encode(encoding)
    return caught.value.start, caught.value.end, caught.value.reason


def test_characters_of_every_width_go_both_ways():
    for encoding, data in ENCODED.items():
        assert SAMPLE.encode(encoding) == data, encoding
        assert data.decode(encoding) == str(bytearray(data), encoding) == str(memoryview(data), encoding) == SAMPLE


def test_input_may_be_cut_anywhere():
    for encoding, data in ENCODED.items():
        decoder = _codecs.lookup(encoding).incrementaldecoder()
        pieces = [decoder.decode(bytes([byte])) for byte in data]
        assert "".join(pieces) + decoder.decode(b"", True) == SAMPLE, encoding


def test_utf8_changes_width_at_the_right_characters():
    edges = "\x7f\x80\u07ff\u0800\ud7ff\ue000\uffff\U00010000\U0010ffff"
    assert [len(character.encode()) for character in edges] == [1, 2, 2, 3, 3, 3, 3, 4, 4]
    assert edges.encode().decode() == edges


def test_utf8_refuses_overlong_forms_surrogates_and_numbers_past_unicode():
    for data in b"\xc0\x80", b"\xc1\xbf", b"\xf5\x80\x80\x80", b"\x80":
        assert decode_error(data, "utf-8") == (0, 1, "invalid start byte")
    for data in b"\xe0\x9f\xbf", b"\xf0\x8f\xbf\xbf", b"\xed\xa0\x80", b"\xf4\x90\x80\x80":
        assert decode_error(data, "utf-8") == (0, 1, "invalid continuation byte")


def test_utf8_blames_the_longest_start_of_a_sequence():
    assert decode_error(b"a\xf0\x9f\x98b", "utf-8") == (1, 4, "invalid continuation byte")
    assert decode_error(b"a\xf0\x9f", "utf-8") == (1, 3, "unexpected end of data")
    assert b"\xf0\x9f\x98b\xe0\x80".decode("utf-8", "replace") == "\ufffdb\ufffd\ufffd"


def test_a_bad_byte_is_found_at_every_place_in_a_long_run_of_ascii():
    for place in range(70):
        data = b"a" * place + b"\xff" + b"a" * (70 - place)
        assert decode_error(data, "utf-8")[0] == decode_error(data, "ascii")[0] == place


def test_utf8_waits_only_for_a_sequence_that_could_be_completed():
    assert _codecs.utf_8_decode(b"a\xe2\x82", "strict", False) == ("a", 1)
    assert _codecs.utf_8_decode(b"a\xe0\x80", "replace", False) == ("a\ufffd\ufffd", 3)


def test_an_encoder_counts_in_characters_and_blames_a_whole_run():
    assert encode_error("é€😀a€", "latin-1") == (1, 3, "ordinal not in range(256)")
    assert encode_error("aé€b", "ascii") == (1, 3, "ordinal not in range(128)")
    assert encode_error("😀\ud83d\ude00", "utf-8") == (1, 3, "surrogates not allowed")
    assert encode_error("€ĀĀa", "cp1252") == (1, 3, "character maps to <undefined>")


def test_wide_encoders_blame_one_surrogate_at_a_time():
    for encoding in "utf-16", "utf-32":
        assert encode_error("😀\ud83d\ude00", encoding) == (1, 2, "surrogates not allowed")


def test_latin1_maps_each_byte_to_its_number():
    text = "".join(map(chr, range(256)))
    assert bytes(range(256)).decode("latin-1") == text
    assert text.encode("latin-1") == bytes(range(256))


def test_only_the_first_byte_order_mark_is_taken_and_only_if_the_order_is_open():
    assert b"\xfe\xff\xfe\xff\0a".decode("utf-16") == b"\xff\xfe\xff\xfea\0".decode("utf-16") == "\ufeffa"
    assert b"\0\0\xfe\xff\0\0\0a".decode("utf-32") == "a"
    assert b"\xff\xfea\0".decode("utf-16-le") == b"\xef\xbb\xbfa".decode("utf-8") == "\ufeffa"
    assert "a".encode("utf-16") in (b"\xff\xfea\0", b"\xfe\xff\0a")


def test_wide_decoders_give_back_the_byte_order():
    assert _codecs.utf_16_ex_decode(b"\xfe\xff\0a", None, 0) == ("a", 4, 1)
    assert _codecs.utf_32_ex_decode(b"\xff\xfe\0\0", None, 0) == ("", 4, -1)
    assert _codecs.utf_16_ex_decode(b"aa", None, 0) == ("\u6161", 2, 0)
    assert _codecs.utf_16_ex_decode(b"a\0", None, -1) == ("a", 2, -1)


def test_utf16_refuses_unpaired_surrogates_and_half_units():
    assert decode_error(b"a\0\0\xdc", "utf-16-le") == (2, 4, "illegal encoding")
    assert decode_error(b"\0\xd8a\0", "utf-16-le") == (0, 2, "illegal UTF-16 surrogate")
    assert decode_error(b"\0\xd8a", "utf-16-le") == (0, 3, "unexpected end of data")
    assert decode_error(b"a\0b", "utf-16-le") == (2, 3, "truncated data")


def test_utf32_refuses_what_is_no_character():
    assert decode_error(b"\0\x11\0\0", "utf-32-be") == (0, 4, "code point not in range(0x110000)")
    assert decode_error(b"\0\0\xd8\0", "utf-32-be")[2] == "code point in surrogate code point range(0xd800, 0xe000)"
    assert decode_error(b"\0\0\0a\0", "utf-32-be") == (4, 5, "truncated data")


def test_utf7_ends_a_shift_with_a_dash_only_where_it_must():
    assert "1+1".encode("utf-7") == b"1+-1"
    assert "é.éaé-".encode("utf-7") == b"+AOk.+AOk-a+AOk--"
    assert "~\\".encode("utf-7") == b"+AH4AXA-"


def test_utf7_refuses_a_damaged_shift():
    assert decode_error(b"+AO-", "utf-7") == (0, 4, "partial character in shift sequence")
    assert decode_error(b"+AOl-", "utf-7") == (0, 5, "non-zero padding bits in shift sequence")
    assert decode_error(b"a+AO", "utf-7") == (1, 4, "unterminated shift sequence")
    assert decode_error(b"+!", "utf-7") == (0, 2, "ill-formed sequence")
    assert decode_error(b"\x80", "utf-7") == (0, 1, "unexpected special character")


def test_unicode_escape_reads_every_form_of_a_literal():
    assert b"\\n\\101\\x41\\u0041\\N{DIGIT ONE}\\\n\\\\\xe9".decode("unicode_escape") == "\nAAA1\\é"
    with warns(DeprecationWarning, "invalid escape sequence '\\q'"):
        assert b"\\q".decode("unicode_escape") == "\\q"


def test_unicode_escape_refuses_a_damaged_escape():
    assert decode_error(b"a\\u12z", "unicode_escape") == (1, 5, "truncated \\uXXXX escape")
    assert decode_error(b"\\U00110000", "unicode_escape") == (0, 10, "illegal Unicode character")
    assert decode_error(b"\\N{NO}", "unicode_escape") == (0, 6, "unknown Unicode character name")
    assert decode_error(b"\\", "unicode_escape") == (0, 1, "\\ at end of string")


def test_raw_unicode_escape_counts_backslashes():
    assert b"\\n\\\\u0041\\\\\\u0041".decode("raw_unicode_escape") == "\\n\\\\u0041\\\\A"


def test_byte_escapes_go_both_ways():
    assert _codecs.escape_encode(b"'\"\\\n\xff") == (b"\\'\"\\\\\\n\\xff", 5)
    assert _codecs.escape_decode(_codecs.escape_encode(bytes(range(256)))[0])[0] == bytes(range(256))
    assert _codecs.escape_decode(b"\\x4z", "replace") == (b"?z", 4)
    with raises(ValueError, "invalid \\x escape at position 1"):
        _codecs.escape_decode(b"a\\x4")


def test_a_decoding_map_may_be_a_string_or_a_mapping():
    assert _codecs.charmap_decode(b"\0\1\2\3", "replace", "é😀\ufffe") == ("é😀\ufffd\ufffd", 4)
    assert (
        _codecs.charmap_decode(b"\0\1\2\3\4", "replace", {0: "ab", 1: 0x20AC, 2: "", 3: None})[0] == "ab€\ufffd\ufffd"
    )
    with raises(TypeError, "character mapping must be in range(0x110000)"):
        _codecs.charmap_decode(b"\0", "strict", {0: 0x110000})


def test_an_encoding_map_may_be_built_or_a_mapping():
    assert _codecs.charmap_encode("😀é", "strict", _codecs.charmap_build("\0é😀")) == (b"\2\1", 2)
    assert _codecs.charmap_encode("abc", "ignore", {97: b"xy", 98: 1, 99: None}) == (b"xy\1", 3)
    with raises(TypeError, "character mapping must be in range(256)"):
        _codecs.charmap_encode("a", "strict", {97: 256})
