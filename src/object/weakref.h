/* Weak references. */
#pragma once

#include "object/type.h"

extern const TypeSpec weakref_spec, weak_proxy_spec, weak_callable_proxy_spec;

Value weakref_new(Vm *vm, Value target, Value callback); /* callback may be NONE */
Value weak_proxy_new(Vm *vm, Value target, Value callback);
Value weakref_target(Value reference); /* EMPTY once it has died */
