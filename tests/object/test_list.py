"""list and tuple: slices against a model, and callbacks that change the list under a method."""

from support import raises

BOUNDS = (None, -9, -2, 0, 1, 4, 9)


def test_slices_select_assign_and_delete_what_a_range_does():
    for start in BOUNDS:
        for stop in BOUNDS:
            for step in (None, 2, -1, -3):
                part = slice(start, stop, step)
                chosen = range(6)[part]
                items = list(range(6))
                assert items[part] == list(chosen)
                assert tuple(items)[part] == tuple(chosen)
                items[part] = [-1] * len(chosen)
                assert items == [-1 if n in chosen else n for n in range(6)]
                del items[part]
                assert items == [n for n in range(6) if n not in chosen]


def test_slice_assignment_can_resize_and_can_use_the_list_itself():
    items = [0, 1, 2, 3]
    items[1:2] = items
    assert items == [0, 0, 1, 2, 3, 2, 3]
    items[:4] = "a"
    assert items == ["a", 3, 2, 3]
    with raises(ValueError, "attempt to assign sequence of size 1 to extended slice of size 2"):
        items[::2] = [0]


def test_list_works_as_a_queue():
    queue = list(range(2000))
    for number in range(2000, 9000):
        queue.append(number)
        assert queue.pop(0) == number - 2000
    while len(queue) > 1:
        queue.pop(0)
    assert queue == [8999]


def test_repetition():
    items = [1, 2, 3]
    assert items * 3 == [1, 2, 3, 1, 2, 3, 1, 2, 3]
    assert (items * -1, (1,) * 3) == ([], (1, 1, 1))
    items *= 2
    assert items == [1, 2, 3, 1, 2, 3]


def test_index_that_empties_the_list_is_clamped_to_the_new_length():
    class Emptying:
        def __index__(self):
            items.clear()
            return 2

    items = [1, 2, 3]
    items.insert(Emptying(), "x")
    assert items == ["x"]


def test_comparison_that_empties_the_list_ends_the_search():
    class Emptying:
        def __eq__(self, other):
            items.clear()
            return False

    items = [Emptying(), 1, 1]
    assert items.count(1) == 0
    items = [Emptying(), 1]
    assert 1 not in items


def test_order_is_lexicographic():
    assert [1, 2] < [1, 3] < [2] and (1, "a") < (1, "b") and () < (0,)
    assert [1.0, "a"] == [1, "a"] and [1] != (1,)


def test_repr_of_a_list_that_contains_itself():
    items = [(1,)]
    items.append((items, 2))
    assert repr(items) == "[(1,), ([...], 2)]"


def test_tuple_hashes():
    assert (hash(()), hash((1, 2)), hash((0.5, (-1,)))) == (
        5740354900026072187,
        -3550055125485641917,
        -8567889733599480611,
    )


def test_tuple_subclass_keeps_items_and_attributes():
    class Tagged(tuple):
        pass

    tagged = Tagged([1, 2])
    tagged.tag = "x"
    assert (tagged, tagged.tag, type(tagged[:])) == ((1, 2), "x", tuple)


def test_bad_subscripts_are_named():
    with raises(TypeError, "list indices must be integers or slices, not str"):
        list(range(2))["a"]
    with raises(IndexError, "pop from empty list"):
        [].pop()


def test_nested_sequences_order_by_their_first_difference():
    assert [(1, [2]), (1, [2, 0])] > [(1, [2]), (1, [2])] >= [(1, [2]), (1, [2])]
    assert ((1, 2), 3) < ((1, 2), 4) and [[1], 0] != [[1, 1], 0] and [(1,)] != [[1]]
    with raises(TypeError, "'<' not supported between instances of 'tuple' and 'list'"):
        assert [(1,)] < [[1]]
