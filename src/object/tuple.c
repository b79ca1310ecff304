/* tuple: an array of values that never changes once Python code can see it. */
#include "object/bytes.h"
#include "object/items.h"
#include "object/iterators.h"
#include "object/keys.h"

enum { SHORT_TUPLE = 1024, LONGEST_WITHOUT_HASH = 2 };

ALWAYS_INLINE size_t tuple_size(Vm *vm, size_t len)
{
    size_t items = LIKELY(len <= SHORT_TUPLE) ? len * sizeof(Value) : heap_array_size(vm, len, sizeof(Value));
    return sizeof(Tuple) + items + (len > LONGEST_WITHOUT_HASH ? sizeof(Hash) : 0);
}

Tuple *tuple_new(Vm *vm, size_t len)
{
    if (UNLIKELY(len == 0) && vm->roots.empty_tuple)
        return vm->roots.empty_tuple;

    Tuple *tuple = heap_object(vm, KIND_TUPLE, tuple_size(vm, len));
    tuple->len = len;
    if (UNLIKELY(len == 0))
        vm->roots.empty_tuple = tuple;
    return tuple;
}

Tuple *tuple_from_array(Vm *vm, const Value *items, size_t len)
{
    Tuple *tuple = tuple_new(vm, len);

    values_copy(tuple->items, items, len);
    return tuple;
}

Tuple *tuple_from_iterable(Vm *vm, Value iterable)
{
    if (is_exact_tuple(iterable))
        return as_tuple(iterable);

    List *list = is_exact_list(iterable) ? as_list(iterable) : list_from_iterable(vm, iterable);
    return tuple_from_array(vm, list->items, list->len);
}

/* NULL if it has no room for one. A struct sequence has its hidden fields there. */
ALWAYS_INLINE Hash *kept_hash(const Tuple *tuple)
{
    bool has_room = tuple->len > LONGEST_WITHOUT_HASH &&
                    (tuple->object.kind == KIND_TUPLE || shape_of(tuple)->type->spec == &tuple_spec);
    return has_room ? (Hash *)(tuple->items + tuple->len) : NULL;
}

/* The rounds and constants are xxHash's. With this finish the result equals CPython's, and so does the order of sets.
 * Clears *is_steady unless every item is of a type whose hash is known never to change. */
static Hash hash_items(Vm *vm, const Tuple *tuple, bool *is_steady)
{
    static const uint64_t prime_1 = 11400714785074694791U, prime_2 = 14029467366897019727U,
                          prime_5 = 2870177450012600261U;
    uint64_t state = prime_5;
    Hash *kept = kept_hash(tuple), hash;
    bool has_steady_items = true;

    if (kept && *kept)
        return *kept;
    vm_descend(vm);
    for (size_t index = 0; index < tuple->len; index++) {
        Value item = tuple->items[index];
        const Type *type = is_object(item) ? shape_of(item)->type : NULL;

        if (type && type->slots.hash == tuple_hash) {
            hash = hash_items(vm, as_tuple(item), &has_steady_items);
        } else {
            has_steady_items &=
                !type || is_exact_str(item) || is_exact_int(item) || is_exact_type(item) || is_exact_bytes(item);
            hash = key_hash(vm, item);
            if (type && !is_exact_str(item))
                vm_poll_signals(vm);
        }
        state += (uint64_t)hash * prime_2;
        state = (state << 31 | state >> 33) * prime_1;
    }
    state += tuple->len ^ prime_5 ^ 3527539;
    hash = state == UINT64_MAX ? 1546275796 : (Hash)state;
    if (kept && has_steady_items)
        *kept = hash;
    *is_steady &= has_steady_items;
    return hash;
}

Hash tuple_hash(Vm *vm, Value self)
{
    bool is_steady = true;
    return hash_items(vm, as_tuple(self), &is_steady);
}

enum { LONG_TEXT = 4096 }; /* comparing one is worth a safe point */

static bool are_equal_texts(Value left, Value right)
{
    if (is_exact_str(left) && is_exact_str(right))
        return as_str(left)->size < LONG_TEXT && str_equal(as_str(left), as_str(right));
    return is_exact_bytes(left) && is_exact_bytes(right) && as_bytes(left)->size < LONG_TEXT &&
           as_bytes(left)->size == as_bytes(right)->size &&
           memcmp(as_bytes(left)->data, as_bytes(right)->data, as_bytes(left)->size) == 0;
}

bool plainly_equal(Value left, Value right)
{
    if (!is_exact_tuple(left) || !is_exact_tuple(right))
        return are_equal_texts(left, right);

    const Tuple *one = as_tuple(left), *other = as_tuple(right);
    size_t index = 0;
    while (index < one->len && one->len == other->len &&
           (one->items[index] == other->items[index] || are_equal_texts(one->items[index], other->items[index])))
        index++;
    return index == one->len && index == other->len;
}

/* As a named tuple does. */
ALWAYS_INLINE bool compares_as_tuple(Vm *vm, Value value)
{
    return is_exact_tuple(value) ||
           (is_tuple(value) && shape_of(value)->type->slots.compare == CORE_TYPE(vm, TUPLE)->slots.compare);
}

bool keys_equal_slow(Vm *vm, Value left, Value right)
{
    if (is_exact_str(left) && is_exact_str(right) && as_str(left)->size < LONG_TEXT)
        return str_equal(as_str(left), as_str(right));
    if (!compares_as_tuple(vm, left) || !compares_as_tuple(vm, right) || as_tuple(left)->len != as_tuple(right)->len)
        return values_equal_slow(vm, left, right);

    vm_descend(vm);
    for (size_t index = 0; index < as_tuple(left)->len; index++)
        if (!keys_equal(vm, as_tuple(left)->items[index], as_tuple(right)->items[index]))
            return false;
    return true;
}

bool tuple_is_less(Vm *vm, const Tuple *left, const Tuple *right)
{
    vm_descend(vm);
    for (size_t index = 0; index < left->len && index < right->len; index++) {
        Value x = left->items[index], y = right->items[index];
        if (x == y)
            continue;
        if (both_small_ints(x, y))
            return as_small_int(x) < as_small_int(y);
        if (both_small_floats(x, y) && as_small_float(x) != as_small_float(y))
            return as_small_float(x) < as_small_float(y);
        if (is_exact_str(x) && is_exact_str(y)) {
            int order = str_order(as_str(x), as_str(y));
            if (order)
                return order < 0;
        } else if (!keys_equal_slow(vm, x, y)) {
            return key_is_less(vm, x, y);
        }
    }
    return left->len < right->len;
}

static Value tuple_compare(Vm *vm, Value self, Value other, CompareOp op)
{
    return is_tuple(other) ? items_compare(vm, self, other, op) : NOT_IMPLEMENTED;
}

static size_t tuple_len(Vm *vm, Value self)
{
    return as_tuple(self)->len;
}

static Value tuple_get_slice(Vm *vm, Value self, const Slice *slice)
{
    const Tuple *tuple = as_tuple(self);
    SliceBounds bounds = slice_unpack(vm, slice);
    size_t count = slice_fit(&bounds, tuple->len);

    if (count == tuple->len && bounds.step == 1 && is_exact_tuple(self))
        return self;

    Tuple *result = tuple_new(vm, count);
    values_copy_slice(result->items, tuple->items, bounds, count);
    return to_value(result);
}

static Value tuple_get_item(Vm *vm, Value self, Value key)
{
    if (is_slice(key))
        return tuple_get_slice(vm, self, as_slice(key));

    ptrdiff_t index = items_subscript(vm, key, "tuple");
    if (!index_resolve(&index, as_tuple(self)->len))
        raise_error(vm, EXC_IndexError, "tuple index out of range");
    return as_tuple(self)->items[index];
}

static Value tuple_concat(Vm *vm, Value self, Value other)
{
    if (!is_tuple(other))
        raise_error(vm, EXC_TypeError, "can only concatenate tuple (not \"%T\") to tuple", other);

    const Tuple *left = as_tuple(self), *right = as_tuple(other);
    if (left->len == 0 && is_exact_tuple(other))
        return other;
    if (right->len == 0 && is_exact_tuple(self))
        return self;

    Tuple *result = tuple_new(vm, left->len + right->len);
    values_copy(result->items, left->items, left->len);
    values_copy(result->items + left->len, right->items, right->len);
    return to_value(result);
}

static Value tuple_repeat(Vm *vm, Value self, ptrdiff_t count)
{
    const Tuple *tuple = as_tuple(self);

    if (count == 1 && is_exact_tuple(self))
        return self;

    Tuple *result = tuple_new(vm, heap_array_size(vm, tuple->len, (size_t)MAX(count, 0)));
    values_copy(result->items, tuple->items, MIN(tuple->len, result->len));
    values_repeat(result->items, tuple->len, result->len);
    return to_value(result);
}

static Value tuple_index(Vm *vm, Value self, const Arg *arg)
{
    ptrdiff_t start = items_search_bound(vm, arg[1].value, 0);
    ptrdiff_t index = items_find(vm, self, arg[0].value, start, items_search_bound(vm, arg[2].value, PTRDIFF_MAX));

    if (index < 0)
        raise_error(vm, EXC_ValueError, "tuple.index(x): x not in tuple");
    return small_int(index);
}

static Value tuple_new_arguments(Vm *vm, Value self, const Arg *arg)
{
    return TUPLE(vm, to_value(tuple_from_array(vm, as_tuple(self)->items, as_tuple(self)->len)));
}

static Value tuple_create(Vm *vm, Value class, const Arg *arg)
{
    Tuple *items = tuple_from_iterable(vm, arg[0].value);

    if (as_type(class) == CORE_TYPE(vm, TUPLE))
        return to_value(items);

    Tuple *tuple = object_new_sized(vm, as_type(class), tuple_size(vm, items->len));
    tuple->len = items->len;
    gc_move(vm, tuple, tuple->items, items->items, items->len);
    return to_value(tuple);
}

static void tuple_trace(Tracer *tracer, Object *object)
{
    Tuple *tuple = (Tuple *)object;
    trace_values(tracer, tuple->items, tuple->len);
}

static const Method tuple_methods[] = {
    {"count(value, /)", items_count, "How many items equal value."},
    {"index(value, start = ?, stop = ?, /)", tuple_index, "Where value first is; ValueError if it is absent."},
    {"__getnewargs__()", tuple_new_arguments, "What __new__ needs to make this tuple again."},
    {0},
};

const TypeSpec tuple_spec = {
    .name = "tuple",
    .size = sizeof(Tuple),
    .flags = TYPE_SUBCLASSABLE | TYPE_MATCHES_SEQUENCE | TYPE_MATCHES_SELF | TYPE_VARIABLE_SIZE | TYPE_GENERIC,
    .trace = tuple_trace,
    .create = {"tuple(iterable = (), /)", tuple_create, "A sequence that can't be changed."},
    .slots =
        {
            .repr = items_repr,
            .hash = tuple_hash,
            .compare = tuple_compare,
            .len = tuple_len,
            .get_item = tuple_get_item,
            .contains = items_contain,
            .iter = items_iterator_new,
            .concat = tuple_concat,
            .repeat = tuple_repeat,
        },
    .methods = tuple_methods,
};
