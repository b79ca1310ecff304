"""Each kind of mistake gets its own message and range."""

from support import raises

INCOMPLETE_INPUT = 0x4200


def check(source, message, where, kind=SyntaxError):
    with raises(SyntaxError) as caught:
        compile(source, "<test>", "exec")
    error = caught.value
    assert (type(error), error.msg) == (kind, message), (source, error)
    assert (error.lineno, error.offset, error.end_lineno, error.end_offset) == where, (source, error.args)


def test_mistakes_in_tokens():
    check("x = 'a", "unterminated string literal (detected at line 1)", (1, 5, 1, 5))
    check("x = '''a\n", "unterminated triple-quoted string literal (detected at line 1)", (1, 5, 1, 5))
    check(
        "0777",
        "leading zeros in decimal integer literals are not permitted; use an 0o prefix for octal integers",
        (1, 1, 1, 2),
    )
    check("1_", "invalid decimal literal", (1, 2, 1, 2))
    check("0b12", "invalid digit '2' in binary literal", (1, 4, 1, 4))
    check("1abc", "invalid decimal literal", (1, 1, 1, 1))
    check("a = €", "invalid character '€' (U+20AC)", (1, 5, 1, 5))
    check("a\\ b", "unexpected character after line continuation character", (1, 3, 1, 0))
    check("(a]", "closing parenthesis ']' does not match opening parenthesis '('", (1, 3, 1, 3))
    check("a)", "unmatched ')'", (1, 2, 1, 2))
    check("x = [a,\nb = 1", "'[' was never closed", (1, 5, 1, 0))
    check("é = é $", "invalid syntax", (1, 7, 1, 8))


def test_mistakes_in_indentation():
    check("a\n  b", "unexpected indent", (2, 2, 2, -1), IndentationError)
    check("if a:\nb", "expected an indented block after 'if' statement on line 1", (2, 1, 2, 2), IndentationError)
    check("if a:\n    b\n  c", "unindent does not match any outer indentation level", (3, 4, 3, -1), IndentationError)
    check("if a:\n\tb\n        c", "inconsistent use of tabs and spaces in indentation", (3, 1, 3, 0), TabError)


def test_mistakes_in_expressions():
    check("(a b)", "invalid syntax. Perhaps you forgot a comma?", (1, 2, 1, 5))
    check("print 'a'", "Missing parentheses in call to 'print'. Did you mean print(...)?", (1, 1, 1, 10))
    check("a if b", "expected 'else' after 'if' expression", (1, 1, 1, 7))
    check("1 + not a", "'not' after an operator must be parenthesized", (1, 5, 1, 10))
    check("{a: 1, b}", "':' expected after dictionary key", (1, 8, 1, 0))
    check("{a:}", "expression expected after dictionary key and ':'", (1, 3, 1, 4))
    check("[a, b for a in c]", "did you forget parentheses around the comprehension target?", (1, 2, 1, 6))
    check("[*a for a in b]", "iterable unpacking cannot be used in comprehension", (1, 2, 1, 4))
    check("(*a)", "cannot use starred expression here", (1, 2, 1, 4))
    check("a[*]", "Invalid star expression", (1, 4, 1, 5))
    check("'a' b'b'", "cannot mix bytes and nonbytes literals", (1, 9, 1, 10))


def test_mistakes_in_arguments():
    check("f(a=1, b)", "positional argument follows keyword argument", (1, 9, 1, 10))
    check("f(**a, *b)", "iterable argument unpacking follows keyword argument unpacking", (1, 6, 1, 10))
    check("f(a.b=1)", 'expression cannot contain assignment, perhaps you meant "=="?', (1, 3, 1, 7))
    check("f(a=)", "expected argument value expression", (1, 3, 1, 5))
    check("f(a for a in b, c)", "Generator expression must be parenthesized", (1, 3, 1, 15))


def test_mistakes_in_parameters():
    check("def f(a=1, b): pass", "parameter without a default follows parameter with a default", (1, 12, 1, 13))
    check("def f(*): pass", "named arguments must follow bare *", (1, 7, 1, 8))
    check("def f(**a, b): pass", "arguments cannot follow var-keyword argument", (1, 12, 1, 13))
    check("lambda a, /, /: 0", "/ may appear only once", (1, 14, 1, 15))
    check("def f[](): pass", "Type parameter list cannot be empty", (1, 7, 1, 7))


def test_mistakes_in_targets():
    check("f() = 1", "cannot assign to function call here. Maybe you meant '==' instead of '='?", (1, 1, 1, 4))
    check("(a, 1) = b", "cannot assign to literal", (1, 5, 1, 6))
    check("a + b += 1", "'expression' is an illegal expression for augmented assignment", (1, 1, 1, 6))
    check("a, b: int", "only single target (not tuple) can be annotated", (1, 1, 1, 2))
    check("del a, f()", "cannot delete function call", (1, 8, 1, 11))
    check("for 1 in a: pass", "cannot assign to literal", (1, 5, 1, 6))
    check("if a = 1: pass", "invalid syntax. Maybe you meant '==' or ':=' instead of '='?", (1, 4, 1, 9))
    check("(a.b := 1)", "cannot use assignment expressions with attribute", (1, 2, 1, 5))


def test_mistakes_in_statements():
    check("if a", "expected ':'", (1, 5, 1, 6))
    check("try: pass\nb", "expected 'except' or 'finally' block", (2, 1, 2, 2))
    check("try: pass\nexcept A, B: pass", "multiple exception types must be parenthesized", (2, 8, 2, 12))
    check("import a from b", "Did you mean to use 'from ... import ...' instead?", (1, 1, 1, 16))
    check("from a import b,", "trailing comma not allowed without surrounding parentheses", (1, 17, 1, 18))
    check("match a:\n case C(a=1, b): pass", "positional patterns follow keyword patterns", (2, 14, 2, 15))


def test_mistakes_in_strings():
    check(
        "'\\x1'",
        "(unicode error) 'unicodeescape' codec can't decode bytes in position 0-2: truncated \\xXX escape",
        (1, 1, 1, 6),
    )
    check("b'é'", "bytes can only contain ASCII literal characters", (1, 1, 1, 5))
    check("f'{}'", "f-string: valid expression required before '}'", (1, 4, 1, 5))
    check("f'{a b}'", "invalid syntax. Perhaps you forgot a comma?", (1, 4, 1, 7))
    check("f'{a +}'", "f-string: expecting '=', or '!', or ':', or '}'", (1, 6, 1, 7))
    check("f'{a!z}'", "f-string: invalid conversion character 'z': expected 's', 'r', or 'a'", (1, 6, 1, 7))
    check("f'}'", "f-string: single '}' is not allowed", (1, 3, 1, 3))
    check("f'{a'", "f-string: expecting '}'", (1, 5, 1, 5))
    check("f'{lambda: 1}'", "f-string: lambda expressions are not allowed without parentheses", (1, 4, 1, 11))


def test_error_names_the_file_and_quotes_the_line():
    with raises(SyntaxError) as caught:
        compile("a\nb c\nd", "name.py", "exec")
    assert (caught.value.filename, caught.value.text) == ("name.py", "b c\n")


def test_incomplete_input_is_told_from_wrong_input():
    def is_incomplete(source):
        with raises(SyntaxError) as caught:
            compile(source, "<test>", "single", INCOMPLETE_INPUT)
        return caught.value.msg == "incomplete input"

    assert all(map(is_incomplete, ["if a:\n", "if a:\n b", "(a,\n", "'''a\n", "@a\n", "a + \\\n", "try: pass\n"]))
    assert not any(map(is_incomplete, ["a +\n", "'a\n", "(a b\n", "if a\n", "f() = (\n"]))


def test_mistake_deep_in_brackets_is_found_at_once():
    with raises(SyntaxError, "invalid syntax"):
        compile("f([*" * 40 + "a b" + "])" * 40, "<test>", "exec")


def test_text_that_breaks_off_after_a_generator_argument():
    check("f(a for a in b, c", "'(' was never closed", (1, 2, 1, 0))
