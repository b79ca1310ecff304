/* Threads. They are the system's own, and take turns under one lock for each VM. */
#pragma once

#include "heap/error.h"
#include "os/semaphore.h"

/* Runs run(vm, task) on a new thread, and gives the thread's identifier. A stack_size of 0 takes the default. */
uint64_t thread_start(Vm *vm, void (*run)(Vm *vm, Value task), Value task, size_t stack_size);

typedef enum WaitResult { WAIT_TOO_LATE = false, WAIT_BROKEN_OFF, WAIT_WOKEN } WaitResult;

/* Sleeps until thread_wake is called with this key, until the deadline (on os_monotonic_time's clock, or OS_NEVER), or
 * for no reason, so it belongs in a loop. False if the deadline had passed already. Signal handlers may run and raise.
 * Finalizers may run too, and a key that is an object is the subject of that (heap/mortal.h). */
WaitResult thread_wait(Vm *vm, const void *key, int64_t deadline);

/* The same, but it leaves signals for later. A thread that was woken never raises here. */
WaitResult thread_wait_quietly(Vm *vm, const void *key, int64_t deadline);

/* Wakes the thread that has waited longest for this key. False if there is none. */
bool thread_wake(Vm *vm, const void *key);
void thread_wake_all(Vm *vm, const void *key);

/* The value of a call to the system that may be slow, made while other threads run. errno is kept. As with
 * vm_blocking, the expression must not raise, allocate, or read what another thread may change; nor may it call back.
 */
#define UNLOCKED(vm, expression)                    \
    ({                                              \
        Absence absence;                            \
        thread_step_out(vm, &absence);              \
        __auto_type unlocked_result = (expression); \
        thread_step_in(&absence);                   \
        unlocked_result;                            \
    })

typedef struct Absence {
    Thread *thread;      /* NULL if it kept the lock */
    Value registers[48]; /* a copy, where the collector finds it */
} Absence;

void thread_step_out(Vm *vm, Absence *absence);
void thread_step_in(Absence *absence);

/* For looking at the threads' frames without the lock, from any thread or a signal handler. Between these two, every
 * other thread stays out of the VM, but for one that is so deep in native code that it reaches no safe point in time.
 */
void threads_freeze(Vm *vm);
void threads_thaw(Vm *vm);

/* From now on the lock is really given up, as it is once a second thread starts. Another thread that will call
 * threads_freeze needs this. */
void threads_share_lock(Vm *vm);

/* For a library that calls back on this thread, whether or not from inside vm_blocking: runs `work`, protected and
 * with the lock. False if it raised. */
bool thread_call_back(Thread *thread, void (*work)(Vm *vm, void *data), void *data);

bool thread_is_main(Vm *vm);
uint64_t main_thread_identifier(Vm *vm);

/* Whether a second thread has ever started. */
bool vm_has_threads(Vm *vm);

/* In nanoseconds: how long a thread waits for the lock before it asks for it. */
int64_t threads_switch_interval(Vm *vm);
void threads_set_switch_interval(Vm *vm, int64_t interval);

/* Also sets how much stack each thread may use. */
void vm_set_recursion_limit(Vm *vm, int limit);

/* After a change to the process's limit on address space or on data: gives up what the VM holds and doesn't use. */
void vm_fit_process_limits(Vm *vm);

/* In the child of a fork, which has only the calling thread. */
void threads_after_fork(Vm *vm);

/* Changes with each fork: a thread that started under another number is gone. */
unsigned threads_fork_count(Vm *vm);
