/* Arithmetic on ints and doubles, with Python's results and errors, for callers that already know the types.
 *
 * An int operand is anything that is_int, and an int result is always an exact int. Work on huge ints polls. */
#pragma once

#include "object/number.h"

Value int_add(Vm *vm, Value left, Value right);
Value int_subtract(Vm *vm, Value left, Value right);
Value int_multiply(Vm *vm, Value left, Value right);
Value int_floor_divide(Vm *vm, Value left, Value right);
Value int_remainder(Vm *vm, Value left, Value right);
Value int_divmod(Vm *vm, Value left, Value right, Value *remainder); /* gives the quotient */
Value int_true_divide(Vm *vm, Value left, Value right);
Value int_power(Vm *vm, Value base, Value exponent); /* a float if the exponent is negative */
Value int_modular_power(Vm *vm, Value base, Value exponent, Value modulus);
Value int_left_shift(Vm *vm, Value number, Value count);
Value int_right_shift(Vm *vm, Value number, Value count);
Value int_and(Vm *vm, Value left, Value right);
Value int_or(Vm *vm, Value left, Value right);
Value int_xor(Vm *vm, Value left, Value right);
Value int_negate(Vm *vm, Value number);
Value int_absolute(Vm *vm, Value number);
Value int_invert(Vm *vm, Value number);
Value int_gcd(Vm *vm, Value left, Value right);
Value int_square_root(Vm *vm, Value number); /* rounded down; the number is not negative */

/* The same number as a plain int. */
Value int_exact(Vm *vm, Value number);

/* The number modulo 2**64. */
uint64_t int_low_bits(Value number);

/* These give the sign of left - right. The double is not a NaN. */
int int_order(Value left, Value right);
int int_order_double(Value left, double right);

/* As frexp, correctly rounded, for an int of any size. */
double int_frexp(Value number, int64_t *exponent);

/* The double nearest to mantissa * 2**exponent, or an infinity. `inexact` says that nonzero bits follow the mantissa,
 * which must then have at least 54 significant bits. */
double double_from_parts(uint64_t mantissa, bool inexact, int64_t exponent);

double double_floor_divide(Vm *vm, double left, double right);
double double_remainder(Vm *vm, double left, double right);
Value double_power(Vm *vm, double base, double exponent); /* a float or a complex */

/* The hash of a float that is not a NaN. */
Hash double_hash(double number);

/* As a complex, by __complex__, __float__ or __index__. */
typedef struct ComplexParts {
    double real, imaginary;
} ComplexParts;

ComplexParts to_complex(Vm *vm, Value value);
Value complex_power(Vm *vm, ComplexParts base, ComplexParts exponent);
