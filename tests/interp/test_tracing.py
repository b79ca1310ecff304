"""sys.settrace and sys.setprofile. Lines are counted from each function's `def`."""

import sys


def trace(function, on_event=None):
    events = []

    def tracer(frame, event, argument):
        events.append((frame.f_lineno - frame.f_code.co_firstlineno, event))
        if on_event:
            on_event(frame, *events[-1])
        return tracer

    sys.settrace(tracer)
    try:
        result = function()
    finally:
        sys.settrace(None)
    return events, result


def lines(events):
    return [line for line, event in events if event == "line"]


def test_loop_reports_each_pass():
    def subject():
        for number in range(2):
            pass
        return number

    subject()
    assert trace(subject) == ([(0, "call"), *[(line, "line") for line in (1, 2, 1, 2, 1, 3)], (3, "return")], 1)


def test_exception_and_its_handler():
    def subject():
        try:
            {}[0]
        except KeyError:
            return "caught"

    events, result = trace(subject)
    assert (lines(events), result) == ([1, 2, 3, 4], "caught")
    assert (2, "exception") in events


def test_generator_started_before_tracing():
    def numbers():
        total = 10 + (yield 1)
        yield total

    generator = numbers()
    next(generator)
    events, result = trace(lambda: generator.send(5))
    assert (events[2:-1], result) == ([(1, "call"), (2, "line"), (2, "return")], 15)


def test_running_frame_can_be_traced_from_the_middle_of_an_expression():
    seen = []

    def tracer(frame, event, argument):
        seen.append((frame.f_lineno - frame.f_code.co_firstlineno, event))
        return tracer

    def start():
        sys._getframe(1).f_trace = tracer
        sys.settrace(lambda *event: None)
        return 2

    def subject(first):
        values = [first, "constant", start()]
        for _ in range(3):
            sys.settrace(None)
            values.append(first)
        return values

    assert subject(1) == subject(1) == [1, "constant", 2, 1, 1, 1]
    assert seen == [(2, "line"), (3, "line")] * 2


def test_tracer_can_write_variables_and_jump():
    def subject():
        value = 1
        for _ in range(9):
            value = 2
        return value

    def steer(frame, line, event):
        if (line, event) == (3, "line"):
            frame.f_locals["value"] = "steered"
            frame.f_lineno += 1

    events, result = trace(subject, steer)
    assert (lines(events), result) == ([1, 2, 3], "steered")


def test_error_in_the_tracer_reaches_the_handler_and_ends_tracing():
    def subject():
        try:
            value = 1
        except KeyError:
            value = sys.gettrace()
        return value

    def fail(frame, line, event):
        if line == 2:
            raise KeyError

    assert trace(lambda: subject() or "untraced", fail)[1] == "untraced"


def test_profiler_sees_python_and_native_calls():
    events = []

    def subject():
        return len([].copy())

    sys.setprofile(lambda frame, event, argument: events.append((event, getattr(argument, "__name__", argument))))
    subject()
    sys.setprofile(None)
    natives = [(event, name) for name in ("copy", "len") for event in ("c_call", "c_return")]
    assert events == [("call", None), *natives, ("return", 0), ("c_call", "setprofile")]
