"""Annotations as values, as values with forward references, or as text: the module of that name in Python 3.14."""

import builtins
import enum
import sys
import types
import typing
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from _krait.annotations import Deferred, read

__all__ = [
    "Format",
    "ForwardRef",
    "annotations_to_string",
    "call_annotate_function",
    "call_evaluate_function",
    "get_annotate_from_class_namespace",
    "get_annotations",
    "type_repr",
]


class Format(enum.IntEnum):
    VALUE = 1
    VALUE_WITH_FAKE_GLOBALS = 2
    FORWARDREF = 3
    STRING = 4


class ForwardRef(typing.ForwardRef, _root=True):  # type: ignore[call-arg, misc]
    """An annotation, or a part of one, that could not be evaluated yet."""

    __slots__ = ("__owner__", "_cells", "_globals")

    def __init__(self, arg: str, *, module: str | None = None, owner: Any = None, is_class: bool = False) -> None:
        super().__init__(arg, module=module, is_class=is_class)
        self.__owner__ = owner
        self._globals: dict[str, Any] | None = None
        self._cells: dict[str, types.CellType] = {}

    def evaluate(
        self,
        *,
        globals: dict[str, Any] | None = None,
        locals: Mapping[str, Any] | None = None,
        type_params: tuple[Any, ...] | None = None,
        owner: Any = None,
        format: Format = Format.VALUE,
    ) -> Any:
        """The value now, in the scopes that are given or else in those where the reference was made."""
        if format == Format.STRING:
            return self.__forward_arg__
        owner = self.__owner__ if owner is None else owner
        owner_globals, names = _scopes_of(owner)
        if globals is None and self.__forward_module__ in sys.modules:
            globals = vars(sys.modules[self.__forward_module__])
        if globals is None:
            globals = self._globals or owner_globals
        names |= {parameter.__name__: parameter for parameter in type_params or ()}
        names |= {name: cell.cell_contents for name, cell in self._cells.items() if _is_bound(cell)}
        try:
            return eval(self.__forward_code__, globals, names | dict(locals or {}))
        except NameError:
            if format == Format.FORWARDREF:
                return self
            raise


def _scopes_of(owner: Any) -> tuple[dict[str, Any], dict[str, Any]]:
    """The globals, and a copy of the other names, that the annotations of something can use."""
    names = {parameter.__name__: parameter for parameter in getattr(owner, "__type_params__", ())}
    if isinstance(owner, type):
        return getattr(sys.modules.get(owner.__module__), "__dict__", {}), names | dict(vars(owner))
    if isinstance(owner, types.ModuleType):
        return vars(owner), names
    while hasattr(owner, "__wrapped__"):
        owner = owner.__wrapped__
    return getattr(owner, "__globals__", {}), names


def _is_bound(cell: types.CellType) -> bool:
    return cell != types.CellType()


# An annotate function gives text and forward references when it runs with stand-ins for its names.


class _StandIn(ForwardRef, _root=True):  # type: ignore[call-arg, misc]
    """Answers each operation with the text of that operation. It becomes a ForwardRef when the run is over."""

    __slots__ = ()

    def _derive(self, text: str, precedence: int = 100) -> "_StandIn":
        run: _Run = self.__owner__
        return run.stand_in(text, precedence)

    def __getattr__(self, name: str) -> "_StandIn":
        if name.startswith("__") or name == "_is_protocol":  # typing is asking what kind of thing this is
            raise AttributeError(name)
        return self._derive(f"{_operand(self, 100)}.{name}")

    def __getitem__(self, key: Any) -> "_StandIn":
        keys = ", ".join(map(_text, key)) if type(key) is tuple and len(key) > 1 else _text(key)
        return self._derive(f"{_operand(self, 100)}[{keys}]")

    def __call__(self, *args: Any, **keywords: Any) -> "_StandIn":
        parts = [*map(_text, args), *(f"{name}={_text(value)}" for name, value in keywords.items())]
        return self._derive(f"{_operand(self, 100)}({', '.join(parts)})")

    def __iter__(self) -> Iterator["_StandIn"]:
        yield self._derive(f"*{_operand(self, 2)}")


def _add_binary(name: str, symbol: str, precedence: int) -> None:
    def text(left: Any, right: Any) -> str:
        leans_right = symbol == "**"
        return f"{_operand(left, precedence + leans_right)} {symbol} {_operand(right, precedence + 1 - leans_right)}"

    setattr(_StandIn, f"__{name}__", lambda self, other: self._derive(text(self, other), precedence))
    if precedence > 1:
        setattr(_StandIn, f"__r{name}__", lambda self, other: self._derive(text(other, self), precedence))


def _add_unary(name: str, symbol: str) -> None:
    setattr(_StandIn, f"__{name}__", lambda self: self._derive(symbol + _operand(self, 8), 8))


def _add_operators() -> None:
    levels = "lt < le <= gt > ge >=", "or |", "xor ^", "and &", "lshift << rshift >>", "add + sub -"
    for precedence, level in enumerate((*levels, "mul * matmul @ truediv / floordiv // mod %", "", "pow **"), 1):
        for name, symbol in zip(level.split()[::2], level.split()[1::2], strict=True):
            _add_binary(name, symbol, precedence)
    for name, symbol in ("pos", "+"), ("neg", "-"), ("invert", "~"):
        _add_unary(name, symbol)


_add_operators()


def _operand(value: Any, precedence: int) -> str:
    if type(value) is _StandIn and value.__owner__.precedences[id(value)] < precedence:
        return f"({value.__forward_arg__})"
    return _text(value)


def _text(value: Any) -> str:
    if isinstance(value, typing.ForwardRef):
        return value.__forward_arg__
    if type(value) is slice:
        parts = (value.start, value.stop) if value.step is None else (value.start, value.stop, value.step)
        return ":".join("" if part is None else _text(part) for part in parts)
    if type(value) is dict:
        return "{" + ", ".join(f"{_text(key)}: {_text(item)}" for key, item in value.items()) + "}"
    if type(value) is tuple:
        return "(" + ", ".join(map(_text, value)) + ("," if len(value) == 1 else "") + ")"
    if type(value) in (list, set) and value:
        return ("[{}]" if type(value) is list else "{{{}}}").format(", ".join(map(_text, value)))
    return type_repr(value)


def _names_in(code: types.CodeType) -> set[str]:
    inner = (_names_in(constant) for constant in code.co_consts if isinstance(constant, types.CodeType))
    return set(code.co_names).union(*inner)


class _Run:
    """One call of an annotate or evaluate function, with stand-ins for its unbound names or for all of them."""

    def __init__(self, function: Any, owner: Any, replaces_all: bool) -> None:
        self.function = function
        self.owner = owner
        self.replaces_all = replaces_all
        self.cells = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))
        self.stand_ins: list[Any] = []
        self.precedences: dict[int, int] = {}

    def stand_in(self, text: str, precedence: int = 100) -> _StandIn:
        made = _StandIn(text, owner=self, is_class=isinstance(self.owner, type))
        made._globals, made._cells = self.function.__globals__, self.cells
        self.stand_ins.append(made)
        self.precedences[id(made)] = precedence
        return made

    def global_for(self, name: str) -> Any:
        if not self.replaces_all or name == "__conditional_annotations__":
            for scope in self.function.__globals__, vars(builtins):
                if name in scope and type(scope[name]).__name__ != "lazy_import":
                    return scope[name]
        return self.stand_in(name)

    def cell_for(self, name: str, cell: types.CellType) -> types.CellType:
        if name == "__conditional_annotations__" or (_is_bound(cell) and not self.replaces_all):
            return cell
        return types.CellType({} if name == "__classdict__" else self.stand_in(name))

    def call(self) -> Any:
        code = self.function.__code__
        names = {name: self.global_for(name) for name in _names_in(code)}
        closure = tuple(self.cell_for(name, cell) for name, cell in self.cells.items())
        try:
            return types.FunctionType(code, names, None, self.function.__defaults__, closure)(2)
        finally:
            for made in self.stand_ins:
                made.__class__, made.__owner__ = ForwardRef, self.owner


def _call(function: Any, format: Format, owner: Any) -> Any:
    if format == Format.VALUE_WITH_FAKE_GLOBALS:
        raise ValueError("The VALUE_WITH_FAKE_GLOBALS format is for internal use only")
    try:
        return function(Format(format))
    except NotImplementedError:
        if format == Format.VALUE:
            raise
    try:
        if format == Format.FORWARDREF:
            try:
                return _Run(function, owner, replaces_all=False).call()
            except Exception:
                pass  # A real value refused an operation; a stand-in refuses none.
        return _Run(function, owner, replaces_all=True).call()
    except NotImplementedError:
        return function(Format.VALUE)


def _as_string(value: Any) -> str:
    return value if isinstance(value, str) else _text(value)


def call_annotate_function(annotate: Any, format: Format, *, owner: Any = None) -> dict[str, Any]:
    """The annotations in any format, even if the function itself gives only values."""
    annotations: dict[str, Any] = _call(annotate, format, owner)
    if format == Format.STRING:
        return {name: _as_string(value) for name, value in annotations.items()}
    return annotations


def call_evaluate_function(evaluate: Callable[[Format], Any] | None, format: Format, *, owner: Any = None) -> Any:
    """The same for the function behind a type alias's value, or a type parameter's bound or default."""
    if evaluate is None:
        return None
    value = _call(evaluate, format, owner)
    return _as_string(value) if format == Format.STRING else value


def get_annotate_from_class_namespace(obj: Mapping[str, Any]) -> Any:
    """The annotate function in the namespace that a metaclass is given, or None."""
    annotations = obj.get("__annotations__")
    return annotations.annotate if type(annotations) is Deferred else obj.get("__annotate__")


def get_annotations(
    obj: Any,
    *,
    globals: dict[str, Any] | None = None,
    locals: Mapping[str, Any] | None = None,
    eval_str: bool = False,
    format: Format = Format.VALUE,
) -> dict[str, Any]:
    """A new dict of the annotations of a function, class or module. With eval_str, strings in it are evaluated."""
    if eval_str and format != Format.VALUE:
        raise ValueError("eval_str=True is only supported with format=Format.VALUE")
    if format == Format.VALUE_WITH_FAKE_GLOBALS:
        raise ValueError("The VALUE_WITH_FAKE_GLOBALS format is for internal use only")
    stored = getattr(obj, "__annotations__", None)
    if stored is None:
        if callable(obj):
            return {}
        raise TypeError(f"{obj!r} does not have annotations")
    if not isinstance(stored, dict):
        raise ValueError(f"{obj!r}.__annotations__ is neither a dict nor None")
    if Format(format) != Format.VALUE and type(stored) is Deferred and stored.annotate:
        if format == Format.STRING:
            return call_annotate_function(stored.annotate, format, owner=obj)
        try:
            return dict(stored.evaluate())
        except Exception:
            return call_annotate_function(stored.annotate, format, owner=obj)

    annotations = dict(read(obj, "__annotations__"))
    if format == Format.STRING:
        return annotations_to_string(annotations)
    if not eval_str:
        return annotations
    return {
        name: ForwardRef(value, owner=obj).evaluate(globals=globals, locals=locals) if isinstance(value, str) else value
        for name, value in annotations.items()
    }


def type_repr(value: Any) -> str:
    """A value as an annotation would spell it."""
    if isinstance(value, (type, types.FunctionType, types.BuiltinFunctionType)):
        return value.__qualname__ if value.__module__ == "builtins" else f"{value.__module__}.{value.__qualname__}"
    return "..." if value is ... else repr(value)


def annotations_to_string(annotations: Mapping[str, Any]) -> dict[str, str]:
    """The annotations with each value as text."""
    return {name: value if isinstance(value, str) else type_repr(value) for name, value in annotations.items()}
