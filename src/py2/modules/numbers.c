/* math, cmath and _random. */
#include <math.h>

#include "py2/modules/adapter.h"
#include "py2/numbers/numbers.h"

static Value math_ceil(Vm *vm, Value self, const Arg *arg)
{
    return float_new(vm, ceil(arg[0].real));
}

static Value math_floor(Vm *vm, Value self, const Arg *arg)
{
    return float_new(vm, floor(arg[0].real));
}

static Value math_factorial(Vm *vm, Value self, const Arg *arg)
{
    Value number = arg[0].value;

    if (is_float(number) && (!isfinite(as_float(number)) || as_float(number) != floor(as_float(number))))
        raise_error(vm, EXC_ValueError, "factorial() only accepts integral values");
    if (is_float(number))
        number = int_from_double(vm, as_float(number));
    return integer_fit(vm, CALL(vm, core_attribute(vm, "math", "factorial"), number));
}

static Value math_trunc(Vm *vm, Value self, const Arg *arg)
{
    return call_method(vm, arg[0].value, NAME("__trunc__"), NO_ARGS);
}

static Value math_hypot(Vm *vm, Value self, const Arg *arg)
{
    double length = hypot(arg[0].real, arg[1].real);

    if (isinf(length) && isfinite(arg[0].real) && isfinite(arg[1].real))
        raise_error(vm, EXC_OverflowError, "math range error");
    return float_new(vm, length);
}

static const Method math_functions[] = {
    {"ceil(x: float, /)", math_ceil, "The least whole float that is not below x."},
    {"factorial(x, /)", math_factorial, "The product of the numbers from 1 to x."},
    {"floor(x: float, /)", math_floor, "The greatest whole float that is not above x."},
    {"hypot(x: float, y: float, /)", math_hypot, "The distance from the origin to (x, y)."},
    {"trunc(x, /)", math_trunc, "x without its fraction, by its __trunc__."},
    {0},
};

/* ---- _random ---- */

static Value call_own_method(Vm *vm, Value self, Str *name, const Args *args)
{
    return call_with_first(vm, get_attr(vm, core_attribute(vm, "_random", "Random"), name), self, args);
}

/* The sequence that follows is not the one that CPython's would give. */
static Value random_jump_ahead(Vm *vm, Value self, const Arg *arg)
{
    if (!is_int(arg[0].value))
        raise_error(vm, EXC_TypeError, "jumpahead requires an integer, not '%T'", arg[0].value);

    Value bits = call_own_method(vm, self, NAME("getrandbits"), ARGS(small_int(512)));
    return call_own_method(vm, self, NAME("seed"), ARGS(binary_op(vm, BINARY_XOR, bits, arg[0].value)));
}

static Value require_some_bits(Vm *vm, Value count)
{
    if (is_int(count) && int_sign(count) <= 0)
        raise_error(vm, EXC_ValueError, "number of bits must be greater than zero");
    return count;
}

static void random_populate(Vm *vm, Type *type, Dict *dict)
{
    static const CallConversion conversion = {require_some_bits, long_new};

    convert_methods(vm, dict, "getrandbits", &conversion);
}

static const Method random_methods[] = {
    {"jumpahead(n, /)", random_jump_ahead, "Move to a far state that depends on this one and on n."},
    {0},
};

const Adaptation number_module_adaptations[] = {
    {"_random.Random", {.methods = random_methods, .populate = random_populate}},
    {0},
};

const ModuleAdapter number_adapters[] = {
    {
        {"math", .functions = math_functions},
        .kept = "acos acosh asin asinh atan atan2 atanh copysign cos cosh degrees e erf erfc exp expm1 fabs fmod frexp "
                "fsum gamma isinf isnan ldexp lgamma log log10 log1p modf pi pow radians sin sinh sqrt tan tanh",
    },
    {
        {"cmath"},
        .kept = "acos acosh asin asinh atan atanh cos cosh e exp isinf isnan log log10 phase pi polar rect sin sinh "
                "sqrt tan tanh",
    },
    {{"_random"}, .kept = "Random"},
    {{0}},
};
