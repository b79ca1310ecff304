"""Async generators and the awaitables that drive them."""

import gc
import sys

from support import raises


class Pause:
    def __await__(self):
        return (yield "paused")


def finish(awaitable):
    try:
        while True:
            assert awaitable.send(None) == "paused"
    except StopIteration as stop:
        return stop.value


async def echo(log):
    try:
        while True:
            await Pause()
            log.append((yield len(log)))
    except KeyError:
        yield "caught"
    finally:
        await Pause()
        log.append("closed")


def test_async_for_passes_awaits_through_nested_generators():
    async def countdown(n):
        await Pause()
        yield n
        if n:
            async for item in countdown(n - 1):
                yield item

    async def collect():
        return [item async for item in countdown(3)]

    assert finish(collect()) == [3, 2, 1, 0]


def test_send_throw_and_close():
    generator = echo(log := [])
    assert [finish(generator.asend(value)) for value in (None, "a")] == [0, 1]
    assert finish(generator.athrow(KeyError())) == "caught"
    assert finish(generator.aclose()) is None and log == ["a", "closed"]
    with raises(StopAsyncIteration):
        finish(anext(generator))


def test_one_step_at_a_time_and_each_only_once():
    generator = echo([])
    step = anext(generator)
    step.send(None)
    assert generator.ag_running
    with raises(RuntimeError, "anext(): asynchronous generator is already running"):
        anext(generator).send(None)
    finish(step)
    with raises(RuntimeError, "cannot reuse already awaited __anext__()/asend()"):
        step.send(None)
    finish(generator.aclose())


def test_yield_while_closing_is_an_error():
    async def stubborn():
        try:
            yield
        finally:
            yield

    generator = stubborn()
    finish(anext(generator))
    with raises(RuntimeError, "async generator ignored GeneratorExit"):
        finish(generator.aclose())
    with raises(GeneratorExit):
        finish(anext(generator))


def test_hooks_see_the_first_step_and_the_abandonment():
    started, abandoned, log = [], [], []
    hooks = sys.get_asyncgen_hooks()
    sys.set_asyncgen_hooks(lambda generator: started.append(generator.__name__), abandoned.append)
    try:
        (lambda: finish(anext(echo(log))))()
    finally:
        sys.set_asyncgen_hooks(*hooks)
    gc.collect()
    assert started == ["echo"]
    finish(abandoned.pop().aclose())
    assert log == ["closed"]
