"""Generators and coroutines: send, throw, close and delegation."""

import sys

from support import raises


def echo():
    received = yield "ready"
    while received != "stop":
        try:
            received = yield received
        except KeyError:
            received = "caught"
    return "done"


def test_send_and_return_value():
    generator = echo()
    with raises(TypeError, "can't send non-None value to a just-started generator"):
        generator.send(1)
    assert [next(generator), generator.send(1), generator.throw(KeyError)] == ["ready", 1, "caught"]
    with raises(StopIteration, "done"):
        generator.send("stop")
    assert generator.gi_frame is None


def test_yield_from_passes_everything_through():
    def outer():
        yield (yield from echo())

    generator = outer()
    assert [next(generator), generator.send(1), generator.throw(KeyError)] == ["ready", 1, "caught"]
    assert generator.gi_yieldfrom.__name__ == "echo"
    assert generator.send("stop") == "done"


def test_close_runs_finally_blocks_from_the_inside_out():
    log = []

    def level(name, inner):
        try:
            yield from inner
        finally:
            log.append(name)

    generator = level("outer", level("inner", [1, 2]))
    next(generator)
    generator.close()
    assert log == ["inner", "outer"]


def test_ignoring_generator_exit_is_an_error():
    def stubborn():
        try:
            yield
        except GeneratorExit:
            yield

    generator = stubborn()
    next(generator)
    with raises(RuntimeError, "generator ignored GeneratorExit"):
        generator.close()


def test_stop_iteration_inside_becomes_runtime_error():
    def leaky():
        yield next(iter(()))

    with raises(RuntimeError, "generator raised StopIteration") as caught:
        list(leaky())
    assert type(caught.value.__cause__) is StopIteration


def test_reentry_is_refused():
    def selfish():
        yield from generator

    generator = selfish()
    with raises(ValueError, "generator already executing"):
        next(generator)


def test_handled_exception_stays_with_its_generator():
    def handler():
        try:
            raise KeyError
        except KeyError:
            yield sys.exception()
            yield sys.exception()
        yield sys.exception()

    generator = handler()
    assert type(next(generator)) is KeyError
    assert sys.exception() is None
    try:
        raise ValueError
    except ValueError:
        assert [type(next(generator)), type(sys.exception()), type(next(generator))] == [
            KeyError,
            ValueError,
            ValueError,
        ]


def test_leaving_a_loop_closes_only_a_generator_made_for_it():
    log = []

    def numbers(name):
        try:
            yield from range(3)
        finally:
            log.append(name)

    kept = numbers("kept")
    for _ in kept:
        break
    for _ in numbers("break"):
        break
    try:
        for _ in numbers("raise"):
            raise KeyError
    except KeyError:
        log.append("handler")
    assert log == ["break", "raise", "handler"]
    assert next(kept) == 1


def test_await_async_with_and_async_for():
    log = []

    class Pause:
        def __await__(self):
            return (yield "paused")

    class Manager:
        async def __aenter__(self):
            return await Pause()

        async def __aexit__(self, kind, error, traceback):
            log.append(kind)
            return True

    async def numbers():
        yield 1
        yield await Pause()

    async def main():
        async with Manager() as entered:
            log.append([entered] + [number async for number in numbers()])
            raise KeyError
        return "finished"

    coroutine = main()
    assert [coroutine.send(None), coroutine.send("entered")] == ["paused", "paused"]
    with raises(StopIteration, "finished"):
        coroutine.send(2)
    assert log == [["entered", 1, 2], KeyError]
    with raises(RuntimeError, "cannot reuse already awaited coroutine"):
        coroutine.send(None)


def test_what_is_thrown_in_is_raised_where_the_generator_waits():
    def count():
        yield 1

    for steps in 0, 1:
        generator = count()
        for _ in range(steps):
            next(generator)
        offset = generator.gi_frame.f_lasti
        try:
            generator.throw(KeyError)
        except KeyError as error:
            raised_at = error.__traceback__.tb_next.tb_lasti
        assert raised_at == offset
