"""Numbers, characters and plain pointers. Each is named by a letter, which picks its Format."""

from _operator import index
from _struct import Struct
from _weakref import ref

import _krait_ffi as ffi

from .data import POINTER_SIZE, CData, CType, Reference, load_address, store_address

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

WIDE_SIZE = 4


def encode_wide(text: str) -> bytes:
    return b"".join(ord(character).to_bytes(WIDE_SIZE, "little") for character in text)


def decode_wide(memory: memoryview) -> str:
    return "".join(map(chr, memory.cast("I"))) if memory else ""


def read_string(address: int, is_wide: bool, length: int = -1) -> "Any":
    if length == -1:
        length = ffi.string_length(address, is_wide)
    if is_wide:
        return decode_wide(ffi.memory_at(address, length * WIDE_SIZE)) if length else ""
    return bytes(ffi.memory_at(address, length)) if length else b""


class Format:
    """How a value lies in memory. `store` returns what must stay alive."""

    def __init__(self, size: int, prototype: str, order: "Any" = "little") -> None:
        self.size = size
        self.prototype = prototype
        self.order = order

    def load(self, memory: memoryview) -> "Any":
        return int.from_bytes(memory[: self.size], self.order, signed=self.prototype.islower())

    def store(self, memory: memoryview, value: "Any") -> object:
        memory[: self.size] = (index(value) % 256**self.size).to_bytes(self.size, self.order)
        return None


class Boolean(Format):
    def load(self, memory: memoryview) -> bool:
        return bool(memory[0])

    def store(self, memory: memoryview, value: object) -> None:
        memory[0] = bool(value)


class VariantBoolean(Format):
    """The truth value of Windows's COM, which has all bits set for true."""

    def load(self, memory: memoryview) -> bool:
        return bool(super().load(memory))

    def store(self, memory: memoryview, value: object) -> None:
        super().store(memory, -bool(value))


class Real(Format):
    def layout(self) -> Struct:
        return Struct(("<" if self.order == "little" else ">") + self.prototype)

    def load(self, memory: memoryview) -> "Any":
        return ffi.load_long_double(memory) if self.prototype == "g" else self.layout().unpack_from(memory)[0]

    def store(self, memory: memoryview, value: "Any") -> None:
        if not hasattr(value, "__float__") and not hasattr(value, "__index__"):
            raise TypeError(f"must be real number, not {type(value).__name__}")
        number = float(value)
        if self.prototype == "g":
            return ffi.store_long_double(memory, number)
        try:
            self.layout().pack_into(memory, 0, number)
        except OverflowError:
            self.layout().pack_into(memory, 0, number * float("inf"))


class Character(Format):
    def load(self, memory: memoryview) -> bytes:
        return bytes(memory[:1])

    def store(self, memory: memoryview, value: object) -> None:
        if isinstance(value, bytes | bytearray) and len(value) == 1:
            value = value[0]
        if not isinstance(value, int) or not 0 <= value < 256:
            raise TypeError("one character bytes, bytearray or integer expected")
        memory[0] = value


class WideCharacter(Format):
    def load(self, memory: memoryview) -> str:
        return chr(super().load(memory))

    def store(self, memory: memoryview, value: object) -> None:
        if not isinstance(value, str):
            raise TypeError(f"unicode string expected instead of {type(value).__name__} instance")
        if len(value) != 1:
            raise TypeError("one character unicode string expected")
        super().store(memory, ord(value))


class Address(Format):
    refusal = "'{}' object cannot be interpreted as ctypes.c_void_p"

    def load(self, memory: memoryview) -> "Any":
        return load_address(memory) or None

    def store(self, memory: memoryview, value: object) -> object:
        if value is not None and not isinstance(value, int):
            raise TypeError(self.refusal.format(type(value).__name__))
        store_address(memory, value or 0)
        return None


class String(Address):
    refusal = "bytes or integer address expected instead of {} instance"

    def load(self, memory: memoryview) -> "Any":
        return read_string(load_address(memory), False) if load_address(memory) else None

    def store(self, memory: memoryview, value: object) -> object:
        super().store(memory, ffi.address_of(value) if isinstance(value, bytes) else value)
        return value


class WideString(Address):
    refusal = "unicode string or integer address expected instead of {} instance"

    def load(self, memory: memoryview) -> "Any":
        return read_string(load_address(memory), True) if load_address(memory) else None

    def store(self, memory: memoryview, value: object) -> object:
        text = bytearray(encode_wide(value + "\0")) if isinstance(value, str) else None
        super().store(memory, ffi.address_of(text) if text else value)
        return text


class Token:
    """Stands for a Python object in C memory, by its own id, for as long as something keeps it."""

    live: "dict[int, ref[Token]]" = {}

    def __init__(self, value: object) -> None:
        self.value = value
        key = id(self)
        Token.live[key] = ref(self, lambda dead: Token.forget(key, dead))

    @staticmethod
    def forget(key: int, dead: object) -> None:
        if Token.live.get(key) is dead:
            del Token.live[key]


class PythonObject(Format):
    def load(self, memory: memoryview) -> object:
        found = Token.live.get(load_address(memory))
        token = found and found()
        if not token:
            raise ValueError("PyObject is NULL")
        return token.value

    def store(self, memory: memoryview, value: object) -> Token:
        token = Token(value)
        store_address(memory, id(token))
        return token


INTEGERS = {"b": "b", "B": "B", "h": "h", "H": "H", "i": "i", "I": "I", "l": "q", "L": "Q", "q": "q", "Q": "Q"}
FORMATS = {
    **{letter: Format(Struct(same).size, same) for letter, same in INTEGERS.items()},
    "?": Boolean(1, "B"),
    "v": VariantBoolean(2, "h"),
    "f": Real(4, "f"),
    "d": Real(8, "d"),
    "g": Real(16, "g"),
    "c": Character(1, "b"),
    "u": WideCharacter(WIDE_SIZE, "i"),
    "P": Address(POINTER_SIZE, "P"),
    "z": String(POINTER_SIZE, "P"),
    "Z": WideString(POINTER_SIZE, "P"),
    "O": PythonObject(POINTER_SIZE, "P"),
}
POINTED_LETTER = {"z": "c", "Z": "u"}


def letter_of(kind: object) -> str:
    """The letter of a simple type, or nothing."""
    return kind._type_ if isinstance(kind, SimpleType) else ""


class SimpleType(CType):
    _type_: str
    _b_format_: Format
    __ctype_be__: "SimpleType"
    _b_is_fundamental_: bool  # it gives plain Python values, where a subclass of it gives instances

    def __init__(cls, name: str, bases: tuple[type, ...], namespace: "dict[str, Any]") -> None:
        if bases == (CData,):
            return
        if not hasattr(cls, "_type_"):
            raise AttributeError("class must define a '_type_' attribute")
        if not isinstance(cls._type_, str):
            raise TypeError("class must define a '_type_' string attribute")
        if cls._type_ not in FORMATS:
            raise AttributeError(f"the '_type_' attribute must be one of the characters {''.join(FORMATS)!r}")
        own = cls._b_format_ = namespace.get("_b_format_", FORMATS[cls._type_])
        cls._b_size_ = cls._b_alignment_ = own.size
        cls._b_prototype_ = own.prototype
        cls._b_has_pointers_ = own.prototype == "P"
        cls._b_is_fundamental_ = _SimpleCData in bases
        if own.order == "little" and cls._type_ in "bBhHiIlLqQfdc?":
            swapped = {**namespace, "_b_format_": type(own)(own.size, own.prototype, "big"), "__ctype_le__": cls}
            swapped.pop("__classcell__", None)
            swapped["__qualname__"] = cls.__qualname__ + "_be"
            big = SimpleType(name + "_be", bases, swapped) if own.size > 1 else cls
            cls.__ctype_le__ = cls
            cls.__ctype_be__ = big.__ctype_be__ = big

    def _b_load_(cls, memory: memoryview, base: "CData | None", key: object) -> "Any":
        return cls._b_format_.load(memory) if cls._b_is_fundamental_ else cls._b_over_(memory, base, key)

    def _b_store_(cls, memory: memoryview, value: "Any") -> object:
        if isinstance(value, CData) and (cls._type_ != "O" or isinstance(value, cls)):
            return super()._b_store_(memory, value)
        return cls._b_format_.store(memory, value)

    def _b_parameter_(cls, value: "Any") -> "Any":
        from .memory import points_to

        letter = cls._type_
        if letter == "P" and isinstance(value, bytes | str) or letter in "PzZ" and value is None:
            return value
        if letter in "PzZ" and isinstance(value, CData | Reference):
            target = points_to(value)
            if target is not None and (letter == "P" or letter_of(target) == POINTED_LETTER[letter]):
                return value
        try:
            if letter in "zZ" and isinstance(value, int):
                raise TypeError
            instance = cls._b_over_(memoryview(bytearray(cls._b_size_)))
            instance._b_keep_(0, cls._b_format_.store(instance._b_memory_, value))
            return instance
        except TypeError:
            if letter not in "PzZ":
                raise
            name = {"P": "c_void_p", "z": "c_char_p", "Z": "c_wchar_p"}[letter]
            raise TypeError(f"'{type(value).__name__}' object cannot be interpreted as ctypes.{name}") from None


class _SimpleCData(CData, metaclass=SimpleType):
    _b_format_: Format

    def __init__(self, /, *value: object) -> None:
        if len(value) > 1:
            raise TypeError(f"__init__ expected at most 1 argument, got {len(value)}")
        if value:
            _SimpleCData.value.fset(self, *value)  # type: ignore[attr-defined]

    @property
    def value(self) -> "Any":
        return self._b_format_.load(self._b_memory_)

    @value.setter
    def value(self, value: object) -> None:
        kept = self._b_format_.store(self._b_memory_, value)
        if type(self)._b_has_pointers_:
            self._b_keep_(0, kept)

    def __bool__(self) -> bool:
        return any(self._b_memory_)

    def __buffer__(self, flags: int) -> memoryview:
        letter: Any = buffer_letter(type(self))
        return self._b_memory_.cast(letter, ()) if letter and sizes_agree(self) else self._b_memory_[:]

    def __ctypes_from_outparam__(self) -> "Any":
        return self.value if type(self)._b_is_fundamental_ else self

    def __repr__(self) -> str:
        if type(self)._b_is_fundamental_:
            return f"{type(self).__name__}({self.value!r})"
        return f"<{type(self).__name__} object at {id(self):#x}>"


def sizes_agree(data: "Any") -> bool:
    """False once it has been resized."""
    return bool(len(data._b_memory_) == type(data)._b_size_ > 0)


def buffer_letter(kind: "Any") -> str:
    """The format of a memoryview that shows values of this type, or nothing."""
    letter = letter_of(kind)
    return letter if letter in "bBhHiIlLqQfdc?P" and letter and kind._b_format_.order == "little" else ""
