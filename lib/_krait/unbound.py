"""Functions that are written in Python here, but behave as the native ones that they are in CPython."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any


class Unbound:
    """Calls a function. It is no descriptor, so stored on a class it does not take the instance as an argument."""

    __name__: str

    def __repr__(self) -> str:
        return f"<built-in function {self.__name__}>"

    def __reduce__(self) -> str:
        return self.__name__


def unbound(function: "Callable[..., Any]", module: str) -> "Any":
    """Each function gets a class of its own, so that a call goes straight to it."""
    wrapper: Any = type("builtin_function", (Unbound,), {"__call__": staticmethod(function)})()
    wrapper.__name__ = wrapper.__qualname__ = function.__name__
    wrapper.__doc__, wrapper.__module__, wrapper.__wrapped__ = function.__doc__, module, function
    return wrapper
