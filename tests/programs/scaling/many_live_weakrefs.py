"""Many live weak references are not all revisited at every small collection."""

# n: 60000
import sys
import weakref


class Target:
    def __init__(self, value):
        self.value = value


def main(n):
    targets = []
    references = []
    checksum = 0
    for i in range(n):
        targets.append(Target(i))
        references.append(weakref.ref(targets[-1]))
        checksum += len([i] * 50)
    print(checksum + sum(reference().value for reference in references), len(targets))


main(int(sys.argv[1]))
