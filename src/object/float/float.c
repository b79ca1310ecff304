/* float: an IEEE 754 double, with Python's rules for division, powers and comparison with ints. */
#include "base/float_text.h"
#include "object/arithmetic.h"
#include "object/number_text.h"
#include "object/object.h"

#include <errno.h>
#include <float.h>
#include <math.h>

Value float_box(Vm *vm, double number)
{
    BoxedFloat *box = heap_object(vm, KIND_FLOAT, sizeof(BoxedFloat));
    box->number = number;
    return to_value(box);
}

Hash float_hash(Vm *vm, Value number)
{
    return isnan(as_float(number)) ? identity_hash(vm, number) : double_hash(as_float(number));
}

/* ---- Arithmetic ---- */

/* fmod, which works a bit at a time. With a modest quotient, a fused multiply-add gives the same exact result. */
static double truncated_remainder(double left, double right)
{
    if (!(left > 0 && right > 0 && right < INFINITY && left / right < 0x1p52))
        return fmod(left, right);

    double quotient = (double)(int64_t)(left / right), rest = fma(-quotient, right, left);
    return rest < 0 ? fma(1 - quotient, right, left) : rest;
}

/* The remainder takes the sign of the divisor, which is not zero. */
static double floored_divmod(double left, double right, double *remainder)
{
    double rest = truncated_remainder(left, right), quotient = (left - rest) / right;

    if (rest != 0 && (rest < 0) != (right < 0)) {
        rest += right;
        quotient -= 1;
    }
    *remainder = rest == 0 ? copysign(0, right) : rest;
    if (quotient == 0)
        return copysign(0, left / right);

    /* The quotient is whole but for rounding error. */
    double whole = floor(quotient);
    return quotient - whole > 0.5 ? whole + 1 : whole;
}

static double nonzero_divisor(Vm *vm, double divisor, const char *message)
{
    if (UNLIKELY(divisor == 0))
        raise_error(vm, EXC_ZeroDivisionError, "%s", message);
    return divisor;
}

double double_floor_divide(Vm *vm, double left, double right)
{
    double remainder;
    return floored_divmod(left, nonzero_divisor(vm, right, "float floor division by zero"), &remainder);
}

double double_remainder(Vm *vm, double left, double right)
{
    double remainder;
    floored_divmod(left, nonzero_divisor(vm, right, "float modulo by zero"), &remainder);
    return remainder;
}

static Value double_divmod(Vm *vm, double left, double right)
{
    double remainder, quotient = floored_divmod(left, nonzero_divisor(vm, right, "float divmod()"), &remainder);
    return TUPLE(vm, float_new(vm, quotient), float_new(vm, remainder));
}

Value double_power(Vm *vm, double base, double exponent)
{
    double result = exponent == 2 ? base * base : pow(base, exponent);

    if (LIKELY(isfinite(result) && base >= 0) || !isfinite(base) || !isfinite(exponent))
        return float_new(vm, result);
    if (base == 0)
        raise_error(vm, EXC_ZeroDivisionError, "0.0 cannot be raised to a negative power");
    if (isnan(result))
        return complex_power(vm, (ComplexParts){base, 0}, (ComplexParts){exponent, 0});
    if (isinf(result)) {
        Value message = to_value(NAME("Numerical result out of range"));
        raise_value(vm, exception_new(vm, EXC_OverflowError, ARGS(small_int(ERANGE), message)));
    }
    return float_new(vm, result);
}

/* ---- Slots ---- */

ALWAYS_INLINE bool read_operand(Vm *vm, Value operand, double *number)
{
    if (LIKELY(is_float(operand)))
        *number = as_float(operand);
    else if (is_int(operand))
        *number = int_to_double(vm, operand);
    else
        return false;
    return true;
}

/* A slot whose result is an expression of the doubles x and y. */
#define FLOAT_SLOT(name, result)                                                                       \
    static Value name(Vm *vm, Value left, Value right)                                                 \
    {                                                                                                  \
        double x, y;                                                                                   \
        return read_operand(vm, left, &x) && read_operand(vm, right, &y) ? (result) : NOT_IMPLEMENTED; \
    }

FLOAT_SLOT(float_add, float_new(vm, x + y))
FLOAT_SLOT(float_subtract, float_new(vm, x - y))
FLOAT_SLOT(float_multiply, float_new(vm, (x * y)))
FLOAT_SLOT(float_true_divide, float_new(vm, x / nonzero_divisor(vm, y, "float division by zero")))
FLOAT_SLOT(float_floor_divide, float_new(vm, double_floor_divide(vm, x, y)))
FLOAT_SLOT(float_remainder, float_new(vm, double_remainder(vm, x, y)))
FLOAT_SLOT(float_divmod, double_divmod(vm, x, y))
FLOAT_SLOT(float_power, double_power(vm, x, y))

static Value float_modular_power(Vm *vm, Value base, Value exponent, Value modulus)
{
    if (modulus != NONE)
        raise_error(vm, EXC_TypeError, "pow() 3rd argument not allowed unless all arguments are integers");
    return float_power(vm, base, exponent);
}

static Value float_compare(Vm *vm, Value self, Value other, CompareOp op)
{
    double number = as_float(self);

    if (!is_float(other) && !is_int(other))
        return NOT_IMPLEMENTED;
    if (isnan(number) || (is_float(other) && isnan(as_float(other))))
        return bool_value(op == COMPARE_NE);
    if (is_float(other))
        return bool_value(order_satisfies((number > as_float(other)) - (number < as_float(other)), op));
    return bool_value(order_satisfies(-int_order_double(other, number), op));
}

static Value float_repr(Vm *vm, Value self)
{
    return to_value(float_to_str(vm, as_float(self)));
}

static bool float_truth(Vm *vm, Value self)
{
    return as_float(self) != 0;
}

static Value float_exact(Vm *vm, Value self)
{
    return is_exact_float(self) ? self : float_new(vm, as_float(self));
}

static Value float_negate(Vm *vm, Value self)
{
    return float_new(vm, -as_float(self));
}

static Value float_absolute(Vm *vm, Value self)
{
    return float_new(vm, fabs(as_float(self)));
}

static Value float_to_int(Vm *vm, Value self)
{
    return int_from_double(vm, as_float(self));
}

/* ---- Methods ---- */

static Value float_create(Vm *vm, Value self, const Arg *arg)
{
    Value number = to_float(vm, arg[0].value);

    if (as_type(self) == CORE_TYPE(vm, FLOAT))
        return number;
    BoxedFloat *instance = object_new(vm, as_type(self));
    instance->number = as_float(number);
    return to_value(instance);
}

static Value float_as_integer_ratio(Vm *vm, Value self, const Arg *arg)
{
    double number = as_float(self);
    int exponent;

    if (isinf(number))
        raise_error(vm, EXC_OverflowError, "cannot convert Infinity to integer ratio");
    if (isnan(number))
        raise_error(vm, EXC_ValueError, "cannot convert NaN to integer ratio");
    if (number == floor(number))
        return TUPLE(vm, int_from_double(vm, number), small_int(1));
    int64_t mantissa = (int64_t)(frexp(number, &exponent) * 0x1p53);
    int twos = __builtin_ctzll((uint64_t)mantissa);
    Value denominator = int_left_shift(vm, small_int(1), small_int(DBL_MANT_DIG - exponent - twos));
    return TUPLE(vm, small_int(mantissa >> twos), denominator);
}

static Value float_conjugate(Vm *vm, Value self, const Arg *arg)
{
    return float_exact(vm, self);
}

static Value float_is_integer(Vm *vm, Value self, const Arg *arg)
{
    double number = as_float(self);
    return bool_value(isfinite(number) && number == floor(number));
}

static Value float_hex(Vm *vm, Value self, const Arg *arg)
{
    return to_value(double_to_hex(vm, as_float(self)));
}

static Value float_from_hex(Vm *vm, Value self, const Arg *arg)
{
    if (!is_str(arg[0].value))
        raise_error(vm, EXC_TypeError, "bad argument type for built-in operation");
    Value number = float_new(vm, double_from_hex(vm, arg[0].str));
    return as_type(self) == CORE_TYPE(vm, FLOAT) ? number : CALL(vm, self, number);
}

static Value float_ceil(Vm *vm, Value self, const Arg *arg)
{
    return int_from_double(vm, ceil(as_float(self)));
}

static Value float_floor(Vm *vm, Value self, const Arg *arg)
{
    return int_from_double(vm, floor(as_float(self)));
}

static Value float_trunc(Vm *vm, Value self, const Arg *arg)
{
    return float_to_int(vm, self);
}

static Value float_round(Vm *vm, Value self, const Arg *arg)
{
    enum { MOST_PLACES = 323, FEWEST_PLACES = -308 }; /* past these, every double is exact or rounds to zero */
    double number = as_float(self);

    if (arg[0].value == NONE)
        return int_from_double(vm, rint(number));
    ptrdiff_t places = to_ptrdiff_clamped(vm, arg[0].value);
    if (!isfinite(number) || places > MOST_PLACES)
        return float_new(vm, number);
    double rounded = places < FEWEST_PLACES ? copysign(0, number) : float_round_decimal(number, (int)places);
    if (isinf(rounded))
        raise_error(vm, EXC_OverflowError, "rounded value too large to represent");
    return float_new(vm, rounded);
}

static Value float_new_arguments(Vm *vm, Value self, const Arg *arg)
{
    return TUPLE(vm, float_exact(vm, self));
}

static Value float_storage_format(Vm *vm, Value self, const Arg *arg)
{
    if (strcmp(arg[0].text, "double") != 0 && strcmp(arg[0].text, "float") != 0)
        raise_error(vm, EXC_ValueError, "__getformat__() argument 1 must be 'double' or 'float'");
    return to_value(NAME("IEEE, little-endian"));
}

static Value float_imaginary(Vm *vm, Value self)
{
    return float_new(vm, 0);
}

static const Method float_methods[] = {
    {"as_integer_ratio()", float_as_integer_ratio,
     "The number's exact value as a fraction in lowest terms.\n\n>>> (0.75).as_integer_ratio()\n(3, 4)"},
    {"conjugate()", float_conjugate, "The number itself, as it has no imaginary part."},
    {"is_integer()", float_is_integer, "Whether the number is finite and has no fractional part."},
    {"hex()", float_hex, "The number's exact value in hexadecimal.\n\n>>> (3.0).hex()\n'0x1.8000000000000p+1'"},
    {"@classmethod fromhex(string, /)", float_from_hex,
     "The float nearest to a hexadecimal number.\n\n>>> float.fromhex('0x1.8p1')\n3.0"},
    {"__ceil__()", float_ceil, "The least int that is not below the number."},
    {"__floor__()", float_floor, "The greatest int that is not above the number."},
    {"__trunc__()", float_trunc, "The int that is left without the fractional part."},
    {"__round__(ndigits = None, /)", float_round,
     "The nearest int, or the nearest float with ndigits decimal places. A tie goes to the even one."},
    {"__format__(format_spec: str, /)", float_format_method, "The number as text, laid out as format_spec says."},
    {"__getnewargs__()", float_new_arguments, "What pickle passes to the constructor."},
    {"@classmethod __getformat__(typestr: text, /)", float_storage_format, "How C's 'float' or 'double' is stored."},
    {0},
};

static const Accessor float_accessors[] = {
    {"real", float_exact, NULL, "The number itself."},
    {"imag", float_imaginary, NULL, "Always 0.0."},
    {0},
};

const TypeSpec float_spec = {
    .name = "float",
    .size = sizeof(BoxedFloat),
    .flags = TYPE_SUBCLASSABLE | TYPE_MATCHES_SELF,
    .create = {"float(x = 0, /)", float_create, "A double-precision number, made from another number or from text."},
    .slots =
        {
            .repr = float_repr,
            .hash = float_hash,
            .compare = float_compare,
            .truth = float_truth,
            .binary = {[BINARY_ADD] = float_add,
                       [BINARY_SUBTRACT] = float_subtract,
                       [BINARY_MULTIPLY] = float_multiply,
                       [BINARY_TRUE_DIVIDE] = float_true_divide,
                       [BINARY_FLOOR_DIVIDE] = float_floor_divide,
                       [BINARY_REMAINDER] = float_remainder,
                       [BINARY_DIVMOD] = float_divmod,
                       [BINARY_POWER] = float_power},
            .modular_power = float_modular_power,
            .unary =
                {[UNARY_NEGATIVE] = float_negate, [UNARY_POSITIVE] = float_exact, [UNARY_ABSOLUTE] = float_absolute},
            .to_int = float_to_int,
            .to_float = float_exact,
        },
    .methods = float_methods,
    .accessors = float_accessors,
};
