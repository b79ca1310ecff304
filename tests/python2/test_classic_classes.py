"""Classic classes and their instances."""

from support import raises


class Plain:
    def method(self):
        return "plain"


def test_types():
    assert type(Plain).__name__ == "classobj" and type(Plain()).__name__ == "instance"
    assert not isinstance(Plain, type) and not issubclass(Plain, object) and isinstance(Plain(), object)
    assert Plain.__bases__ == () and not hasattr(Plain, "__mro__") and not hasattr(Plain, "__class__")
    assert str(Plain) == __name__ + ".Plain" and repr(Plain()).startswith("<%s.Plain instance at 0x" % __name__)
    assert dir(Plain) == dir(Plain()) == ["__doc__", "__module__", "method"]


def test_lookup_is_depth_first():
    class Left(Plain):
        pass

    class Right(Plain):
        def method(self):
            return "right"

    class Both(Left, Right):
        pass

    class NewStyle(Left, Right, object):
        pass

    assert Both().method() == "plain"
    assert NewStyle.__mro__ == (NewStyle, Left, Right, Plain, object) and NewStyle().method() == "right"
    Both.__bases__ = (Right,)
    assert Both().method() == "right"
    with raises(TypeError, "inheritance cycle"):
        Right.__bases__ = (Both,)


def test_special_methods_are_found_on_the_instance():
    class Subject:
        def __add__(self, other):
            return "class"

        def __getitem__(self, key):
            return "class"

        def __call__(self):
            return "class"

        def __lt__(self, other):
            return "class"

    subject = Subject()
    for wanted in "class", "class", "own", "own":
        if wanted == "own":
            subject.__add__ = subject.__getitem__ = subject.__call__ = subject.__lt__ = lambda *args: "own"
        assert (subject + 1, subject[0], subject(), subject < 1) == (wanted,) * 4


def test_getattr_is_asked_for_special_methods():
    class Proxy:
        def __getattr__(self, name):
            return getattr([3, 1], name)

    assert (len(Proxy()), Proxy()[0], list(Proxy()), repr(Proxy()), Proxy()[1:]) == (2, 3, [3, 1], "[3, 1]", [1])


def test_missing_special_methods():
    for operation, name in (len, "__len__"), (abs, "__abs__"), (lambda x: x[0], "__getitem__"), (float, "__float__"):
        with raises(AttributeError, "Plain instance has no attribute '%s'" % name):
            operation(Plain())
    with raises(TypeError, "unsupported operand type(s) for +"):
        Plain() + 1
    assert not callable(Plain())


def test_a_property_does_not_guard_the_instance():
    class Subject:
        value = property(lambda self: "computed")

    for _ in range(3):
        subject = Subject()
        assert subject.value == "computed"
        subject.value = "stored"
        assert subject.value == "stored"


def test_class_dict_can_be_changed():
    class Subject:
        old = 1

    Subject.__dict__["new"] = 2
    del Subject.__dict__["old"]
    Subject.__dict__.setdefault("other", 3)
    assert (Subject().new, Subject.other, hasattr(Subject, "old")) == (2, 3, False)
    assert Subject.__dict__.pop("new") == 2 and not hasattr(Subject, "new")


def test_instance_can_change_class():
    class Other:
        __slots__ = ("x",)

    subject = Other()
    subject.y = 1
    subject.__class__ = Plain
    assert (subject.method(), subject.y) == ("plain", 1)
    assert type(subject)(Plain, {"z": 2}).z == 2


def test_coercion_comes_first():
    class Three:
        def __coerce__(self, other):
            return 3, other

    assert (Three() + 1, 10 - Three(), 7 / Three(), Three() ** 2, [0] * Three()) == (4, 7, 2, 9, [0, 0, 0])
    assert Three() == 3 and cmp(Three(), 4) == -1


def test_cmp_serves_all_comparisons_and_forbids_the_default_hash():
    class Ordered:
        def __init__(self, key):
            self.key = key

        def __cmp__(self, other):
            return cmp(self.key, other.key)

    assert Ordered(1) < Ordered(2) <= Ordered(2) == Ordered(2) != Ordered(3)
    assert [each.key for each in sorted(map(Ordered, [2, 3, 1]))] == [1, 2, 3]
    with raises(TypeError, "unhashable instance"):
        hash(Ordered(1))


def test_slices():
    class Sliced:
        def __len__(self):
            return 10

        def __getslice__(self, start, stop):
            return start, stop

        def __getitem__(self, key):
            return key

    class Indexed:
        def __getitem__(self, key):
            return key

    assert (Sliced()[-3:], Sliced()[::], Sliced()["a":]) == ((7, 2**63 - 1), slice(None), slice("a", None))
    assert Indexed()[:2] == slice(0, 2)


def test_constructor():
    class Returning:
        def __init__(self):
            return 1

    with raises(TypeError, "this constructor takes no arguments"):
        Plain(1)
    with raises(TypeError, "__init__() should return None"):
        Returning()


def test_coercing_class_mixes_with_others():
    class Coercing:
        def __coerce__(self, other):
            return 3, other

    class Mixed(Coercing, list):
        pass

    class NewStyle(Plain, Coercing, object):
        pass

    subject = Plain()
    subject.__class__ = Coercing
    assert (subject + 1, Mixed("a"), NewStyle().method()) == (4, ["a"], "plain")
