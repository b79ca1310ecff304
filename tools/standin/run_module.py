"""Run one module of CPython's regression suite and write a line per test as it ends.

    run_module.py TEST_PACKAGE_PARENT MODULE RESULT_FILE [--portable]

--portable makes CPython skip what the suite itself marks as a detail of CPython.
"""

import importlib
import sys
import types
import unittest
from typing import Any

parent, module, result_file = sys.argv[1:4]
portable = "--portable" in sys.argv
del sys.argv[1:]
sys.path[0] = parent

if portable:
    for name in (
        "_testcapi",
        "_testinternalcapi",
        "_testlimitedcapi",
        "_testbuffer",
        "_testclinic",
        "_asyncio",
        "ctypes",
    ):
        sys.modules[name] = None  # type: ignore[assignment]
    del sys.getrefcount

support: Any = importlib.import_module("test.support")
support.use_resources = []
support.verbose = 0
support.has_no_debug_ranges = lambda: False
if portable:

    def check_impl_detail(**guards: bool) -> bool:
        guards, default = support._parse_guards(guards)
        return bool(guards.get("other", default))

    support.check_impl_detail = check_impl_detail

# Some tests import one of CPython's C modules while loading. With a hollow one, only the tests that call it drop out.
hollow = {"test_bytes": "_testlimitedcapi", "test_class": "_testinternalcapi", "test_types": "_datetime"}
for name in {"_testsinglephase", hollow.get(module, "_testsinglephase")}:
    sys.modules[name] = types.ModuleType(name)
    vars(sys.modules[name]).update(has_inline_values=None, datetime_CAPI=None)

results = open(result_file, "w")  # noqa: SIM115


class Result(unittest.TestResult):
    def addSuccess(self, test: unittest.TestCase) -> None:
        results.write(test.id() + "\n")
        results.flush()


tests = importlib.import_module("test." + module)
suite = unittest.defaultTestLoader.loadTestsFromModule(tests)
if not suite.countTestCases():
    suite = importlib.import_module("doctest").DocTestSuite(tests)
suite.run(Result())
