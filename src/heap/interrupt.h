/* Safe points for native work that programs expect to be atomic, such as list(table) or sorting ints.
 *
 * They let in only a signal, so that the work can still be interrupted. Other threads and finalizers wait until it is
 * done or calls Python code. */
#pragma once

#include "heap/error.h"

ALWAYS_INLINE void vm_poll_signals(Vm *vm)
{
    if (UNLIKELY(__atomic_load_n(&vm->poll, __ATOMIC_RELAXED) & POLL_SIGNAL))
        vm_handle_poll(vm);
}

/* On the way into a nested container. Where parts are shared, a shallow walk can take exponential time. */
ALWAYS_INLINE void vm_descend(Vm *vm)
{
    stack_check(vm);
    vm_poll_signals(vm);
}
