/* The native modules. */
#pragma once

#include "object/module.h"

/* NULL if there is none by this name. */
const ModuleSpec *native_module_find(const Str *name);

/* sys.builtin_module_names */
Tuple *native_module_names(Vm *vm);
