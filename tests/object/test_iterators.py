"""The builtin iterators: what they give, where they stop, and how they are copied."""

from support import raises


def rebuilt(iterator):
    make, arguments, *state = iterator.__reduce__()
    copy = make(*arguments)
    if state:
        copy.__setstate__(*state)
    return copy


class Squares:
    def __getitem__(self, index):
        if index > 2:
            raise IndexError
        return index * index

    def __len__(self):
        return 3


def test_reduce_resumes_where_the_iterator_was():
    for make in (iter, reversed, enumerate, zip, lambda items: map(str, items), lambda items: filter(None, items)):
        for source in ([1, 2, 3], (1, 2, 3), Squares(), {1: 1, 2: 2}, {1: 1, 2: 2}.items()):
            iterator = make(source)
            next(iterator)
            assert list(rebuilt(iterator)) == list(make(source))[1:]


def test_exhausted_iterator_stays_exhausted():
    items = [1]
    iterator = iter(items)
    assert list(iterator) == [1]
    items.append(2)
    assert list(iterator) == []


def test_enumerate_counts_past_a_machine_word():
    assert [count for count, _ in enumerate("ab", 2**62 - 1)] == [2**62 - 1, 2**62]


def test_strict_zip_names_the_odd_argument():
    with raises(ValueError, "zip() argument 2 is shorter than argument 1"):
        list(zip("ab", "a", strict=True))
    with raises(ValueError, "zip() argument 3 is longer than arguments 1-2"):
        list(zip("a", "a", "ab", strict=True))


def test_stop_iteration_from_the_function_ends_a_map():
    assert list(map(next, [iter("a"), iter(""), iter("b")])) == ["a"]


def test_callable_iterator_stops_at_the_sentinel():
    assert list(iter([0, 1, 2].pop, 0)) == [2, 1]


def test_a_set_is_not_reversible():
    with raises(TypeError, "'set' object is not reversible"):
        reversed({1})
