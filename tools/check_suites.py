#!/usr/bin/env python3
"""Fail if Krait does not pass a test of CPython's suite that counts and is not a known failure.

    tools/check_suites.py KRAIT [GROUP...] [--only test_a,test_b] [--rewrite]

conformance.py says which tests count. tools/suites/GROUP.known lists the failures, and --rewrite brings it up to date.
"""

import argparse
import hashlib
import os
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from conformance import JOBS, PATIENT_TIME_LIMIT, TIME_LIMIT, TOOLS, Outcome, Suite, run_module

GROUPS = {"language": "3.13", "library": "3.13", "python27": "2.7"}
RERUNS = 3
TIMED_OUT = (124, 137)  # the exit statuses of timeout(1)

# This stands among a module's tests, so a crash after the last of them is a failure like any other.
CLEAN_END = "(the module ends without a crash or a time-out)"
SOMETIMES = "  # sometimes"
HEADER = f"""\
# Written by tools/check_suites.py --rewrite. Each module has a digest of what passed, which only saves asking CPython
# what counts, and then its known failures. One marked `{SOMETIMES.strip()}` stays until it is taken out by hand.
"""


@dataclass
class Known:
    """What is on record for one module."""

    digest: str = ""
    always_failing: set[str] = field(default_factory=set)
    sometimes_failing: set[str] = field(default_factory=set)

    @property
    def failures(self) -> set[str]:
        return self.always_failing | self.sometimes_failing

    def digest_of(self, passed: set[str]) -> str:
        return hashlib.sha256("\n".join(sorted(passed - self.failures)).encode()).hexdigest()[:12]

    def lines(self, module: str) -> list[str]:
        marked = self.always_failing | {test + SOMETIMES for test in self.sometimes_failing}
        return [f"{module} {self.digest}\n", *(f"    {test}\n" for test in sorted(marked))]


def parse_known(text: str) -> dict[str, Known]:
    records = {}
    for module, digest, block in re.findall(r"^(\w\S*) (\w+)\n((?:    .*\n)*)", text, re.MULTILINE):
        tests = {line.strip() for line in block.splitlines()}
        marked = {test for test in tests if test.endswith(SOMETIMES)}
        records[module] = Known(digest, tests - marked, {test.removesuffix(SOMETIMES) for test in marked})
    return records


def explain(test: str, outcome: Outcome) -> str:
    """The runner's report on the test, or else the last words of the module."""
    reports = [report for report in outcome.errors.split("\n== ") if report.split(None, 1)[:1] == [test]]
    return reports[0] if reports else f"{test}\nexit status {outcome.status}\n{outcome.errors[-2000:]}"


class Group:
    def __init__(self, name: str, krait: str, only: list[str] | None) -> None:
        self.name = name
        self.suite = Suite(GROUPS[name])
        self.command = [krait, "--lang", "2.7"] if GROUPS[name] == "2.7" else [krait]
        self.all_modules = (TOOLS / f"suites/{name}.txt").read_text().split()
        self.modules = [module for module in self.all_modules if not only or module in only]
        self.file = TOOLS / f"suites/{name}.known"
        self.known = {module: Known() for module in self.all_modules} | parse_known(self.file.read_text())

    def run(self, module: str, seconds: int = PATIENT_TIME_LIMIT) -> Outcome:
        outcome = run_module(self.command, self.suite.tests, module, seconds=seconds)
        if not outcome.died:
            outcome.passed.add(CLEAN_END)
        return outcome

    def counted(self, module: str) -> set[str]:
        return self.suite.counted_tests(module) | {CLEAN_END}

    def suspects(self, module: str) -> set[str]:
        """The tests that fail in one run and are not known to."""
        known, passed = self.known[module], self.run(module, TIME_LIMIT).passed
        for test in sorted(known.always_failing & passed):
            print(f"{module}: now passes: {test}", flush=True)
        return set() if known.digest_of(passed) == known.digest else self.counted(module) - known.failures - passed

    def is_confirmed(self, module: str, suspects: set[str]) -> bool:
        """Whether a suspect also fails every time that the module runs alone."""
        for _ in range(RERUNS):
            outcome = self.run(module)
            for test in sorted(suspects & outcome.passed):
                print(f"{module}: failed, but passed when run again: {test}", flush=True)
            suspects = suspects - outcome.passed
            if not suspects:
                return False
            if outcome.status in TIMED_OUT:
                break
        print(f"{module}: FAILED", *sorted(suspects), sep="\n    ")
        print(*(explain(test, outcome) for test in sorted(suspects)[:3]), sep="\n", flush=True)
        return True

    def check(self) -> int:
        """Gives the number of modules that have a new failure."""
        with ThreadPoolExecutor(JOBS) as pool:
            suspects = dict(zip(self.modules, pool.map(self.suspects, self.modules), strict=True))
        return sum(self.is_confirmed(module, tests) for module, tests in suspects.items() if tests)

    def measure(self, module: str) -> Known:
        """Runs the module again if its failures have changed, to tell those that come and go."""
        before, counted = self.known[module], self.counted(module)
        runs = [self.run(module).passed]
        if counted - runs[0] - before.sometimes_failing != before.always_failing:
            runs += [self.run(module).passed for _ in range(RERUNS)]
        always_passing, ever_passing = set.intersection(*runs), set.union(*runs)
        unsteady = counted & ((ever_passing - always_passing) | before.sometimes_failing)
        known = Known("", counted - ever_passing - unsteady, unsteady)
        known.digest = known.digest_of(always_passing)
        for test in sorted(known.failures ^ before.failures):
            print(f"{module}: {'added' if test in known.failures else 'removed'}: {test}", flush=True)
        return known

    def rewrite(self) -> None:
        with ThreadPoolExecutor(JOBS) as pool:
            self.known |= dict(zip(self.modules, pool.map(self.measure, self.modules), strict=True))
        measured = [module for module in self.all_modules if self.known[module].digest]
        self.file.write_text(HEADER + "".join(line for each in measured for line in self.known[each].lines(each)))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("krait", type=os.path.abspath)
    parser.add_argument("groups", nargs="*", default=list(GROUPS), help=" ".join(GROUPS))
    parser.add_argument("--only", type=lambda text: text.split(","))
    parser.add_argument("--rewrite", action="store_true", help="record what fails now")
    args = parser.parse_args()
    if unknown := set(args.groups) - set(GROUPS):
        parser.error(f"no such group: {', '.join(unknown)}")
    groups = [Group(name, args.krait, args.only) for name in args.groups]
    if unknown := set(args.only or ()) - {module for group in groups for module in group.modules}:
        parser.error(f"no such module in these groups: {', '.join(unknown)}")
    if args.rewrite:
        for group in groups:
            group.rewrite()
        return 0
    failed = sum(group.check() for group in groups)
    print(f"suites: {sum(len(group.modules) for group in groups) - failed} passed, {failed} failed")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
