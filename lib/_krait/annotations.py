"""The deferred annotations of Python 3.14, in a runtime whose library expects a dict.

A function, class or module of 3.14 has an annotate function. Its `__annotations__` here is a `Deferred`, which older
code uses as the dict that it looks for. Code of 3.14 and later reaches `__annotations__` and `__annotate__` through
`read` and `write`, and so sees them as its own CPython has them.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    Annotate = Callable[[int], dict[str, Any]]

VALUE = 1


class Deferred(dict["str", "Any"]):
    """Annotations that are evaluated at first use. Until every name in them is bound, the others are ForwardRefs.

    The dict that this inherits stays empty: each method goes to `current()`.
    """

    __slots__ = ("annotate", "evaluated", "progress")

    def __init__(self, annotate: Annotate | None) -> None:
        self.annotate = annotate
        self.evaluated: dict[str, Any] | None = None
        self.progress = 0

    def evaluate(self) -> dict[str, Any]:
        # A module that is still running may have reached more of its annotations.
        progress = 0
        if getattr(self.annotate, "__qualname__", "") == "__annotate__":
            progress = len(getattr(self.annotate, "__globals__", {}).get("__conditional_annotations__", ()))
        if self.evaluated is None or progress != self.progress:
            evaluated = self.annotate(VALUE) if self.annotate else {}
            if not isinstance(evaluated, dict):
                raise TypeError(f"__annotate__ returned non-dict of type '{type(evaluated).__name__}'")
            self.evaluated, self.progress = evaluated, progress
        return self.evaluated

    def current(self) -> dict[str, Any]:
        try:
            return self.evaluate()
        except Exception:
            import annotationlib

            return annotationlib.call_annotate_function(self.annotate, annotationlib.Format.FORWARDREF)

    def kept(self) -> dict[str, Any]:
        """A change must last, so it ends the waiting for unbound names."""
        self.evaluated = self.current()
        return self.evaluated

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (self.current(),)


def _delegate(names: str, source: Callable[[Deferred], dict[str, Any]]) -> None:
    def method_named(name: str) -> Callable[..., Any]:
        def method(self: Deferred, /, *args: Any, **keywords: Any) -> Any:
            plain = (each.current() if type(each) is Deferred else each for each in args)
            return getattr(source(self), name)(*plain, **keywords)

        return method

    for name in names.split():
        setattr(Deferred, name, method_named(name))


_delegate("__contains__ __eq__ __getitem__ __iter__ __len__ __ne__ __or__ __repr__ __reversed__", Deferred.current)
_delegate("__ror__ copy get items keys values", Deferred.current)
_delegate("__delitem__ __ior__ __setitem__ clear pop popitem setdefault update", Deferred.kept)


def _can_defer(owner: object) -> bool:
    return isinstance(owner, (type, type(read), type(__import__("sys")), classmethod, staticmethod))


def read(owner: Any, name: str) -> Any:
    """`owner.__annotations__` or `owner.__annotate__`."""
    if name == "__annotations__":
        annotations = owner.__annotations__
        return annotations.evaluate() if type(annotations) is Deferred else annotations
    is_method = type(owner) is type(Deferred(None).kept)
    owner = owner.__func__ if is_method else owner
    annotations = getattr(owner, "__annotations__", None)
    if type(annotations) is Deferred:
        return annotations.annotate
    return None if _can_defer(owner) else owner.__annotate__


def write(annotate: Any, owner: Any) -> None:
    """`owner.__annotate__ = annotate`."""
    if not _can_defer(owner):
        owner.__annotate__ = annotate
    elif callable(annotate):
        owner.__annotations__ = Deferred(annotate)
    elif annotate is not None:
        raise TypeError("__annotate__ must be callable or None")
    elif type(annotations := getattr(owner, "__annotations__", None)) is Deferred:
        annotations.annotate = None
