/* 2.7's numbers, and its rules for mixing and comparing values.
 *
 * A small int is an `int`, and an exact BigInt, which is all that the core makes, a `long`. What fits neither, an int
 * past 62 bits or a long of small value, is boxed as an instance of a subclass would be. The core takes them all for
 * ints. */
#pragma once

#include "object/descriptor.h"

extern const TypeSpec long_spec;

/* Makes two types of the core's int. */
void integers_divide(Vm *vm);

bool is_long(Vm *vm, Value value);
Value long_new(Vm *vm, Value number);
Value plain_int_new(Vm *vm, int64_t number);

/* An int if the number fits one, else a long. */
Value integer_fit(Vm *vm, Value number);

/* Whether it has __int__ or __float__, as every classic instance may. */
bool is_number(Vm *vm, Value value);

/* An int or a long, by __int__, __long__ or __trunc__. */
Value number_as_integer(Vm *vm, Value value);

/* ---- operators.c ---- */

Value classic_divide(Vm *vm, Value left, Value right, bool in_place);

/* In place of an operator that came with Python 3. */
Value operator_declined(Vm *vm, Value left, Value right);

/* Brings two numbers to one type, as coerce() does. False if they can't be. */
bool numbers_coerce(Vm *vm, Value *left, Value *right);

/* One side of that, by its own __coerce__. */
bool coerce_by_method(Vm *vm, Value *self, Value *other);

NativeFunction number_div, number_rdiv, number_coerce, number_long;

// clang-format off
#define NUMBER_METHODS                                                                               \
    {"__div__(value, /)", number_div, "Return self/value."},                                         \
    {"__rdiv__(value, /)", number_rdiv, "Return value/self."},                                       \
    {"__coerce__(value, /)", number_coerce, "Both numbers in this one's type, or NotImplemented."},  \
    {"__long__()", number_long, "Return long(self)."}
// clang-format on

/* ---- compare.c ---- */

/* The compare slot of a type with no rich comparisons. */
Value compare_declined(Vm *vm, Value self, Value other, CompareOp op);

/* The Dialect's last resort, and cmp(). */
Value compare_by_order(Vm *vm, CompareOp op, Value left, Value right);
int compare_three_ways(Vm *vm, Value left, Value right);

/* The __cmp__ of a native type. */
NativeFunction native_cmp;

#define CMP_METHOD                                                  \
    {                                                               \
        "__cmp__(value, /)", native_cmp, "Return cmp(self, value)." \
    }
