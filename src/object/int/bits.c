/* Shifts and bitwise operations. Ints are stored as sign and magnitude, but behave as endless two's complement. */
#include "heap/error.h"
#include "object/int/limbs.h"

size_t int_bit_length(Value number)
{
    INT_VIEW(view, number);
    return view_bit_length(&view);
}

uint64_t int_low_bits(Value number)
{
    INT_VIEW(view, number);
    return view.negative ? -view.limbs[0] : view.limbs[0];
}

Value int_invert(Vm *vm, Value number)
{
    return int_subtract(vm, small_int(-1), number);
}

/* SIZE_MAX stands for any larger count. */
static size_t shift_count(Vm *vm, Value count)
{
    INT_VIEW(view, count);
    if (view.negative)
        raise_error(vm, EXC_ValueError, "negative shift count");
    return view.count > 1 ? SIZE_MAX : view.limbs[0];
}

Value int_left_shift(Vm *vm, Value number, Value count)
{
    size_t shift = shift_count(vm, count), skipped = shift / LIMB_BITS;
    unsigned bits = shift % LIMB_BITS;
    INT_VIEW(view, number);

    if (!view.count)
        return small_int(0);
    if (view.count == 1 && shift <= LIMB_BITS)
        return int_from_magnitude(vm, (DoubleLimb)view.limbs[0] << shift, view.negative);
    if (shift == SIZE_MAX)
        raise_error(vm, EXC_OverflowError, "too many digits in integer");
    size_t total = skipped + view.count + 1;
    BigInt *result = int_allocate(vm, total);
    if (bits)
        result->limbs[total - 1] = mpn_lshift(result->limbs + skipped, view.limbs, (mp_size_t)view.count, bits);
    else
        memcpy(result->limbs + skipped, view.limbs, view.count * sizeof(Limb));
    return int_finish(result, total, view.negative);
}

Value int_right_shift(Vm *vm, Value number, Value count)
{
    size_t shift = shift_count(vm, count), skipped = shift / LIMB_BITS;
    unsigned bits = shift % LIMB_BITS;
    INT_VIEW(view, number);

    if (skipped >= view.count)
        return small_int(view.negative ? -1 : 0);
    size_t kept = view.count - skipped;
    bool rounds_down = view.negative && mpn_scan1(view.limbs, 0) < shift;
    if (kept <= 2 && !rounds_down) {
        DoubleLimb high = kept == 2 ? view.limbs[skipped + 1] : 0;
        return int_from_magnitude(vm, (high << LIMB_BITS | view.limbs[skipped]) >> bits, view.negative);
    }
    BigInt *result = int_allocate(vm, kept + 1);
    if (bits)
        mpn_rshift(result->limbs, view.limbs + skipped, (mp_size_t)kept, bits);
    else
        memcpy(result->limbs, view.limbs + skipped, kept * sizeof(Limb));
    if (rounds_down)
        result->limbs[kept] = mpn_add_1(result->limbs, result->limbs, (mp_size_t)kept, 1);
    return int_finish(result, kept + 1, view.negative);
}

/* One limb of a negation, from the least significant up. *carry starts out true. */
ALWAYS_INLINE Limb negate_limb(Limb limb, bool *carry)
{
    Limb negated = ~limb + *carry;
    *carry = *carry && !limb;
    return negated;
}

ALWAYS_INLINE Limb twos_complement_limb(const IntView *view, size_t index, bool *carry)
{
    Limb limb = index < view->count ? view->limbs[index] : 0;
    return view->negative ? negate_limb(limb, carry) : limb;
}

ALWAYS_INLINE Limb combine(BinaryOp op, Limb left, Limb right)
{
    return op == BINARY_AND ? left & right : op == BINARY_OR ? left | right : left ^ right;
}

ALWAYS_INLINE Value bitwise(Vm *vm, BinaryOp op, Value left, Value right)
{
    if (both_small_ints(left, right))
        return VALUE_FROM_BITS(combine(op, value_bits(left), value_bits(right)) | 1);
    INT_VIEW(a, left);
    INT_VIEW(b, right);
    bool negative = combine(op, a.negative, b.negative), a_carry = true, b_carry = true, carry = true;
    size_t count = MAX(a.count, b.count) + negative;

    /* A mask that is not negative bounds the result. */
    if (op == BINARY_AND && !a.negative)
        count = MIN(count, a.count);
    if (op == BINARY_AND && !b.negative)
        count = MIN(count, b.count);
    if (count <= 1 && !negative) {
        Limb low = combine(op, twos_complement_limb(&a, 0, &a_carry), twos_complement_limb(&b, 0, &b_carry));
        return int_from_magnitude(vm, low, false);
    }
    BigInt *result = int_allocate(vm, count);
    for (size_t i = 0; i < count; i++) {
        Limb limb = combine(op, twos_complement_limb(&a, i, &a_carry), twos_complement_limb(&b, i, &b_carry));
        result->limbs[i] = negative ? negate_limb(limb, &carry) : limb;
    }
    return int_finish(result, count, negative);
}

Value int_and(Vm *vm, Value left, Value right)
{
    return bitwise(vm, BINARY_AND, left, right);
}

Value int_or(Vm *vm, Value left, Value right)
{
    return bitwise(vm, BINARY_OR, left, right);
}

Value int_xor(Vm *vm, Value left, Value right)
{
    return bitwise(vm, BINARY_XOR, left, right);
}
