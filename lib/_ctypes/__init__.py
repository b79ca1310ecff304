"""The types and calls under ctypes, written over the native module _krait_ffi.

Importing it and describing types touch no address, so they work in a sandbox too.
"""

from _krait.unbound import unbound
from _krait_ffi import RTLD_GLOBAL, RTLD_LOCAL

from . import arrays, data, functions
from .arrays import Array, _Pointer, _pointer_type_cache
from .functions import (
    FUNCFLAG_CDECL,
    FUNCFLAG_PYTHONAPI,
    FUNCFLAG_USE_ERRNO,
    FUNCFLAG_USE_LASTERROR,
    ArgumentError,
    CFuncPtr,
    dlclose,
    dlsym,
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
CTYPES_MAX_ARGCOUNT = functions.MOST_ARGUMENTS

POINTER = unbound(arrays.POINTER, __name__)
pointer = unbound(arrays.pointer, __name__)
addressof = unbound(data.addressof, __name__)
alignment = unbound(data.alignment, __name__)
byref = unbound(data.byref, __name__)
resize = unbound(data.resize, __name__)
sizeof = unbound(data.sizeof, __name__)
dlopen = unbound(functions.dlopen, __name__)
get_errno = unbound(functions.get_errno, __name__)
set_errno = unbound(functions.set_errno, __name__)

# ctypes makes foreign functions of these, which its appendix then replaces with those of _ctypes.memory.
_memmove_addr = _memset_addr = _string_at_addr = _wstring_at_addr = _cast_addr = 0
