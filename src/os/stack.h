/* Running on a C stack of one's own. */
#pragma once

#include "os/os.h"

/* A C stack, and the place where its function left off. Its pages take memory only once they are used. */
typedef struct OsFiber OsFiber;

/* `run` starts at the first os_fiber_enter, and must not return. NULL if there is no address space. */
OsFiber *os_fiber_new(size_t size, void (*run)(void *data), void *data);
void os_fiber_free(OsFiber *fiber);
OsStack os_fiber_stack(const OsFiber *fiber);

/* Each returns when the other is called. Any thread may enter, but only one at a time. */
void os_fiber_enter(OsFiber *fiber);
void os_fiber_leave(OsFiber *fiber);

/* Calls `run`, which must not return, on a new stack of this size; if there is no room for one, on the current stack,
 * and then `stack` is all zero. */
__attribute__((noreturn)) void os_run_on_new_stack(size_t size, void (*run)(OsStack stack, void *data), void *data);
