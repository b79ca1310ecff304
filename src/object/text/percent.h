/* The % operator, for a dialect whose rules differ. */
#pragma once

#include "object/format_spec.h"

/* Sees each directive with its argument, may change the first and gives what to format in place of the second, or EMPTY
 * to give up. With no spec, it gives the key to look up for a %(key). */
typedef Value PercentHook(Vm *vm, FormatSpec *spec, Value value);

/* EMPTY if the hook gave up. */
Value text_remainder_with(Vm *vm, Value format, Value operand, PercentHook *hook);
