# Added by Krait: these need no foreign call.
from _ctypes.memory import cast, memmove, memset, string_at, wstring_at  # noqa: F401
