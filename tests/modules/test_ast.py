"""The classes of syntax trees, and compiling a tree that Python code made."""

import _ast

from support import raises

AT = {"lineno": 1, "col_offset": 0}


def evaluate(body):
    return eval(compile(_ast.Expression(body), "<test>", "eval"))


def test_classes_describe_their_fields():
    assert _ast.Return.__doc__ == "Return(expr? value)"
    assert _ast.Dict._field_types == {"keys": list[_ast.expr], "values": list[_ast.expr]}
    assert (_ast.Add.__base__, _ast.arg.__base__, _ast.Add.__module__) == (_ast.operator, _ast.AST, "ast")


def test_omitted_fields_get_defaults():
    assert (_ast.Return().value, _ast.List().elts, type(_ast.List().ctx)) == (None, [], _ast.Load)


def test_constructor_checks_its_arguments():
    with raises(TypeError, "Return constructor takes at most 1 positional argument"):
        _ast.Return(1, 2)
    with raises(TypeError, "multiple values for argument 'id'"):
        _ast.Name("a", id="b")


def test_parsed_tree_can_be_changed_and_run():
    tree = compile("def f(a, *, b): return {**a, 1: b + 3}", "<test>", "exec", _ast.PyCF_ONLY_AST)
    tree.body[0].body[0].value.values[1].op = _ast.Mult()
    namespace = {}
    exec(compile(tree, "<test>", "exec"), namespace)
    assert namespace["f"]({0: 0}, b=2) == {0: 0, 1: 6}


def test_objects_of_the_wrong_type_are_refused():
    with raises(TypeError, "expected Module node, got Expression"):
        compile(_ast.Expression(_ast.Constant(1, **AT)), "<test>", "exec")
    with raises(TypeError, 'required field "lineno" missing from expr'):
        evaluate(_ast.Constant(1))
    with raises(TypeError, "expected some sort of expr"):
        evaluate(_ast.Pass(**AT))
    with raises(TypeError, 'List field "elts" must be a list, not a tuple'):
        evaluate(_ast.List((), **AT))
    with raises(TypeError, "got an invalid type in Constant: list"):
        evaluate(_ast.Constant((1, []), **AT))


def test_trees_that_no_source_gives_are_refused():
    one = _ast.Constant(1, **AT)
    with raises(ValueError, "None disallowed in expression list"):
        evaluate(_ast.List([None], **AT))
    with raises(ValueError, "must have Load context but has Store"):
        evaluate(_ast.Name("a", _ast.Store(), **AT))
    with raises(ValueError, "different number of comparators and operands"):
        evaluate(_ast.Compare(one, [], [one], **AT))
    with raises(ValueError, "empty body on While"):
        compile(_ast.Module([_ast.While(one, **AT)]), "<test>", "exec")


def test_tree_that_contains_itself_is_refused():
    node = _ast.UnaryOp(_ast.Not(), None, **AT)
    node.operand = node
    with raises(RecursionError):
        evaluate(node)
