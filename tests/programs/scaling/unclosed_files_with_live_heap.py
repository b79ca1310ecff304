"""Reading files without closing them does not cost a pass over the live heap for every few dozen."""

# n: 600
import resource
import sys


def main(n):
    resource.setrlimit(resource.RLIMIT_NOFILE, (64, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
    live = [[i] for i in range(n * 100)]
    print(sum(open(__file__).read(3) == '"""' for _ in range(n)), len(live))


main(int(sys.argv[1]))
