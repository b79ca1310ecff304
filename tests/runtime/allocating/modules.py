import _collections
import _contextvars
import _functools
import _struct
import _weakref
import itertools
import keyword
import marshal
import zlib

queue = _collections.deque(itertools.chain("ab", itertools.islice(itertools.count(), 40)))
ordered = _collections.OrderedDict(zip(queue, queue))
ordered.move_to_end("a")
cached = _functools._lru_cache_wrapper(str, 2, False, tuple)
variable = _contextvars.ContextVar("name")
variable.set([cached(i) for i in range(4)])
assert next(iter(ordered)) == "b" and variable.get()[3] == "3" and keyword.iskeyword("if")
assert _struct.unpack("<2i", zlib.decompress(zlib.compress(_struct.pack("<2i", 1, 2)))) == (1, 2)
assert marshal.loads(marshal.dumps([1.5, "a", {2: None}])) == [1.5, "a", {2: None}]
assert _weakref.ref(queue, id)() is queue
