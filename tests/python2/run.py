"""Run the test_ functions of some Python 2.7 files:  run.py FILE... [-k PART_OF_A_NAME]"""

import sys

STRESS_RATION = 400000000  # as in the runner of the Python 3 tests


def restart_stress(ration):
    if sys.subversion[0] == "Krait":
        import _krait

        _krait.ration_stress(ration)


def load(path):
    restart_stress(STRESS_RATION // 10)
    module = type(sys)(path.rpartition("/")[2][: -len(".py")])
    module.__file__ = path
    sys.modules[module.__name__] = module
    execfile(path, vars(module))
    return module


def passes(test, label):
    restart_stress(STRESS_RATION)
    try:
        test()
    except KeyboardInterrupt:
        raise
    except:
        print "FAILED", label
        sys.__excepthook__(*sys.exc_info())
        return False
    return True


def main(arguments):
    paths, wanted = (arguments[:-2], arguments[-1]) if arguments[-2:-1] == ["-k"] else (arguments, "")
    results = [
        passes(test, "%s %s" % (path, name))
        for path in paths
        for name, test in sorted(vars(load(path)).items())
        if name.startswith("test_") and wanted in name
    ]
    print "%d passed, %d failed" % (results.count(True), results.count(False))
    return 0 if results and all(results) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
