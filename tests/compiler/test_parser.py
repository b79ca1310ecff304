"""The shape of the trees that the parser builds, and where their nodes are."""

import _ast

from support import raises


def parse(source, mode="exec", flags=0, **options):
    return compile(source, "<test>", mode, _ast.PyCF_ONLY_AST | flags, **options)


def show(node):
    """A tree in brief: names and constants bare, empty fields and Load left out."""
    if isinstance(node, list):
        return "[" + " ".join(map(show, node)) + "]"
    if not isinstance(node, _ast.AST):
        return str(node)
    if isinstance(node, _ast.Constant):
        return repr(node.value)
    if isinstance(node, _ast.Name):
        return node.id
    fields = [getattr(node, name) for name in node._fields]
    shown = [show(field) for field in fields if field not in (None, []) and not isinstance(field, _ast.Load)]
    return type(node).__name__ + (f"({' '.join(shown)})" if shown else "")


def expression(source):
    return show(parse(source, "eval").body)


def statement(source):
    return show(parse(source).body[0])


def span(node):
    return node.lineno, node.col_offset, node.end_lineno, node.end_col_offset


def test_operators_bind_by_precedence():
    assert expression("a - b - c * d") == "BinOp(BinOp(a Sub b) Sub BinOp(c Mult d))"
    assert expression("-a ** -b ** c") == "UnaryOp(USub BinOp(a Pow UnaryOp(USub BinOp(b Pow c))))"
    assert expression("a | b ^ c & d << e") == "BinOp(a BitOr BinOp(b BitXor BinOp(c BitAnd BinOp(d LShift e))))"
    assert expression("a or not b and c or d") == "BoolOp(Or [a BoolOp(And [UnaryOp(Not b) c]) d])"
    assert expression("await a ** b") == "BinOp(Await(a) Pow b)"


def test_comparisons_chain():
    assert expression("a < b is not c not in d") == "Compare(a [Lt IsNot NotIn] [b c d])"
    assert len(parse("a" + " < a" * 20, "eval").body.ops) == 20


def test_starred_argument_may_follow_a_keyword():
    assert expression("f(a, b=1, *c, **d)") == "Call(f [a Starred(c)] [keyword(b 1) keyword(d)])"


def test_lone_star_in_a_subscript_makes_a_tuple():
    assert expression("a[*b]") == "Subscript(a Tuple([Starred(b)]))"
    assert expression("a[:b, ::c]") == "Subscript(a Tuple([Slice(b) Slice(c)]))"


def test_every_kind_of_parameter():
    parameters = parse("def f(a, b=1, /, c=2, *d: *e, f, g=3, **h): pass").body[0].args
    assert (
        show(parameters)
        == "arguments([arg(a) arg(b)] [arg(c)] arg(d Starred(e)) [arg(f) arg(g)] [None 3] arg(h) [1 2])"
    )


def test_parentheses_after_with_hold_items_or_start_an_expression():
    assert statement("with (a, b): pass") == "With([withitem(a) withitem(b)] [Pass])"
    assert statement("with (a as b, c,): pass") == "With([withitem(a b) withitem(c)] [Pass])"
    assert statement("with (a, b) as c: pass") == "With([withitem(Tuple([a b]) c)] [Pass])"
    assert statement("with (a, *b): pass") == "With([withitem(Tuple([a Starred(b)]))] [Pass])"
    assert statement("with (a).b: pass") == "With([withitem(Attribute(a b))] [Pass])"


def test_soft_keywords_are_also_names():
    assert statement("match (a)") == "Expr(Call(match [a]))"
    assert statement("match [a]: b") == "AnnAssign(Subscript(match a Store) b 0)"
    assert statement("match -a:\n case _: pass") == "Match(UnaryOp(USub a) [match_case(MatchAs [Pass])])"
    assert statement("type = type") == "Assign([type] type)"
    assert statement("type type[T] = T") == "TypeAlias(type [TypeVar(T)] T)"


def test_patterns():
    def pattern(source):
        return show(parse(f"match x:\n case {source}: pass").body[0].cases[0].pattern)

    assert pattern("(a)") == "MatchAs(a)"
    assert pattern("a, *_") == "MatchSequence([MatchAs(a) MatchStar])"
    assert pattern("-1 + 2j | True") == "MatchOr([MatchValue(BinOp(UnaryOp(USub 1) Add 2j)) MatchSingleton(True)])"
    assert pattern("{a.b: c, **d}") == "MatchMapping([Attribute(a b)] [MatchAs(c)] d)"
    assert pattern("C(a, b=[]) as c") == "MatchAs(MatchClass(C [MatchAs(a)] [b] [MatchSequence]) c)"


def test_spans_count_bytes_and_take_in_the_parentheses_of_operands():
    value = parse("é = (a) + (b\n)").body[0].value
    assert (span(value), span(value.left)) == ((1, 5, 2, 1), (1, 6, 1, 7))


def test_compound_statement_ends_with_its_last_token():
    outer = parse("if a: pass\nelif b:\n    c;  # comment\n\n").body[0]
    assert (span(outer), span(outer.orelse[0])) == ((1, 0, 3, 6), (2, 0, 3, 6))


def test_identifiers_are_normalized():
    assert expression("ﬁ.ⅷ") == "Attribute(fi viii)"


def test_type_comments():
    source = "def f(a,  # type: int\n):\n    # type: (...) -> str\n    b = 1  # type: ignore[x]\n"
    module = parse(source, flags=_ast.PyCF_TYPE_COMMENTS)
    assert (module.body[0].args.args[0].type_comment, module.body[0].type_comment) == ("int", "(...) -> str")
    assert show(module.type_ignores) == "[TypeIgnore(4 [x])]"
    assert show(parse("(a, *b, **c) -> d", "func_type")) == "FunctionType([a b c] d)"


def test_older_grammar_refuses_newer_features():
    with raises(SyntaxError, "Assignment expressions are only supported in Python 3.8 and greater"):
        parse("(a := 1)", _feature_version=7)


def test_annotations_are_unparsed_with_the_parentheses_they_need():
    for text in ["(a + b) * c ** (-d)", "a[b:c, *d]", "lambda a, /, b=1, *, c: (a, b)", "f'{a!r:>{b}}{{'", "1 .real"]:
        namespace = {}
        exec(f"from __future__ import annotations\nx: ({text})", namespace)
        assert namespace["__annotations__"] == {"x": text}
