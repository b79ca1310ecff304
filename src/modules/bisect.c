/* _bisect: binary search in a sorted sequence. */
#include "object/items.h"
#include "object/keys.h"
#include "object/module.h"

enum { SEQUENCE, ITEM, LOW, HIGH, KEY };

static Value item_at(Vm *vm, Value sequence, size_t index)
{
    if (has_plain_items(sequence) && index < items_of(sequence).len)
        return items_of(sequence).values[index];
    if (!is_sequence(vm, sequence))
        raise_error(vm, EXC_TypeError, "%T is not a sequence", sequence);
    return get_item(vm, sequence, int_from_uint64(vm, index));
}

static Value key_of(Vm *vm, const Arg *arg, Value item)
{
    return arg[KEY].value == NONE ? item : CALL(vm, arg[KEY].value, item);
}

static size_t search(Vm *vm, const Arg *arg, Value wanted, bool after_equals)
{
    ptrdiff_t low = arg[LOW].index, high = arg[HIGH].value == NONE ? -1 : to_ptrdiff(vm, arg[HIGH].value);

    if (low < 0)
        raise_error(vm, EXC_ValueError, "lo must be non-negative");
    if (high == -1)
        high = (ptrdiff_t)value_len(vm, arg[SEQUENCE].value);
    while (low < high) {
        ptrdiff_t middle = low + (high - low) / 2;
        Value key = key_of(vm, arg, item_at(vm, arg[SEQUENCE].value, (size_t)middle));
        if (after_equals ? key_is_less(vm, wanted, key) : !key_is_less(vm, key, wanted))
            high = middle;
        else
            low = middle + 1;
    }
    return (size_t)low;
}

static Value insert(Vm *vm, const Arg *arg, bool after_equals)
{
    size_t index = search(vm, arg, key_of(vm, arg, arg[ITEM].value), after_equals);
    Value sequence = arg[SEQUENCE].value;

    if (is_exact_list(sequence) && index <= as_list(sequence)->len)
        list_replace(vm, as_list(sequence), index, index, &arg[ITEM].value, 1);
    else
        call_method(vm, sequence, NAME("insert"), ARGS(int_from_uint64(vm, index), arg[ITEM].value));
    return NONE;
}

static Value bisect_left(Vm *vm, Value module, const Arg *arg)
{
    return int_from_uint64(vm, search(vm, arg, arg[ITEM].value, false));
}

static Value bisect_right(Vm *vm, Value module, const Arg *arg)
{
    return int_from_uint64(vm, search(vm, arg, arg[ITEM].value, true));
}

static Value insort_left(Vm *vm, Value module, const Arg *arg)
{
    return insert(vm, arg, false);
}

static Value insort_right(Vm *vm, Value module, const Arg *arg)
{
    return insert(vm, arg, true);
}

#define PARAMETERS "(a, x, lo: index = 0, hi = None, *, key = None)"

static const Method functions[] = {
    {"bisect_left" PARAMETERS, bisect_left, "Where x belongs in a, before any equal items."},
    {"bisect_right" PARAMETERS, bisect_right, "Where x belongs in a, after any equal items."},
    {"insort_left" PARAMETERS, insort_left, "Insert x where it belongs, before any equal items."},
    {"insort_right" PARAMETERS, insort_right, "Insert x where it belongs, after any equal items."},
    {0},
};

const ModuleSpec bisect_module = {
    .name = "_bisect", .doc = "Binary search in a sorted sequence.", .functions = functions};
