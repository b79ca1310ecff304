"""Deferred annotations and template strings."""

import annotationlib
import dataclasses
import typing
from string.templatelib import Template


@dataclasses.dataclass
class Node:
    value: int
    next: Node | None = None


class Point(typing.NamedTuple):
    x: int
    y: Later = 0


def early(argument: Later) -> list[Later]: ...


try:
    early.__annotations__
except NameError:
    Later = str
assert early.__annotations__ == {"argument": str, "return": list[str]}
assert annotationlib.get_annotations(early, format=annotationlib.Format.STRING)["return"] == "list[Later]"
assert [field.name for field in dataclasses.fields(Node)] == ["value", "next"] and Node(1, Node(2)).next.value == 2
assert typing.get_type_hints(Node)["next"] == Node | None and Point(1) == (1, 0)

width = 5
template = t"a{width + 1!r:>{width}}b"
(part,) = template.interpolations
assert isinstance(template, Template) and template.strings == ("a", "b")
assert (part.value, part.expression, part.conversion, part.format_spec) == (6, "width + 1", "r", ">5")
print("ok")
