#!/usr/bin/env python3
"""Run random programs that pass mortal objects around, and compare when each dies on CPython and on Krait.

    compare_lifetimes.py CPYTHON KRAIT [--count N] [--seed N] [--pressure]

A program notes which objects have died after each of its statements. Krait must give the same notes. With --pressure
the program first uses up the budget for noticing deaths; a death may then come late, but never early.
"""

import argparse
import random
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

PRELUDE = """
import collections, functools, gc, heapq, itertools, sys, weakref

dead, watchers = [], []

def note(line):
    sys.stdout.write("%d %s\\n" % (line, " ".join(map(str, sorted(dead)))))
    del dead[:]

def age():
    for number in range(30000):
        garbage = [number]

class Box(object):
    pass

class Slotted(object):
    __slots__ = ("item",)

class Finalized(Box):
    def __init__(self, number):
        self.number = number
    def __del__(self):
        dead.append(self.number)

def watched(number):
    box = Box()
    watchers.append(weakref.ref(box, lambda reference: dead.append(number)))
    return box

def guarded(number, item):
    try:
        while True:
            item = yield item
    finally:
        dead.append(number)

def parked(number, item=None):
    generator = guarded(number, item)
    next(generator)
    return generator

def plain(item):
    yield
    item = None
    yield

def boxed(item, kind=Box):
    box = kind()
    box.item = item
    return box

def with_view(item):
    box = boxed(item)
    vars(box)
    return box

def closure(item):
    return lambda: item

def same(item):
    return item

def fail(item):
    raise ValueError

def advance(item):
    if hasattr(item, "gi_frame"):
        next(item, None)

def press():
    class Brief(object):
        def __del__(self):
            pass
    for number in range(60000):
        Brief()

box, slotted, items, table, members, queue = Box(), Slotted(), [], {}, set(), collections.deque()
long_items, long_table = [None] * 3000, dict.fromkeys(range(3000))
first = second = None
"""

WRAPPERS = """[{}] ; ({}, 1) ; {{1: {}}} ; boxed({}) ; boxed({}, Slotted) ; with_view({}) ; closure({}) ; same({}) ;
    functools.partial(same, {}) ; iter([{}]) ; plain({}) ; collections.deque([{}]) ; vars(boxed({})) ;
    boxed({}).__repr__ ; itertools.chain([{}]) ; list(map(same, [{}])) ; enumerate([{}]) ; sorted([{}], key=id)"""

STATEMENTS = """
    {variable} = {value}
    {variable} = {value}
    {variable} = None
    {variable} = None
    {variable}, {variable} = {variable}, {value}
    {value}
    box.item = {value}
    box.item = None
    box.__dict__.pop("item", None)
    Box.shared = {value}
    Box.shared = None
    slotted.item = {value}
    slotted.item = 1
    items.append({value})
    items.insert(0, {value})
    items and items.pop()
    {variable} = items.pop(0) if items else None
    del items[:1]
    del items[::2]
    items[:] = items[1:]
    items.reverse()
    items.sort(key=lambda item: 0)
    table[{small}] = {value}
    table.pop({small}, None)
    {variable} = table.get({small})
    table.clear()
    members.add(boxed({value}))
    members.clear()
    queue.append({value})
    queue and queue.popleft()
    queue.rotate()
    long_items[{small} * 500] = {value}
    long_items[{small} * 500] = None
    long_table[{small} * 500] = {value}
    long_table[{small} * 500] = 0
    advance({variable})
    age()
"""


class Writer:
    """Makes one program. No object is stored in one that was made after it, so there are no cycles."""

    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.lines = PRELUDE.splitlines()
        self.made = 0

    def value(self, variables: list[str], depth: int = 0) -> str:
        choice = self.random.random()
        if choice < 0.3:
            return self.random.choice(variables)
        self.made += 1
        if choice < 0.6 or depth == 3:
            return f"{self.random.choice(['Finalized', 'watched', 'parked'])}({self.made})"
        if choice < 0.65:
            return f"parked({self.made}, {self.value(variables, depth + 1)})"
        wrapper = self.random.choice(WRAPPERS.split(";")).strip()
        return wrapper.format(self.value(variables, depth + 1))

    def add(self, indent: int, line: str, is_noted: bool = True) -> None:
        self.lines.append("    " * indent + line)
        if is_noted:
            self.lines.append("    " * indent + f"note({len(self.lines)})")

    def simple(self, indent: int, variables: list[str]) -> None:
        line = self.random.choice(STATEMENTS.strip().splitlines()).strip().replace("{small}", "{{small}}")
        fields: dict[str, Callable[[], str]] = {
            "{variable}": lambda: self.random.choice(variables),
            "{value}": lambda: self.value(variables),
            "{{small}}": lambda: str(self.random.randrange(4)),
        }
        for field, make in fields.items():
            while field in line:
                line = line.replace(field, make(), 1)
        self.add(indent, line)

    def block(self, indent: int, variables: list[str], functions: list[str], size: int) -> None:
        for _ in range(size):
            choice, variable = self.random.random(), self.random.choice(variables)
            if choice < 0.82 or indent > 2:
                self.simple(indent, variables)
            elif choice < 0.86:
                self.add(indent, f"for {variable} in [{self.value(variables)}, {self.value(variables)}]:", False)
                self.block(indent + 1, variables, functions, 3)
                self.add(indent + 1, self.random.choice(["break", "continue", "pass"]), False)
                self.add(indent, "pass")
            elif choice < 0.9:
                self.add(indent, "try:", False)
                self.block(indent + 1, variables, functions, 2)
                self.add(indent + 1, f"[{self.value(variables)}, fail({self.value(variables)})]", False)
                self.add(indent, "except ValueError:", False)
                self.block(indent + 1, variables, functions, 2)
                self.add(indent, "pass")
            elif functions:
                call = f"{self.random.choice(functions)}({self.value(variables)})"
                self.add(indent, f"{variable} = {call}" if "function" in call else f"for {variable} in {call}: note(0)")

    def program(self, is_pressed: bool) -> str:
        functions: list[str] = []
        for number in range(4):
            name = self.random.choice(["function", "generator"]) + str(number)
            variables = ["argument", "near", "far", "first"]
            self.add(0, f"def {name}(argument):", False)
            self.add(1, "global first", False)
            self.add(1, "near = far = None", False)
            for _ in range(2):
                self.block(1, variables, functions, 6)
                self.add(1, f"yield {self.value(variables)}" if "generator" in name else "pass", False)
            self.add(1, "return" if "generator" in name else f"return {self.value(variables)}", False)
            functions.append(name)
        self.add(0, "press()" if is_pressed else "pass")
        self.block(0, ["first", "second"], functions, 40)
        self.add(0, "gc.collect()")
        return "\n".join(self.lines) + "\n"


def deaths(interpreter: str, path: Path) -> list[tuple[str, list[str]]]:
    """For each statement that ran, its line and the objects that died."""
    output = subprocess.run([*shlex.split(interpreter), path], capture_output=True, text=True, check=True).stdout
    return [(line, numbers) for line, *numbers in map(str.split, output.splitlines())]


def first_fault(cpython: str, krait: str, path: Path, may_be_late: bool) -> str | None:
    owed: list[str] = []
    for (line, expected), (_, found) in zip(deaths(cpython, path), deaths(krait, path), strict=True):
        owed += expected
        for number in found:
            if number not in owed:
                return f"object {number} died early, at line {line}"
            owed.remove(number)
        if owed and not may_be_late:
            return f"object {owed[0]} was still alive after line {line}"
    return f"object {owed[0]} never died" if owed else None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("cpython")
    parser.add_argument("krait")
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0, help="of the first program")
    parser.add_argument("--pressure", action="store_true")
    args = parser.parse_args()

    folder, failed = Path(tempfile.mkdtemp()), 0
    for seed in range(args.seed, args.seed + args.count):
        path = folder / f"{seed}.py"
        path.write_text(Writer(seed).program(args.pressure))
        if fault := first_fault(args.cpython, args.krait, path, args.pressure):
            print(f"{path}: {fault}", flush=True)
            failed += 1
        else:
            path.unlink()
    if not failed:
        folder.rmdir()
    print(f"{args.count - failed} passed, {failed} failed")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
