"""Whatever can stand for an address, and the functions that take one."""

import sys

import _krait_ffi as ffi

from .arrays import Array, ArrayType, _Pointer
from .data import CData, CType, Reference, addressof, load_address, store_address
from .records import RecordType
from .simple import encode_wide, letter_of, read_string

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class ArgumentError(Exception):
    __module__ = "ctypes"


def is_pointer_type(kind: object) -> bool:
    return isinstance(kind, CType) and kind._b_has_pointers_ and not isinstance(kind, ArrayType | RecordType)


def points_to(value: "CData | Reference") -> "Any":
    """The type at the address that this is passed as: object if that is unknown, and None if it is no address."""
    if isinstance(value, Reference):
        return type(value._obj)
    if isinstance(value, Array | _Pointer):
        return value._type_
    return object if is_pointer_type(type(value)) and letter_of(type(value)) != "O" else None


def address_in(value: "Any") -> tuple[int, object]:
    """The address that a value is passed as, and what must stay alive for it."""
    if value is None or isinstance(value, int):
        return (value or 0) % 2**64, None
    if isinstance(value, str):
        value = bytearray(encode_wide(value + "\0"))
        return ffi.address_of(value), value
    if isinstance(value, bytes):
        return ffi.address_of(value), value
    if isinstance(value, Reference):
        return addressof(value._obj) + value.offset, value
    if isinstance(value, Array):
        return addressof(value), value
    if is_pointer_type(type(value)):
        return load_address(value._b_memory_), value
    if hasattr(value, "_as_parameter_"):
        return address_in(value._as_parameter_)
    raise ArgumentError(f"TypeError: '{type(value).__name__}' object cannot be interpreted as ctypes.c_void_p")


def cast(obj: object, typ: "Any") -> "Any":
    """Return a pointer of another type to the same address."""
    if not is_pointer_type(typ):
        raise TypeError(f"cast() argument 2 must be a pointer type, not {getattr(typ, '__name__', typ)}")
    address, kept = address_in(obj)
    result = typ()
    store_address(result._b_memory_, address)
    result._b_keep_("target", kept)
    return result


def string_at(ptr: object, size: int = -1) -> "Any":
    """Return the bytes at an address: so many, or those before a NUL."""
    sys.audit("ctypes.string_at", address_in(ptr)[0], size)
    return read_string(address_in(ptr)[0], False, size)


def wstring_at(ptr: object, size: int = -1) -> "Any":
    """Return the wide characters at an address: so many, or those before a NUL."""
    address, _kept = address_in(ptr)
    sys.audit("ctypes.wstring_at", address, size)
    return read_string(address, True, size)


def count_in(count: "Any") -> int:
    return int(count.value if isinstance(count, CData) else count)  # type: ignore[attr-defined]


def memmove(dst: object, src: object, count: int, /) -> int:
    """Copy bytes from one address to another."""
    (target, _), (source, _kept), size = address_in(dst), address_in(src), count_in(count)
    if size:
        ffi.memory_at(target, size)[:] = ffi.memory_at(source, size)
    return target


def memset(dst: object, c: int, count: int, /) -> int:
    """Fill memory with one byte."""
    target, size = address_in(dst)[0], count_in(count)
    if size:
        ffi.memory_at(target, size)[:] = bytes([count_in(c) % 256]) * size
    return target
