/* Between ints and C's words, doubles and bytes; and the hash that equal numbers of all types share. */
#include "heap/error.h"
#include "object/int/limbs.h"

#include <float.h>
#include <math.h>

/* ---- Words ---- */

Value int_from_int64(Vm *vm, int64_t number)
{
    if (LIKELY(fits_small_int(number)))
        return small_int(number);
    return int_from_magnitude(vm, number < 0 ? -(Limb)number : (Limb)number, number < 0);
}

Value int_from_uint64(Vm *vm, uint64_t number)
{
    return int_from_magnitude(vm, number, false);
}

bool int_to_int64(Value number, int64_t *result)
{
    if (LIKELY(is_small_int(number))) {
        *result = as_small_int(number);
        return true;
    }
    INT_VIEW(view, number);
    *result = (int64_t)(view.negative ? -view.limbs[0] : view.limbs[0]);
    return view.count <= 1 && view.limbs[0] <= (Limb)INT64_MAX + view.negative;
}

bool int_to_uint64(Value number, uint64_t *result)
{
    INT_VIEW(view, number);
    *result = view.limbs[0];
    return view.count <= 1 && !view.negative;
}

/* ---- Doubles ---- */

double double_from_parts(uint64_t mantissa, bool inexact, int64_t exponent)
{
    if (!mantissa)
        return 0.0;
    int zeroes = __builtin_clzll(mantissa);
    int64_t magnitude = exponent + LIMB_BITS - zeroes; /* as frexp's exponent */
    int64_t precision = MIN(DBL_MANT_DIG, DBL_MANT_DIG + magnitude - DBL_MIN_EXP);

    if (magnitude > DBL_MAX_EXP)
        return INFINITY;
    if (precision < 0)
        return 0.0;
    DoubleLimb split = (DoubleLimb)(mantissa << zeroes) << precision;
    Limb kept = (Limb)(split >> LIMB_BITS), dropped = (Limb)split, half = 1ULL << 63;
    kept += dropped > half || (dropped == half && (inexact || (kept & 1)));
    return ldexp((double)kept, (int)(magnitude - precision));
}

/* The leading 64 bits of a number that is not zero, and whether any that follow are set. */
static Limb leading_bits(const IntView *view, bool *inexact)
{
    size_t last = view->count - 1;
    DoubleLimb top = (DoubleLimb)view->limbs[last] << LIMB_BITS | (last ? view->limbs[last - 1] : 0);

    top <<= __builtin_clzll(view->limbs[last]);
    *inexact = (Limb)top || (last > 1 && limbs_trim(view->limbs, last - 1));
    return (Limb)(top >> LIMB_BITS);
}

double int_frexp(Value number, int64_t *exponent)
{
    INT_VIEW(view, number);
    bool inexact;

    *exponent = (int64_t)view_bit_length(&view);
    if (!view.count)
        return 0.0;
    Limb leading = leading_bits(&view, &inexact);
    double fraction = double_from_parts(leading, inexact, -LIMB_BITS);
    if (fraction == 1.0) {
        fraction = 0.5;
        ++*exponent;
    }
    return view.negative ? -fraction : fraction;
}

double int_to_double(Vm *vm, Value number)
{
    int64_t word, exponent;

    if (LIKELY(int_to_int64(number, &word)))
        return (double)word;
    double fraction = int_frexp(number, &exponent);
    if (exponent > DBL_MAX_EXP)
        raise_error(vm, EXC_OverflowError, "int too large to convert to float");
    return ldexp(fraction, (int)exponent);
}

Value int_from_double(Vm *vm, double number)
{
    int exponent;

    if (LIKELY(fabs(number) < 0x1p62))
        return small_int((int64_t)number);
    if (isnan(number))
        raise_error(vm, EXC_ValueError, "cannot convert float NaN to integer");
    if (isinf(number))
        raise_error(vm, EXC_OverflowError, "cannot convert float infinity to integer");
    int64_t mantissa = (int64_t)(frexp(number, &exponent) * 0x1p53);
    return int_left_shift(vm, small_int(mantissa), small_int(exponent - DBL_MANT_DIG));
}

int int_order_double(Value left, double right)
{
    INT_VIEW(view, left);
    int sign = view.negative ? -1 : view.count != 0, right_sign = (right > 0) - (right < 0), exponent;
    bool inexact;

    if (sign != right_sign || !sign)
        return (sign > right_sign) - (sign < right_sign);
    if (isinf(right))
        return -sign;
    Limb right_bits = (Limb)(frexp(fabs(right), &exponent) * 0x1p64), left_bits = leading_bits(&view, &inexact);
    int64_t length = (int64_t)view_bit_length(&view);
    if (length != exponent)
        return length > exponent ? sign : -sign;
    if (left_bits != right_bits)
        return left_bits > right_bits ? sign : -sign;
    return inexact ? sign : 0;
}

/* ---- Bytes ---- */

Value int_from_bytes(Vm *vm, const uint8_t *bytes, size_t size, bool little_endian, bool is_signed)
{
    size_t count = (size + sizeof(Limb) - 1) / sizeof(Limb);
    bool negative = is_signed && size && bytes[little_endian ? size - 1 : 0] >= 0x80;
    BigInt *big = count > 1 ? int_allocate(vm, count) : NULL;
    Limb single = 0, *limbs = big ? big->limbs : &single;

    for (size_t i = 0; i < size; i++)
        limbs[i / sizeof(Limb)] |= (Limb)bytes[little_endian ? i : size - 1 - i] << i % sizeof(Limb) * 8;
    if (negative) {
        if (size % sizeof(Limb))
            limbs[count - 1] |= ~0ULL << size % sizeof(Limb) * 8;
        mpn_neg(limbs, limbs, (mp_size_t)count);
    }
    return big ? int_finish(big, count, negative) : int_from_magnitude(vm, single, negative);
}

/* The fewest bits that hold the number, with a sign bit if asked for. Zero needs none. */
static size_t bits_needed(const IntView *view, bool is_signed)
{
    size_t length = view_bit_length(view);
    bool is_lowest = view->negative && mpn_scan1(view->limbs, 0) == length - 1;
    return length + (is_signed && length && !is_lowest);
}

bool int_to_bytes(Value number, uint8_t *bytes, size_t size, bool little_endian, bool is_signed)
{
    INT_VIEW(view, number);
    unsigned carry = view.negative, flip = view.negative ? 0xff : 0;

    if ((view.negative && !is_signed) || (bits_needed(&view, is_signed) + 7) / 8 > size)
        return false;
    for (size_t i = 0; i < size; i++) {
        Limb limb = i / sizeof(Limb) < view.count ? view.limbs[i / sizeof(Limb)] : 0;
        carry += (uint8_t)(limb >> i % sizeof(Limb) * 8) ^ flip;
        bytes[little_endian ? i : size - 1 - i] = (uint8_t)carry;
        carry >>= 8;
    }
    return true;
}

/* ---- Hashes: the number modulo a Mersenne prime, in which doubling is a rotation ---- */

enum { HASH_BITS = 61, HASH_OF_INFINITY = 314159 };

static const Limb hash_modulus = (1ULL << HASH_BITS) - 1;

static Hash signed_hash(Limb residue, bool negative)
{
    Hash hash = negative ? -(Hash)residue : (Hash)residue;
    return hash == -1 ? -2 : hash;
}

Hash int_hash(Value number)
{
    INT_VIEW(view, number);

    if (LIKELY(view.count <= 1 && view.limbs[0] < hash_modulus))
        return signed_hash(view.limbs[0], view.negative);
    return signed_hash(mpn_mod_1(view.limbs, (mp_size_t)view.count, hash_modulus), view.negative);
}

Hash double_hash(double number)
{
    uint64_t bits;

    if (isinf(number))
        return signed_hash(HASH_OF_INFINITY, number < 0);
    memcpy(&bits, &number, sizeof bits);
    int biased = (int)(bits >> 52 & 0x7ff), exponent = MAX(biased, 1) - 1075;
    Limb mantissa = (bits & ((1ULL << 52) - 1)) | (Limb)(biased != 0) << 52;
    int rotation = (exponent % HASH_BITS + HASH_BITS) % HASH_BITS;
    return signed_hash((mantissa << rotation & hash_modulus) | mantissa >> (HASH_BITS - rotation), number < 0);
}
