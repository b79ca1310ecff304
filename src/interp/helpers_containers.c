/* Helpers that build and change containers and strings. */
#include "interp/helpers.h"

#include "object/set.h"
#include "object/slice.h"

static Value require_kind(Vm *vm, Value value, Kind kind, const char *expected)
{
    if (!has_exact_kind(value, kind))
        raise_bad_operand(vm, expected, value);
    return value;
}

void helper_delete_item(Vm *vm, const Operands *at)
{
    set_item(vm, at->in[0], at->in[1], EMPTY);
}

void helper_set_slice(Vm *vm, const Operands *at)
{
    set_item(vm, at->in[1], to_value(slice_new(vm, at->in[2], at->in[3], NONE)), at->in[0]);
}

void helper_build_slice(Vm *vm, const Operands *at)
{
    at->out[0] = to_value(slice_new(vm, at->in[0], at->in[1], at->count == 3 ? at->in[2] : NONE));
}

void helper_build_set(Vm *vm, const Operands *at)
{
    Set *set = set_new(vm, EMPTY);

    for (size_t i = 0; i < at->count; i++)
        set_add(vm, set, at->in[i]);
    at->out[0] = to_value(set);
}

void helper_build_dict(Vm *vm, const Operands *at)
{
    Dict *dict = at->count ? dict_new_sized(vm, at->count / 2) : dict_new(vm);

    for (size_t i = 0; i < at->count; i += 2)
        dict_set(vm, dict, at->in[i], at->in[i + 1]);
    at->out[0] = to_value(dict);
}

void helper_build_keyed_dict(Vm *vm, const Operands *at)
{
    const Tuple *keys = as_tuple(require_kind(vm, at->in[at->count - 1], KIND_TUPLE, "a tuple"));

    if (keys->len != at->count - 1)
        raise_bad_operand(vm, "a key for each value", to_value(keys));

    Dict *dict = dict_new_sized(vm, keys->len);
    for (size_t i = 0; i < keys->len; i++)
        dict_set(vm, dict, keys->items[i], at->in[i]);
    at->out[0] = to_value(dict);
}

void helper_build_string(Vm *vm, const Operands *at)
{
    at->out[0] = to_value(str_join(vm, NULL, at->in, at->count));
}

void helper_format(Vm *vm, const Operands *at)
{
    if (at->count == 2 && !is_str(at->in[1]))
        raise_bad_operand(vm, "a str", at->in[1]);
    if (at->count == 1 && is_exact_str(at->in[0]))
        at->out[0] = at->in[0];
    else
        at->out[0] = to_value(value_format(vm, at->in[0], at->count == 2 ? as_str(at->in[1]) : NULL));
}

void helper_convert(Vm *vm, const Operands *at)
{
    static Str *(*const conversions[])(Vm *, Value) = {NULL, value_str, value_repr, value_ascii};
    at->out[0] = to_value(conversions[as_small_int(at->operand)](vm, at->in[0]));
}

void helper_list_extend(Vm *vm, const Operands *at)
{
    List *list = as_list(require_kind(vm, at->in[0], KIND_LIST, "a list"));

    if (!is_iterable(vm, at->in[1]))
        raise_error(vm, EXC_TypeError, "Value after * must be an iterable, not %T", at->in[1]);
    list_extend(vm, list, at->in[1]);
}

void helper_set_add(Vm *vm, const Operands *at)
{
    set_add(vm, (Set *)require_kind(vm, at->in[0], KIND_SET, "a set"), at->in[1]);
}

void helper_set_update(Vm *vm, const Operands *at)
{
    set_update(vm, (Set *)require_kind(vm, at->in[0], KIND_SET, "a set"), at->in[1]);
}

void helper_dict_add(Vm *vm, const Operands *at)
{
    dict_set(vm, as_dict(require_kind(vm, at->in[0], KIND_DICT, "a dict")), at->in[1], at->in[2]);
}

bool has_keys(Vm *vm, Value value)
{
    return is_dict(value) || get_attr_optional(vm, value, NAME("keys"));
}

void helper_dict_update(Vm *vm, const Operands *at)
{
    Dict *dict = as_dict(require_kind(vm, at->in[0], KIND_DICT, "a dict"));

    if (!has_keys(vm, at->in[1]))
        raise_error(vm, EXC_TypeError, "'%T' object is not a mapping", at->in[1]);
    dict_merge(vm, dict, at->in[1], false);
}

/* The inputs are the callable, the keywords so far, and the operand of **. */
void helper_merge_keywords(Vm *vm, const Operands *at)
{
    Dict *keywords = as_dict(require_kind(vm, at->in[1], KIND_DICT, "a dict"));
    merge_keywords(vm, at->in[0], keywords, at->in[2]);
}

/* The first target's value ends on top of the stack. */
void helper_unpack_starred(Vm *vm, const Operands *at)
{
    size_t before = as_small_int(at->operand) & 0xff, after = as_small_int(at->operand) >> 8, last = before + after;
    const Value *items = unpack_iterable(vm, at->in[0], before, (ptrdiff_t)after);

    for (size_t i = 0; i <= last; i++)
        at->out[last - i] = items[i];
}
