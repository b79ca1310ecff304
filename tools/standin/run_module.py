"""Run one module of CPython's regression suite and write a line per test as it ends.

    run_module.py TEST_PACKAGE_PARENT MODULE RESULT_FILE [--portable]

At the end, standard error tells why each other test did not pass, under a line `== NAME`.
--portable makes CPython skip what the suite itself marks as a detail of CPython. This file runs on Python 2.7 too.
"""

import importlib
import sys
import types
import unittest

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

support = importlib.import_module("test.support")
vars(support).update(use_resources=[], verbose=0, has_no_debug_ranges=lambda: False)
if portable:

    def check_impl_detail(**guards):
        guards, default = support._parse_guards(guards)
        return bool(guards.get("other", default))

    vars(support).update(check_impl_detail=check_impl_detail)

# Some tests import one of CPython's C modules while loading. With a hollow one, only the tests that call it drop out.
hollow = {"test_bytes": "_testlimitedcapi", "test_class": "_testinternalcapi", "test_types": "_datetime"}
if sys.version_info[0] == 3:
    for name in {"_testsinglephase", hollow.get(module, "_testsinglephase")}:
        sys.modules[name] = types.ModuleType(name)
        vars(sys.modules[name]).update(has_inline_values=None, datetime_CAPI=None)

results = open(result_file, "w")  # noqa: SIM115


class Result(unittest.TestResult):
    def addSuccess(self, test):
        results.write(test.id() + "\n")
        results.flush()


tests = importlib.import_module("test." + module)
suite = unittest.defaultTestLoader.loadTestsFromModule(tests)
if not suite.countTestCases():
    suite = importlib.import_module("doctest").DocTestSuite(tests)
result = Result()
suite.run(result)
for test, report in result.errors + result.failures + result.skipped:
    sys.stderr.write("\n== %s\n%s\n" % (test.id(), report))
