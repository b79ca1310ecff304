"""Numbers, strings and f-strings as they are written in source."""

from support import raises, warns


def test_numbers():
    assert eval("0x_fF, 0o17, 0B1_0, 00, 1_000") == (255, 15, 2, 0, 1000)
    assert eval("1_0.5e-1, .5, 1., 09.5, 1E3, 07j") == (1.05, 0.5, 1.0, 9.5, 1000.0, complex(0, 7))
    assert eval("1" + "0" * 30) == 10**30


def test_decimal_literal_past_the_digit_limit_suggests_hexadecimal():
    with raises(SyntaxError, "Consider hexadecimal for huge integer literals"):
        eval("1" * 5000)


def test_escapes():
    text = eval(r"'\a\b\f\n\r\t\v\0\101\x41\u00e9\U0001F40D\N{EM DASH}\\\''")
    assert [ord(character) for character in text] == [7, 8, 12, 10, 13, 9, 11, 0, 65, 65, 233, 0x1F40D, 0x2014, 92, 39]
    assert list(eval(r"b'\xff\377\n'")) == [255, 255, 10]
    assert eval("'a\\\nb'") == "ab"
    assert len(eval(r"'\ud83d\udc0d'")) == 2


def test_raw_strings_keep_their_backslashes():
    assert list(eval(r"Rb'\'\n'")) == [92, 39, 92, 110]


def test_unknown_escape_warns_and_stays():
    with warns(SyntaxWarning, r"invalid escape sequence '\q'"):
        assert eval(r"'\q'") == "\\q"


def test_adjacent_literals_join():
    assert eval("'a' \"b\" '''c''' f'{1}' 'd'") == "abc1d"
    assert eval("b'a' b'b'") == b"ab"


def test_fstring_fields_may_reuse_the_quote_and_hold_comments():
    assert eval('f"{"a" + f"{1}"}"') == "a1"
    assert eval("f'{1 # }\n}'") == "1"


def test_fstring_braces_conversions_and_specs():
    assert eval("f'{{{\"é\"!a:>{3 + 4}}}}'") == "{ '\\xe9'}"
    assert eval("f'{1!=2}{3:=4}'") == "True   3"


def test_fstring_shows_the_source_of_a_field():
    assert eval("f'{ x = }|{x=!s}|{x=:2}'", {"x": "a"}) == " x = 'a'|x=a|x=a "
