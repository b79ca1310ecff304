"""Instance attributes, __dict__ and descriptors."""

from support import raises


def fresh():
    return type("Thing", (), {})()


def test_dict_is_a_live_view():
    thing = fresh()
    view = thing.__dict__
    thing.a = 1
    view["b"] = 2
    assert thing.b == 2 and view == {"a": 1, "b": 2} and thing.__dict__ is view


def test_deleting_any_attribute_keeps_the_order_of_the_rest():
    for gone in "abcde":
        thing = fresh()
        view = vars(thing)
        for name in "abcde":
            setattr(thing, name, name)
        delattr(thing, gone)
        assert not hasattr(thing, gone)
        setattr(thing, gone, gone)
        assert "".join(view.values()) == "abcde".replace(gone, "") + gone


def test_many_attributes():
    thing = fresh()
    for number in range(130):
        setattr(thing, f"a{number}", number)
    assert list(vars(thing).values()) == list(range(130))


def test_many_different_attributes():
    kind = type(fresh())
    things = [kind() for _ in range(50)]
    for number, thing in enumerate(things):
        setattr(thing, f"a{number}", number)
    assert all(vars(thing) == {f"a{number}": number} for number, thing in enumerate(things))


def test_replaced_dict_is_detached_and_can_be_shared():
    first, second = fresh(), fresh()
    first.a = 1
    old = first.__dict__
    first.__dict__ = second.__dict__
    first.b = 2
    assert old == {"a": 1} and second.b == 2 and not hasattr(first, "a")


def test_subclasses_of_variable_size_types_have_attributes():
    for base, argument in ((tuple, (1, 2, 3)), (bytes, b"1234567"), (int, 1 << 200), (str, "text")):
        value = type("Child", (base,), {})(argument)
        value.note = [1]
        assert value == argument and vars(value) == {"note": [1]}


def test_only_data_descriptors_hide_instance_attributes():
    class Soft:
        def __get__(self, instance, owner):
            return "class"

    class Hard(Soft):
        def __delete__(self, instance): ...

    thing = type("Thing", (), {"soft": Soft(), "hard": Hard()})()
    vars(thing).update(soft="own", hard="own")
    assert (thing.soft, thing.hard) == ("own", "class")


def test_getattr_catches_a_property_that_fails():
    class Thing:
        @property
        def broken(self):
            raise AttributeError

        def __getattr__(self, name):
            return name

    assert (Thing().broken, Thing().absent) == ("broken", "absent")


def test_error_knows_its_object_and_name():
    thing = fresh()
    with raises(AttributeError, "'Thing' object has no attribute 'x'") as caught:
        thing.x
    assert (caught.value.obj, caught.value.name) == (thing, "x")


def test_property_names_itself():
    class Thing:
        size = property(lambda self: 1, doc="How big.")

    assert Thing.size.__doc__ == "How big."
    with raises(AttributeError, "property 'size' of"):
        Thing().size = 2


def test_native_descriptors_check_their_receiver():
    with raises(TypeError, "descriptor 'append' for 'list' objects doesn't apply to a 'int' object"):
        list.append(1, 2)
    with raises(TypeError, "descriptor '__len__' requires a 'list' object but received a 'int'"):
        list.__len__(1)
    with raises(TypeError, "doesn't apply to a 'int' object"):
        vars(property)["fget"].__get__(1)


def test_module_getattr():
    module = type(__import__("sys"))("made")
    with raises(AttributeError, "module 'made' has no attribute 'x'"):
        module.x
    module.__getattr__ = str.upper
    assert module.x == "X"


def test_default_state_has_dict_and_slots():
    class Thing:
        __slots__ = ("__dict__", "fixed")

    thing = Thing()
    assert thing.__getstate__() is None
    thing.fixed, thing.free = 1, 2
    assert thing.__reduce_ex__(2)[1:3] == ((Thing,), ({"free": 2}, {"fixed": 1}))
    with raises(TypeError, "cannot pickle 'property' object"):
        property().__reduce_ex__(2)


def test_an_error_from_getattr_learns_its_name_and_object():
    class Refusing:
        def __getattr__(self, name):
            raise AttributeError() if name == "plain" else AttributeError(name="own")

    instance = Refusing()
    with raises(AttributeError) as plain:
        _ = instance.plain
    with raises(AttributeError) as named:
        _ = instance.named
    assert (plain.value.name, plain.value.obj) == ("plain", instance)
    assert (named.value.name, named.value.obj) == ("own", None)
