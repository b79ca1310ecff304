"""What comes before each program that the tests run in a sandbox."""

import errno
import os  # noqa: F401
import sys  # noqa: F401


def denied(grant, function, *arguments, **keywords):
    try:
        function(*arguments, **keywords)
    except PermissionError as error:
        assert error.errno == errno.EACCES and f"the grant --allow-{grant}" in str(error), error
    else:
        raise AssertionError(f"{function} was allowed {arguments}")


def fails(number, function, *arguments):
    try:
        function(*arguments)
    except OSError as error:
        assert error.errno == number, error
    else:
        raise AssertionError(f"{function} was allowed {arguments}")


def read(path):
    with open(path) as file:
        return file.read()
