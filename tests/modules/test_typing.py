"""Type parameters and type aliases, as far as they go without the typing module."""

from _typing import NoDefault, ParamSpec, TypeAliasType, TypeVar, TypeVarTuple

from support import raises


def test_parameters_show_their_variance():
    shown = [TypeVar("T"), TypeVar("T", covariant=True), ParamSpec("P", contravariant=True), TypeVarTuple("Ts")]
    assert repr(shown) == "[~T, +T, -P, Ts]"
    assert repr(ParamSpec("P").kwargs) == "P.kwargs"


def test_parameter_belongs_to_the_module_that_made_it():
    assert TypeVar("T").__module__ == __name__


def test_contradictory_options_are_refused():
    with raises(ValueError, "Bivariant"):
        TypeVar("T", covariant=True, contravariant=True)
    with raises(TypeError, "A single constraint is not allowed"):
        TypeVar("T", int)


def test_none_is_a_default():
    assert TypeVar("T").__default__ is NoDefault
    assert TypeVar("T", default=None).has_default()


def test_bounds_and_defaults_are_evaluated_late_and_once():
    calls = []

    def note(value):
        calls.append(value)
        return value

    def function[T: note(int) = note(bool)]():
        pass

    (parameter,) = function.__type_params__
    assert calls == []
    assert (parameter.__bound__, parameter.__bound__, parameter.__default__) == (int, int, bool)
    assert calls == [int, bool]


def test_alias_may_refer_to_itself():
    type Tree[T] = list[T] | Tree[T]
    type Chain = list[Chain]
    assert Chain.__value__ == list[Chain]
    assert (repr(Tree[int]), Tree.__module__) == ("Tree[int]", __name__)


def test_only_a_generic_alias_takes_arguments():
    with raises(TypeError, "Only generic type aliases are subscriptable"):
        TypeAliasType("Number", int)[int]


def test_parameters_are_collected_in_order_and_counted():
    first, second = TypeVar("first"), TypeVar("second")
    alias = dict[second, list[first] | set[second]]
    assert alias.__parameters__ == (second, first)
    with raises(TypeError, "Too many arguments"):
        alias[int, int, int]
