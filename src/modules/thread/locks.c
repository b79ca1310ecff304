/* _thread.lock and _thread.RLock. */
#include <math.h>

#include "heap/interrupt.h"
#include "modules/thread/thread.h"

typedef struct Lock {
    Object object;
    size_t depth;      /* 0 while it is free */
    uint64_t owner;    /* of an RLock */
    bool is_contended; /* some thread may be waiting */
    LockRecord record;
} Lock;

int64_t lock_deadline(Vm *vm, double seconds)
{
    int64_t deadline;

    if (isnan(seconds))
        raise_error(vm, EXC_ValueError, "Invalid value NaN (not a number)");
    if (seconds > TIMEOUT_MAX_SECONDS)
        raise_error(vm, EXC_OverflowError, "timeout value is too large");
    if (__builtin_add_overflow(os_monotonic_time(), (int64_t)ceil(seconds * NANOSECONDS_PER_SECOND), &deadline))
        return OS_NEVER;
    return deadline;
}

/* From acquire's arguments. */
static int64_t acquire_deadline(Vm *vm, bool blocking, double timeout)
{
    if (timeout == -1)
        return blocking ? OS_NEVER : 0;
    if (!blocking)
        raise_error(vm, EXC_ValueError, "can't specify a timeout for a non-blocking call");
    if (timeout < 0)
        raise_error(vm, EXC_ValueError, "timeout value must be a non-negative number");
    return lock_deadline(vm, timeout);
}

/* A lock that is given up is free for any thread, so one that takes it over and over need not wait for the others each
 * time. But a waiter that is woken and finds it taken again joins a second queue, and is then handed the lock itself.
 */
static const void *overtaken(const Lock *lock)
{
    return &lock->depth;
}

static bool wait_for(Vm *vm, Lock *lock, int64_t deadline, bool is_interruptible)
{
    gc_note_contended(vm, &lock->record, deadline != 0);
    for (const void *queue = lock; lock->depth;) {
        lock->is_contended = true;

        /* Once it has been handed the lock, it must not raise. */
        WaitResult result =
            (is_interruptible && queue == lock ? thread_wait : thread_wait_quietly)(vm, queue, deadline);
        if (result == WAIT_TOO_LATE)
            return false;
        if (result == WAIT_WOKEN && queue == overtaken(lock))
            break;
        if (result == WAIT_WOKEN)
            queue = overtaken(lock);
        else if (is_interruptible)
            vm_poll_signals(vm);
    }
    return true;
}

static bool take(Vm *vm, Lock *lock, int64_t deadline, bool is_interruptible)
{
    if (lock->depth && !wait_for(vm, lock, deadline, is_interruptible))
        return false;
    lock->depth = 1;
    lock->owner = vm->thread->identifier;
    gc_note_locked(vm, &lock->record);
    return true;
}

static void give_up(Vm *vm, Lock *lock)
{
    gc_note_unlocked(vm, &lock->record);
    lock->owner = 0;
    lock->depth = lock->is_contended && thread_wake(vm, overtaken(lock));
    if (lock->is_contended && !lock->depth)
        lock->is_contended = thread_wake(vm, lock);
}

static Value lock_create(Vm *vm, Value class, const Arg *arg)
{
    return object_new(vm, as_type(class));
}

static Value lock_reset(Vm *vm, Value self, const Arg *arg)
{
    give_up(vm, (Lock *)self);
    return NONE;
}

/* ---- lock ---- */

static Value lock_acquire(Vm *vm, Value self, const Arg *arg)
{
    return bool_value(take(vm, (Lock *)self, acquire_deadline(vm, arg[0].flag, arg[1].real), true));
}

static Value lock_enter(Vm *vm, Value self, const Arg *arg)
{
    gc_note_mutex(&((Lock *)self)->record);
    return lock_acquire(vm, self, arg);
}

static Value lock_release(Vm *vm, Value self, const Arg *arg)
{
    if (!((Lock *)self)->depth)
        raise_error(vm, EXC_RuntimeError, "release unlocked lock");
    return lock_reset(vm, self, arg);
}

static Value lock_locked(Vm *vm, Value self, const Arg *arg)
{
    return bool_value(((Lock *)self)->depth);
}

static Value lock_repr(Vm *vm, Value self)
{
    return to_value(str_format(vm, "<%s %T object at 0x%llx>", ((Lock *)self)->depth ? "locked" : "unlocked", self,
                               (unsigned long long)value_identity(vm, self)));
}

#define ACQUIRE_PARAMETERS "(blocking: bool = True, timeout: float = -1)"

static const Method lock_methods[] = {
    {"acquire" ACQUIRE_PARAMETERS, lock_acquire,
     "Take the lock, waiting up to timeout seconds; say whether it was taken."},
    {"release()", lock_release, "Free the lock. Any thread may."},
    {"locked()", lock_locked, "Whether the lock is taken."},
    {"acquire_lock" ACQUIRE_PARAMETERS, lock_acquire, "An old name for acquire."},
    {"release_lock()", lock_release, "An old name for release."},
    {"locked_lock()", lock_locked, "An old name for locked."},
    {"__enter__" ACQUIRE_PARAMETERS, lock_enter, "Take the lock."},
    {"__exit__(exc_type = None, exc_value = None, exc_tb = None, /)", lock_release, "Free the lock."},
    {"_at_fork_reinit()", lock_reset, "Make the lock free, in the child of a fork."},
    {0},
};

const TypeSpec lock_spec = {
    .name = "_thread.lock",
    .size = sizeof(Lock),
    .flags = TYPE_WEAKLY_REFERABLE,
    .create = {"lock()", lock_create, "A lock that one thread at a time can take."},
    .slots = {.repr = lock_repr},
    .methods = lock_methods,
};

/* ---- RLock ---- */

static bool is_owned(Vm *vm, const Lock *lock)
{
    return lock->depth && lock->owner == vm->thread->identifier;
}

static Lock *owned_lock(Vm *vm, Value self)
{
    if (!is_owned(vm, (Lock *)self))
        raise_error(vm, EXC_RuntimeError, "cannot release un-acquired lock");
    return (Lock *)self;
}

static Value recursive_acquire(Vm *vm, Value self, const Arg *arg)
{
    Lock *lock = (Lock *)self;
    int64_t deadline = acquire_deadline(vm, arg[0].flag, arg[1].real);

    gc_note_mutex(&lock->record);
    if (!is_owned(vm, lock))
        return bool_value(take(vm, lock, deadline, true));
    lock->depth++;
    return TRUE;
}

static Value recursive_release(Vm *vm, Value self, const Arg *arg)
{
    Lock *lock = owned_lock(vm, self);

    if (--lock->depth == 0)
        give_up(vm, lock);
    return NONE;
}

static Value recursive_is_owned(Vm *vm, Value self, const Arg *arg)
{
    return bool_value(is_owned(vm, (Lock *)self));
}

static Value recursive_count(Vm *vm, Value self, const Arg *arg)
{
    return int_from_uint64(vm, is_owned(vm, (Lock *)self) ? ((Lock *)self)->depth : 0);
}

static Value recursive_release_save(Vm *vm, Value self, const Arg *arg)
{
    Lock *lock = owned_lock(vm, self);
    Value saved = TUPLE(vm, int_from_uint64(vm, lock->depth), int_from_uint64(vm, lock->owner));

    give_up(vm, lock);
    return saved;
}

static Value recursive_acquire_restore(Vm *vm, Value self, const Arg *arg)
{
    const Tuple *saved = arg[0].tuple;
    Lock *lock = (Lock *)self;
    uint64_t depth, owner;

    if (saved->len != 2 || !int_to_uint64(to_index(vm, saved->items[0]), &depth) ||
        !int_to_uint64(to_index(vm, saved->items[1]), &owner))
        raise_error(vm, EXC_TypeError, "_acquire_restore() takes what _release_save() gave");
    take(vm, lock, OS_NEVER, false); /* Condition.wait must end with the lock, whatever it raises. */
    lock->depth = depth;
    lock->owner = owner;
    return NONE;
}

static Value recursive_repr(Vm *vm, Value self)
{
    const Lock *lock = (Lock *)self;

    return to_value(str_format(vm, "<%s %T object owner=%llu count=%zu at 0x%llx>", lock->depth ? "locked" : "unlocked",
                               self, (unsigned long long)lock->owner, lock->depth,
                               (unsigned long long)value_identity(vm, self)));
}

static const Method recursive_lock_methods[] = {
    {"acquire" ACQUIRE_PARAMETERS, recursive_acquire, "Take the lock, or take it once more; say whether it was taken."},
    {"release()", recursive_release, "Undo one acquire. Only the thread that holds the lock may."},
    {"__enter__" ACQUIRE_PARAMETERS, recursive_acquire, "Take the lock."},
    {"__exit__(exc_type = None, exc_value = None, exc_tb = None, /)", recursive_release, "Undo one acquire."},
    {"_is_owned()", recursive_is_owned, "Whether the calling thread holds the lock."},
    {"_recursion_count()", recursive_count, "How many times the calling thread holds the lock."},
    {"_release_save()", recursive_release_save, "Free the lock wholly, for Condition.wait."},
    {"_acquire_restore(state: tuple, /)", recursive_acquire_restore, "Undo _release_save."},
    {"_at_fork_reinit()", lock_reset, "Make the lock free, in the child of a fork."},
    {0},
};

const TypeSpec recursive_lock_spec = {
    .name = "_thread.RLock",
    .size = sizeof(Lock),
    .flags = TYPE_SUBCLASSABLE | TYPE_WEAKLY_REFERABLE,
    .create = {"RLock(*args, **)", lock_create, "A lock that the thread which holds it can take again."},
    .slots = {.repr = recursive_repr},
    .methods = recursive_lock_methods,
};
