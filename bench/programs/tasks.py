"""asyncio: producers and consumers on a queue, deep awaits, and a chain of async generators."""

import asyncio
from collections.abc import AsyncIterator


async def count_paths(steps: int) -> int:
    return 1 if steps < 2 else await count_paths(steps - 1) + await count_paths(steps - 2)


async def squares(count: int, stages: int) -> AsyncIterator[int]:
    if stages:
        async for square in squares(count, stages - 1):
            yield square
    else:
        for number in range(count):
            yield number * number


async def produce(queue: asyncio.Queue[int]) -> None:
    async for square in squares(1500, 8):
        await queue.put(square)


async def consume(queue: asyncio.Queue[int], lock: asyncio.Lock) -> int:
    total = 0
    for _ in range(1500):
        async with lock:
            total += await count_paths(await queue.get() % 7)
    return total


async def main() -> None:
    queue, lock = asyncio.Queue[int](50), asyncio.Lock()
    async with asyncio.TaskGroup() as group:
        for _ in range(20):
            group.create_task(produce(queue))
        totals = await asyncio.gather(*(consume(queue, lock) for _ in range(20)))
    print(sum(totals))


asyncio.run(main())
