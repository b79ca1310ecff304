/* A set's table: one payload of mask + 1 keys, as many hashes, and a bit for each slot that holds a key.
 *
 * Programs come to depend on the order in which a set of ints iterates, so the sequence of probes, the load at which
 * the table grows and the size that it grows to are those that give CPython's order. */
#pragma once

#include "object/keys.h"
#include "object/set.h"

struct Set {
    Object object;
    REF(Field) keys; /* NULL until there is one; each is a key, EMPTY or SET_DELETED */
    size_t mask;
    size_t len;
    size_t filled; /* live and deleted */
    union {
        size_t finger; /* where a set's next pop starts to look */
        Hash hash;     /* a frozenset's, or 0 */
    };
};

#define SET_DELETED VALUE_FROM_BITS(0xfc)

ALWAYS_INLINE Hash *set_hashes(const Set *set)
{
    return (Hash *)(set->keys + set->mask + 1);
}

/* A walk by these bits has no branch to mispredict at each empty slot. */
ALWAYS_INLINE uint64_t *set_occupied(const Set *set)
{
    return (uint64_t *)(set_hashes(set) + set->mask + 1);
}

/* Moves *slot to the first from there that holds a key. False if there is none. */
ALWAYS_INLINE bool set_seek(const Set *set, size_t *slot)
{
    for (size_t at = *slot; set->keys && at <= set->mask; at = (at | 63) + 1) {
        uint64_t bits = set_occupied(set)[at / 64] >> at % 64;
        if (bits) {
            *slot = at + (size_t)__builtin_ctzll(bits);
            return true;
        }
    }
    return false;
}

ALWAYS_INLINE Set *as_set(Value value)
{
    assert(is_any_set(value));
    return (Set *)value;
}

/* The key's slot in the table that the set has on return, or NULL. */
Field *set_find(Vm *vm, Set *set, Value key, Hash hash);

void set_add_hashed(Vm *vm, Set *set, Value key, Hash hash);
bool set_discard_hashed(Vm *vm, Set *set, Value key, Hash hash);
void set_vacate(Vm *vm, Set *set, size_t slot);
void set_clear(Vm *vm, Set *set);

/* Drops the deleted slots if they have become many. */
void set_compact(Vm *vm, Set *set);

/* Gives `set` the table of one that is not used again. */
void set_take_table(Vm *vm, Set *set, const Set *source);

/* Any set, and a plain dict, can give its keys with their hashes. Start with *position = 0; EMPTY at the end. */
bool knows_key_hashes(Value value);
Value next_hashed_key(Value keys, size_t *position, Hash *hash);

void set_trace(Tracer *tracer, Object *object);
