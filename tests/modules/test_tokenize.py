"""The tokenizer as the tokenize module uses it."""

from _tokenize import TokenizerIter

from support import raises


def tokenize(source, **options):
    return TokenizerIter(iter(source.splitlines(keepends=True)).__next__, extra_tokens=True, **options)


def texts(source, **options):
    return [token[1] for token in tokenize(source, **options)]


def test_layout_and_comments_are_tokens():
    assert texts("if a:  # b\r\n\n  c") == ["if", "a", ":", "# b", "\r\n", "\n", "  ", "c", "", "", ""]


def test_fstring_comes_in_pieces():
    assert texts("f'a{{{b:>{c}}'\n")[:-2] == ["f'", "a{", "{", "b", ":", ">", "{", "c", "}", "", "}", "'"]


def test_columns_count_characters_and_a_string_brings_all_its_lines():
    _, string, name, *_ = tokenize("é '''\né''' a\n")
    assert string[2:] == ((1, 2), (2, 4), "é '''\né''' a\n")
    assert name[2:] == ((2, 5), (2, 6), "é''' a\n")


def test_bytes_are_decoded():
    assert texts(b"\xe9\n", encoding="latin-1") == ["é", "\n", ""]


def test_lines_are_read_only_as_needed():
    lines = iter(["a\n", "b\n"])
    tokens = TokenizerIter(lines.__next__, extra_tokens=True)
    assert [next(tokens)[1], next(tokens)[1], next(lines)] == ["a", "\n", "b\n"]


def test_faults_are_raised():
    with raises(SyntaxError, "unexpected EOF in multi-line statement"):
        texts("(a\n")
    with raises(IndentationError, "unindent does not match"):
        texts("if a:\n    b\n  c\n")
