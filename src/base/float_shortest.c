/* The shortest decimal for a double, by Raffaello Giulietti's Schubfach method.
 *
 * The reals that round to a double form an interval. Scaled by the right power of ten, that interval holds at least one
 * integer and at most one multiple of ten, so the answer is among four candidates. The scaled bounds are kept in
 * quarters and rounded to odd, which is exact enough to compare them with integers. */
#include "base/float_text.h"

#include <string.h>

typedef struct WidePower {
    uint64_t high, low;
} WidePower;

#include "base/powers_of_ten.inc"

enum { FRACTION_BITS = 52, EXPONENT_BIAS = 1075 };

/* floor(log10(2**exponent)), or of three quarters of that power. */
static int log10_of_power_of_two(int exponent, bool three_quarters)
{
    return (exponent * 1262611 - (three_quarters ? 524031 : 0)) >> 22;
}

static int log2_of_power_of_ten(int exponent)
{
    return exponent * 1741647 >> 19;
}

/* The top 64 bits of the product, made odd if any were lost. */
static uint64_t scale(WidePower power, uint64_t number)
{
    unsigned __int128 product = (unsigned __int128)power.high * number + ((unsigned __int128)power.low * number >> 64);
    return (uint64_t)(product >> 64) | ((uint64_t)product > 1);
}

/* For significand * 2**exponent. The interval is lopsided where the double below has a smaller exponent. */
static ShortDecimal choose_decimal(uint64_t significand, int exponent, bool lopsided)
{
    int decimal_exponent = log10_of_power_of_two(exponent, lopsided);
    int shift = exponent + log2_of_power_of_ten(-decimal_exponent) + 1;
    WidePower power = powers_of_ten[-decimal_exponent - LEAST_POWER_OF_TEN];
    uint64_t excludes_ends = significand & 1;
    uint64_t low = scale(power, (4 * significand - 2 + lopsided) << shift) + excludes_ends;
    uint64_t middle = scale(power, 4 * significand << shift);
    uint64_t high = scale(power, (4 * significand + 2) << shift) - excludes_ends;

    uint64_t units = middle / 4, tens = units / 10;
    bool below_fits = low <= 40 * tens, above_fits = 40 * (tens + 1) <= high;
    if (tens && below_fits != above_fits)
        return (ShortDecimal){tens + above_fits, decimal_exponent + 1};

    below_fits = low <= 4 * units;
    above_fits = 4 * (units + 1) <= high;
    if (below_fits != above_fits)
        return (ShortDecimal){units + above_fits, decimal_exponent};
    return (ShortDecimal){units + (middle + (units & 1) > 4 * units + 2), decimal_exponent};
}

ShortDecimal float_shortest(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    uint64_t fraction = bits & ((1ULL << FRACTION_BITS) - 1);
    int biased = (int)(bits >> FRACTION_BITS & 0x7FF);

    if (!biased && !fraction)
        return (ShortDecimal){0, 0};
    ShortDecimal decimal =
        biased ? choose_decimal(fraction | 1ULL << FRACTION_BITS, biased - EXPONENT_BIAS, !fraction && biased > 1)
               : choose_decimal(fraction, 1 - EXPONENT_BIAS, false);
    for (; decimal.digits % 10000 == 0; decimal.exponent += 4)
        decimal.digits /= 10000;
    for (; decimal.digits % 10 == 0; decimal.exponent++)
        decimal.digits /= 10;
    return decimal;
}
