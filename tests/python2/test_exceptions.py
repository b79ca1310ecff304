"""Raising, catching, and how long sys.exc_info() lasts."""

import sys

from support import raises


def catch(kind):
    try:
        raise kind
    except kind:
        return sys.exc_info()


def lines(traceback):
    return [traceback.tb_frame.f_code.co_name] + lines(traceback.tb_next) if traceback else []


def test_forms_of_raise():
    error = KeyError(1)
    for operands, args in [
        ((KeyError, None), ()),
        ((KeyError, 1), (1,)),
        ((KeyError, (1, 2)), (1, 2)),
        ((LookupError, error), (1,)),
        ((((KeyError, 0), 0), 1), (1,)),
    ]:
        with raises(KeyError) as caught:
            raise operands[0], operands[1]
        assert caught.value.args == args
    with raises(TypeError, "instance exception may not have a separate value"):
        raise error, 1
    with raises(TypeError, "old-style classes or derived from BaseException, not str"):
        raise "text"


def test_raise_with_a_traceback_continues_it():
    def again():
        raise ValueError, None, catch(KeyError)[2]

    try:
        again()
    except ValueError:
        assert lines(sys.exc_info()[2])[1:] == ["catch"]


def test_raising_an_instance_again_starts_a_new_traceback():
    def again(error):
        raise error

    try:
        again(catch(KeyError)[1])
    except KeyError:
        assert lines(sys.exc_info()[2])[1:] == ["again"]


def test_classic_instances_can_be_raised():
    class Base:
        pass

    class Derived(Base):
        pass

    kind, value, _ = catch(Derived)
    assert kind is value.__class__ is Derived
    try:
        try:
            raise value
        except Exception:
            raise AssertionError
        finally:
            pass
    except Base, caught:
        assert caught is value


def test_exc_info_lasts_until_the_function_returns():
    sys.exc_clear()
    catch(KeyError)
    assert sys.exc_info() == (None, None, None)
    try:
        raise ValueError
    except ValueError, error:
        catch(KeyError)
    assert sys.exc_info()[1] is error and sys.exc_type is ValueError
    with raises(ValueError):
        raise


def test_bare_raise_takes_the_latest_in_the_function():
    with raises(KeyError):
        try:
            raise ValueError
        except ValueError:
            try:
                raise KeyError
            except KeyError:
                pass
            raise


def test_finally_sets_no_exc_info():
    sys.exc_clear()
    for _ in "a":
        try:
            raise KeyError
        finally:
            break
    assert sys.exc_info()[0] is None


def test_generator_forgets_its_exception_at_a_yield():
    def generator():
        try:
            raise KeyError
        except KeyError:
            yield sys.exc_info()[0]
            yield sys.exc_info()[0]

    sys.exc_clear()
    assert list(generator()) == [KeyError, None] and sys.exc_info()[0] is None


def test_exc_clear_ends_with_the_function_that_caught():
    def clear():
        try:
            raise KeyError
        except KeyError:
            sys.exc_clear()

    try:
        raise ValueError
    except ValueError:
        clear()
        assert sys.exc_info()[0] is ValueError


def test_hierarchy():
    assert KeyError.__mro__[1:4] == (LookupError, StandardError, Exception)
    assert IOError.__bases__ == OSError.__bases__ == (EnvironmentError,) and StopIteration.__bases__ == (Exception,)
    assert repr(KeyError) == "<type 'exceptions.KeyError'>"
    assert type(OSError(2, "text")) is OSError and type(IOError(2, "text")) is IOError


def test_attributes():
    error = IOError(2, "text", "name")
    number, text = error
    assert (number, text, error[:1], str(error)) == (2, "text", (2,), "[Errno 2] text: 'name'")
    assert repr(KeyError("a")) == "KeyError('a',)" and KeyError("a").message == "a"
    assert str(ValueError("\xff")) == "\xff" and unicode(ValueError(u"\xe9")) == u"\xe9"
    for name in "value", "name", "path", "obj", "filename2", "__traceback__":
        for kind in StopIteration, ImportError, AttributeError, IOError:
            assert not hasattr(kind(), name), (kind, name)
    with raises(UnicodeEncodeError):
        str(ValueError(u"\xe9"))


def test_message_is_the_only_argument_until_it_is_deleted():
    error = ValueError("first")
    assert error.message == "first"
    del error.message
    assert not hasattr(error, "message")


def test_unicode_errors():
    with raises(UnicodeDecodeError) as caught:
        "a\xff".decode("ascii")
    assert (caught.value.object, caught.value.start) == ("a\xff", 1)
    with raises(UnicodeEncodeError, "can't encode character u'\\xe9' in position 0") as caught:
        u"\xe9".encode("ascii")
    assert type(caught.value.object) is type(caught.value.args[1]) is unicode


def test_environment_error_with_too_many_arguments_is_a_plain_one():
    error = IOError(1, 2, 3, 4)
    assert (error.args, error.errno, error.filename) == ((1, 2, 3, 4), None, None)


def test_error_of_scope_has_only_its_message_as_an_argument():
    with raises(SyntaxError) as caught:
        compile("\ndef f(a, a): pass", "name", "exec")
    assert (caught.value.args, caught.value.lineno) == (("duplicate argument 'a' in function definition",), 2)
