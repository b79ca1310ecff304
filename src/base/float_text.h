/* Doubles to text and back, exactly rounded and whatever the locale. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The number digits * 10**exponent. */
typedef struct ShortDecimal {
    uint64_t digits; /* At most 17 of them, with no trailing zero. */
    int exponent;
} ShortDecimal;

/* The shortest decimal that reads back as |value|, and the nearest of those. value is finite; zero gives {0, 0}. */
ShortDecimal float_shortest(double value);

enum {
    FLOAT_SIGN = 1,             /* Write '+' before a number that isn't negative. */
    FLOAT_ADD_DOT_ZERO = 2,     /* "1.0" for what would look like an int; 'g' takes an exponent one digit sooner. */
    FLOAT_ALTERNATE = 4,        /* '#': always write the point, and keep the trailing zeros of 'g'. */
    FLOAT_NO_NEGATIVE_ZERO = 8, /* 'z': drop the sign of what rounds to zero. */
};

/* Enough for style 'r', with its NUL. */
enum { FLOAT_REPR_SIZE = 32 };

/* Enough for any style at this precision, with its NUL. */
static inline size_t float_format_size(int precision)
{
    return (size_t)precision + 330;
}

/* Writes value and a NUL to out, and returns the length. style is 'r' (as repr, which ignores precision and also wants
 * FLOAT_ADD_DOT_ZERO) or one of "eEfFgG"; capitals give "E", "INF" and "NAN". precision is not negative. */
size_t float_format(char *out, double value, char style, int precision, unsigned flags);

/* Reads the longest prefix of text that is a decimal float, "inf", "infinity" or "nan" in any case, after an optional
 * sign, and returns its size: 0 if there is none. No spaces, underscores or hexadecimal; text needs no NUL. A number
 * that is too large reads as an infinity. */
size_t float_scan(const char *text, size_t size, double *value);

/* value rounded half-even to `places` decimal places, which may be negative. An infinity means that it overflowed. */
double float_round_decimal(double value, int places);
