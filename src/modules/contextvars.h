/* What other modules need of _contextvars. */
#pragma once

#include "object/type.h"

/* contextvars.copy_context() */
Value context_copy_current(Vm *vm);
