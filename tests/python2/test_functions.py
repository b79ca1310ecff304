"""Functions, methods, frames and generators."""

import sys

from support import raises


class Base(object):
    def method(self, value=1):
        "text"
        return value


class Derived(Base):
    pass


def test_function_attributes():
    def function(a, (b, c)=(2, 3), *rest, **keywords):
        return a, b, c, cell

    cell = 4
    assert function(1) == (1, 2, 3, 4) and function.func_defaults == ((2, 3),)
    assert function.func_code.co_varnames == ("a", ".1", "rest", "keywords", "b", "c")
    assert function.func_closure[0].cell_contents == 4 and function.func_globals is globals()
    function.func_name, function.func_dict = "other", {"extra": 1}
    assert (function.__name__, function.extra) == ("other", 1)


def test_unbound_method_checks_its_first_argument():
    assert repr(Derived.method) == "<unbound method Derived.method>" and Base.method == Derived.method
    assert (Derived.method.im_class, Derived.method.im_self, Derived().method.im_class) == (Derived, None, Derived)
    for receiver in Derived(), Derived(), Base(), None:
        if isinstance(receiver, Derived):
            assert Derived.method(receiver, 5) == 5
            continue
        with raises(TypeError, "unbound method method() must be called with Derived instance as first argument"):
            Derived.method(receiver, 5)
    with raises(TypeError, "(got nothing instead)"):
        Base.method()


def test_method_shows_its_function_but_takes_nothing():
    assert (Base.method.__doc__, Base.method.__name__, Base().method.func_defaults) == ("text", "method", (1,))
    with raises(AttributeError):
        Base.method.extra = 1


def test_class_method_knows_the_metaclass():
    class Subject(object):
        method = classmethod(lambda owner: owner)

    assert (Subject.method.im_self, Subject.method.im_class, Subject().method()) == (Subject, type, Subject)


def test_call_errors():
    def function(a, b=2):
        pass

    for arguments, keywords, message in [
        ((), {}, "function() takes at least 1 argument (0 given)"),
        ((), {"b": 1}, "function() takes at least 1 argument (1 given)"),
        ((1, 2, 3), {}, "function() takes at most 2 arguments (3 given)"),
        ((1, 2, 3), {"b": 1}, "function() takes at most 2 arguments (4 given)"),
        ((1,), {"a": 1}, "function() got multiple values for keyword argument 'a'"),
        ((1,), {"bb": 1}, "function() got an unexpected keyword argument 'bb'"),
        ((1,), {1: 1}, "function() keywords must be strings"),
        (1, {}, "function() argument after * must be an iterable, not int"),
        ((), 1, "function() argument after ** must be a mapping, not int"),
    ]:
        with raises(TypeError) as caught:
            function(*arguments, **keywords)
        assert str(caught.value) == message
    with raises(TypeError, "<lambda>() takes no arguments (1 given)"):
        (lambda: None)(a=1)


def test_callee_gets_its_own_keywords():
    given = {"a": 1}
    (lambda **keywords: keywords.clear())(**given)
    assert given == {"a": 1} and dict([("c", 3)], b=2, *(), **given) == {"a": 1, "b": 2, "c": 3}


def test_keywords_may_be_unicode():
    def function(a, **others):
        return a, others

    assert function(**{u"a": 1, "b": 2}) == (1, {"b": 2})


def test_exec_changes_variables():
    known = 1
    exec "known = 2; fresh = 3"
    assert (known, fresh) == (2, 3)


def test_names_that_are_missing():
    def unbound():
        value += 1

    with raises(NameError, "global name 'missing' is not defined"):
        missing
    with raises(UnboundLocalError, "local variable 'value' referenced before assignment"):
        unbound()


def test_unpacking_errors():
    for value, message in ((1,), "need more than 1 value to unpack"), ((), "need more than 0 values"), ("abc", "too many"):
        with raises(ValueError, message):
            first, second = value


def test_list_comprehension_leaks_its_variable():
    [item for item in "ab"], list(other for other in "ab")
    assert item == "b" and "other" not in locals()


def test_tracer_may_change_variables():
    def tracer(frame, event, argument):
        if event == "line" and "value" in frame.f_locals:
            frame.f_locals["value"] = 2
        return tracer

    def subject():
        value = 1
        return value

    sys.settrace(tracer)
    try:
        assert subject() == 2
    finally:
        sys.settrace(None)


def test_generator_protocol():
    def echo():
        try:
            while True:
                value = yield
                yield value
        except KeyError, error:
            yield error.args

    generator = echo()
    assert generator.gi_frame.f_lasti == -1 and generator.gi_running == 0 and generator.__name__ == "echo"
    assert (generator.next(), generator.send(1), generator.throw(KeyError, (1, 2))) == (None, 1, (1, 2))
    assert generator.close() is None and generator.gi_frame is None


def test_stop_iteration_ends_a_generator():
    def take(iterator):
        while True:
            yield next(iterator)

    assert list(take(iter("ab"))) == ["a", "b"]
    assert list(next(iter([])) for _ in "ab") == []


def test_read_only_attributes():
    for owner, name in (Base.method, "im_class"), (Base.method.im_func, "func_globals"), ((x for x in ""), "gi_running"):
        with raises(TypeError, "readonly attribute"):
            setattr(owner, name, None)
    assert not callable(staticmethod(len))


def test_debugger_may_jump_out_of_a_block_but_not_into_one():
    def subject(log):
        log.append(1)
        try:
            log.append(3)
        finally:
            log.append(5)
        log.append(6)

    def jump(source, target):
        def tracer(frame, event, argument):
            if event == "line" and frame.f_lineno == first + source:
                frame.f_lineno = first + target
            return tracer

        first, log = subject.func_code.co_firstlineno, []
        sys.settrace(tracer)
        try:
            subject(log)
        finally:
            sys.settrace(None)
        return log

    assert jump(3, 6) == [1, 6]
    for source, target, message in (1, 3, "into the middle of a block"), (1, 5, "'finally'"), (5, 6, "'finally'"):
        with raises(ValueError, message):
            jump(source, target)
