"""Structures and unions, laid out as GCC does; but packed bit fields fill one integer at a time, as in CPython."""

from .arrays import ArrayType, load_text, store_text
from .data import CData, CType
from .simple import INTEGERS, letter_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def round_up(number: int, unit: int) -> int:
    return -(-number // unit) * unit


class CField:
    """A member of a record. A bit field is `bits` wide, and `shift` bits up in the `extent` bytes at its offset."""

    def __init__(self, kind: "Any", offset: int, extent: int, bits: int, shift: int, order: "Any") -> None:
        self.kind = kind
        self.offset = offset
        self.extent = extent
        self.bits = bits
        self.shift = shift
        self.order = order
        self.size = bits << 16 | shift if bits else extent
        letter = letter_of(kind._type_) if isinstance(kind, ArrayType) else ""
        self.text_letter = letter if letter in ("c", "u") else ""

    def memory_in(self, record: CData) -> memoryview:
        if not isinstance(record, CData):
            raise TypeError("not a ctype instance")
        return record._b_memory_[self.offset : self.offset + self.extent]

    def __get__(self, record: "CData | None", owner: object = None) -> "Any":
        if record is None:
            return self
        memory = self.memory_in(record)
        if self.text_letter:
            return load_text(self.text_letter, memory)
        if not self.bits:
            return self.kind._b_load_(memory, record, self.offset)
        own = self.kind._b_format_
        value = int.from_bytes(memory, self.order) >> self.shift & (1 << self.bits) - 1
        if self.kind._type_ == "?":
            return bool(value)
        return value - (value >> self.bits - 1 << self.bits) if own.prototype.islower() else value

    def __set__(self, record: CData, value: "Any") -> None:
        memory = self.memory_in(record)
        if self.text_letter and not isinstance(value, CData):
            store_text(self.text_letter, memory, value.partition(b"\0")[0] if isinstance(value, bytes) else value)
        elif self.bits:
            whole = memoryview(bytearray(self.kind._b_size_))
            self.kind._b_store_(whole, value)
            mask = (1 << self.bits) - 1 << self.shift
            added = int.from_bytes(whole, self.kind._b_format_.order) << self.shift & mask
            memory[:] = (int.from_bytes(memory, self.order) & ~mask | added).to_bytes(len(memory), self.order)
        else:
            record._b_assign_(self.kind, memory, self.offset, value)

    def __delete__(self, record: CData) -> None:
        raise TypeError("can't delete attribute")

    def __repr__(self) -> str:
        place = f"{self.offset}:{self.shift}, bits={self.bits}" if self.bits else f"{self.offset}, size={self.size}"
        return f"<Field type={self.kind.__name__}, ofs={place}>"


def checked_member(member: "Any", position: int) -> "tuple[str, CType, int]":
    if not isinstance(member, tuple) or len(member) not in (2, 3) or not isinstance(member[0], str):
        raise TypeError("'_fields_' must be a sequence of (name, C type) pairs")
    name, kind, *width = member
    if not isinstance(kind, CType) or not hasattr(kind, "_b_size_"):
        raise TypeError(f"second item in _fields_ tuple (index {position}) must be a C type")
    if width and letter_of(kind) not in (*INTEGERS, "?"):
        raise TypeError(f"bit fields not allowed for type {kind.__name__}")
    if width and not 0 < width[0] <= 8 * kind._b_size_:
        raise ValueError(f"number of bits invalid for bit field {name!r}")
    if isinstance(kind, RecordType):
        kind._b_finish_()
    return name, kind, width[0] if width else 0


def setting(cls: type, name: str) -> int:
    number = getattr(cls, name, 0)
    if not isinstance(number, int) or not 0 <= number < 2**31:
        raise ValueError(f"{name} must be a non-negative integer")
    return number


def prototype_of(kind: "Any") -> str:
    """Inside a record an array is so many members."""
    return str(prototype_of(kind._type_) * kind._length_ if isinstance(kind, ArrayType) else kind._b_prototype_)


def place_naturally(end: int, size: int, alignment: int, bits: int) -> tuple[int, range]:
    """The first bit of a member that follows bit `end`, and the bytes through which it is read."""
    offset = end // 8 // alignment * alignment
    if bits and end + bits <= 8 * (offset + size):
        return end, range(offset, offset + size)
    offset = round_up(end, 8 * alignment) // 8
    return 8 * offset, range(offset, offset + size)


def place_packed(end: int, unit: range, size: int, alignment: int, bits: int) -> tuple[int, range]:
    """The same in a packed record. There a bit field joins the bytes that the last one opened, if it fits in them."""
    widened = range(unit.start, unit.start + max(len(unit), size))
    if bits and unit and end + bits <= 8 * widened.stop:
        return end, widened
    offset = round_up(unit.stop, alignment)
    return 8 * offset, range(offset, offset + size)


class RecordType(CType):
    _b_members_: "dict[str, CField]"
    _b_names_: list[str]  # in the order of the constructor's arguments
    _b_overlaps_: bool

    def __init__(cls, name: str, bases: tuple[type, ...], namespace: "dict[str, Any]") -> None:
        if bases == (CData,) or "_abstract_" in namespace:
            return
        if "_fields_" in namespace:
            cls._fields_ = namespace["_fields_"]
            return
        for base in bases:  # Its layout is now this class's too.
            if isinstance(base, RecordType) and hasattr(base, "_b_size_"):
                base._b_finish_()
        if not hasattr(cls, "_b_size_"):
            cls._b_size_, cls._b_alignment_ = 0, 1

    def __setattr__(cls, name: str, value: "Any") -> None:
        if name == "_fields_":
            if "_b_is_final_" in vars(cls):
                raise AttributeError("_fields_ is final")
            cls._b_lay_out_([checked_member(member, position) for position, member in enumerate(value)])
        super().__setattr__(name, value)

    def _b_finish_(cls) -> None:
        super()._b_finish_()
        if "_b_is_final_" not in vars(cls):
            cls._b_is_final_ = True

    def _b_lay_out_(cls, members: "list[tuple[str, CType, int]]") -> None:
        if "_b_is_final_" in vars(cls):
            raise AttributeError("Structure or union cannot contain itself")
        packing, size = setting(cls, "_pack_"), getattr(cls, "_b_size_", 0)
        largest = max(getattr(cls, "_b_alignment_", 1), setting(cls, "_align_"))
        order = "big" if hasattr(cls, "_swappedbytes_") else "little"
        fields, end, unit = {}, 8 * size, range(size, size)
        for name, kind, bits in members:
            alignment = min(kind._b_alignment_, packing or kind._b_alignment_)
            if cls._b_overlaps_:
                end, unit = 0, range(0)
            if packing:
                start, unit = place_packed(end, unit, kind._b_size_, alignment, bits)
            else:
                start, unit = place_naturally(end, kind._b_size_, alignment, bits)
            shift = start - 8 * unit.start
            if bits and order == "big":
                shift = 8 * len(unit) - shift - bits
            fields[name] = CField(kind, unit.start, len(unit), bits, shift, order)
            end = start + (bits or 8 * len(unit))
            size, largest = max(size, unit.stop), max(largest, alignment)
            if not bits:
                unit = range(unit.stop, unit.stop)
        cls._b_size_, cls._b_alignment_ = round_up(size, largest), largest
        cls._b_adopt_(fields)
        cls._b_finish_()

    def _b_adopt_(cls, fields: "dict[str, CField]") -> None:
        cls._b_names_ = [*cls._b_names_, *fields]
        for name in vars(cls).get("_anonymous_", ()):
            if name not in fields:
                raise AttributeError(f"{name!r} is specified in _anonymous_ but not in _fields_")
            outer = fields[name]
            for inner_name, inner in outer.kind._b_members_.items():
                fields[inner_name] = CField(
                    inner.kind, outer.offset + inner.offset, inner.extent, inner.bits, inner.shift, inner.order
                )
        cls._b_members_ = cls._b_members_ | fields
        cls._b_has_pointers_ = any(field.kind._b_has_pointers_ for field in cls._b_members_.values())
        for name, field in fields.items():
            type.__setattr__(cls, name, field)

    @property
    def _b_prototype_(cls) -> str:  # type: ignore[override]
        fields = [cls._b_members_[name] for name in cls._b_names_]
        if cls._b_overlaps_ or setting(cls, "_pack_") or any(field.bits for field in fields):
            raise TypeError(f"{cls.__name__} can't be passed by value: it is a union, is packed or has bit fields")
        return "{" + "".join(prototype_of(field.kind) for field in fields) + "}"


def initialize(self: "Any", /, *values: object, **named: object) -> None:
    names = type(self)._b_names_
    if len(values) > len(names):
        raise TypeError("too many initializers")
    for name, value in zip(names, values, strict=False):
        if name in named:
            raise TypeError(f"duplicate values for field {name!r}")
        setattr(self, name, value)
    for name, value in named.items():
        setattr(self, name, value)


class Structure(CData, metaclass=RecordType):
    _b_members_: "dict[str, CField]" = {}
    _b_names_: list[str] = []
    _b_overlaps_ = False
    __init__ = initialize
    if TYPE_CHECKING:  # A linter would take the fields for missing attributes.

        def __getattr__(self, name: str) -> "Any": ...


class Union(CData, metaclass=RecordType):
    _b_members_: "dict[str, CField]" = {}
    _b_names_: list[str] = []
    _b_overlaps_ = True
    __init__ = initialize
    if TYPE_CHECKING:  # A linter would take the fields for missing attributes.

        def __getattr__(self, name: str) -> "Any": ...
