"""Binding arguments to native and Python functions, and the complaints when they don't fit."""

from support import raises


def test_native_counts():
    for message, function, arguments in (
        ("list.clear() takes no arguments (1 given)", [].clear, (1,)),
        ("list.append() takes exactly one argument (0 given)", [].append, ()),
        ("insert expected 2 arguments, got 1", [].insert, (1,)),
        ("pop expected at most 1 argument, got 2", [].pop, (1, 2)),
        ("split() takes at most 2 arguments (3 given)", "".split, (1, 2, 3)),
        ("sort() takes no positional arguments", [].sort, (1,)),
        ("round() missing required argument 'number' (pos 1)", round, ()),
    ):
        with raises(TypeError, message):
            function(*arguments)


def test_native_keywords():
    assert "a b c".split(**{"max" + "split"[:]: 1}) == ["a", "b c"]
    with raises(TypeError, "list.append() takes no keyword arguments"):
        [].append(object=1)
    with raises(TypeError, "argument for split() given by name ('sep') and position (1)"):
        "".split(" ", sep=" ")
    with raises(TypeError, "unexpected keyword argument 'max_split'. Did you mean 'maxsplit'?"):
        "".split(max_split=1)


def test_native_conversions():
    with raises(TypeError, "replace() argument 2 must be str, not None"):
        "".replace("", None)
    with raises(TypeError, "slice indices must be integers or None"):
        "".find("", 1.0)
    assert "ab".find("b", None, 1 << 100) == 1


def test_keywords_pass_a_constructor_for_a_subclass():
    class Tagged(tuple):
        def __init__(self, items, tag):
            self.tag = tag

    assert Tagged("a", tag=1).tag == 1
    with raises(TypeError, "tuple() takes no keyword arguments"):
        tuple("a", tag=1)


def test_text_signature():
    assert list.insert.__text_signature__ == "($self, index, object, /)"
    assert str.split.__text_signature__ == "($self, /, sep=None, maxsplit=-1)"


def everything(a, /, b, c=3, *rest, d, e=5, **others):
    return a, b, c, rest, d, e, others


def test_every_kind_of_parameter():
    assert everything(1, 2, d=4) == (1, 2, 3, (), 4, 5, {})
    assert everything(1, 2, 0, 9, d=4, a=7) == (1, 2, 0, (9,), 4, 5, {"a": 7})


def test_python_complaints():
    def few(a, b, /, c, *, key=None): ...

    with raises(TypeError, "missing 3 required positional arguments: 'a', 'b', and 'c'"):
        few()
    with raises(
        TypeError, "takes 3 positional arguments but 4 positional arguments (and 1 keyword-only argument) were"
    ):
        few(1, 2, 3, 4, key=1)
    with raises(TypeError, "positional-only arguments passed as keyword arguments: 'a, b'"):
        few(a=1, b=2, c=3)
    with raises(TypeError, "got multiple values for argument 'c'"):
        few(1, 2, 3, c=3)
    with raises(TypeError, "missing 1 required keyword-only argument: 'd'"):
        everything(1, 2)


def test_function_keeps_its_name_and_doc_with_new_code():
    def first():
        "First."

    first()
    first.__code__ = (lambda: 2).__code__
    assert (first(), first.__name__, first.__doc__) == (2, "first", "First.")


def test_signatures_of_types_that_take_their_arguments_apart():
    from functools import partial
    from inspect import signature
    from operator import itemgetter

    assert str(signature(map)) == "(function, iterable, /, *iterables)"
    assert str(signature(partial)) == "(func, /, *args, **keywords)"
    assert str(signature(itemgetter)) == "(item, /, *items)"
