"""The built-in functions and containers that give lists, or that Python 3 dropped."""

from support import raises, same


def test_functions_that_give_lists():
    same([range(1, 7, 2), map(abs, (-1,)), zip("ab", "c"), zip()], [[1, 3, 5], [1], [("a", "c")], []])
    same(range(2 ** 64, 2 ** 64 + 1), [2 ** 64])


def test_map_pads_with_none():
    same(map(None, "ab", [1]), [("a", 1), ("b", None)])


def test_filter_keeps_strings_and_tuples():
    same([filter(str.isalpha, "a1"), filter(None, u"a"), filter(None, (0, 1)), filter(None, {1})], ["a", u"a", (1,), [1]])


def test_reduce_apply_and_intern():
    assert reduce(lambda a, b: a - b, [5, 1, 1]) == 3 and apply(max, (1, 2), {"key": lambda n: -n}) == 1
    assert intern("".join("ab")) is intern("ab")


def test_sorting_by_cmp():
    same(sorted("bCa", lambda a, b: cmp(b, a), str.lower), ["C", "b", "a"])
    with raises(TypeError, "comparison function must return int, not str"):
        [1, 2].sort(lambda a, b: "")


def test_dict_methods():
    table = {1: 2}
    same([table.keys(), table.values(), table.items(), next(table.iteritems()), table.has_key(1)],
         [[1], [2], [(1, 2)], (1, 2), True])
    assert table.viewkeys() & {1} == {1}


def test_set_and_xrange_reprs():
    assert repr([set([1]), frozenset(), xrange(1, 10, 4)]) == "[set([1]), frozenset([]), xrange(1, 13, 4)]"


def test_xrange_has_no_slices():
    with raises(TypeError, "sequence index must be integer, not 'slice'"):
        xrange(5)[1:2]


def test_simple_slices_go_to_getslice_as_ints():
    import sys

    class Window(list):
        def __getslice__(self, start, stop):
            return start, stop

    same([Window("abc")[-1:], Window("abc")[:2], Window("abc")[::2]], [(2, sys.maxint), (0, 2), ["a", "c"]])


def test_hasattr_swallows_errors():
    class Broken(object):
        value = property(lambda self: 1 / 0)

    assert not hasattr(Broken(), "value")


def test_python_3_names_are_absent():
    import __builtin__

    assert not set(dir(__builtin__)) & {"ascii", "breakpoint", "FileNotFoundError", "exec", "__build_class__"}


def test_operations_on_a_subclass_of_set_keep_the_class():
    class Tags(set):
        pass

    for result in Tags("a") | set("b"), Tags("a").union("b"), Tags("ab").copy():
        assert type(result) is Tags and result == set("ab")


def test_native_containers_can_be_copied():
    import copy

    same(copy.deepcopy([set([1]), frozenset([2]), bytearray("a")]), [set([1]), frozenset([2]), bytearray("a")])


def test_classic_sequence_needs_no_length():
    class Squares:
        def __getitem__(self, index):
            return [0, 1, 4][index]

    assert list(Squares()) == [0, 1, 4]


def test_type_of_a_classic_instance_at_a_hot_call_site():
    class Old:
        pass

    assert [type(value).__name__ for value in (1, 1, 1, Old(), Old())] == ["int"] * 3 + ["instance"] * 2


def test_operators_that_came_with_python_3_are_absent():
    for expression in "{} | {}", "int | str", "list[int]":
        with raises(TypeError):
            eval(expression)
