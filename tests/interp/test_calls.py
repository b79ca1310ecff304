"""Every form of argument passing, each run more than once so that the call site's cache takes part."""

import sys

from support import raises


def test_each_number_of_positional_arguments():
    def collect(a=0, b=0, c=0, d=0, e=0, f=0):
        return a, b, c, d, e, f

    for _ in range(3):
        assert collect() == (0, 0, 0, 0, 0, 0)
        assert collect(1, 2) == (1, 2, 0, 0, 0, 0)
        assert collect(1, 2, 3, 4) == (1, 2, 3, 4, 0, 0)
        assert collect(1, 2, 3, 4, 5, 6) == (1, 2, 3, 4, 5, 6)


def test_one_keyword_site_serves_different_functions():
    def first(a, b=2, *, c=3):
        return a, b, c

    def second(c, a, b=5):
        return a, b, c

    def rest(**named):
        return named

    results = [function(a=1, c=9) for function in (first, first, second, second, rest, first)]
    assert results == [(1, 2, 9)] * 2 + [(1, 5, 9)] * 2 + [{"a": 1, "c": 9}, (1, 2, 9)]


def test_cached_keyword_binding_sees_new_defaults():
    def function(a, b=1, *, c=2):
        return a, b, c

    def call():
        return function(a=0)

    assert call() == call() == (0, 1, 2)
    function.__defaults__ = (7,)
    function.__kwdefaults__["c"] = 8
    assert call() == (0, 7, 8)
    function.__defaults__ = None
    with raises(TypeError, "missing 1 required positional argument: 'b'"):
        call()


def test_unpacked_arguments():
    def function(*positional, **named):
        return positional, named

    assert function(1, *[2, 3], *"a", x=1, **{"y": 2}) == ((1, 2, 3, "a"), {"x": 1, "y": 2})
    with raises(TypeError, "function() got multiple values for keyword argument 'x'"):
        function(x=1, **{"x": 2})
    with raises(TypeError, "function() argument after * must be an iterable, not int"):
        function(*1)
    with raises(TypeError, "keywords must be strings"):
        function(**{1: 2})


def test_assigning_code_changes_what_a_warm_site_calls():
    def function():
        return 1

    def call():
        return function()

    assert call() == call() == 1
    function.__code__ = (lambda: 2).__code__
    assert call() == 2


def test_init_must_return_none_and_leaves_the_target_alone():
    class Wrong:
        def __init__(self, result):
            return result

    target = "before"
    for _ in range(3):
        with raises(TypeError, "__init__() should return None, not 'int'"):
            target = Wrong(1)
    assert target == "before"


def test_argument_is_read_before_a_later_argument_rebinds_it():
    def pair(a, b):
        return a, b

    value = 1
    assert pair(value, (value := 2)) == (1, 2)


def test_runaway_recursion_raises_and_leaves_the_depth_as_it_was():
    def depth():
        try:
            return 1 + depth()
        except RecursionError:
            return 1

    assert sys.getrecursionlimit() // 2 < depth() == depth()


def test_operator_method_that_declines_passes_to_the_other_operand():
    class Left:
        def __add__(self, other):
            return NotImplemented

    class Right:
        def __radd__(self, other):
            return "reflected"

    assert Left() + Right() == "reflected"
    with raises(TypeError, "unsupported operand type(s) for +: 'Left' and 'int'"):
        Left() + 1
    with raises(TypeError, "unsupported operand type(s) for +=: 'Left' and 'Left'"):
        left = Left()
        left += left


def test_closures_share_their_cells():
    def counter():
        count = 0

        def step():
            nonlocal count
            count += 1

        return step, lambda: count

    step, read = counter()
    step()
    step()
    assert (read(), counter()[1]()) == (2, 0)


def test_names_of_builtins_that_have_instructions_may_mean_anything():
    namespace = {"len": lambda x: "len", "type": lambda x: "type", "isinstance": lambda x, y: "isinstance"}
    exec("def f(x): return len(x), type(x), isinstance(x, list), x.append(1)", namespace)

    class Log(list):
        def append(self, item):
            return "append"

    assert namespace["f"](Log()) == ("len", "type", "isinstance", "append")
    for name in "len", "type", "isinstance":
        del namespace[name]
    items = [0]
    assert namespace["f"](items) == (1, list, True, None) and items == [0, 1]


def test_construction_follows_changes_to_the_class_and_its_metaclass():
    class Meta(type):
        pass

    class Base(metaclass=Meta):
        def __init__(self, x):
            self.x = x

    class Point(Base):
        pass

    def make():
        return Point(1)

    assert [make().x for _ in range(3)] == [1, 1, 1]
    Base.__init__ = lambda self, x: setattr(self, "x", -x)
    assert [make().x for _ in range(3)] == [-1, -1, -1]
    Point.__abstractmethods__ = frozenset(["area"])
    with raises(TypeError, "abstract"):
        make()
    Point.__abstractmethods__ = frozenset()
    assert make().x == make().x == -1
    Meta.__call__ = lambda cls, x: "called"
    assert make() == "called"


def test_forwarded_keywords_are_copied_and_may_be_any_mapping():
    def callee(**keywords):
        keywords["added"] = True
        return keywords

    def forward(keywords):
        return callee(**keywords)

    class Mapping:
        def keys(self):
            return ["a"]

        def __getitem__(self, key):
            return 1

    given = {"a": 1}
    assert forward(given) == forward(Mapping()) == {"a": 1, "added": True} and given == {"a": 1}
    with raises(TypeError, "argument after ** must be a mapping, not int"):
        forward(1)
