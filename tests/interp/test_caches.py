"""Inline caches notice every change that could alter their answer."""

import builtins
import sys

from support import raises


def warm(function, *arguments):
    return [function(*arguments) for _ in range(4)][-1]


def read_x(subject):
    return subject.x


def call_x(subject):
    return subject.x()


def test_class_attribute_is_followed_through_changes():
    class Base:
        x = 1

    class Derived(Base):
        pass

    instance = Derived()
    assert warm(read_x, instance) == 1
    Base.x = 2
    assert warm(read_x, instance) == 2
    Derived.x = property(lambda self: 3)
    assert warm(read_x, instance) == 3
    del Derived.x
    instance.x = 4
    assert warm(read_x, instance) == 4
    del instance.x, Base.x
    with raises(AttributeError, "'Derived' object has no attribute 'x'"):
        read_x(instance)


def test_instance_attribute_hides_a_cached_method():
    class Subject:
        def x(self):
            return "method"

    instance = Subject()
    assert warm(call_x, instance) == "method"
    instance.__dict__["x"] = lambda: "instance"
    assert warm(call_x, instance) == "instance"


def test_one_site_sees_many_shapes():
    subjects = [type("Subject", (), {})() for _ in range(6)]
    for count, subject in enumerate(subjects):
        for padding in range(count * 5):
            setattr(subject, f"padding{padding}", None)
        subject.x = count
    assert [read_x(subject) for subject in subjects * 3] == list(range(6)) * 3


def test_value_whose_class_gains_get_becomes_a_descriptor():
    class Plain:
        pass

    class Owner:
        x = Plain()

    assert type(warm(read_x, Owner())) is Plain
    Plain.__get__ = lambda self, instance, owner: "described"
    assert read_x(Owner()) == "described"


def test_class_method_binds_the_class_that_it_was_read_from():
    class Base:
        @classmethod
        def x(cls):
            return cls

    class Derived(Base):
        pass

    assert [warm(call_x, subject) for subject in (Base, Derived, Derived())] == [Base, Derived, Derived]


def test_metaclass_property_overrides_a_cached_class_attribute():
    class Meta(type):
        pass

    class Subject(metaclass=Meta):
        x = 1

    assert warm(read_x, Subject) == 1
    Meta.x = property(lambda cls: 2)
    assert read_x(Subject) == 2


def test_emptied_slot_is_missing():
    class Slotted:
        __slots__ = ("x",)

    instance = Slotted()
    instance.x = 1
    assert warm(read_x, instance) == 1
    del instance.x
    with raises(AttributeError, "has no attribute 'x'"):
        read_x(instance)


def test_setattr_added_later_intercepts_a_cached_store():
    class Subject:
        def __init__(self):
            self.x = 1

    assert warm(Subject).x == 1
    Subject.__setattr__ = lambda self, name, value: None
    assert vars(Subject()) == {}


def test_module_attribute_is_followed():
    module = type(sys)("subject")
    module.x = 1
    assert warm(read_x, module) == 1
    vars(module).update({f"name{number}": number for number in range(50)}, x=2)
    assert warm(read_x, module) == 2
    del module.x
    with raises(AttributeError, "has no attribute 'x'"):
        read_x(module)


def test_global_shadows_a_cached_builtin_and_stops():
    namespace = {}
    exec("def read(): return len", namespace)
    assert warm(namespace["read"]) is builtins.len
    namespace["len"] = "shadow"
    assert warm(namespace["read"]) == "shadow"
    del namespace["len"]
    assert namespace["read"]() is builtins.len


def test_one_code_object_with_two_dicts_of_globals():
    code = compile("def read(): return x\nresult = read() + x", "<test>", "exec")
    first, second = {"x": 1}, {"x": 10}
    for namespace in (first, second, first):
        exec(code, namespace)
    assert (first["result"], second["result"], first["read"](), second["read"]()) == (2, 20, 1, 10)


def test_super_follows_a_change_of_bases():
    class First:
        def x(self):
            return 1

    class Second:
        def x(self):
            return 2

    class Derived(First):
        def x(self):
            return super().x()

    assert warm(call_x, Derived()) == 1
    Derived.__bases__ = (Second,)
    assert call_x(Derived()) == 2


def test_cache_does_not_keep_a_module_alive():
    import gc
    import sys
    import weakref

    def read(module):
        return module.value

    def use(value):
        module = type(sys)("passing")
        module.value = value
        assert [read(module) for _ in range(3)] == [value] * 3
        return weakref.ref(module)

    for value in range(3):
        reference = use(value)
        gc.collect()
        assert reference() is None
