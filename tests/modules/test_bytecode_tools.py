"""_opcode and _symtable, which dis and symtable stand on."""

import _opcode
import _symtable

BUILD_MAP, CALL, FOR_ITER, LOAD_ATTR, LOAD_CONST = 48, 53, 72, 82, 83


def test_kinds_of_argument():
    assert _opcode.has_const(LOAD_CONST) and _opcode.has_name(LOAD_ATTR) and _opcode.has_jump(FOR_ITER)
    assert not _opcode.has_jump(CALL) and not _opcode.is_valid(255)
    assert _opcode.get_nb_ops()[13] == ("NB_INPLACE_ADD", "+=")


def test_stack_effects():
    assert [_opcode.stack_effect(opcode, 3) for opcode in (BUILD_MAP, CALL, LOAD_ATTR, LOAD_CONST)] == [-5, -4, 1, 1]


def test_symbol_table():
    def bindings(table):
        return {name: flags >> _symtable.SCOPE_OFF for name, flags in table.symbols.items()}

    source = "def f(a):\n [b for b in c]\n def g():\n  return lambda: a"
    (function,) = _symtable.symtable(source, "<test>", "exec").children
    assert (function.name, function.varnames, function.lineno) == ("f", ["a"], 1)
    local, implicit = _symtable.LOCAL, _symtable.GLOBAL_IMPLICIT
    assert bindings(function) == {"a": _symtable.CELL, "b": local, "c": implicit, "g": local}
    assert bindings(function.children[0]) == {"a": _symtable.FREE}
