#include "py2/sequences.h"

#include "interp/slow_paths.h"
#include "object/slice.h"
#include "object/type/private.h"
#include "py2/classes/classes.h"
#include "py2/numbers/numbers.h"

/* ---- The methods of native types, which count no index from the end ---- */

static Value slice_between(Vm *vm, const Arg *arg)
{
    return to_value(
        slice_new(vm, int_from_int64(vm, MAX(arg[0].index, 0)), int_from_int64(vm, MAX(arg[1].index, 0)), NONE));
}

static const Slots *native_slots(Vm *vm, Value self)
{
    return &type_native_base(type_of(vm, self))->slots;
}

Value native_get_slice(Vm *vm, Value self, const Arg *arg)
{
    return native_slots(vm, self)->get_item(vm, self, slice_between(vm, arg));
}

Value native_set_slice(Vm *vm, Value self, const Arg *arg)
{
    native_slots(vm, self)->set_item(vm, self, slice_between(vm, arg), arg[2].value);
    return NONE;
}

Value native_delete_slice(Vm *vm, Value self, const Arg *arg)
{
    native_slots(vm, self)->set_item(vm, self, slice_between(vm, arg), EMPTY);
    return NONE;
}

/* ---- The syntax ---- */

typedef struct Bounds {
    Value start, stop;
} Bounds;

static bool is_index(Vm *vm, Value bound)
{
    return !bound || has_index(vm, bound);
}

/* Whether the slice goes to the container as two ints. A native type would make the same of it either way. */
static bool takes_two_ints(Vm *vm, Value container, Bounds bounds, Str *name)
{
    Type *type = type_of(vm, container);

    return type->flags & TYPE_IS_CLASS && is_index(vm, bounds.start) && is_index(vm, bounds.stop) &&
           (is_classic_instance(vm, container) || type_lookup(vm, type, name));
}

static Bounds as_two_ints(Vm *vm, Value container, Bounds bounds)
{
    ptrdiff_t start = bounds.start ? to_ptrdiff_clamped(vm, bounds.start) : 0;
    ptrdiff_t stop = bounds.stop ? to_ptrdiff_clamped(vm, bounds.stop) : PTRDIFF_MAX;
    bool counts_back = (start < 0 || stop < 0) && type_of(vm, container)->slots.len;
    ptrdiff_t len = counts_back ? (ptrdiff_t)value_len(vm, container) : 0;

    return (Bounds){plain_int_new(vm, start < 0 ? start + len : start),
                    plain_int_new(vm, stop < 0 ? stop + len : stop)};
}

/* The bound method that takes the slice, or EMPTY if it must go to the item method. Converts the bounds. */
static Value slice_method(Vm *vm, Value container, Bounds *bounds, Str *name)
{
    if (!takes_two_ints(vm, container, *bounds, name))
        return EMPTY;
    *bounds = as_two_ints(vm, container, *bounds);
    return special_method(vm, container, name);
}

static Value slice_of(Vm *vm, Bounds bounds)
{
    return to_value(slice_new(vm, to_value_or_none(bounds.start), to_value_or_none(bounds.stop), NONE));
}

Value sequence_get_slice(Vm *vm, Value container, Value start, Value stop)
{
    if (is_exact_str(container) || is_exact_list(container))
        return subscript_slice(vm, container, to_value_or_none(start), to_value_or_none(stop));

    Bounds bounds = {start, stop};
    Value method = slice_method(vm, container, &bounds, NAME("__getslice__"));

    return method ? CALL(vm, method, bounds.start, bounds.stop) : get_item(vm, container, slice_of(vm, bounds));
}

void sequence_set_slice(Vm *vm, Value container, Value start, Value stop, Value item)
{
    Bounds bounds = {start, stop};
    Value method = slice_method(vm, container, &bounds, item ? NAME("__setslice__") : NAME("__delslice__"));

    if (method)
        call(vm, method, &(Args){(Value[]){bounds.start, bounds.stop, item}, item ? 3 : 2});
    else
        set_item(vm, container, slice_of(vm, bounds), item);
}

/* ---- Sorting ---- */

typedef struct CmpKey {
    Object object;
    Field cmp, key;
} CmpKey;

static Value cmp_key_compare(Vm *vm, Value self, Value other, CompareOp op)
{
    Value order = CALL(vm, ((CmpKey *)self)->cmp, ((CmpKey *)self)->key, ((CmpKey *)other)->key);

    if (!is_int(order) || is_long(vm, order))
        raise_error(vm, EXC_TypeError, "comparison function must return int, not %T", order);
    return bool_value(order_satisfies(int_sign(order), op));
}

static const TypeSpec cmp_key_spec = {
    .name = "cmpwrapper",
    .size = sizeof(CmpKey),
    .flags = TYPE_INTERNAL,
    .traced = TRACED(CmpKey, cmp, key),
    .slots = {.compare = cmp_key_compare},
};

/* self holds the cmp and key functions. */
static Value cmp_key_new(Vm *vm, Value self, const Arg *arg)
{
    Value key_function = as_tuple(self)->items[1];
    Value key = key_function == NONE ? arg[0].value : CALL(vm, key_function, arg[0].value);
    CmpKey *wrapper = NEW(vm, cmp_key_spec);

    gc_init(wrapper->cmp, as_tuple(self)->items[0]);
    gc_init(wrapper->key, key);
    return to_value(wrapper);
}

void list_sort_with_cmp(Vm *vm, List *list, const Arg *arg)
{
    static const Method wrap = {"key(item, /)", cmp_key_new};
    Value key = arg[0].value == NONE ? arg[1].value : native_new(vm, &wrap, TUPLE(vm, arg[0].value, arg[1].value));

    list_sort(vm, list, key, arg[2].index);
}
