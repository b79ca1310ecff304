"""The types and calls under ctypes, written over the native module _krait_ffi.

Importing it and describing types touch no address, so they work in a sandbox too.
"""

from _krait_ffi import RTLD_GLOBAL, RTLD_LOCAL

from .arrays import POINTER, Array, _Pointer, _pointer_type_cache, pointer
from .data import addressof, alignment, byref, resize, sizeof
from .functions import (
    FUNCFLAG_CDECL,
    FUNCFLAG_PYTHONAPI,
    FUNCFLAG_USE_ERRNO,
    FUNCFLAG_USE_LASTERROR,
    ArgumentError,
    CFuncPtr,
    dlclose,
    dlopen,
    dlsym,
    get_errno,
    set_errno,
)
from .records import Structure, Union
from .simple import _SimpleCData

__all__ = [
    "FUNCFLAG_CDECL",
    "FUNCFLAG_PYTHONAPI",
    "FUNCFLAG_USE_ERRNO",
    "FUNCFLAG_USE_LASTERROR",
    "POINTER",
    "RTLD_GLOBAL",
    "RTLD_LOCAL",
    "ArgumentError",
    "Array",
    "CFuncPtr",
    "Structure",
    "Union",
    "_Pointer",
    "_SimpleCData",
    "_pointer_type_cache",
    "addressof",
    "alignment",
    "byref",
    "dlclose",
    "dlopen",
    "dlsym",
    "get_errno",
    "pointer",
    "resize",
    "set_errno",
    "sizeof",
]

__version__ = "1.1.0"
SIZEOF_TIME_T = 8

# ctypes makes foreign functions of these, which its appendix then replaces with those of _ctypes.memory.
_memmove_addr = _memset_addr = _string_at_addr = _wstring_at_addr = _cast_addr = 0
