"""Native futures and tasks."""

import asyncio
import contextvars

from support import raises


def test_tasks_interleave_and_give_their_results():
    order = []

    async def count(name):
        for step in range(2):
            order.append((name, step))
            await asyncio.sleep(0)
        return name.upper()

    async def main():
        return await asyncio.gather(count("a"), count("b"))

    assert asyncio.run(main()) == ["A", "B"]
    assert order == [("a", 0), ("b", 0), ("a", 1), ("b", 1)]


def test_cancelling_a_task_cancels_what_it_awaits():
    async def main():
        future = asyncio.get_running_loop().create_future()
        task = asyncio.create_task(asyncio.wait_for(future, None))
        await asyncio.sleep(0)
        task.cancel("enough")
        with raises(asyncio.CancelledError, "enough"):
            await task
        assert future.cancelled() and task.cancelling() == 1

    asyncio.run(main())


def test_a_future_is_settled_only_once():
    async def main():
        future = asyncio.Future()
        with raises(asyncio.InvalidStateError):
            future.result()
        future.set_exception(KeyError("lost"))
        with raises(asyncio.InvalidStateError):
            future.set_result(1)
        with raises(KeyError, "lost"):
            await future

    asyncio.run(main())


def test_each_task_has_its_own_context():
    variable = contextvars.ContextVar("variable", default="outer")

    async def change():
        variable.set("inner")
        await asyncio.sleep(0)
        return variable.get()

    async def main():
        return await asyncio.create_task(change()), variable.get()

    assert asyncio.run(main()) == ("inner", "outer")


def test_an_eager_task_that_never_waits_is_done_at_once():
    async def answer():
        return asyncio.current_task()

    async def main():
        task = asyncio.Task(answer(), loop=asyncio.get_running_loop(), eager_start=True)
        assert task.result() is task and asyncio.current_task() is not task

    asyncio.run(main())
