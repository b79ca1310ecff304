/* What iterators that are built on other iterators share. */
#pragma once

#include "heap/interrupt.h"
#include "object/iterators.h"
#include "object/iterators/ending.h"
#include "object/object.h"

/* Steps an inner iterator, whose StopIteration will come out of the outer one. With iter_next it would not. */
ALWAYS_INLINE Value inner_next(Vm *vm, Value iterator)
{
    stack_check(vm);
    return shape_of(iterator)->type->slots.next(vm, iterator);
}

/* The same, for a loop that may give nothing for long. */
ALWAYS_INLINE Value inner_next_polling(Vm *vm, Value iterator)
{
    vm_poll_signals(vm);
    return inner_next(vm, iterator);
}

/* Calls the function that an iterator was given. EMPTY if it raises StopIteration, which ends the iteration. */
Value call_within_iterator(Vm *vm, Value function, const Args *args);

/* An iterator over each of these. */
Tuple *iterators_of(Vm *vm, const Value *iterables, size_t count);

/* The __reduce__ of an iterator that its class makes from these arguments. `state` may be EMPTY. */
Value iterator_reduce(Vm *vm, Value self, Value arguments, Value state);
