"""What all C data has in common.

An instance is a view of some memory. One that is part of another, such as a field or an item, has that as its base.
What the pointers in the memory lead to is kept alive by the outermost base, under the path of keys to each pointer.
"""

import sys

import _krait_ffi as ffi

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

POINTER_SIZE = 8


def store_address(memory: memoryview, address: int) -> None:
    memory[:POINTER_SIZE] = (address % 2**64).to_bytes(POINTER_SIZE, "little")


def load_address(memory: memoryview) -> int:
    return int.from_bytes(memory[:POINTER_SIZE], "little")


class CType(type):
    """The class of C types. One that has no size is abstract."""

    _b_size_: int
    _b_alignment_: int
    _b_prototype_: str  # how it is passed by value, in the terms of _krait_ffi
    _b_has_pointers_ = False

    def _b_finish_(cls) -> None:
        """The layout is in use, and so may no longer change."""
        if not hasattr(cls, "_b_size_"):
            raise TypeError("abstract class")

    def _b_over_(cls, memory: memoryview, base: "CData | None" = None, key: object = None) -> "Any":
        cls._b_finish_()
        instance: Any = object.__new__(cls)  # type: ignore[arg-type]
        for name, value in ("_b_memory_", memory), ("_b_base_", base), ("_b_key_", key), ("_b_kept_", None):
            object.__setattr__(instance, name, value)
        return instance

    def _b_load_(cls, memory: memoryview, base: "CData | None", key: object) -> "Any":
        """What a field, an item or a result of this type gives."""
        return cls._b_over_(memory, base, key)

    def _b_store_(cls, memory: memoryview, value: "Any") -> object:
        """Writes a field or an item, and returns what must stay alive for it."""
        if isinstance(value, tuple):
            value = cls(*value)
        if not isinstance(value, CData):
            raise TypeError(f"expected {cls.__name__} instance, got {type(value).__name__}")
        if not isinstance(value, cls):
            raise TypeError(f"incompatible types, {type(value).__name__} instance instead of {cls.__name__} instance")
        memory[: cls._b_size_] = value._b_memory_[: cls._b_size_]
        return value._b_root_()._objects and dict(value._b_root_()._objects)

    def __mul__(cls, length: int) -> "Any":
        from .arrays import array_type

        return array_type(cls, length)

    __rmul__ = __mul__

    def from_address(cls, address: int) -> "Any":
        sys.audit("ctypes.cdata", address)
        return cls._b_over_(ffi.memory_at(address, sizeof(cls)))

    def _b_part_of_(cls, view: memoryview, offset: int) -> memoryview:
        cls._b_finish_()
        size = sizeof(cls)
        if offset < 0:
            raise ValueError("offset cannot be negative")
        if size > view.nbytes - offset:
            raise ValueError(f"Buffer size too small ({view.nbytes} instead of at least {size + offset} bytes)")
        return view.cast("B")[offset : offset + size] if view.nbytes else view

    def from_buffer(cls, source: "Any", offset: int = 0) -> "Any":
        view = memoryview(source)
        if view.readonly:
            raise TypeError("underlying buffer is not writable")
        if not view.c_contiguous:
            raise TypeError("underlying buffer is not C contiguous")
        instance = cls._b_over_(cls._b_part_of_(view, offset))
        instance._b_keep_("buffer", view)
        return instance

    def from_buffer_copy(cls, source: "Any", offset: int = 0) -> "Any":
        return cls._b_over_(memoryview(bytearray(cls._b_part_of_(memoryview(source), offset))))

    def in_dll(cls, library: "Any", name: str) -> "Any":
        sys.audit("ctypes.dlsym", library, name)
        try:
            return cls.from_address(ffi.find_symbol(library._handle, name))
        except OSError as error:
            raise ValueError(*error.args) from None

    def _b_parameter_(cls, value: "Any") -> "Any":
        """from_param, for a value that is no instance."""
        raise TypeError(f"expected {cls.__name__} instance instead of {type(value).__name__}")

    def from_param(cls, value: "Any") -> "Any":
        if isinstance(value, cls):
            return value
        try:
            return cls._b_parameter_(value)
        except TypeError:
            if not hasattr(value, "_as_parameter_"):
                raise
        return cls.from_param(value._as_parameter_)


class CData:
    __slots__ = ("__dict__", "__weakref__", "_b_base_", "_b_kept_", "_b_key_", "_b_memory_")
    _b_memory_: memoryview
    _b_base_: "CData | None"
    _b_key_: object
    _b_kept_: "dict[object, object] | None"
    __hash__ = None  # type: ignore[assignment]

    def __new__(cls: "Any", *arguments: object, **keywords: object) -> "Any":
        cls._b_finish_()
        return cls._b_over_(memoryview(bytearray(cls._b_size_)))

    def _b_root_(self) -> "CData":
        while self._b_base_ is not None:
            self = self._b_base_
        return self

    def _b_keep_(self, key: object, kept: object) -> None:
        path = [key]
        while self._b_base_ is not None:
            path.append(self._b_key_)
            self = self._b_base_
        if self._b_kept_ is None:
            object.__setattr__(self, "_b_kept_", {})
        self._b_kept_[tuple(path)] = kept  # type: ignore[index]

    def _b_assign_(self, kind: CType, memory: memoryview, key: object, value: object) -> None:
        kept = kind._b_store_(memory, value)
        if kind._b_has_pointers_:
            self._b_keep_(key, kept)

    @property
    def _objects(self) -> "dict[object, object] | None":
        return self._b_kept_

    @property
    def _b_needsfree_(self) -> int:
        return int(self._b_base_ is None and type(self._b_memory_.obj) is bytearray)

    def __buffer__(self, flags: int) -> memoryview:
        return self._b_memory_[:]

    def __ctypes_from_outparam__(self) -> "Any":
        return self

    def __reduce__(self) -> "tuple[Any, ...]":
        if type(self)._b_has_pointers_:  # type: ignore[attr-defined]
            raise ValueError("ctypes objects containing pointers cannot be pickled")
        return restore, (type(self), bytes(self._b_memory_)), self.__dict__ or None


def restore(kind: CType, contents: bytes) -> "Any":
    return kind._b_over_(memoryview(bytearray(contents)))


class Reference:
    """What byref() gives: an address that can only be passed on."""

    __slots__ = ("_obj", "offset")

    def __init__(self, target: CData, offset: int) -> None:
        self._obj = target
        self.offset = offset

    def __repr__(self) -> str:
        return f"<cparam 'P' ({addressof(self._obj) + self.offset:#x})>"


def byref(target: CData, offset: int = 0, /) -> Reference:
    if not isinstance(target, CData):
        raise TypeError(f"byref() argument must be a ctypes instance, not '{type(target).__name__}'")
    return Reference(target, offset.__index__())


def addressof(data: CData, /) -> int:
    if not isinstance(data, CData):
        raise TypeError(f"addressof() argument must be a ctypes instance, not '{type(data).__name__}'")
    sys.audit("ctypes.addressof", data)
    return ffi.address_of(data._b_memory_)


def sizeof(thing: "Any", /) -> int:
    if isinstance(thing, CData):
        return len(thing._b_memory_)
    if not isinstance(thing, CType) or not hasattr(thing, "_b_size_"):
        raise TypeError("this type has no size")
    return thing._b_size_


def alignment(thing: "Any", /) -> int:
    kind: object = type(thing) if isinstance(thing, CData) else thing
    if not isinstance(kind, CType) or not hasattr(kind, "_b_size_"):
        raise TypeError("no alignment info")
    return kind._b_alignment_


def resize(data: CData, size: int, /) -> None:
    if size < sizeof(type(data)):
        raise ValueError(f"minimum size is {sizeof(type(data))}")
    if not data._b_needsfree_:
        raise ValueError("Memory cannot be resized because this object doesn't own it")
    data._b_keep_(("replaced", len(data._b_memory_)), data._b_memory_)
    object.__setattr__(data, "_b_memory_", memoryview(bytearray(data._b_memory_[:size]).ljust(size, b"\0")))
