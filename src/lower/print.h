/* Register code as text, for --dis=lowered. */
#pragma once

#include "lower/routine.h"
#include "object/builder.h"

/* The routine must be fresh from routine_lower, with boundaries. */
void routine_print(Vm *vm, Builder *out, const Routine *routine);
