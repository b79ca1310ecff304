"""Arrays, and pointers to a type."""

from _operator import index
from _weakref import ref
from types import GenericAlias

import _krait_ffi as ffi

from .data import POINTER_SIZE, CData, CType, Reference, addressof, load_address, sizeof, store_address
from .simple import buffer_letter, decode_wide, encode_wide, letter_of, sizes_agree

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

MAXIMUM_SIZE = 2**63 - 1


def joined(kind: CType, items: "list[Any]") -> "Any":
    """A slice of characters is a string."""
    letter = letter_of(kind) if getattr(kind, "_b_is_fundamental_", False) else ""
    return b"".join(items) if letter == "c" else "".join(items) if letter == "u" else items


def load_text(letter: str, memory: memoryview) -> "Any":
    return bytes(memory).partition(b"\0")[0] if letter == "c" else decode_wide(memory).partition("\0")[0]


def store_text(letter: str, memory: memoryview, text: "Any") -> None:
    if not isinstance(text, bytes if letter == "c" else str):
        wanted = "bytes" if letter == "c" else "unicode string"
        raise TypeError(f"{wanted} expected instead of {type(text).__name__} instance")
    data, end = (text, b"\0") if isinstance(text, bytes) else (encode_wide(text), encode_wide("\0"))
    if len(data) > len(memory):
        raise ValueError("byte string too long" if letter == "c" else "string too long")
    data = (data + end)[: len(memory)]
    memory[: len(data)] = data


def store_raw(array: "Array", data: "Any") -> None:
    view = memoryview(data).cast("B")
    if len(view) > len(array._b_memory_):
        raise ValueError("byte string too long")
    array._b_memory_[: len(view)] = view


class ArrayType(CType):
    _type_: CType
    _length_: int

    def __init__(cls, name: str, bases: tuple[type, ...], namespace: "dict[str, Any]") -> None:
        if bases == (CData,):
            return
        for required in "_length_", "_type_":
            if not hasattr(cls, required):
                raise AttributeError(f"class must define a '{required}' attribute")
        if not isinstance(cls._length_, int):
            raise TypeError("The '_length_' attribute must be an integer")
        if cls._length_ < 0:
            raise ValueError("The '_length_' attribute must not be negative")
        item = cls._type_
        if not isinstance(item, CType) or not hasattr(item, "_b_size_"):
            raise TypeError("_type_ must have storage info")
        cls._b_size_ = cls._length_ * item._b_size_
        if max(cls._b_size_, cls._length_) > MAXIMUM_SIZE:
            raise OverflowError("array too large")
        cls._b_alignment_ = item._b_alignment_
        cls._b_has_pointers_ = item._b_has_pointers_
        letter = letter_of(item)
        if letter in ("c", "u") and "value" not in namespace:
            cls.value = property(
                lambda self: load_text(letter, self._b_memory_),
                lambda self, text: store_text(letter, self._b_memory_, text),
            )
        if letter == "c" and "raw" not in namespace:
            cls.raw = property(lambda self: bytes(self._b_memory_), store_raw)


def array_type(item: CType, length: int) -> ArrayType:
    length = index(length)
    if length < 0:
        raise ValueError(f"Array length must be >= 0, not {length}")
    if "_b_arrays_" not in vars(item):
        type.__setattr__(item, "_b_arrays_", {})
    known = vars(item)["_b_arrays_"]
    made: ArrayType | None = known[length]() if length in known else None
    if made is None:
        made = ArrayType(f"{item.__name__}_Array_{length}", (Array,), {"_type_": item, "_length_": length})
        known[length] = ref(made, lambda dead: known.get(length) is dead and known.pop(length))
    return made


class Array(CData, metaclass=ArrayType):
    _type_: CType
    _length_: int
    value: "Any"  # of characters
    __class_getitem__: "Any" = classmethod(GenericAlias)

    def __init__(self, *items: object) -> None:
        for position, item in enumerate(items):
            self[position] = item

    def __len__(self) -> int:
        return self._length_

    def _b_item_(self, key: "Any") -> tuple[memoryview, int]:
        if not hasattr(key, "__index__"):
            raise TypeError("indices must be integers")
        position, size = index(key), self._type_._b_size_
        if not -self._length_ <= position < self._length_:
            raise IndexError("invalid index")
        position %= self._length_
        return self._b_memory_[position * size : (position + 1) * size], position

    def __getitem__(self, key: "Any") -> "Any":
        if isinstance(key, slice):
            return joined(self._type_, [self[position] for position in range(self._length_)[key]])
        memory, position = self._b_item_(key)
        return self._type_._b_load_(memory, self, position)

    def __setitem__(self, key: "Any", value: "Any") -> None:
        if not isinstance(key, slice):
            return self._b_assign_(self._type_, *self._b_item_(key), value)
        positions = range(self._length_)[key]
        if len(value) != len(positions):
            raise ValueError("Can only assign sequence of same size")
        for source, position in enumerate(positions):
            self[position] = value[source]

    def __delitem__(self, key: object) -> None:
        raise TypeError("Array does not support item deletion")

    def __buffer__(self, flags: int) -> memoryview:
        item: Any = type(self)
        shape = []
        while isinstance(item, ArrayType):
            shape.append(item._length_)
            item = item._type_
        letter: Any = buffer_letter(item)
        return self._b_memory_.cast(letter, shape) if letter and sizes_agree(self) else self._b_memory_[:]


class PointerType(CType):
    _type_: CType

    def __init__(cls, name: str, bases: tuple[type, ...], namespace: "dict[str, Any]") -> None:
        cls._b_size_ = cls._b_alignment_ = POINTER_SIZE
        cls._b_prototype_ = "P"
        cls._b_has_pointers_ = True
        if "_type_" in namespace:
            cls.set_type(cls._type_)

    def set_type(cls, target: CType) -> None:
        if not isinstance(target, CType):
            raise TypeError("_type_ must have storage info" if isinstance(target, type) else "_type_ must be a type")
        cls._type_ = target

    def _b_finish_(cls) -> None:
        if not hasattr(cls, "_type_"):
            raise TypeError("Cannot create instance: has no _type_")

    def _b_store_(cls, memory: memoryview, value: "Any") -> object:
        if value is not None and not (isinstance(value, Array) and value._type_ is cls._type_):
            return super()._b_store_(memory, value)
        store_address(memory, 0 if value is None else addressof(value))
        return value

    def _b_parameter_(cls, value: "Any") -> "Any":
        if isinstance(value, cls._type_):
            return Reference(value, 0)
        if isinstance(value, Reference):
            if isinstance(value._obj, cls._type_):
                return value
            raise TypeError(f"expected {cls.__name__} instance instead of pointer to {type(value._obj).__name__}")
        if value is None or isinstance(value, Array | _Pointer) and issubclass(value._type_, cls._type_):
            return value
        return super()._b_parameter_(value)


class _Pointer(CData, metaclass=PointerType):
    _type_: CType

    def __init__(self, /, *target: CData) -> None:
        if target:
            (self.contents,) = target

    def __bool__(self) -> bool:
        return load_address(self._b_memory_) != 0

    def _b_item_(self, position: int) -> memoryview:
        if not self:
            raise ValueError("NULL pointer access")
        size = sizeof(self._type_)
        return ffi.memory_at((load_address(self._b_memory_) + position * size) % 2**64, size)

    @property
    def contents(self) -> "Any":
        return self._type_._b_over_(self._b_item_(0), self, 0)

    @contents.setter
    def contents(self, target: CData) -> None:
        if not isinstance(target, self._type_):
            raise TypeError(f"expected {self._type_.__name__} instead of {type(target).__name__}")
        store_address(self._b_memory_, addressof(target))
        self._b_keep_("target", target)

    def __getitem__(self, key: "Any") -> "Any":
        if not isinstance(key, slice):
            return self._type_._b_load_(self._b_item_(index(key)), self, index(key))
        step = 1 if key.step is None else index(key.step)
        if step == 0:
            raise ValueError("slice step cannot be zero")
        if key.start is None and step < 0:
            raise ValueError("slice start is required for step < 0")
        if key.stop is None:
            raise ValueError("slice stop is required")
        return joined(self._type_, [self[position] for position in range(key.start or 0, key.stop, step)])

    def __setitem__(self, key: int, value: object) -> None:
        self._b_assign_(self._type_, self._b_item_(index(key)), index(key), value)

    def __delitem__(self, key: object) -> None:
        raise TypeError("Pointer does not support item deletion")


_pointer_type_cache: "dict[object, Any]" = {}


def POINTER(target: "Any", /) -> "Any":
    if isinstance(target, str):
        incomplete = PointerType(f"LP_{target}", (_Pointer,), {})
        return _pointer_type_cache.setdefault(id(incomplete), incomplete)
    if target not in _pointer_type_cache:
        if not isinstance(target, type):
            raise TypeError("must be a ctypes type")
        _pointer_type_cache[target] = PointerType(f"LP_{target.__name__}", (_Pointer,), {"_type_": target})
    return _pointer_type_cache[target]


def pointer(target: CData, /) -> "Any":
    return POINTER(type(target))(target)
