/* What a Vm and a Thread are the first member of: the parts that threads use without holding the VM's lock. */
#pragma once

#include "os/semaphore.h"
#include "runtime/limits.h"
#include "runtime/runtime.h"
#include "runtime/waiters.h"

typedef struct RuntimeThread {
    Thread thread;
    Vm *vm;
    struct RuntimeThread *previous; /* in vm->threads */
    OsStack stack;
    size_t asked_stack_size; /* by the program, or 0 */
    size_t charge;           /* for its C stack, against the memory limit */

    /* Its place in the line for the VM's lock, guarded by Runtime.mutex. */
    struct RuntimeThread *next_in_line;
    OsCondition turn;
    bool has_turn;
    bool is_dormant; /* it keeps no time, and must be told when it comes to the front */
    bool is_parked;  /* it has given up the lock in vm_blocking; only the thread itself looks */

    /* For thread_wait. */
    OsSemaphore wakeup;
    Waiter waiter;

    void (*run)(Vm *vm, Value task); /* the task is the first word of its VM stack */
} RuntimeThread;

/* A thread that stops the VM at its deadline. It starts with the first time limit. */
typedef struct Timer {
    bool is_running, must_end;
    int64_t deadline; /* or OS_NEVER */
    int64_t wakes_at; /* by itself, so it need not be told of a later deadline */
    OsThread thread;
    OsMutex mutex;
    OsCondition changed;
} Timer;

typedef struct Confinement {
    size_t memory;
    int depth;
    Timer timer;
    Refuel *refuel;
    void *refuel_data;
    Stop stop;          /* written atomically; the first reason stands */
    bool is_unwinding;  /* the stop has been raised */
    OsStop system_stop; /* shows `stop` to blocking calls */
    Brake *brakes;
    bool are_brakes_in_use; /* atomic; it guards that list */
    int64_t spare_fuel;     /* what `refuel` may still give */
    unsigned fork_count;    /* os_fork_count, in the process where the VM's threads are */
} Confinement;

typedef struct Runtime {
    Vm vm;
    RuntimeThread first_thread;
    RuntimeThread *main_thread; /* the first, or after a fork the one that forked */
    bool has_threads;           /* a second thread has started */
    bool shares_lock;           /* until then, the lock is never given up */
    bool is_finalizing;
    size_t thread_count;
    unsigned fork_count;
    Waiter *waiters;
    Confinement limits;

    /* The VM's lock. It passes to the waiting threads in turn. */
    OsMutex mutex;
    bool is_held;
    RuntimeThread *first_in_line, *last_in_line;
    uint64_t handovers;
    int64_t switch_interval; /* nanoseconds */

    /* For threads_freeze; both are atomic. */
    uint64_t runner; /* the identifier of the thread that is inside the VM, or 0 */
    unsigned freezes;
} Runtime;

static inline Runtime *runtime_of(Vm *vm)
{
    return (Runtime *)vm;
}

/* Makes the calling thread the main one, holding the lock. False if there is no memory for its VM stack. */
bool threads_create(Vm *vm);
void threads_destroy(Vm *vm);

/* How large a C stack a new thread gets, and how low its recursion may go. */
size_t c_stack_size(const RuntimeThread *thread);
char *c_stack_limit(const RuntimeThread *thread);

/* Gives a thread that has not run yet its VM stack. False if there is no memory. */
bool vm_stack_create(const RuntimeThread *thread, Execution *run);

void limits_create(Vm *vm);
void limits_destroy(Vm *vm);
void limits_after_fork(Vm *vm);
