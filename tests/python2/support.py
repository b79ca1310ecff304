"""What the Python 2.7 tests share."""


class raises(object):
    """The block must raise `kind`, with `message` in its text. The exception is then `value`."""

    def __init__(self, kind, message=""):
        self.kind = kind
        self.message = message

    def __enter__(self):
        return self

    def __exit__(self, kind, value, traceback):
        if kind is None:
            raise AssertionError("%r was not raised" % (self.kind,))
        if not issubclass(kind, self.kind):
            return False
        if not isinstance(value, kind):  # CPython may not have made the instance yet.
            value = kind(*value) if isinstance(value, tuple) else kind(value)
        assert self.message in str(value), "%r is not in %r" % (self.message, str(value))
        self.value = value
        return True


def same(left, right):
    """Equal, and of the same types all the way down."""
    assert repr(left) == repr(right) and type(left) is type(right), "%r is not %r" % (left, right)


class temporary_directory(object):
    """Gives the path of a new folder that holds these files, and removes it with all that it then holds."""

    def __init__(self, files=()):
        self.files = dict(files)

    def __enter__(self):
        import os

        self.path = "%s/krait-test-%s" % (os.environ.get("TMPDIR", "/tmp"), "".join("%02x" % ord(c) for c in os.urandom(8)))
        os.mkdir(self.path, 0700)
        for name, contents in self.files.items():
            path = os.path.join(self.path, name)
            if not os.path.isdir(os.path.dirname(path)):
                os.makedirs(os.path.dirname(path))
            with open(path, "wb") as file:
                file.write(contents)
        return self.path

    def __exit__(self, *exception):
        import os

        for folder, _, names in os.walk(self.path, topdown=False):
            for name in names:
                os.remove(os.path.join(folder, name))
            os.rmdir(folder)
