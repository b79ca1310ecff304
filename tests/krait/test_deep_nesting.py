"""Whatever can wrap a value can be nested deeper than any stack, and every operation on it ends or raises."""

import collections
import contextvars
import functools
import gc
import itertools
import json
import marshal
import operator
import pickle
import sys
import threading
import types
import weakref

from support import run_python

# A recursion that doesn't check the stack overflows this one, even at 64 bytes a level.
STACK_SIZE, DEPTH = 1 << 20, 20_000


class Plain:
    def __init__(self, inner):
        self.inner = inner


class Forwarding:
    """Its special methods are native callables, so no Python frame counts the depth."""

    __slots__ = (
        "__call__", "__getitem__", "__repr__", "__hash__", "__eq__", "__len__", "__iter__", "__next__", "__index__",
        "__bool__", "__add__", "__get__", "__format__", "__float__", "__contains__", "__neg__", "__buffer__",
    )  # fmt: skip

    def __init__(self, inner):
        self.__call__ = self.__get__ = self.__buffer__ = inner
        self.__getitem__ = functools.partial(operator.getitem, inner)
        self.__eq__ = functools.partial(operator.eq, inner)


def cause(inner):
    error = ValueError()
    error.__cause__ = error.__context__ = inner
    return error


def wrapped_function(inner):
    def function():
        pass

    function.__wrapped__ = inner
    return function


def constant_of_code(inner, code=(lambda: 0).__code__):
    return code.replace(co_consts=(inner,))


def proxy(inner, kept=[]):
    kept.append(inner)
    return weakref.proxy(inner)


# Each is the innermost value, and what wraps it.
WRAPPERS = {
    "list": (0, lambda inner: [inner]),
    "tuple": (int, lambda inner: (inner,)),
    "dict": (0, lambda inner: {"key": inner}),
    "frozenset": (0, lambda inner: frozenset([inner])),
    "slice": (0, slice),
    "deque": (0, lambda inner: collections.deque([inner])),
    "ordered dict": (0, lambda inner: collections.OrderedDict(key=inner)),
    "default dict": (int, lambda inner: collections.defaultdict(int, key=inner)),
    "dict view": (0, lambda inner: {"key": inner}.items()),
    "mapping proxy": ({0: 0}, types.MappingProxyType),
    "namespace": (0, lambda inner: types.SimpleNamespace(key=inner)),
    "cell": (0, types.CellType),
    "instance": (0, Plain),
    "forwarding": (len, Forwarding),
    "exception": (0, ValueError),
    "key error": (0, KeyError),
    "os error": (0, lambda inner: OSError(1, inner)),
    "syntax error": (0, SyntaxError),
    "cause": (None, cause),
    "group": (ValueError(), lambda inner: ExceptionGroup("", [inner])),
    "generic alias": (int, lambda inner: types.GenericAlias(list, inner)),
    "alias origin": (list, lambda inner: types.GenericAlias(inner, int)),
    "bound method": (len, lambda inner: types.MethodType(inner, 0)),
    "bound self": (0, lambda inner: types.MethodType(len, inner)),
    "method wrapper": (len, lambda inner: inner.__call__),
    "static method": (len, staticmethod),
    "class method": (len, classmethod),
    "property": (len, property),
    "partial argument": (len, lambda inner: functools.partial(operator.call, inner)),
    "cache": (len, lambda inner: functools._lru_cache_wrapper(inner, 0, False, tuple)),
    "cmp_to_key": (0, functools.cmp_to_key(operator.eq)),
    "item getter": (0, operator.itemgetter),
    "method caller": (0, lambda inner: operator.methodcaller("name", inner)),
    "wrapped function": (len, wrapped_function),
    "code": (0, constant_of_code),
    "weak proxy": (Plain(0), lambda inner: proxy(functools.partial(operator.call, inner))),
    "context variable": (0, lambda inner: contextvars.ContextVar("name", default=inner)),
    "memory view": (b"abc", memoryview),
    "map": ("abc", lambda inner: map(id, inner)),
    "filter": ("abc", lambda inner: filter(None, inner)),
    "zip": ("abc", zip),
    "enumerate": ("abc", enumerate),
    "callable iterator": (iter("abc"), lambda inner: iter(inner.__next__, 0)),
    "generator": ("abc", lambda inner: (item for item in inner)),
    "chain": ("abc", itertools.chain),
    "chain of": ("abc", itertools.chain.from_iterable),
    "islice": ("abc", lambda inner: itertools.islice(inner, 3)),
    "cycle": ("abc", itertools.cycle),
    "accumulate": ("abc", itertools.accumulate),
    "starmap": ("abc", lambda inner: itertools.starmap(str, inner)),
    "takewhile": ("abc", lambda inner: itertools.takewhile(bool, inner)),
    "dropwhile": ("abc", lambda inner: itertools.dropwhile(callable, inner)),
    "filterfalse": ("abc", lambda inner: itertools.filterfalse(callable, inner)),
    "compress": ("abc", lambda inner: itertools.compress(inner, "abc")),
    "groupby": ("abc", itertools.groupby),
    "pairwise": ("abc", itertools.pairwise),
    "batched": ("abc", lambda inner: itertools.batched(inner, 1)),
    "zip_longest": ("abc", itertools.zip_longest),
    "tee": ("abc", lambda inner: itertools.tee(itertools.chain(inner), 1)[0]),
    "repeat": (0, itertools.repeat),
}


def catch(kinds):
    try:
        raise KeyError
    except kinds:
        pass


def catch_star(error):
    try:
        raise error
    except* KeyError:
        pass


def as_attribute(value):
    class Holder:
        name = value

    return Holder().name


OPERATIONS = {
    "repr": lambda a, b: repr(a),
    "str": lambda a, b: str(a),
    "format": lambda a, b: f"{a}",
    "hash": lambda a, b: hash(a),
    "==": operator.eq,
    "<": operator.lt,
    "|": operator.or_,
    "len": lambda a, b: len(a),
    "truth": lambda a, b: bool(a),
    "in": lambda a, b: 0 in a if not hasattr(a, "__next__") else None,
    "call": lambda a, b: a(),
    "item": lambda a, b: a[0],
    "attribute": lambda a, b: a.missing,
    "name": lambda a, b: (a.__name__, a.__doc__),
    "abstract": lambda a, b: a.__isabstractmethod__,
    "parameters": lambda a, b: a.__parameters__,
    "descriptor": lambda a, b: as_attribute(a),
    "dir": lambda a, b: dir(a),
    "next": lambda a, b: next(iter(a)),
    "length hint": lambda a, b: operator.length_hint(a),
    "reversed": lambda a, b: reversed(a),
    "buffer": lambda a, b: memoryview(a),
    "isinstance": lambda a, b: isinstance(0, a),
    "issubclass": lambda a, b: issubclass(int, a),
    "startswith": lambda a, b: "".startswith(a),
    "except": lambda a, b: catch(a),
    "except*": lambda a, b: catch_star(a),
    "split": lambda a, b: a.split(KeyError),
    "stream": lambda a, b: (a.closed, a.tell(), a.close()),
    "constant": lambda a, b: hash(constant_of_code(a)),
    "marshal": lambda a, b: marshal.dumps(a),
    "pickle": lambda a, b: pickle.dumps(a),
    "json": lambda a, b: json.dumps(a),
}


def nest(value, wrap):
    for _ in range(DEPTH):
        value = wrap(value)
    return value


def attempt(action, *arguments):
    try:
        return action(*arguments)
    except Exception:
        return None


def survive(name):
    first, second = (attempt(nest, *WRAPPERS[name]) for _ in range(2))
    for operation in OPERATIONS.values():
        attempt(operation, first, second)


def test_every_operation_on_every_nesting():
    status, output, errors = run_python("-W", "ignore", __file__, environment={"PYTHONPATH": sys.path[0]})
    assert (status, output.splitlines()) == (0, list(WRAPPERS)), f"status {status} after {output[-40:]}{errors}"


def test_ordering_reads_the_innermost_items_once():
    class Leaf:
        asked = 0

        def __eq__(self, other):
            Leaf.asked += 1
            return False

        def __lt__(self, other):
            return True

    left, right = Leaf(), Leaf()
    for _ in range(50):
        left, right = [(left,)], [(right,)]
    assert left < right and Leaf.asked == 1


def survive_all():
    for name in WRAPPERS:
        survive(name)
        print(name, flush=True)
    gc.collect()


if __name__ == "__main__":
    sys.unraisablehook = id
    threading.stack_size(STACK_SIZE)
    threading.Thread(target=survive_all).start()
