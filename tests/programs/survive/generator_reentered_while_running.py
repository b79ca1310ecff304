"""A running generator refuses next, send, throw and close, and then carries on."""

REENTRIES = {
    "next": next,
    "send": lambda generator: generator.send(1),
    "throw": lambda generator: generator.throw(KeyError("thrown")),
    "close": lambda generator: generator.close(),
    "list": list,
}


def reentering(reenter):
    try:
        reenter(running)
    except ValueError:
        yield "ValueError"
    yield "finished"


def delegating(reenter):
    yield from reentering(reenter)


for function in (reentering, delegating):
    for name, reenter in REENTRIES.items():
        running = function(reenter)
        print(function.__name__, name, list(running))


def ignores_close():
    try:
        yield 1
    except GeneratorExit:
        yield 2
    yield 3


stubborn = ignores_close()
next(stubborn)
try:
    stubborn.close()
except RuntimeError:
    print("RuntimeError", list(stubborn))
