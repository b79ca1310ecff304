"""The built-in exceptions: their attributes, their messages and their links."""

from support import raises


def test_str_and_repr_depend_on_the_number_of_arguments():
    assert [str(ValueError(*args)) for args in [(), ("a",), ("a", 1)]] == ["", "a", "('a', 1)"]
    assert [repr(ValueError(*args)) for args in [(), ("a",), ("a", 1)]] == [
        "ValueError()",
        "ValueError('a')",
        "ValueError('a', 1)",
    ]
    assert str(KeyError("a")) == "'a'"


def test_args_are_set_even_if_init_does_not_pass_them_on():
    class Quiet(Exception):
        def __init__(self, first, second):
            pass

    assert Quiet(1, 2).args == (1, 2)


def test_keywords_are_refused():
    with raises(TypeError, "ValueError() takes no keyword arguments"):
        ValueError(message="a")


def test_links_accept_only_exceptions():
    error = ValueError()
    with raises(TypeError, "exception cause must be None or derive from BaseException"):
        error.__cause__ = 1
    with raises(TypeError, "__context__ may not be deleted"):
        del error.__context__
    with raises(TypeError, "__traceback__ must be a traceback or None"):
        error.__traceback__ = 1
    error.__cause__ = None
    assert error.__suppress_context__


def test_raising_an_earlier_exception_again_makes_no_cycle():
    first, second = ValueError(), KeyError()
    try:
        try:
            raise first
        except ValueError:
            try:
                raise second
            except KeyError:
                raise first
    except ValueError:
        assert first.__context__ is second and second.__context__ is None


def test_a_cycle_of_contexts_does_not_hang_a_raise():
    first, second = ValueError(), KeyError()
    first.__context__, second.__context__ = second, first
    try:
        raise first
    except ValueError:
        with raises(ZeroDivisionError) as caught:
            1 / 0
    assert caught.value.__context__ is first


def test_notes():
    error = ValueError()
    error.add_note("a")
    error.add_note("b")
    assert error.__notes__ == ["a", "b"]
    with raises(TypeError, "note must be a str, not 'int'"):
        error.add_note(1)


def test_os_error_picks_its_class_by_errno():
    error = OSError(2, "gone", "a", None, "b")
    assert type(error) is FileNotFoundError
    assert (error.args, str(error)) == ((2, "gone"), "[Errno 2] gone: 'a' -> 'b'")
    assert error.__reduce__() == (FileNotFoundError, (2, "gone", "a", None, "b"))
    assert type(OSError(10**30, "odd")) is OSError
    assert BlockingIOError(11, "wait", 5).characters_written == 5


def test_os_error_subclass_may_have_its_own_signature():
    class Refused(OSError):
        def __init__(self, *, path):
            super().__init__(13, "refused", path)

    assert str(Refused(path="a")) == "[Errno 13] refused: 'a'"


def test_first_base_supplies_init():
    class Both(KeyError, ImportError):
        pass

    assert Both("a").msg is None


def test_exceptions_with_fields():
    assert (StopIteration().value, StopIteration(1, 2).value) == (None, 1)
    assert (SystemExit().code, SystemExit(1).code, SystemExit(1, 2).code) == (None, 1, (1, 2))
    error = ImportError("a", name="b", path="c")
    assert (error.msg, error.name, error.path) == ("a", "b", "c")
    assert AttributeError(name="a", obj=1).obj == 1
    assert str(SyntaxError("bad", ("/a/b.py", 3, 1, "text"))) == "bad (b.py, line 3)"


def test_unicode_errors_describe_their_range():
    assert str(UnicodeDecodeError("x", b"a\xff", 1, 2, "no")) == "'x' codec can't decode byte 0xff in position 1: no"
    error = UnicodeEncodeError("x", "a\u20acb", 1, 2, "no")
    assert str(error) == "'x' codec can't encode character '\\u20ac' in position 1: no"
    error.start, error.end = 50, 51
    assert str(error) == "'x' codec can't encode characters in position 50-50: no"


def test_group_narrows_to_exception_group():
    assert type(BaseExceptionGroup("a", [ValueError()])) is ExceptionGroup
    assert type(BaseExceptionGroup("a", [SystemExit()])) is BaseExceptionGroup
    with raises(TypeError, "Cannot nest BaseExceptions in an ExceptionGroup"):
        ExceptionGroup("a", [SystemExit()])
    with raises(ValueError, "must be a non-empty sequence"):
        ExceptionGroup("a", [])


def test_split_keeps_the_nesting_and_the_notes():
    group = ExceptionGroup("outer", [KeyError(1), ExceptionGroup("inner", [KeyError(2), ValueError(3)])])
    group.add_note("note")
    match, rest = group.split(KeyError)
    assert repr(match) == "ExceptionGroup('outer', [KeyError(1), ExceptionGroup('inner', [KeyError(2)])])"
    assert repr(rest) == "ExceptionGroup('outer', [ExceptionGroup('inner', [ValueError(3)])])"
    assert match.__notes__ == ["note"] and match.__notes__ is not group.__notes__
    assert group.subgroup(lambda error: False) is None


def test_except_star_joins_what_is_new_with_what_is_left():
    with raises(ExceptionGroup) as caught:
        try:
            raise ExceptionGroup("all", [KeyError(1), ValueError(2), TypeError(3)])
        except* KeyError:
            raise OSError(4) from None
        except* ValueError:
            raise
    new, left = caught.value.exceptions
    assert (repr(new), repr(left)) == ("OSError(4)", "ExceptionGroup('all', [ValueError(2), TypeError(3)])")


def test_traceback_entries_can_be_relinked_but_not_looped():
    def fail():
        raise ValueError

    try:
        fail()
    except ValueError as error:
        outer = error.__traceback__
    inner = outer.tb_next
    assert (inner.tb_frame.f_code, inner.tb_lineno) == (fail.__code__, fail.__code__.co_firstlineno + 1)
    with raises(ValueError, "traceback loop detected"):
        inner.tb_next = outer
    assert type(outer)(inner, outer.tb_frame, 0, 7).tb_lineno == 7
