/* cmath: the functions of complex numbers, over the C library's, whose special values are the ones Python wants. */
#include "modules/math/math.h"
#include "object/module.h"

#include <complex.h>
#include <math.h>

static double complex make_complex(double real, double imaginary)
{
    return __builtin_complex(real, imaginary); /* glibc gives CMPLX to gcc alone. */
}

static double complex complex_argument(Vm *vm, Value value)
{
    ComplexParts parts = to_complex(vm, value);
    return make_complex(parts.real, parts.imaginary);
}

static bool has_nan(double complex z)
{
    return isnan(creal(z)) || isnan(cimag(z));
}

static bool has_infinity(double complex z)
{
    return isinf(creal(z)) || isinf(cimag(z));
}

static bool is_finite(double complex z)
{
    return isfinite(creal(z)) && isfinite(cimag(z));
}

/* The result of a function of z. `has_poles` says that an infinite one is no overflow. */
static Value checked(Vm *vm, double complex result, double complex z, bool has_poles)
{
    if (has_nan(result) && !has_nan(z))
        raise_math_domain_error(vm);
    if (has_infinity(result) && is_finite(z))
        (has_poles ? raise_math_domain_error : raise_math_range_error)(vm);
    return complex_new(vm, creal(result), cimag(result));
}

static double complex clog_base10(double complex z)
{
    double complex natural = clog(z);
    return make_complex(creal(natural) / M_LN10, cimag(natural) / M_LN10);
}

/* For these arguments C11 has a result with one part that is a number, where Python keeps to C99. */
static double complex python_acosh(double complex z)
{
    return creal(z) == 0 && isnan(cimag(z)) ? make_complex(NAN, NAN) : cacosh(z);
}

/* Beside a NaN, C leaves the sign of the other part open. This gets Python's choice from the C library. */
static double complex nan_below_axis(double complex z)
{
    return isnan(cimag(z)) ? make_complex(creal(z), -NAN) : z;
}

static double complex python_acos(double complex z)
{
    return cacos(nan_below_axis(z));
}

static double complex python_asin(double complex z)
{
    return casin(nan_below_axis(z));
}

static double complex python_tanh(double complex z)
{
    return creal(z) == 0 && !isfinite(cimag(z)) ? make_complex(NAN, NAN) : ctanh(z);
}

static double complex python_tan(double complex z)
{
    return cimag(z) == 0 && !isfinite(creal(z)) ? make_complex(NAN, NAN) : ctan(z);
}

#define UNARY_FUNCTION(name, function, has_poles)                 \
    static Value cmath_##name(Vm *vm, Value self, const Arg *arg) \
    {                                                             \
        double complex z = complex_argument(vm, arg[0].value);    \
        return checked(vm, function(z), z, has_poles);            \
    }

UNARY_FUNCTION(acos, python_acos, false)
UNARY_FUNCTION(acosh, python_acosh, false)
UNARY_FUNCTION(asin, python_asin, false)
UNARY_FUNCTION(asinh, casinh, false)
UNARY_FUNCTION(atan, catan, true)
UNARY_FUNCTION(atanh, catanh, true)
UNARY_FUNCTION(cos, ccos, false)
UNARY_FUNCTION(cosh, ccosh, false)
UNARY_FUNCTION(exp, cexp, false)
UNARY_FUNCTION(natural_log, clog, true)
UNARY_FUNCTION(log10, clog_base10, true)
UNARY_FUNCTION(sin, csin, false)
UNARY_FUNCTION(sinh, csinh, false)
UNARY_FUNCTION(sqrt, csqrt, false)
UNARY_FUNCTION(tan, python_tan, false)
UNARY_FUNCTION(tanh, python_tanh, false)

static Value cmath_log(Vm *vm, Value self, const Arg *arg)
{
    Value natural = cmath_natural_log(vm, self, arg);

    if (!arg[1].value)
        return natural;
    Value scale = cmath_natural_log(vm, self, arg + 1);
    if (!value_truth(vm, scale))
        raise_math_domain_error(vm);
    return binary_op(vm, BINARY_TRUE_DIVIDE, natural, scale);
}

static Value cmath_phase(Vm *vm, Value self, const Arg *arg)
{
    return float_new(vm, carg(complex_argument(vm, arg[0].value)));
}

static Value cmath_polar(Vm *vm, Value self, const Arg *arg)
{
    double complex z = complex_argument(vm, arg[0].value);
    double radius = cabs(z);

    if (isinf(radius) && is_finite(z))
        raise_math_range_error(vm);
    return TUPLE(vm, float_new(vm, radius), float_new(vm, carg(z)));
}

static Value cmath_rect(Vm *vm, Value self, const Arg *arg)
{
    double radius = arg[0].real, angle = arg[1].real;

    if (isinf(angle) && radius != 0 && !isnan(radius))
        raise_math_domain_error(vm);
    if (angle == 0)
        return complex_new(vm, radius, isnan(radius) ? 0 : angle * copysign(1, radius));
    if (!isfinite(angle) && radius == 0)
        return complex_new(vm, 0, 0);
    if (isnan(angle) && isinf(radius))
        return complex_new(vm, INFINITY, NAN);
    return complex_new(vm, radius * cos(angle), radius * sin(angle));
}

static Value cmath_isfinite(Vm *vm, Value self, const Arg *arg)
{
    return bool_value(is_finite(complex_argument(vm, arg[0].value)));
}

static Value cmath_isinf(Vm *vm, Value self, const Arg *arg)
{
    return bool_value(has_infinity(complex_argument(vm, arg[0].value)));
}

static Value cmath_isnan(Vm *vm, Value self, const Arg *arg)
{
    return bool_value(has_nan(complex_argument(vm, arg[0].value)));
}

static Value cmath_isclose(Vm *vm, Value self, const Arg *arg)
{
    double complex a = complex_argument(vm, arg[0].value), b = complex_argument(vm, arg[1].value);
    double relative = arg[2].real, absolute = arg[3].real;

    check_tolerances(vm, relative, absolute);
    if (a == b || has_infinity(a) || has_infinity(b))
        return bool_value(a == b);
    return bool_value(cabs(a - b) <= fmax(relative * fmax(cabs(a), cabs(b)), absolute));
}

static const Method cmath_functions[] = {
    {"acos(z, /)", cmath_acos, "The principal inverse cosine of z."},
    {"acosh(z, /)", cmath_acosh, "The principal inverse hyperbolic cosine of z."},
    {"asin(z, /)", cmath_asin, "The principal inverse sine of z."},
    {"asinh(z, /)", cmath_asinh, "The principal inverse hyperbolic sine of z."},
    {"atan(z, /)", cmath_atan, "The principal inverse tangent of z."},
    {"atanh(z, /)", cmath_atanh, "The principal inverse hyperbolic tangent of z."},
    {"cos(z, /)", cmath_cos, "The cosine of z."},
    {"cosh(z, /)", cmath_cosh, "The hyperbolic cosine of z."},
    {"exp(z, /)", cmath_exp, "e to the power z."},
    {"isclose(a, b, *, rel_tol: float = 1e-09, abs_tol: float = 0.0)", cmath_isclose,
     "Whether a and b differ by at most rel_tol times the larger magnitude, or by at most abs_tol."},
    {"isfinite(z, /)", cmath_isfinite, "Whether both parts of z are finite."},
    {"isinf(z, /)", cmath_isinf, "Whether either part of z is infinite."},
    {"isnan(z, /)", cmath_isnan, "Whether either part of z is a NaN."},
    {"log(z, base = ?, /)", cmath_log, "The principal logarithm of z; the natural one if no base is given."},
    {"log10(z, /)", cmath_log10, "The principal logarithm of z to base 10."},
    {"phase(z, /)", cmath_phase, "The angle of z, -pi to pi."},
    {"polar(z, /)", cmath_polar, "The pair (abs(z), phase(z))."},
    {"rect(r: float, phi: float, /)", cmath_rect, "The number whose magnitude is r and whose angle is phi."},
    {"sin(z, /)", cmath_sin, "The sine of z."},
    {"sinh(z, /)", cmath_sinh, "The hyperbolic sine of z."},
    {"sqrt(z, /)", cmath_sqrt, "The principal square root of z."},
    {"tan(z, /)", cmath_tan, "The tangent of z."},
    {"tanh(z, /)", cmath_tanh, "The hyperbolic tangent of z."},
    {0},
};

static void cmath_populate(Vm *vm, Module *module)
{
    math_add_constants(vm, module);
    module_add(vm, module, "infj", complex_new(vm, 0, INFINITY));
    module_add(vm, module, "nanj", complex_new(vm, 0, NAN));
}

const ModuleSpec cmath_module = {
    .name = "cmath",
    .doc = "Mathematical functions of complex numbers.",
    .functions = cmath_functions,
    .populate = cmath_populate,
};
