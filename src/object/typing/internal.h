/* What generic aliases, unions and type parameters share. */
#pragma once

#include "object/builder.h"
#include "object/object.h"
#include "object/typing.h"

/* The type parameters that occur in some type arguments, each once, in order. */
Tuple *collect_type_parameters(Vm *vm, Tuple *arguments);

/* The arguments of alias[subscript]: the alias's own, with its parameters replaced. */
Tuple *substitute_type_arguments(Vm *vm, Value alias, Tuple *arguments, Tuple *parameters, Value subscript);

/* As a type argument is shown: a class by its name, anything else by its repr. */
void write_type_argument(Vm *vm, Builder *text, Value argument);

/* A value that the syntax of PEP 695 works out only when it is asked for. Both fields are EMPTY if there is none. */
typedef struct {
    Field value;
    Field evaluate;
} Deferred;

Value deferred_get(Vm *vm, const void *owner, const Deferred *deferred, Value otherwise);

/* The name of the module whose code is running, or None. */
Value calling_module_name(Vm *vm);

/* Calls one of the `typing` module's functions, where the rarely used parts of these types are written. */
Value call_typing(Vm *vm, const char *name, const Args *args);

/* A tuple in which each TypeVarTuple Ts is *Ts. */
Tuple *unpack_variadic_parameters(Vm *vm, Tuple *parameters);
