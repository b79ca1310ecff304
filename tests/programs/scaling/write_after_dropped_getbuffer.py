"""Writing to a BytesIO after a dropped getbuffer() does not cost a pass over the live heap each time."""

# n: 80
import io
import sys


def main(n):
    live = [[i] for i in range(n * 100)]
    stream = io.BytesIO()
    total = 0
    for _ in range(n):
        stream.write(b"record")
        total += stream.getbuffer().nbytes
    print(total, len(live))


main(int(sys.argv[1]))
