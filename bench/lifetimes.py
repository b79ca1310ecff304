"""Time programs that make and drop mortal objects, beside a large heap, on several interpreters, turn by turn.

    lifetimes.py BASELINE OTHER... [--alive N] [--rounds N] [--only NAME...]

Each figure is how many times faster than BASELINE the job is, by the best of the rounds. Making the heap is not timed.
The ORM needs SQLAlchemy on PYTHONPATH.
"""

import argparse
import asyncio
import contextlib
import os
import resource
import shlex
import sqlite3
import subprocess
from collections.abc import Callable, Iterator
from time import perf_counter
from typing import Any

Job = Callable[[], object]


def unclosed_files() -> Job:
    return lambda: sum(len(open(os.devnull).read() + open(__file__).read()) for _ in range(20_000))  # noqa: SIM115


def context_managers() -> Job:
    @contextlib.contextmanager
    def nested(stack: list[int], item: int) -> Iterator[int]:
        stack.append(item)
        try:
            yield item
        finally:
            stack.pop()

    def run() -> None:
        stack: list[int] = []
        for number in range(1_000_000):
            with nested(stack, number):
                pass

    return run


def finalized_objects() -> Job:
    class Ticket:
        ended = [0]

        def __init__(self, number: int) -> None:
            self.number = number

        def __del__(self) -> None:
            self.ended[0] += 1

    def run() -> None:
        for number in range(3_000_000):
            Ticket(number)

    return run


def first_rows() -> Job:
    connection = sqlite3.connect(":memory:")
    connection.execute("create table numbers (number)")
    connection.executemany("insert into numbers values (?)", [(number,) for number in range(10)])
    return lambda: sum(connection.execute("select number from numbers").fetchone()[0] for _ in range(200_000))


def orm_rows() -> Job:
    from sqlalchemy import Column, Integer, String, create_engine, insert, select
    from sqlalchemy.orm import Session, declarative_base

    base: Any = declarative_base()
    columns = {"id": Column(Integer, primary_key=True), "name": Column(String), "age": Column(Integer)}
    person = type("Person", (base,), {"__tablename__": "people", **columns})
    engine = create_engine("sqlite://")
    base.metadata.create_all(engine)
    with engine.begin() as connection:
        connection.execute(insert(person), [{"name": f"person {row}", "age": row % 90} for row in range(100_000)])

    def run() -> None:
        for _ in range(3):
            with Session(engine) as session:
                sum(row.age for row in session.scalars(select(person)).all())

    return run


def echo_server() -> Job:
    async def serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with contextlib.closing(writer):
            while line := await reader.readline():
                writer.write(line)
                await writer.drain()

    async def ask(port: int, everyone: asyncio.Barrier) -> None:
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        await everyone.wait()
        for number in range(25):
            writer.write(b"%d\n" % number)
            await reader.readline()
        writer.close()
        await writer.wait_closed()

    async def run(count: int) -> None:
        async with await asyncio.start_server(serve, "127.0.0.1", 0, backlog=count) as server:
            port, everyone = server.sockets[0].getsockname()[1], asyncio.Barrier(count)
            await asyncio.gather(*(ask(port, everyone) for _ in range(count)))

    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    return lambda: asyncio.run(run(2000))


JOBS = {
    job.__name__: job
    for job in (unclosed_files, context_managers, finalized_objects, first_rows, orm_rows, echo_server)
}


def time_here(name: str, alive: int) -> None:
    heap = [[number] for number in range(alive)]
    job = JOBS[name]()
    start = perf_counter()
    job()
    print(perf_counter() - start, len(heap), flush=True)
    os._exit(0)


def time_on(interpreter: str, name: str, alive: int) -> float:
    command = [*shlex.split(interpreter), __file__, "--here", "--only", name, "--alive", str(alive)]
    return float(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout.split()[0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("interpreters", nargs="*", help="the command line of each, the baseline first")
    parser.add_argument("--alive", type=int, default=5_000_000, help="how many other objects are alive")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", nargs="+", choices=JOBS, default=list(JOBS))
    parser.add_argument("--here", action="store_true", help="time one job on the interpreter that runs this")
    args = parser.parse_args()
    if args.here:
        time_here(args.only[0], args.alive)
    if len(args.interpreters) < 2 or args.rounds < 1:
        parser.error("name a baseline and at least one other interpreter, and at least one round")

    print(f"Milliseconds on {args.interpreters[0]}, then the speed-up of {', '.join(args.interpreters[1:])}")
    for name in args.only:
        rounds = [[time_on(each, name, args.alive) for each in args.interpreters] for _ in range(args.rounds)]
        baseline, *others = map(min, zip(*rounds, strict=True))
        print(f"{name:20}{baseline * 1000:9.0f}", *(f"{baseline / seconds:8.2f}x" for seconds in others), flush=True)


if __name__ == "__main__":
    main()
