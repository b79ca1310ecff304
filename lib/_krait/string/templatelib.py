"""What the template strings of Python 3.14 evaluate to."""

from __future__ import annotations

from types import GenericAlias

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any, NoReturn

__all__ = ["Interpolation", "Template", "convert"]


class _Final:
    """Can be neither changed nor subclassed, outside this module."""

    __slots__ = ()

    def __init_subclass__(cls) -> None:
        if cls.__module__ != __name__:
            raise TypeError(f"type '{__name__}.{cls.__mro__[1].__name__}' is not an acceptable base type")

    def __class_getitem__(cls, item: Any) -> GenericAlias:
        return GenericAlias(cls, item)

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError("readonly attribute")

    def __delattr__(self, name: str) -> NoReturn:
        raise AttributeError("readonly attribute")


_set = object.__setattr__


class Interpolation(_Final):
    """One pair of braces: its value, the text that computed it, and how it asks to be formatted."""

    __slots__ = __match_args__ = ("value", "expression", "conversion", "format_spec")
    value: Any
    expression: str
    conversion: str | None
    format_spec: str

    def __init__(self, value: Any, expression: str = "", conversion: str | None = None, format_spec: str = "") -> None:
        for name, text in ("expression", expression), ("conversion", conversion or ""), ("format_spec", format_spec):
            if not isinstance(text, str):
                raise TypeError(f"Interpolation() argument '{name}' must be str, not {type(text).__name__}")
        if conversion not in (None, "s", "a", "r"):
            raise ValueError("Interpolation() argument 'conversion' must be one of 's', 'a' or 'r'")
        _set(self, "value", value)
        _set(self, "expression", expression)
        _set(self, "conversion", conversion)
        _set(self, "format_spec", format_spec)

    def __repr__(self) -> str:
        return f"Interpolation({self.value!r}, {self.expression!r}, {self.conversion!r}, {self.format_spec!r})"

    def __reduce__(self) -> tuple[Any, ...]:
        return Interpolation, (self.value, self.expression, self.conversion, self.format_spec)


class Template(_Final):
    """Strings and interpolations in turn. There is always one string more, though any may be empty."""

    __slots__ = ("interpolations", "strings")
    strings: tuple[str, ...]
    interpolations: tuple[Interpolation, ...]

    def __init__(self, *parts: str | Interpolation) -> None:
        runs: list[list[str]] = [[]]
        interpolations = []
        for part in parts:
            if isinstance(part, str):
                runs[-1].append(part)
            elif isinstance(part, Interpolation):
                interpolations.append(part)
                runs.append([])
            else:
                raise TypeError(
                    f"Template.__new__ *args need to be of type 'str' or 'Interpolation', got {type(part).__name__}"
                )
        _set(self, "strings", tuple(map("".join, runs)))
        _set(self, "interpolations", tuple(interpolations))

    @property
    def values(self) -> tuple[Any, ...]:
        return tuple(interpolation.value for interpolation in self.interpolations)

    def __iter__(self) -> Iterator[str | Interpolation]:
        for text, interpolation in zip(self.strings, (*self.interpolations, None), strict=True):
            if text:
                yield text
            if interpolation:
                yield interpolation

    def __add__(self, other: Template) -> Template:
        if not isinstance(other, Template):
            name = f"{__name__}.Template"
            raise TypeError(f'can only concatenate {name} (not "{type(other).__name__}") to {name}')
        return Template(*self, *other)

    def __repr__(self) -> str:
        return f"Template(strings={self.strings!r}, interpolations={self.interpolations!r})"

    def __reduce__(self) -> tuple[Any, ...]:
        return _template_unpickle, (self.strings, self.interpolations)


def _template_unpickle(strings: tuple[str, ...], interpolations: tuple[Interpolation, ...]) -> Template:
    """Makes a template of its two tuples, for BUILD_TEMPLATE too. CPython's pickles use this name."""
    template = object.__new__(Template)
    _set(template, "strings", strings)
    _set(template, "interpolations", interpolations)
    return template


def convert(obj: Any, /, conversion: str | None) -> Any:
    """Applies an interpolation's !s, !r or !a."""
    if conversion is None:
        return obj
    if conversion not in ("s", "r", "a"):
        raise ValueError(f"invalid conversion specifier: {conversion}")
    return str(obj) if conversion == "s" else repr(obj) if conversion == "r" else ascii(obj)
