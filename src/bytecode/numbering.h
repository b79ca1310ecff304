/* Numbers values from 0 in the order in which they are first added: the tables of names and constants, and marshal's
 * references. It lives in scratch memory, and {0} is an empty one. */
#pragma once

#include "object/type.h"

typedef struct Numbering {
    Value *values; /* values[0..len) */
    uint32_t len, capacity;
    uint32_t *buckets; /* twice capacity; each is 0, or a number plus one */
    bool by_content;   /* compare with constants_identical; otherwise by identity, and any pointer can be a value */
} Numbering;

/* -1 if absent. */
int numbering_find(Vm *vm, const Numbering *numbering, Value value);
int numbering_add(Vm *vm, Numbering *numbering, Value value);

/* Whether one constant can stand for the other: stricter than ==, since 1, 1.0 and True differ, as do 0.0 and -0.0. */
bool constants_identical(Vm *vm, Value left, Value right);
