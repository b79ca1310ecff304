"""Run the test_ functions of some files:  run.py FILE... [-k PART_OF_A_NAME]

The suite also runs with a collection at every allocation. So that a long test or a large import takes a bounded time
there, the collections thin out as each test goes on.
"""

import sys

STRESS_RATION = 400_000_000  # bytes of heap to examine at each rate


def restart_stress(ration):
    if sys.implementation.name == "krait":
        import _krait

        _krait.ration_stress(ration)


def load(path):
    restart_stress(STRESS_RATION // 10)
    module = type(sys)(path.rpartition("/")[2].removesuffix(".py"))
    module.__file__ = path
    sys.modules[module.__name__] = module
    with open(path, "rb") as file:
        exec(compile(file.read(), path, "exec"), vars(module))
    return module


def passes(test, label):
    restart_stress(STRESS_RATION)
    try:
        test()
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        print("FAILED", label, flush=True)
        sys.__excepthook__(type(error), error, error.__traceback__)
        return False
    return True


def main(arguments):
    paths, wanted = (arguments[:-2], arguments[-1]) if arguments[-2:-1] == ["-k"] else (arguments, "")
    results = [
        passes(test, f"{path} {name}")
        for path in paths
        for name, test in list(vars(load(path)).items())
        if name.startswith("test_") and wanted in name
    ]
    print(f"{results.count(True)} passed, {results.count(False)} failed")
    return 0 if results and all(results) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
