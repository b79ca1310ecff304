/* Hashing and comparison as containers use them, with the common kinds of key settled inline. */
#pragma once

#include "heap/interrupt.h"
#include "object/object.h"

Hash tuple_hash(Vm *vm, Value tuple);

/* values_equal_slow, after short cuts for strs and tuples. */
bool keys_equal_slow(Vm *vm, Value left, Value right);

ALWAYS_INLINE Hash small_int_hash(Value number)
{
    int64_t value = as_small_int(number);
    return LIKELY((uint64_t)value < (1ULL << 61) - 1) ? value : int_hash(number);
}

ALWAYS_INLINE Hash key_hash(Vm *vm, Value key)
{
    if (is_small_int(key))
        return small_int_hash(key);
    if (is_exact_str(key))
        return str_hash(vm, as_str(key));
    return is_exact_tuple(key) ? tuple_hash(vm, key) : value_hash(vm, key);
}

/* For values that are not identical: true if that alone shows them to differ. */
ALWAYS_INLINE bool plainly_unequal(Value left, Value right)
{
    if (is_small_int(right))
        return is_small_int(left);
    return is_exact_str(right) && is_exact_str(left) && (as_str(left)->flags & as_str(right)->flags & STR_INTERNED);
}

/* For values that are not identical: true if they are seen to be equal at a glance, which runs no Python code. */
bool plainly_equal(Value left, Value right);

ALWAYS_INLINE bool keys_equal(Vm *vm, Value left, Value right)
{
    return left == right || (!both_small_ints(left, right) && keys_equal_slow(vm, left, right));
}

bool tuple_is_less(Vm *vm, const Tuple *left, const Tuple *right);

ALWAYS_INLINE bool key_is_less(Vm *vm, Value left, Value right)
{
    if (both_small_ints(left, right))
        return as_small_int(left) < as_small_int(right);
    if (both_small_floats(left, right))
        return as_small_float(left) < as_small_float(right);
    if (is_exact_tuple(left) && is_exact_tuple(right))
        return tuple_is_less(vm, as_tuple(left), as_tuple(right));
    return compare_truth(vm, COMPARE_LT, left, right);
}
