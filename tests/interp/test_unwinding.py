"""Exceptions on their way through Python frames and the C frames between them."""

import gc
import sys
import weakref

from support import raises


def names_in(traceback):
    return [traceback.tb_frame.f_code.co_name, *names_in(traceback.tb_next)] if traceback else []


def test_traceback_lists_frames_called_back_from_native_code():
    def key(item):
        return 1 / item

    def sort():
        sorted([1, 0], key=key)

    try:
        sort()
    except ZeroDivisionError as error:
        traceback = error.__traceback__
    assert names_in(traceback)[1:] == ["sort", "key"]
    assert traceback.tb_next.tb_next.tb_frame.f_locals == {"item": 0}
    assert traceback.tb_next.tb_next.tb_frame.f_back is traceback.tb_next.tb_frame


def test_callback_catches_its_own_exception():
    def inverse(item):
        try:
            return 1 / item
        except ZeroDivisionError:
            return None

    assert list(map(lambda item: inverse(item), [0, 2, 0])) == [None, 0.5, None]


def test_context_and_cause():
    with raises(ValueError, "") as caught:
        try:
            {}[1]
        except KeyError:
            raise ValueError from TypeError
    error = caught.value
    assert (type(error.__context__), type(error.__cause__), error.__suppress_context__) == (KeyError, TypeError, True)


def test_handled_exception_is_restored_after_a_nested_handler():
    try:
        raise KeyError
    except KeyError:
        try:
            raise ValueError
        except ValueError:
            assert type(sys.exception()) is ValueError
        assert type(sys.exception()) is KeyError
    assert sys.exception() is None


def test_finally_overrides_each_way_out():
    def leave(how):
        for _ in range(1):
            try:
                if how == "raise":
                    raise KeyError
                return how
            finally:
                if how != "kept":
                    continue
        return "overridden"

    assert [leave("raise"), leave("return"), leave("kept")] == ["overridden", "overridden", "kept"]


def test_comprehension_restores_its_variable_when_it_raises():
    item = "outer"
    with raises(ZeroDivisionError, "division by zero"):
        [1 / item for item in (1, 0)]
    assert item == "outer"


def test_except_star_splits_a_group():
    with raises(ExceptionGroup, "group") as caught:
        try:
            raise ExceptionGroup("group", [KeyError(), ValueError()])
        except* KeyError as group:
            matched = group.exceptions
    assert [type(error) for error in matched + caught.value.exceptions] == [KeyError, ValueError]


def test_dead_temporaries_keep_nothing_alive():
    class Subject:
        pass

    subject = Subject()
    reference = weakref.ref(subject)
    assert [subject, (subject, subject)][1][0] is subject
    del subject
    gc.collect()
    assert reference() is None
