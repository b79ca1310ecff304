"""Code objects: their attributes, copies, comparison and tables."""

from support import raises

SOURCE = "def f(a, /, b, *c, d, **e):\n    g = a\n    return lambda: (b,\n        g)\n"


def function_code(source=SOURCE):
    return compile(source, "<test>", "exec").co_consts[0]


def test_attributes():
    code = function_code()
    assert (code.co_argcount, code.co_posonlyargcount, code.co_kwonlyargcount, code.co_nlocals) == (2, 1, 1, 5)
    assert (code.co_varnames, code.co_cellvars, code.co_flags) == (("a", "b", "d", "c", "e"), ("b", "g"), 15)
    assert (code.co_consts[1].co_freevars, code.co_consts[1].co_qualname) == (("b", "g"), "f.<locals>.<lambda>")


def test_replace_changes_only_what_it_is_given():
    code = function_code()
    assert code.replace() == code and hash(code.replace()) == hash(code)
    assert code.replace(co_name="other").co_name == "other"
    assert code.replace(co_firstlineno=9) != code
    assert code.replace(co_filename="elsewhere") == code


def test_contradictory_parts_are_refused():
    code = function_code()
    for changes, kind, message in [
        ({"co_nlocals": 9}, ValueError, "co_nlocals != len(co_varnames)"),
        ({"co_argcount": 9}, ValueError, "co_varnames is too small"),
        ({"co_stacksize": -1}, ValueError, "co_stacksize must be a positive integer"),
        ({"co_code": b"x"}, ValueError, "co_code is malformed"),
        ({"co_names": (1,)}, (TypeError, SystemError), ""),
    ]:
        with raises(kind, message):
            code.replace(**changes)


def test_constants_that_are_merely_equal_make_code_differ():
    code = compile("0", "<test>", "eval")
    assert code != code.replace(co_consts=(0.0,)) != code.replace(co_consts=(-0.0,))


def test_lines_cover_the_bytecode():
    code = function_code()
    runs = list(code.co_lines())
    assert [line for _, _, line in runs] == [None, 1, 2, 3]
    assert [start for start, _, _ in runs] + [len(code.co_code)] == [0] + [end for _, end, _ in runs]


def test_positions_of_every_size():
    code = compile("a\n" + "\n" * 300 + "(b +" + " " * 200 + "c +\n d)", "<test>", "exec")
    positions = list(code.co_positions())
    assert len(positions) == len(code.co_code) // 2
    assert {(1, 1, 0, 1), (302, 302, 204, 205), (302, 303, 1, 2)} <= set(positions)
