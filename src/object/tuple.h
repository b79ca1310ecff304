/* tuple. While one is being filled its items may be EMPTY.
 *
 * One that is longer than a pair has a word after its items for its hash; for an odd length that word was padding. */
#pragma once

#include "object/type.h"

struct Tuple {
    Object object;
    size_t len;
    Field items[];
};

DEFINE_KIND(tuple, Tuple, KIND_TUPLE)

Tuple *tuple_new(Vm *vm, size_t len);
Tuple *tuple_from_array(Vm *vm, const Value *items, size_t len);
Tuple *tuple_from_iterable(Vm *vm, Value iterable); /* an exact tuple is given back as it is */

ALWAYS_INLINE void tuple_set(Vm *vm, Tuple *tuple, size_t index, Value item)
{
    gc_store(vm, tuple, &tuple->items[index], item);
}

/* A tuple of these values, as a Value. */
#define TUPLE(vm, ...) \
    to_value(tuple_from_array(vm, (const Value[]){__VA_ARGS__}, sizeof((const Value[]){__VA_ARGS__}) / sizeof(Value)))
