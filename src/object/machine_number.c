/* IEEE 754 half precision: a sign, five bits of exponent and ten of fraction. */
#include "object/machine_number.h"

#include <math.h>

enum { HALF_SIGN = 0x8000, HALF_INFINITY = 0x7c00, HALF_NAN = 0x7e00, HALF_ONE_STEP = 0x400, HALF_LAST_PLACE = -24 };

double half_to_double(uint16_t bits)
{
    int biased = (bits & HALF_INFINITY) / HALF_ONE_STEP, fraction = bits % HALF_ONE_STEP;
    double magnitude;

    if ((bits & HALF_INFINITY) == HALF_INFINITY)
        magnitude = fraction ? NAN : INFINITY;
    else
        magnitude = ldexp(biased ? fraction + HALF_ONE_STEP : fraction, HALF_LAST_PLACE + MAX(biased - 1, 0));
    return copysign(magnitude, bits & HALF_SIGN ? -1 : 1);
}

uint16_t double_to_half(double number)
{
    int sign = signbit(number) ? HALF_SIGN : 0;
    double magnitude = fabs(number);

    if (!(magnitude < 0x1p16))
        return (uint16_t)(sign | (isnan(number) ? HALF_NAN : HALF_INFINITY));

    /* The leading bit, and any carry from rounding, add themselves to the exponent. */
    int last_place = magnitude < 0x1p-14 ? HALF_LAST_PLACE : ilogb(magnitude) - 10;
    int units = (int)rint(ldexp(magnitude, -last_place));
    return (uint16_t)(sign | ((last_place - HALF_LAST_PLACE) * HALF_ONE_STEP + units));
}
