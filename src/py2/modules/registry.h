/* The native modules of 2.7 mode. */
#pragma once

#include "object/object.h"

/* A new instance of the module, or EMPTY if there is none by this name. */
Value python2_native_module(Vm *vm, Str *name);

/* sys.builtin_module_names */
Tuple *python2_native_module_names(Vm *vm);
