/* Finding, adding and removing a set's keys. A search starts again if a comparison changed the table. */
#include "object/set/table.h"

#include "object/dict/table.h"

enum { SMALLEST_TABLE = 8, NEIGHBOURS = 9, PERTURB_SHIFT = 5, LARGE_SET = 50000 };

/* Looks at a slot and its next neighbours, if they fit before the end, and then jumps by more bits of the hash. */
typedef struct Probe {
    size_t slot, last, base, perturb;
} Probe;

ALWAYS_INLINE Probe probe_at(size_t base, size_t perturb, size_t mask)
{
    return (Probe){base, base + NEIGHBOURS <= mask ? base + NEIGHBOURS : base, base, perturb};
}

ALWAYS_INLINE Probe probe_start(Hash hash, size_t mask)
{
    return probe_at((size_t)hash & mask, (size_t)hash, mask);
}

ALWAYS_INLINE void probe_advance(Probe *probe, size_t mask)
{
    if (probe->slot++ == probe->last) {
        size_t perturb = probe->perturb >> PERTURB_SHIFT;
        *probe = probe_at((probe->base * 5 + 1 + perturb) & mask, perturb, mask);
    }
}

/* The key's slot, or else NULL with the slot for it in *vacant (if the set has a table). */
ALWAYS_INLINE Field *search(Vm *vm, Set *set, Value key, Hash hash, Field **vacant)
{
    while (set->keys) {
        Field *keys = set->keys, *deleted = NULL;
        size_t mask = set->mask;

        for (Probe probe = probe_start(hash, mask);; probe_advance(&probe, mask)) {
            Field *slot = &keys[probe.slot];
            Value candidate = *slot;

            if (candidate == key)
                return slot;
            if (!candidate) {
                *vacant = deleted && *deleted == SET_DELETED ? deleted : slot;
                return NULL;
            }
            if (candidate == SET_DELETED) {
                deleted = slot;
            } else if (!both_small_ints(candidate, key) && set_hashes(set)[probe.slot] == hash) {
                bool equal = keys_equal_slow(vm, candidate, key);
                if (set->keys != keys || *slot != candidate)
                    break;
                if (equal)
                    return slot;
            }
        }
    }
    return NULL;
}

Field *set_find(Vm *vm, Set *set, Value key, Hash hash)
{
    Field *vacant;
    return search(vm, set, key, hash, &vacant);
}

bool set_contains(Vm *vm, Set *set, Value key)
{
    Field *vacant;
    return search(vm, set, key, key_hash(vm, key), &vacant);
}

/* The caller sees to the key and its barrier. */
ALWAYS_INLINE void occupy(const Set *set, size_t slot, Hash hash)
{
    set_hashes(set)[slot] = hash;
    set_occupied(set)[slot / 64] |= 1ULL << slot % 64;
}

/* Into a table that has none of these keys and no deleted slots. The caller sees to the barrier. */
static void place_all(const Set *set, const Set *source)
{
    size_t mask = set->mask;

    for (size_t slot = 0; set_seek(source, &slot); slot++) {
        Hash hash = set_hashes(source)[slot];
        Probe probe = probe_start(hash, mask);

        while (set->keys[probe.slot])
            probe_advance(&probe, mask);
        gc_init(set->keys[probe.slot], source->keys[slot]);
        occupy(set, probe.slot, hash);
    }
}

static size_t table_size(size_t slots)
{
    return slots * (sizeof(Value) + sizeof(Hash)) + (slots + 63) / 64 * sizeof(uint64_t);
}

/* Moves to the smallest table that has more than `wanted` slots. */
static void resize(Vm *vm, Set *set, size_t wanted)
{
    size_t slots = wanted < SMALLEST_TABLE ? SMALLEST_TABLE : (size_t)2 << (63 - __builtin_clzll(wanted));
    Field *keys = heap_payload(vm, table_size(slots));
    Set old = *set;

    gc_set(vm, set, keys, keys);
    set->mask = slots - 1;
    set->filled = set->len;
    place_all(set, &old);
    gc_touch(vm, set);
}

static void resize_for_growth(Vm *vm, Set *set)
{
    resize(vm, set, set->len * (set->len > LARGE_SET ? 2 : 4));
}

ALWAYS_INLINE bool is_crowded(const Set *set, size_t extra)
{
    return (set->filled + extra) * 5 >= MAX(set->mask, (size_t)SMALLEST_TABLE - 1) * 3;
}

void set_add_hashed(Vm *vm, Set *set, Value key, Hash hash)
{
    Field *vacant = NULL;

    /* A table is this full only if growing it failed. */
    while (!vacant) {
        if (UNLIKELY(!set->keys || set->filled >= set->mask - 1))
            resize_for_growth(vm, set);
        if (search(vm, set, key, hash, &vacant))
            return;
    }

    bool was_unused = !*vacant;
    occupy(set, (size_t)(vacant - set->keys), hash);
    gc_store(vm, set, vacant, key);
    set->len++;
    set->filled += was_unused;
    if (was_unused && is_crowded(set, 0))
        resize_for_growth(vm, set);
}

void set_add(Vm *vm, Set *set, Value key)
{
    set_add_hashed(vm, set, key, key_hash(vm, key));
}

void set_vacate(Vm *vm, Set *set, size_t slot)
{
    gc_drop(vm, set, set->keys[slot]);
    gc_init(set->keys[slot], SET_DELETED);
    set_occupied(set)[slot / 64] &= ~(1ULL << slot % 64);
    set->len--;
}

bool set_discard_hashed(Vm *vm, Set *set, Value key, Hash hash)
{
    Field *slot = set_find(vm, set, key, hash);

    if (!slot)
        return false;
    set_vacate(vm, set, (size_t)(slot - set->keys));
    return true;
}

bool set_discard(Vm *vm, Set *set, Value key)
{
    return set_discard_hashed(vm, set, key, key_hash(vm, key));
}

void set_clear(Vm *vm, Set *set)
{
    gc_drop_all(vm, set);
    gc_init(set->keys, NULL);
    set->mask = set->len = set->filled = 0;
}

void set_compact(Vm *vm, Set *set)
{
    if (set->filled - set->len > set->mask / 4)
        resize_for_growth(vm, set);
}

void set_take_table(Vm *vm, Set *set, const Set *source)
{
    gc_drop_all(vm, set);
    gc_set(vm, set, keys, source->keys);
    gc_touch(vm, set);
    set->mask = source->mask;
    set->len = source->len;
    set->filled = source->filled;
}

size_t set_len(const Set *set)
{
    return set->len;
}

Value set_next(const Set *set, size_t *position)
{
    return set_seek(set, position) ? set->keys[(*position)++] : EMPTY;
}

bool knows_key_hashes(Value value)
{
    return is_any_set(value) || (is_exact_dict(value) && !as_dict(value)->owner);
}

Value next_hashed_key(Value keys, size_t *position, Hash *hash)
{
    Value key = EMPTY;

    if (is_dict(keys)) {
        if (dict_next(as_dict(keys), position, &key, NULL))
            *hash = table_hash_at(as_dict(keys)->table, *position - 1);
    } else if ((key = set_next(as_set(keys), position))) {
        *hash = set_hashes(as_set(keys))[*position - 1];
    }
    return key;
}

/* Into a table that has never held a key, so nothing needs comparing. */
static void fill_unused(Vm *vm, Set *set, const Set *source)
{
    if (!set->keys)
        resize(vm, set, 0);
    if (set->mask == source->mask && source->filled == source->len)
        memcpy((Value *)set->keys, source->keys, table_size(set->mask + 1));
    else
        place_all(set, source);
    set->len = set->filled = source->len;
    gc_touch(vm, set);
}

void set_update(Vm *vm, Set *set, Value iterable)
{
    if (!knows_key_hashes(iterable)) {
        FOR_EACH(vm, key, iterable)
        set_add(vm, set, key);
        return;
    }

    size_t count = is_dict(iterable) ? as_dict(iterable)->len : as_set(iterable)->len, position = 0;
    if (count == 0 || iterable == to_value(set))
        return;
    if (is_crowded(set, count))
        resize(vm, set, 2 * (set->len + count));
    if (set->filled == 0 && !is_dict(iterable)) {
        fill_unused(vm, set, as_set(iterable));
        return;
    }

    Hash hash;
    for (Value key; (key = next_hashed_key(iterable, &position, &hash));)
        set_add_hashed(vm, set, key, hash);
}

static Set *set_of_kind(Vm *vm, Kind kind, Value iterable)
{
    Set *set = heap_object(vm, kind, sizeof(Set));

    if (iterable)
        set_update(vm, set, iterable);
    return set;
}

Set *set_new(Vm *vm, Value iterable)
{
    return set_of_kind(vm, KIND_SET, iterable);
}

Set *frozenset_new(Vm *vm, Value iterable)
{
    return set_of_kind(vm, KIND_FROZENSET, iterable);
}

void set_trace(Tracer *tracer, Object *object)
{
    const Set *set = (const Set *)object;

    if (set->keys)
        trace_array(tracer, set->keys, set->mask + 1);
}
