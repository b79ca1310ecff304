/* Libraries that are loaded when a module first needs them, so that other programs don't pay for them at start-up.
 *
 *     #define FUNCTIONS(X) X(first) X(second)
 *     typedef struct { FUNCTIONS(LIBRARY_POINTER) } Table;
 *     shared_library_bind(vm, "_module", "libname.so.1", (const char *const[]){FUNCTIONS(LIBRARY_NAME) NULL}, &table);
 */
#pragma once

#include "heap/vm.h"

#define LIBRARY_POINTER(function) __typeof__(function) *(function);
#define LIBRARY_NAME(function) #function,

/* Fills `pointers` with one address for each name, or raises an ImportError that says what `module` is missing. */
void shared_library_bind(Vm *vm, const char *module, const char *file, const char *const *names, void *pointers);
