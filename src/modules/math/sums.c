/* math: sums, products and norms of many numbers, with the rounding errors carried along rather than lost. */
#include "modules/math/math.h"

#include <math.h>

/* The exact value high + low, where high is that value rounded. */
typedef struct Split {
    double high, low;
} Split;

static Split exact_sum(double a, double b)
{
    double sum = a + b, b_part = sum - a;
    return (Split){sum, (a - (sum - b_part)) + (b - b_part)};
}

static Split exact_product(double a, double b)
{
    double product = a * b;
    return (Split){product, fma(a, b, -product)};
}

/* ---- fsum ---- */

/* An exact sum, as Shewchuk's expansions: doubles that don't overlap, smallest first. */
typedef VECTOR(double) Expansion;

static void expansion_add(Vm *vm, Expansion *sum, double number)
{
    size_t kept = 0;

    for (size_t i = 0; i < sum->len; i++) {
        double part = sum->items[i], high = number + part;
        double low = fabs(number) < fabs(part) ? number - (high - part) : part - (high - number);
        if (low != 0)
            sum->items[kept++] = low;
        number = high;
    }
    sum->len = kept;
    if (!isfinite(number))
        raise_error(vm, EXC_OverflowError, "intermediate overflow in fsum");
    if (number != 0)
        vector_push(vm, sum, number);
}

static double expansion_round(const Expansion *sum)
{
    Split total = {0, 0};
    size_t left = sum->len;

    while (left && total.low == 0)
        total = exact_sum(total.high, sum->items[--left]);

    /* What looked like a tie is not one if the smaller parts push the same way. */
    double further = total.high + 2 * total.low;
    bool is_past_tie = left && (total.low < 0) == (sum->items[left - 1] < 0) && further - total.high == 2 * total.low;
    return is_past_tie ? further : total.high;
}

static Value math_fsum(Vm *vm, Value self, const Arg *arg)
{
    Expansion sum = {0};
    double infinities = 0, nans = 0;

    FOR_EACH(vm, item, arg[0].value)
    {
        double number = real_argument(vm, item);
        if (LIKELY(isfinite(number))) {
            expansion_add(vm, &sum, number);
        } else {
            *(isnan(number) ? &nans : &infinities) += number;
            sum.len = 0;
        }
    }
    if (isnan(infinities))
        raise_error(vm, EXC_ValueError, "-inf + inf in fsum");
    return float_new(vm, infinities + nans != 0 ? infinities + nans : expansion_round(&sum));
}

/* ---- prod and sumprod ---- */

static Value math_prod(Vm *vm, Value self, const Arg *arg)
{
    Value product = arg[1].value;

    FOR_EACH(vm, item, arg[0].value)
    product = binary_op(vm, BINARY_MULTIPLY, product, item);
    return product;
}

/* A sum of products in three times a double's precision. */
typedef struct DotProduct {
    double high, middle, low;
} DotProduct;

/* False, with nothing added, if the sum would not be finite. */
static bool dot_product_add(DotProduct *sum, double a, double b)
{
    Split product = exact_product(a, b), high = exact_sum(sum->high, product.high);
    Split errors = exact_sum(sum->middle, product.low), middle = exact_sum(errors.high, high.low);

    if (!isfinite(high.high))
        return false;
    *sum = (DotProduct){high.high, middle.high, sum->low + errors.low + middle.low};
    return true;
}

static double dot_product_round(const DotProduct *sum)
{
    Split upper = exact_sum(sum->middle, sum->high);
    return sum->low + upper.low + upper.high;
}

static bool is_plain_real(Value value)
{
    return is_exact_float(value) || is_bool(value) || (is_exact_int(value) && int_bit_length(value) < 1024);
}

static bool is_float_product(Value a, Value b)
{
    return (is_exact_float(a) || is_exact_float(b)) && is_plain_real(a) && is_plain_real(b);
}

/* The first run of float products is summed precisely, and everything else by the ordinary operators. */
static Value math_sumprod(Vm *vm, Value self, const Arg *arg)
{
    enum { BEFORE_RUN, IN_RUN, AFTER_RUN } stage = BEFORE_RUN;
    Value first = get_iter(vm, arg[0].value), second = get_iter(vm, arg[1].value), total = small_int(0);
    DotProduct run = {0};

    for (;;) {
        Value a = iter_next(vm, first), b = iter_next(vm, second);
        if (!a != !b)
            raise_error(vm, EXC_ValueError, "Inputs are not the same length");
        if (a && stage != AFTER_RUN && is_float_product(a, b) &&
            dot_product_add(&run, real_argument(vm, a), real_argument(vm, b))) {
            stage = IN_RUN;
            continue;
        }
        if (stage == IN_RUN)
            total = binary_op(vm, BINARY_ADD, total, float_new(vm, dot_product_round(&run)));
        if (!a)
            return total;
        if (stage == IN_RUN || !is_exact_int(a) || !is_exact_int(b))
            stage = AFTER_RUN;
        total = binary_op(vm, BINARY_ADD, total, binary_op(vm, BINARY_MULTIPLY, a, b));
    }
}

/* ---- hypot and dist ---- */

enum { STACK_COORDINATES = 16 };

/* For coordinates of which the largest magnitude is near 1. One Newton step on the exact residue corrects the root. */
static double scaled_norm(const double *coordinates, size_t count)
{
    double sum = 0, error = 0;

    for (size_t i = 0; i < count; i++) {
        Split square = exact_product(coordinates[i], coordinates[i]), total = exact_sum(sum, square.high);
        sum = total.high;
        error += total.low + square.low;
    }
    double root = sqrt(sum + error);
    return root + (fma(-root, root, sum) + error) / (2 * root);
}

/* An infinity outranks a NaN. May change the coordinates. */
static double norm(double *coordinates, size_t count)
{
    double largest = 0;
    bool has_nan = false;
    int exponent;

    for (size_t i = 0; i < count; i++) {
        has_nan |= isnan(coordinates[i]);
        if (fabs(coordinates[i]) > largest)
            largest = fabs(coordinates[i]);
    }
    if (has_nan && !isinf(largest))
        return NAN;
    if (isinf(largest) || largest == 0 || count == 1)
        return largest;
    if (largest > 0x1p-300 && largest < 0x1p300)
        return scaled_norm(coordinates, count);
    frexp(largest, &exponent);
    for (size_t i = 0; i < count; i++)
        coordinates[i] = ldexp(coordinates[i], -exponent);
    return ldexp(scaled_norm(coordinates, count), exponent);
}

/* The distance from p to q, or to the origin if q is NULL. */
static Value distance(Vm *vm, const Value *p, const Value *q, size_t count)
{
    double few[STACK_COORDINATES];
    double *differences = count <= STACK_COORDINATES ? few : heap_payload(vm, count * sizeof(double));

    for (size_t i = 0; i < count; i++) {
        differences[i] = real_argument(vm, p[i]);
        if (q)
            differences[i] -= real_argument(vm, q[i]);
    }
    return float_new(vm, norm(differences, count));
}

static Value math_hypot(Vm *vm, Value self, const Arg *arg)
{
    return distance(vm, arg[0].rest->values, NULL, arg[0].rest->count);
}

static Value math_dist(Vm *vm, Value self, const Arg *arg)
{
    const Tuple *p = tuple_from_iterable(vm, arg[0].value), *q = tuple_from_iterable(vm, arg[1].value);

    if (p->len != q->len)
        raise_error(vm, EXC_ValueError, "both points must have the same number of dimensions");
    return distance(vm, p->items, q->items, p->len);
}

const Method math_sum_functions[] = {
    {"dist(p, q, /)", math_dist, "The Euclidean distance between two points, each an iterable of coordinates."},
    {"fsum(seq, /)", math_fsum, "The exact sum of the numbers, rounded once to a float."},
    {"hypot(*coordinates)", math_hypot, "The Euclidean distance of a point from the origin."},
    {"prod(iterable, /, *, start = 1)", math_prod, "start times each of the items."},
    {"sumprod(p, q, /)", math_sumprod, "The sum of the products of corresponding items; precise for floats."},
    {0},
};
