/* What list and tuple have in common. Each function takes either, and reads it again after every call into Python. */
#pragma once

#include "object/list.h"
#include "object/slice.h"
#include "object/tuple.h"

typedef struct Items {
    const Value *values;
    size_t len;
} Items;

ALWAYS_INLINE Items items_of(Value sequence)
{
    if ((as_object(sequence)->kind & ~KIND_DERIVED) == KIND_LIST)
        return (Items){as_list(sequence)->items, as_list(sequence)->len};
    return (Items){as_tuple(sequence)->items, as_tuple(sequence)->len};
}

ALWAYS_INLINE bool has_plain_items(Value value)
{
    return is_exact_list(value) || is_exact_tuple(value);
}

/* Into memory that is new, and so needs no barrier. A call to memcpy costs more than a few items do. */
ALWAYS_INLINE void values_copy(Field *to, const Value *from, size_t count)
{
    if (count > 4) {
        memcpy((Value *)to, from, count * sizeof(Value));
    } else if (count >= 2) {
        memcpy((Value *)to, from, 2 * sizeof(Value));
        memcpy((Value *)to + count - 2, from + count - 2, 2 * sizeof(Value));
    } else if (count) {
        *(Value *)to = *from;
    }
}

/* These have no barrier either. The first repeats to[0..len) until there are `total` values. */
void values_repeat(Field *to, size_t len, size_t total);
void values_copy_slice(Field *to, const Value *from, SliceBounds bounds, size_t count);
void values_reverse(Value *values, size_t count);

/* The index of the first equal item in start..stop, or -1. Negative bounds count from the end. */
ptrdiff_t items_find(Vm *vm, Value sequence, Value item, ptrdiff_t start, ptrdiff_t stop);

bool items_contain(Vm *vm, Value sequence, Value item);
Value items_count(Vm *vm, Value sequence, const Arg *arg);
Value items_compare(Vm *vm, Value left, Value right, CompareOp op);
Value items_repr(Vm *vm, Value sequence);

/* A bound of index(): unlike a slice's, it can't be None. */
ptrdiff_t items_search_bound(Vm *vm, Value bound, ptrdiff_t otherwise);

/* A subscript that is not a slice, as an index. */
ptrdiff_t items_subscript(Vm *vm, Value key, const char *type_name);
