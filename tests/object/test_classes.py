"""Making classes, and changing them and their instances afterwards."""

import gc

from support import raises


def test_diamond_is_linearized():
    class A: ...

    class B(A): ...

    class C(A): ...

    class D(B, C): ...

    assert D.__mro__ == (D, B, C, A, object)
    assert A.__subclasses__() == [B, C]
    with raises(TypeError, "consistent method resolution order (MRO) for bases A, B"):
        type("E", (A, B), {})


def test_bases_that_cannot_be_combined():
    with raises(TypeError, "multiple bases have instance lay-out conflict"):
        type("X", (list, dict), {})
    with raises(TypeError, "type 'bool' is not an acceptable base type"):
        type("X", (bool,), {})
    with raises(TypeError, "duplicate base class list"):
        type("X", (list, list), {})


def test_most_derived_metaclass_wins():
    class Meta(type): ...

    class Other(type): ...

    base = Meta("Base", (), {})
    assert type(type("Child", (base,), {})) is Meta
    with raises(TypeError, "metaclass conflict"):
        Other("Child", (base,), {})


def test_hooks_run_in_order():
    calls = []

    class Field:
        def __set_name__(self, owner, name):
            calls.append(name)

    class Base:
        def __init_subclass__(cls, flavour):
            calls.append(flavour)

    class Child(Base, flavour="plain"):
        first = Field()
        second = Field()

    assert calls == ["first", "second", "plain"]


def test_slots():
    class Point:
        __slots__ = ("__hidden", "x")

    point = Point()
    point.x = point._Point__hidden = 1
    del point.x
    assert not hasattr(point, "x") and not hasattr(point, "__dict__")
    with raises(AttributeError, "no __dict__ for setting new attributes"):
        point.y = 1
    with raises(ValueError, "'x' in __slots__ conflicts with class variable"):
        type("X", (), {"__slots__": "x", "x": 1})
    with raises(TypeError, "nonempty __slots__ not supported for subtype of 'tuple'"):
        type("X", (tuple,), {"__slots__": "x"})


def test_slots_below_a_class_with_a_dict():
    class Base: ...

    class Child(Base):
        __slots__ = ("fixed",)

    child = Child()
    child.fixed, child.free = 1, 2
    assert (child.fixed, vars(child)) == (1, {"free": 2})


def test_special_method_added_later_reaches_subclasses():
    class Base: ...

    class Child(Base): ...

    child = Child()
    Base.__len__ = lambda self: 3
    assert len(child) == 3
    del Base.__len__
    with raises(TypeError, "has no len()"):
        len(child)


def test_class_attribute_changes_are_seen_at_once():
    class Base:
        value = 0

    class Child(Base): ...

    child = Child()
    seen = []
    for value in (1, 2, property(lambda self: "computed"), 4):
        Base.value = value
        seen.append(child.value)
    assert seen == [1, 2, "computed", 4]


def test_assigning_bases():
    class Old: ...

    class New:
        def __neg__(self):
            return "new"

    class Child(Old): ...

    class Grandchild(Child): ...

    Child.__bases__ = (New,)
    assert -Grandchild() == "new"
    assert (Old.__subclasses__(), New.__subclasses__()) == ([], [Child])
    with raises(TypeError, "inheritance cycle"):
        Child.__bases__ = (Grandchild,)


def test_failed_assignment_of_bases_is_undone():
    class A: ...

    class B: ...

    class C(A, B): ...

    class D(A, B): ...

    class E(C, D): ...

    before = (C.__mro__, E.__mro__)
    with raises(TypeError, "consistent method resolution"):
        C.__bases__ = (B, A)
    assert (C.__mro__, E.__mro__) == before and C.__bases__ == (A, B)


def test_assigning_class_keeps_attributes():
    class Before: ...

    class After: ...

    class Slotted:
        __slots__ = ("x",)

    thing = Before()
    view = vars(thing)
    for name in "abcdefgh":
        setattr(thing, name, name)
    thing.__class__ = After
    assert type(thing) is After and vars(thing) is view and list(view.values()) == list("abcdefgh")
    with raises(TypeError, "object layout differs"):
        thing.__class__ = Slotted
    with raises(TypeError, "only supported for mutable types"):
        thing.__class__ = list


def test_custom_mro_cannot_claim_a_layout():
    class Meta(type):
        def mro(cls):
            return [cls, dict, object]

    with raises(TypeError, "unsuitable layout ('dict')"):
        Meta("X", (), {})


def test_new_of_another_layout_is_refused():
    with raises(TypeError, "object.__new__(dict) is not safe, use dict.__new__()"):
        object.__new__(dict)
    with raises(TypeError, "cannot create 'list_iterator' instances"):
        type(iter([]))()
    with raises(TypeError, "can't apply this __setattr__ to type object"):
        object.__setattr__(str, "x", 1)


def test_unused_subclass_dies():
    class Base: ...

    def make():
        type("Child", (Base,), {})

    make()
    gc.collect()
    assert Base.__subclasses__() == []


def test_super_follows_the_instance():
    class A:
        def path(self):
            return "A"

    class B(A):
        def path(self):
            return "B" + super().path()

    class C(A):
        def path(self):
            return "C" + super().path()

    class D(B, C): ...

    assert (B().path(), D().path(), super(B, D).path(D())) == ("BA", "BCA", "CA")
    with raises(TypeError, "obj (instance of int) is not an instance or subtype of type (B)"):
        super(B, 1)


def test_finalizer_added_later_reaches_existing_instances():
    class Thing: ...

    finalized = []
    things = [Thing()]
    Thing.__del__ = lambda self: finalized.append(1)
    things.clear()
    gc.collect()
    assert finalized == [1]


def test_change_to_a_class_that_only_a_custom_mro_names():
    class Extra: ...

    class Meta(type):
        def mro(cls):
            return [cls, Extra, object]

    thing = Meta("Thing", (), {})()
    assert not hasattr(thing, "added")
    Extra.added = 1
    assert thing.added == 1 and Extra.__subclasses__() == []
