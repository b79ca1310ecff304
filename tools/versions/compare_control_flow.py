#!/usr/bin/env python3
"""Compare Krait with each CPython on random nests of loops, try and with, compiled by that CPython.

    tools/versions/compare_control_flow.py KRAIT [VERSION...] [--count N] [--seed N] [--lines]

Each function logs what it runs, the exception being handled there, and the lines of its tracebacks.
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

from peers import VERSIONS, compile_files, cpython

# In the syntax that every version has.
DRIVER = """
import sys
log = []
def note(number):
    handled = sys.exc_info()[1]
    log.append((number, handled and handled.args))
    return number
def chance():
    state[0] = (state[0] * 75 + 74) % 65537
    return state[0] % 3 == 0 and len(log) < 200
def numbers():
    yield 1
    yield 2
class Manager(object):
    def __init__(self, swallows):
        self.swallows = swallows
    def __enter__(self):
        return note("enter")
    def __exit__(self, kind, value, traceback):
        log.append(("exit", kind and kind.__name__, traceback and traceback.tb_lineno))
        return self.swallows
def tracer(frame, event, argument):
    if frame.f_code.co_name.startswith("case"):
        if event != "exception" or argument[0] is not StopIteration:
            log.append((event, frame.f_lineno))
        return tracer
def run(function, seed):
    state[:], log[:] = [seed], []
    try:
        sys.settrace(tracer if "--lines" in sys.argv else None)
        result = function()
        if hasattr(result, "send"):
            for item in result:
                log.append((item, result.gi_frame.f_lasti))
                if chance():
                    log.append(result.throw(KeyError(0)))
        else:
            log.append(result)
    except Exception as error:
        entry = sys.exc_info()[2].tb_next
        log.append((type(error).__name__, error.args))
        while entry:
            log.append((entry.tb_lineno, entry.tb_lasti))
            entry = entry.tb_next
    sys.settrace(None)
    sys.stdout.write("%s %d %r\\n" % (function.__name__, seed, log))
state = [0]
"""


class Writer:
    def __init__(self, version: str, seed: int) -> None:
        self.random = random.Random(seed)
        self.continues_in_finally = version not in ("2.7", "3.6", "3.7")
        self.exits: list[str] = []

    def simple(self, loop_exits: list[str]) -> list[str]:
        number = self.random.randrange(100)
        errors = [f"raise {name}({number})" for name in ("KeyError", "ValueError")]
        statement = self.random.choice([*errors, *self.exits, *loop_exits * 2, *[f"note({number})"] * 4])
        return [statement] if self.random.random() < 0.3 else ["if chance():", "    " + statement]

    def clause(self, head: str, depth: int, loop_exits: list[str]) -> list[str]:
        statements = [self.statement(depth - 1, loop_exits) for _ in range(self.random.randint(1, 2))]
        return [head] + ["    " + line for statement in statements for line in statement]

    def statement(self, depth: int, loop_exits: list[str]) -> list[str]:
        kind = self.random.choice(["simple", "loop", "with", "except", "finally", "both"]) if depth else "simple"
        if kind == "simple":
            return self.simple(loop_exits)
        if kind == "with":
            return self.clause(f"with Manager({self.random.randrange(2)}):", depth, loop_exits)
        if kind == "loop":
            head = self.random.choice(["for item in (1, 2):", "for item in numbers():", "while chance():"])
            lines = self.clause(head, depth, ["break", "continue"])
        else:
            lines = self.clause("try:", depth, loop_exits)
        if kind in ("except", "both"):
            head = self.random.choice(["except KeyError:", "except Exception:", f"except Exception as error{depth}:"])
            lines += self.clause(head, depth, loop_exits) + ["    raise"] * (self.random.random() < 0.1)
        if kind != "finally" and self.random.random() < 0.3:
            lines += self.clause("else:", depth, loop_exits)
        if kind in ("finally", "both"):
            lines += self.clause("finally:", depth, loop_exits if self.continues_in_finally else loop_exits[:1])
        return lines

    def function(self, number: int) -> list[str]:
        is_generator = self.random.random() < 0.3
        self.exits = ["return", "yield note(-1)"] if is_generator else ["return 7", "return note(-1)"]
        return self.clause(f"def case{number}():", self.random.randint(2, 5), [])


def compare(krait: str, version: str, count: int, seed: int, flags: list[str]) -> bool:
    writer = Writer(version, seed)
    functions = {f"case{number}": "\n".join(writer.function(number)) + "\n" for number in range(count)}
    calls = f"for name in {list(functions)}:\n    for seed in range(6):\n        run(globals()[name], seed * 997)\n"
    with tempfile.TemporaryDirectory() as folder:
        source, compiled = Path(folder, "cases.py"), Path(folder, "compiled.pyc")
        source.write_text(DRIVER + "".join(functions.values()) + calls)
        compile_files(cpython(version), [(source, compiled, "cases.py")])
        wanted, got = (
            subprocess.run([python, compiled, *flags], stdout=subprocess.PIPE, text=True).stdout.splitlines()
            for python in (cpython(version), krait)
        )
    differing = [(left, right) for left, right in zip(wanted, got, strict=False) if left != right]
    print(f"{version}: {len(got) - len(differing)} of {len(wanted)} runs agree")
    if differing:
        left, right = min(differing, key=lambda pair: len(functions[pair[0].split()[0]]))
        print(functions[left.split()[0]], f"CPython: {left}", f"Krait:   {right}", sep="\n")
    return bool(wanted) and wanted == got


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("krait", type=os.path.abspath)
    parser.add_argument("versions", nargs="*", default=VERSIONS)
    parser.add_argument("--count", type=int, default=300, help="how many functions")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--lines", action="store_true", help="compare the events of sys.settrace too")
    args = parser.parse_args()
    flags = ["--lines"] * args.lines
    results = [compare(args.krait, version, args.count, args.seed, flags) for version in args.versions]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
