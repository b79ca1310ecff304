"""dict: its tables against a list as the model, its views, and the __dict__ of an instance."""

from support import raises


class Colliding:
    def __init__(self, number):
        self.number = number

    def __hash__(self):
        return self.number % 3

    def __eq__(self, other):
        return isinstance(other, Colliding) and self.number == other.number


def check_against_model(pool, steps):
    table, keys, seed = {}, [], 7
    for step in range(steps):
        seed = (seed * 1103515245 + 12345) % 2**31
        key, action = pool[(seed >> 8) % len(pool)], (seed >> 20) % 16
        assert (key in table) == (key in keys)
        if action < 9:
            table[key] = step
            assert table[key] == step
            if key not in keys:
                keys.append(key)
        elif action < 14 and key in keys:
            del table[key]
            keys.remove(key)
        elif action == 14 and keys:
            assert table.popitem()[0] == keys.pop()
        elif action == 15:
            table = table.copy()
            assert list(table) == keys
    assert list(reversed(table)) == keys[::-1]


def test_random_changes_keep_order_and_membership():
    check_against_model(range(6), 300)
    check_against_model([n << 20 for n in range(60)], 800)
    check_against_model([*"abcdefghij", *range(10), None, (1, 2), 2.5, -1, -2, 2**61], 500)
    check_against_model([Colliding(n) for n in range(14)], 150)


def test_equal_keys_of_different_types_are_one_key():
    class Text(str):
        pass

    table = {1: "int", "name": "str"}
    table[1.0] = table[True] = "other"
    assert table == {1: "other", Text("name"): "str"}
    assert [type(key) for key in table] == [int, str]


def test_comparison_that_clears_the_dict_is_survived():
    class Clearing(Colliding):
        __hash__ = Colliding.__hash__

        def __eq__(self, other):
            table.clear()
            return False

    table = {Colliding(0): 0, Colliding(3): 3}
    table[Clearing(6)] = 6
    assert list(table.values()) == [6]


def test_change_during_iteration_is_reported():
    table = {1: 1, 2: 2}
    with raises(RuntimeError, "dictionary changed size during iteration"):
        for key in table:
            table[key + 10] = 0
    table = {1: 1}
    with raises(RuntimeError, "dictionary keys changed during iteration"):
        for key in table:
            del table[key]
            table[key + 1] = 0


def test_update_takes_mappings_pairs_and_keywords():
    class Mapping:
        def keys(self):
            return "a"

        def __getitem__(self, key):
            return key * 2

    assert dict(Mapping(), b=1) | dict(["xy"]) == {"a": "aa", "b": 1, "x": "y"}
    with raises(ValueError, "dictionary update sequence element #1 has length 3; 2 is required"):
        dict(["ab", "abc"])


def test_views_are_live_sets():
    table = {"a": 1}
    keys, items = table.keys(), table.items()
    table["b"] = []
    assert keys & "bc" == {"b"} and keys - "a" == {"b"} and keys > {"a"}
    assert items ^ {"b": [], "c": 2}.items() == {("a", 1), ("c", 2)}
    assert repr(table.values()) == "dict_values([1, []])"


def test_instance_dict_stays_in_step_with_attributes():
    class Point:
        pass

    point = Point()
    point.x = 1
    view = vars(point)
    view["y"] = 2
    point.z = 3
    assert (point.y, view, list(reversed(view))) == (2, {"x": 1, "y": 2, "z": 3}, ["z", "y", "x"])
    del view["x"]
    view[0] = "odd"
    point.w = 4
    assert not hasattr(point, "x")
    assert list(view) == ["y", "z", 0, "w"]


def test_globals_follow_changes_made_through_their_dict():
    namespace = {}
    exec("def measure(): return len('ab')", namespace)
    measure = namespace["measure"]
    assert [measure(), measure()] == [2, 2]
    namespace["len"] = str.upper
    assert measure() == "AB"
    namespace.update(dict.fromkeys(range(50)))
    namespace["len"] = list
    assert measure() == ["a", "b"]
    del namespace["len"]
    assert measure() == 2


def test_mapping_proxy_is_read_only():
    proxy = type(type.__dict__)({"a": 1})
    assert (proxy["a"], proxy.get("b"), proxy | {"b": 2}) == (1, None, {"a": 1, "b": 2})
    with raises(TypeError, "does not support item assignment"):
        proxy["a"] = 2
