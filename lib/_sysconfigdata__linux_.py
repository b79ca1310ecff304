"""What sysconfig reports about the build. CPython generates this from its Makefile; Krait has few such settings."""

import sys

build_time_vars: dict[str, str | int] = {
    "ABIFLAGS": "",
    "BINDIR": sys.executable.rpartition("/")[0],
    "CFLAGS": "",
    "CONFIG_ARGS": "",
    "EXE": "",
    "EXT_SUFFIX": f".{sys.implementation.cache_tag}.so",
    "LDVERSION": "3.13",
    "LIBDIR": f"{sys.base_prefix}/lib",
    "MACHDEP": "linux",
    "Py_DEBUG": 0,
    "Py_ENABLE_SHARED": 0,
    "Py_GIL_DISABLED": 0,
    "SIZEOF_LONG": 8,
    "SIZEOF_SIZE_T": 8,
    "SIZEOF_VOID_P": 8,
    "SIZEOF_WCHAR_T": 4,
    "SOABI": sys.implementation.cache_tag,
    "TZPATH": "/usr/share/zoneinfo:/usr/lib/zoneinfo:/usr/share/lib/zoneinfo:/etc/zoneinfo",
    "VERSION": "3.13",
    "WITH_DOC_STRINGS": 1,
    "exec_prefix": sys.base_exec_prefix,
    "prefix": sys.base_prefix,
}
