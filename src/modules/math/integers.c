/* math: the exact functions of integers. */
#include "modules/math/math.h"

static Value math_gcd(Vm *vm, Value self, const Arg *arg)
{
    const Args *numbers = arg[0].rest;
    Value divisor = numbers->count ? to_index(vm, numbers->values[0]) : small_int(0);

    for (size_t i = 1; i < numbers->count; i++)
        divisor = int_gcd(vm, divisor, to_index(vm, numbers->values[i]));
    return numbers->count == 1 ? int_absolute(vm, divisor) : divisor;
}

static Value math_lcm(Vm *vm, Value self, const Arg *arg)
{
    const Args *numbers = arg[0].rest;
    Value multiple = small_int(1);

    for (size_t i = 0; i < numbers->count; i++) {
        Value number = int_absolute(vm, to_index(vm, numbers->values[i]));
        if (multiple != small_int(0))
            multiple = int_multiply(vm, multiple, int_floor_divide(vm, number, int_gcd(vm, multiple, number)));
    }
    return multiple;
}

static Value math_isqrt(Vm *vm, Value self, const Arg *arg)
{
    Value number = to_index(vm, arg[0].value);

    if (int_sign(number) < 0)
        raise_error(vm, EXC_ValueError, "isqrt() argument must be nonnegative");
    return int_square_root(vm, number);
}

/* The product of `count` ints from `top` downwards. Splitting it in halves keeps the operands balanced. */
static Value falling_product(Vm *vm, Value top, int64_t count)
{
    enum { RUN = 16 };
    Value product = small_int(1);

    if (count > RUN) {
        Value upper = falling_product(vm, top, count / 2);
        vm_poll(vm);
        return int_multiply(vm, upper,
                            falling_product(vm, int_subtract(vm, top, small_int(count / 2)), count - count / 2));
    }
    for (int64_t i = 0; i < count; i++)
        product = int_multiply(vm, product, int_subtract(vm, top, small_int(i)));
    return product;
}

/* A number of factors. More than a small int's worth could never be multiplied. */
static int64_t factor_count(Vm *vm, Value count, const char *subject)
{
    int64_t word;

    if (!int_to_int64(count, &word))
        raise_error(vm, EXC_OverflowError, "%s not exceed %ld", subject, INT64_MAX);
    if (!is_small_int(count))
        raise_no_memory(vm);
    return word;
}

static Value math_factorial(Vm *vm, Value self, const Arg *arg)
{
    Value number = to_index(vm, arg[0].value);

    if (int_sign(number) < 0)
        raise_error(vm, EXC_ValueError, "factorial() not defined for negative values");
    return falling_product(vm, number, factor_count(vm, number, "factorial() argument should"));
}

static void read_choice(Vm *vm, const Arg *arg, Value *n, Value *k)
{
    *n = to_index(vm, arg[0].value);
    *k = to_index(vm, arg[1].value);
    if (int_sign(*n) < 0 || int_sign(*k) < 0)
        raise_error(vm, EXC_ValueError, "%s must be a non-negative integer", int_sign(*n) < 0 ? "n" : "k");
}

static Value math_perm(Vm *vm, Value self, const Arg *arg)
{
    Value n, k;

    if (arg[1].value == NONE)
        return math_factorial(vm, self, arg);
    read_choice(vm, arg, &n, &k);
    return int_order(k, n) > 0 ? small_int(0) : falling_product(vm, n, factor_count(vm, k, "k must"));
}

static Value math_comb(Vm *vm, Value self, const Arg *arg)
{
    Value n, k;

    read_choice(vm, arg, &n, &k);
    if (int_order(k, n) > 0)
        return small_int(0);
    Value others = int_subtract(vm, n, k);
    int64_t count = factor_count(vm, int_order(others, k) < 0 ? others : k, "min(n - k, k) must");
    return int_floor_divide(vm, falling_product(vm, n, count), falling_product(vm, small_int(count), count));
}

const Method math_integer_functions[] = {
    {"comb(n, k, /)", math_comb, "The number of ways to choose k of n things when their order does not matter."},
    {"factorial(n, /)", math_factorial, "The product of the integers from 1 to n."},
    {"gcd(*integers)", math_gcd, "The greatest integer that divides all the arguments."},
    {"isqrt(n, /)", math_isqrt, "The greatest integer whose square is not above n."},
    {"lcm(*integers)", math_lcm, "The least positive integer that all the arguments divide, or 0 if one is 0."},
    {"perm(n, k = None, /)", math_perm, "The number of ways to put k of n things, or all of them, in order."},
    {0},
};
