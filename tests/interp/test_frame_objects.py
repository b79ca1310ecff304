"""Frame objects and their f_locals."""

import sys

from support import raises


def finished_frame(kept):
    return sys._getframe()


def test_attributes():
    frame = finished_frame(1)
    assert frame.f_back is sys._getframe() and frame.f_code is finished_frame.__code__
    assert frame.f_globals is globals() and frame.f_builtins["len"] is len
    assert frame.f_lineno == frame.f_code.co_firstlineno + 1
    assert repr(frame).endswith(f"line {frame.f_lineno}, code finished_frame>")


def test_f_locals_writes_through_to_variables_and_cells():
    plain, cell = 1, 2
    view = sys._getframe().f_locals
    view["plain"] = 3
    view |= {"cell": 4}
    assert (plain, (lambda: cell)()) == (3, 4)
    plain = 5
    assert view["plain"] == 5


def test_f_locals_keeps_other_keys_aside():
    frame = finished_frame(1)
    frame.f_locals["extra"] = 2
    assert frame.f_locals == {"kept": 1, "extra": 2} and frame.f_locals == frame.f_locals
    assert frame.f_locals.items() == [("kept", 1), ("extra", 2)]
    assert {"kept": 0, "z": 0} | frame.f_locals == {"kept": 1, "z": 0, "extra": 2}
    with raises(KeyError):
        frame.f_locals["absent"]


def test_f_locals_of_a_module_is_its_namespace_except_in_a_comprehension():
    names = {"sys": sys}
    exec("outside = sys._getframe().f_locals\ninside = [sys._getframe().f_locals['i'] for i in (7,)]", names)
    assert names["outside"] is names and names["inside"] == [7]


def test_only_a_frame_that_will_not_continue_can_be_cleared():
    frame = finished_frame(1)
    frame.clear()
    assert frame.f_locals == {}
    with raises(RuntimeError, "executing"):
        sys._getframe().clear()
    started, unstarted = (n for n in (1, 2)), (n for n in (1, 2))
    next(started)
    with raises(RuntimeError, "suspended"):
        started.gi_frame.clear()
    unstarted.gi_frame.clear()
    assert list(unstarted) == []


def test_nothing_can_be_removed_from_f_locals():
    view = sys._getframe().f_locals
    view["extra"] = 1
    for name in "view", "extra":
        with raises(TypeError, "cannot remove variables"):
            del view[name]


def test_frame_left_through_nested_cleanups_stays_at_the_raise():
    def fail():
        try:
            raise KeyError
        except KeyError as error:
            raise ValueError(error) from None

    with raises(ValueError) as caught:
        fail()
    assert caught.value.__traceback__.tb_next.tb_frame.f_lineno == fail.__code__.co_firstlineno + 4


def test_function_without_builtins_in_its_globals_takes_the_calling_frames():
    namespace = {"make": type(finished_frame), "code": finished_frame.__code__, "__builtins__": {}}
    assert eval("make(code, {})", namespace).__builtins__ is namespace["__builtins__"]
