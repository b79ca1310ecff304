/* Weak references. */
#pragma once

#include "object/type.h"

extern const TypeSpec weakref_spec;

Value weakref_new(Vm *vm, Value target, Value callback); /* callback may be NONE */
Value weakref_target(Value reference);                   /* EMPTY once it has died */
