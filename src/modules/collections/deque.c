/* deque: a ring buffer whose capacity is a power of two. A slot that is not in use is EMPTY. */
#include "modules/collections/collections.h"

#include "object/items.h"
#include "object/iterators.h"
#include "object/keys.h"
#include "object/reduce.h"

enum { SMALLEST_RING = 8, SHRINKS_FROM = 1024 };

typedef struct Deque {
    Object object;
    REF(Field) ring;
    size_t capacity, head, len;
    size_t bound;     /* maxlen + 1, or 0 for none */
    uint64_t version; /* counts the changes that spoil an iteration */
} Deque;

ALWAYS_INLINE Field *slot_at(const Deque *deque, size_t index)
{
    return &deque->ring[(deque->head + index) & (deque->capacity - 1)];
}

static NOINLINE void set_capacity(Vm *vm, Deque *deque, size_t capacity)
{
    Value *ring = heap_payload(vm, heap_array_size(vm, capacity, sizeof(Value)));

    for (size_t index = 0; index < deque->len; index++)
        ring[index] = *slot_at(deque, index);
    gc_set(vm, deque, ring, ring);
    deque->capacity = capacity;
    deque->head = 0;
}

/* Never allocates. */
ALWAYS_INLINE Value take(Vm *vm, Deque *deque, bool from_left)
{
    Field *slot = slot_at(deque, from_left ? 0 : deque->len - 1);
    Value item = *slot;

    gc_drop(vm, deque, item);
    gc_init(*slot, EMPTY);
    deque->head += from_left;
    deque->len--;
    deque->version++;
    return item;
}

ALWAYS_INLINE void put(Vm *vm, Deque *deque, Value item, bool on_left)
{
    if (UNLIKELY(deque->len == deque->capacity))
        set_capacity(vm, deque, MAX(2 * deque->capacity, (size_t)SMALLEST_RING));
    deque->head -= on_left;
    gc_store(vm, deque, slot_at(deque, on_left ? 0 : deque->len), item);
    deque->version++;
    if (++deque->len == deque->bound)
        take(vm, deque, !on_left);
}

ALWAYS_INLINE Value pop(Vm *vm, Deque *deque, bool from_left)
{
    if (deque->len == 0)
        raise_error(vm, EXC_IndexError, "pop from an empty deque");
    if (UNLIKELY(deque->capacity >= SHRINKS_FROM) && deque->len < deque->capacity / 8)
        set_capacity(vm, deque, deque->capacity / 2);
    return take(vm, deque, from_left);
}

static void empty(Vm *vm, Deque *deque)
{
    gc_drop_all(vm, deque);
    gc_init(deque->ring, NULL);
    deque->capacity = deque->head = deque->len = 0;
    deque->version++;
}

/* To the right. */
static void rotate(Vm *vm, Deque *deque, ptrdiff_t steps)
{
    ptrdiff_t len = (ptrdiff_t)deque->len;

    if (len <= 1)
        return;
    steps = (steps % len + len) % len;

    bool leftwards = steps > len / 2;
    for (ptrdiff_t count = leftwards ? len - steps : steps; count > 0; count--)
        put(vm, deque, take(vm, deque, leftwards), !leftwards);
    deque->version++;
}

static void delete_at(Vm *vm, Deque *deque, size_t index)
{
    rotate(vm, deque, -(ptrdiff_t)index);
    take(vm, deque, true);
    rotate(vm, deque, (ptrdiff_t)index);
}

static void extend(Vm *vm, Deque *deque, Value iterable, bool on_left)
{
    FOR_EACH(vm, item, iterable == to_value(deque) ? to_value(list_from_iterable(vm, iterable)) : iterable)
    put(vm, deque, item, on_left);
}

/* Compares one item, and raises `error` if that changed the deque. */
static bool item_equals(Vm *vm, const Deque *deque, size_t index, Value value, ExceptionId error)
{
    uint64_t version = deque->version;
    bool equal = keys_equal(vm, *slot_at(deque, index), value);

    if (deque->version != version)
        raise_error(vm, error, "deque mutated during iteration");
    return equal;
}

/* ---- Iterators ---- */

typedef struct DequeIterator {
    Object object;
    REF(Deque) deque;
    size_t given, remaining;
    uint64_t version;
} DequeIterator;

static Value iterator_new(Vm *vm, Type *type, Deque *deque, size_t skipped)
{
    DequeIterator *iterator = object_new(vm, type);

    gc_init(iterator->deque, deque);
    iterator->given = MIN(skipped, deque->len);
    iterator->remaining = deque->len - iterator->given;
    iterator->version = deque->version;
    return to_value(iterator);
}

ALWAYS_INLINE Value iterator_step(Vm *vm, DequeIterator *iterator, bool backward)
{
    if (iterator->version != iterator->deque->version && (iterator->remaining || !backward)) {
        iterator->remaining = 0;
        raise_error(vm, EXC_RuntimeError, "deque mutated during iteration");
    }
    if (iterator->remaining == 0)
        return EMPTY;
    iterator->remaining--;
    iterator->given++;
    return *slot_at(iterator->deque, backward ? iterator->remaining : iterator->given - 1);
}

static Value iterator_next(Vm *vm, Value self)
{
    return iterator_step(vm, (DequeIterator *)self, false);
}

static Value reverse_iterator_next(Vm *vm, Value self)
{
    return iterator_step(vm, (DequeIterator *)self, true);
}

static Value iterator_create(Vm *vm, Value class, const Arg *arg)
{
    if (!has_spec(vm, arg[0].value, &deque_spec))
        raise_error(vm, EXC_TypeError, "argument 1 must be collections.deque, not %T", arg[0].value);
    return iterator_new(vm, as_type(class), (Deque *)arg[0].value, (size_t)MAX(arg[1].index, 0));
}

static Value iterator_length_hint(Vm *vm, Value self, const Arg *arg)
{
    return small_int((int64_t)((DequeIterator *)self)->remaining);
}

static Value iterator_pickle(Vm *vm, Value self, const Arg *arg)
{
    const DequeIterator *iterator = (DequeIterator *)self;
    return TUPLE(vm, to_value(type_of(vm, self)),
                 TUPLE(vm, to_value(iterator->deque), small_int((int64_t)iterator->given)));
}

static const Method iterator_methods[] = {
    {"__length_hint__()", iterator_length_hint, "How many items are left."},
    {"__reduce__()", iterator_pickle, "How to pickle this iterator."},
    {0},
};

#define DEQUE_ITERATOR(type_name, next_function)                                                            \
    {                                                                                                       \
        .name = "collections." type_name, .size = sizeof(DequeIterator),                                    \
        .traced = TRACED(DequeIterator, deque, deque),                                                      \
        .create = {type_name "(deque, index: index = 0, /)", iterator_create, "An iterator over a deque."}, \
        .slots = {.iter = iter_self, .next = (next_function)}, .methods = iterator_methods,                 \
    }

const TypeSpec deque_iterator_spec = DEQUE_ITERATOR("_deque_iterator", iterator_next);
const TypeSpec deque_reverse_iterator_spec = DEQUE_ITERATOR("_deque_reverse_iterator", reverse_iterator_next);

static Value deque_iter(Vm *vm, Value self)
{
    return iterator_new(vm, type_from_spec(vm, &deque_iterator_spec), (Deque *)self, 0);
}

static Value deque_reversed(Vm *vm, Value self, const Arg *arg)
{
    return iterator_new(vm, type_from_spec(vm, &deque_reverse_iterator_spec), (Deque *)self, 0);
}

/* ---- Methods ---- */

static Value deque_append(Vm *vm, Value self, const Arg *arg)
{
    put(vm, (Deque *)self, arg[0].value, false);
    return NONE;
}

static Value deque_append_left(Vm *vm, Value self, const Arg *arg)
{
    put(vm, (Deque *)self, arg[0].value, true);
    return NONE;
}

static Value deque_pop(Vm *vm, Value self, const Arg *arg)
{
    return pop(vm, (Deque *)self, false);
}

static Value deque_pop_left(Vm *vm, Value self, const Arg *arg)
{
    return pop(vm, (Deque *)self, true);
}

static Value deque_extend(Vm *vm, Value self, const Arg *arg)
{
    extend(vm, (Deque *)self, arg[0].value, false);
    return NONE;
}

static Value deque_extend_left(Vm *vm, Value self, const Arg *arg)
{
    extend(vm, (Deque *)self, arg[0].value, true);
    return NONE;
}

static Value deque_clear(Vm *vm, Value self, const Arg *arg)
{
    if (((Deque *)self)->len)
        empty(vm, (Deque *)self);
    return NONE;
}

static Value deque_maxlen(Vm *vm, Value self)
{
    size_t bound = ((Deque *)self)->bound;
    return bound ? int_from_uint64(vm, bound - 1) : NONE;
}

static Value deque_copy(Vm *vm, Value self, const Arg *arg)
{
    Value class = to_value(type_of(vm, self));
    Value copy = ((Deque *)self)->bound ? CALL(vm, class, self, deque_maxlen(vm, self)) : CALL(vm, class, self);

    if (!has_spec(vm, copy, &deque_spec))
        raise_error(vm, EXC_TypeError, "%T() must return a deque, not %T", self, copy);
    return copy;
}

static Value deque_count(Vm *vm, Value self, const Arg *arg)
{
    const Deque *deque = (Deque *)self;
    int64_t count = 0;

    for (size_t index = 0; index < deque->len; index++)
        count += item_equals(vm, deque, index, arg[0].value, EXC_RuntimeError);
    return small_int(count);
}

static Value deque_index(Vm *vm, Value self, const Arg *arg)
{
    const Deque *deque = (Deque *)self;
    ptrdiff_t start = items_search_bound(vm, arg[1].value, 0), stop = items_search_bound(vm, arg[2].value, PTRDIFF_MAX);

    for (size_t index = index_clamp(start, deque->len); index < index_clamp(stop, deque->len); index++)
        if (item_equals(vm, deque, index, arg[0].value, EXC_RuntimeError))
            return small_int((int64_t)index);
    raise_error(vm, EXC_ValueError, "%R is not in deque", arg[0].value);
}

static Value deque_insert(Vm *vm, Value self, const Arg *arg)
{
    Deque *deque = (Deque *)self;
    size_t index = index_clamp(arg[0].index, deque->len);

    if (deque->len + 1 == deque->bound)
        raise_error(vm, EXC_IndexError, "deque already at its maximum size");
    if (deque->len == deque->capacity)
        set_capacity(vm, deque, MAX(2 * deque->capacity, (size_t)SMALLEST_RING));
    rotate(vm, deque, -(ptrdiff_t)index);
    put(vm, deque, arg[1].value, true);
    rotate(vm, deque, (ptrdiff_t)index);
    return NONE;
}

static Value deque_remove(Vm *vm, Value self, const Arg *arg)
{
    Deque *deque = (Deque *)self;

    for (size_t index = 0; index < deque->len; index++) {
        if (item_equals(vm, deque, index, arg[0].value, EXC_IndexError)) {
            delete_at(vm, deque, index);
            return NONE;
        }
    }
    raise_error(vm, EXC_ValueError, "%R is not in deque", arg[0].value);
}

static Value deque_reverse(Vm *vm, Value self, const Arg *arg)
{
    Deque *deque = (Deque *)self;

    for (size_t index = 0; index < deque->len / 2; index++) {
        Field *left = slot_at(deque, index), *right = slot_at(deque, deque->len - 1 - index);
        Value item = *left;
        gc_store(vm, deque, left, *right);
        gc_store(vm, deque, right, item);
    }
    deque->version++;
    return NONE;
}

static Value deque_rotate(Vm *vm, Value self, const Arg *arg)
{
    rotate(vm, (Deque *)self, arg[0].index);
    return NONE;
}

static Value deque_reduce(Vm *vm, Value self, const Arg *arg)
{
    Value state = object_state(vm, self), none = to_value(vm->roots.empty_tuple);
    Value arguments = ((Deque *)self)->bound ? TUPLE(vm, none, deque_maxlen(vm, self)) : none;

    return TUPLE(vm, to_value(type_of(vm, self)), arguments, state, get_iter(vm, self));
}

static Value deque_sizeof(Vm *vm, Value self, const Arg *arg)
{
    return small_int((int64_t)(heap_cell_size(vm, self) + ((Deque *)self)->capacity * sizeof(Value)));
}

static Value deque_init(Vm *vm, Value self, const Arg *arg)
{
    Deque *deque = (Deque *)self;

    if (arg[1].value != NONE && !is_int(arg[1].value))
        raise_error(vm, EXC_TypeError, "an integer is required");

    ptrdiff_t maxlen = arg[1].value == NONE ? 0 : to_ptrdiff(vm, arg[1].value);
    if (maxlen < 0)
        raise_error(vm, EXC_ValueError, "maxlen must be non-negative");
    deque->bound = arg[1].value == NONE ? 0 : (size_t)maxlen + 1;
    empty(vm, deque);
    if (arg[0].value)
        extend(vm, deque, arg[0].value, false);
    return NONE;
}

/* ---- Slots ---- */

static size_t deque_len(Vm *vm, Value self)
{
    return ((Deque *)self)->len;
}

static size_t resolve(Vm *vm, const Deque *deque, Value key)
{
    if (!is_small_int(key) && !has_index(vm, key))
        raise_error(vm, EXC_TypeError, "sequence index must be integer, not '%T'", key);

    ptrdiff_t index = is_small_int(key) ? as_small_int(key) : to_subscript(vm, key);
    if (!index_resolve(&index, deque->len))
        raise_error(vm, EXC_IndexError, "deque index out of range");
    return (size_t)index;
}

static Value deque_get_item(Vm *vm, Value self, Value key)
{
    return *slot_at((Deque *)self, resolve(vm, (Deque *)self, key));
}

static void deque_set_item(Vm *vm, Value self, Value key, Value value)
{
    Deque *deque = (Deque *)self;
    size_t index = resolve(vm, deque, key);

    if (value)
        gc_store(vm, deque, slot_at(deque, index), value);
    else
        delete_at(vm, deque, index);
}

static bool deque_contains(Vm *vm, Value self, Value item)
{
    for (size_t index = 0; index < ((Deque *)self)->len; index++)
        if (item_equals(vm, (Deque *)self, index, item, EXC_RuntimeError))
            return true;
    return false;
}

static Value deque_compare(Vm *vm, Value self, Value other, CompareOp op)
{
    if (!has_spec(vm, other, &deque_spec))
        return NOT_IMPLEMENTED;
    if ((op == COMPARE_EQ || op == COMPARE_NE) && (self == other || deque_len(vm, self) != deque_len(vm, other)))
        return bool_value((self == other) == (op == COMPARE_EQ));
    stack_check(vm);
    for (Value lefts = get_iter(vm, self), rights = get_iter(vm, other);;) {
        Value left = iter_next(vm, lefts), right = iter_next(vm, rights);
        if (!left || !right)
            return bool_value(order_satisfies((left != EMPTY) - (right != EMPTY), op));
        if (!keys_equal(vm, left, right))
            return bool_value(compare_truth(vm, op, left, right));
    }
}

static Value write_deque(Vm *vm, Value self)
{
    Value items = to_value(list_from_iterable(vm, self)), maxlen = deque_maxlen(vm, self);
    Str *name = type_of(vm, self)->name;

    return to_value(maxlen == NONE ? str_format(vm, "%U(%R)", name, items)
                                   : str_format(vm, "%U(%R, maxlen=%R)", name, items, maxlen));
}

static Value deque_repr(Vm *vm, Value self)
{
    return repr_guarded(vm, self, write_deque, "[...]");
}

static Value deque_in_place_concat(Vm *vm, Value self, Value other)
{
    extend(vm, (Deque *)self, other, false);
    return self;
}

static Value deque_concat(Vm *vm, Value self, Value other)
{
    if (!has_spec(vm, other, &deque_spec))
        raise_error(vm, EXC_TypeError, "can only concatenate deque (not \"%T\") to deque", other);
    return deque_in_place_concat(vm, deque_copy(vm, self, NULL), other);
}

static Value deque_in_place_repeat(Vm *vm, Value self, ptrdiff_t count)
{
    Deque *deque = (Deque *)self;
    size_t len = deque->len;

    if (len == 0 || count <= 0) {
        deque_clear(vm, self, NULL);
        return self;
    }

    /* With a maxlen, only the last rounds leave a trace. */
    size_t rounds = deque->bound ? MIN((size_t)count, deque->bound / len + 1) : (size_t)count;
    size_t total = heap_array_size(vm, rounds, len * sizeof(Value)) / sizeof(Value);
    for (size_t index = len; index < total; index++)
        put(vm, deque, *slot_at(deque, deque->len - len), false);
    return self;
}

static Value deque_repeat(Vm *vm, Value self, ptrdiff_t count)
{
    return deque_in_place_repeat(vm, deque_copy(vm, self, NULL), count);
}

static void deque_trace(Tracer *tracer, Object *object)
{
    const Deque *deque = (const Deque *)object;

    if (!deque->ring)
        return;

    size_t start = deque->head & (deque->capacity - 1), before_wrap = MIN(deque->len, deque->capacity - start);
    trace_array(tracer, deque->ring, deque->len - before_wrap);
    trace_values(tracer, deque->ring + start, before_wrap);
}

static const Method deque_methods[] = {
    {"append(item, /)", deque_append, "Add an item on the right."},
    {"appendleft(item, /)", deque_append_left, "Add an item on the left."},
    {"clear()", deque_clear, "Take out every item."},
    {"copy()", deque_copy, "A new deque of the same items."},
    {"count(value, /)", deque_count, "How many items equal value."},
    {"extend(iterable, /)", deque_extend, "Add each item on the right."},
    {"extendleft(iterable, /)", deque_extend_left, "Add each item on the left, which reverses their order."},
    {"index(value, start = ?, stop = ?, /)", deque_index, "Where value first is; ValueError if it is absent."},
    {"insert(index: index, value, /)", deque_insert, "Put value in front of the item at index."},
    {"pop()", deque_pop, "Take out the rightmost item and return it."},
    {"popleft()", deque_pop_left, "Take out the leftmost item and return it."},
    {"remove(value, /)", deque_remove, "Take out the first item that equals value; ValueError if there is none."},
    {"reverse()", deque_reverse, "Reverse the order of the items, in place."},
    {"rotate(n: index = 1, /)", deque_rotate,
     "Move n items from the right end to the left; if negative, the other way."},
    {"__copy__()", deque_copy, "A new deque of the same items."},
    {"__reduce__()", deque_reduce, "How to pickle this deque."},
    {"__reversed__()", deque_reversed, "An iterator from right to left."},
    {"__sizeof__()", deque_sizeof, "The bytes that the deque and its buffer take."},
    {0},
};

static const Accessor deque_accessors[] = {
    {"maxlen", deque_maxlen, NULL, "The most items that it keeps, or None."},
    {0},
};

const TypeSpec deque_spec = {
    .name = "collections.deque",
    .size = sizeof(Deque),
    .flags = TYPE_SUBCLASSABLE | TYPE_UNHASHABLE | TYPE_MATCHES_SEQUENCE | TYPE_WEAKLY_REFERABLE | TYPE_GENERIC,
    .trace = deque_trace,
    .init = {"deque(iterable = ?, maxlen = None)", deque_init, "A sequence that is quick to change at both ends."},
    .slots =
        {
            .repr = deque_repr,
            .compare = deque_compare,
            .len = deque_len,
            .get_item = deque_get_item,
            .set_item = deque_set_item,
            .contains = deque_contains,
            .iter = deque_iter,
            .concat = deque_concat,
            .in_place_concat = deque_in_place_concat,
            .repeat = deque_repeat,
            .in_place_repeat = deque_in_place_repeat,
        },
    .methods = deque_methods,
    .accessors = deque_accessors,
};
