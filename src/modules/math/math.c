/* math: the functions of real numbers, over the C library's.
 *
 * Errors are told from results, never from errno: a NaN out of numbers is a domain error, and an infinity out of finite
 * numbers is either an overflow or a pole. */
#include "modules/math/math.h"

#include "object/module.h"

#include <float.h>
#include <limits.h>
#include <math.h>

void raise_math_domain_error(Vm *vm)
{
    raise_error(vm, EXC_ValueError, "math domain error");
}

void raise_math_range_error(Vm *vm)
{
    raise_error(vm, EXC_OverflowError, "math range error");
}

static COLD void check_special_result(Vm *vm, double result, double x, double y, bool is_pole)
{
    if (isnan(result) && !isnan(x) && !isnan(y))
        raise_math_domain_error(vm);
    if (isinf(result) && isfinite(x) && isfinite(y))
        (is_pole ? raise_math_domain_error : raise_math_range_error)(vm);
}

/* The result of a function of x and y. `is_pole` says what an infinite one means. */
ALWAYS_INLINE Value checked(Vm *vm, double result, double x, double y, bool is_pole)
{
    if (UNLIKELY(!isfinite(result)))
        check_special_result(vm, result, x, y, is_pole);
    return float_new(vm, result);
}

/* ---- Functions of one or two floats ---- */

static double log_gamma(double x)
{
    int sign;
    return lgamma_r(x, &sign);
}

static bool is_gamma_pole(double x)
{
    return x <= 0 && x == floor(x);
}

#define UNARY_FUNCTION(name, result, is_pole)                    \
    static Value math_##name(Vm *vm, Value self, const Arg *arg) \
    {                                                            \
        double x = real_argument(vm, arg[0].value);              \
        return checked(vm, result, x, 0, is_pole);               \
    }

#define BINARY_FUNCTION(name, is_pole)                                                   \
    static Value math_##name(Vm *vm, Value self, const Arg *arg)                         \
    {                                                                                    \
        double x = real_argument(vm, arg[0].value), y = real_argument(vm, arg[1].value); \
        return checked(vm, name(x, y), x, y, is_pole);                                   \
    }

UNARY_FUNCTION(acos, acos(x), false)
UNARY_FUNCTION(acosh, acosh(x), false)
UNARY_FUNCTION(asin, asin(x), false)
UNARY_FUNCTION(asinh, asinh(x), false)
UNARY_FUNCTION(atan, atan(x), false)
UNARY_FUNCTION(atanh, atanh(x), true)
UNARY_FUNCTION(cbrt, cbrt(x), false)
UNARY_FUNCTION(cos, cos(x), false)
UNARY_FUNCTION(cosh, cosh(x), false)
UNARY_FUNCTION(erf, erf(x), false)
UNARY_FUNCTION(erfc, erfc(x), false)
UNARY_FUNCTION(exp, exp(x), false)
UNARY_FUNCTION(exp2, exp2(x), false)
UNARY_FUNCTION(expm1, expm1(x), false)
UNARY_FUNCTION(fabs, fabs(x), false)
UNARY_FUNCTION(gamma, tgamma(x), is_gamma_pole(x))
UNARY_FUNCTION(lgamma, log_gamma(x), is_gamma_pole(x))
UNARY_FUNCTION(log1p, log1p(x), true)
UNARY_FUNCTION(sin, sin(x), false)
UNARY_FUNCTION(sinh, sinh(x), false)
UNARY_FUNCTION(sqrt, sqrt(x), false)
UNARY_FUNCTION(tan, tan(x), false)
UNARY_FUNCTION(tanh, tanh(x), false)
BINARY_FUNCTION(atan2, false)
BINARY_FUNCTION(copysign, false)
BINARY_FUNCTION(fmod, false)
BINARY_FUNCTION(pow, x == 0)
BINARY_FUNCTION(remainder, false)

static Value math_degrees(Vm *vm, Value self, const Arg *arg)
{
    return float_new(vm, real_argument(vm, arg[0].value) * (180 / M_PI));
}

static Value math_radians(Vm *vm, Value self, const Arg *arg)
{
    return float_new(vm, real_argument(vm, arg[0].value) * (M_PI / 180));
}

static Value math_fma(Vm *vm, Value self, const Arg *arg)
{
    double x = arg[0].real, y = arg[1].real, z = arg[2].real, result = fma(x, y, z);

    if (isnan(result) && !isnan(x) && !isnan(y) && !isnan(z))
        raise_error(vm, EXC_ValueError, "invalid operation in fma");
    if (isinf(result) && isfinite(x) && isfinite(y) && isfinite(z))
        raise_error(vm, EXC_OverflowError, "overflow in fma");
    return float_new(vm, result);
}

/* ---- Logarithms, which also take ints too large for a float ---- */

ALWAYS_INLINE double logarithm(Vm *vm, Value number, double (*function)(double))
{
    if (UNLIKELY(has_kind(number, KIND_INT))) {
        int64_t exponent;
        double fraction = int_frexp(number, &exponent);
        if (fraction <= 0)
            raise_math_domain_error(vm);
        if (exponent > DBL_MAX_EXP)
            return function(fraction) + function(2) * (double)exponent;
        return function(ldexp(fraction, (int)exponent));
    }
    double x = real_argument(vm, number);
    if (UNLIKELY(x <= 0))
        raise_math_domain_error(vm);
    return function(x);
}

static Value math_log(Vm *vm, Value self, const Arg *arg)
{
    Value natural = float_new(vm, logarithm(vm, arg[0].value, log));

    if (!arg[1].value)
        return natural;
    return binary_op(vm, BINARY_TRUE_DIVIDE, natural, float_new(vm, logarithm(vm, arg[1].value, log)));
}

static Value math_log2(Vm *vm, Value self, const Arg *arg)
{
    return float_new(vm, logarithm(vm, arg[0].value, log2));
}

static Value math_log10(Vm *vm, Value self, const Arg *arg)
{
    return float_new(vm, logarithm(vm, arg[0].value, log10));
}

/* ---- Rounding ---- */

ALWAYS_INLINE Value round_to_int(Vm *vm, Value number, const char *method, double (*function)(double))
{
    if (is_small_int(number))
        return number;
    Value result = is_exact_float(number) ? EMPTY : call_special(vm, number, static_name(vm, method), NO_ARGS);
    return result ? result : int_from_double(vm, function(real_argument(vm, number)));
}

static Value math_ceil(Vm *vm, Value self, const Arg *arg)
{
    return round_to_int(vm, arg[0].value, "__ceil__", ceil);
}

static Value math_floor(Vm *vm, Value self, const Arg *arg)
{
    return round_to_int(vm, arg[0].value, "__floor__", floor);
}

static Value math_trunc(Vm *vm, Value self, const Arg *arg)
{
    Value number = arg[0].value;

    if (is_exact_float(number))
        return int_from_double(vm, as_float(number));
    Value result = call_special(vm, number, NAME("__trunc__"), NO_ARGS);
    if (!result)
        raise_error(vm, EXC_TypeError, "type %T doesn't define __trunc__ method", number);
    return result;
}

/* ---- The parts of a float ---- */

static Value math_frexp(Vm *vm, Value self, const Arg *arg)
{
    int exponent = 0;
    double fraction = isfinite(arg[0].real) ? frexp(arg[0].real, &exponent) : arg[0].real;
    return TUPLE(vm, float_new(vm, fraction), small_int(exponent));
}

static Value math_ldexp(Vm *vm, Value self, const Arg *arg)
{
    if (!is_int(arg[1].value))
        raise_error(vm, EXC_TypeError, "Expected an int as second argument to ldexp.");
    ptrdiff_t exponent = to_ptrdiff_clamped(vm, arg[1].value);
    return checked(vm, ldexp(arg[0].real, (int)MAX(MIN(exponent, INT_MAX), INT_MIN)), arg[0].real, 0, false);
}

static Value math_modf(Vm *vm, Value self, const Arg *arg)
{
    double whole, fraction = modf(arg[0].real, &whole);
    return TUPLE(vm, float_new(vm, fraction), float_new(vm, whole));
}

/* Numbers the doubles in order, with both zeroes at 2**63. */
static uint64_t double_rank(double x)
{
    const uint64_t sign = 1ULL << 63;
    uint64_t bits;

    memcpy(&bits, &x, sizeof bits);
    return bits & sign ? -bits : bits + sign;
}

static double step_towards(double x, double y, uint64_t steps)
{
    const uint64_t sign = 1ULL << 63;
    uint64_t from = double_rank(x), to = double_rank(y);
    double result;

    if (isnan(x) || !steps)
        return x;
    if (isnan(y) || steps >= (from < to ? to - from : from - to))
        return y;
    uint64_t rank = from < to ? from + steps : from - steps, bits = rank < sign ? -rank : rank - sign;
    memcpy(&result, &bits, sizeof result);
    return result == 0 ? copysign(0, x) : result;
}

static Value math_nextafter(Vm *vm, Value self, const Arg *arg)
{
    uint64_t steps;

    if (arg[2].value == NONE)
        return float_new(vm, nextafter(arg[0].real, arg[1].real));
    Value count = to_index(vm, arg[2].value);
    if (int_sign(count) < 0)
        raise_error(vm, EXC_ValueError, "steps must be a non-negative integer");
    return float_new(vm, step_towards(arg[0].real, arg[1].real, int_to_uint64(count, &steps) ? steps : UINT64_MAX));
}

static Value math_ulp(Vm *vm, Value self, const Arg *arg)
{
    double x = fabs(arg[0].real);

    if (!isfinite(x))
        return float_new(vm, x);
    return float_new(vm, x == DBL_MAX ? x - nextafter(x, 0) : nextafter(x, INFINITY) - x);
}

/* ---- Tests ---- */

static Value math_isfinite(Vm *vm, Value self, const Arg *arg)
{
    return bool_value(isfinite(real_argument(vm, arg[0].value)));
}

static Value math_isinf(Vm *vm, Value self, const Arg *arg)
{
    return bool_value(isinf(real_argument(vm, arg[0].value)));
}

static Value math_isnan(Vm *vm, Value self, const Arg *arg)
{
    return bool_value(isnan(real_argument(vm, arg[0].value)));
}

void check_tolerances(Vm *vm, double relative, double absolute)
{
    if (relative < 0 || absolute < 0)
        raise_error(vm, EXC_ValueError, "tolerances must be non-negative");
}

static Value math_isclose(Vm *vm, Value self, const Arg *arg)
{
    double a = arg[0].real, b = arg[1].real, relative = arg[2].real, absolute = arg[3].real;

    check_tolerances(vm, relative, absolute);
    if (a == b || isinf(a) || isinf(b))
        return bool_value(a == b);
    return bool_value(fabs(a - b) <= fmax(relative * fmax(fabs(a), fabs(b)), absolute));
}

/* ---- The module ---- */

static const Method math_functions[] = {
    {"acos(x, /)", math_acos, "The angle, 0 to pi, whose cosine is x."},
    {"acosh(x, /)", math_acosh, "The number whose hyperbolic cosine is x."},
    {"asin(x, /)", math_asin, "The angle, -pi/2 to pi/2, whose sine is x."},
    {"asinh(x, /)", math_asinh, "The number whose hyperbolic sine is x."},
    {"atan(x, /)", math_atan, "The angle, -pi/2 to pi/2, whose tangent is x."},
    {"atan2(y, x, /)", math_atan2, "The angle, -pi to pi, from the positive x axis to the point (x, y)."},
    {"atanh(x, /)", math_atanh, "The number whose hyperbolic tangent is x."},
    {"cbrt(x, /)", math_cbrt, "The cube root of x."},
    {"ceil(x, /)", math_ceil, "The least integer that is not below x."},
    {"copysign(x, y, /)", math_copysign, "The magnitude of x with the sign of y."},
    {"cos(x, /)", math_cos, "The cosine of x radians."},
    {"cosh(x, /)", math_cosh, "The hyperbolic cosine of x."},
    {"degrees(x, /)", math_degrees, "x radians, in degrees."},
    {"erf(x, /)", math_erf, "The error function at x."},
    {"erfc(x, /)", math_erfc, "1 - erf(x), accurate for large x."},
    {"exp(x, /)", math_exp, "e to the power x."},
    {"exp2(x, /)", math_exp2, "2 to the power x."},
    {"expm1(x, /)", math_expm1, "exp(x) - 1, accurate for x near zero."},
    {"fabs(x, /)", math_fabs, "The magnitude of x, as a float."},
    {"floor(x, /)", math_floor, "The greatest integer that is not above x."},
    {"fma(x: float, y: float, z: float, /)", math_fma, "x * y + z, rounded once."},
    {"fmod(x, y, /)", math_fmod, "The remainder of x / y that has the sign of x."},
    {"frexp(x: float, /)", math_frexp, "The pair (m, e) with x == m * 2**e and 0.5 <= abs(m) < 1, or (0.0, 0)."},
    {"gamma(x, /)", math_gamma, "The gamma function at x."},
    {"isclose(a: float, b: float, *, rel_tol: float = 1e-09, abs_tol: float = 0.0)", math_isclose,
     "Whether a and b differ by at most rel_tol times the larger magnitude, or by at most abs_tol."},
    {"isfinite(x, /)", math_isfinite, "Whether x is neither infinite nor a NaN."},
    {"isinf(x, /)", math_isinf, "Whether x is infinite."},
    {"isnan(x, /)", math_isnan, "Whether x is a NaN."},
    {"ldexp(x: float, i, /)", math_ldexp, "x * 2**i."},
    {"lgamma(x, /)", math_lgamma, "The natural logarithm of abs(gamma(x))."},
    {"log(x, base = ?, /)", math_log, "The logarithm of x; the natural one if no base is given."},
    {"log10(x, /)", math_log10, "The logarithm of x to base 10."},
    {"log1p(x, /)", math_log1p, "log(1 + x), accurate for x near zero."},
    {"log2(x, /)", math_log2, "The logarithm of x to base 2."},
    {"modf(x: float, /)", math_modf, "The fractional and whole parts of x, as floats with its sign."},
    {"nextafter(x: float, y: float, /, *, steps = None)", math_nextafter,
     "The float that is one step, or steps steps, from x in the direction of y."},
    {"pow(x, y, /)", math_pow, "x to the power y, as a float."},
    {"radians(x, /)", math_radians, "x degrees, in radians."},
    {"remainder(x, y, /)", math_remainder, "x minus the nearest multiple of y; of two such, the even one."},
    {"sin(x, /)", math_sin, "The sine of x radians."},
    {"sinh(x, /)", math_sinh, "The hyperbolic sine of x."},
    {"sqrt(x, /)", math_sqrt, "The square root of x."},
    {"tan(x, /)", math_tan, "The tangent of x radians."},
    {"tanh(x, /)", math_tanh, "The hyperbolic tangent of x."},
    {"trunc(x, /)", math_trunc, "The integer that is left of x without its fractional part."},
    {"ulp(x: float, /)", math_ulp, "The value of the last bit of x."},
    {0},
};

void math_add_constants(Vm *vm, Module *module)
{
    module_add(vm, module, "pi", float_new(vm, M_PI));
    module_add(vm, module, "e", float_new(vm, M_E));
    module_add(vm, module, "tau", float_new(vm, 2 * M_PI));
    module_add(vm, module, "inf", float_new(vm, INFINITY));
    module_add(vm, module, "nan", float_new(vm, NAN));
}

static void math_populate(Vm *vm, Module *module)
{
    module_add_functions(vm, module, math_integer_functions);
    module_add_functions(vm, module, math_sum_functions);
    math_add_constants(vm, module);
}

const ModuleSpec math_module = {
    .name = "math",
    .doc = "Mathematical functions of real numbers and of integers.",
    .functions = math_functions,
    .populate = math_populate,
};
