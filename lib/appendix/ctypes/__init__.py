# Added by Krait: these need no foreign call.
from _ctypes.memory import cast, memmove, memset, string_at, wstring_at  # noqa: F401
from _krait.unbound import unbound as _unbound

memmove, memset = _unbound(memmove, __name__), _unbound(memset, __name__)

# There is no C API behind it, and programs take its absence to mean so.
del pythonapi
