/* Safe points for native work that programs expect to be atomic, such as list(table) or sorting ints.
 *
 * They let in only a signal or a limit, so that the work can still be interrupted. Other threads and finalizers wait
 * until it is done or calls Python code. */
#pragma once

#include "heap/error.h"

/* Supplied by the runtime. Raises if the VM is stopped, or if its fuel is gone and the host gives no more. */
void limits_enforce(Vm *vm);

/* Raises the exception that unwinds a stopped VM. Doesn't allocate. */
NORETURN void raise_stop(Vm *vm);

/* For a step that lets in nothing else: burns its fuel, and says whether to call limits_enforce. */
ALWAYS_INLINE bool vm_limit_reached(Vm *vm)
{
    uint32_t reasons = __atomic_load_n(&vm->poll, __ATOMIC_RELAXED);

    return UNLIKELY(reasons) && (reasons & POLL_STOP || (reasons & POLL_METERED && --vm->fuel < 0));
}

/* Such a step, where the limits may raise. */
ALWAYS_INLINE void vm_poll_limits(Vm *vm)
{
    if (vm_limit_reached(vm))
        limits_enforce(vm);
}

ALWAYS_INLINE void vm_poll_signals(Vm *vm)
{
    uint32_t reasons = __atomic_load_n(&vm->poll, __ATOMIC_RELAXED);

    if (LIKELY(!(reasons & (POLL_SIGNAL | POLL_STOP | POLL_METERED))))
        return;
    if (reasons & (POLL_SIGNAL | POLL_STOP))
        vm_handle_poll(vm);
    else if (--vm->fuel < 0)
        limits_enforce(vm);
}

/* On the way into a nested container. Where parts are shared, a shallow walk can take exponential time. */
ALWAYS_INLINE void vm_descend(Vm *vm)
{
    stack_check(vm);
    vm_poll_signals(vm);
}
