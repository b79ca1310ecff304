"""A chain of generators, each of which maps or filters the one before it."""


def readings(count):
    state = 1
    for _ in xrange(count):
        state = (state * 75 + 74) % 65537
        yield state


def without_noise(values):
    for value in values:
        if value % 7:
            yield value


def changes(values):
    previous = 0
    for value in values:
        yield value - previous
        previous = value


def averages(values, width):
    total = count = 0
    for value in values:
        total += value
        count += 1
        if count == width:
            yield total / width
            total = count = 0


print(sum(mean * mean for mean in averages(changes(without_noise(readings(6000000))), 4)))
