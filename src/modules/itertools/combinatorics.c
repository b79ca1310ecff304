/* product, permutations and the two kinds of combination. Each is an odometer of indexes into its pools, and they
 * differ only in how it turns. Whatever the indexes are set to, a turn keeps them in range. */
#include "modules/itertools/itertools.h"

typedef enum Progress { NOT_STARTED, RUNNING, FINISHED } Progress;

typedef struct Odometer {
    Object object;
    REF(Tuple) pool;     /* the items; for a product, a tuple of them for each place */
    REF(size_t) indexes; /* one for each place; for permutations, one for each item */
    size_t places;
    Progress progress;
} Odometer;

static bool is_product(const Odometer *odometer)
{
    return shape_of(odometer)->type->spec == &itertools_product_spec;
}

static bool is_permutations(const Odometer *odometer)
{
    return shape_of(odometer)->type->spec == &itertools_permutations_spec;
}

static size_t index_count(const Odometer *odometer)
{
    return is_permutations(odometer) ? odometer->pool->len : odometer->places;
}

static Odometer *odometer_new(Vm *vm, Value class, Tuple *pool, size_t places, bool is_empty)
{
    Odometer *odometer = object_new(vm, as_type(class));

    gc_init(odometer->pool, pool);
    odometer->places = places;
    odometer->progress = is_empty ? FINISHED : NOT_STARTED;
    gc_set(vm, odometer, indexes,
           (size_t *)heap_payload(vm, heap_array_size(vm, index_count(odometer), sizeof(size_t))));
    return odometer;
}

static Value in_order(Odometer *odometer)
{
    for (size_t place = 0; place < index_count(odometer); place++)
        odometer->indexes[place] = place;
    return to_value(odometer);
}

ALWAYS_INLINE Value odometer_next(Vm *vm, Value self, bool (*turn)(Odometer *), bool has_pool_for_each)
{
    Odometer *odometer = (Odometer *)self;

    if (odometer->progress == FINISHED || (odometer->progress == RUNNING && !turn(odometer))) {
        odometer->progress = FINISHED;
        return EMPTY;
    }
    odometer->progress = RUNNING;

    Tuple *result = tuple_new(vm, odometer->places);
    for (size_t place = 0; place < result->len; place++) {
        const Tuple *pool = has_pool_for_each ? as_tuple(odometer->pool->items[place]) : odometer->pool;
        gc_init(result->items[place], pool->items[odometer->indexes[place]]);
    }
    return to_value(result);
}

static size_t place_count(Vm *vm, ptrdiff_t count)
{
    if (count < 0)
        raise_error(vm, EXC_ValueError, "r must be non-negative");
    return (size_t)count;
}

/* ---- product ---- */

static bool product_turn(Odometer *odometer)
{
    for (size_t place = odometer->places; place-- > 0;) {
        if (++odometer->indexes[place] < as_tuple(odometer->pool->items[place])->len)
            return true;
        odometer->indexes[place] = 0;
    }
    return false;
}

static Value product_next(Vm *vm, Value self)
{
    return odometer_next(vm, self, product_turn, true);
}

static Value product_create(Vm *vm, Value class, const Arg *arg)
{
    size_t count = arg[0].rest->count, places;
    bool is_empty = false;

    if (arg[1].index < 0)
        raise_error(vm, EXC_ValueError, "repeat argument cannot be negative");
    if (__builtin_mul_overflow(count, (size_t)arg[1].index, &places) || places > PTRDIFF_MAX / sizeof(size_t))
        raise_error(vm, EXC_OverflowError, "repeat argument too large");

    Tuple *pools = tuple_new(vm, places);
    for (size_t place = 0; place < places; place++) {
        Value pool =
            place < count ? to_value(tuple_from_iterable(vm, arg[0].rest->values[place])) : pools->items[place - count];
        tuple_set(vm, pools, place, pool);
        is_empty |= as_tuple(pool)->len == 0;
    }
    return to_value(odometer_new(vm, class, pools, places, is_empty));
}

/* ---- combinations ---- */

static bool combinations_turn(Odometer *odometer)
{
    size_t *indexes = odometer->indexes, place = odometer->places, slack = odometer->pool->len - place;

    while (place > 0 && indexes[place - 1] >= place - 1 + slack)
        place--;
    if (place == 0)
        return false;
    for (indexes[place - 1]++; place < odometer->places; place++)
        indexes[place] = indexes[place - 1] + 1;
    return true;
}

static Value combinations_next(Vm *vm, Value self)
{
    return odometer_next(vm, self, combinations_turn, false);
}

static Value combinations_create(Vm *vm, Value class, const Arg *arg)
{
    Tuple *pool = tuple_from_iterable(vm, arg[0].value);
    size_t places = place_count(vm, arg[1].index);

    return in_order(odometer_new(vm, class, pool, MIN(places, pool->len + 1), places > pool->len));
}

static bool multisets_turn(Odometer *odometer)
{
    size_t *indexes = odometer->indexes, place = odometer->places;

    while (place > 0 && indexes[place - 1] + 1 == odometer->pool->len)
        place--;
    if (place == 0)
        return false;
    for (indexes[place - 1]++; place < odometer->places; place++)
        indexes[place] = indexes[place - 1];
    return true;
}

static Value multisets_next(Vm *vm, Value self)
{
    return odometer_next(vm, self, multisets_turn, false);
}

static Value multisets_create(Vm *vm, Value class, const Arg *arg)
{
    Tuple *pool = tuple_from_iterable(vm, arg[0].value);
    size_t places = place_count(vm, arg[1].index);

    return to_value(odometer_new(vm, class, pool, places, places && pool->len == 0));
}

/* ---- permutations ---- */

static void swap_indexes(size_t *indexes, size_t left, size_t right)
{
    size_t index = indexes[left];

    indexes[left] = indexes[right];
    indexes[right] = index;
}

static void reverse_indexes(size_t *indexes, size_t start, size_t end)
{
    while (start + 1 < end)
        swap_indexes(indexes, start++, --end);
}

/* The unused indexes are kept ascending. Reversing them makes this the last whole permutation with its prefix, so the
 * next whole one in lexicographic order has the next prefix. */
static bool permutations_turn(Odometer *odometer)
{
    size_t *indexes = odometer->indexes, len = odometer->pool->len, rise = len, larger = len;

    reverse_indexes(indexes, odometer->places, len);
    while (rise > 1 && indexes[rise - 2] >= indexes[rise - 1])
        rise--;
    if (rise <= 1)
        return false;
    while (indexes[larger - 1] <= indexes[rise - 2])
        larger--;
    swap_indexes(indexes, rise - 2, larger - 1);
    reverse_indexes(indexes, rise - 1, len);
    return true;
}

static Value permutations_next(Vm *vm, Value self)
{
    return odometer_next(vm, self, permutations_turn, false);
}

static Value permutations_create(Vm *vm, Value class, const Arg *arg)
{
    Tuple *pool = tuple_from_iterable(vm, arg[0].value);

    if (arg[1].value != NONE && !is_int(arg[1].value))
        raise_error(vm, EXC_TypeError, "Expected int as r");

    size_t places = arg[1].value == NONE ? pool->len : place_count(vm, to_ptrdiff(vm, arg[1].value));
    return in_order(odometer_new(vm, class, pool, places, places > pool->len));
}

/* ---- Pickling ---- */

static Value odometer_reduce(Vm *vm, Value self, const Arg *arg)
{
    const Odometer *odometer = (Odometer *)self;
    Value empty = to_value(vm->roots.empty_tuple), pool = to_value(odometer->pool);

    if (odometer->progress == FINISHED)
        return itertool_reduce(vm, self, is_product(odometer) ? TUPLE(vm, empty) : TUPLE(vm, empty, small_int(1)),
                               EMPTY);

    Value arguments = is_product(odometer) ? pool : TUPLE(vm, pool, small_int((int64_t)odometer->places));
    Tuple *state = odometer->progress == RUNNING ? tuple_new(vm, index_count(odometer)) : NULL;
    for (size_t place = 0; state && place < state->len; place++)
        tuple_set(vm, state, place, small_int((int64_t)odometer->indexes[place]));
    return itertool_reduce(vm, self, arguments, to_value(state));
}

static Value odometer_set_state(Vm *vm, Value self, const Arg *arg)
{
    Odometer *odometer = (Odometer *)self;
    Value state = arg[0].value;

    itertool_warn_of_pickling(vm);
    if (!is_tuple(state) || as_tuple(state)->len != index_count(odometer))
        raise_error(vm, EXC_ValueError, "invalid arguments");
    for (size_t place = 0; odometer->progress != FINISHED && place < as_tuple(state)->len; place++) {
        ptrdiff_t index = to_ptrdiff(vm, as_tuple(state)->items[place]);
        size_t choices = is_product(odometer) ? as_tuple(odometer->pool->items[place])->len : odometer->pool->len;
        odometer->indexes[place] = MIN((size_t)MAX(index, 0), choices - 1);
    }
    if (odometer->progress != FINISHED)
        odometer->progress = RUNNING;
    return NONE;
}

static const Method odometer_methods[] = {REDUCE_ROW(odometer_reduce), SET_STATE_ROW(odometer_set_state), {0}};

const TypeSpec itertools_product_spec = {
    ITERTOOL("product", Odometer, pool, indexes, product_next),
    .create = {"product(*iterables, repeat: index = 1)", product_create,
               "Every way to take one item from each iterable, as nested loops would."},
    .methods = odometer_methods,
};

const TypeSpec itertools_combinations_spec = {
    ITERTOOL("combinations", Odometer, pool, indexes, combinations_next),
    .create = {"combinations(iterable, r: index)", combinations_create, "Every choice of r items, in their order."},
    .methods = odometer_methods,
};

const TypeSpec itertools_combinations_with_replacement_spec = {
    ITERTOOL("combinations_with_replacement", Odometer, pool, indexes, multisets_next),
    .create = {"combinations_with_replacement(iterable, r: index)", multisets_create,
               "Every choice of r items, in their order, where one may be chosen again."},
    .methods = odometer_methods,
};

const TypeSpec itertools_permutations_spec = {
    ITERTOOL("permutations", Odometer, pool, indexes, permutations_next),
    .create = {"permutations(iterable, r = None)", permutations_create, "Every ordering of r of the items."},
    .methods = odometer_methods,
};
