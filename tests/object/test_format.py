"""format(), str.format and the % operator."""

# ruff: noqa: F507, F509, F521, F525

import random

from support import raises


def test_specifications():
    for value, specification, text in [
        (1234567, "+,", "+1,234,567"),
        (1234, "09,", "0,001,234"),
        (-255, "#010_x", "-0x00_00ff"),
        (2**70, "_d", "1_180_591_620_717_411_303_424"),
        (233, "😀^4c", "😀é😀😀"),
        (True, "", "True"),
        (True, ">2", " 1"),
        (-0.001, "z.1f", "0.0"),
        (2.5, ".0f", "2"),
        (1e16, "", "1e+16"),
        (100.0, ".3", "1e+02"),
        (1.0, "#g", "1.00000"),
        (0.125, "=+9.1%", "+   12.5%"),
        (float("nan"), "05F", "00NAN"),
        (1 - 2j, "8.1f", "1.0-2.0j"),
        ("é€😀", "*>4.2", "**é€"),
    ]:
        assert format(value, specification) == text


def test_percent_agrees_with_format():
    draw = random.Random(1)
    for _ in range(300):
        flags = draw.choice(["", "+", " "]) + draw.choice(["", "#"]) + draw.choice(["", "0"]) + str(draw.randint(1, 24))
        whole = draw.getrandbits(draw.randrange(80)) * draw.choice([1, -1])
        real = whole * 10.0 ** draw.randint(-30, 5)
        for value, rest in (whole, draw.choice("doxX")), (real, f".{draw.randrange(20)}{draw.choice('eEfgG')}"):
            assert f"%{flags}{rest}" % value == format(value, flags + rest)
            assert f"%{flags}{rest}".encode() % value == format(value, flags + rest).encode()


def test_fixed_notation_is_rounded_exactly():
    draw = random.Random(2)
    for _ in range(200):
        number, places = draw.randrange(10**6) / 2 ** draw.randrange(30), draw.randrange(25)
        numerator, denominator = number.as_integer_ratio()
        scaled, rest = divmod(numerator * 10**places, denominator)
        scaled += 2 * rest > denominator or 2 * rest == denominator and scaled % 2
        assert int(f"{number:.{places}f}".replace(".", "")) == scaled


def test_fields_of_a_template():
    assert "{0[k].real:{w}.{1}f}{{{2!a}}}".format({"k": 1.5}, 2, "é", w=6) == "  1.50{'\\xe9'}"
    assert "%(a)s %(a)5r %%" % {"a": "é"} == "é   'é' %"
    assert "%*.*s|%-3c|" % (4, 2, "é€😀", 233) == "  é€|é  |"


def test_mistakes_are_named():
    for attempt, kind, message in [
        (lambda: format(1, ",_"), ValueError, "Cannot specify both ',' and '_'."),
        (lambda: format("a", "+"), ValueError, "Sign not allowed in string format specifier"),
        (lambda: format(1, ".2d"), ValueError, "Precision not allowed in integer format specifier"),
        (lambda: format(1.0, "d"), ValueError, "Unknown format code 'd' for object of type 'float'"),
        (lambda: format(None, "5"), TypeError, "unsupported format string passed to NoneType.__format__"),
        (lambda: "{} {0}".format(1), ValueError, "cannot switch from automatic field numbering"),
        (lambda: "}".format(), ValueError, "Single '}' encountered in format string"),
        (lambda: "é%y" % 1, ValueError, "unsupported format character 'y' (0x79) at index 2"),
        (lambda: "%d" % "1", TypeError, "%d format: a real number is required, not str"),
        (lambda: "%s" % (1, 2), TypeError, "not all arguments converted during string formatting"),
    ]:
        with raises(kind, message):
            attempt()
