/* set and frozenset as Python code sees them. Which operand an operation walks decides the order of its result. */
#include "object/dict/table.h"
#include "object/iterators.h"
#include "object/reduce.h"
#include "object/set/table.h"

/* A set or a frozenset, as `model` is; never of a subclass. */
static Set *set_like(Vm *vm, Value model, Value iterable)
{
    return has_kind(model, KIND_SET) ? set_new(vm, iterable) : frozenset_new(vm, iterable);
}

/* Walks any iterable's keys with their hashes, which a set needn't compute again. */
typedef struct KeyWalk {
    Value source; /* a set, or an iterator */
    bool is_set;
    size_t position;
    Value key;
    Hash hash;
} KeyWalk;

ALWAYS_INLINE KeyWalk walk_start(Vm *vm, Value iterable)
{
    return (KeyWalk){.source = is_any_set(iterable) ? iterable : get_iter(vm, iterable),
                     .is_set = is_any_set(iterable)};
}

ALWAYS_INLINE bool walk_next(Vm *vm, KeyWalk *walk)
{
    const Set *set = (const Set *)walk->source;

    vm_poll_signals(vm);
    if (!walk->is_set) {
        if ((walk->key = iter_next(vm, walk->source)))
            walk->hash = key_hash(vm, walk->key);
        return walk->key;
    }
    if (!set_seek(set, &walk->position))
        return false;
    walk->key = set->keys[walk->position];
    walk->hash = set_hashes(set)[walk->position++];
    return true;
}

/* ---- Algebra ---- */

static bool walks_self(Value self, Value other)
{
    return is_any_set(other) && as_set(other)->len > as_set(self)->len;
}

static Value intersection(Vm *vm, Value self, Value other)
{
    if (self == other)
        return to_value(set_like(vm, self, self));

    Set *result = set_like(vm, self, EMPTY), *searched = as_set(walks_self(self, other) ? other : self);
    for (KeyWalk walk = walk_start(vm, searched == as_set(self) ? other : self); walk_next(vm, &walk);) {
        if (!set_find(vm, searched, walk.key, walk.hash))
            continue;
        set_add_hashed(vm, result, walk.key, walk.hash);
        if (result->len >= searched->len)
            break;
    }
    return to_value(result);
}

static void intersect_with(Vm *vm, Set *set, Value other)
{
    set_take_table(vm, set, as_set(intersection(vm, to_value(set), other)));
}

static void subtract(Vm *vm, Set *set, Value other)
{
    if (to_value(set) == other) {
        set_clear(vm, set);
        return;
    }
    if (is_any_set(other) && as_set(other)->len / 8 > set->len)
        other = intersection(vm, to_value(set), other);
    for (KeyWalk walk = walk_start(vm, other); walk_next(vm, &walk);)
        set_discard_hashed(vm, set, walk.key, walk.hash);
    set_compact(vm, set);
}

static Value difference(Vm *vm, Value self, Value other)
{
    if (!knows_key_hashes(other) ||
        as_set(self)->len / 4 > (is_dict(other) ? as_dict(other)->len : as_set(other)->len)) {
        Set *copy = set_like(vm, self, self);
        subtract(vm, copy, other);
        return to_value(copy);
    }

    Set *result = set_like(vm, self, EMPTY);
    for (KeyWalk walk = walk_start(vm, self); walk_next(vm, &walk);)
        if (is_dict(other) ? !dict_find(vm, as_dict(other), walk.key, walk.hash)
                           : !set_find(vm, as_set(other), walk.key, walk.hash))
            set_add_hashed(vm, result, walk.key, walk.hash);
    return to_value(result);
}

static void toggle(Vm *vm, Set *set, Value other)
{
    Value keys = knows_key_hashes(other) ? other : to_value(set_new(vm, other));
    size_t position = 0;
    Hash hash;

    if (to_value(set) == other) {
        set_clear(vm, set);
        return;
    }
    for (Value key; (key = next_hashed_key(keys, &position, &hash));)
        if (!set_discard_hashed(vm, set, key, hash))
            set_add_hashed(vm, set, key, hash);
}

static Value symmetric_difference(Vm *vm, Value self, Value other)
{
    Set *result = set_like(vm, self, other);

    toggle(vm, result, self);
    return to_value(result);
}

static Value set_union(Vm *vm, Value self, Value other)
{
    Set *result = set_like(vm, self, self);

    if (other != self)
        set_update(vm, result, other);
    return to_value(result);
}

static bool contains_all(Vm *vm, Set *set, Value iterable)
{
    if (is_any_set(iterable) && as_set(iterable)->len > set->len)
        return false;
    for (KeyWalk walk = walk_start(vm, iterable); walk_next(vm, &walk);)
        if (!set_find(vm, set, walk.key, walk.hash))
            return false;
    return true;
}

/* An operator takes only sets, where the method of the same meaning takes any iterables. */
#define OPERATORS(name, make, update)                                                           \
    static Value set_##name(Vm *vm, Value left, Value right)                                    \
    {                                                                                           \
        return is_any_set(left) && is_any_set(right) ? make(vm, left, right) : NOT_IMPLEMENTED; \
    }                                                                                           \
    static Value set_in_place_##name(Vm *vm, Value self, Value other)                           \
    {                                                                                           \
        if (!is_any_set(other))                                                                 \
            return NOT_IMPLEMENTED;                                                             \
        update(vm, as_set(self), other);                                                        \
        return self;                                                                            \
    }

OPERATORS(and, intersection, intersect_with)
OPERATORS(or, set_union, set_update)
OPERATORS(minus, difference, subtract)
OPERATORS(xor, symmetric_difference, toggle)

static Value update_with_each(Vm *vm, Value set, void (*update)(Vm *, Set *, Value), const Args *others, size_t first)
{
    for (size_t index = first; index < others->count; index++) {
        vm_poll_limits(vm);
        update(vm, as_set(set), others->values[index]);
    }
    return set;
}

static Value combine_each(Vm *vm, Value self, BinarySlot *make, void (*update)(Vm *, Set *, Value), const Args *others)
{
    if (others->count == 0)
        return to_value(set_like(vm, self, self));
    return update_with_each(vm, make(vm, self, others->values[0]), update, others, 1);
}

static Value set_method_union(Vm *vm, Value self, const Arg *arg)
{
    return combine_each(vm, self, set_union, set_update, arg[0].rest);
}

static Value set_method_intersection(Vm *vm, Value self, const Arg *arg)
{
    return combine_each(vm, self, intersection, intersect_with, arg[0].rest);
}

static Value set_method_difference(Vm *vm, Value self, const Arg *arg)
{
    return combine_each(vm, self, difference, subtract, arg[0].rest);
}

static Value set_method_symmetric_difference(Vm *vm, Value self, const Arg *arg)
{
    return symmetric_difference(vm, self, arg[0].value);
}

static Value set_method_update(Vm *vm, Value self, const Arg *arg)
{
    update_with_each(vm, self, set_update, arg[0].rest, 0);
    return NONE;
}

static Value set_intersection_update(Vm *vm, Value self, const Arg *arg)
{
    set_take_table(vm, as_set(self), as_set(set_method_intersection(vm, self, arg)));
    return NONE;
}

static Value set_difference_update(Vm *vm, Value self, const Arg *arg)
{
    update_with_each(vm, self, subtract, arg[0].rest, 0);
    return NONE;
}

static Value set_symmetric_difference_update(Vm *vm, Value self, const Arg *arg)
{
    toggle(vm, as_set(self), arg[0].value);
    return NONE;
}

static Value set_is_subset(Vm *vm, Value self, const Arg *arg)
{
    if (is_any_set(arg[0].value))
        return bool_value(contains_all(vm, as_set(arg[0].value), self));
    return bool_value(as_set(intersection(vm, self, arg[0].value))->len == as_set(self)->len);
}

static Value set_is_superset(Vm *vm, Value self, const Arg *arg)
{
    return bool_value(contains_all(vm, as_set(self), arg[0].value));
}

static Value set_is_disjoint(Vm *vm, Value self, const Arg *arg)
{
    Value other = arg[0].value;
    bool swap = walks_self(self, other);

    for (KeyWalk walk = walk_start(vm, swap ? self : other); walk_next(vm, &walk);)
        if (set_find(vm, as_set(swap ? other : self), walk.key, walk.hash))
            return FALSE;
    return TRUE;
}

static Value set_compare(Vm *vm, Value self, Value other, CompareOp op)
{
    if (!is_any_set(other))
        return NOT_IMPLEMENTED;

    size_t len = as_set(self)->len, other_len = as_set(other)->len;
    bool holds = order_satisfies((len > other_len) - (len < other_len), op == COMPARE_NE ? COMPARE_EQ : op);
    vm_descend(vm);
    if (holds)
        holds = op == COMPARE_GT || op == COMPARE_GE ? contains_all(vm, as_set(self), other)
                                                     : contains_all(vm, as_set(other), self);
    return bool_value(holds != (op == COMPARE_NE));
}

/* ---- Single keys ---- */

/* The constants are those that give CPython's hashes. Each key is spread out first, as nearby ints would cancel. */
static Hash hash_of_keys(const Set *set)
{
    uint64_t state = (set->len + 1) * 1927868237U;

    for (size_t position = 0; set_next(set, &position);) {
        uint64_t hash = (uint64_t)set_hashes(set)[position - 1];
        state ^= (hash ^ 89869747U ^ hash << 16) * 3644798167U;
    }
    state ^= state >> 11 ^ state >> 25;
    state = state * 69069U + 907133923U;
    return state == UINT64_MAX ? 590923713 : (Hash)state;
}

static Hash frozenset_hash(Vm *vm, Value self)
{
    Set *set = as_set(self);

    if (!set->hash)
        set->hash = hash_of_keys(set);
    return set->hash;
}

/* A set can be looked for as if it were a frozenset. */
static Value searchable(Vm *vm, Value key)
{
    if (UNLIKELY(has_kind(key, KIND_SET)) && type_lookup(vm, type_of(vm, key), NAME("__hash__")) == NONE)
        return to_value(frozenset_new(vm, key));
    return key;
}

static bool set_has(Vm *vm, Value self, Value key)
{
    return set_contains(vm, as_set(self), searchable(vm, key));
}

static Value set_method_add(Vm *vm, Value self, const Arg *arg)
{
    set_add(vm, as_set(self), arg[0].value);
    return NONE;
}

static Value set_method_discard(Vm *vm, Value self, const Arg *arg)
{
    set_discard(vm, as_set(self), searchable(vm, arg[0].value));
    return NONE;
}

static Value set_remove(Vm *vm, Value self, const Arg *arg)
{
    if (!set_discard(vm, as_set(self), searchable(vm, arg[0].value)))
        raise_key_error(vm, arg[0].value);
    return NONE;
}

static Value set_pop(Vm *vm, Value self, const Arg *arg)
{
    Set *set = as_set(self);
    size_t position = set->finger & set->mask;
    Value key;

    if (set->len == 0)
        raise_error(vm, EXC_KeyError, "pop from an empty set");
    while (!(key = set_next(set, &position)))
        position = 0;
    set_vacate(vm, set, position - 1);
    set->finger = position;
    return key;
}

/* ---- Iteration ---- */

typedef struct SetIterator {
    Object object;
    REF(Set) set; /* NULL once exhausted */
    size_t position;
    size_t len; /* that the set must keep */
    size_t remaining;
} SetIterator;

static Value set_iterator_next(Vm *vm, Value self)
{
    SetIterator *iterator = (SetIterator *)self;

    if (!iterator->set)
        return EMPTY;
    if (iterator->set->len != iterator->len) {
        iterator->len = SIZE_MAX;
        raise_error(vm, EXC_RuntimeError, "Set changed size during iteration");
    }

    Value key = set_next(iterator->set, &iterator->position);
    if (!key)
        gc_clear(vm, iterator, set);
    iterator->remaining -= iterator->remaining > 0;
    return key;
}

static Value set_iterator_length_hint(Vm *vm, Value self, const Arg *arg)
{
    const SetIterator *iterator = (SetIterator *)self;
    return small_int(iterator->set && iterator->set->len == iterator->len ? (int64_t)iterator->remaining : 0);
}

static Value set_iterator_reduce(Vm *vm, Value self, const Arg *arg)
{
    SetIterator copy = *(SetIterator *)self;
    List *rest = list_new(vm, 0);

    for (Value key; (key = set_iterator_next(vm, to_value(&copy)));)
        list_append(vm, rest, key);
    return iterator_reduce_to(vm, to_value(rest));
}

static const Method set_iterator_methods[] = {
    {"__length_hint__()", set_iterator_length_hint, "How many items are left."},
    {"__reduce__()", set_iterator_reduce, "How to pickle this iterator."},
    {0},
};

static const TypeSpec set_iterator_spec = {
    .name = "set_iterator",
    .size = sizeof(SetIterator),
    .traced = TRACED(SetIterator, set, set),
    .slots = {.iter = iter_self, .next = set_iterator_next},
    .methods = set_iterator_methods,
};

static Value set_iter(Vm *vm, Value self)
{
    SetIterator *iterator = NEW(vm, set_iterator_spec);

    gc_init(iterator->set, as_set(self));
    iterator->len = iterator->remaining = as_set(self)->len;
    return to_value(iterator);
}

/* ---- The types ---- */

static size_t set_length(Vm *vm, Value self)
{
    return as_set(self)->len;
}

static Value write_set(Vm *vm, Value self)
{
    Str *list = value_repr(vm, to_value(list_from_iterable(vm, self))), *keys = str_cut(vm, list, 1, list->size - 1);
    return to_value(has_exact_kind(self, KIND_SET) ? str_format(vm, "{%U}", keys)
                                                   : str_format(vm, "%T({%U})", self, keys));
}

static Value set_repr(Vm *vm, Value self)
{
    if (as_set(self)->len == 0)
        return to_value(str_format(vm, "%T()", self));
    return repr_guarded(vm, self, write_set, str_text(vm, str_format(vm, "%T(...)", self)));
}

static Value set_copy(Vm *vm, Value self, const Arg *arg)
{
    return has_exact_kind(self, KIND_FROZENSET) ? self : to_value(set_like(vm, self, self));
}

static Value set_method_clear(Vm *vm, Value self, const Arg *arg)
{
    set_clear(vm, as_set(self));
    return NONE;
}

static Value set_reduce(Vm *vm, Value self, const Arg *arg)
{
    Value arguments = TUPLE(vm, to_value(list_from_iterable(vm, self)));
    return TUPLE(vm, to_value(type_of(vm, self)), arguments, object_state(vm, self));
}

static Value set_sizeof(Vm *vm, Value self, const Arg *arg)
{
    const Set *set = as_set(self);
    return small_int((int64_t)(heap_cell_size(vm, set) + (set->keys ? heap_cell_size(vm, set->keys) : 0)));
}

static Value set_init(Vm *vm, Value self, const Arg *arg)
{
    set_clear(vm, as_set(self));
    if (arg[0].value != to_value(vm->roots.empty_tuple))
        set_update(vm, as_set(self), arg[0].value);
    return NONE;
}

static Value frozenset_create(Vm *vm, Value class, const Arg *arg)
{
    if (as_type(class) == CORE_TYPE(vm, FROZENSET) && has_exact_kind(arg[0].value, KIND_FROZENSET))
        return arg[0].value;

    Set *set = object_new(vm, as_type(class));
    set_update(vm, set, arg[0].value);
    return to_value(set);
}

// clang-format off
#define SHARED_METHODS \
    {"copy()", set_copy, "A set of the same keys."}, \
    {"difference(*others)", set_method_difference, "The keys that are in none of the others."}, \
    {"intersection(*others)", set_method_intersection, "The keys that are in all of the others too."}, \
    {"isdisjoint(other, /)", set_is_disjoint, "Whether no key is in other too."}, \
    {"issubset(other, /)", set_is_subset, "Whether every key is in other too."}, \
    {"issuperset(other, /)", set_is_superset, "Whether every item of other is a key."}, \
    {"symmetric_difference(other, /)", set_method_symmetric_difference, "The keys that are in just one of the two."}, \
    {"union(*others)", set_method_union, "The keys that are here or in any of the others."}, \
    {"__reduce__()", set_reduce, "How to pickle this set."}, \
    {"__sizeof__()", set_sizeof, "The bytes that the set and its table take."}

#define SHARED_SLOTS \
    .repr = set_repr, .compare = set_compare, .len = set_length, .contains = set_has, .iter = set_iter, \
    .binary = {[BINARY_AND] = set_and, [BINARY_OR] = set_or, [BINARY_SUBTRACT] = set_minus, [BINARY_XOR] = set_xor}
// clang-format on

static const Method set_methods[] = {
    SHARED_METHODS,
    {"add(object, /)", set_method_add, "Add a key, unless it is there already."},
    {"clear()", set_method_clear, "Take out every key."},
    {"difference_update(*others)", set_difference_update, "Take out the keys that are in any of the others."},
    {"discard(object, /)", set_method_discard, "Take out a key if it is there."},
    {"intersection_update(*others)", set_intersection_update, "Keep only the keys that are in all of the others."},
    {"pop()", set_pop, "Take out some key and return it."},
    {"remove(object, /)", set_remove, "Take out a key; KeyError if it is absent."},
    {"symmetric_difference_update(other, /)", set_symmetric_difference_update,
     "Keep the keys that are in just one of the two."},
    {"update(*others)", set_method_update, "Add the items of all the others."},
    {0},
};

static const Method frozenset_methods[] = {SHARED_METHODS, {0}};

const TypeSpec set_spec = {
    .name = "set",
    .size = sizeof(Set),
    .flags = TYPE_SUBCLASSABLE | TYPE_UNHASHABLE | TYPE_MATCHES_SELF | TYPE_WEAKLY_REFERABLE | TYPE_GENERIC,
    .trace = set_trace,
    .init = {"set(iterable = (), /)", set_init, "A collection of distinct hashable keys, which can change."},
    .slots =
        {
            SHARED_SLOTS,
            .in_place[BINARY_AND] = set_in_place_and,
            .in_place[BINARY_OR] = set_in_place_or,
            .in_place[BINARY_SUBTRACT] = set_in_place_minus,
            .in_place[BINARY_XOR] = set_in_place_xor,
        },
    .methods = set_methods,
};

const TypeSpec frozenset_spec = {
    .name = "frozenset",
    .size = sizeof(Set),
    .flags = TYPE_SUBCLASSABLE | TYPE_MATCHES_SELF | TYPE_WEAKLY_REFERABLE | TYPE_GENERIC,
    .trace = set_trace,
    .create = {"frozenset(iterable = (), /)", frozenset_create, "A collection of distinct keys that can't be changed."},
    .slots = {SHARED_SLOTS, .hash = frozenset_hash},
    .methods = frozenset_methods,
};
