"""Where names live: closures, classes, comprehensions and annotation scopes."""

from support import raises


def run(source, **names):
    exec(source, names)
    return names


def test_variable_becomes_a_cell_only_when_an_inner_function_uses_it():
    def outer(kept, plain):
        [plain for _ in ()]
        return lambda: kept

    assert outer.__code__.co_cellvars == ("kept",)
    assert outer(1, 2).__code__.co_freevars == ("kept",)


def test_closure_passes_through_a_class_that_binds_the_same_name():
    value = "function"

    class Middle:
        value = "class"

        def get(self):
            return value

    assert (Middle.value, Middle().get()) == ("class", "function")


def test_global_declaration_hides_an_outer_variable_from_inner_functions():
    source = "def f():\n x = 1\n def g():\n  global x\n  return lambda: x\n return g()()\nresult = f()"
    assert run(source, x="global")["result"] == "global"


def test_comprehension_restores_the_variable_that_it_hides():
    item = "outer"
    assert [item for item in range(2)] == [0, 1]
    with raises(ZeroDivisionError):
        [1 / item for item in (1, 0)]
    assert item == "outer"


def test_comprehension_has_a_cell_of_its_own():
    item = "outer"
    functions = [lambda: item for item in range(3)]
    assert [function() for function in functions] == [2, 2, 2]
    assert (item, (lambda: item)()) == ("outer", "outer")


def test_comprehension_variable_does_not_leak_into_a_module_or_class():
    names = run("r = [i for i in range(2)]\nclass C:\n s = [lambda: j for j in range(2)]")
    assert "i" not in names and not hasattr(names["C"], "j")
    assert names["C"].s[0]() == 1


def test_comprehension_in_a_class_sees_class_names_only_in_its_first_iterable():
    assert run("class C:\n n = 2\n r = [n for _ in range(n)]", n="global")["C"].r == ["global"] * 2


def test_assignment_expression_binds_outside_its_comprehension():
    assert list(last := n for n in range(3)) == [0, 1, 2]
    assert last == 2
    assert run("[[(y := j) for j in (i,)] for i in (5,)]")["y"] == 5


def test_private_names_are_mangled():
    class _Box:
        __size = 1

        def get(self, *, __extra=2):
            return self.__size + __extra

    assert _Box._Box__size == 1 and _Box().get() == 3
    assert _Box.get.__kwdefaults__ == {"_Box__extra": 2}


def test_annotation_scope_sees_the_class_around_it():
    class Outer:
        Base = int
        type Alias = Base

        def method[T: Base](self, value: Base): ...

    assert Outer.method.__annotations__ == {"value": int}
    Outer.Base = str
    assert Outer.Alias.__value__ is str and Outer.method.__type_params__[0].__bound__ is str


def test_generic_function_keeps_its_defaults_and_its_qualified_name():
    def function[T](first=1, *, second=2):
        return first, second, T.__name__

    assert function() == (1, 2, "T")
    assert function.__qualname__.endswith("qualified_name.<locals>.function")


def test_class_records_its_first_line_and_the_attributes_of_self():
    source = "\n@lambda c: c\nclass C:\n def f(self, other):\n  self.b = self.a = other.c = self.d"
    made = run(source)["C"]
    assert (made.__firstlineno__, sorted(made.__static_attributes__)) == (2, ["a", "b"])


def test_variable_that_may_be_unbound_is_checked():
    bodies = ["if flag: x = 1", "x = 1; del x", "for x in (): pass", "try: 1 / 0\n except Exception as x: pass"]
    many = "".join(f"v{i} = " for i in range(70)) + "0\n "
    for body in bodies:
        for padding in ("", many):
            with raises(UnboundLocalError, "'x'"):
                run(f"def f(flag):\n {padding}{body}\n return x\nf(False)")
