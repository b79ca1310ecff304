/* The environment variables that a VM sees.
 *
 * The C library, OpenSSL and others take the names of files and plug-ins from the process's variables, and they know
 * nothing of grants. So what a sandbox sets or removes is recorded in its own heap, and the process's stay as they are.
 */
#pragma once

#include "heap/vm.h"

/* NULL if it is not set. */
const char *variable_get(Vm *vm, const char *name);

/* A NULL value removes it. False, with errno, if the name is empty or has an equals sign in it. */
bool variable_set(Vm *vm, const char *name, const char *value);

/* Whether a sandbox has given it a value, or a lack of one, that the process doesn't share. */
bool variable_is_own(Vm *vm, const char *name);
