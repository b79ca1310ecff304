/* int, float and complex, as the rest of the VM sees them. */
#pragma once

#include "object/type.h"

/* An int past 63 bits, or an instance of a subclass of int with any value. */
typedef struct BigInt {
    Object object;
    ptrdiff_t signed_count; /* of limbs; negative for a negative number */
    uint64_t limbs[];       /* least significant first; the last is not zero */
} BigInt;

/* A float that can't tag itself, or an instance of a subclass. */
typedef struct BoxedFloat {
    Object object;
    double number;
} BoxedFloat;

typedef struct Complex {
    Object object;
    double real, imaginary;
} Complex;

DEFINE_KIND(complex, Complex, KIND_COMPLEX)

/* Bools and subclasses too. */
ALWAYS_INLINE bool is_int(Value value)
{
    return is_small_int(value) || is_bool(value) || has_kind(value, KIND_INT);
}

ALWAYS_INLINE bool is_exact_int(Value value)
{
    return is_small_int(value) || has_exact_kind(value, KIND_INT);
}

ALWAYS_INLINE bool is_float(Value value)
{
    return is_small_float(value) || has_kind(value, KIND_FLOAT);
}

ALWAYS_INLINE bool is_exact_float(Value value)
{
    return is_small_float(value) || has_exact_kind(value, KIND_FLOAT);
}

ALWAYS_INLINE double as_float(Value value)
{
    return is_small_float(value) ? as_small_float(value) : ((BoxedFloat *)value)->number;
}

Value float_box(Vm *vm, double number);

ALWAYS_INLINE Value float_new(Vm *vm, double number)
{
    Value result;
    return try_small_float(number, &result) ? result : float_box(vm, number);
}

Value complex_new(Vm *vm, double real, double imaginary);

Value int_from_int64(Vm *vm, int64_t number);
Value int_from_uint64(Vm *vm, uint64_t number);
Value int_from_double(Vm *vm, double number);
Value int_from_bytes(Vm *vm, const uint8_t *bytes, size_t size, bool little_endian, bool is_signed);

/* As int(text, base) reads it, underscores and prefixes included; EMPTY if it is not a number. */
Value int_parse(Vm *vm, const char *text, size_t size, int base);
Value float_parse(Vm *vm, const char *text, size_t size);

/* These take anything that is_int. The bool ones give false if the number doesn't fit. */
int int_sign(Value number);
size_t int_bit_length(Value number);
bool int_to_int64(Value number, int64_t *result);
bool int_to_uint64(Value number, uint64_t *result);
bool int_to_bytes(Value number, uint8_t *bytes, size_t size, bool little_endian, bool is_signed);
double int_to_double(Vm *vm, Value number);
Str *int_to_str(Vm *vm, Value number, int base); /* a minus sign and digits; no prefix */
Str *float_to_str(Vm *vm, double number);        /* repr */

Hash int_hash(Value number);
Hash float_hash(Vm *vm, Value number);

/* Conversions of any value, by its type's slots. */
bool has_index(Vm *vm, Value value);
Value to_index(Vm *vm, Value value);   /* an exact int, by __index__ */
Value to_int(Vm *vm, Value value);     /* int(value) */
Value to_float(Vm *vm, Value value);   /* float(value) */
double to_double(Vm *vm, Value value); /* by __float__ or __index__ */
int to_c_int(Vm *vm, Value value);
ptrdiff_t to_ptrdiff(Vm *vm, Value value);   /* OverflowError if it doesn't fit */
ptrdiff_t to_subscript(Vm *vm, Value value); /* IndexError if it doesn't fit */
ptrdiff_t to_ptrdiff_clamped(Vm *vm, Value value);
