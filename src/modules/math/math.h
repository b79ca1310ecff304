/* What the parts of the math module share with each other and with cmath. */
#pragma once

#include "object/arithmetic.h"
#include "object/object.h"

extern const Method math_integer_functions[], math_sum_functions[];

/* to_double, with the common case inline. */
ALWAYS_INLINE double real_argument(Vm *vm, Value value)
{
    return LIKELY(is_small_float(value)) ? as_small_float(value) : to_double(vm, value);
}

NORETURN void raise_math_domain_error(Vm *vm);
NORETURN void raise_math_range_error(Vm *vm);

/* ValueError if either tolerance of isclose is negative. */
void check_tolerances(Vm *vm, double relative, double absolute);

/* pi, e, tau, inf and nan */
void math_add_constants(Vm *vm, Module *module);
