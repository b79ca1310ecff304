/* Running on a C stack of our own. */
#pragma once

#include "os/os.h"

/* Calls `run`, which must end the process, on a new stack of `size` bytes; a page takes memory once it is touched. If
 * there is not that much address space, it runs on the present stack. */
_Noreturn void os_run_on_new_stack(size_t size, void (*run)(OsStack stack, void *data), void *data);
