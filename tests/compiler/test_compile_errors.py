"""Mistakes that only scopes or context reveal, and warnings about legal code."""

from support import raises, warns


def check(source, message, line=None):
    with raises(SyntaxError) as caught:
        compile(source, "<test>", "exec")
    assert caught.value.msg == message, caught.value.msg
    assert line in (None, caught.value.lineno)


def test_declarations():
    check("def f(x):\n global x", "name 'x' is parameter and global", 2)
    check("def f():\n x\n global x", "name 'x' is used prior to global declaration", 3)
    check("def f():\n x = 1\n nonlocal x", "name 'x' is assigned to before nonlocal declaration", 3)
    check("def f():\n nonlocal x", "no binding for nonlocal 'x' found", 2)
    check("nonlocal x", "nonlocal declaration not allowed at module level")
    check("def f():\n global x\n x: int", "annotated name 'x' can't be global")
    check("def f[T]():\n nonlocal T", "nonlocal binding not allowed for type parameter 'T'")
    check("def f():\n from os import *", "import * only allowed at module level")


def test_repetitions():
    check("def f(a, a): pass", "duplicate argument 'a' in function definition")
    check("class C[T, T]: pass", "duplicate type parameter 'T'")
    check("f(a=1, a=2)", "keyword argument repeated: a")
    check("*a, *b = c", "multiple starred expressions in assignment")


def test_statements_out_of_place():
    check("return", "'return' outside function")
    check("class C: yield", "'yield' outside function")
    check("def f(): await x", "'await' outside async function")
    check("while x:\n def f(): break", "'break' outside loop", 2)
    check("if 0: continue", "'continue' not properly in loop")
    check("async def f():\n yield\n return 1", "'return' with value in async generator", 3)
    check("def f(): [x async for x in y]", "asynchronous comprehension outside of an asynchronous function")
    check("try: pass\nexcept: pass\nexcept E: pass", "default 'except:' must be last", 2)
    check(
        "def f():\n try: pass\n except* E: return", "'break', 'continue' and 'return' cannot appear in an except* block"
    )
    check("x = 1\nfrom __future__ import division", "from __future__ imports must occur at the beginning of the file")
    check("from __future__ import magic", "future feature magic is not defined")
    check("f(__debug__=1)", "cannot assign to __debug__")


def test_expressions_out_of_place():
    check("[(yield) for x in y]", "'yield' inside list comprehension")
    check("[x := 1 for x in y]", "assignment expression cannot rebind comprehension iteration variable 'x'")
    check("[x for x in (y := z)]", "assignment expression cannot be used in a comprehension iterable expression")
    check("type T = (yield)", "yield expression cannot be used within a type alias")
    check("def f[T: (x := 1)](): pass", "named expression cannot be used within a TypeVar bound")
    check("def f[T = int, U](): pass", "non-default type parameter 'U' follows default type parameter")


def test_patterns():
    check("match x:\n case a: pass\n case 1: pass", "name capture 'a' makes remaining patterns unreachable", 2)
    check("match x:\n case [a, a]: pass", "multiple assignments to name 'a' in pattern")
    check("match x:\n case [a] | [b]: pass", "alternative patterns bind different names")
    check("match x:\n case {1: _, True: _}: pass", "mapping pattern checks duplicate key (True)")
    check("match x:\n case C(a=1, a=2): pass", "attribute name repeated in class pattern: a")


def test_blocks_nest_21_deep():
    def loops(depth):
        return "".join(" " * i + "for a in b:\n" for i in range(depth)) + " " * depth + "pass"

    compile(loops(21), "<test>", "exec")
    check(loops(22), "too many statically nested blocks", 22)


def test_likely_mistakes_give_warnings():
    for source, message in [
        ("x is 1", '"is" with \'int\' literal. Did you mean "=="?'),
        ("[(1, 2) (3, 4)]", "'tuple' object is not callable"),
        ("[[1] [2, 3]]", "list indices must be integers or slices, not tuple"),
        ("[None [0]]", "'NoneType' object is not subscriptable"),
        ("assert (x, 'why')", "assertion is always true"),
    ]:
        with warns(SyntaxWarning, message):
            compile(source, "<test>", "exec")
