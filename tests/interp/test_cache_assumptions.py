"""Each assumption of an inline cache (docs/architecture.md), broken in the middle of a hot loop."""

import builtins
import sys
import types

ROUNDS = 6


def follows(expression, names, first, *changes):
    """One loop evaluates the expression again and again. `first` is what it gives at the start, and each change is a
    statement with what it gives after that."""
    source = f"""
def loop(changes):
    for change, expected in changes:
        exec(change, globals())
        results = []
        for _ in range({ROUNDS}):
            try:
                results.append({expression})
            except (AttributeError, NameError, TypeError) as error:
                results.append(type(error))
        assert results == [expected] * {ROUNDS}, ({expression!r}, change, results)
"""
    space = {}
    exec(names + source, space)
    space["loop"]([("", first), *changes])


DESCRIPTORS = """
class Plain:
    def __call__(self): return "plain"
    def __eq__(self, other): return other == "plain"
class Getter:
    def __get__(self, instance, owner): return Answer("got")
class Setter(Getter):
    def __set__(self, instance, value): writes.append(value)
class Answer(str):
    def __call__(self): return self
class Base: pass
class Kind(Base):
    __call__, __eq__ = Plain.__call__, Plain.__eq__
writes = []
marker = Kind()
class Holder:
    x = marker
class Child(Holder): pass
bare, own = Child(), Child()
own.x = Answer("own")
def store(subject):
    writes.clear()
    subject.x = Answer("own")
    return len(writes)
"""

WAYS_TO_GAIN_AND_LOSE = [
    ("Kind.__get__ = Getter.__get__", "Kind.__set__ = Setter.__set__", "del Kind.__get__, Kind.__set__"),
    ("Base.__get__ = Getter.__get__", "Base.__set__ = Setter.__set__", "del Base.__get__, Base.__set__"),
    ("Kind.__bases__ = (Getter,)", "Kind.__bases__ = (Setter,)", "Kind.__bases__ = (Base,)"),
    ("marker.__class__ = Getter", "marker.__class__ = Setter", "marker.__class__ = Kind"),
    ("marker.__class__ = Plain; Plain.__get__ = Getter.__get__", "marker.__class__ = Setter", "Holder.x = Kind()"),
    ("Holder.x = Getter()", "Holder.x = Setter()", "Holder.x = Plain()"),
    ("Holder.x = Plain(); Plain.__get__ = Getter.__get__", "Plain.__set__ = Setter.__set__", "Holder.x = Kind()"),
]


def test_a_class_attribute_becomes_a_descriptor_and_stops():
    for get, set, neither in WAYS_TO_GAIN_AND_LOSE:
        for read in ("bare.x", "bare.x()", "Child.x", "Child.x()"):
            follows(read, DESCRIPTORS, "plain", (get, "got"), (set, "got"), (neither, "plain"))
        for read in ("own.x", "own.x()"):
            follows(read, DESCRIPTORS, "own", (get, "own"), (set, "got"), (neither, "own"))
        for write in ("store(own)", "store(Child())"):
            follows(write, DESCRIPTORS, 0, (get, 0), (set, 1), (neither, 0))


def test_a_class_attribute_gains_only_delete():
    change = "Kind.__get__ = Getter.__get__; Kind.__delete__ = print"
    follows("own.x", DESCRIPTORS, "own", (change, "got"))
    follows("store(own)", DESCRIPTORS, 0, (change, AttributeError))


def test_a_number_in_a_class_is_replaced_by_what_becomes_a_descriptor():
    names = DESCRIPTORS + "Holder.x = 1\n"
    for read in ("bare.x", "Child.x"):
        follows(read, names, 1, ("Holder.x = Plain()", "plain"), ("Plain.__get__ = Getter.__get__", "got"))


def test_an_attribute_of_the_metaclass_becomes_a_data_descriptor():
    names = (
        DESCRIPTORS
        + "class Meta(type): x = marker\nclass Made(metaclass=Meta): x = 1\nclass Other(type): x = Setter()\n"
    )
    follows(
        "Made.x", names, 1, ("marker.__class__ = Setter", "got"), ("del Meta.x", 1), ("Made.__class__ = Other", "got")
    )


CLASSES = """
class Base:
    def method(self): return "base"
    value = "base"
    @property
    def computed(self): return "base"
    @classmethod
    def of_class(cls): return cls.__name__
    @staticmethod
    def static(): return "base"
class Other:
    def method(self): return "other"
    value = computed = "other"
class Middle(Base): pass
class Child(Middle):
    def through_super(self): return super().method()
class Slotted:
    __slots__ = ("field",)
child, slotted = Child(), Slotted()
slotted.field = child.field = "own"
"""


def test_the_classes_of_an_instance_change():
    for read, name, hiding in [
        ("child.value", "value", "'hidden'"),
        ("child.method()", "method", "lambda self: 'hidden'"),
        ("child.computed", "computed", "'hidden'"),
        ("child.through_super()", "method", "lambda self: 'hidden'"),
        ("Child.value", "value", "'hidden'"),
        ("Child.method(child)", "method", "lambda self: 'hidden'"),
    ]:
        follows(
            read,
            CLASSES,
            "base",
            (f"Middle.{name} = {hiding}", "hidden"),
            (f"del Middle.{name}", "base"),
            ("Middle.__bases__ = (Other,)", "other"),
            (f"del Other.{name}", AttributeError),
        )


def test_a_class_that_only_a_custom_mro_names_changes():
    names = CLASSES + "class Meta(type):\n def mro(cls): return [cls, Other, object]\nodd = Meta('Odd', (), {})()\n"
    if sys.implementation.name != "cpython":  # which crashes
        follows("odd.method()", names, "other", ("Other.method = lambda self: 'new'", "new"))


def test_an_instance_changes():
    follows(
        "child.value",
        CLASSES,
        "base",
        ("child.__dict__['value'] = 'own'", "own"),
        ("child.__dict__.clear()", "base"),
        ("child.__dict__ = {'value': 'new'}", "new"),
        ("del child.value; child.__class__ = Other", "other"),
    )
    follows("child.method()", CLASSES, "base", ("vars(child).update(method=str)", ""), ("del child.method", "base"))
    follows(
        "child.field", CLASSES, "own", ("vars(child)[1] = 2; child.field = 3", 3), ("del child.field", AttributeError)
    )
    follows("slotted.field", CLASSES, "own", ("del slotted.field", AttributeError), ("Slotted.field = 1", 1))


def test_a_class_gains_hooks():
    hook = "Base.__getattribute__ = lambda self, name: str"
    follows("child.field", CLASSES, "own", (hook, str), ("del Base.__getattribute__", "own"))
    follows("child.method()", CLASSES, "base", (hook, ""))
    follows("child.absent", CLASSES, AttributeError, ("Base.__getattr__ = lambda self, name: name", "absent"))
    follows(
        "child.computed",
        CLASSES,
        "base",
        ("Base.computed.__init__(lambda self: self.absent)", AttributeError),
        ("Base.__getattr__ = lambda self, name: 'fallback'", "fallback"),
    )
    names = "class Meta(type): pass\nclass Made(metaclass=Meta): x = 1\n"
    follows("Made.x", names, 1, ("Meta.__getattribute__ = lambda cls, name: 2", 2))


def test_a_descriptor_is_set_up_again():
    follows("child.computed", CLASSES, "base", ("Base.computed.__init__(lambda self: 'new')", "new"))
    follows("Child.of_class()", CLASSES, "Child", ("vars(Base)['of_class'].__init__(lambda cls: 'new')", "new"))
    follows("Child.static()", CLASSES, "base", ("vars(Base)['static'].__init__(lambda: 'new')", "new"))


def test_super_is_another_thing():
    follows("child.through_super()", CLASSES, "base", ("super = Other", "other"), ("del super", "base"))
    cell = "Child.through_super.__closure__[0].cell_contents = Base"
    follows("child.through_super()", CLASSES, "base", (cell, AttributeError))


def test_a_module_changes():
    names = "import types\nmodule = types.ModuleType('module')\nmodule.x = int\n"
    subclass = "module.__class__ = type('Special', (types.ModuleType,), {'x': property(lambda self: list)})"
    follows(
        "module.x()",
        names,
        0,
        ("vars(module).update({str(number): 0 for number in range(99)}, x=str)", ""),
        ("del module.x", AttributeError),
        ("module.__getattr__ = lambda name: tuple", ()),
        ("module.x = int", 0),
        (subclass, []),
        ("module = types.SimpleNamespace(x=dict)", {}),
    )


def test_globals_and_builtins_change():
    follows(
        "name",
        "name = 1\n",
        1,
        ("globals().update({str(number): 0 for number in range(99)}, name=2)", 2),
        ("globals().pop('name')", NameError),
        ("__builtins__['name'] = 3", 3),
        ("globals().setdefault('name', 4)", 4),
        ("del name", 3),
        ("del __builtins__['name']", NameError),
    )


def test_a_hot_builtin_is_another_object():
    follows("len('ab')", "", 2, ("len = str", "ab"), ("del len", 2))
    follows("type('ab')", "", str, ("type = lambda subject: 0", 0))
    follows("isinstance(1, int)", "", True, ("isinstance = slice", slice(1, int)))
    follows("items.append(1)", "items = type('Items', (list,), {})()\n", None, ("type(items).append = str", "1"))


def test_one_dict_of_globals_gets_other_builtins():
    code, space = compile("[abs(-1) for _ in 'abcd'][-1]", "", "eval"), {}
    assert eval(code, space) == 1
    usual = types.FunctionType(code, space)
    space["__builtins__"] = {"abs": str}
    other = types.FunctionType(code, space)
    space["__builtins__"] = builtins
    assert [function() for function in (other, usual) * 3] == ["-1", 1] * 3


def test_one_code_object_runs_in_several_namespaces():
    code, space = compile("for _ in 'abcd': result = name", "", "exec"), {"name": 1}
    exec(code, space)
    inner = {"name": 2}
    exec(code, space, inner)
    assert (space["result"], inner["result"]) == (1, 2)


def test_a_function_changes():
    names = "def function(a, b=2, *, c=3): return a, b, c\ndef other(c, a=5, *, b=6): return c, a, b\n"
    follows(
        "function(a=1)",
        names,
        (1, 2, 3),
        ("function.__defaults__ = (4,)", (1, 4, 3)),
        ("function.__kwdefaults__['c'] = 5", (1, 4, 5)),
        ("function.__kwdefaults__ = None", TypeError),
        (
            "function.__defaults__ = (7, 8); function.__kwdefaults__ = {'b': 9}; function.__code__ = other.__code__",
            (7, 1, 9),
        ),
        ("function = dict", {"a": 1}),
    )
    follows("function(1)", "function = lambda a: a\n", 1, ("function.__code__ = (lambda a: -a).__code__", -1))


def test_the_name_of_a_nested_function_s_module_changes():
    follows("(lambda: 0).__module__", "__name__ = 'a'\n", "a", ("__name__ = 'b'", "b"), ("del __name__", None))


def test_the_way_that_a_class_is_called_changes():
    names = """
class Meta(type): pass
class Base(metaclass=Meta):
    def __init__(self, real): self.real = real
class Made(Base): pass
"""
    for call in ("Made(1).real", "Made(real=1).real"):
        follows(
            call,
            names,
            1,
            ("Base.__init__ = lambda self, real: setattr(self, 'real', 2)", 2),
            ("Made.__abstractmethods__ = {'method'}", TypeError),
            ("Made.__abstractmethods__ = set()", 2),
            ("Meta.__call__ = lambda cls, real: 3", 3),
            ("del Meta.__call__", 2),
            ("Base.__new__ = lambda cls, real: 4", 4),
        )


def test_special_methods_change():
    names = "class Base: pass\nclass Made(Base): pass\nmade = Made()\n"
    for expression, name in [("made + 1", "add"), ("1 + made", "radd"), ("made[1]", "getitem"), ("made(1)", "call")]:
        gain = f"Base.__{name}__ = lambda self, other: "
        follows(expression, names, TypeError, (gain + "1", 1), (gain + "2", 2), (f"del Base.__{name}__", TypeError))
    follows("not made", names, False, ("Base.__len__ = lambda self: 0", True))


def test_a_loop_meets_another_kind_of_iterator():
    follows(
        "[a + b for a, b in source()]",
        "source = lambda: [(1, 2)]\n",
        [3],
        ("source = lambda: enumerate([4])", [4]),
        ("source = lambda: (pair for pair in [(2, 3)])", [5]),
        ("source = lambda: type('Odd', (zip,), {'__next__': iter([(3, 3)]).__next__})('a', 'b')", [6]),
        ("source = lambda: range(1)", TypeError),
    )
