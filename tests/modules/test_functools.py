"""_functools, _operator and _abc."""

import _operator as operator
from _functools import _lru_cache_wrapper, cmp_to_key, partial, reduce
from abc import ABC, abstractmethod

from support import raises


def echo(*args, **keywords):
    return args, keywords


def cached(function, limit, typed=False):
    return _lru_cache_wrapper(function, limit, typed, lambda *figures: figures)


def test_partial_merges_arguments():
    outer = partial(partial(echo, 1, a=1), 2, b=2)
    assert outer.func is echo
    assert outer(3, a=4) == ((1, 2, 3), {"a": 4, "b": 2})
    assert partial(echo, 1, 2)(3, a=4) == ((1, 2, 3), {"a": 4})


def test_reduce_and_cmp_to_key():
    assert reduce(operator.sub, [1, 2], 10) == 7
    with raises(TypeError, "empty iterable with no initial value"):
        reduce(echo, [])
    assert sorted([1, 3, 2], key=cmp_to_key(lambda a, b: b - a)) == [3, 2, 1]


def test_cache_drops_the_least_recently_used():
    calls = []
    function = cached(calls.append, 2)
    for key in "abacab":
        function(key)
    assert calls == list("abcb") and function.cache_info() == (2, 4, 2, 2)


def test_cache_tells_calls_apart():
    function = cached(echo, None, typed=True)
    for _ in range(2):
        assert [function(1, 2), function(1, b=2), function(1, c=2)] == [echo(1, 2), echo(1, b=2), echo(1, c=2)]
        assert type(function(1.0, 2)[0][0]) is float
    assert function.cache_info() == (4, 4, None, 4)


def test_cache_cleared_by_a_key():
    class Key:
        def __hash__(self):
            return 1

        def __eq__(self, other):
            function.cache_clear()
            return True

    function = cached(id, 4)
    first, second = Key(), Key()
    function(first)
    function(second)
    assert function.cache_info()[3] <= 1


def test_recursive_cache():
    fibonacci = cached(lambda n: n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2), 3)
    assert fibonacci(40) == 102334155


def test_getters():
    assert operator.itemgetter(-1, 0)((1, 2, 3)) == (3, 1)
    assert operator.attrgetter("real.imag", "imag")(2j) == (0.0, 2.0)
    caller = operator.methodcaller("split", ",", maxsplit=1)
    assert caller("a,b,c") == ["a", "b,c"]
    assert repr(caller) == "operator.methodcaller('split', ',', maxsplit=1)"


def test_compare_digest():
    assert operator._compare_digest(b"ab", bytearray(b"ab"))
    assert not operator._compare_digest("ab", "abc")


def test_abstract_class_needs_its_methods():
    class Shape(ABC):
        @abstractmethod
        def area(self): ...

    with raises(TypeError, "without an implementation for abstract method 'area'"):
        type("Blob", (Shape,), {})()


def test_registration_overrules_a_remembered_refusal():
    class Base(ABC): ...

    class Middle(Base): ...

    assert not isinstance(True, Base)
    Middle.register(int)
    assert isinstance(True, Base)
    with raises(RuntimeError, "inheritance cycle"):
        Middle.register(Base)
