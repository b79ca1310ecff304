"""__del__ and weak reference callbacks: when they run, in what order, and how often."""

import gc
import sys
from _weakref import getweakrefcount, getweakrefs, proxy, ref

from support import raises


class Plain:
    pass


class Logged:
    def __init__(self, log, name, inner=None):
        self.log, self.name, self.inner = log, name, inner

    def __del__(self):
        self.log.append(self.name)


def test_an_object_is_finalized_before_those_it_refers_to():
    log = []

    def build():
        Logged(log, "outer", Logged(log, "middle", Logged(log, "inner")))

    build()
    gc.collect()
    assert log == ["outer", "middle", "inner"]


def test_resurrected_object_is_whole_and_is_finalized_once():
    saved = []

    class Phoenix:
        def __del__(self):
            saved.append(self)

    def build():
        Phoenix().payload = ["feather"]

    build()
    gc.collect()
    assert saved[0].payload == ["feather"]
    assert gc.is_finalized(saved[0])
    saved.clear()
    gc.collect()
    assert saved == []


def test_references_to_a_cycle_are_cleared_before_its_finalizers_run():
    seen = []

    class Watching:
        def __del__(self):
            seen.append(self.watcher())

    def build():
        victim = Watching()
        victim.cycle, victim.watcher = victim, ref(victim)

    build()
    gc.collect()
    assert seen == [None]


def test_callbacks_run_newest_first_and_only_for_live_references():
    log = []
    target = Plain()
    kept = [ref(target, lambda _: log.append(1)), ref(target, lambda _: log.append(2))]
    ref(target, lambda _: log.append("dropped"))
    del target
    gc.collect()
    assert log == [2, 1]
    assert kept[0].__callback__ is None


def test_exception_in_a_finalizer_is_unraisable():
    class Failing:
        def __del__(self):
            raise KeyError("lost")

    caught = []
    previous, sys.unraisablehook = sys.unraisablehook, lambda event: caught.append(event.exc_type)
    try:
        Failing()
        gc.collect()
    finally:
        sys.unraisablehook = previous
    assert caught == [KeyError]


def test_plain_references_are_shared():
    target = Plain()
    with_callback, plain = ref(target, id), ref(target)
    assert ref(target) is plain
    assert getweakrefcount(target) == 2
    assert getweakrefs(target)[1] is with_callback


def test_many_references_die_independently():
    targets = [Plain() for _ in range(300)]
    references = [ref(target) for target in targets]
    del targets[::2]
    gc.collect()
    assert [reference() for reference in references[1::2]] == targets
    assert all(ref(target) is reference for target, reference in zip(targets, references[1::2], strict=True))
    assert sum(reference() is None for reference in references) >= 148


def test_dead_reference_keeps_its_hash():
    target = Plain()
    hashed, unhashed = ref(target), ref(target, id)
    expected = hash(hashed)
    del target
    gc.collect()
    assert hash(hashed) == expected
    with raises(TypeError, "weak object has gone away"):
        hash(unhashed)


def test_proxy_forwards_until_its_target_dies():
    class Items(list):
        pass

    target = Items([1, 2])
    stand_in = proxy(target)
    stand_in.append(3)
    assert (len(stand_in), stand_in[0], stand_in * 2, list(reversed(stand_in))) == (3, 1, [1, 2, 3] * 2, [3, 2, 1])
    del target
    gc.collect()
    with raises(ReferenceError, "no longer exists"):
        len(stand_in)


def test_unsuitable_target_is_refused():
    with raises(TypeError, "cannot create weak reference to 'list' object"):
        ref([])
