/* Threads. They are the system's own, and take turns under one lock for each VM. */
#pragma once

#include "heap/error.h"
#include "os/semaphore.h"

/* Runs run(vm, task) on a new thread, and gives the thread's identifier. A stack_size of 0 takes the default. */
uint64_t thread_start(Vm *vm, void (*run)(Vm *vm, Value task), Value task, size_t stack_size);

/* Sleeps until thread_wake is called with this key, until the deadline (on os_monotonic_time's clock, or OS_NEVER), or
 * for no reason, so it belongs in a loop. Signal handlers may run and raise. False if the deadline had passed. */
bool thread_wait(Vm *vm, const void *key, int64_t deadline);

/* A program that counts on reference counts may drop a socket and then wait for its peer to notice. So after a socket
 * has been used, a main thread that has waited long, with no deadline, runs the collector. */
void threads_note_socket_use(Vm *vm);

/* Wakes the thread that has waited longest for this key. False if there is none. */
bool thread_wake(Vm *vm, const void *key);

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

/* Also sets how much C stack each thread may use. */
void vm_set_recursion_limit(Vm *vm, int limit);

/* In the child of a fork, which has only the calling thread. */
void threads_after_fork(Vm *vm);

/* Changes with each fork: a thread that started under another number is gone. */
unsigned threads_fork_count(Vm *vm);
