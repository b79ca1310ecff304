"""itertools, against the comprehensions that define it."""

import itertools as it

from support import raises


def test_combinatorics_are_filtered_products():
    for size in range(4):
        for places in range(4):
            pool = range(size)
            everything = list(it.product(pool, repeat=places))
            assert len(everything) == size**places and everything == sorted(set(everything))
            distinct = [row for row in everything if len(set(row)) == places]
            assert list(it.permutations(pool, places)) == distinct
            assert list(it.combinations(pool, places)) == [row for row in distinct if list(row) == sorted(row)]
            ascending = [row for row in everything if list(row) == sorted(row)]
            assert list(it.combinations_with_replacement(pool, places)) == ascending


def test_islice_matches_slicing_and_takes_no_more_than_it_must():
    for bounds in ((3,), (None,), (2, 7), (2, None, 3), (8, 3), (0, 20, 7)):
        assert list(it.islice(range(10), *bounds)) == list(range(10)[slice(*bounds)])
    source = it.count()
    assert list(it.islice(source, 1, 5, 3)) == [1, 4]
    assert next(source) == 5
    with raises(ValueError, "Step for islice() must be a positive integer or None."):
        it.islice("", 0, 1, 0)


def test_sources():
    assert list(it.islice(it.count(2**62 - 1), 2)) == [2**62 - 1, 2**62]
    assert (repr(it.count(1.5, 2)), repr(it.repeat("a", 2))) == ("count(1.5, 2)", "repeat('a', 2)")
    assert "".join(it.islice(it.cycle("ab"), 5)) == "ababa"
    assert "".join(it.chain("a", "", "bc")) == "".join(it.chain.from_iterable(["ab", "c"])) == "abc"
    assert list(it.zip_longest("ab", "x", fillvalue="-")) == [("a", "x"), ("b", "-")]


def test_filters():
    items = [1, 2, 0, 3]
    assert (list(it.takewhile(bool, items)), list(it.dropwhile(bool, items))) == ([1, 2], [0, 3])
    assert (list(it.filterfalse(None, items)), "".join(it.compress("abcd", items))) == ([0], "abd")
    assert (list(it.accumulate(items)), list(it.accumulate(items, max, initial=2))) == ([1, 3, 3, 6], [2, 2, 2, 2, 3])
    assert list(it.starmap(pow, it.pairwise(items))) == [1, 1, 0]
    assert list(it.batched(items, 3)) == [(1, 2, 0), (3,)]


def test_a_group_ends_when_the_next_is_taken():
    assert [(key, "".join(group)) for key, group in it.groupby("aAbc", str.lower)] == [
        ("a", "aA"),
        ("b", "b"),
        ("c", "c"),
    ]
    assert [list(group) for _, group in list(it.groupby("aab"))] == [[], []]


def test_tees_advance_independently():
    ahead, behind = it.tee(iter(range(100)))
    assert list(it.islice(ahead, 70)) == list(range(70))
    assert list(behind) == list(range(100))
    assert list(ahead) == list(range(70, 100))
