"""What compiled code does: order of evaluation, leaving blocks, patterns, folding and compile()'s options."""

from support import raises


def run(source, **options):
    names = {}
    exec(compile(source, "<test>", "exec", **options), names)
    return names


def constants(source):
    return compile(source, "<test>", "eval").co_consts


class Manager:
    def __init__(self, log, name):
        self.log, self.name = log, name

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.log.append(self.name)


def test_return_leaves_every_block_innermost_first():
    def function():
        for _ in range(2):
            with Manager(log, "outer"), Manager(log, "inner"):
                try:
                    raise KeyError
                except KeyError as error:
                    return len(log)
                finally:
                    log.append("finally")

    log = []
    assert function() == 0 and log == ["finally", "inner", "outer"]


def test_finally_can_cancel_a_return_or_an_exception():
    def function():
        for step in range(2):
            try:
                return 1 / step
            finally:
                continue
        return "end"

    assert function() == "end"


def test_except_star_splits_a_group_and_raises_the_rest():
    seen = []
    with raises(ExceptionGroup) as caught:
        try:
            raise ExceptionGroup("all", [KeyError(), TypeError(), OSError()])
        except* KeyError as part:
            seen += part.exceptions
        except* TypeError:
            pass
    assert [type(error) for error in (*seen, *caught.value.exceptions)] == [KeyError, OSError]


def test_operands_are_evaluated_once_and_in_order():
    def note(value):
        log.append(value)
        return value

    log, items = [], [0, 1]
    assert not note(1) < note(2) < note(0) < note(3)
    items[note(1)] += note(5)
    dict(*note([]), a=note("a"), **note({}), b=note("b"))
    assert log == [1, 2, 0, 1, 5, [], "a", {}, "b"] and items == [0, 6]


def test_swapping_stores_keeps_the_last_of_a_repeated_target():
    first, second = 1, 2
    first, second = second, first
    same, same = first, second
    assert (first, second, same) == (2, 1, 1)


def test_long_displays_and_calls():
    numbers = ", ".join(f"n + {i}" for i in range(40))
    pairs = ", ".join(f"{i}: n" for i in range(40))
    keywords = ", ".join(f"k{i}=n" for i in range(20))
    names = run(f"n = 0\nr = [{numbers}], ({numbers}), {{{pairs}, **{{}}}}, dict({keywords}), f'{'{n}' * 40}'")
    assert [len(part) for part in names["r"]] == [40, 40, 40, 20, 40] and names["r"][1][39] == 39


def test_long_jumps():
    assert run("n = 0\nwhile n < 150:\n if n % 2 == 0:\n" + "  n += 1\n" * 101 + " else: n += 1")["n"] == 203


def test_alternatives_may_bind_their_names_in_any_order():
    def function(subject):
        match subject:
            case [lead, ["x", a, b, c] | ["y", c, a, b] | {"a": a, "b": b, **c}, *_, tail] if lead:
                return lead, a, b, c, tail
            case complex(real=0.0) | None:
                return "other"

    assert function([1, ["x", 2, 3, 4], 0, 5]) == function([1, ["y", 4, 2, 3], 5]) == (1, 2, 3, 4, 5)
    assert function([1, {"b": 3, "a": 2, "z": 0}, 5]) == (1, 2, 3, {"z": 0}, 5)
    assert function([0, ["x", 2, 3, 4], 5]) is function([1, ["z"], 5]) is None
    assert function(2j) == function(None) == "other"


def test_constants_are_folded_unless_large_or_failing():
    assert constants("-(2 + 3) * 4, 'ab'[1]") == ((-20, "b"),)
    assert frozenset({1, 2}) in constants("x in {1, 2}")
    assert constants("1 / 0") == (1, 0) and constants("'a' * 5000") == ("a", 5000) and constants("2**200") == (2, 200)


def test_equal_constants_of_different_kinds_stay_apart():
    assert (
        repr(eval("[1, x, 1.0, True, 0.0, -0.0, (0,), (0.0,)]", {"x": 0}))
        == "[1, 0, 1.0, True, 0.0, -0.0, (0,), (0.0,)]"
    )


def test_percent_format_of_a_tuple():
    word = "é"
    assert "%s|%-3r|%4.2a|100%%" % (word, 1, word) == "é|1  |  '\\|100%"
    with raises(TypeError, "not all arguments converted"):
        "%s" % (word, word)  # noqa: F507


def test_docstrings_lose_their_indentation():
    assert run("def f():\n '''  a\n     b\n\n   c'''")["f"].__doc__ == "a\n  b\n\nc"
    assert run("def f(): 'a' + 'b'")["f"].__doc__ is None


def test_optimization_levels():
    source = "'doc'\ndebug = __debug__\ntry: assert False\nexcept AssertionError: failed = True"
    results = [run(source, optimize=level) for level in range(3)]
    assert [(names.get("__doc__"), names["debug"], "failed" in names) for names in results] == [
        ("doc", True, True),
        ("doc", False, False),
        (None, False, False),
    ]


def test_future_annotations_are_kept_as_text():
    assert run("from __future__ import annotations\nx: list[1 + 2]")["__annotations__"] == {"x": "list[1 + 2]"}


def test_top_level_await_makes_a_coroutine():
    class Ready:
        def __await__(self):
            return (yield "waiting")

    coroutine = eval(compile("await Ready() + 1", "<test>", "eval", flags=0x2000), {"Ready": Ready})
    assert coroutine.send(None) == "waiting"
    with raises(StopIteration, "3"):
        coroutine.send(2)


def test_a_docstring_is_dedented_by_its_lines_of_text():
    for written, kept in [("a\n      b\n    ", "a\nb\n"), ("a\n    ", "a\n    "), ("a\n   \n    b\n", "a\n\nb\n")]:
        names = {}
        exec(f"def f():\n {written!r}", names)
        assert names["f"].__doc__ == kept


def test_folded_defaults_come_after_the_code_of_their_function():
    def outer():
        def inner(a=1, b=2):
            pass

    assert outer.__code__.co_consts[1].co_name == "inner"
