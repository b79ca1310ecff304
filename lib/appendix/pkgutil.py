# Added by Krait, so that runpy.run_path runs the bytecode of any version that Krait does.
def read_code(stream: "BinaryIO") -> object:
    """The code in a .pyc file, or None if the stream holds something else."""
    import _krait_bytecode

    data = stream.read()
    if data[2:4] != b"\r\n" or b"\0" not in data:  # no source has a NUL
        return None
    return _krait_bytecode.load(data, str(getattr(stream, "name", "the stream")))
