/* Adding, multiplying, dividing and comparing ints. Operands of one or two limbs never reach GMP. */
#include "heap/error.h"
#include "object/int/limbs.h"

#include <math.h>

Value int_exact(Vm *vm, Value number)
{
    if (is_exact_int(number))
        return number;
    INT_VIEW(view, number);
    return int_from_limbs(vm, view.limbs, view.count, view.negative);
}

int int_sign(Value number)
{
    INT_VIEW(view, number);
    return view.negative ? -1 : view.count != 0;
}

int int_order(Value left, Value right)
{
    if (both_small_ints(left, right))
        return (as_small_int(left) > as_small_int(right)) - (as_small_int(left) < as_small_int(right));
    INT_VIEW(a, left);
    INT_VIEW(b, right);
    if (a.negative != b.negative)
        return a.negative ? -1 : 1;
    int order = limbs_order(a.limbs, a.count, b.limbs, b.count);
    return a.negative ? -order : order;
}

Value int_negate(Vm *vm, Value number)
{
    INT_VIEW(view, number);
    return int_from_limbs(vm, view.limbs, view.count, !view.negative);
}

Value int_absolute(Vm *vm, Value number)
{
    return int_sign(number) < 0 ? int_negate(vm, number) : int_exact(vm, number);
}

/* ---- Addition ---- */

static Value add_magnitudes(Vm *vm, const IntView *a, const IntView *b, bool negative)
{
    DoubleLimb short_sum;

    if (a->count < b->count)
        return add_magnitudes(vm, b, a, negative);
    if (a->count <= 2 && !__builtin_add_overflow(view_magnitude(a), view_magnitude(b), &short_sum))
        return int_from_magnitude(vm, short_sum, negative);
    BigInt *sum = int_allocate(vm, a->count + 1);
    sum->limbs[a->count] = mpn_add(sum->limbs, a->limbs, (mp_size_t)a->count, b->limbs, (mp_size_t)b->count);
    return int_finish(sum, a->count + 1, negative);
}

/* |a| - |b|, negated if `negative`. */
static Value subtract_magnitudes(Vm *vm, const IntView *a, const IntView *b, bool negative)
{
    if (a->count <= 2 && b->count <= 2) {
        DoubleLimb x = view_magnitude(a), y = view_magnitude(b);
        return x >= y ? int_from_magnitude(vm, x - y, negative) : int_from_magnitude(vm, y - x, !negative);
    }
    if (limbs_order(a->limbs, a->count, b->limbs, b->count) < 0)
        return subtract_magnitudes(vm, b, a, !negative);
    BigInt *difference = int_allocate(vm, a->count);
    mpn_sub(difference->limbs, a->limbs, (mp_size_t)a->count, b->limbs, (mp_size_t)b->count);
    return int_finish(difference, a->count, negative);
}

Value int_add(Vm *vm, Value left, Value right)
{
    if (both_small_ints(left, right))
        return int_from_int64(vm, as_small_int(left) + as_small_int(right));
    INT_VIEW(a, left);
    INT_VIEW(b, right);
    return (a.negative == b.negative ? add_magnitudes : subtract_magnitudes)(vm, &a, &b, a.negative);
}

Value int_subtract(Vm *vm, Value left, Value right)
{
    if (both_small_ints(left, right))
        return int_from_int64(vm, as_small_int(left) - as_small_int(right));
    INT_VIEW(a, left);
    INT_VIEW(b, right);
    return (a.negative != b.negative ? add_magnitudes : subtract_magnitudes)(vm, &a, &b, a.negative);
}

/* ---- Multiplication ---- */

Value int_multiply(Vm *vm, Value left, Value right)
{
    INT_VIEW(a, left);
    INT_VIEW(b, right);
    bool negative = a.negative != b.negative;

    if (a.count <= 1 && b.count <= 1)
        return int_from_magnitude(vm, (DoubleLimb)a.limbs[0] * b.limbs[0], negative);
    if (!a.count || !b.count)
        return small_int(0);
    if (left == small_int(1) || right == small_int(1))
        return int_exact(vm, left == small_int(1) ? right : left);
    BigInt *product = int_allocate(vm, a.count + b.count);
    limbs_multiply(vm, product->limbs, a.limbs, a.count, b.limbs, b.count);
    return int_finish(product, a.count + b.count, negative);
}

/* ---- Division ---- */

enum { STACK_LIMBS = 512 };

/* Floor division of operands of at most two limbs. Either result pointer may be NULL. */
static void divide_short(Vm *vm, const IntView *a, const IntView *b, Value *quotient, Value *remainder)
{
    DoubleLimb dividend = view_magnitude(a), divisor = view_magnitude(b);
    DoubleLimb whole = a->count <= 1 && b->count == 1 ? a->limbs[0] / b->limbs[0] : dividend / divisor;
    DoubleLimb rest = dividend - whole * divisor;
    bool negative = a->negative != b->negative;

    if (negative && rest) {
        whole++;
        rest = divisor - rest;
    }
    if (quotient)
        *quotient = int_from_magnitude(vm, whole, negative);
    if (remainder)
        *remainder = int_from_magnitude(vm, rest, b->negative);
}

/* The same for any operands. A result that is not wanted is worked out on the C stack if it fits. */
static void divide_long(Vm *vm, const IntView *a, const IntView *b, Value *quotient, Value *remainder)
{
    size_t whole_count = a->count >= b->count ? a->count - b->count + 1 : 1;
    Limb unwanted[STACK_LIMBS];
    BigInt *big_whole = quotient || whole_count > STACK_LIMBS ? int_allocate(vm, whole_count + 1) : NULL;
    BigInt *big_rest = remainder || b->count > STACK_LIMBS ? int_allocate(vm, b->count) : NULL;
    Limb *whole = big_whole ? big_whole->limbs : unwanted, *rest = big_rest ? big_rest->limbs : unwanted;

    if (a->count >= b->count) {
        limbs_divide(vm, whole, rest, a->limbs, a->count, b->limbs, b->count);
    } else {
        memcpy(rest, a->limbs, a->count * sizeof(Limb));
        memset(rest + a->count, 0, (b->count - a->count) * sizeof(Limb));
    }
    bool negative = a->negative != b->negative, rounds_down = negative && limbs_trim(rest, b->count);
    if (quotient) {
        if (rounds_down)
            whole[whole_count] = mpn_add_1(whole, whole, (mp_size_t)whole_count, 1);
        *quotient = int_finish(big_whole, whole_count + 1, negative);
    }
    if (remainder) {
        if (rounds_down)
            mpn_sub_n(rest, b->limbs, rest, (mp_size_t)b->count);
        *remainder = int_finish(big_rest, b->count, b->negative);
    }
}

ALWAYS_INLINE void divide(Vm *vm, Value left, Value right, Value *quotient, Value *remainder)
{
    INT_VIEW(a, left);
    INT_VIEW(b, right);

    if (UNLIKELY(!b.count))
        raise_error(vm, EXC_ZeroDivisionError, "integer %smodulo by zero", quotient ? "division or " : "");
    if (a.count <= 2 && b.count <= 2) {
        divide_short(vm, &a, &b, quotient, remainder);
    } else if (!quotient && b.count == 1) {
        Limb rest = mpn_mod_1(a.limbs, (mp_size_t)a.count, b.limbs[0]);
        *remainder = int_from_magnitude(vm, rest && a.negative != b.negative ? b.limbs[0] - rest : rest, b.negative);
    } else if (!remainder && right == small_int(1)) {
        *quotient = int_exact(vm, left);
    } else {
        divide_long(vm, &a, &b, quotient, remainder);
    }
}

Value int_floor_divide(Vm *vm, Value left, Value right)
{
    Value quotient;
    divide(vm, left, right, &quotient, NULL);
    return quotient;
}

Value int_remainder(Vm *vm, Value left, Value right)
{
    Value remainder;
    divide(vm, left, right, NULL, &remainder);
    return remainder;
}

Value int_divmod(Vm *vm, Value left, Value right, Value *remainder)
{
    Value quotient;
    divide(vm, left, right, &quotient, remainder);
    return quotient;
}

/* |left / right|, correctly rounded, from an integer quotient scaled to 60 or 61 bits. */
static double divide_exactly(Vm *vm, Value left, Value right)
{
    int64_t exponent = (int64_t)int_bit_length(left) - (int64_t)int_bit_length(right) - 60;
    Value remainder;

    if (exponent > 1100 || exponent < -1200)
        return exponent > 0 ? INFINITY : 0.0;
    left = int_absolute(vm, left);
    right = int_absolute(vm, right);
    if (exponent < 0)
        left = int_left_shift(vm, left, small_int(-exponent));
    else
        right = int_left_shift(vm, right, small_int(exponent));
    Value quotient = int_divmod(vm, left, right, &remainder);
    return double_from_parts((uint64_t)as_small_int(quotient), remainder != small_int(0), exponent);
}

Value int_true_divide(Vm *vm, Value left, Value right)
{
    const Limb exact_limit = 1ULL << 53;
    INT_VIEW(a, left);
    INT_VIEW(b, right);
    double result;

    if (!b.count)
        raise_error(vm, EXC_ZeroDivisionError, "division by zero");
    if (a.count <= 1 && b.count == 1 && a.limbs[0] <= exact_limit && b.limbs[0] <= exact_limit)
        result = (double)a.limbs[0] / (double)b.limbs[0];
    else
        result = a.count ? divide_exactly(vm, left, right) : 0.0;
    if (isinf(result))
        raise_error(vm, EXC_OverflowError, "integer division result too large for a float");
    return float_new(vm, a.negative != b.negative ? -result : result);
}
