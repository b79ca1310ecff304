"""Opening thousands of files without closing them does not run out of descriptors."""

import os
import resource
import tempfile

with tempfile.TemporaryDirectory() as folder:
    path = os.path.join(folder, "data.txt")
    with open(path, "w") as file:
        file.write("abc")

    _, hard_limit = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (64, hard_limit))
    total = 0
    for _ in range(5000):
        total += len(open(path).read())
        total += len(os.listdir(folder))
    print(total)
