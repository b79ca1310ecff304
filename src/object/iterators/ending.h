/* The StopIteration that ended an iterator.
 *
 * A `next` slot gives EMPTY at the end, and most callers want no more. One that does (next(), `yield from`, a tracer)
 * listens while it calls the slot. Whichever slot swallows a StopIteration offers it, and the iterators around that one
 * need do nothing to pass it on. Those that use up their source by iter_next take the offer back. */
#pragma once

#include "object/type.h"

/* Calls the slot. At the end, *stop is the StopIteration that caused it, or EMPTY if there was none. */
Value iteration_step(Vm *vm, UnarySlot *next, Value iterator, Value *stop);

/* Calls the slot, and raises StopIteration at the end. */
Value iteration_step_or_raise(Vm *vm, UnarySlot *next, Value iterator);

/* Each gives EMPTY, for a slot to return. */
Value iteration_end(Vm *vm, Value stop);             /* EMPTY takes an offer back */
Value iteration_end_returning(Vm *vm, Value result); /* of a generator */
Value iteration_end_or_rethrow(Vm *vm, Value error);
