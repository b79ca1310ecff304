"""Where versions run the same source differently."""

import sys
import warnings


def stored_by_exec():
    exec("stored = 1")
    return "stored" in locals()


def not_a_manager():
    try:
        with 1:
            pass
    except Exception as error:
        return type(error).__name__


def thrown_stop():
    def generator():
        yield

    running, stop = generator(), StopIteration()
    next(running)
    try:
        running.throw(stop)
    except Exception as error:
        return error is stop


def traced(items):
    for item in items:
        try:
            if item:
                continue
        finally:
            item = None
    if not items:
        return 0


def line_events():
    lines = []

    def tracer(frame, event, argument):
        lines.append(frame.f_lineno - frame.f_code.co_firstlineno)
        return tracer

    sys.settrace(tracer)
    traced([0, 1])
    sys.settrace(None)
    return lines


warnings.simplefilter("ignore")
for habit in stored_by_exec, not_a_manager, thrown_stop, line_events:
    print(habit())
