"""list.sort: order and stability for each shape of input and kind of key, and hostile comparisons."""

from support import raises


def numbers(count, limit, seed=1):
    for _ in range(count):
        seed = (seed * 1103515245 + 12345) % 2**31
        yield (seed >> 8) % limit


def inputs():
    for count in (0, 1, 2, 33, 64, 65, 700):
        yield list(numbers(count, 10))
        yield list(numbers(count, 10**6))
    yield [*range(300), *range(40, 90), *range(400, 0, -1), *[7] * 50, *range(100, 400, 3)]


def test_sort_is_ordered_and_stable_in_both_directions():
    for keys in inputs():
        count = len(keys)
        for sign in (1, -1):
            order = sorted(range(count), key=keys.__getitem__, reverse=sign < 0)
            assert len(set(order)) == count
            ranks = [sign * keys[index] * count + index for index in order]
            assert all(ranks[n] < ranks[n + 1] for n in range(count - 1))


def test_every_kind_of_key_gives_the_same_order():
    keys = list(numbers(100, 50))
    for convert in (float, lambda n: n + 2**70, lambda n: chr(0xE0 + n), lambda n: (n // 8, str(n % 8)), lambda n: [n]):
        assert sorted(keys, key=convert) == sorted(keys)


def test_sorted_input_takes_one_pass():
    comparisons = []

    class Counted(int):
        def __lt__(self, other):
            comparisons.append(1)
            return int(self) < int(other)

    sorted(map(Counted, range(200)))
    assert len(comparisons) == 199


def test_failed_comparison_loses_no_item():
    items = [*numbers(200, 1000), "x", *range(50)]
    before = items.copy()
    with raises(TypeError, "not supported between"):
        items.sort()
    assert all(items.count(item) == before.count(item) for item in before)


def test_inconsistent_comparison_loses_no_item():
    answers = numbers(10**6, 2)

    class Fickle(int):
        def __lt__(self, other):
            return next(answers)

    assert sorted(map(int, sorted(map(Fickle, range(300))))) == list(range(300))


def test_change_during_the_sort_is_reported():
    items = [3, 1, 2]
    with raises(ValueError, "list modified during sort"):
        items.sort(key=lambda item: items.append(0) or item)
    assert items == [1, 2, 3]
