"""Context variables."""

from _contextvars import Context, ContextVar, Token, copy_context

from support import raises


def test_defaults():
    assert (ContextVar("v", default=1).get(), ContextVar("v", default=1).get(2)) == (1, 2)
    with raises(LookupError):
        ContextVar("v").get()


def test_token_undoes_one_set_once():
    variable = ContextVar("v")
    first, second = variable.set(1), variable.set(2)
    assert (first.old_value, second.old_value) == (Token.MISSING, 1)
    with raises(ValueError, "different Context"):
        Context().run(variable.reset, first)
    variable.reset(first)
    assert variable not in copy_context()
    with raises(RuntimeError, "already been used"):
        variable.reset(first)


def test_copies_are_independent():
    variables = [ContextVar(str(number)) for number in range(80)]
    context, copies = Context(), []
    for number, variable in enumerate(variables):
        context.run(variable.set, number)
        copies.append(context.copy())
    assert [len(copy) for copy in copies] == list(range(1, 81))
    assert dict(copies[70].items()) == dict(zip(variables, range(71)))
    assert copies[-1] == context != copies[0]


def test_context_is_left_when_the_call_raises():
    context = Context()
    with raises(RuntimeError, "already entered"):
        context.run(context.run, print)
    assert context.run(dict, a=1) == {"a": 1}
