/* Helpers for the match statement. A failed match gives None. */
#include "interp/helpers.h"

#include "object/set.h"

void helper_length(Vm *vm, const Operands *at)
{
    at->out[0] = int_from_uint64(vm, value_len(vm, at->in[0]));
}

void helper_is_mapping(Vm *vm, const Operands *at)
{
    at->out[0] = bool_value(type_of(vm, at->in[0])->flags & TYPE_MATCHES_MAPPING);
}

void helper_is_sequence(Vm *vm, const Operands *at)
{
    at->out[0] = bool_value(type_of(vm, at->in[0])->flags & TYPE_MATCHES_SEQUENCE);
}

/* By get(), so that __missing__ adds nothing to the subject. */
static Value matched_value(Vm *vm, Value mapping, Value key)
{
    if (is_exact_dict(mapping))
        return dict_get(vm, as_dict(mapping), key);

    Value absent = to_value(object_new(vm, CORE_TYPE(vm, OBJECT)));
    Value value = call_method(vm, mapping, NAME("get"), ARGS(key, absent));
    return value == absent ? EMPTY : value;
}

void helper_match_keys(Vm *vm, const Operands *at)
{
    if (!is_exact_tuple(at->in[1]))
        raise_bad_operand(vm, "a tuple", at->in[1]);

    const Tuple *keys = as_tuple(at->in[1]);
    Tuple *values = tuple_new(vm, keys->len);
    Set *seen = set_new(vm, EMPTY);

    at->out[0] = NONE;
    for (size_t i = 0; i < keys->len; i++) {
        set_add(vm, seen, keys->items[i]);
        if (set_len(seen) == i)
            raise_error(vm, EXC_ValueError, "mapping pattern checks duplicate key (%R)", keys->items[i]);

        Value value = matched_value(vm, at->in[0], keys->items[i]);
        if (!value)
            return;
        tuple_set(vm, values, i, value);
    }
    at->out[0] = to_value(values);
}

/* The attributes that `count` positional patterns stand for, or NULL if the one pattern is for the subject itself. */
static const Tuple *positional_names(Vm *vm, Type *class, size_t count)
{
    Value names = get_attr_optional(vm, to_value(class), NAME("__match_args__"));

    if (names && !is_exact_tuple(names))
        raise_error(vm, EXC_TypeError, "%N.__match_args__ must be a tuple (got %T)", class, names);

    size_t allowed = names ? as_tuple(names)->len : !!(class->flags & TYPE_MATCHES_SELF);
    if (count > allowed)
        raise_error(vm, EXC_TypeError, "%N() accepts %zu positional sub-pattern%s (%zu given)", class, allowed,
                    allowed == 1 ? "" : "s", count);
    return (const Tuple *)names;
}

static Value match_attributes(Vm *vm, Value subject, Type *class, size_t count, const Tuple *keywords)
{
    const Tuple *positional = count ? positional_names(vm, class, count) : NULL;
    Tuple *values = tuple_new(vm, count + keywords->len), *seen = tuple_new(vm, values->len);

    if (count && !positional)
        tuple_set(vm, values, 0, subject);
    for (size_t i = count && !positional; i < values->len; i++) {
        Value name = i < count ? positional->items[i] : keywords->items[i - count];

        if (!is_exact_str(name))
            raise_error(vm, EXC_TypeError, "__match_args__ elements must be strings (got %T)", name);
        tuple_set(vm, seen, i, to_value(attribute_name(vm, name)));
        for (size_t j = 0; j < i; j++) {
            if (seen->items[j] == seen->items[i])
                raise_error(vm, EXC_TypeError, "%N() got multiple sub-patterns for attribute %R", class, name);
        }

        Value value = get_attr_optional(vm, subject, as_str(seen->items[i]));
        if (!value)
            return NONE;
        tuple_set(vm, values, i, value);
    }
    return to_value(values);
}

/* The inputs are the subject, the class and the keywords. */
void helper_match_class(Vm *vm, const Operands *at)
{
    if (!is_exact_tuple(at->in[2]))
        raise_bad_operand(vm, "a tuple", at->in[2]);
    if (!is_type(at->in[1]))
        raise_error(vm, EXC_TypeError, "called match pattern must be a class");
    at->out[0] =
        is_instance(vm, at->in[0], at->in[1])
            ? match_attributes(vm, at->in[0], as_type(at->in[1]), as_small_int(at->operand), as_tuple(at->in[2]))
            : NONE;
}
