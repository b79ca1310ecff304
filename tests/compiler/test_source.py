"""Source as people save it: encodings, line ends, tabs and form feeds."""

from support import raises

PROGRAM = "if True:\n\ttext = '''é\n''' \\\n  'x'\n\f\n# the end\n"


def run(source):
    namespace = {}
    exec(source, namespace)
    return namespace["text"]


def test_every_way_of_saving_gives_the_same_result():
    for line_end in ["\n", "\r\n", "\r"]:
        text = PROGRAM.replace("\n", line_end)
        declared = ("#!/bin/sh" + line_end + "# -*- coding: Latin_1-unix -*-" + line_end + text).encode("latin-1")
        for source in [text, text.rstrip(), text.encode(), b"\xef\xbb\xbf" + text.encode(), declared]:
            assert run(source) == "é\nx", source


def test_coding_line_means_nothing_in_a_str_or_after_code():
    assert run("# coding: latin-1\ntext = 'é'") == "é"
    assert run("pass\n# coding: latin-1\ntext = 'é'".encode()) == "é"


def test_bad_declarations():
    with raises(SyntaxError, "unknown encoding: klingon"):
        run(b"# coding: klingon\n")
    with raises(SyntaxError, "encoding problem: iso-8859-1 with BOM"):
        run(b"\xef\xbb\xbf# coding: latin-1\n")
    with raises(SyntaxError, "'ascii' codec can't decode byte 0xe9"):
        run(b"# coding: ascii\n'\xe9'")


def test_null_byte_is_refused():
    with raises(SyntaxError, "cannot contain null bytes"):
        run("text = '\0'")
