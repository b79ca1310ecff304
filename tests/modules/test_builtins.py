"""The built-in functions."""

from support import raises


def test_numbers_as_text():
    assert (bin(-5), oct(8), hex(2**64)) == ("-0b101", "0o10", "0x10000000000000000")
    assert (chr(0x1F600), ord("\U0001f600"), ord(b"\xff")) == ("\U0001f600", 0x1F600, 255)
    with raises(ValueError, "chr() arg not in range(0x110000)"):
        chr(-1)
    with raises(TypeError, "string of length 2 found"):
        ord("ab")


def test_min_and_max_give_the_first_of_equals():
    assert repr((min(1, 1.0), max(1.0, 1), max([[1], [2, 3]], key=len))) == "(1, 1.0, [2, 3])"
    assert min([], default=None) is None
    with raises(ValueError, "max() iterable argument is empty"):
        max([])
    with raises(TypeError, "Cannot specify a default for min()"):
        min(1, 2, default=3)


def test_sum_crosses_kinds_of_number():
    assert sum([2**62 - 1, 1, 2**62]) == 2**63
    assert sum([0.1] * 10) == 1.0
    assert sum([1e100, 1.0, -1e100]) == 1.0
    assert sum([1, True, 0.5, 1j]) == 2.5 + 1j
    assert sum([[1], [2]], []) == [1, 2]
    with raises(TypeError, "can't sum strings"):
        sum([], "")


def test_next_keeps_the_value_of_stop_iteration():
    def finish():
        return 7
        yield

    class Finished:
        def __next__(self):
            raise StopIteration(8)

    for iterator, value in (finish(), 7), (Finished(), 8), (iter(()), None):
        with raises(StopIteration) as caught:
            next(iterator)
        assert caught.value.value == value
    assert next(Finished(), 9) == 9


def test_anext_with_a_default():
    async def one():
        yield 1

    async def both():
        iterator = aiter(one())
        return [await anext(iterator, 2), await anext(iterator, 2)]

    with raises(StopIteration) as caught:
        both().send(None)
    assert caught.value.value == [1, 2]


def test_getattr_default_hides_only_attribute_errors():
    class Failing:
        def __getattr__(self, name):
            raise AttributeError if name == "absent" else KeyError

    assert getattr(Failing(), "absent", 1) == 1
    with raises(KeyError):
        hasattr(Failing(), "other")


def test_print_writes_piece_by_piece():
    class Recorder(list):
        write = list.append

    file = Recorder()
    print(1, "a", sep="-", end="!", file=file)
    assert file == ["1", "-", "a", "!"]
    with raises(TypeError, "sep must be None or a string, not int"):
        print(sep=1, file=file)


def test_eval_and_exec_namespaces():
    namespace = {"a": 1}
    assert eval(" \ta + b", namespace, {"b": 2}) == 3
    assert "__builtins__" in namespace
    exec("b = a", namespace)
    assert namespace["b"] == 1
    with raises(NameError, "'len'"):
        eval("len", {"__builtins__": {}})
    with raises(TypeError, "globals must be a dict"):
        eval("1", 1)


def test_exec_with_a_closure():
    result = 0

    def assign():
        nonlocal result
        result = 5

    exec(assign.__code__, {}, closure=assign.__closure__)
    assert result == 5
    with raises(TypeError, "requires a closure of exactly length 1"):
        exec(assign.__code__, {})


def test_compile_checks_its_arguments():
    with raises(ValueError, "compile() mode must be"):
        compile("1", "a", "run")
    with raises(ValueError, "unrecognised flags"):
        compile("1", "a", "eval", 1)
    assert eval(compile(b"__debug__", b"a", "eval", optimize=1)) is False


def test_class_statement_protocol():
    class Meta(type):
        @classmethod
        def __prepare__(cls, name, bases, *, extra):
            return {"extra": extra}

        def __new__(cls, name, bases, namespace, *, extra):
            return super().__new__(cls, name, bases, namespace)

    class Alias:
        def __mro_entries__(self, bases):
            return (int,)

    alias = Alias()

    class Made(alias, metaclass=Meta, extra=1):
        pass

    assert (Made.__bases__, Made.__orig_bases__, Made.extra) == ((int,), (alias,), 1)


def test_exit_is_there_without_site():
    assert repr(exit) == "Use exit() or Ctrl-D (i.e. EOF) to exit"
