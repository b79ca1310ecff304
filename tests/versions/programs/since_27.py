"""What is particular to the bytecode of Python 2.7."""

import sys


class Sink:
    text = ""

    def write(self, text):
        self.text += text


def spread((a, b), *more, **named):
    exec "c = a / b"
    return c, `more`, named


def leave():
    for number in xrange(3):
        try:
            if number == 0:
                continue
            raise KeyError, "missing"
        except KeyError, error:
            yield error.args, sys.exc_info()[0]
            break
        finally:
            yield number


sink = Sink()
print >> sink, 1L, u"a",
print >> sink
assert sink.text == "1 a\n"
assert spread((7, 2), *[1L], **{"k": 0}) == (3, "(1L,)", {"k": 0})
assert list(leave()) == [0, (("missing",), KeyError), 1]
items = range(5)
items[:1] = items[3:]
del items[2:4]
assert items[:] == [3, 4, 3, 4] and 1 <> 2
print "ok"
