/* What a Vm and a Thread are the first member of: the parts that threads use without holding the VM's lock. */
#pragma once

#include "os/semaphore.h"
#include "runtime/limits.h"
#include "runtime/runtime.h"

typedef struct RuntimeThread {
    Thread thread;
    Vm *vm;
    OsStack stack;
    size_t charge; /* for its C stack, against the memory limit */

    /* Its place in the line for the VM's lock, guarded by Runtime.mutex. */
    struct RuntimeThread *next_in_line;
    OsCondition turn;
    bool has_turn;
    bool is_parked; /* it has given up the lock in vm_blocking; only the thread itself looks */

    /* For thread_wait. */
    OsSemaphore wakeup;
    const void *waiting_for;
    uint64_t wait_number;

    void (*run)(Vm *vm, Value task);
    Value task;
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
    bool has_threads;           /* until a second thread starts, the lock is never given up */
    bool is_finalizing;
    uint64_t wait_count;
    Confinement limits;

    /* The VM's lock. It passes to the waiting threads in turn. */
    OsMutex mutex;
    bool is_held;
    RuntimeThread *first_in_line, *last_in_line;
    uint64_t handovers;
    int64_t switch_interval; /* nanoseconds */
} Runtime;

static inline Runtime *runtime_of(Vm *vm)
{
    return (Runtime *)vm;
}

/* Makes the calling thread the main one, holding the lock. */
void threads_create(Vm *vm);
void threads_destroy(Vm *vm);

void limits_create(Vm *vm);
void limits_destroy(Vm *vm);
void limits_after_fork(Vm *vm);
