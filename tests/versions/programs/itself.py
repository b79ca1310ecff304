"""What a code object and its frames say about themselves."""

import binascii
import dis
import sys


def sample(items):
    try:
        for item in items:
            yield item.real + len(items)
    finally:
        del items


def fail():
    return [
        1,
        1 // 0,
    ]


print(binascii.hexlify(sample.__code__.co_code))
print(sample.__code__.co_flags)
generator = sample([1])
print(generator.gi_frame.f_lasti)
next(generator)
print(generator.gi_frame.f_lasti)
try:
    fail()
except ZeroDivisionError:
    entry = sys.exc_info()[2].tb_next
    print("line %d at offset %d" % (entry.tb_lineno, entry.tb_lasti))
dis.dis(sample)
dis.disassemble(fail.__code__, entry.tb_lasti)
if sys.version_info[0] > 2:
    print([(each.offset, each.opname, each.arg, each.argval) for each in dis.get_instructions(sample)])
