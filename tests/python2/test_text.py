# -*- coding: utf-8 -*-
"""str is bytes, unicode is text, and ASCII goes between them unasked."""

from support import raises, same


def test_str_counts_bytes_and_unicode_characters():
    same((len("é"), len(u"é"), "é"[0], u"é"[0]), (2, 1, "\xc3", u"\xe9"))
    assert bytes is str and issubclass(str, basestring) and not issubclass(unicode, str)


def test_type_does_not_depend_on_the_contents():
    for text in ["", "a", "\xff", "\xffa"[1:], chr(200) * 2, "a".encode("utf-16")]:
        assert type(text) is str


def test_ascii_cut_from_other_bytes_is_the_same_key():
    assert {"a": 1}["\xffa"[1:]] == {u"a": 1}["a"] == {"a": 1}[u"a"] == 1


def test_mixing_gives_unicode():
    same(["a" + u"b", "%s" % u"b", "-".join(["a", u"b"]), "a b".split(u" "), "ab".replace("a", u"c")],
         [u"ab", u"b", u"a-b", [u"a", u"b"], u"cb"])


def test_mixing_refuses_what_is_not_ascii():
    with raises(UnicodeDecodeError, "'ascii' codec can't decode byte 0xc3 in position 0"):
        "é" + u""
    with raises(UnicodeEncodeError, "'ascii' codec can't encode character u'\\xe9' in position 1"):
        str(u"aé")


def test_str_methods_know_only_ascii():
    same(("é".upper(), u"é".upper(), "\xa0".isspace(), "a\x1cb".split()), ("é", u"É", False, ["a\x1cb"]))


def test_reprs():
    assert repr(["é", u"é", u"\U0001f600", "'", "\0\n"]) == r"""['\xc3\xa9', u'\xe9', u'\U0001f600', "'", '\x00\n']"""


def test_codecs_take_and_give_either_type():
    same((u"é".encode("utf-8"), "é".decode("utf-8"), u"é".encode("cp1252"), "a".decode("ascii")),
         ("é", u"é", "\xe9", u"a"))
    same(("ab".encode("hex"), "6162".decode("hex"), "\n".encode("string_escape")), ("6162", "ab", "\\n"))
    same(u"\ud800".encode("utf-8").decode("utf-8"), u"\ud800")


def test_percent():
    same("%s %r %d %#o %#x %c %5.1f" % ("é", u"a", 2L, 8, 255, 200, 1.25), "é u'a' 2 010 0xff \xc8   1.2")
    same(u"%(a)s" % {"a": 1}, u"1")


def test_format():
    same("{0:>3}|{1!r}|{2}".format("é", 1L, 0.1 + 0.2), " é|1L|0.3")
    same(u"{0:>3}".format(u"é"), u"  é")


def test_str_and_unicode_methods_of_a_class():
    class Both(object):
        def __str__(self):
            return "é"

        def __unicode__(self):
            return u"é"

    same((str(Both()), unicode(Both()), "%s" % Both(), u"%s" % Both()), ("é", u"é", "é", u"é"))


def test_subclass_of_str():
    class Name(str):
        pass

    same((Name("a") + "b", Name("é").strip(), str(Name("a")), getattr(1, Name("real"))), ("ab", "é", "a", 1))


def test_buffer_and_bytearray():
    same((str(buffer("abcd", 1, 2)), str(bytearray("é")), bytearray("ab")[0]), ("bc", "é", 97))


def test_bytearray_takes_a_str_for_bytes_or_for_one_byte():
    data = bytearray(["a", 98])
    data[2:] = "cd"
    data.append("\xff")
    data[0] = "A"
    same((data.center(7, "*"), memoryview(data)[1]), (bytearray("*Abcd\xff*"), "b"))
    with raises(TypeError):
        data += u"e"


def test_text_from_the_runtime_counts_bytes_too():
    with raises(AttributeError) as caught:
        getattr(1, "é")
    for _ in range(3):
        assert len(caught.value.args[0]) == len("'int' object has no attribute 'é'")
