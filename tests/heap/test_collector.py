"""What is reachable survives collections, however it was stored; what is not, dies."""

import gc
from _weakref import ref

from support import raises


class Node:
    def __init__(self, value=None):
        self.value = value


def churn():
    """Allocate enough to cause minor collections."""
    for _ in range(40):
        bytes(100_000)


def test_deleted_variable_dies_at_the_next_collection():
    node = Node()
    watcher = ref(node)
    del node
    gc.collect()
    assert watcher() is None


def test_cycle_dies():
    first = Node()
    first.value = Node(first)
    watcher = ref(first)
    del first
    gc.collect()
    assert watcher() is None


def test_young_objects_stored_in_old_containers_survive():
    small, large, table, members, holder = [None], [None] * 5000, dict.fromkeys(range(500)), set(), Node()
    gc.collect()
    small[0] = [1]
    large[0], large[2500], large[-1] = [2], [3], [4]
    table[499], table["new"] = [5], [6]
    members.add((7, len(small)))
    holder.value = [8]
    churn()
    assert (small[0], large[0], large[2500], large[-1]) == ([1], [2], [3], [4])
    assert (table[499], table["new"], members, holder.value) == ([5], [6], {(7, 1)}, [8])


def test_young_objects_moved_within_an_old_list_survive():
    items = [None] * 5000
    gc.collect()
    items[10] = ["moved"]
    items[0:0] = [0] * 300
    items.reverse()
    del items[:100]
    churn()
    assert items[-311] == ["moved"]


def test_items_of_a_list_that_only_native_code_holds_survive():
    assert tuple([[n] for n in range(50)]) == tuple([n] for n in range(50))


def test_popped_item_is_not_kept_by_its_list():
    items = [0, Node()]
    watcher = ref(items[1])
    del items[1]
    gc.collect()
    assert watcher() is None


def test_large_list_keeps_its_items_as_it_grows():
    items = []
    for number in range(20_000):
        items.append(number)
    assert sum(items) == 19_999 * 10_000


def test_reused_memory_is_zero():
    for size in (20, 3000, 20_000, 300_000):
        bytearray(b"\xff") * size
        gc.collect()
        assert bytes(size).count(0) == size


def test_absurd_size_is_a_memory_error():
    for count in (10**14, 2**61):
        with raises(MemoryError):
            [None] * count


def test_identities_of_live_objects_differ():
    nodes = [Node() for _ in range(200)]
    assert len({id(node) for node in nodes}) == 200


def test_referents_and_referrers():
    inner = [1]
    outer = [inner]
    assert gc.get_referents(outer) == [inner]
    assert any(referrer is outer for referrer in gc.get_referrers(inner))
    assert any(found is outer for found in gc.get_objects())


def test_callbacks_see_the_start_and_the_end():
    phases = []
    gc.callbacks.append(lambda phase, info: phases.append(phase))
    try:
        gc.collect()
    finally:
        gc.callbacks.pop()
    assert phases == ["start", "stop"]


def test_an_attribute_cache_keeps_no_class_or_method_alive():
    import weakref

    class Point:
        def __init__(self):
            self.x = 1

        def method(self):
            pass

    references = weakref.ref(Point.method), weakref.ref(Point)
    Point().method()
    del Point.method
    gc.collect()
    assert references[0]() is None
    del Point
    gc.collect()
    assert references[1]() is None


def test_referents_include_small_numbers():
    assert sorted(gc.get_referents([1, 3], (2,), {4: 5.5}, 6, "text")) == [1, 2, 3, 4, 5.5]
