/* The one lock of the whole import system. importlib holds it while it asks a finder, Python 2 for a whole import, and
 * a fork holds it too, so that the child finds none of that half done. */
#include "object/weakref.h"
#include "runtime/import/internal.h"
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

/* ---- Imports that a fork leaves half done ---- */

static Dict *module_locks(Vm *vm)
{
    Value bootstrap = import_state(vm)->bootstrap;
    Value locks = bootstrap ? get_attr_optional(vm, bootstrap, NAME("_module_locks")) : EMPTY;

    return locks && is_exact_dict(locks) ? as_dict(locks) : NULL;
}

List *imports_of_other_threads(Vm *vm)
{
    const Dict *locks = vm->threads->next ? module_locks(vm) : NULL;
    List *names = list_new(vm, 0);
    Value own = int_from_uint64(vm, vm->thread->identifier), name, reference;

    for (size_t position = 0; locks && dict_next(locks, &position, &name, &reference);) {
        Value lock = has_spec(vm, reference, &weakref_spec) ? weakref_target(reference) : EMPTY;

        if (lock && !values_equal(vm, get_attr(vm, lock, NAME("owner")), own))
            list_append(vm, names, name);
    }
    return names;
}

void imports_abandon(Vm *vm, const List *names)
{
    for (size_t i = 0; i < names->len; i++) {
        Value module = dict_get(vm, vm->roots.modules, names->items[i]);
        Dict *locks = module_locks(vm);

        if (locks)
            dict_pop(vm, locks, names->items[i]);
        if (module && module_is_initializing(vm, module))
            dict_pop(vm, vm->roots.modules, names->items[i]);
    }
}
