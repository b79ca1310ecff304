/* The built-in functions that consume iterables, most of which give lists in 2.7. */
#include "py2/sequences.h"

#include "interp/generator.h"
#include "object/arithmetic.h"
#include "object/iterators/ending.h"
#include "object/slice.h"
#include "py2/builtins/builtins.h"
#include "py2/classes/classes.h"
#include "py2/numbers/numbers.h"
#include "py2/text/strings.h"

static Value next_item(Vm *vm, Value self, const Arg *arg)
{
    Value iterator = arg[0].value;
    const Type *type = type_of(vm, iterator);

    if (!type->slots.next)
        raise_error(vm, EXC_TypeError, "%T object is not an iterator", iterator);

    if (!arg[1].value)
        return iteration_step_or_raise(vm, type->slots.next, iterator);

    Value item = iter_next(vm, iterator);
    return item ? item : arg[1].value;
}

/* ---- filter ---- */

static List *passing_items(Vm *vm, Value test, Value iterable)
{
    List *kept = list_new(vm, 0);

    FOR_EACH(vm, item, iterable)
    {
        if (value_truth(vm, test == NONE ? item : CALL(vm, test, item)))
            list_append(vm, kept, item);
    }
    return kept;
}

/* A subclass's __getitem__ gives the items, but not their number. */
static Value indexed_items(Vm *vm, Value sequence, size_t len)
{
    if (!(type_of(vm, sequence)->flags & TYPE_IS_CLASS))
        return sequence;

    List *items = list_new(vm, len);
    for (size_t i = 0; i < len; i++)
        list_append(vm, items, get_item(vm, sequence, small_int((int64_t)i)));
    return to_value(items);
}

static Value filter_string(Vm *vm, Value test, Value string)
{
    List *kept = passing_items(vm, test, indexed_items(vm, string, text_of(string).length));
    Value empty = is_unicode(string) ? unicode_new(vm, vm->roots.empty_str) : to_value(vm->roots.empty_str);

    for (size_t i = 0; i < kept->len; i++) {
        if (!is_basestring(kept->items[i]) || is_unicode(kept->items[i]) != is_unicode(string))
            raise_error(vm, EXC_TypeError, "can't filter %T to %T: __getitem__ returned different type", empty, empty);
    }
    return call_method(vm, empty, NAME("join"), ARGS(to_value(kept)));
}

static Value builtin_filter(Vm *vm, Value self, const Arg *arg)
{
    Value test = arg[0].value, sequence = arg[1].value;

    if (is_basestring(sequence))
        return filter_string(vm, test, sequence);
    if (!is_tuple(sequence))
        return to_value(passing_items(vm, test, sequence));

    List *kept = passing_items(vm, test, indexed_items(vm, sequence, as_tuple(sequence)->len));
    return to_value(tuple_from_array(vm, kept->items, kept->len));
}

/* ---- map and zip ---- */

static Value *iterators_of(Vm *vm, const Args *iterables, const char *complaint, size_t first_position)
{
    Value *iterators = heap_scratch(vm, (iterables->count + 1) * sizeof(Value));

    for (size_t i = 0; i < iterables->count; i++) {
        if (!is_iterable(vm, iterables->values[i]))
            raise_error(vm, EXC_TypeError, complaint, first_position + i);
        iterators[i] = get_iter(vm, iterables->values[i]);
    }
    return iterators;
}

/* The next item of each, with None for those that have ended. NULL once all have. */
static Tuple *longest_row(Vm *vm, Value *iterators, size_t count)
{
    Tuple *row = tuple_new(vm, count);
    bool has_item = false;

    for (size_t i = 0; i < count; i++) {
        Value item = iterators[i] ? iter_next(vm, iterators[i]) : EMPTY;

        has_item |= item != EMPTY;
        iterators[i] = item ? iterators[i] : EMPTY;
        tuple_set(vm, row, i, to_value_or_none(item));
    }
    return has_item ? row : NULL;
}

static Value builtin_map(Vm *vm, Value self, const Arg *arg)
{
    Value function = arg[0].value;
    size_t count = arg[1].rest->count;

    if (!count)
        raise_error(vm, EXC_TypeError, "map() requires at least two args");

    Value *iterators = iterators_of(vm, arg[1].rest, "argument %zu to map() must support iteration", 2);
    List *results = list_new(vm, 0);
    for (Value item; count == 1 && (item = iter_next(vm, iterators[0]));)
        list_append(vm, results, function == NONE ? item : CALL(vm, function, item));
    for (Tuple *row; count > 1 && (row = longest_row(vm, iterators, count));)
        list_append(vm, results, function == NONE ? to_value(row) : call(vm, function, &(Args){row->items, count}));
    return to_value(results);
}

static Value builtin_zip(Vm *vm, Value self, const Arg *arg)
{
    size_t count = arg[0].rest->count;
    const Value *iterators = iterators_of(vm, arg[0].rest, "zip argument #%zu must support iteration", 1);
    List *rows = list_new(vm, 0);

    while (count) {
        Tuple *row = tuple_new(vm, count);

        for (size_t i = 0; i < count; i++) {
            Value item = iter_next(vm, iterators[i]);

            if (!item)
                return to_value(rows);
            tuple_set(vm, row, i, item);
        }
        list_append(vm, rows, to_value(row));
    }
    return to_value(rows);
}

/* ---- range ---- */

static Value range_bound(Vm *vm, Value bound, const char *name)
{
    if (!is_int(bound) && (is_float(bound) || !type_of(vm, bound)->slots.to_int))
        raise_error(vm, EXC_TypeError, "range() integer %s argument expected, got %T.", name, bound);
    return int_exact(vm, is_int(bound) ? bound : to_int(vm, bound));
}

static Value builtin_range(Vm *vm, Value self, const Arg *arg)
{
    Value stop = range_bound(vm, arg[arg[1].value != EMPTY].value, "end");
    Value start = arg[1].value ? range_bound(vm, arg[0].value, "start") : small_int(0);
    Value step = range_bound(vm, arg[2].value, "step");
    int64_t length;

    if (step == small_int(0))
        raise_error(vm, EXC_ValueError, "range() step argument must not be zero");

    Range *range = range_new(vm, start, stop, step);
    if (!int_to_int64(range->length, &length))
        raise_error(vm, EXC_OverflowError, "range() result has too many items");

    bool is_plain = int_bit_length(start) < 64 && int_bit_length(stop) < 64 && int_bit_length(step) < 64;
    List *items = list_new(vm, (size_t)length);
    FOR_EACH(vm, item, to_value(range))
    {
        list_append(vm, items, !is_plain ? long_new(vm, item) : is_small_int(item) ? item : integer_fit(vm, item));
    }
    return to_value(items);
}

/* ---- Folds ---- */

static Value builtin_reduce(Vm *vm, Value self, const Arg *arg)
{
    Value result = arg[2].value;

    if (!is_iterable(vm, arg[1].value))
        raise_error(vm, EXC_TypeError, "reduce() arg 2 must support iteration");
    FOR_EACH(vm, item, arg[1].value)
    {
        result = result ? CALL(vm, arg[0].value, result, item) : item;
    }
    if (!result)
        raise_error(vm, EXC_TypeError, "reduce() of empty sequence with no initial value");
    return result;
}

/* Floats are added one by one, with no compensation. */
static Value builtin_sum(Vm *vm, Value self, const Arg *arg)
{
    Value iterator = get_iter(vm, arg[0].value), total = arg[1].value;

    if (is_basestring(total))
        raise_error(vm, EXC_TypeError, "sum() can't sum strings [use ''.join(seq) instead]");
    for (Value item; (item = iter_next(vm, iterator));) {
        if (both_small_ints(total, item) && fits_small_int(as_small_int(total) + as_small_int(item)))
            total = small_int(as_small_int(total) + as_small_int(item));
        else
            total = binary_op(vm, BINARY_ADD, total, item);
    }
    return total;
}

static Value builtin_sorted(Vm *vm, Value self, const Arg *arg)
{
    List *list = list_from_iterable(vm, arg[0].value);

    list_sort_with_cmp(vm, list, arg + 1);
    return to_value(list);
}

const Method python2_sequence_functions[] = {
    {"filter(function, sequence, /)", builtin_filter,
     "The items that the function finds true: in a string or tuple if they were in one, else in a list."},
    {"map(function, /, *sequences)", builtin_map,
     "A list of the function's results for the items side by side. Short sequences are padded with None."},
    {"next(iterator, default = ?, /)", next_item, "The next item, or the default, if one is given, at the end."},
    {"range(start, stop = ?, step = 1, /)", builtin_range,
     "A list of the integers from start up to, but not including, stop. A lone argument is the stop."},
    {"reduce(function, sequence, initial = ?, /)", builtin_reduce, "Fold the items into one value, from the left."},
    {"sorted(iterable, cmp = None, key = None, reverse: int = 0)", builtin_sorted,
     "A new list of the items in order; equal items keep their order."},
    {"sum(iterable, start = 0, /)", builtin_sum, "start plus all the items."},
    {"zip(*sequences)", builtin_zip, "A list of tuples of the items side by side, as long as the shortest sequence."},
    {0},
};
