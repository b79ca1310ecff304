/* What the modules that call the operating system share: blocking calls, descriptors, paths and times. */
#pragma once

#include "heap/mortal.h"
#include "object/buffer.h"
#include "object/module.h"
#include "os/os.h"
#include "os/stoppable.h"

#include <signal.h>
#include <sys/uio.h>
#include <time.h>

/* The arguments of a blocking call. Each call uses the few that it needs, and the first two are filled in for it. */
typedef struct Operands {
    const Host *host;
    OsStop *stop;
    bool holds_fd; /* for a call that goes around the host table: see sandbox_hold */
    const char *path;
    int fd, other_fd, flags;
    void *data, *extra;
    size_t size;
    int64_t number;

    /* For a call that may wait for another thread or process, which a late finalizer could be keeping it from. */
    int awaits;    /* the events of poll that `fd` is waiting for, or AWAITS_ANOTHER; 0 if it doesn't wait */
    Value subject; /* see heap/mortal.h */
    bool (*ends_early)(Vm *vm); /* for blocking_wait: whether to give 0 at once if a finalizer has run; may be NULL */
} Operands;

enum { AWAITS_ANOTHER = -1 };

/* Gives -1 and sets errno if it fails. It runs without the VM's lock. */
typedef ssize_t SystemCall(const Operands *operands);

ssize_t blocking_call_once(Vm *vm, SystemCall *work, const Operands *operands);

/* Tries again after a signal, once its handlers have run. */
ssize_t blocking_call(Vm *vm, SystemCall *work, const Operands *operands);

#define BLOCKING(vm, work, ...) blocking_call(vm, work, &(const Operands){__VA_ARGS__})

/* Before a wait for input or for an event, which only a new signal would break off: runs the handlers of those that
 * have come already. A write or a release doesn't, as it may be the clean-up that a handler's exception would skip. */
static inline void handle_signals_before_wait(Vm *vm)
{
    if (vm_has_signal(vm))
        vm_handle_poll(vm);
}

/* For a call like poll, whose `number` is a deadline and which gives 0 once that has passed. A stop ends it too. */
ssize_t blocking_wait(Vm *vm, SystemCall *work, Operands operands);

#define WAITING(vm, work, ...) blocking_wait(vm, work, (Operands){__VA_ARGS__})

/* Waits for poll's events. False if the deadline comes first. */
bool descriptor_wait(Vm *vm, int fd, int events, int64_t deadline, Value subject);

/* Raises the OSError for errno. */
NORETURN void raise_errno(Vm *vm);

/* Passes a call's result on, or raises if it is -1. */
static inline ssize_t check_result(Vm *vm, ssize_t result)
{
    if (result == -1)
        raise_errno(vm);
    return result;
}

/* After a failure: if descriptors ran out, collects the files that are in dead cycles and says to try once more. Keeps
 * errno.
 */
bool descriptors_reclaim(Vm *vm);

/* The result of a call that makes a descriptor, made again if that could help. */
#define NEW_DESCRIPTOR(vm, call)                                                        \
    ({                                                                                  \
        int made_descriptor = (int)(call);                                              \
        made_descriptor < 0 && descriptors_reclaim(vm) ? (int)(call) : made_descriptor; \
    })

/* Through the host table. Each gives -1 and sets errno if it fails. */
int descriptor_open(Vm *vm, const char *path, int flags, mode_t mode);
ssize_t system_read(Vm *vm, int fd, void *data, size_t size, bool may_wait /* not for a file on disk */, Value subject);
ssize_t system_write(Vm *vm, int fd, const void *data, size_t size);

/* Room for the system to read into, and then the first `size` bytes of it. Room that was mostly unused is used again.
 */
Bytes *read_room_take(Vm *vm, size_t size);
Value read_room_finish(Vm *vm, Bytes *room, size_t size);

/* The buffers in an iterable, for readv and its like. */
struct iovec *buffer_pieces(Vm *vm, Loans *loans, Value buffers, bool writable, size_t *count);

/* Closes a descriptor that an object has held since sandbox_hold. Gives -1 and sets errno if it fails. */
int descriptor_close_held(Vm *vm, int fd);

void descriptor_set_inheritable(Vm *vm, int fd, bool inheritable);
void descriptor_set_blocking(Vm *vm, int fd, bool blocking);

/* An int, or the result of the object's fileno(). */
int descriptor_of(Vm *vm, Value file);

/* os.fspath: a str or bytes. */
Value path_from_value(Vm *vm, Value path);

/* A str or bytes as the system wants it. ValueError if it has a NUL in it. */
const char *path_bytes(Vm *vm, Value path);

/* From the system's NUL-terminated bytes to a str. */
Value os_text(Vm *vm, const char *text);

/* By __index__. OverflowError if it doesn't fit. */
int64_t to_int64(Vm *vm, Value number);

/* From an iterable of signal numbers. */
sigset_t to_signal_set(Vm *vm, Value numbers);

/* A float or int number of seconds, rounded away from zero, or down. */
int64_t to_nanoseconds(Vm *vm, Value seconds);
struct timespec to_timespec(Vm *vm, Value seconds);

static inline struct timespec timespec_from_nanoseconds(int64_t nanoseconds)
{
    return (struct timespec){nanoseconds / NANOSECONDS_PER_SECOND, nanoseconds % NANOSECONDS_PER_SECOND};
}

/* A moment on os_monotonic_time's clock. */
#define NO_DEADLINE INT64_MAX

/* A negative timeout, in nanoseconds, gives NO_DEADLINE. */
int64_t deadline_after(int64_t timeout);

/* What is left, as poll wants it: rounded up, never negative, and -1 for NO_DEADLINE. */
int deadline_milliseconds(int64_t deadline);

/* A table of a module's integer constants ends with {0}. */
typedef struct IntConstant {
    const char *name;
    int64_t value;
} IntConstant;

#define INT_CONSTANT(name) \
    {                      \
#name, name        \
    }

void module_add_constants(Vm *vm, Module *module, const IntConstant *constants);
