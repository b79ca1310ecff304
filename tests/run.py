"""Run the test_ functions of some files:  run.py FILE... [-k PART_OF_A_NAME]

It imports nothing until a test fails, because the suite also runs with a collection at every allocation.
"""

import sys


def load(path):
    module = type(sys)(path.rpartition("/")[2].removesuffix(".py"))
    module.__file__ = path
    sys.modules[module.__name__] = module
    with open(path, "rb") as file:
        exec(compile(file.read(), path, "exec"), vars(module))
    return module


def passes(test, label):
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
