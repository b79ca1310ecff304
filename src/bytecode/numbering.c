/* An insertion-ordered hash table from values to their numbers, with linear probing. */
#include "bytecode/numbering.h"

#include "heap/interrupt.h"
#include "object/bytes.h"
#include "object/object.h"
#include "object/set.h"

static bool same_bits(double left, double right)
{
    uint64_t left_bits, right_bits;

    memcpy(&left_bits, &left, sizeof left_bits);
    memcpy(&right_bits, &right, sizeof right_bits);
    return left_bits == right_bits;
}

static bool tuples_identical(Vm *vm, const Tuple *left, const Tuple *right)
{
    if (left->len != right->len)
        return false;
    for (size_t i = 0; i < left->len; i++)
        if (!constants_identical(vm, left->items[i], right->items[i]))
            return false;
    return true;
}

static bool frozensets_identical(Vm *vm, const Set *left, const Set *right)
{
    Numbering members = {.by_content = true};
    size_t position = 0;

    if (set_len(left) != set_len(right))
        return false;
    for (Value item; (item = set_next(left, &position));)
        numbering_add(vm, &members, item);
    position = 0;
    for (Value item; (item = set_next(right, &position));)
        if (numbering_find(vm, &members, item) < 0)
            return false;
    return true;
}

bool constants_identical(Vm *vm, Value left, Value right)
{
    if (left == right)
        return true;
    if (!is_object(left) || !is_object(right) || as_object(left)->kind != as_object(right)->kind)
        return false;
    vm_descend(vm);
    switch (as_object(left)->kind) {
    case KIND_STR:
        return str_equal(as_str(left), as_str(right));
    case KIND_INT:
    case KIND_BYTES:
    case KIND_CODE:
        return values_equal(vm, left, right);
    case KIND_STR | KIND_DERIVED: /* 2.7's unicode, and its boxed ints */
    case KIND_INT | KIND_DERIVED:
        return type_of(vm, left) == type_of(vm, right) && !(type_of(vm, left)->flags & TYPE_IS_CLASS) &&
               values_equal(vm, left, right);
    case KIND_FLOAT:
        return as_float(left) == as_float(right);
    case KIND_COMPLEX:
        return same_bits(as_complex(left)->real, as_complex(right)->real) &&
               same_bits(as_complex(left)->imaginary, as_complex(right)->imaginary);
    case KIND_TUPLE:
        return tuples_identical(vm, as_tuple(left), as_tuple(right));
    case KIND_FROZENSET:
        return frozensets_identical(vm, (Set *)left, (Set *)right);
    default:
        return false;
    }
}

/* The bucket that holds the value's number, or the empty one where it belongs. */
static uint32_t *find_bucket(Vm *vm, const Numbering *numbering, Value value)
{
    bool by_content = numbering->by_content && is_object(value);
    uint64_t hash = by_content ? (uint64_t)value_hash(vm, value) : value_bits(value);
    size_t mask = (size_t)numbering->capacity * 2 - 1;

    for (size_t at = (hash ^ hash >> 32) * 0x9e3779b97f4a7c15U >> 32;; at++) {
        uint32_t *bucket = &numbering->buckets[at & mask];

        if (!*bucket)
            return bucket;
        Value other = numbering->values[*bucket - 1];
        if (other == value || (by_content && constants_identical(vm, other, value)))
            return bucket;
    }
}

int numbering_find(Vm *vm, const Numbering *numbering, Value value)
{
    return numbering->len ? (int)*find_bucket(vm, numbering, value) - 1 : -1;
}

static void grow(Vm *vm, Numbering *numbering)
{
    if (numbering->capacity >= 1U << 29)
        raise_no_memory(vm);
    size_t capacity = numbering->capacity ? (size_t)numbering->capacity * 4 : 8;
    Value *values = heap_scratch(vm, capacity * (sizeof(Value) + 2 * sizeof(uint32_t)));

    if (numbering->len)
        memcpy(values, numbering->values, numbering->len * sizeof(Value));
    numbering->values = values;
    numbering->buckets = (uint32_t *)(values + capacity);
    numbering->capacity = (uint32_t)capacity;
    for (uint32_t i = 0; i < numbering->len; i++)
        *find_bucket(vm, numbering, values[i]) = i + 1;
}

int numbering_add(Vm *vm, Numbering *numbering, Value value)
{
    if (numbering->len == numbering->capacity)
        grow(vm, numbering);
    uint32_t *bucket = find_bucket(vm, numbering, value);
    if (!*bucket) {
        numbering->values[numbering->len++] = value;
        *bucket = numbering->len;
    }
    return (int)*bucket - 1;
}
