"""Which special method an operator calls, and what it makes of the answer."""

from support import raises


def instance(base=object, **methods):
    return type("Thing", (base,), methods)()


def test_subclass_that_overrides_the_reflection_goes_first():
    base = instance(__add__=lambda a, b: "left", __radd__=lambda a, b: "inherited")
    assert base + instance(type(base)) == "left"
    assert base + instance(type(base), __radd__=lambda a, b: "right") == "right"


def test_declined_operator_is_reflected_then_refused():
    declining = instance(__sub__=lambda a, b: NotImplemented)
    assert declining - instance(__rsub__=lambda a, b: "reflected") == "reflected"
    with raises(TypeError, "unsupported operand type(s) for -=: 'Thing' and 'int'"):
        declining -= 1


def test_reflection_comes_before_concatenation():
    assert [] + instance(__radd__=lambda a, b: "reflected") == "reflected"  # noqa: RUF005
    assert instance(__index__=lambda a: 2) * [0] == [0, 0]


def test_list_subclass_keeps_its_in_place_addition():
    items = same = instance(list, __add__=lambda a, b: "new")
    items += [1]
    assert items is same and items == [1]


def test_comparison_is_mirrored():
    assert (instance() < instance(__gt__=lambda a, b: "mirrored")) == "mirrored"
    assert (instance(__eq__=lambda a, b: []) != 1) is True
    with raises(TypeError, "'<=' not supported between instances of 'Thing' and 'NoneType'"):
        instance() <= None


def test_equality_without_hash_is_unhashable():
    with raises(TypeError, "unhashable type: 'Thing'"):
        hash(instance(__eq__=lambda a, b: True))
    assert hash(instance(__hash__=lambda a: -1)) == -2
    assert hash(instance(__hash__=lambda a: 1 << 100)) == hash(1 << 100)


def test_results_are_checked():
    with raises(TypeError, "__bool__ should return bool, returned int"):
        bool(instance(__bool__=lambda a: 1))
    with raises(ValueError, "__len__() should return >= 0"):
        len(instance(__len__=lambda a: -1))
    with raises(TypeError, "__repr__ returned non-string (type int)"):
        repr(instance(__repr__=lambda a: 1))
    with raises(TypeError, "__init__() should return None, not 'int'"):
        instance(__init__=lambda a: 1)


def test_none_switches_a_fallback_off():
    assert 1 in instance(__getitem__=lambda a, index: index)
    with raises(TypeError, "'Thing' object is not iterable"):
        iter(instance(__getitem__=lambda a, index: index, __iter__=None))


def test_wrapper_under_another_name():
    assert instance(int, __sub__=int.__add__) - 3 == 3
    assert (2).__pow__(5, 7) == 4 and (2).__rsub__(5) == 3


def test_isinstance_believes_a_claimed_class():
    assert isinstance(instance(__class__=int), (str, int | None))
    with raises(TypeError, "isinstance() arg 2 must be a type"):
        isinstance(1, 1)


def test_instance_that_is_its_own_call():
    thing = instance()
    type(thing).__call__ = thing
    with raises(RecursionError):
        thing()


def test_comparison_whose_descriptor_has_no_method_is_not_implemented():
    thing = instance(__eq__=property(lambda self: self.absent))
    assert (thing == 1) is False
