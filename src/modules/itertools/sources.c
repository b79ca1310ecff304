/* The iterators that make or join streams: count, repeat, cycle, chain, zip_longest and tee. */
#include "modules/itertools/itertools.h"

#include "object/items.h"

/* ---- count ---- */

typedef struct Count {
    Object object;
    Field next, step;
} Count;

static Value count_next(Vm *vm, Value self)
{
    Count *count = (Count *)self;
    Value item = count->next;

    if (both_small_ints(item, count->step) && fits_small_int(as_small_int(item) + as_small_int(count->step)))
        gc_init(count->next, small_int(as_small_int(item) + as_small_int(count->step)));
    else
        gc_set(vm, count, next, binary_op(vm, BINARY_ADD, item, count->step));
    return item;
}

static bool is_number(Vm *vm, Value value)
{
    const Slots *slots = &type_of(vm, value)->slots;
    return slots->to_index || slots->to_int || slots->to_float || is_complex(value);
}

static bool steps_by_one(Vm *vm, const Count *count)
{
    return is_int(count->step) && to_index(vm, count->step) == small_int(1);
}

static Value count_create(Vm *vm, Value class, const Arg *arg)
{
    if (!is_number(vm, arg[0].value) || !is_number(vm, arg[1].value))
        raise_error(vm, EXC_TypeError, "a number is required");

    Count *count = object_new(vm, as_type(class));
    gc_init(count->next, arg[0].value);
    gc_init(count->step, arg[1].value);
    if (is_int(count->next) && steps_by_one(vm, count))
        gc_set(vm, count, next, to_index(vm, count->next));
    return to_value(count);
}

static Value count_repr(Vm *vm, Value self)
{
    const Count *count = (Count *)self;
    Str *name = type_of(vm, self)->name;

    if (steps_by_one(vm, count))
        return to_value(str_format(vm, "%U(%R)", name, count->next));
    return to_value(str_format(vm, "%U(%R, %R)", name, count->next, count->step));
}

static Value count_reduce(Vm *vm, Value self, const Arg *arg)
{
    const Count *count = (Count *)self;
    return itertool_reduce(vm, self, TUPLE(vm, count->next, count->step), EMPTY);
}

const TypeSpec itertools_count_spec = {
    ITERTOOL("count", Count, next, step, count_next),
    .create = {"count(start = 0, step = 1)", count_create, "start, start + step, and so on without end."},
    .slots.repr = count_repr,
    .methods = (const Method[]){REDUCE_ROW(count_reduce), {0}},
};

/* ---- repeat ---- */

typedef struct Repeat {
    Object object;
    Field item;
    ptrdiff_t remaining; /* -1 for ever */
} Repeat;

static Value repeat_next(Vm *vm, Value self)
{
    Repeat *repeat = (Repeat *)self;

    if (repeat->remaining == 0)
        return EMPTY;
    repeat->remaining -= repeat->remaining > 0;
    return repeat->item;
}

static Value repeat_create(Vm *vm, Value class, const Arg *arg)
{
    ptrdiff_t times = arg[1].value ? to_ptrdiff(vm, arg[1].value) : 0;
    Repeat *repeat = object_new(vm, as_type(class));

    gc_init(repeat->item, arg[0].value);
    repeat->remaining = arg[1].value ? MAX(times, 0) : -1;
    return to_value(repeat);
}

static Value repeat_repr(Vm *vm, Value self)
{
    const Repeat *repeat = (Repeat *)self;
    Str *name = type_of(vm, self)->name;

    if (repeat->remaining < 0)
        return to_value(str_format(vm, "%U(%R)", name, repeat->item));
    return to_value(str_format(vm, "%U(%R, %td)", name, repeat->item, repeat->remaining));
}

static Value repeat_length_hint(Vm *vm, Value self, const Arg *arg)
{
    if (((Repeat *)self)->remaining < 0)
        raise_error(vm, EXC_TypeError, "len() of unsized object");
    return int_from_int64(vm, ((Repeat *)self)->remaining);
}

static Value repeat_reduce(Vm *vm, Value self, const Arg *arg)
{
    const Repeat *repeat = (Repeat *)self;
    Value arguments[] = {repeat->item, int_from_int64(vm, repeat->remaining)};

    return itertool_reduce(vm, self, to_value(tuple_from_array(vm, arguments, repeat->remaining < 0 ? 1 : 2)), EMPTY);
}

static const Method repeat_methods[] = {
    {"__length_hint__()", repeat_length_hint, "How many items are left."},
    REDUCE_ROW(repeat_reduce),
    {0},
};

const TypeSpec itertools_repeat_spec = {
    ITERTOOL("repeat", Repeat, item, item, repeat_next),
    .create = {"repeat(object, times = ?)", repeat_create, "The same object, so many times or without end."},
    .slots.repr = repeat_repr,
    .methods = repeat_methods,
};

/* ---- cycle ---- */

typedef struct Cycle {
    Object object;
    Field iterator; /* EMPTY after the first pass */
    REF(List) saved;
    size_t index;
    bool saved_already; /* the iterator's items are in `saved` */
} Cycle;

static Value cycle_next(Vm *vm, Value self)
{
    Cycle *cycle = (Cycle *)self;
    Value item = cycle->iterator ? iter_next(vm, cycle->iterator) : EMPTY;

    if (item) {
        if (!cycle->saved_already)
            list_append(vm, cycle->saved, item);
        return item;
    }
    gc_clear(vm, cycle, iterator);
    if (cycle->index >= cycle->saved->len)
        cycle->index = 0;
    return cycle->saved->len ? cycle->saved->items[cycle->index++] : EMPTY;
}

static Value cycle_create(Vm *vm, Value class, const Arg *arg)
{
    Value iterator = get_iter(vm, arg[0].value);
    List *saved = list_new(vm, 0);
    Cycle *cycle = object_new(vm, as_type(class));

    gc_init(cycle->iterator, iterator);
    gc_init(cycle->saved, saved);
    return to_value(cycle);
}

static Value cycle_reduce(Vm *vm, Value self, const Arg *arg)
{
    const Cycle *cycle = (Cycle *)self;
    Value iterator = cycle->iterator;
    bool saved_already = cycle->saved_already || !iterator;

    if (!iterator) {
        iterator = items_iterator_new(vm, to_value(cycle->saved));
        ((SequenceIterator *)iterator)->index = cycle->index;
    }
    return itertool_reduce(vm, self, TUPLE(vm, iterator), TUPLE(vm, to_value(cycle->saved), bool_value(saved_already)));
}

static Value cycle_set_state(Vm *vm, Value self, const Arg *arg)
{
    Cycle *cycle = (Cycle *)self;
    const Tuple *state = itertool_state(vm, arg[0].value, 2, 2);

    if (!is_list(state->items[0]))
        raise_error(vm, EXC_TypeError, "argument 1 must be list, not %T", state->items[0]);
    cycle->saved_already = to_c_int(vm, state->items[1]);
    gc_set(vm, cycle, saved, as_list(state->items[0]));
    cycle->index = 0;
    return NONE;
}

const TypeSpec itertools_cycle_spec = {
    ITERTOOL("cycle", Cycle, iterator, saved, cycle_next),
    .create = {"cycle(iterable, /)", cycle_create, "The items of iterable, over and over."},
    .methods = (const Method[]){REDUCE_ROW(cycle_reduce), SET_STATE_ROW(cycle_set_state), {0}},
};

/* ---- chain ---- */

typedef struct Chain {
    Object object;
    Field sources; /* EMPTY at the end */
    Field active;  /* or EMPTY */
} Chain;

static Value chain_next(Vm *vm, Value self)
{
    Chain *chain = (Chain *)self;

    for (;;) {
        Value item = chain->active ? inner_next(vm, chain->active) : EMPTY;
        if (item)
            return item;
        gc_clear(vm, chain, active);
        stack_check(vm);

        Value source = chain->sources ? iter_next(vm, chain->sources) : EMPTY;
        if (!source) {
            gc_clear(vm, chain, sources);
            return EMPTY;
        }
        gc_set(vm, chain, active, get_iter(vm, source));
    }
}

static Value chain_from_iterable(Vm *vm, Value class, const Arg *arg)
{
    Value sources = get_iter(vm, arg[0].value);
    Chain *chain = object_new(vm, as_type(class));

    gc_init(chain->sources, sources);
    return to_value(chain);
}

static Value chain_create(Vm *vm, Value class, const Arg *arg)
{
    Tuple *sources = tuple_from_array(vm, arg[0].rest->values, arg[0].rest->count);
    return chain_from_iterable(vm, class, &(Arg){.tuple = sources});
}

static Value chain_reduce(Vm *vm, Value self, const Arg *arg)
{
    const Chain *chain = (Chain *)self;
    Value state = chain->sources ? to_value(tuple_from_array(vm, &chain->sources, chain->active ? 2 : 1)) : EMPTY;

    return itertool_reduce(vm, self, to_value(vm->roots.empty_tuple), state);
}

static Value chain_set_state(Vm *vm, Value self, const Arg *arg)
{
    Chain *chain = (Chain *)self;
    const Tuple *state = itertool_state(vm, arg[0].value, 1, 2);
    Value active = state->len > 1 ? itertool_iterator(vm, state->items[1]) : EMPTY;

    gc_set(vm, chain, sources, itertool_iterator(vm, state->items[0]));
    gc_set(vm, chain, active, active);
    return NONE;
}

static const Method chain_methods[] = {
    {"@classmethod from_iterable(iterable, /)", chain_from_iterable, "A chain of the iterables that iterable gives."},
    REDUCE_ROW(chain_reduce),
    SET_STATE_ROW(chain_set_state),
    {0},
};

const TypeSpec itertools_chain_spec = {
    .name = "itertools.chain",
    .size = sizeof(Chain),
    .flags = TYPE_SUBCLASSABLE | TYPE_GENERIC,
    .traced = TRACED(Chain, sources, active),
    .create = {"chain(*iterables)", chain_create, "The items of each iterable in turn."},
    .slots = {.iter = iter_self, .next = chain_next},
    .methods = chain_methods,
};

/* ---- zip_longest ---- */

typedef struct ZipLongest {
    Object object;
    REF(Tuple) iterators; /* () in place of one that has ended */
    Field fill;
    size_t active;
} ZipLongest;

static Value zip_longest_next(Vm *vm, Value self)
{
    ZipLongest *zip = (ZipLongest *)self;
    Value ended = to_value(vm->roots.empty_tuple);
    Tuple *result = tuple_new(vm, zip->iterators->len);

    for (size_t index = 0; zip->active && index < result->len; index++) {
        Value iterator = zip->iterators->items[index], item = iterator == ended ? zip->fill : inner_next(vm, iterator);
        if (!item) {
            zip->active -= zip->iterators->items[index] != ended;
            tuple_set(vm, zip->iterators, index, ended);
        }
        tuple_set(vm, result, index, item ? item : zip->fill);
    }
    return zip->active ? to_value(result) : iteration_end(vm, EMPTY);
}

static Value zip_longest_create(Vm *vm, Value class, const Arg *arg)
{
    Tuple *iterators = iterators_of(vm, arg[0].rest->values, arg[0].rest->count);
    ZipLongest *zip = object_new(vm, as_type(class));

    gc_init(zip->iterators, iterators);
    gc_init(zip->fill, arg[1].value);
    zip->active = iterators->len;
    return to_value(zip);
}

static Value zip_longest_reduce(Vm *vm, Value self, const Arg *arg)
{
    const ZipLongest *zip = (ZipLongest *)self;
    return itertool_reduce(vm, self, to_value(tuple_from_array(vm, zip->iterators->items, zip->iterators->len)),
                           zip->fill);
}

static Value zip_longest_set_state(Vm *vm, Value self, const Arg *arg)
{
    itertool_warn_of_pickling(vm);
    gc_set(vm, (ZipLongest *)self, fill, arg[0].value);
    return NONE;
}

const TypeSpec itertools_zip_longest_spec = {
    ITERTOOL("zip_longest", ZipLongest, iterators, fill, zip_longest_next),
    .create = {"zip_longest(*iterables, fillvalue = None)", zip_longest_create,
               "As zip, but until all have ended, with fillvalue for those that have."},
    .methods = (const Method[]){REDUCE_ROW(zip_longest_reduce), SET_STATE_ROW(zip_longest_set_state), {0}},
};

/* ---- tee ----
 *
 * The items are kept in a linked list of chunks, so those that every tee has passed become garbage. */

enum { CHUNK_ITEMS = 28 };

typedef struct TeeChunk {
    Object object;
    Field iterator;
    REF(struct TeeChunk) next;
    Field items[CHUNK_ITEMS];
    uint32_t len;
    bool running;
} TeeChunk;

typedef struct Tee {
    Object object;
    REF(TeeChunk) chunk;
    size_t index;
} Tee;

static TeeChunk *chunk_new(Vm *vm, Value iterator)
{
    TeeChunk *chunk = NEW(vm, itertools_tee_chunk_spec);

    gc_init(chunk->iterator, iterator);
    return chunk;
}

typedef struct Filling {
    Cleanup cleanup;
    TeeChunk *chunk;
} Filling;

static void stop_filling(Vm *vm, Cleanup *cleanup)
{
    ((Filling *)cleanup)->chunk->running = false;
}

static bool chunk_fill(Vm *vm, TeeChunk *chunk)
{
    Filling filling = {.chunk = chunk};

    if (chunk->running)
        raise_error(vm, EXC_RuntimeError, "cannot re-enter the tee iterator");
    chunk->running = true;
    cleanup_push(vm, &filling.cleanup, stop_filling);

    Value item = inner_next(vm, chunk->iterator);
    cleanup_run(vm, &filling.cleanup);
    if (item)
        gc_store(vm, chunk, &chunk->items[chunk->len++], item);
    return item;
}

static Value chunk_create(Vm *vm, Value class, const Arg *arg)
{
    const List *items = arg[1].list;
    Value next = arg[2].value;
    TeeChunk *chunk = chunk_new(vm, itertool_iterator(vm, arg[0].value));

    if (items->len > CHUNK_ITEMS ||
        (next != NONE && (items->len < CHUNK_ITEMS || !has_spec(vm, next, &itertools_tee_chunk_spec))))
        raise_error(vm, EXC_ValueError, "Invalid arguments");
    gc_move(vm, chunk, chunk->items, items->items, items->len);
    gc_set(vm, chunk, next, next == NONE ? NULL : (TeeChunk *)next);
    chunk->len = (uint32_t)items->len;
    return to_value(chunk);
}

static Value chunk_reduce(Vm *vm, Value self, const Arg *arg)
{
    const TeeChunk *chunk = (TeeChunk *)self;
    Value items = to_value(list_from_array(vm, chunk->items, chunk->len));

    return itertool_reduce(vm, self, TUPLE(vm, chunk->iterator, items, to_value_or_none(chunk->next)), EMPTY);
}

const TypeSpec itertools_tee_chunk_spec = {
    .name = "itertools._tee_dataobject",
    .size = sizeof(TeeChunk),
    .traced = TRACED(TeeChunk, iterator, items[CHUNK_ITEMS - 1]),
    .create = {"_tee_dataobject(iterable, values: list, next, /)", chunk_create, "Items that several tees share."},
    .methods = (const Method[]){REDUCE_ROW(chunk_reduce), {0}},
};

static Value tee_next(Vm *vm, Value self)
{
    Tee *tee = (Tee *)self;

    if (tee->index == CHUNK_ITEMS) {
        if (!tee->chunk->next)
            gc_set(vm, tee->chunk, next, chunk_new(vm, tee->chunk->iterator));
        gc_set(vm, tee, chunk, tee->chunk->next);
        tee->index = 0;
    }

    TeeChunk *chunk = tee->chunk;
    size_t index = tee->index;
    if (index == chunk->len && !chunk_fill(vm, chunk))
        return EMPTY;
    tee->index += tee->chunk == chunk && tee->index == index;
    return chunk->items[index];
}

static Value tee_at(Vm *vm, TeeChunk *chunk, size_t index)
{
    Tee *tee = NEW(vm, itertools_tee_spec);

    gc_init(tee->chunk, chunk);
    tee->index = index;
    return to_value(tee);
}

static Value tee_copy(Vm *vm, Value self, const Arg *arg)
{
    return tee_at(vm, ((Tee *)self)->chunk, ((Tee *)self)->index);
}

static Value tee_create(Vm *vm, Value class, const Arg *arg)
{
    Value iterator = get_iter(vm, arg[0].value);
    return has_spec(vm, iterator, &itertools_tee_spec) ? tee_copy(vm, iterator, NULL)
                                                       : tee_at(vm, chunk_new(vm, iterator), 0);
}

static Value tee_reduce(Vm *vm, Value self, const Arg *arg)
{
    const Tee *tee = (Tee *)self;
    Value state = TUPLE(vm, to_value(tee->chunk), small_int((int64_t)tee->index));

    return itertool_reduce(vm, self, TUPLE(vm, to_value(vm->roots.empty_tuple)), state);
}

static Value tee_set_state(Vm *vm, Value self, const Arg *arg)
{
    Tee *tee = (Tee *)self;
    const Tuple *state = itertool_state(vm, arg[0].value, 2, 2);
    size_t index = (size_t)to_ptrdiff(vm, state->items[1]);

    if (!has_spec(vm, state->items[0], &itertools_tee_chunk_spec))
        raise_error(vm, EXC_TypeError, "argument 1 must be itertools._tee_dataobject, not %T", state->items[0]);
    if (index > ((TeeChunk *)state->items[0])->len)
        raise_error(vm, EXC_ValueError, "Index out of range");
    gc_set(vm, tee, chunk, (TeeChunk *)state->items[0]);
    tee->index = index;
    return NONE;
}

static const Method tee_methods[] = {
    {"__copy__()", tee_copy, "An independent iterator from the same place."},
    REDUCE_ROW(tee_reduce),
    SET_STATE_ROW(tee_set_state),
    {0},
};

const TypeSpec itertools_tee_spec = {
    .name = "itertools._tee",
    .size = sizeof(Tee),
    .flags = TYPE_WEAKLY_REFERABLE,
    .traced = TRACED(Tee, chunk, chunk),
    .create = {"_tee(iterable, /)", tee_create, "An iterator that can be copied."},
    .slots = {.iter = iter_self, .next = tee_next},
    .methods = tee_methods,
};

Value itertools_tee(Vm *vm, Value module, const Arg *arg)
{
    if (arg[1].index < 0)
        raise_error(vm, EXC_ValueError, "n must be >= 0");

    Tuple *tees = tuple_new(vm, (size_t)arg[1].index);
    if (tees->len == 0)
        return to_value(tees);

    Value first = get_iter(vm, arg[0].value);
    if (!get_attr_optional(vm, first, NAME("__copy__")))
        first = tee_at(vm, chunk_new(vm, first), 0);
    for (size_t index = 0; index < tees->len; index++)
        tuple_set(vm, tees, index, index ? call_method(vm, first, NAME("__copy__"), NO_ARGS) : first);
    return to_value(tees);
}
