/* What the Python faces of generators, coroutines and async generators have in common. */
#pragma once

#include "interp/generator.h"

UnarySlot generator_repr;
UnarySlot generator_get_name, generator_get_qualified_name;
UnarySlot generator_get_frame, generator_get_code, generator_get_delegate;
UnarySlot generator_get_running, generator_get_suspended;

void generator_set_name(Vm *vm, Value self, Value name);
void generator_set_qualified_name(Vm *vm, Value self, Value name);

/* The arguments that `throw(type, value = ?, traceback = ?, /)` was given, in `room`. It warns of the long form. */
Args throw_arguments(Vm *vm, const Arg *arg, Value room[3]);

/* The exception that they stand for. */
Value exception_from_throw(Vm *vm, const Args *thrown);

/* What send() and throw() give: the value that was yielded, or StopIteration for a return. */
Value resumed_value(Vm *vm, Resumed resumed);

/* The same, but a generator of 3.6 or earlier that a StopIteration ended raises that very one. */
Value generator_outcome(Vm *vm, Generator *generator, Resumed resumed);

/* Closes a suspended generator from a finalizer. */
void generator_finalize(Vm *vm, Value self);
