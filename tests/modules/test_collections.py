"""deque and OrderedDict against lists as models; defaultdict, heaps and bisection."""

from _bisect import bisect_left, bisect_right, insort_right
from _collections import OrderedDict, _count_elements, defaultdict, deque
from _heapq import heapify, heappop, heappush, heappushpop

from support import raises


def numbers(count, limit, seed=3):
    for _ in range(count):
        seed = (seed * 1103515245 + 12345) % 2**31
        yield (seed >> 8) % limit


def test_deque_matches_a_list():
    ring, model = deque(), []
    for step, action in enumerate(numbers(500, 7)):
        middle = len(model) // 3
        if action < 2 or not model:
            ring.append(step)
            model.append(step)
        elif action == 2:
            ring.appendleft(step)
            model.insert(0, step)
        elif action == 3:
            assert ring.popleft() == model.pop(0)
        elif action == 4:
            ring.insert(middle, step)
            model.insert(middle, step)
        elif action == 5:
            del ring[middle], model[middle]
        else:
            ring.rotate(-middle)
            model = model[middle:] + model[:middle]
    assert list(ring) == model
    assert list(reversed(ring)) == model[::-1]


def test_bounded_deque_drops_from_the_far_end():
    ring = deque("abc", 3)
    ring.append("d")
    ring.extendleft("x")
    assert repr(ring) == "deque(['x', 'b', 'c'], maxlen=3)"
    assert list(deque("ab", 3) * 1000) == ["b", "a", "b"]
    assert not deque(range(5), 0)


def test_deque_change_during_iteration_is_reported():
    ring = deque("ab")
    with raises(RuntimeError, "deque mutated during iteration"):
        for item in ring:
            ring.append(item)


def test_ordered_dict_moves_keys_to_either_end():
    for size in (3, 40):
        ordered, model = OrderedDict.fromkeys(range(size)), list(range(size))
        for choice in numbers(300, 2 * size):
            key, last = divmod(choice, 2)
            ordered.move_to_end(key, last)
            model.remove(key)
            model.insert(size if last else 0, key)
        assert list(ordered) == model
        assert (ordered.popitem(last=False)[0], ordered.popitem()[0]) == (model[0], model[-1])


def test_order_counts_only_between_ordered_dicts():
    forward, backward = OrderedDict(a=1, b=2), OrderedDict(b=2, a=1)
    assert forward != backward
    assert forward == dict(backward)
    assert repr(forward) == "OrderedDict({'a': 1, 'b': 2})"
    with raises(RuntimeError, "OrderedDict mutated during iteration"):
        for key in forward:
            forward.move_to_end(key)


def test_defaultdict_calls_its_factory_for_subscripts_only():
    groups = defaultdict(list, a=[0])
    groups["b"].append(1)
    assert groups.get("c") is None
    assert repr(groups) == "defaultdict(<class 'list'>, {'a': [0], 'b': [1]})"
    with raises(KeyError):
        defaultdict()["a"]


def test_count_elements():
    counts = {"a": 0.5}
    _count_elements(counts, "abab")
    assert counts == {"a": 2.5, "b": 2}


def test_heap_gives_items_in_order():
    items = list(numbers(200, 50))
    heap = items[:100]
    heapify(heap)
    for item in items[100:]:
        heappush(heap, item)
    assert heappushpop(heap, -1) == -1
    assert [heappop(heap) for _ in items] == sorted(items)


def test_bisection_brackets_equal_items():
    items = [1, 2, 2, 3]
    assert (bisect_left(items, 2), bisect_right(items, 2), bisect_left(items, 4, key=lambda n: 2 * n)) == (1, 3, 1)
    insort_right(items, 2.0)
    assert type(items[3]) is float


def test_ordered_dict_changed_by_comparing_its_keys():
    class Key:
        comparisons = 0

        def __hash__(self):
            return 0

        def __eq__(self, other):
            Key.comparisons += 1
            if Key.comparisons == 2:
                left.move_to_end(1)
            return True

    left, right = (OrderedDict.fromkeys([Key(), 1, 2]) for _ in range(2))
    with raises(RuntimeError, "OrderedDict mutated during iteration"):
        left == right
