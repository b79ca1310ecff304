"""_csv: quoting, escapes, line ends and dialects."""

import _csv
import io

from support import raises


def written(rows, **dialect):
    file = io.StringIO(newline="")
    _csv.writer(file, **dialect).writerows(rows)
    return file.getvalue()


def read(text, **dialect):
    return list(_csv.reader(io.StringIO(text, newline=""), **dialect))


def test_only_fields_that_need_quotes_get_them():
    assert written([["a", 1.5, None, 'say "x"', "p,q", "1\n2"], [""]]) == 'a,1.5,,"say ""x""","p,q","1\n2"\r\n""\r\n'


def test_awkward_fields_come_back_in_every_dialect():
    rows = [["", " é", 'a"', "\\", "§«"], ["x\r\ny", ",", "\n"], []]
    for dialect in (
        {},
        {"quoting": _csv.QUOTE_ALL, "doublequote": False, "escapechar": "\\"},
        {"quoting": _csv.QUOTE_NONE, "escapechar": "\\"},
        {"delimiter": "§", "quotechar": "«", "lineterminator": "\n"},
    ):
        assert read(written(rows, **dialect), **dialect) == rows, dialect


def test_every_kind_of_line_end_reads_the_same():
    assert read("a,b\r\nc\rd\n\ne") == [["a", "b"], ["c"], ["d"], [], ["e"]]


def test_unquoted_fields_can_be_numbers_and_none():
    assert read('1,"2",,""', quoting=_csv.QUOTE_STRINGS) == [[1.0, "2", None, ""]]


def test_strict_reader_refuses_what_the_default_mends():
    assert read('"a"b,"c') == [["ab", "c"]]
    with raises(_csv.Error, "',' expected after '\"'"):
        read('"a"b', strict=True)
    with raises(_csv.Error, "unexpected end of data"):
        read('"c', strict=True)


def test_quote_that_is_never_closed_stops_at_the_field_limit():
    def endless():
        yield '"'
        while True:
            yield "x" * 50_000

    with raises(_csv.Error, "field larger than field limit (131072)"):
        next(_csv.reader(endless()))


def test_character_with_two_meanings_is_refused():
    with raises(ValueError, "bad delimiter or quotechar value"):
        _csv.reader([], delimiter='"')
