/* set and frozenset. They iterate in the same order as CPython's. */
#pragma once

#include "object/type.h"

typedef struct Set Set;

ALWAYS_INLINE bool is_any_set(Value value)
{
    return has_kind(value, KIND_SET) || has_kind(value, KIND_FROZENSET);
}

/* iterable may be EMPTY. A frozenset may be added to until someone else sees it. */
Set *set_new(Vm *vm, Value iterable);
Set *frozenset_new(Vm *vm, Value iterable);

size_t set_len(const Set *set);
bool set_contains(Vm *vm, Set *set, Value key);
void set_add(Vm *vm, Set *set, Value key);
bool set_discard(Vm *vm, Set *set, Value key);
void set_update(Vm *vm, Set *set, Value iterable);

/* Start with *position = 0. EMPTY at the end. */
Value set_next(const Set *set, size_t *position);
