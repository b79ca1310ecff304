"""Source that Krait refuses in its own words, and how deep source may nest."""

import _ast

from support import raises


def parse(source):
    return compile(source, "old.py", "exec", _ast.PyCF_ONLY_AST)


def test_utf16_is_named():
    with raises(SyntaxError, "old.py starts with a UTF-16 byte order mark"):
        parse(b"\xff\xfex\0")


def test_undeclared_latin1_is_located():
    with raises(SyntaxError, "Non-UTF-8 code starting with '\\xe9' in file old.py on line 2") as caught:
        parse(b"pass\n'caf\xe9'\n")
    assert (caught.value.lineno, caught.value.offset) == (2, 1)


def test_brackets_nest_200_deep():
    assert parse("(" * 200 + "1" + ")" * 200).body[0].value.value == 1
    with raises(SyntaxError, "too many nested parentheses"):
        parse("(" * 201)


def test_blocks_nest_99_deep():
    def blocks(depth):
        return "".join(" " * level + "if x:\n" for level in range(depth)) + " " * depth + "pass"

    assert len(parse(blocks(99)).body) == 1
    with raises(IndentationError, "too many levels of indentation"):
        parse(blocks(100))


def test_operators_past_6000_deep_are_refused():
    with raises(MemoryError, "too complex to parse"):
        parse("-" * 6001 + "x")
