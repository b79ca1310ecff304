/* The iterators that select from, transform or group one stream. */
#include "modules/itertools/itertools.h"

#include "object/items.h"

/* ---- dropwhile, takewhile, filterfalse and starmap ---- */

typedef struct Filter {
    Object object;
    Field function, iterator;
    bool switched; /* the predicate has been false */
} Filter;

static Value filter_create(Vm *vm, Value class, const Arg *arg)
{
    Value iterator = get_iter(vm, arg[1].value);
    Filter *filter = object_new(vm, as_type(class));

    gc_init(filter->function, arg[0].value);
    gc_init(filter->iterator, iterator);
    return to_value(filter);
}

/* The next item that `function`, or the item itself, says is false. */
static Value next_false(Vm *vm, Value function, Value iterator)
{
    for (Value item; (item = inner_next_polling(vm, iterator));) {
        Value verdict = function ? call_within_iterator(vm, function, ARGS(item)) : item;
        if (!verdict || !value_truth(vm, verdict))
            return verdict ? item : EMPTY;
    }
    return EMPTY;
}

static Value filterfalse_next(Vm *vm, Value self)
{
    const Filter *filter = (Filter *)self;
    return next_false(vm, filter->function == NONE ? EMPTY : filter->function, filter->iterator);
}

static Value dropwhile_next(Vm *vm, Value self)
{
    Filter *filter = (Filter *)self;
    Value item =
        filter->switched ? inner_next(vm, filter->iterator) : next_false(vm, filter->function, filter->iterator);

    filter->switched |= item != EMPTY;
    return item;
}

static Value takewhile_next(Vm *vm, Value self)
{
    Filter *filter = (Filter *)self;
    Value item = filter->switched ? EMPTY : inner_next(vm, filter->iterator);
    Value verdict = item ? call_within_iterator(vm, filter->function, ARGS(item)) : EMPTY;

    if (!verdict)
        return EMPTY;
    filter->switched = !value_truth(vm, verdict);
    return filter->switched ? EMPTY : item;
}

static Value starmap_next(Vm *vm, Value self)
{
    const Filter *filter = (Filter *)self;
    Value item = inner_next(vm, filter->iterator);

    if (!item)
        return EMPTY;

    const Tuple *arguments = tuple_from_iterable(vm, item);
    return call_within_iterator(vm, filter->function, &(Args){arguments->items, arguments->len, NULL});
}

static Value filter_reduce(Vm *vm, Value self, const Arg *arg)
{
    const Filter *filter = (Filter *)self;
    return itertool_reduce(vm, self, TUPLE(vm, filter->function, filter->iterator), filter->switched ? TRUE : EMPTY);
}

static Value filter_set_state(Vm *vm, Value self, const Arg *arg)
{
    itertool_warn_of_pickling(vm);
    ((Filter *)self)->switched = value_truth(vm, arg[0].value);
    return NONE;
}

static const Method stateless_methods[] = {REDUCE_ROW(filter_reduce), {0}};
static const Method switching_methods[] = {REDUCE_ROW(filter_reduce), SET_STATE_ROW(filter_set_state), {0}};

const TypeSpec itertools_dropwhile_spec = {
    ITERTOOL("dropwhile", Filter, function, iterator, dropwhile_next),
    .create = {"dropwhile(predicate, iterable, /)", filter_create, "The items from the first that fails predicate."},
    .methods = switching_methods,
};

const TypeSpec itertools_takewhile_spec = {
    ITERTOOL("takewhile", Filter, function, iterator, takewhile_next),
    .create = {"takewhile(predicate, iterable, /)", filter_create, "The items before the first that fails predicate."},
    .methods = switching_methods,
};

const TypeSpec itertools_filterfalse_spec = {
    ITERTOOL("filterfalse", Filter, function, iterator, filterfalse_next),
    .create = {"filterfalse(function, iterable, /)", filter_create,
               "The items for which function is false; with None, the items that are false."},
    .methods = stateless_methods,
};

const TypeSpec itertools_starmap_spec = {
    ITERTOOL("starmap", Filter, function, iterator, starmap_next),
    .create = {"starmap(function, iterable, /)", filter_create, "function(*item) for each item."},
    .methods = stateless_methods,
};

/* ---- compress ---- */

typedef struct Compress {
    Object object;
    Field data, selectors;
} Compress;

static Value compress_next(Vm *vm, Value self)
{
    const Compress *compress = (Compress *)self;
    Value item, selector;

    while ((item = inner_next(vm, compress->data)) && (selector = inner_next_polling(vm, compress->selectors)))
        if (value_truth(vm, selector))
            return item;
    return EMPTY;
}

static Value compress_create(Vm *vm, Value class, const Arg *arg)
{
    Value data = get_iter(vm, arg[0].value), selectors = get_iter(vm, arg[1].value);
    Compress *compress = object_new(vm, as_type(class));

    gc_init(compress->data, data);
    gc_init(compress->selectors, selectors);
    return to_value(compress);
}

static Value compress_reduce(Vm *vm, Value self, const Arg *arg)
{
    return itertool_reduce(vm, self, TUPLE(vm, ((Compress *)self)->data, ((Compress *)self)->selectors), EMPTY);
}

const TypeSpec itertools_compress_spec = {
    ITERTOOL("compress", Compress, data, selectors, compress_next),
    .create = {"compress(data, selectors)", compress_create, "The items of data whose selectors are true."},
    .methods = (const Method[]){REDUCE_ROW(compress_reduce), {0}},
};

/* ---- islice ---- */

typedef struct IterSlice {
    Object object;
    Field iterator;          /* EMPTY at the end */
    size_t next, stop, step; /* stop is SIZE_MAX for none */
    size_t consumed;
} IterSlice;

static Value islice_next(Vm *vm, Value self)
{
    IterSlice *slice = (IterSlice *)self;
    Value iterator = slice->iterator, item = EMPTY;

    if (!iterator)
        return EMPTY;
    stack_check(vm);
    while (slice->consumed < slice->next && inner_next_polling(vm, iterator))
        slice->consumed++;
    if (slice->consumed >= slice->next && slice->consumed < slice->stop)
        item = inner_next(vm, iterator);
    if (!item) {
        gc_clear(vm, slice, iterator);
        return EMPTY;
    }
    slice->consumed++;
    slice->next = MIN(slice->next + slice->step, slice->stop);
    return item;
}

/* -1 if it is not a number from 0 to sys.maxsize. */
static ptrdiff_t islice_argument(Vm *vm, Value value)
{
    int64_t number;
    return has_index(vm, value) && int_to_int64(to_index(vm, value), &number) && number >= 0 ? number : -1;
}

static Value islice_create(Vm *vm, Value class, const Arg *arg)
{
    Value start_argument = arg[2].value ? arg[1].value : NONE, stop_argument = arg[arg[2].value ? 2 : 1].value;
    ptrdiff_t stop = stop_argument == NONE ? 0 : islice_argument(vm, stop_argument);
    ptrdiff_t start = start_argument == NONE ? 0 : islice_argument(vm, start_argument);
    ptrdiff_t step = arg[3].value == NONE ? 1 : islice_argument(vm, arg[3].value);

    if (stop < 0 || start < 0)
        raise_error(vm, EXC_ValueError, "%s for islice() must be None or an integer: 0 <= x <= sys.maxsize.",
                    stop < 0 ? "Stop argument" : "Indices");
    if (step < 1)
        raise_error(vm, EXC_ValueError, "Step for islice() must be a positive integer or None.");

    Value iterator = get_iter(vm, arg[0].value);
    IterSlice *slice = object_new(vm, as_type(class));
    gc_init(slice->iterator, iterator);
    slice->next = (size_t)start;
    slice->stop = stop_argument == NONE ? SIZE_MAX : (size_t)stop;
    slice->step = (size_t)step;
    return to_value(slice);
}

static Value islice_reduce(Vm *vm, Value self, const Arg *arg)
{
    const IterSlice *slice = (IterSlice *)self;

    if (!slice->iterator)
        return itertool_reduce(vm, self, TUPLE(vm, get_iter(vm, to_value(list_new(vm, 0))), small_int(0)),
                               small_int(0));

    Value stop = slice->stop == SIZE_MAX ? NONE : int_from_uint64(vm, slice->stop);
    Value arguments =
        TUPLE(vm, slice->iterator, int_from_uint64(vm, slice->next), stop, int_from_uint64(vm, slice->step));
    return itertool_reduce(vm, self, arguments, int_from_uint64(vm, slice->consumed));
}

static Value islice_set_state(Vm *vm, Value self, const Arg *arg)
{
    itertool_warn_of_pickling(vm);
    ((IterSlice *)self)->consumed = (size_t)to_ptrdiff(vm, arg[0].value);
    return NONE;
}

const TypeSpec itertools_islice_spec = {
    ITERTOOL("islice", IterSlice, iterator, iterator, islice_next),
    .create = {"islice(iterable, start_or_stop, stop = ?, step = None, /)", islice_create,
               "The items that a slice would select, for any iterable."},
    .methods = (const Method[]){REDUCE_ROW(islice_reduce), SET_STATE_ROW(islice_set_state), {0}},
};

/* ---- accumulate ---- */

typedef struct Accumulate {
    Object object;
    Field iterator, function;
    Field total;       /* EMPTY before the first item */
    bool total_is_due; /* it is the initial value, and has not been given yet */
} Accumulate;

static Value accumulate_next(Vm *vm, Value self)
{
    Accumulate *sums = (Accumulate *)self;

    if (sums->total_is_due) {
        sums->total_is_due = false;
        return sums->total;
    }

    Value item = inner_next(vm, sums->iterator);
    if (item && sums->total)
        item = sums->function == NONE ? binary_op(vm, BINARY_ADD, sums->total, item)
                                      : call_within_iterator(vm, sums->function, ARGS(sums->total, item));
    if (item)
        gc_set(vm, sums, total, item);
    return item;
}

static Value accumulate_create(Vm *vm, Value class, const Arg *arg)
{
    Value iterator = get_iter(vm, arg[0].value);
    Accumulate *sums = object_new(vm, as_type(class));

    gc_init(sums->iterator, iterator);
    gc_init(sums->function, arg[1].value);
    sums->total_is_due = arg[2].value != NONE;
    gc_init(sums->total, sums->total_is_due ? arg[2].value : EMPTY);
    return to_value(sums);
}

static Value accumulate_reduce(Vm *vm, Value self, const Arg *arg)
{
    const Accumulate *sums = (Accumulate *)self;
    Value state = sums->total ? TUPLE(vm, sums->total, bool_value(sums->total_is_due)) : EMPTY;

    return itertool_reduce(vm, self, TUPLE(vm, sums->iterator, sums->function), state);
}

static Value accumulate_set_state(Vm *vm, Value self, const Arg *arg)
{
    Accumulate *sums = (Accumulate *)self;
    const Tuple *state = itertool_state(vm, arg[0].value, 2, 2);

    gc_set(vm, sums, total, state->items[0]);
    sums->total_is_due = state->items[1] == TRUE;
    return NONE;
}

const TypeSpec itertools_accumulate_spec = {
    ITERTOOL("accumulate", Accumulate, iterator, total, accumulate_next),
    .create = {"accumulate(iterable, func = None, *, initial = None)", accumulate_create,
               "Running totals, by + or by func(total, item)."},
    .methods = (const Method[]){REDUCE_ROW(accumulate_reduce), SET_STATE_ROW(accumulate_set_state), {0}},
};

/* ---- pairwise ---- */

typedef struct Pairwise {
    Object object;
    Field iterator; /* EMPTY at the end */
    Field previous; /* EMPTY at the start */
} Pairwise;

static Value pairwise_next(Vm *vm, Value self)
{
    Pairwise *pairs = (Pairwise *)self;

    if (pairs->iterator && !pairs->previous)
        gc_set(vm, pairs, previous, inner_next(vm, pairs->iterator));

    Value previous = pairs->previous, item = previous && pairs->iterator ? inner_next(vm, pairs->iterator) : EMPTY;
    gc_set(vm, pairs, previous, item);
    if (item)
        return TUPLE(vm, previous, item);
    gc_clear(vm, pairs, iterator);
    return EMPTY;
}

static Value pairwise_create(Vm *vm, Value class, const Arg *arg)
{
    Value iterator = get_iter(vm, arg[0].value);
    Pairwise *pairs = object_new(vm, as_type(class));

    gc_init(pairs->iterator, iterator);
    return to_value(pairs);
}

const TypeSpec itertools_pairwise_spec = {
    ITERTOOL("pairwise", Pairwise, iterator, previous, pairwise_next),
    .create = {"pairwise(iterable, /)", pairwise_create, "Each item together with the one after it."},
};

/* ---- batched ---- */

typedef struct Batched {
    Object object;
    Field iterator; /* EMPTY at the end */
    size_t size;
    bool strict;
} Batched;

static Value batched_next(Vm *vm, Value self)
{
    Batched *batches = (Batched *)self;
    Value iterator = batches->iterator, item;
    List *batch = list_new(vm, MIN(batches->size, (size_t)16));

    stack_check(vm);
    while (iterator && batch->len < batches->size && (item = iter_next(vm, iterator)))
        list_append(vm, batch, item);
    if (batch->len == 0 || (batches->strict && batch->len < batches->size)) {
        gc_clear(vm, batches, iterator);
        if (batch->len)
            raise_error(vm, EXC_ValueError, "batched(): incomplete batch");
        return EMPTY;
    }
    return to_value(tuple_from_array(vm, batch->items, batch->len));
}

static Value batched_create(Vm *vm, Value class, const Arg *arg)
{
    if (arg[1].index < 1)
        raise_error(vm, EXC_ValueError, "n must be at least one");

    Value iterator = get_iter(vm, arg[0].value);
    Batched *batches = object_new(vm, as_type(class));
    gc_init(batches->iterator, iterator);
    batches->size = (size_t)arg[1].index;
    batches->strict = arg[2].flag;
    return to_value(batches);
}

const TypeSpec itertools_batched_spec = {
    ITERTOOL("batched", Batched, iterator, iterator, batched_next),
    .create = {"batched(iterable, n: index, *, strict: bool = False)", batched_create,
               "Tuples of n items; the last may be shorter, unless strict."},
};

/* ---- groupby ---- */

typedef struct GroupBy {
    Object object;
    Field iterator, function;
    Field key, item; /* read ahead, or EMPTY */
    Field group_key; /* of the latest group, or EMPTY */
    Field grouper;   /* the one that may still give items */
} GroupBy;

typedef struct Grouper {
    Object object;
    REF(GroupBy) parent;
    Field key;
} Grouper;

static bool read_ahead(Vm *vm, GroupBy *groups)
{
    stack_check(vm);

    Value item = iter_next(vm, groups->iterator);
    Value key = !item || groups->function == NONE ? item : call_within_iterator(vm, groups->function, ARGS(item));
    if (key) {
        gc_set(vm, groups, key, key);
        gc_set(vm, groups, item, item);
    }
    return key;
}

static Value grouper_new(Vm *vm, GroupBy *parent, Value key)
{
    Grouper *grouper = NEW(vm, itertools_grouper_spec);

    gc_init(grouper->parent, parent);
    gc_init(grouper->key, key);
    gc_set(vm, parent, grouper, to_value(grouper));
    return to_value(grouper);
}

static Value groupby_next(Vm *vm, Value self)
{
    GroupBy *groups = (GroupBy *)self;
    Value key;

    gc_clear(vm, groups, grouper);
    while (!(key = groups->key) || (groups->group_key && values_equal(vm, groups->group_key, key)))
        if (!read_ahead(vm, groups))
            return EMPTY;
    gc_set(vm, groups, group_key, key);
    return TUPLE(vm, key, grouper_new(vm, groups, key));
}

static Value groupby_create(Vm *vm, Value class, const Arg *arg)
{
    Value iterator = get_iter(vm, arg[0].value);
    GroupBy *groups = object_new(vm, as_type(class));

    gc_init(groups->iterator, iterator);
    gc_init(groups->function, arg[1].value);
    return to_value(groups);
}

static Value groupby_reduce(Vm *vm, Value self, const Arg *arg)
{
    const GroupBy *groups = (GroupBy *)self;
    Value state = groups->key && groups->group_key ? TUPLE(vm, groups->key, groups->item, groups->group_key) : EMPTY;

    return itertool_reduce(vm, self, TUPLE(vm, groups->iterator, groups->function), state);
}

static Value groupby_set_state(Vm *vm, Value self, const Arg *arg)
{
    gc_move(vm, self, &((GroupBy *)self)->key, itertool_state(vm, arg[0].value, 3, 3)->items, 3);
    return NONE;
}

const TypeSpec itertools_groupby_spec = {
    ITERTOOL("groupby", GroupBy, iterator, grouper, groupby_next),
    .create = {"groupby(iterable, key = None)", groupby_create,
               "A key and an iterator for each stretch of items that have equal keys."},
    .methods = (const Method[]){REDUCE_ROW(groupby_reduce), SET_STATE_ROW(groupby_set_state), {0}},
};

static Value grouper_next(Vm *vm, Value self)
{
    const Grouper *grouper = (Grouper *)self;
    GroupBy *groups = grouper->parent;

    if (groups->grouper != self || (!groups->key && !read_ahead(vm, groups)) ||
        !values_equal(vm, grouper->key, groups->key))
        return EMPTY;

    Value item = groups->item;
    gc_clear(vm, groups, key);
    gc_clear(vm, groups, item);
    return item;
}

static Value grouper_create(Vm *vm, Value class, const Arg *arg)
{
    if (!has_spec(vm, arg[0].value, &itertools_groupby_spec))
        raise_error(vm, EXC_TypeError, "_grouper() argument 1 must be itertools.groupby, not %T", arg[0].value);
    return grouper_new(vm, (GroupBy *)arg[0].value, arg[1].value);
}

static Value grouper_reduce(Vm *vm, Value self, const Arg *arg)
{
    const Grouper *grouper = (Grouper *)self;

    itertool_warn_of_pickling(vm);
    if (grouper->parent->grouper != self)
        return iterator_reduce_to(vm, to_value(vm->roots.empty_tuple));
    return iterator_reduce(vm, self, TUPLE(vm, to_value(grouper->parent), grouper->key), EMPTY);
}

const TypeSpec itertools_grouper_spec = {
    .name = "itertools._grouper",
    .size = sizeof(Grouper),
    .traced = TRACED(Grouper, parent, key),
    .create = {"_grouper(parent, key, /)", grouper_create, "The items of one group."},
    .slots = {.iter = iter_self, .next = grouper_next},
    .methods = (const Method[]){REDUCE_ROW(grouper_reduce), {0}},
};
