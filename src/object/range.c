/* range, whose bounds may be ints of any size, and its two iterators: one on machine words and one on ints. */
#include "object/arithmetic.h"
#include "object/iterators.h"
#include "object/object.h"
#include "object/slice.h"

typedef struct LongRangeIterator {
    Object object;
    Field next, step, remaining;
} LongRangeIterator;

static const TypeSpec long_range_iterator_spec;

/* start + index * step */
static Value progression_item(Vm *vm, Value start, Value step, Value index)
{
    return int_add(vm, start, step == small_int(1) ? index : int_multiply(vm, index, step));
}

static Value progression_length(Vm *vm, Value start, Value stop, Value step)
{
    Value distance = int_subtract(vm, stop, start);

    if (step == small_int(1))
        return int_sign(distance) > 0 ? distance : small_int(0);
    Value negated = int_floor_divide(vm, int_negate(vm, distance), step);
    return int_sign(negated) < 0 ? int_negate(vm, negated) : small_int(0);
}

Range *range_new(Vm *vm, Value start, Value stop, Value step)
{
    bool counts_up = start == small_int(0) && step == small_int(1) && is_small_int(stop) && as_small_int(stop) >= 0;
    Value length = counts_up ? stop : progression_length(vm, start, stop, step);
    Range *range = heap_object(vm, KIND_RANGE, sizeof(Range));

    gc_init(range->start, start);
    gc_init(range->stop, stop);
    gc_init(range->step, step);
    gc_init(range->length, length);
    return range;
}

static Value range_item(Vm *vm, const Range *range, Value index)
{
    return progression_item(vm, range->start, range->step, index);
}

/* ---- Iterators ---- */

/* Over `count` items, all of which lie between `first` and `end`. */
static Value iterator_new(Vm *vm, Value first, Value end, Value step, Value count)
{
    if (LIKELY(both_small_ints(first, end) && both_small_ints(step, count))) {
        RangeIterator *iterator = heap_object(vm, KIND_RANGE_ITERATOR, sizeof(RangeIterator));
        iterator->next = as_small_int(first);
        iterator->step = as_small_int(step);
        iterator->remaining = (uint64_t)as_small_int(count);
        return to_value(iterator);
    }
    LongRangeIterator *iterator = NEW(vm, long_range_iterator_spec);
    gc_set(vm, iterator, next, first);
    gc_set(vm, iterator, step, step);
    gc_set(vm, iterator, remaining, count);
    return to_value(iterator);
}

static Value iterator_reduce(Vm *vm, Value next, Value step, Value remaining)
{
    Range *rest = range_new(vm, next, progression_item(vm, next, step, remaining), step);
    return TUPLE(vm, builtin_named(vm, "iter"), TUPLE(vm, to_value(rest)), NONE);
}

static Value range_iterator_next(Vm *vm, Value self)
{
    RangeIterator *iterator = (RangeIterator *)self;

    if (!iterator->remaining)
        return EMPTY;
    Value item = small_int(iterator->next);
    iterator->next += iterator->step;
    iterator->remaining--;
    return item;
}

static Value range_iterator_length_hint(Vm *vm, Value self, const Arg *arg)
{
    return int_from_uint64(vm, ((RangeIterator *)self)->remaining);
}

static Value range_iterator_reduce(Vm *vm, Value self, const Arg *arg)
{
    const RangeIterator *iterator = (RangeIterator *)self;
    return iterator_reduce(vm, int_from_int64(vm, iterator->next), small_int(iterator->step),
                           int_from_uint64(vm, iterator->remaining));
}

static Value range_iterator_set_state(Vm *vm, Value self, const Arg *arg)
{
    RangeIterator *iterator = (RangeIterator *)self;
    uint64_t skipped = arg[0].index < 0 ? 0 : MIN((uint64_t)arg[0].index, iterator->remaining);

    iterator->next = (int64_t)((uint64_t)iterator->next + skipped * (uint64_t)iterator->step);
    iterator->remaining -= skipped;
    return NONE;
}

static const Method range_iterator_methods[] = {
    {"__length_hint__()", range_iterator_length_hint, "How many items are left."},
    {"__reduce__()", range_iterator_reduce, "How pickle makes a copy."},
    {"__setstate__(state: index, /)", range_iterator_set_state, "Skip this many items."},
    {0},
};

const TypeSpec range_iterator_spec = {
    .name = "range_iterator",
    .size = sizeof(RangeIterator),
    .slots = {.iter = iter_self, .next = range_iterator_next},
    .methods = range_iterator_methods,
};

static void long_iterator_skip(Vm *vm, LongRangeIterator *iterator, Value count)
{
    Value next = progression_item(vm, iterator->next, iterator->step, count);
    Value remaining = int_subtract(vm, iterator->remaining, count);

    gc_set(vm, iterator, next, next);
    gc_set(vm, iterator, remaining, remaining);
}

static Value long_iterator_next(Vm *vm, Value self)
{
    LongRangeIterator *iterator = (LongRangeIterator *)self;
    Value item = iterator->next;

    if (int_sign(iterator->remaining) <= 0)
        return EMPTY;
    long_iterator_skip(vm, iterator, small_int(1));
    return item;
}

static Value long_iterator_length_hint(Vm *vm, Value self, const Arg *arg)
{
    return ((LongRangeIterator *)self)->remaining;
}

static Value long_iterator_reduce(Vm *vm, Value self, const Arg *arg)
{
    const LongRangeIterator *iterator = (LongRangeIterator *)self;
    return iterator_reduce(vm, iterator->next, iterator->step, iterator->remaining);
}

static Value long_iterator_set_state(Vm *vm, Value self, const Arg *arg)
{
    LongRangeIterator *iterator = (LongRangeIterator *)self;
    Value skipped = arg[0].value;

    if (!is_exact_int(skipped))
        raise_error(vm, EXC_TypeError, "state must be an int, not %T", skipped);
    if (int_sign(skipped) > 0)
        long_iterator_skip(vm, iterator, int_order(skipped, iterator->remaining) < 0 ? skipped : iterator->remaining);
    return NONE;
}

static const Method long_iterator_methods[] = {
    {"__length_hint__()", long_iterator_length_hint, "How many items are left."},
    {"__reduce__()", long_iterator_reduce, "How pickle makes a copy."},
    {"__setstate__(state, /)", long_iterator_set_state, "Skip this many items."},
    {0},
};

static const TypeSpec long_range_iterator_spec = {
    .name = "longrange_iterator",
    .size = sizeof(LongRangeIterator),
    .traced = TRACED(LongRangeIterator, next, remaining),
    .slots = {.iter = iter_self, .next = long_iterator_next},
    .methods = long_iterator_methods,
};

/* ---- range ---- */

static Value range_create(Vm *vm, Value self, const Arg *arg)
{
    Value first = to_index(vm, arg[0].value);

    if (!arg[1].value)
        return to_value(range_new(vm, small_int(0), first, small_int(1)));
    Value stop = to_index(vm, arg[1].value), step = to_index(vm, arg[2].value);
    if (step == small_int(0))
        raise_error(vm, EXC_ValueError, "range() arg 3 must not be zero");
    return to_value(range_new(vm, first, stop, step));
}

static Value range_iter(Vm *vm, Value self)
{
    const Range *range = as_range(self);
    return iterator_new(vm, range->start, range->stop, range->step, range->length);
}

static Value range_reversed(Vm *vm, Value self, const Arg *arg)
{
    const Range *range = as_range(self);
    Value last = range_item(vm, range, int_subtract(vm, range->length, small_int(1)));
    return iterator_new(vm, last, range->start, int_negate(vm, range->step), range->length);
}

static size_t range_len(Vm *vm, Value self)
{
    int64_t length;

    if (!int_to_int64(as_range(self)->length, &length))
        raise_error(vm, EXC_OverflowError, "Python int too large to convert to C ssize_t");
    return (size_t)length;
}

static bool range_truth(Vm *vm, Value self)
{
    return as_range(self)->length != small_int(0);
}

static Value range_slice(Vm *vm, const Range *range, const Slice *slice)
{
    Value bounds[3];

    slice_indices(vm, slice, range->length, bounds);
    return to_value(range_new(vm, range_item(vm, range, bounds[0]), range_item(vm, range, bounds[1]),
                              int_multiply(vm, range->step, bounds[2])));
}

static bool range_has_index(const Range *range, Value index)
{
    return int_sign(index) >= 0 && int_order(index, range->length) < 0;
}

static Value range_get_item(Vm *vm, Value self, Value key)
{
    const Range *range = as_range(self);

    if (is_slice(key))
        return range_slice(vm, range, as_slice(key));
    if (!has_index(vm, key))
        raise_error(vm, EXC_TypeError, "range indices must be integers or slices, not %T", key);
    Value index = to_index(vm, key);
    if (int_sign(index) < 0)
        index = int_add(vm, index, range->length);
    if (!range_has_index(range, index))
        raise_error(vm, EXC_IndexError, "range object index out of range");
    return range_item(vm, range, index);
}

/* Whether equality with the value is known to be that of ints. */
static bool compares_as_int(Value value)
{
    return is_exact_int(value) || is_bool(value);
}

/* The index of the first item equal to `wanted`, or EMPTY. */
static Value range_find(Vm *vm, Value self, Value wanted)
{
    const Range *range = as_range(self);
    int64_t position = 0;

    if (compares_as_int(wanted)) {
        Value rest, index = int_divmod(vm, int_subtract(vm, wanted, range->start), range->step, &rest);
        return rest == small_int(0) && range_has_index(range, index) ? index : EMPTY;
    }
    FOR_EACH(vm, item, self)
    {
        if (values_equal(vm, item, wanted))
            return small_int(position);
        position++;
    }
    return EMPTY;
}

static bool range_contains(Vm *vm, Value self, Value item)
{
    return range_find(vm, self, item) != EMPTY;
}

static Value range_index(Vm *vm, Value self, const Arg *arg)
{
    Value index = range_find(vm, self, arg[0].value);

    if (!index && compares_as_int(arg[0].value))
        raise_error(vm, EXC_ValueError, "%R is not in range", arg[0].value);
    if (!index)
        raise_error(vm, EXC_ValueError, "sequence.index(x): x not in sequence");
    return index;
}

static Value range_count(Vm *vm, Value self, const Arg *arg)
{
    int64_t count = 0;

    if (compares_as_int(arg[0].value))
        return small_int(range_contains(vm, self, arg[0].value));
    FOR_EACH(vm, item, self)
    count += values_equal(vm, item, arg[0].value);
    return small_int(count);
}

/* A tuple that is equal for ranges with the same items. */
static Value range_key(Vm *vm, Value self)
{
    const Range *range = as_range(self);
    bool is_empty = range->length == small_int(0), is_single = range->length == small_int(1);
    return TUPLE(vm, range->length, is_empty ? NONE : range->start, is_empty || is_single ? NONE : range->step);
}

static Hash range_hash(Vm *vm, Value self)
{
    return value_hash(vm, range_key(vm, self));
}

static Value range_compare(Vm *vm, Value self, Value other, CompareOp op)
{
    if (!is_range(other) || (op != COMPARE_EQ && op != COMPARE_NE))
        return NOT_IMPLEMENTED;
    return compare_op(vm, op, range_key(vm, self), range_key(vm, other));
}

static Value range_repr(Vm *vm, Value self)
{
    const Range *range = as_range(self);

    if (range->step == small_int(1))
        return to_value(str_format(vm, "range(%R, %R)", range->start, range->stop));
    return to_value(str_format(vm, "range(%R, %R, %R)", range->start, range->stop, range->step));
}

static Value range_reduce(Vm *vm, Value self, const Arg *arg)
{
    const Range *range = as_range(self);
    return TUPLE(vm, to_value(CORE_TYPE(vm, RANGE)), TUPLE(vm, range->start, range->stop, range->step));
}

static const Method range_methods[] = {
    {"count(object, /)", range_count, "How many items equal object."},
    {"index(object, /)", range_index, "The position of the item that equals object, or ValueError."},
    {"__reversed__()", range_reversed, "An iterator from the last item to the first."},
    {"__reduce__()", range_reduce, "How pickle makes a copy."},
    {0},
};

static const Member range_members[] = {
    {"start", offsetof(Range, start)},
    {"stop", offsetof(Range, stop)},
    {"step", offsetof(Range, step)},
    {0},
};

const TypeSpec range_spec = {
    .name = "range",
    .size = sizeof(Range),
    .flags = TYPE_MATCHES_SEQUENCE,
    .traced = TRACED(Range, start, length),
    .create = {"range(start, stop = ?, step = 1, /)", range_create,
               "The ints from start up to, but not including, stop, a step apart.\n\n"
               "A lone argument is the stop, and the start is then 0."},
    .slots =
        {
            .repr = range_repr,
            .hash = range_hash,
            .compare = range_compare,
            .truth = range_truth,
            .len = range_len,
            .get_item = range_get_item,
            .contains = range_contains,
            .iter = range_iter,
        },
    .methods = range_methods,
    .members = range_members,
};
