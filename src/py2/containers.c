/* How 2.7's list, tuple, dict, set and xrange differ from the core's. */
#include "object/dict.h"
#include "object/set.h"
#include "object/slice.h"
#include "object/type/private.h"
#include "object/type/slots.h"
#include "py2/adapt.h"
#include "py2/numbers/numbers.h"
#include "py2/sequences.h"

/* ---- list ---- */

static Value list_method_sort(Vm *vm, Value self, const Arg *arg)
{
    list_sort_with_cmp(vm, as_list(self), arg);
    return NONE;
}

static const Method list_methods[] = {
    {"sort(cmp = None, key = None, reverse: int = 0)", list_method_sort,
     "Sort in place; equal items keep their order."},
    {"__setslice__(i: bound, j: bound, items, /)", native_set_slice, "Do self[i:j] = items."},
    {"__delslice__(i: bound, j: bound, /)", native_delete_slice, "Do del self[i:j]."},
    GET_SLICE_METHOD,
    {0},
};

/* ---- dict ---- */

#define DICT_PART(part)                                                           \
    static Value dict_view_##part(Vm *vm, Value self, const Arg *arg)             \
    {                                                                             \
        return core_method(dict_spec.methods, #part)->function(vm, self, arg);    \
    }                                                                             \
    static Value dict_iter_##part(Vm *vm, Value self, const Arg *arg)             \
    {                                                                             \
        return get_iter(vm, dict_view_##part(vm, self, arg));                     \
    }                                                                             \
    static Value dict_list_##part(Vm *vm, Value self, const Arg *arg)             \
    {                                                                             \
        return to_value(list_from_iterable(vm, dict_view_##part(vm, self, arg))); \
    }                                                                             \
    static Value proxy_iter_##part(Vm *vm, Value self, const Arg *arg)            \
    {                                                                             \
        return get_iter(vm, call_method(vm, self, NAME(#part), NO_ARGS));         \
    }

DICT_PART(keys)
DICT_PART(values)
DICT_PART(items)

static Value dict_has_key(Vm *vm, Value self, const Arg *arg)
{
    return bool_value(dict_get(vm, as_dict(self), arg[0].value));
}

static Value proxy_has_key(Vm *vm, Value self, const Arg *arg)
{
    return bool_value(value_contains(vm, self, arg[0].value));
}

static const Method dict_methods[] = {
    {"has_key(key, /)", dict_has_key, "Return key in self."},
    {"keys()", dict_list_keys, "A list of the keys."},
    {"values()", dict_list_values, "A list of the values."},
    {"items()", dict_list_items, "A list of the (key, value) pairs."},
    {"iterkeys()", dict_iter_keys, "An iterator over the keys."},
    {"itervalues()", dict_iter_values, "An iterator over the values."},
    {"iteritems()", dict_iter_items, "An iterator over the (key, value) pairs."},
    {"viewkeys()", dict_view_keys, "A live, set-like view of the keys."},
    {"viewvalues()", dict_view_values, "A live view of the values."},
    {"viewitems()", dict_view_items, "A live, set-like view of the (key, value) pairs."},
    CMP_METHOD,
    {0},
};

static const Method proxy_methods[] = {
    {"has_key(key, /)", proxy_has_key, "Return key in self."},
    {"iterkeys()", proxy_iter_keys, "An iterator over the keys."},
    {"itervalues()", proxy_iter_values, "An iterator over the values."},
    {"iteritems()", proxy_iter_items, "An iterator over the (key, value) pairs."},
    {0},
};

/* ---- set ---- */

static Value write_set(Vm *vm, Value self)
{
    return to_value(str_format(vm, "%T(%R)", self, to_value(list_from_iterable(vm, self))));
}

static Value set_repr(Vm *vm, Value self)
{
    return repr_guarded(vm, self, write_set, str_text(vm, str_format(vm, "%T(...)", self)));
}

/* What is made from an instance of a subclass is one too. */
static Value in_class_of(Vm *vm, Value model, Value result)
{
    Type *class = type_of(vm, model);

    if (!is_any_set(result) || !(class->flags & TYPE_IS_CLASS))
        return result;

    Set *instance = (Set *)native_call(vm, type_native_base(class)->creator, to_value(class), ARGS(result));
    if (has_kind(model, KIND_SET))
        set_update(vm, instance, result);
    return to_value(instance);
}

static const TypeSpec *set_spec_of(Value set)
{
    return has_kind(set, KIND_SET) ? &set_spec : &frozenset_spec;
}

#define SET_OPERATOR(OP)                                                                   \
    static Value set_##OP(Vm *vm, Value left, Value right)                                 \
    {                                                                                      \
        return in_class_of(vm, left, set_spec.slots.binary[BINARY_##OP](vm, left, right)); \
    }

SET_OPERATOR(AND)
SET_OPERATOR(OR)
SET_OPERATOR(SUBTRACT)
SET_OPERATOR(XOR)

#define SET_METHOD(name)                                                                          \
    static Value set_method_##name(Vm *vm, Value self, const Arg *arg)                            \
    {                                                                                             \
        return in_class_of(vm, self, core_call(vm, set_spec_of(self), #name, self, arg[0].rest)); \
    }

SET_METHOD(copy)
SET_METHOD(union)
SET_METHOD(intersection)
SET_METHOD(difference)
SET_METHOD(symmetric_difference)

static Value set_cmp(Vm *vm, Value self, const Arg *arg)
{
    raise_error(vm, EXC_TypeError, "cannot compare sets using cmp()");
}

static const Method set_methods[] = {
    {"copy(*nothing)", set_method_copy, "A set of the same keys."},
    {"union(*others)", set_method_union, "The keys that are in any of the sets."},
    {"intersection(*others)", set_method_intersection, "The keys that are in all of the sets."},
    {"difference(*others)", set_method_difference, "The keys that are in none of the others."},
    {"symmetric_difference(*other)", set_method_symmetric_difference, "The keys that are in just one of the two."},
    {"__cmp__(value, /)", set_cmp, "Sets have no total order: TypeError."},
    {0},
};

#define SET_SLOTS     \
    .repr = set_repr, \
    .binary = {[BINARY_AND] = set_AND, [BINARY_OR] = set_OR, [BINARY_SUBTRACT] = set_SUBTRACT, [BINARY_XOR] = set_XOR}

/* ---- xrange ---- */

static Value xrange_bound(Vm *vm, Value bound)
{
    int64_t number;

    if (is_float(bound))
        raise_error(vm, EXC_TypeError, "integer argument expected, got float");
    if (!is_int(bound) && !is_number(vm, bound))
        raise_error(vm, EXC_TypeError, "an integer is required");
    if (!int_to_int64(is_int(bound) ? bound : number_as_integer(vm, bound), &number))
        raise_error(vm, EXC_OverflowError, "Python int too large to convert to C long");
    return int_from_int64(vm, number);
}

static Value xrange_create(Vm *vm, Value class, const Arg *arg)
{
    Value start = arg[1].value ? xrange_bound(vm, arg[0].value) : small_int(0);
    Value stop = xrange_bound(vm, arg[arg[1].value != EMPTY].value), step = xrange_bound(vm, arg[2].value);
    int64_t length;

    if (step == small_int(0))
        raise_error(vm, EXC_ValueError, "xrange() arg 3 must not be zero");

    Range *range = range_new(vm, start, stop, step);
    if (!int_to_int64(range->length, &length))
        raise_error(vm, EXC_OverflowError, "xrange() result has too many items");
    return to_value(range);
}

/* An xrange remembers only its length, so it shows the stop that follows from that, as far as an int goes. */
static Value xrange_stop(Vm *vm, const Range *range)
{
    Value stop = binary_op(vm, BINARY_ADD, range->start, binary_op(vm, BINARY_MULTIPLY, range->length, range->step));
    int64_t number;

    return plain_int_new(vm, int_to_int64(stop, &number) ? number : int_sign(stop) > 0 ? INT64_MAX : INT64_MIN);
}

static Value xrange_repr(Vm *vm, Value self)
{
    const Range *range = as_range(self);
    Value stop = xrange_stop(vm, range);

    if (range->step != small_int(1))
        return to_value(str_format(vm, "xrange(%S, %S, %S)", range->start, stop, range->step));
    if (range->start != small_int(0))
        return to_value(str_format(vm, "xrange(%S, %S)", range->start, stop));
    return to_value(str_format(vm, "xrange(%S)", stop));
}

static Value xrange_get_item(Vm *vm, Value self, Value key)
{
    if (!has_index(vm, key))
        raise_error(vm, EXC_TypeError, "sequence index must be integer, not '%T'", key);
    return integer_fit(vm, range_spec.slots.get_item(vm, self, key));
}

/* ---- slice ---- */

static Value slice_method_indices(Vm *vm, Value self, const Arg *arg)
{
    SliceBounds bounds = slice_unpack(vm, as_slice(self));

    slice_fit(&bounds, (size_t)MAX(arg[0].index, 0));
    return TUPLE(vm, plain_int_new(vm, bounds.start), plain_int_new(vm, bounds.stop), plain_int_new(vm, bounds.step));
}

static const Method slice_methods[] = {
    {"indices(length: index, /)", slice_method_indices, "The start, stop and step for a sequence of this length."},
    {0},
};

const Adaptation container_adaptations[] = {
    {"list", {.methods = list_methods}, .removed = "clear copy"},
    {"tuple", {.methods = (const Method[]){GET_SLICE_METHOD, {0}}}},
    {"dict",
     {.slots = {.binary[BINARY_OR] = operator_declined, .in_place[BINARY_OR] = operator_declined},
      .methods = dict_methods},
     .removed = "__or__ __ror__ __ior__ __reversed__"},
    {"mappingproxy", {.name = "dictproxy", .methods = proxy_methods}},
    {"set", {.slots = {SET_SLOTS}, .methods = set_methods}},
    {"frozenset", {.slots = {SET_SLOTS}, .methods = set_methods}},
    {
        "range",
        {
            .name = "xrange",
            .create = {"xrange(start, stop = ?, step = 1, /)", xrange_create, "As range(), without making the list."},
            .slots =
                {.repr = xrange_repr, .hash = identity_hash, .compare = compare_declined, .get_item = xrange_get_item},
        },
        .removed = "start stop step count index __contains__ __bool__",
    },
    {"slice", {.flags = TYPE_UNHASHABLE, .slots = {.hash = hash_refused}, .methods = slice_methods}},
    {"list_iterator", {.name = "listiterator"}, .removed = "__reduce__ __setstate__"},
    {"tuple_iterator", {.name = "tupleiterator"}, .removed = "__reduce__ __setstate__"},
    {"range_iterator", {.name = "rangeiterator"}, .removed = "__reduce__ __setstate__"},
    {"set_iterator", {.name = "setiterator"}},
    {"str_ascii_iterator", {.name = "iterator"}},
    {"callable_iterator", {.name = "callable-iterator"}},
    {"dict_keyiterator", {.name = "dictionary-keyiterator"}},
    {"dict_valueiterator", {.name = "dictionary-valueiterator"}},
    {"dict_itemiterator", {.name = "dictionary-itemiterator"}},
    {0},
};
