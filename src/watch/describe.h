/* Short descriptions of values, made without running any Python code. */
#pragma once

#include "object/type.h"

Str *describe(Vm *vm, Value value);

/* Frames and objects are numbered from 1, in the order in which they are first shown. */
uint64_t next_number(Vm *vm);

/* An object's number. It does not keep the object alive. */
typedef struct Label {
    Object object;
    Field target; /* EMPTY once it has died */
    uint64_t number;
} Label;

Label *label_attach(Vm *vm, Value object, uint64_t number);

/* A key for an address that the collector does not take for a pointer. */
ALWAYS_INLINE Value address_key(const void *address)
{
    return small_int((int64_t)((uintptr_t)address >> 3));
}
