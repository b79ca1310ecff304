/* The inside of an int: a sign and an array of limbs, least significant first. */
#pragma once

#include "object/arithmetic.h"

#include <gmp.h>

typedef uint64_t Limb;
typedef unsigned __int128 DoubleLimb;

_Static_assert(__builtin_types_compatible_p(Limb, mp_limb_t), "GMP must use 64-bit limbs");

enum {
    LIMB_BITS = 64,

    /* GMP can't be interrupted, and aborts when it is out of memory. Operands of up to this many limbs keep one of its
     * multiplications or divisions to a fraction of a second and a few megabytes; larger work is split. */
    LIMBS_PER_CALL = 1 << 17,
    LIMBS_ON_STACK = 256,
    GMP_LIMBS_PER_LIMB = 10, /* of working memory: up to 6.3 were measured, and twice that for an inverse */
};

/* Any int, seen as limbs. It may point into itself, so it is never copied. */
typedef struct IntView {
    const Limb *limbs;
    size_t count; /* 0 for zero, whose limbs[0] can still be read */
    bool negative;
    Limb single;
} IntView;

ALWAYS_INLINE void int_view(IntView *view, Value number)
{
    if (is_object(number) && LIKELY(((const BigInt *)number)->signed_count)) {
        const BigInt *big = (const BigInt *)number;
        view->limbs = big->limbs;
        view->negative = big->signed_count < 0;
        view->count = (size_t)(view->negative ? -big->signed_count : big->signed_count);
        return;
    }
    int64_t small = is_small_int(number) ? as_small_int(number) : number == TRUE;
    view->single = (Limb)(small < 0 ? -small : small);
    view->limbs = &view->single;
    view->negative = small < 0;
    view->count = small != 0;
}

#define INT_VIEW(name, number) \
    IntView name;              \
    int_view(&name, number)

/* Room for a result, which int_finish completes. */
ALWAYS_INLINE BigInt *int_allocate(Vm *vm, size_t count)
{
    return heap_object(vm, KIND_INT, sizeof(BigInt) + count * sizeof(Limb));
}

ALWAYS_INLINE bool magnitude_fits_small_int(Limb magnitude, bool negative)
{
    return magnitude <= (Limb)SMALL_INT_MAX + negative;
}

ALWAYS_INLINE size_t limbs_trim(const Limb *limbs, size_t count)
{
    while (count && !limbs[count - 1])
        count--;
    return count;
}

/* The int whose magnitude is the first `count` limbs of `big`. */
ALWAYS_INLINE Value int_finish(BigInt *big, size_t count, bool negative)
{
    count = limbs_trim(big->limbs, count);
    if (count == 0)
        return small_int(0);
    if (count == 1 && magnitude_fits_small_int(big->limbs[0], negative))
        return small_int(negative ? -(int64_t)big->limbs[0] : (int64_t)big->limbs[0]);
    big->signed_count = negative ? -(ptrdiff_t)count : (ptrdiff_t)count;
    return to_value(big);
}

ALWAYS_INLINE Value int_from_magnitude(Vm *vm, DoubleLimb magnitude, bool negative)
{
    Limb low = (Limb)magnitude, high = (Limb)(magnitude >> LIMB_BITS);

    if (!high && magnitude_fits_small_int(low, negative))
        return small_int(negative ? -(int64_t)low : (int64_t)low);
    BigInt *big = int_allocate(vm, 2);
    ptrdiff_t count = high ? 2 : 1;
    big->limbs[0] = low;
    big->limbs[1] = high;
    big->signed_count = negative ? -count : count;
    return to_value(big);
}

/* The view has at most two limbs. */
ALWAYS_INLINE DoubleLimb view_magnitude(const IntView *view)
{
    return view->count == 2 ? (DoubleLimb)view->limbs[1] << LIMB_BITS | view->limbs[0] : view->limbs[0];
}

ALWAYS_INLINE size_t view_bit_length(const IntView *view)
{
    return view->count ? view->count * LIMB_BITS - (size_t)__builtin_clzll(view->limbs[view->count - 1]) : 0;
}

/* Neither has leading zeroes. */
ALWAYS_INLINE int limbs_order(const Limb *left, size_t left_count, const Limb *right, size_t right_count)
{
    if (left_count != right_count)
        return left_count < right_count ? -1 : 1;
    return mpn_cmp(left, right, (mp_size_t)left_count);
}

Value int_from_limbs(Vm *vm, const Limb *limbs, size_t count, bool negative);

/* Zeroed working memory. */
Limb *limbs_new(Vm *vm, size_t count);

/* Call this before GMP works on operands of up to `count` limbs: it raises MemoryError where GMP would abort. */
void limbs_require_memory(Vm *vm, size_t count);

/* The same for the mpn functions, which keep what little a small operand needs on the C stack. */
ALWAYS_INLINE void limbs_require_memory_if_large(Vm *vm, size_t count)
{
    if (UNLIKELY(count >= LIMBS_ON_STACK))
        limbs_require_memory(vm, count);
}

/* Writes left_count + right_count limbs, which overlap neither operand. Neither count is zero. */
void limbs_multiply(Vm *vm, Limb *product, const Limb *left, size_t left_count, const Limb *right, size_t right_count);

/* Writes count - divisor_count + 1 limbs of quotient and divisor_count of remainder. The divisor has no leading zero
 * and is no longer than the dividend. */
void limbs_divide(Vm *vm, Limb *quotient, Limb *remainder, const Limb *dividend, size_t count, const Limb *divisor,
                  size_t divisor_count);
