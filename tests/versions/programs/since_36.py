"""What every version of Python 3 that Krait runs can compile. Each check asserts what it expects."""

import sys
from os.path import *  # noqa: F403

counter: int = 0


def drive(coroutine):
    try:
        while True:
            coroutine.send(None)
    except StopIteration as stop:
        return stop.value


class Manager:
    def __init__(self, log, swallows=False):
        self.log, self.swallows = log, swallows

    def __enter__(self):
        return self.log

    def __exit__(self, kind, value, traceback):
        self.log.append(kind and kind.__name__)
        return self.swallows

    async def __aenter__(self):
        return self.__enter__()

    async def __aexit__(self, *exception):
        return self.__exit__(*exception)

    def __matmul__(self, other):
        return other


def check_operators(a=7, b=2):
    assert (a + b, a - b, a * b, a / b, a // b, a % b, a**b) == (9, 5, 14, 3.5, 3, 1, 49)
    assert (a << b, a >> b, a & b, a | b, a ^ b, -a, +a, ~a, not a) == (28, 1, 2, 7, 5, -7, 7, -8, False)
    assert (b < a <= 7, a in [b], a not in [b], a is b, a is not None) == (True, False, True, False, True)
    assert (a and b, a or b, 0 if a > b else 1) == (2, 7, 0)
    a += b
    a -= 1
    a *= b
    a //= 3
    a %= 3
    a **= 3
    a <<= b
    a >>= 1
    a |= 5
    a &= 29
    a ^= 1
    a /= 8
    product = Manager([])
    product @= a
    assert product == Manager([]) @ 2.5


def check_displays(items=(1, 2, 3)):
    first, *rest = items
    table = {"a": first, "b": rest, **{first: 0}}
    assert table == {"a": 1, "b": [2, 3], 1: 0}
    assert ([*items, 4], (*rest, 0), {*items, first}, {first}) == ([1, 2, 3, 4], (2, 3, 0), {1, 2, 3}, {1})
    assert [x * y for x in items if x > 1 for y in rest] == [4, 6, 6, 9]
    assert ({x % 2 for x in items}, {x: -x for x in rest}, sum(x for x in items)) == ({0, 1}, {2: -2, 3: -3}, 6)
    rest[:1] = items[::2]
    rest[0] += 10
    del rest[1], table["b"]
    assert f"{rest!r:>9}|{first}|{table['a']:03}" == "  [11, 3]|1|001"


SPREAD = (1, 2)


def check_calls():
    def function(a, b=2, *more, c, d=4, **others) -> int:
        return a, b, more, c, d, others

    assert function(1, c=3) == (1, 2, (), 3, 4, {})
    assert function(*SPREAD, *[3], c=0, **{"e": 5}) == (1, 2, (3,), 0, 4, {"e": 5})
    assert max(*SPREAD) == 2 and function.__annotations__ == {"return": int}


def check_scopes():
    global counter, temporary
    total = 0

    def add(amount):
        nonlocal total
        total += amount

    class Child(Manager):
        seen = total
        dropped = 1
        del dropped

        def __enter__(self):
            return super().__enter__() + [__class__.__name__]

    add(5)
    counter = temporary = total
    child = Child([])
    del temporary, total, child.swallows
    assert (counter, Child.seen, child.__enter__(), basename("a/b")) == (5, 0, ["Child"], "b")  # noqa: F405


def check_unwinding():
    log = []

    def leave(how):
        for _ in range(2):
            try:
                with Manager(log, swallows=how == "swallow"):
                    if how == "break":
                        break
                    if how == "continue":
                        continue
                    if how == "return":
                        return how
                    raise KeyError(how) from None
            except (IndexError, KeyError) as error:
                return error.args, sys.exc_info()[0]
            finally:
                log.append("finally")
        else:
            return "else"

    results = [leave(how) for how in ("break", "continue", "return", "swallow", "raise")]
    assert results == [None, "else", "return", "else", (("raise",), KeyError)]
    assert log == [None, "finally"] * 4 + ["KeyError", "finally"] * 3
    assert sys.exc_info() == (None, None, None)


def check_generators():
    def inner():
        try:
            return (yield 1)
        except KeyError:
            yield "caught"

    def outer():
        yield (yield from inner())

    sending, throwing = outer(), outer()
    assert (next(sending), sending.send(5), next(throwing), throwing.throw(KeyError)) == (1, 5, 1, "caught")


def check_coroutines():
    async def numbers():
        yield 1
        yield 2

    async def main():
        async with Manager([]) as log:
            async for number in numbers():
                log.append(number)
        return log + [number async for number in numbers()]

    async def outer():
        return await main()

    assert drive(outer()) == [1, 2, None, 1, 2]


for name, check in list(globals().items()):
    if name.startswith("check_"):
        check()
print("ok")
