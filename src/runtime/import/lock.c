/* The one lock of the whole import system. importlib holds it while it asks a finder, Python 2 for a whole import, and
 * a fork holds it too, so that the child finds none of that half done. */
#include "runtime/import.h"
#include "runtime/threads.h"

typedef struct ImportLock {
    const Thread *owner;
    size_t depth;
} ImportLock;

VM_STATE(ImportLock, import_lock)

void import_lock_acquire(Vm *vm)
{
    ImportLock *lock = import_lock(vm);

    while (lock->depth && lock->owner != vm->thread)
        thread_wait(vm, lock, OS_NEVER);
    lock->owner = vm->thread;
    lock->depth++;
}

bool import_lock_release(Vm *vm)
{
    ImportLock *lock = import_lock(vm);

    if (!lock->depth || lock->owner != vm->thread)
        return false;
    if (--lock->depth == 0)
        thread_wake(vm, lock);
    return true;
}

bool import_lock_is_held(Vm *vm)
{
    return import_lock(vm)->depth;
}

void import_lock_after_fork(Vm *vm)
{
    if (vm_has_threads(vm) && import_lock(vm)->owner != vm->thread)
        import_lock(vm)->depth = 0;
}
