/* enumerate, zip, map, filter and the two-argument iter. */
#include "object/iterators/adapters.h"

#include "object/descriptor.h"
#include "object/dict/views.h"
#include "object/items.h"

enum { FEW_ITERATORS = 4 };

Value call_within_iterator(Vm *vm, Value function, const Args *args)
{
    Value error, result = try_call(vm, function, args, &error);

    return result ? result : iteration_end_or_rethrow(vm, error);
}

Tuple *iterators_of(Vm *vm, const Value *iterables, size_t count)
{
    Tuple *iterators = tuple_new(vm, count);

    for (size_t index = 0; index < count; index++)
        tuple_set(vm, iterators, index, get_iter(vm, iterables[index]));
    return iterators;
}

Value iterator_reduce(Vm *vm, Value self, Value arguments, Value state)
{
    Value class = to_value(type_of(vm, self));
    return state ? TUPLE(vm, class, arguments, state) : TUPLE(vm, class, arguments);
}

/* ---- enumerate ---- */

static bool enumerate_step(Vm *vm, Enumerate *enumerate, Value pair[2])
{
    Value item = inner_next(vm, enumerate->iterator), count = enumerate->count;

    if (!item)
        return false;
    if (LIKELY(is_small_int(count) && as_small_int(count) < SMALL_INT_MAX))
        gc_init(enumerate->count, small_int(as_small_int(count) + 1));
    else
        gc_set(vm, enumerate, count, binary_op(vm, BINARY_ADD, count, small_int(1)));
    pair[0] = count;
    pair[1] = item;
    return true;
}

static Value enumerate_next(Vm *vm, Value self)
{
    Value pair[2];
    return enumerate_step(vm, (Enumerate *)self, pair) ? to_value(tuple_from_array(vm, pair, 2)) : EMPTY;
}

static Value enumerate_create(Vm *vm, Value class, const Arg *arg)
{
    Value start = to_index(vm, arg[1].value), iterator = get_iter(vm, arg[0].value);
    Enumerate *enumerate = object_new(vm, as_type(class));

    gc_init(enumerate->iterator, iterator);
    gc_init(enumerate->count, start);
    return to_value(enumerate);
}

static Value enumerate_reduce(Vm *vm, Value self, const Arg *arg)
{
    const Enumerate *enumerate = (Enumerate *)self;
    return iterator_reduce(vm, self, TUPLE(vm, enumerate->iterator, enumerate->count), EMPTY);
}

static const Method enumerate_methods[] = {
    {"__reduce__()", enumerate_reduce, "How to pickle this iterator."},
    {0},
};

const TypeSpec enumerate_spec = {
    .name = "enumerate",
    .size = sizeof(Enumerate),
    .flags = TYPE_SUBCLASSABLE | TYPE_GENERIC,
    .traced = TRACED(Enumerate, iterator, count),
    .create = {"enumerate(iterable, start = 0)", enumerate_create, "Pairs of a count and the next item of iterable."},
    .slots = {.iter = iter_self, .next = enumerate_next},
    .methods = enumerate_methods,
};

/* ---- zip ---- */

static NORETURN void raise_uneven(Vm *vm, size_t index, const char *how)
{
    raise_error(vm, EXC_ValueError, "zip() argument %zu is %s than argument%s%zu", index + 1, how,
                index == 1 ? " " : "s 1-", index);
}

static Value zip_end(Vm *vm, const Zip *zip, size_t ended)
{
    if (!zip->strict)
        return EMPTY;
    if (ended)
        raise_uneven(vm, ended, "shorter");
    for (size_t index = 1; index < zip->iterators->len; index++)
        if (inner_next(vm, zip->iterators->items[index]))
            raise_uneven(vm, index, "longer");
    return iteration_end(vm, EMPTY);
}

static bool zip_step(Vm *vm, const Zip *zip, Value *items)
{
    for (size_t index = 0; index < zip->iterators->len; index++)
        if (!(items[index] = inner_next(vm, zip->iterators->items[index])))
            return zip_end(vm, zip, index);
    return zip->iterators->len;
}

static Value zip_next(Vm *vm, Value self)
{
    const Zip *zip = (Zip *)self;
    size_t count = zip->iterators->len;
    Value few[FEW_ITERATORS], *items = count <= FEW_ITERATORS ? few : heap_scratch(vm, count * sizeof(Value));

    return zip_step(vm, zip, items) ? to_value(tuple_from_array(vm, items, count)) : EMPTY;
}

static Value zip_create(Vm *vm, Value class, const Arg *arg)
{
    Tuple *iterators = iterators_of(vm, arg[0].rest->values, arg[0].rest->count);
    Zip *zip = object_new(vm, as_type(class));

    gc_init(zip->iterators, iterators);
    zip->strict = arg[1].flag;
    return to_value(zip);
}

static Value zip_reduce(Vm *vm, Value self, const Arg *arg)
{
    const Zip *zip = (Zip *)self;
    return iterator_reduce(vm, self, to_value(zip->iterators), zip->strict ? TRUE : EMPTY);
}

static Value zip_set_state(Vm *vm, Value self, const Arg *arg)
{
    ((Zip *)self)->strict = arg[0].flag;
    return NONE;
}

static const Method zip_methods[] = {
    {"__reduce__()", zip_reduce, "How to pickle this iterator."},
    {"__setstate__(strict: bool, /)", zip_set_state, "Set whether the lengths must agree."},
    {0},
};

const TypeSpec zip_spec = {
    .name = "zip",
    .size = sizeof(Zip),
    .flags = TYPE_SUBCLASSABLE,
    .traced = TRACED(Zip, iterators, iterators),
    .create = {"zip(*iterables, strict: bool = False)", zip_create,
               "Tuples of one item from each iterable, until one ends. If strict, all must end together.\n\n"
               ">>> list(zip('ab', range(9)))\n[('a', 0), ('b', 1)]"},
    .slots = {.iter = iter_self, .next = zip_next},
    .methods = zip_methods,
};

Value iter_next_pair(Vm *vm, Value iterator, Value pair[2])
{
    UnarySlot *next = shape_of(iterator)->type->slots.next;
    bool filled;

    if (next == dict_item_iterator_next)
        filled = dict_iterator_step(vm, iterator, pair);
    else if (next == enumerate_next)
        filled = enumerate_step(vm, (Enumerate *)iterator, pair);
    else if (next == zip_next && ((Zip *)iterator)->iterators->len == 2)
        filled = zip_step(vm, (Zip *)iterator, pair);
    else
        return next(vm, iterator);
    return filled ? to_value(pair) : EMPTY;
}

/* ---- map, filter and iter(function, sentinel) ---- */

typedef struct Applier {
    Object object;
    Field function;
    Field source; /* map's tuple of iterators, filter's iterator, or the sentinel */
} Applier;

static Value applier_new(Vm *vm, Type *type, Value function, Value source)
{
    Applier *applier = object_new(vm, type);

    gc_init(applier->function, function);
    gc_init(applier->source, source);
    return to_value(applier);
}

static Value map_next(Vm *vm, Value self)
{
    const Applier *map = (Applier *)self;
    const Tuple *iterators = as_tuple(map->source);
    size_t count = iterators->len;
    Value few[FEW_ITERATORS], *items = count <= FEW_ITERATORS ? few : heap_scratch(vm, count * sizeof(Value));

    for (size_t index = 0; index < count; index++)
        if (!(items[index] = inner_next(vm, iterators->items[index])))
            return EMPTY;
    return call_within_iterator(vm, map->function, &(Args){items, count, NULL});
}

static Value map_create(Vm *vm, Value class, const Arg *arg)
{
    const Args *args = arg[0].rest;

    if (args->count < 2)
        raise_error(vm, EXC_TypeError, "map() must have at least two arguments.");
    return applier_new(vm, as_type(class), args->values[0],
                       to_value(iterators_of(vm, args->values + 1, args->count - 1)));
}

static Value map_reduce(Vm *vm, Value self, const Arg *arg)
{
    const Applier *map = (Applier *)self;
    return iterator_reduce(vm, self, binary_op(vm, BINARY_ADD, TUPLE(vm, map->function), map->source), EMPTY);
}

static const Method map_methods[] = {
    {"__reduce__()", map_reduce, "How to pickle this iterator."},
    {0},
};

const TypeSpec map_spec = {
    .name = "map",
    .size = sizeof(Applier),
    .flags = TYPE_SUBCLASSABLE,
    .traced = TRACED(Applier, function, source),
    .create = {"map(*function_and_iterables)", map_create,
               "map(function, iterable, /, *iterables) is an iterator over what function gives for one item of each "
               "iterable."},
    .slots = {.iter = iter_self, .next = map_next},
    .methods = map_methods,
};

static Value filter_next(Vm *vm, Value self)
{
    const Applier *filter = (Applier *)self;

    for (Value item; (item = inner_next_polling(vm, filter->source));) {
        Value verdict = filter->function == NONE ? item : call_within_iterator(vm, filter->function, ARGS(item));
        if (!verdict)
            break;
        if (value_truth(vm, verdict))
            return item;
    }
    return EMPTY;
}

static Value filter_create(Vm *vm, Value class, const Arg *arg)
{
    return applier_new(vm, as_type(class), arg[0].value, get_iter(vm, arg[1].value));
}

static Value filter_reduce(Vm *vm, Value self, const Arg *arg)
{
    const Applier *filter = (Applier *)self;
    return iterator_reduce(vm, self, TUPLE(vm, filter->function, filter->source), EMPTY);
}

static const Method filter_methods[] = {
    {"__reduce__()", filter_reduce, "How to pickle this iterator."},
    {0},
};

const TypeSpec filter_spec = {
    .name = "filter",
    .size = sizeof(Applier),
    .flags = TYPE_SUBCLASSABLE,
    .traced = TRACED(Applier, function, source),
    .create = {"filter(function, iterable, /)", filter_create,
               "The items for which function is true; with None, the items that are true."},
    .slots = {.iter = iter_self, .next = filter_next},
    .methods = filter_methods,
};

static Value callable_iterator_next(Vm *vm, Value self)
{
    Applier *iterator = (Applier *)self;

    stack_check(vm);

    Value item = iterator->function ? call_catching(vm, EXC_StopIteration, iterator->function, NO_ARGS) : EMPTY;
    if (item && iterator->source && !values_equal(vm, iterator->source, item))
        return item;
    gc_clear(vm, iterator, function);
    gc_clear(vm, iterator, source);
    return EMPTY;
}

static Value callable_iterator_reduce(Vm *vm, Value self, const Arg *arg)
{
    const Applier *iterator = (Applier *)self;
    Value iter = builtin_named(vm, "iter");

    if (!iterator->function)
        return TUPLE(vm, iter, TUPLE(vm, to_value(tuple_new(vm, 0))));
    return TUPLE(vm, iter, TUPLE(vm, iterator->function, iterator->source));
}

static const Method callable_iterator_methods[] = {
    {"__reduce__()", callable_iterator_reduce, "How to pickle this iterator."},
    {0},
};

static const TypeSpec callable_iterator_spec = {
    .name = "callable_iterator",
    .size = sizeof(Applier),
    .traced = TRACED(Applier, function, source),
    .slots = {.iter = iter_self, .next = callable_iterator_next},
    .methods = callable_iterator_methods,
};

Value callable_iterator_new(Vm *vm, Value callable, Value sentinel)
{
    return applier_new(vm, type_from_spec(vm, &callable_iterator_spec), callable, sentinel);
}
