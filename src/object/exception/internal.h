/* What the files of this folder share. Each built-in exception Name is described by Name_spec. */
#pragma once

#include "object/object.h"

#define BaseException_spec base_exception_spec

#define X(name, base) extern const TypeSpec name##_spec;
EXCEPTION_TYPES(X)
#undef X

/* The opening of the spec of an exception that adds fields, first to last, to its base. */
#define EXCEPTION_WITH_FIELDS(Name, Base, Struct, first, last)                               \
    .name = #Name, .base = &Base##_spec, .size = sizeof(Struct), .flags = TYPE_SUBCLASSABLE, \
    .traced = TRACED(Struct, first, last)

/* An instance with its args set, and nothing else. */
Exception *exception_allocate(Vm *vm, Type *type, const Value *values, size_t count);

void exception_set_args(Vm *vm, Value self, const Args *args);
void exception_refuse_keywords(Vm *vm, Value self, const Args *args);

/* A copy of the instance's own attributes. */
Dict *exception_copy_attributes(Vm *vm, Value self);

/* What __reduce__ gives: the state is left out if it is empty. */
Value exception_reduction(Vm *vm, Value self, Tuple *args, Dict *state);

/* BaseException's own __init__ and __str__. */
Value exception_init(Vm *vm, Value self, const Arg *arg);
Value exception_str(Vm *vm, Value self);
