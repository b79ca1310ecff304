"""What the tests share. Each helper imports what it needs only when it is used."""

import sys


class raises:
    """The block must raise `kind`, with `message` in its text. The exception is then `value`."""

    def __init__(self, kind, message=""):
        self.kind = kind
        self.message = message

    def __enter__(self):
        return self

    def __exit__(self, kind, value, traceback):
        if kind is None:
            raise AssertionError(f"{self.kind!r} was not raised")
        if not isinstance(value, self.kind):
            return False
        assert self.message in str(value), f"{self.message!r} is not in {str(value)!r}"
        self.value = value
        return True


class warns:
    """The block must give a warning of `category`, with `message` in its text."""

    def __init__(self, category, message=""):
        import warnings

        self.category = category
        self.message = message
        self.catcher = warnings.catch_warnings(record=True, action="always")

    def __enter__(self):
        self.caught = self.catcher.__enter__()
        return self.caught

    def __exit__(self, kind, value, traceback):
        self.catcher.__exit__(kind, value, traceback)
        given = [warning.message for warning in self.caught]
        assert kind or any(isinstance(warning, self.category) and self.message in str(warning) for warning in given), (
            given
        )


class temporary_directory:
    """Gives the path of a new folder, and removes it with all that it holds."""

    def __enter__(self):
        import posix

        self.path = f"{posix.environ.get(b'TMPDIR', b'/tmp').decode()}/krait-test-{posix.urandom(8).hex()}"
        posix.mkdir(self.path, 0o700)
        return self.path

    def __exit__(self, *exception):
        remove_tree(self.path)


def remove_tree(path):
    import posix

    for entry in list(posix.scandir(path)):
        (remove_tree if entry.is_dir(follow_symlinks=False) else posix.unlink)(entry.path)
    posix.rmdir(path)


def become_python(arguments, additions):
    """Replace this process, with some more variables. The collector's stress mode and Python's settings are not passed
    on, nor a SIGINT that a shell has had its background job ignore."""
    import _signal
    import posix

    _signal.signal(_signal.SIGINT, _signal.SIG_DFL)

    variables = {name: value for name, value in posix.environ.items() if not name.startswith((b"KRAIT_GC", b"PYTHON"))}
    variables |= {name.encode(): value.encode() for name, value in additions.items()}
    posix.execve(sys.executable, [sys.executable, *arguments], variables)


def run_python(*arguments, input="", environment=None, directory=None):
    """Run this interpreter in a new process, and give its exit status, standard output and standard error.

    `environment` is added to this process's own. The collector's stress mode is not passed on.
    """
    import posix

    streams = [open(posix.memfd_create(name), "w+b", buffering=0) for name in ("input", "output", "error")]
    streams[0].write(input.encode() if isinstance(input, str) else input)
    streams[0].seek(0)
    child = posix.fork()
    if child == 0:
        try:
            for number, stream in enumerate(streams):
                posix.dup2(stream.fileno(), number)
            posix.chdir(directory or ".")
            become_python(arguments, environment or {})
        finally:
            posix._exit(127)
    status = posix.waitstatus_to_exitcode(posix.waitpid(child, 0)[1])
    texts = []
    for stream in streams:
        with stream:
            stream.seek(0)
            texts.append(stream.read().decode(errors="surrogateescape"))
    return status, texts[1], texts[2]
