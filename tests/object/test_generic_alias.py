"""list[int] and int | str."""

from support import raises

GenericAlias = type(list[int])


def test_alias_shows_its_arguments():
    assert repr(dict[str, list[int]]) == "dict[str, list[int]]"
    assert repr(tuple[()]) == "tuple[()]"
    assert repr(GenericAlias(list, ([int, str], ..., None))) == "list[[int, str], ..., None]"


def test_alias_stands_in_for_its_origin():
    class Numbers(list[int]):
        pass

    assert Numbers.__bases__ == (list,)
    assert list[int]("ab") == ["a", "b"]
    assert list[int].append is list.append
    assert GenericAlias(Numbers, str)().__orig_class__ == GenericAlias(Numbers, str)


def test_aliases_compare_and_hash_by_value():
    assert len({list[int], list[int], list[str], set[int]}) == 3


def test_alias_unpacks_to_a_starred_one():
    (starred,) = tuple[int]
    assert (repr(starred), starred == tuple[int]) == ("*tuple[int]", False)


def test_alias_cannot_be_checked_against():
    with raises(TypeError, "cannot be a parameterized generic"):
        isinstance([], list[int])


def test_alias_without_parameters_cannot_be_subscripted():
    with raises(TypeError, "list[int] is not a generic class"):
        list[int][str]


def test_union_is_flat_and_has_no_repeats():
    assert repr(int | None | (list[int] | int) | list[int]) == "int | None | list[int]"
    assert (int | int) is int


def test_union_ignores_order():
    assert len({int | str, str | int}) == 1


def test_union_works_with_isinstance():
    assert isinstance(None, int | None)
    assert not issubclass(float, int | str)


def test_union_takes_only_types():
    with raises(TypeError, "unsupported operand"):
        int | "str"
