/* The built-in functions that step or consume iterators. */
#include <math.h>

#include "interp/generator.h"
#include "interp/runtime_services.h"
#include "modules/builtins/builtins.h"
#include "object/bytes.h"
#include "object/iterators.h"
#include "object/iterators/ending.h"

static Value builtin_all(Vm *vm, Value self, const Arg *arg)
{
    FOR_EACH(vm, item, arg[0].value)
    {
        if (!value_truth(vm, item))
            return FALSE;
    }
    return TRUE;
}

static Value builtin_any(Vm *vm, Value self, const Arg *arg)
{
    FOR_EACH(vm, item, arg[0].value)
    {
        if (value_truth(vm, item))
            return TRUE;
    }
    return FALSE;
}

static Value builtin_iter(Vm *vm, Value self, const Arg *arg)
{
    if (!arg[1].value)
        return get_iter(vm, arg[0].value);
    if (!is_callable(vm, arg[0].value))
        raise_error(vm, EXC_TypeError, "iter(v, w): v must be callable");
    return callable_iterator_new(vm, arg[0].value, arg[1].value);
}

Value builtin_next(Vm *vm, Value self, const Arg *arg)
{
    Value iterator = arg[0].value, otherwise = arg[1].value;
    UnarySlot *next = type_of(vm, iterator)->slots.next;

    if (!next)
        raise_error(vm, EXC_TypeError, "'%T' object is not an iterator", iterator);
    if (otherwise) {
        Value item = next(vm, iterator);
        if (!item)
            iteration_end(vm, EMPTY);
        return item ? item : otherwise;
    }
    if (type_of(vm, iterator)->flags & TYPE_IS_CLASS) /* Its StopIteration need not be caught and raised again. */
        return call_special(vm, iterator, NAME("__next__"), NO_ARGS);
    if (!has_exact_kind(iterator, KIND_GENERATOR))
        return iteration_step_or_raise(vm, next, iterator);

    Resumed resumed = generator_send(vm, (Generator *)iterator, NONE);
    if (resumed.returned)
        raise_value(vm, stop_iteration_new(vm, resumed.value));
    return resumed.value;
}

static Value builtin_sorted(Vm *vm, Value self, const Arg *arg)
{
    List *list = list_from_iterable(vm, arg[0].value);

    list_sort(vm, list, arg[1].value, arg[2].flag);
    return to_value(list);
}

/* ---- min and max ---- */

typedef struct Extreme {
    Value item, rank; /* EMPTY until there has been an item */
} Extreme;

ALWAYS_INLINE bool beats(Vm *vm, Value challenger, Value holder, CompareOp op)
{
    if (both_small_ints(challenger, holder))
        return op == COMPARE_LT ? as_small_int(challenger) < as_small_int(holder)
                                : as_small_int(challenger) > as_small_int(holder);
    if (both_small_floats(challenger, holder))
        return op == COMPARE_LT ? as_small_float(challenger) < as_small_float(holder)
                                : as_small_float(challenger) > as_small_float(holder);
    return compare_truth(vm, op, challenger, holder);
}

ALWAYS_INLINE void consider(Vm *vm, Extreme *best, Value item, Value key, CompareOp op)
{
    Value rank = key == NONE ? item : CALL(vm, key, item);

    if (!best->item || beats(vm, rank, best->rank, op))
        *best = (Extreme){item, rank};
}

ALWAYS_INLINE Value find_extreme(Vm *vm, const Arg *arg, CompareOp op, const char *name)
{
    const Args *args = arg[0].rest;
    Value key = arg[1].value, otherwise = arg[2].value;
    Extreme best = {EMPTY, EMPTY};

    if (args->count == 0)
        raise_error(vm, EXC_TypeError, "%s expected at least 1 argument, got 0", name);
    if (args->count > 1) {
        if (otherwise)
            raise_error(vm, EXC_TypeError, "Cannot specify a default for %s() with multiple positional arguments",
                        name);
        for (size_t i = 0; i < args->count; i++)
            consider(vm, &best, args->values[i], key, op);
        return best.item;
    }
    FOR_EACH(vm, item, args->values[0])
    consider(vm, &best, item, key, op);
    if (!best.item && !otherwise)
        raise_error(vm, EXC_ValueError, "%s() iterable argument is empty", name);
    return best.item ? best.item : otherwise;
}

static Value builtin_min(Vm *vm, Value self, const Arg *arg)
{
    return find_extreme(vm, arg, COMPARE_LT, "min");
}

static Value builtin_max(Vm *vm, Value self, const Arg *arg)
{
    return find_extreme(vm, arg, COMPARE_GT, "max");
}

/* ---- sum ---- */

/* Adds floats and small ints by Neumaier's compensated method, up to the first other item, which is left in *item. */
static Value sum_floats(Vm *vm, double total, Value iterator, Value *item)
{
    double lost = 0;

    while ((*item = iter_next(vm, iterator))) {
        if (is_exact_float(*item)) {
            double addend = as_float(*item), rounded = total + addend;

            lost += fabs(total) >= fabs(addend) ? (total - rounded) + addend : (addend - rounded) + total;
            total = rounded;
        } else if (is_small_int(*item) || is_bool(*item)) {
            total += is_bool(*item) ? *item == TRUE : (double)as_small_int(*item);
        } else {
            break;
        }
    }
    return float_new(vm, lost != 0 && isfinite(lost) ? total + lost : total);
}

static Value builtin_sum(Vm *vm, Value self, const Arg *arg)
{
    Value iterator = get_iter(vm, arg[0].value), total = arg[1].value;

    if (is_str(total))
        raise_error(vm, EXC_TypeError, "sum() can't sum strings [use ''.join(seq) instead]");
    if (is_bytes(total) || is_bytearray(total))
        raise_error(vm, EXC_TypeError, "sum() can't sum %s [use b''.join(seq) instead]",
                    is_bytes(total) ? "bytes" : "bytearray");
    for (;;) {
        Value item;

        if (is_exact_float(total))
            total = sum_floats(vm, as_float(total), iterator, &item);
        else
            item = iter_next(vm, iterator);
        if (!item)
            return total;
        if (is_bool(item) && is_small_int(total))
            item = small_int(item == TRUE);
        if (both_small_ints(total, item) && fits_small_int(as_small_int(total) + as_small_int(item)))
            total = small_int(as_small_int(total) + as_small_int(item));
        else
            total = binary_op(vm, BINARY_ADD, total, item);
    }
}

/* ---- aiter and anext ---- */

/* Awaits an __anext__ result, turning StopAsyncIteration into a default. */
typedef struct NextOrDefault {
    Object object;
    Field awaitable, otherwise;
    Field iterator; /* the awaitable's, from the first step on */
} NextOrDefault;

static Value forward(Vm *vm, Value self, Str *method, const Args *args)
{
    NextOrDefault *next = (NextOrDefault *)self;

    if (!next->iterator)
        gc_set(vm, next, iterator, get_awaitable(vm, next->awaitable));

    Value iterator = next->iterator;
    if (has_kind(iterator, KIND_COROUTINE) && method == NAME("__next__"))
        iterator = call_method(vm, iterator, NAME("__await__"), NO_ARGS);

    Value error, result = try_call(vm, get_attr(vm, iterator, method), args, &error);
    if (result)
        return result;
    if (exception_is(vm, error, EXC_StopAsyncIteration))
        raise_value(vm, stop_iteration_new(vm, next->otherwise));
    rethrow(vm, error);
}

static Value next_or_default_step(Vm *vm, Value self, const Arg *arg)
{
    return forward(vm, self, NAME("__next__"), NO_ARGS);
}

static Value next_or_default_send(Vm *vm, Value self, const Arg *arg)
{
    return arg[0].value == NONE ? next_or_default_step(vm, self, arg)
                                : forward(vm, self, NAME("send"), ARGS(arg[0].value));
}

static Value next_or_default_throw(Vm *vm, Value self, const Arg *arg)
{
    return forward(vm, self, NAME("throw"), arg[0].rest);
}

static Value next_or_default_close(Vm *vm, Value self, const Arg *arg)
{
    return forward(vm, self, NAME("close"), NO_ARGS);
}

static Value next_or_default_next(Vm *vm, Value self)
{
    Value error, item = try_call(vm, get_attr(vm, self, NAME("send")), ARGS(NONE), &error);

    return item ? item : iteration_end_or_rethrow(vm, error);
}

static const Method next_or_default_methods[] = {
    {"send(value, /)", next_or_default_send, "Resume the awaitable with a value."},
    {"throw(*args)", next_or_default_throw, "Raise an exception inside the awaitable."},
    {"close()", next_or_default_close, "Make the awaitable finish."},
    {0},
};

static const TypeSpec next_or_default_spec = {
    .name = "anext_awaitable",
    .size = sizeof(NextOrDefault),
    .traced = TRACED(NextOrDefault, awaitable, iterator),
    .slots = {.await = iter_self, .iter = iter_self, .next = next_or_default_next},
    .methods = next_or_default_methods,
};

static Value builtin_aiter(Vm *vm, Value self, const Arg *arg)
{
    UnarySlot *async_iter = type_of(vm, arg[0].value)->slots.async_iter;

    if (!async_iter)
        raise_error(vm, EXC_TypeError, "'%T' object is not an async iterable", arg[0].value);

    Value iterator = async_iter(vm, arg[0].value);
    if (!type_of(vm, iterator)->slots.async_next)
        raise_error(vm, EXC_TypeError, "aiter() returned not an async iterator of type '%T'", iterator);
    return iterator;
}

static Value builtin_anext(Vm *vm, Value self, const Arg *arg)
{
    UnarySlot *async_next = type_of(vm, arg[0].value)->slots.async_next;

    if (!async_next)
        raise_error(vm, EXC_TypeError, "'%T' object is not an async iterator", arg[0].value);

    Value awaitable = async_next(vm, arg[0].value);
    if (!arg[1].value)
        return awaitable;

    NextOrDefault *next = NEW(vm, next_or_default_spec);
    gc_set(vm, next, awaitable, awaitable);
    gc_set(vm, next, otherwise, arg[1].value);
    return to_value(next);
}

const Method builtin_iteration_functions[] = {
    {"aiter(async_iterable, /)", builtin_aiter, "The iterator that `async for` would use."},
    {"all(iterable, /)", builtin_all, "Whether no item is false."},
    {"anext(aiterator, default = ?, /)", builtin_anext,
     "An awaitable for the next item, or for the default, if one is given, at the end."},
    {"any(iterable, /)", builtin_any, "Whether some item is true."},
    {"iter(object, sentinel = ?, /)", builtin_iter,
     "An iterator over the object. With a sentinel, one that calls the object until it returns that."},
    {"max(*args, key = None, default = ?)", builtin_max,
     "max(iterable, *[, default, key])\nmax(first, second, *rest[, key])\n\n"
     "The largest item of one iterable, or of several arguments."},
    {"min(*args, key = None, default = ?)", builtin_min,
     "min(iterable, *[, default, key])\nmin(first, second, *rest[, key])\n\n"
     "The smallest item of one iterable, or of several arguments."},
    {"next(iterator, default = ?, /)", builtin_next, "The next item, or the default, if one is given, at the end."},
    {"sorted(iterable, /, *, key = None, reverse: bool = False)", builtin_sorted,
     "A new list of the items in order; equal items keep their order."},
    {"sum(iterable, /, start = 0)", builtin_sum, "start plus all the items."},
    {0},
};
