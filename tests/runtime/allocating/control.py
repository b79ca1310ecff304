import sys


class Guard:
    def __enter__(self):
        return self

    def __exit__(self, *error):
        log.append("exit")


def numbers(count, **options):
    with Guard():
        yield from range(count)


async def inner():
    return 1


async def outer():
    return await inner() + 1


log = []
for number in numbers(3, unused=1):
    log.append(number)
try:
    outer().send(None)
except StopIteration as stop:
    log.append(stop.value)
try:
    try:
        raise ExceptionGroup("both", [KeyError(1), OSError(2, "text")])
    except* KeyError as group:
        log.append(group.exceptions[0].args)
except* OSError as group:
    log.append(sys._getframe().f_globals is globals())
assert log == [0, 1, 2, "exit", 2, (1,), True]
