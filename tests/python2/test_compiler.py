"""2.7's source: its tokens, encodings, scopes and errors, and the code that comes of it."""

import __future__
import ast
import dis
import warnings

from support import raises


def run(source):
    names = {}
    exec source in names
    return names


def refusal(source, mode="exec"):
    with raises(SyntaxError) as caught:
        compile(source, "<test>", mode)
    return caught.value.msg, caught.value.lineno


def opnames(function):
    code, names = bytearray(function.func_code.co_code), []
    while code:
        names.append(dis.opname[code[0]])
        del code[: 3 if code[0] >= dis.HAVE_ARGUMENT else 1]
    return " ".join(names)


def test_numbers_keep_their_types():
    values = eval("0777, 0o17, 0b11L, 0xFFl, 09.5, 00, 1if 1else 2, 9223372036854775808, -9223372036854775808")
    assert repr(values) == "(511, 15, 3L, 255L, 9.5, 0, 1, 9223372036854775808L, -9223372036854775808)"
    assert repr(eval("1, 1L, 1.0, 0.0, -0.0, -1j, -(1j), 'a', u'a'")) == "(1, 1L, 1.0, 0.0, -0.0, -1j, (-0-1j), 'a', u'a')"


def test_string_prefixes():
    assert eval(r"ur'\u00e9\n', br'\n', '\u00e9', '\777'[:0], 'a' u'\N{BULLET}', '\q', u'\q'") == (
        u"\xe9\\n", "\\n", "\\u00e9", "", u"a\u2022", "\\q", u"\\q"
    )
    assert refusal("'\\xe9' u''")[0].startswith("(unicode error) 'ascii' codec can't decode byte 0xe9")


def test_str_keeps_the_bytes_of_its_source_and_unicode_decodes_them():
    for start, data, text in [
        ("", "\xc3\xa9", u"\xc3\xa9"),
        ("# coding: utf-8\r\n", "\xc3\xa9", u"\xe9"),
        ("\xef\xbb\xbf", "\xc3\xa9", u"\xe9"),
        ("#!python\n# vim: fileencoding=latin-1\n", "\xe9", u"\xe9"),
        ("# coding: cp1251\n", "\xe6", u"\u0436"),
        ("# coding: koi8-r\n", "z", u"z"),
    ]:
        assert run(start + "pair = '%s\\n', u'\\%s'" % (data, data))["pair"] == (data + "\n", u"\\" + text)
    assert eval(u"'\xe9', u'\xe9'") == ("\xc3\xa9", u"\xe9")
    assert refusal(u"# coding: utf-8\n")[0] == "encoding declaration in Unicode string"
    assert refusal("# coding: nonsense\n")[0] == "unknown encoding: nonsense"
    assert "unicode" in refusal("# coding: string-escape\n")[0]


def test_newer_keywords_are_names_and_tabs_are_eight_wide():
    assert run("if 1:\n\tasync = await = nonlocal = True = 5\n        match = True")["match"] == 5


def test_backquotes_nest():
    assert eval("`1, `2``+`3` <> ''") and eval("``'a'``") == repr(repr("a"))


def test_future_features_hold_from_the_next_statement():
    names = run("'doc'\nfrom __future__ import (division, print_function, unicode_literals); got = 1 / 2, print, 'a', b'a'")
    assert repr(names["got"]) == "(0.5, <built-in function print>, u'a', 'a')"
    assert eval(compile("1 / 2", "", "eval", __future__.division.compiler_flag)) == 0.5


def test_syntax_errors():
    for source, message, line in [
        ("f(a for a in b, 1)", "Generator expression must be parenthesized if not sole argument", 1),
        ("f(a=1, 2)", "non-keyword arg after keyword arg", 1),
        ("f(a=1, a=2)", "keyword argument repeated", 1),
        ("\nNone = 1", "cannot assign to None", 2),
        ("a, f() = 1", "can't assign to function call", 1),
        ("def f(a, (b, a)): pass", "duplicate argument 'a' in function definition", 1),
        ("def f(a=1, b): pass", "non-default argument follows default argument", 1),
        ("def f():\n yield\n return 1", "'return' with argument inside generator", 3),
        ("def f():\n exec ''\n lambda: a", "unqualified exec is not allowed in function 'f' because it contains a nested function with free variables", 2),
        ("while 1:\n try: pass\n finally: continue", "'continue' not supported inside 'finally' clause", 3),
        ("try: a\nexcept: b\nexcept c: d", "default 'except:' must be last", 1),
        ("a\nfrom __future__ import division", "from __future__ imports must occur at the beginning of the file", 2),
        ("if a:\nb", "expected an indented block", 2),
        ("a = 08", "invalid token", 1),
        ("a = 'b", "EOL while scanning string literal", 1),
    ]:
        assert refusal(source) == (message, line), source


def test_syntax_of_python_3_is_refused():
    for source in "*a, b = c", "a @ b", "f'a'", "1_0", "(a := 1)", "def f(*, a): 0", "print(a, end='')", "...", "\xc3\xa9":
        assert refusal(source) == ("invalid syntax", 1), source


def test_error_points_at_the_end_of_the_token():
    with raises(SyntaxError) as caught:
        compile("a = 1\nb = 2 three\n", "name", "exec")
    assert caught.value.args == ("invalid syntax", ("name", 2, 11, "b = 2 three\n"))


def test_late_global_is_only_a_warning():
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        assert run("def f():\n a = 1\n global a\nf()")["a"] == 1
    assert [str(each.message) for each in caught] == ["name 'a' is assigned to before global declaration"]


def test_only_a_list_comprehension_shares_its_scope():
    names = run("[a for a in 1, 2]; {b for b in [1]}; list(c for c in [1]); {d: d for d in [1]}")
    assert [name for name in "abcd" if name in names] == ["a"]


def test_class_is_an_ordinary_name_in_a_method():
    assert run("__class__ = 1\nclass A:\n def f(self): return __class__\ngot = A().f()")["got"] == 1


def test_order_of_evaluation():
    seen = []
    note = lambda value: seen.append(value) or value
    {note("key"): note("value")}
    dict(*note([]), a=note("keyword"))
    assert seen == ["value", "key", "keyword", []]


def test_truth_is_asked_once():
    class Counted(object):
        count = 0

        def __nonzero__(self):
            Counted.count += 1
            return False

    assert (Counted() and 1 or 2) == 2 and Counted.count == 1


def test_bytecode_is_that_of_2_7():
    def swap(a, b):
        a, b = b, a
        if not a in [1, 2]:
            return 2 * 3

    assert opnames(swap) == (
        "LOAD_FAST LOAD_FAST ROT_TWO STORE_FAST STORE_FAST LOAD_FAST LOAD_CONST COMPARE_OP POP_JUMP_IF_FALSE "
        "LOAD_CONST RETURN_VALUE LOAD_CONST RETURN_VALUE"
    )
    assert swap.func_code.co_lnotab == "\x00\x01\x0d\x01\x0c\x01" and swap.func_code.co_flags == 0x53


def test_long_jumps_and_long_gaps_between_lines():
    code = compile("for i in 1, 2:\n a = [" + "i," * 22000 + "]\n" + "\n" * 600 + "b = len(a)", "", "exec")
    names = {}
    exec code in names
    assert names["b"] == 22000 and max(line for _, line in dis.findlinestarts(code)) == 603


def test_equal_constants_of_one_type_are_kept_once():
    code = compile("[u'a', u'a', 'a', 5L, 5L, 5]", "", "eval")
    assert repr(code.co_consts) == "(u'a', 'a', 5L, 5)" and code == compile("[u'a', u'a', 'a', 5L, 5L, 5]", "", "eval")


def test_syntax_trees_have_the_old_nodes():
    tree = ast.parse("print >>out, `f(1, k=u'a', *rest)`,")
    assert ast.dump(tree, annotate_fields=False) == (
        "Module([Print(Name('out', Load()), [Repr(Call(Name('f', Load()), [Num(1)], "
        "[keyword('k', Str(u'a'))], Name('rest', Load()), None))], False)])"
    )
    assert ast.literal_eval("{'a': (1L, -2.5, None)}") == {"a": (1, -2.5, None)}
