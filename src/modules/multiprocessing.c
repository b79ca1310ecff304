/* _multiprocessing and _posixshmem: the named semaphores and shared memory under the multiprocessing package. */
#include "heap/inspect.h"
#include "modules/system.h"
#include "object/object.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <semaphore.h>
#include <sys/mman.h>
#include <unistd.h>

enum { RECURSIVE_MUTEX, SEMAPHORE };

typedef struct SemLock {
    Object object;
    Field name; /* EMPTY if it was unlinked at once, so that only a fork can share it */
    sem_t *handle;
    size_t noted_size;
    uint64_t owner; /* the thread that took it last */
    int kind, largest_value;
    int count; /* how many more times this process has taken it than given it back */
    LockRecord record;
} SemLock;

static SemLock *lock_allocate(Vm *vm, Value class, ptrdiff_t kind, ptrdiff_t largest_value)
{
    if (kind != RECURSIVE_MUTEX && kind != SEMAPHORE)
        raise_error(vm, EXC_ValueError, "unrecognized kind");

    SemLock *lock = object_new(vm, as_type(class));
    lock->kind = (int)kind;
    lock->largest_value = (int)largest_value;
    return lock;
}

static Value lock_adopt(Vm *vm, SemLock *lock, sem_t *handle)
{
    if (handle == SEM_FAILED)
        raise_errno(vm);
    lock->handle = handle;
    heap_note_outside_memory(vm, &lock->noted_size, (size_t)sysconf(_SC_PAGESIZE)); /* each is a mapping */
    return to_value(lock);
}

static Value lock_create(Vm *vm, Value class, const Arg *arg)
{
    SemLock *lock = lock_allocate(vm, class, arg[0].index, arg[2].index);
    const char *name = str_text(vm, arg[3].str);

    lock_adopt(vm, lock, sem_open(name, O_CREAT | O_EXCL, 0600, (unsigned)arg[1].index));
    if (arg[4].flag)
        check_result(vm, sem_unlink(name));
    else
        gc_set(vm, lock, name, arg[3].value);
    return to_value(lock);
}

/* The handle is an address in the process that sent it, so only the name is of use. */
static Value lock_rebuild(Vm *vm, Value class, const Arg *arg)
{
    SemLock *lock = lock_allocate(vm, class, arg[1].index, arg[2].index);

    gc_set(vm, lock, name, arg[3].value);
    return lock_adopt(vm, lock, sem_open(str_text(vm, arg[3].str), 0));
}

static void lock_release_handle(Vm *vm, Object *object)
{
    if (((SemLock *)object)->handle)
        sem_close(((SemLock *)object)->handle);
    heap_note_outside_memory(vm, &((SemLock *)object)->noted_size, 0);
}

static bool is_mine(Vm *vm, const SemLock *lock)
{
    return lock->count > 0 && lock->owner == vm->thread->identifier;
}

static ssize_t call_wait(const Operands *call)
{
    struct timespec deadline = timespec_from_nanoseconds(call->number);

    return call->number == NO_DEADLINE ? sem_wait(call->data) : sem_clockwait(call->data, CLOCK_MONOTONIC, &deadline);
}

static bool take(Vm *vm, SemLock *lock, bool waits, int64_t timeout)
{
    if (sem_trywait(lock->handle) == 0)
        return true;
    if (waits)
        handle_signals_before_wait(vm);
    if (waits && BLOCKING(vm, call_wait, .data = lock->handle, .number = deadline_after(timeout),
                          .awaits = AWAITS_ANOTHER, .subject = to_value(lock)) == 0)
        return true;
    if (errno != EAGAIN && errno != ETIMEDOUT)
        raise_errno(vm);
    return false;
}

static Value acquire(Vm *vm, SemLock *lock, bool waits, int64_t timeout)
{
    if (!(lock->kind == RECURSIVE_MUTEX && is_mine(vm, lock)) && !take(vm, lock, waits, timeout))
        return FALSE;
    if (lock->largest_value == 1 && lock->count == 0)
        gc_note_locked(vm, &lock->record);
    lock->count++;
    lock->owner = vm->thread->identifier;
    return TRUE;
}

static Value lock_acquire(Vm *vm, Value self, const Arg *arg)
{
    int64_t timeout = arg[1].value == NONE ? -1 : to_nanoseconds(vm, arg[1].value);

    return acquire(vm, (SemLock *)self, arg[0].flag, arg[1].value != NONE && timeout < 0 ? 0 : timeout);
}

static Value lock_enter(Vm *vm, Value self, const Arg *arg)
{
    return acquire(vm, (SemLock *)self, true, -1);
}

static int current_value(Vm *vm, Value self)
{
    int value;

    check_result(vm, sem_getvalue(((SemLock *)self)->handle, &value));
    return MAX(value, 0);
}

static Value lock_release(Vm *vm, Value self, const Arg *arg)
{
    SemLock *lock = (SemLock *)self;

    if (lock->kind == RECURSIVE_MUTEX && !is_mine(vm, lock))
        raise_error(vm, EXC_AssertionError, "attempt to release recursive lock not owned by thread");
    if (lock->kind == SEMAPHORE && current_value(vm, self) >= lock->largest_value)
        raise_error(vm, EXC_ValueError, "semaphore or lock released too many times");
    if (lock->kind == SEMAPHORE || lock->count == 1) {
        check_result(vm, sem_post(lock->handle));
        gc_note_unlocked(vm, &lock->record);
    }
    lock->count--;
    return NONE;
}

static Value lock_count(Vm *vm, Value self, const Arg *arg)
{
    return small_int(((SemLock *)self)->count);
}

static Value lock_is_mine(Vm *vm, Value self, const Arg *arg)
{
    return bool_value(is_mine(vm, (SemLock *)self));
}

static Value lock_get_value(Vm *vm, Value self, const Arg *arg)
{
    return small_int(current_value(vm, self));
}

static Value lock_is_zero(Vm *vm, Value self, const Arg *arg)
{
    return bool_value(current_value(vm, self) == 0);
}

static Value lock_after_fork(Vm *vm, Value self, const Arg *arg)
{
    ((SemLock *)self)->count = 0;
    return NONE;
}

static const Method lock_methods[] = {
    {"acquire(block: bool = True, timeout = None)", lock_acquire, "Take it, and say whether that happened in time."},
    {"release()", lock_release, "Give it back."},
    {"__enter__()", lock_enter, "Take it."},
    {"__exit__(*exception)", lock_release, "Give it back."},
    {"_count()", lock_count, "How many more times this process has taken it than given it back."},
    {"_is_mine()", lock_is_mine, "Whether this thread holds it."},
    {"_get_value()", lock_get_value, "How many more times it can be taken at this moment."},
    {"_is_zero()", lock_is_zero, "Whether taking it would wait at this moment."},
    {"_after_fork()", lock_after_fork, "Forget that the parent process held it."},
    {"@classmethod _rebuild(handle, kind: int, maxvalue: int, name: str, /)", lock_rebuild,
     "Open the one that another process made."},
    {0},
};

static const Member lock_members[] = {
    {"handle", offsetof(SemLock, handle), MEMBER_INDEX},
    {"kind", offsetof(SemLock, kind), MEMBER_INT},
    {"maxvalue", offsetof(SemLock, largest_value), MEMBER_INT},
    {"name", offsetof(SemLock, name)},
    {0},
};

static void lock_populate(Vm *vm, Type *type, Dict *dict)
{
    dict_set_str(vm, dict, NAME("SEM_VALUE_MAX"), small_int(SEM_VALUE_MAX));
}

static const TypeSpec semaphore_lock_spec = {
    .name = "_multiprocessing.SemLock",
    .size = sizeof(SemLock),
    .flags = TYPE_SUBCLASSABLE,
    .traced = TRACED(SemLock, name, name),
    .release = lock_release_handle,
    .create = {"SemLock(kind: int, value: int, maxvalue: int, name: str, unlink: bool)", lock_create,
               "A semaphore, or a recursive lock, that processes share."},
    .methods = lock_methods,
    .members = lock_members,
    .populate = lock_populate,
};

static Value multiprocessing_sem_unlink(Vm *vm, Value module, const Arg *arg)
{
    check_result(vm, sem_unlink(arg[0].text));
    return NONE;
}

static const Method multiprocessing_functions[] = {
    {"sem_unlink(name: text, /)", multiprocessing_sem_unlink, "Remove a semaphore's name."},
    {0},
};

static void multiprocessing_populate(Vm *vm, Module *module)
{
    module_add(vm, module, "flags", to_value(dict_new(vm)));
}

const ModuleSpec multiprocessing_module = {
    .name = "_multiprocessing",
    .doc = "The locks under multiprocessing.",
    .functions = multiprocessing_functions,
    .types = (const TypeSpec *const[]){&semaphore_lock_spec, NULL},
    .populate = multiprocessing_populate,
};

/* ---- Shared memory ---- */

static Value memory_open(Vm *vm, Value module, const Arg *arg)
{
    const char *name = str_text(vm, arg[0].str);
    int fd = NEW_DESCRIPTOR(vm, shm_open(name, (int)arg[1].index, (mode_t)arg[2].index));

    if (fd < 0)
        raise_os_error(vm, errno, arg[0].value, EMPTY);
    return small_int(fd);
}

static Value memory_unlink(Vm *vm, Value module, const Arg *arg)
{
    if (shm_unlink(str_text(vm, arg[0].str)) != 0)
        raise_os_error(vm, errno, arg[0].value, EMPTY);
    return NONE;
}

static const Method memory_functions[] = {
    {"shm_open(path: str, flags: int, mode: int = 511)", memory_open, "Return a descriptor for named memory."},
    {"shm_unlink(path: str)", memory_unlink, "Remove the name of shared memory."},
    {0},
};

const ModuleSpec posixshmem_module = {
    .name = "_posixshmem",
    .doc = "The calls under multiprocessing.shared_memory.",
    .functions = memory_functions,
};
