"""Pointers to functions: calls into C, and Python functions that C can call."""

import sys
from _thread import _local

import _krait_ffi as ffi

from .arrays import Array, ArrayType, PointerType
from .data import POINTER_SIZE, CData, CType, Reference, load_address, store_address
from .memory import ArgumentError as ArgumentError
from .memory import address_in
from .simple import FORMATS, SimpleType

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

FUNCFLAG_CDECL, FUNCFLAG_PYTHONAPI, FUNCFLAG_USE_ERRNO, FUNCFLAG_USE_LASTERROR = 1, 4, 8, 16
INPUT, OUTPUT = 1, 2
MOST_ARGUMENTS = 1024

private = _local()


def get_errno() -> int:
    return getattr(private, "errno", 0)


def set_errno(number: int, /) -> int:
    previous, private.errno = get_errno(), number
    return previous


def dlopen(name: "Any", mode: int = ffi.RTLD_LOCAL, /) -> int:
    """None is the program itself, whose handle is 0."""
    sys.audit("ctypes.dlopen", name)
    return 0 if name is None else ffi.open_library(name, mode)


dlclose = ffi.close_library
dlsym = ffi.find_symbol


def passed(value: "Any", position: int) -> tuple[str, memoryview, object]:
    """An argument's type in a prototype, its memory, and what must stay alive during the call."""
    if isinstance(value, CData) and not isinstance(value, Array):
        return type(value)._b_prototype_, value._b_memory_, value  # type: ignore[attr-defined]
    memory = memoryview(bytearray(POINTER_SIZE))
    if isinstance(value, int):
        if not -(2**63) <= value < 2**64:
            raise OverflowError("int too long to convert")
        store_address(memory, value)
        return "i", memory, None
    if value is None or isinstance(value, bytes | str | Reference | Array):
        address, kept = address_in(value)
        store_address(memory, address)
        return "P", memory, kept
    if hasattr(value, "_as_parameter_"):
        return passed(value._as_parameter_, position)
    raise TypeError(f"Don't know how to convert parameter {position}")


def result_prototype(kind: "Any") -> str:
    """A callable that is no C type takes an int."""
    return "v" if kind is None else kind._b_prototype_ if isinstance(kind, CType) else "i"


def checked_argument_types(kinds: "Any") -> "Any":
    if kinds is None:
        return None
    if len(kinds) > MOST_ARGUMENTS:
        raise ArgumentError(f"_argtypes_ has too many arguments ({len(kinds)}), maximum is {MOST_ARGUMENTS}")
    for position, kind in enumerate(kinds, 1):
        if not hasattr(kind, "from_param"):
            raise TypeError(f"item {position} in _argtypes_ has no from_param method")
    return kinds


class Callback:
    """What a closure calls: it carries the arguments and the result between memory and Python."""

    def __init__(self, function: "Any", result: "Any", arguments: "Any", uses_errno: bool) -> None:
        if result is not None and not isinstance(result, SimpleType):
            raise TypeError("invalid result type for callback function")
        self.function, self.result, self.arguments = function, result, arguments
        self.uses_errno = uses_errno
        self.kept: list[object] = []  # C may go on using a pointer that was returned to it

    def prototype(self) -> str:
        kinds = ("P" if isinstance(kind, ArrayType) else kind._b_prototype_ for kind in self.arguments)
        return result_prototype(self.result) + "".join(kinds)

    def __call__(self, errno: int, result: memoryview, *memories: memoryview) -> int:
        """Returns what errno is to be. With use_errno, that and the private copy change places for the call."""
        if self.uses_errno:
            errno = set_errno(errno)
        try:
            self.run(result, memories)
        finally:
            if self.uses_errno:
                errno = set_errno(errno)
        return errno

    def run(self, result: memoryview, memories: tuple[memoryview, ...]) -> None:
        value = self.function(*map(self.argument, self.arguments, memories))
        if self.result is not None and (kept := self.result._b_format_.store(result, value)) is not None:
            self.kept.append(kept)

    @staticmethod
    def argument(kind: CType, memory: memoryview) -> object:
        if isinstance(kind, ArrayType):
            return kind.from_address(load_address(memory))
        return kind._b_load_(memoryview(bytearray(memory)), None, None)

    def __repr__(self) -> str:
        return repr(self.function)


class FunctionType(CType):
    def __init__(cls, name: str, bases: tuple[type, ...], namespace: "dict[str, Any]") -> None:
        if bases == (CData,):
            return
        if not isinstance(getattr(cls, "_flags_", None), int):
            raise TypeError("class must define _flags_ which must be an integer")
        checked_argument_types(namespace.get("_argtypes_"))
        cls._b_size_ = cls._b_alignment_ = POINTER_SIZE
        cls._b_prototype_ = "P"
        cls._b_has_pointers_ = True


class CFuncPtr(CData, metaclass=FunctionType):
    _flags_: int
    _argtypes_: "Any" = None
    _restype_: "Any" = int
    _b_parameters_: "Any" = None  # the flags, name and default of each, if the function was given them
    errcheck: "Any" = None

    def __init__(self, source: "Any" = 0, parameters: "Any" = None, /) -> None:
        if isinstance(source, tuple):
            name, library = source
            sys.audit("ctypes.dlsym", library, name)
            try:
                source = ffi.find_symbol(library._handle, name.decode() if isinstance(name, bytes) else name)
            except OSError as error:
                raise AttributeError(*error.args) from None
            self._b_keep_("library", library)
        elif callable(source):
            if self._argtypes_ is None:
                raise TypeError("cannot construct instance of this class: no argtypes")
            callback = Callback(source, self._restype_, self._argtypes_, bool(self._flags_ & FUNCFLAG_USE_ERRNO))
            closure = ffi.Closure(callback.prototype(), callback)
            self._b_keep_("closure", closure)
            source = closure.address
        elif not isinstance(source, int):
            raise TypeError("argument must be callable or integer function address")
        if parameters is not None and len(parameters) != len(self._argtypes_):
            raise ValueError("paramflags must have the same length as argtypes")
        self._b_parameters_ = parameters
        store_address(self._b_memory_, source)

    @property
    def argtypes(self) -> "Any":
        return self._argtypes_

    @argtypes.setter
    def argtypes(self, kinds: "Any") -> None:
        self._argtypes_ = checked_argument_types(kinds)

    @argtypes.deleter
    def argtypes(self) -> None:
        vars(self).pop("_argtypes_", None)

    @property
    def restype(self) -> "Any":
        return self._restype_

    @restype.setter
    def restype(self, kind: "Any") -> None:
        if kind is not None and not callable(kind):
            raise TypeError("restype must be a type, a callable, or None")
        self._restype_ = kind

    @restype.deleter
    def restype(self) -> None:
        vars(self).pop("_restype_", None)

    def __bool__(self) -> bool:
        return load_address(self._b_memory_) != 0

    def __repr__(self) -> str:
        return f"<{type(self).__name__} object at {id(self):#x}>"

    def __call__(self, /, *arguments: "Any", **named: "Any") -> "Any":
        outputs: list[Any] = []
        if self._b_parameters_:
            arguments = self._b_bind_(list(arguments), named, outputs)
        elif named:
            raise TypeError("this function takes no keyword arguments")
        result = self._b_invoke_(arguments)
        if self.errcheck is not None and (checked := self.errcheck(result, self, arguments)) is not arguments:
            return checked
        values = tuple(output() for output in outputs)
        return values if len(values) > 1 else values[0] if values else result

    def _b_bind_(self, given: "list[Any]", named: "dict[str, Any]", outputs: "list[Any]") -> "tuple[Any, ...]":
        arguments = []
        for kind, (flags, *rest) in zip(self._argtypes_, self._b_parameters_, strict=True):
            name, *default = rest or [None]
            if flags & (INPUT | OUTPUT) == OUTPUT:
                value = default[0] if default else kind._type_() if isinstance(kind, PointerType) else kind()
                outputs.append(value.__ctypes_from_outparam__)
            elif given or name in named or default:
                value = given.pop(0) if given else named.pop(name, *default)
                if flags & OUTPUT:
                    outputs.append(lambda value=value: value)
            else:
                raise TypeError(f"required argument {name!r} missing" if name else "not enough arguments")
            arguments.append(value)
        if given or named:
            raise TypeError(f"call takes at most {len(arguments)} arguments")
        return tuple(arguments)

    def _b_invoke_(self, arguments: "tuple[Any, ...]") -> "Any":
        kinds, result_kind = self._argtypes_ or (), self._restype_
        if len(arguments) < len(kinds):
            plural = "s" * (len(kinds) != 1)
            raise TypeError(f"this function takes at least {len(kinds)} argument{plural} ({len(arguments)} given)")
        if len(arguments) > MOST_ARGUMENTS:
            raise ArgumentError(f"too many arguments ({len(arguments)}), maximum is {MOST_ARGUMENTS}")
        parts = []
        for position, value in enumerate(arguments):
            try:
                parts.append(
                    passed(kinds[position].from_param(value) if position < len(kinds) else value, position + 1)
                )
            except Exception as error:
                raise ArgumentError(f"argument {position + 1}: {type(error).__name__}: {error}") from None

        address = load_address(self._b_memory_)
        sys.audit("ctypes.call_function", address, arguments)
        prototype = result_prototype(result_kind) + "".join(part[0] for part in parts)
        fixed = len(kinds) if 0 < len(kinds) < len(arguments) else -1
        raw, number = ffi.call(address, prototype, fixed, tuple(part[1] for part in parts), get_errno())
        if self._flags_ & FUNCFLAG_USE_ERRNO:
            set_errno(number)
        if not isinstance(result_kind, CType):
            return result_kind and result_kind(FORMATS["i"].load(memoryview(raw)))
        result = result_kind._b_load_(memoryview(raw)[: result_kind._b_size_], None, None)
        return result_kind._check_retval_(result) if hasattr(result_kind, "_check_retval_") else result
