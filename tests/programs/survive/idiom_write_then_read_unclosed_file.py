"""Text written through a file object that is dropped unclosed can be read back at once."""

import os
import tempfile


def append_line(path, line):
    file = open(path, "a")
    file.write(line + "\n")


with tempfile.TemporaryDirectory() as folder:
    path = os.path.join(folder, "note.txt")
    open(path, "w").write("first\n")
    print(repr(open(path).read()))
    append_line(path, "second")
    append_line(path, "third")
    print(repr(open(path).read()))
