"""A stat does not visit every file that is open for writing."""

# n: 400
import os
import resource
import sys
import tempfile


def main(n, folder):
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))
    shards = [open(os.path.join(folder, str(i)), "w") for i in range(n)]
    for shard in shards:
        shard.write("header")
    print(sum(os.path.isdir(folder) for _ in range(10 * n)))
    for shard in shards:
        shard.close()


with tempfile.TemporaryDirectory() as scratch:
    main(int(sys.argv[1]), scratch)
