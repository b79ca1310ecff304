"""sys, and the warnings and unraisable exceptions that go through it."""

import _warnings
import sys

from support import raises


def test_versions():
    assert sys.version_info[:2] == (3, 13) and sys.version.startswith("3.13.")
    assert sys.hexversion >> 16 == 0x030D


def test_exc_info_follows_the_handler():
    assert sys.exc_info() == (None, None, None)
    try:
        raise KeyError
    except KeyError as error:
        assert sys.exc_info() == (KeyError, error, error.__traceback__)
    assert sys.exception() is None


def test_recursion_limit_is_exact():
    def depth():
        try:
            return depth() + 1
        except RecursionError:
            return 0

    limit = sys.getrecursionlimit()
    try:
        sys.setrecursionlimit(50)
        shallow = depth()
        sys.setrecursionlimit(70)
        assert depth() == shallow + 20
    finally:
        sys.setrecursionlimit(limit)
    with raises(RecursionError, "the limit is too low"):
        sys.setrecursionlimit(1)


def test_getframe():
    assert sys._getframe().f_code is test_getframe.__code__
    with raises(ValueError, "call stack is not deep enough"):
        sys._getframe(10_000)


def test_exit_unpacks_a_tuple():
    with raises(SystemExit) as caught:
        sys.exit((3,))
    assert caught.value.code == 3


def test_missing_attribute():
    with raises(AttributeError, "module 'sys' has no attribute 'absent'"):
        sys.absent


def test_a_filter_turns_a_warning_into_an_error():
    filters = getattr(sys.modules.get("warnings"), "filters", _warnings.filters)
    filters.insert(0, ("error", None, FutureWarning, __name__, 0))
    try:
        with raises(FutureWarning, "soon"):
            _warnings.warn("soon", FutureWarning)
    finally:
        del filters[0]
    with raises(TypeError, "category must be a Warning subclass, not 'type'"):
        _warnings.warn("soon", int)


def test_exit_function_that_fails_is_unraisable():
    import atexit

    seen = []
    sys.unraisablehook = seen.append
    try:
        atexit.register(seen.append, "last")
        atexit.register(int, "x")
        atexit._run_exitfuncs()
    finally:
        sys.unraisablehook = sys.__unraisablehook__
    assert (seen[0].exc_type, seen[1]) == (ValueError, "last")


def test_reference_count_follows_the_containers():
    subject = object()
    before = sys.getrefcount(subject)
    holders = [subject, (subject,), {1: subject}]
    assert sys.getrefcount(subject) == before + len(holders)
