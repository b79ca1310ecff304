"""New-style classes, where 2.7's differ from Python 3's."""

from support import raises


def test_metaclass_comes_from_the_body_a_base_or_the_module():
    class Meta(type):
        pass

    class Own:
        __metaclass__ = Meta

    class Derived(Own):
        pass

    class Made:
        __metaclass__ = lambda name, bases, namespace: (name, bases, sorted(namespace))

    module = {"__metaclass__": type}
    exec "class Global: pass" in module
    assert (type(Own), type(Derived), type(module["Global"])) == (Meta, Meta, type)
    assert Made == ("Made", (), ["__metaclass__", "__module__"])


def test_special_names():
    class Old(object):
        def __nonzero__(self):
            return 0

        def __iter__(self):
            return self

        def next(self):
            raise StopIteration

        def __div__(self, other):
            return "div"

        def __oct__(self):
            return "oct"

        def __unicode__(self):
            return u"text"

    assert (bool(Old()), list(Old()), Old() / 1, oct(Old()), unicode(Old())) == (False, [], "div", "oct", u"text")


def test_python3_hooks_are_plain_names():
    def refuse(*args):
        raise AssertionError

    class New(object):
        __bool__ = __next__ = __init_subclass__ = __class_getitem__ = __set_name__ = refuse

    class Derived(New):
        attribute = New()
        __qualname__ = 1

    assert New() and Derived.__qualname__ == 1 and New.__dict__["__init_subclass__"] is refuse
    with raises(TypeError, "New object is not an iterator"):
        next(New())


def test_equality_leaves_inequality_and_the_hash_alone():
    class Equal(object):
        def __eq__(self, other):
            return True

    assert Equal() == Equal() and Equal() != Equal() and isinstance(hash(Equal()), int)


def test_cmp_serves_what_rich_comparisons_decline():
    class Low(object):
        def __cmp__(self, other):
            return -1

    class Number(int):
        def __cmp__(self, other):
            return 0

    assert Low() < 1 and 1 > Low() and Low() != Low() and min(1, Low()).__class__ is Low
    assert Number(1) == 2


def test_super_needs_arguments():
    class Base(object):
        def name(self):
            return "base"

    class Derived(Base):
        def name(self):
            return super(Derived, self).name() + "!"

        def bare(self):
            return super()

    class Classic:
        pass

    assert [Derived().name() for _ in range(3)] == ["base!"] * 3
    with raises(TypeError, "super() takes at least 1 argument (0 given)"):
        Derived().bare()
    with raises(TypeError, "must be type, not classobj"):
        super(Classic, Classic())


def test_type_attributes():
    class Slotted(object):
        __slots__ = (u"field",)

    assert repr(int) == "<type 'int'>" and repr(Slotted) == "<class '%s.Slotted'>" % __name__
    assert type(Slotted.__dict__).__name__ == "dictproxy" and Slotted.__dict__.has_key("field")
    assert type(Slotted.__dict__.keys()) is list


def test_attribute_names_may_be_unicode():
    class Subject(object):
        pass

    subject = Subject()
    setattr(subject, u"name", 1)
    assert subject.name == getattr(subject, u"name") == 1 and type(subject.__dict__.keys()[0]) is str
