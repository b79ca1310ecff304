"""_lsprof, with a clock that the profiled code moves."""

import _lsprof

from support import raises


class Clock:
    now = 0

    def __call__(self):
        return self.now


def test_calls_and_times_are_counted():
    clock = Clock()

    def countdown(n):
        clock.now += 1
        return n and countdown(n - 1)

    def outer():
        clock.now += 10
        countdown(2)
        [].append(len(""))

    profiler = _lsprof.Profiler(clock, 1.0)
    profiler.enable(builtins=True)
    outer()
    profiler.disable()
    entries = {getattr(entry.code, "co_name", entry.code): entry for entry in profiler.getstats()}
    assert entries["outer"][1:5] == (1, 0, 13.0, 10.0)
    assert entries["countdown"][1:5] == (3, 2, 3.0, 3.0)
    assert {entry.code for entry in entries["outer"].calls} == {
        countdown.__code__,
        "<built-in method builtins.len>",
        "<method 'append' of 'list' objects>",
    }
    profiler.clear()
    assert profiler.getstats() == []


def test_only_one_profiler_runs_at_a_time():
    first = _lsprof.Profiler()
    first.enable()
    try:
        with raises(ValueError, "Another profiling tool is already active"):
            _lsprof.Profiler().enable()
    finally:
        first.disable()
