# Added by Krait. The definition above takes the type from a capsule, and without a C API there is none.
def __getattr__(name: str) -> type:
    if name != "CapsuleType":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from _krait import PyCapsule

    return PyCapsule
