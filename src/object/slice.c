/* slice, and how its bounds select items of a sequence. */
#include "object/slice.h"

#include "object/arithmetic.h"
#include "object/object.h"

Slice *slice_new(Vm *vm, Value start, Value stop, Value step)
{
    Slice *slice = heap_object(vm, KIND_SLICE, sizeof(Slice));
    gc_init(slice->start, start);
    gc_init(slice->stop, stop);
    gc_init(slice->step, step);
    return slice;
}

static Value bound_to_int(Vm *vm, Value bound)
{
    if (!has_index(vm, bound))
        raise_error(vm, EXC_TypeError, "slice indices must be integers or None or have an __index__ method");
    return to_index(vm, bound);
}

static NORETURN void raise_zero_step(Vm *vm)
{
    raise_error(vm, EXC_ValueError, "slice step cannot be zero");
}

/* ---- Sequences whose length fits a word ---- */

ALWAYS_INLINE ptrdiff_t unpack_bound(Vm *vm, Value bound, ptrdiff_t otherwise)
{
    if (is_small_int(bound))
        return as_small_int(bound);
    return bound == NONE ? otherwise : to_ptrdiff_clamped(vm, bound_to_int(vm, bound));
}

SliceBounds slice_unpack(Vm *vm, const Slice *slice)
{
    ptrdiff_t step = unpack_bound(vm, slice->step, 1);

    if (UNLIKELY(step == 0))
        raise_zero_step(vm);
    ptrdiff_t start = unpack_bound(vm, slice->start, step < 0 ? PTRDIFF_MAX : 0);
    ptrdiff_t stop = unpack_bound(vm, slice->stop, step < 0 ? PTRDIFF_MIN : PTRDIFF_MAX);
    return (SliceBounds){start, stop, MAX(step, -PTRDIFF_MAX)};
}

/* Going forwards a bound is 0 to len; going backwards, -1 to len - 1. */
ALWAYS_INLINE ptrdiff_t fit_bound(ptrdiff_t bound, ptrdiff_t len, ptrdiff_t lowest)
{
    return bound < 0 ? MAX(bound + len, lowest) : MIN(bound, len + lowest);
}

size_t slice_fit(SliceBounds *bounds, size_t len)
{
    bool backwards = bounds->step < 0;

    bounds->start = fit_bound(bounds->start, (ptrdiff_t)len, -(ptrdiff_t)backwards);
    bounds->stop = fit_bound(bounds->stop, (ptrdiff_t)len, -(ptrdiff_t)backwards);
    ptrdiff_t distance = backwards ? bounds->start - bounds->stop : bounds->stop - bounds->start;
    ptrdiff_t stride = backwards ? -bounds->step : bounds->step;
    if (distance <= 0)
        return 0;
    return (size_t)(stride == 1 ? distance : (distance - 1) / stride + 1);
}

/* ---- Sequences of any length ---- */

static Value fit_long_bound(Vm *vm, Value bound, Value length, Value lowest, Value highest)
{
    Value index = bound_to_int(vm, bound);

    if (int_sign(index) < 0)
        index = int_add(vm, index, length);
    return int_order(index, lowest) < 0 ? lowest : int_order(index, highest) > 0 ? highest : index;
}

void slice_indices(Vm *vm, const Slice *slice, Value length, Value bounds[3])
{
    Value step = slice->step == NONE ? small_int(1) : bound_to_int(vm, slice->step);

    if (step == small_int(0))
        raise_zero_step(vm);
    bool backwards = int_sign(step) < 0;
    Value lowest = small_int(backwards ? -1 : 0), highest = int_add(vm, length, lowest);
    Value first = backwards ? highest : lowest, last = backwards ? lowest : highest;
    bounds[0] = slice->start == NONE ? first : fit_long_bound(vm, slice->start, length, lowest, highest);
    bounds[1] = slice->stop == NONE ? last : fit_long_bound(vm, slice->stop, length, lowest, highest);
    bounds[2] = step;
}

/* ---- The type ---- */

static Value slice_create(Vm *vm, Value self, const Arg *arg)
{
    if (!arg[1].value)
        return to_value(slice_new(vm, NONE, arg[0].value, NONE));
    return to_value(slice_new(vm, arg[0].value, arg[1].value, arg[2].value));
}

static Value slice_fields(Vm *vm, Value self)
{
    const Slice *slice = as_slice(self);
    return TUPLE(vm, slice->start, slice->stop, slice->step);
}

static Value slice_repr(Vm *vm, Value self)
{
    const Slice *slice = as_slice(self);
    return to_value(str_format(vm, "slice(%R, %R, %R)", slice->start, slice->stop, slice->step));
}

static Hash slice_hash(Vm *vm, Value self)
{
    return value_hash(vm, slice_fields(vm, self));
}

static Value slice_compare(Vm *vm, Value self, Value other, CompareOp op)
{
    return is_slice(other) ? compare_op(vm, op, slice_fields(vm, self), slice_fields(vm, other)) : NOT_IMPLEMENTED;
}

static Value slice_indices_method(Vm *vm, Value self, const Arg *arg)
{
    Value length = to_index(vm, arg[0].value), bounds[3];

    if (int_sign(length) < 0)
        raise_error(vm, EXC_ValueError, "length should not be negative");
    slice_indices(vm, as_slice(self), length, bounds);
    return to_value(tuple_from_array(vm, bounds, COUNT_OF(bounds)));
}

static Value slice_reduce(Vm *vm, Value self, const Arg *arg)
{
    return TUPLE(vm, to_value(CORE_TYPE(vm, SLICE)), slice_fields(vm, self));
}

static const Method slice_methods[] = {
    {"indices(length, /)", slice_indices_method,
     "The (start, stop, step) of the range of indexes that this selects from a sequence of that length."},
    {"__reduce__()", slice_reduce, "How pickle makes a copy."},
    {0},
};

static const Member slice_members[] = {
    {"start", offsetof(Slice, start)},
    {"stop", offsetof(Slice, stop)},
    {"step", offsetof(Slice, step)},
    {0},
};

const TypeSpec slice_spec = {
    .name = "slice",
    .size = sizeof(Slice),
    .traced = TRACED(Slice, start, step),
    .create = {"slice(start, stop = ?, step = None, /)", slice_create,
               "What the subscript start:stop:step stands for. A lone argument is the stop."},
    .slots = {.repr = slice_repr, .hash = slice_hash, .compare = slice_compare},
    .methods = slice_methods,
    .members = slice_members,
};
