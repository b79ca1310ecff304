/* What the command does past its deadline.
 *
 * The VM can't stop itself inside a system call or another library, but the command owns the process. From just after
 * the deadline a signal comes again and again: it breaks off a system call, and in the end it writes out what the
 * program has buffered and exits. The child of a fork has the same deadline. */
#pragma once

#include "heap/vm.h"

/* False, with errno, if the timer could not be started. */
bool deadline_enforce(Vm *vm, int64_t nanoseconds);
