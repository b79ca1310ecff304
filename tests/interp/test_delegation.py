"""What passes between an iterator and its consumer: the StopIteration that ends it, and what is thrown into it."""

import functools
import itertools
import sys

from support import raises, warns


class Ledger:
    def __iter__(self):
        return self

    def __next__(self):
        raise StopIteration("closed")


def closing():
    return "closed"
    yield


def refuse(*items):
    raise StopIteration("closed")


def by_next(iterator):
    with raises(StopIteration) as caught:
        while True:
            next(iterator)
    return caught.value.value


def by_method(iterator):
    with raises(StopIteration) as caught:
        while True:
            iterator.__next__()
    return caught.value.value


def by_delegating(iterator):
    def relay():
        results.append((yield from iterator))

    results = []
    list(relay())
    return results[0]


def ends_with(value, make):
    assert [finish(make()) for finish in (by_next, by_method, by_delegating)] == [value] * 3


PASSING = [
    enumerate,
    zip,
    lambda source: zip("ab", source),
    lambda source: map(str, source),
    lambda source: filter(None, source),
    lambda source: enumerate(map(str, zip(source))),
    lambda source: itertools.filterfalse(None, source),
    lambda source: itertools.dropwhile(bool, source),
    lambda source: itertools.takewhile(bool, source),
    lambda source: itertools.starmap(max, source),
    lambda source: itertools.compress(source, "ab"),
    lambda source: itertools.compress("ab", source),
    lambda source: itertools.islice(source, 2),
    lambda source: itertools.islice(source, 2, 4),
    itertools.accumulate,
    itertools.pairwise,
    type("Subclass", (enumerate,), {}),
]

SWALLOWING = [
    itertools.chain,
    lambda source: itertools.chain(source, "ab"),
    itertools.chain.from_iterable,
    itertools.cycle,
    itertools.zip_longest,
    itertools.groupby,
    lambda source: itertools.tee(source)[0],
    lambda source: itertools.batched(source, 2),
    lambda source: zip(source, strict=True),
    lambda source: iter(source.__next__, None),
    lambda source: iter(functools.partial(next, source, None), None),
    lambda source: filter(any, [source]),
    lambda source: filter(lambda inner: [item for item in inner], [source]),
]


def test_the_value_of_the_source_comes_out_of_an_adapter():
    for wrap, source in itertools.product(PASSING, (Ledger, closing)):
        ends_with("closed", lambda: wrap(source()))


def test_an_iterator_that_uses_its_source_up_ends_with_no_value():
    for wrap, source in itertools.product(SWALLOWING, (Ledger, closing)):
        ends_with(None, lambda: wrap(source()))


def test_the_stop_that_a_function_raises_comes_out():
    for kind in (map, filter, itertools.starmap, itertools.takewhile, itertools.dropwhile, itertools.filterfalse):
        ends_with("closed", lambda: kind(refuse, ["ab"]))
    ends_with("closed", lambda: itertools.accumulate("ab", refuse))
    ends_with("closed", lambda: itertools.groupby("ab", refuse))


def test_it_is_the_very_exception():
    class Done(StopIteration):
        pass

    def finish(item):
        raise done

    done = Done()
    with raises(Done) as caught:
        next(enumerate(map(finish, "a")))
    assert caught.value is done


def test_a_tracer_sees_the_stop_that_ends_a_for_loop():
    def loop(source):
        for _ in source:
            pass

    def trace(frame, event, argument):
        if event == "exception" and frame.f_code is loop.__code__:
            seen.append(argument[1].value)
        return trace

    for source, expected in [(closing(), ["closed"]), (Ledger(), ["closed"]), (zip(closing()), ["closed"]), ("ab", [])]:
        seen = []
        sys.settrace(trace)
        try:
            loop(source)
        finally:
            sys.settrace(None)
        assert seen == expected


class Door:
    def __iter__(self):
        return self

    __await__ = __iter__

    def __next__(self):
        return "open"

    def throw(self, *arguments):
        return arguments


def through(delegate):
    yield from delegate


def started(generator):
    generator.send(None)
    return generator


def test_a_delegate_gets_the_arguments_of_throw_as_they_were_given():
    async def wait():
        await Door()

    async def produce():
        yield await Door()

    for make in (lambda: through(Door()), lambda: through(through(Door())), wait, lambda: produce().asend(None)):
        generator = started(make())
        for thrown in (KeyError, "knock", KeyError()):
            assert generator.throw(thrown) == (thrown,)
        with warns(DeprecationWarning):
            assert generator.throw(KeyError, 1) == (KeyError, 1)
            assert generator.throw(KeyError, None, "no traceback") == (KeyError, None, "no traceback")
        generator.close()


def test_the_class_generator_exit_closes_a_delegate():
    closed = []
    door = Door()
    door.close = lambda: closed.append(True)
    with raises(GeneratorExit):
        started(through(door)).throw(GeneratorExit)
    assert closed == [True]


def test_a_wrong_argument_is_refused_by_the_innermost_generator():
    outer = started(through(iter("ab")))
    with raises(TypeError, "exceptions must be classes or instances"):
        outer.throw("knock")
    assert next(outer) == "b"

    inner = through(iter("ab"))
    outer = started(through(inner))
    with raises(TypeError, "exceptions must be classes or instances"):
        outer.throw("knock")
    assert outer.gi_frame is None and next(inner) == "b"
