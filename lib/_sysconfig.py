"""The settings that sysconfig asks of the interpreter itself."""


def config_vars() -> dict[str, int]:
    return {"Py_GIL_DISABLED": 0}
