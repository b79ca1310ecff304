"""set and frozenset: algebra, and the order and hashes that CPython gives."""

from support import raises


def test_iteration_order():
    first = [0, 776, 400, 536, 24, 672, 160, 296, 696, 184, 320, 456, 80, 592, 480, 616, 104, 752, 240, 376]
    members = set()
    for number in range(20):
        members.add(number * 37 % 101 * 8)
    assert list(members) == first
    members.difference_update(range(0, 800, 16))
    members.update([1000, 33, -5])
    assert list(members ^ set(range(30, 36))) == [
        776,
        456,
        24,
        536,
        30,
        31,
        32,
        184,
        34,
        35,
        376,
        296,
        616,
        104,
        1000,
        696,
        -5,
    ]


def test_frozenset_hashes():
    assert (hash(frozenset()), hash(frozenset([1, 2, 3]))) == (133146708735736, -272375401224217160)


def test_operators_agree_with_membership():
    left, right, universe = set(range(0, 60, 2)), frozenset(range(0, 60, 3)), range(60)
    assert sorted(left & right) == [n for n in universe if n in left and n in right]
    assert sorted(left | right) == [n for n in universe if n in left or n in right]
    assert sorted(left - right) == [n for n in universe if n in left and n not in right]
    assert sorted(left ^ right) == [n for n in universe if (n in left) != (n in right)]
    assert left & right < left <= left and not left.isdisjoint(right)
    assert (type(left | right), type(right | left)) == (set, frozenset)


def test_in_place_operators_with_the_set_itself():
    members = {1, 2}
    members &= members
    members |= members
    assert members == {1, 2}
    members ^= members
    assert members == set()


def test_a_set_is_found_as_a_frozenset():
    members = {frozenset([1])}
    assert {1} in members
    members.remove({1})
    with raises(TypeError, "unhashable type: 'set'"):
        members.add({1})


def test_pop_takes_each_key_once():
    members = set(range(100))
    assert sorted(members.pop() for _ in range(100)) == list(range(100))
    with raises(KeyError, "pop from an empty set"):
        members.pop()


def test_comparison_that_clears_the_set_is_survived():
    class Clearing:
        def __hash__(self):
            return 1

        def __eq__(self, other):
            members.clear()
            return False

    members = {1}
    assert Clearing() not in members
    assert members == set()


def test_change_during_iteration_is_reported():
    members = {1}
    with raises(RuntimeError, "Set changed size during iteration"):
        for member in members:
            members.add(member + 1)


def test_tuple_hashes_the_same_each_time_and_follows_an_item_that_changes_its_hash():
    class Fickle:
        number = 1

        def __hash__(self):
            return self.number

    fickle = Fickle()
    steady, changing = (1, "a", (2, 3, 4), None), (0, (1, fickle, 3), 0)
    assert hash(steady) == hash(steady) == hash(tuple(list(steady)))
    assert hash(changing) == hash((0, (1, 1, 3), 0))
    fickle.number = 2
    assert hash(changing) == hash((0, (1, 2, 3), 0))


def test_hashing_a_struct_sequence_leaves_its_hidden_fields_alone():
    import time

    moment = time.gmtime(0)
    zone = moment.tm_zone
    assert hash(moment) == hash(tuple(moment))
    assert moment.tm_zone == zone
