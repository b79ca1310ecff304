# Added by Krait. The definition above knows implementations by their sys.version, and takes any other for CPython.
def python_implementation() -> str:
    """The name of this implementation of Python."""
    return "Krait"
