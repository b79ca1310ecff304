/* Where the interpreter stands on the C stack. */
#pragma once

#include "object/binder.h"

/* If bytecode is calling this native function directly, the address of the running activation; else NULL. All that the
 * C stack holds below it is also in frames, or is stale. */
const void *activation_calling(Vm *vm, NativeFunction *function);
