/* Formatting and reading doubles.
 *
 * Both directions go through plain strings of digits. The C library does the rare exact conversions, and never sees or
 * is trusted for a decimal point, which is the only part of them that depends on the locale. */
#include "base/float_text.h"

#include "base/compiler.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* No double, nor any midpoint between two, has more significant digits than this. */
enum { MAX_DIGITS = 770 };

/* The number 0.text * 10**point. There are no trailing zeros, and zero is no digits with its point at 1. */
typedef struct Digits {
    int count;
    int64_t point;
    char text[MAX_DIGITS + 32];
} Digits;

static bool is_digit(char byte)
{
    return byte >= '0' && byte <= '9';
}

static void trim_zeros(Digits *digits)
{
    while (digits->count && digits->text[digits->count - 1] == '0')
        digits->count--;
    if (!digits->count)
        digits->point = 1;
}

static void shortest_digits(Digits *digits, double value)
{
    ShortDecimal decimal = float_shortest(value);
    char text[40] = {0}, *end = text + 20, *start = end;

    for (uint64_t rest = decimal.digits; rest; rest /= 10)
        *--start = (char)('0' + rest % 10);
    memcpy(digits->text, start, 20);
    digits->count = (int)(end - start);
    digits->point = digits->count ? digits->count + decimal.exponent : 1;
}

/* The first `count` digits, 1 to MAX_DIGITS, of a value that is not zero. */
static void exact_digits(Digits *digits, double value, int count)
{
    const char *at = digits->text;

    snprintf(digits->text, sizeof digits->text, "%.*e", count - 1, fabs(value));
    for (digits->count = 0; *at != 'e'; at++)
        if (is_digit(*at))
            digits->text[digits->count++] = *at;
    digits->point = strtol(at + 1, NULL, 10) + 1;
    trim_zeros(digits);
}

/* Keeps `count` digits, fewer than there are. A tie can only come with none kept, so it rounds down, to even. */
static void round_digits(Digits *digits, int64_t count)
{
    bool up = count >= 0 && digits->text[count] >= '5' && (digits->text[count] > '5' || digits->count > count + 1);

    digits->count = (int)MAX(count, 0);
    if (!up) {
        trim_zeros(digits);
        return;
    }
    while (digits->count && digits->text[digits->count - 1] == '9')
        digits->count--;
    if (digits->count) {
        digits->text[digits->count - 1]++;
    } else {
        digits->text[digits->count++] = '1';
        digits->point++;
    }
}

/* Rounds value to `wanted` significant digits, or places after the point.
 *
 * Rounding the shortest digits gives the same answer, unless they are themselves the tie. Padding them does too, as
 * far as the digits that every double keeps. */
static void rounded_digits(Digits *digits, double value, int64_t wanted, bool after_point)
{
    shortest_digits(digits, value);
    int64_t count = wanted + (after_point ? digits->point : 0);

    if (count >= digits->count) {
        if (value == 0 || (count <= DBL_DIG && isnormal(value)))
            return;
    } else if (count != digits->count - 1 || digits->text[count] != '5') {
        round_digits(digits, count);
        return;
    }
    /* The shortest digits may have been rounded up to a power of ten, and then they misplace the point. */
    if (after_point && digits->count == 1) {
        exact_digits(digits, value, MAX_DIGITS);
        count = wanted + digits->point;
        if (count <= 0)
            round_digits(digits, count);
    }
    if (count > 0)
        exact_digits(digits, value, (int)MIN(count, MAX_DIGITS));
}

/* Writes positions [from, to) of the digits, with zeros for those outside them. */
static char *write_digits(char *out, const Digits *digits, int64_t from, int64_t to)
{
    for (; from < to; from++)
        *out++ = from >= 0 && from < digits->count ? digits->text[from] : '0';
    return out;
}

static char *write_exponent(char *out, int exponent, char letter)
{
    *out++ = letter;
    *out++ = exponent < 0 ? '-' : '+';
    exponent = abs(exponent);
    if (exponent >= 100)
        *out++ = (char)('0' + exponent / 100);
    *out++ = (char)('0' + exponent / 10 % 10);
    *out++ = (char)('0' + exponent % 10);
    return out;
}

typedef struct Layout {
    bool scientific;
    int64_t places; /* after the point */
} Layout;

static Layout lay_out(Digits *digits, double value, char style, int64_t precision, unsigned flags)
{
    if (style == 'e' || style == 'f') {
        rounded_digits(digits, value, precision + (style == 'e'), style == 'f');
        return (Layout){style == 'e', precision};
    }

    int64_t widest_plain = 16, shown = 0;
    if (style == 'g') {
        precision = MAX(precision, 1);
        rounded_digits(digits, value, precision, false);
        widest_plain = precision - (flags & FLOAT_ADD_DOT_ZERO ? 1 : 0);
        shown = flags & FLOAT_ALTERNATE ? precision : 0;
    } else {
        shortest_digits(digits, value);
    }
    bool scientific = digits->point <= -4 || digits->point > widest_plain;
    int64_t places = MAX(shown, digits->count) - (scientific ? 1 : digits->point);
    return (Layout){scientific, MAX(places, 0)};
}

static char *write_finite(char *out, double value, char style, int precision, unsigned flags)
{
    Digits digits;
    Layout layout = lay_out(&digits, value, (char)(style | 0x20), precision, flags);
    int64_t point = layout.scientific ? 1 : digits.point;

    if (signbit(value) && (digits.count || !(flags & FLOAT_NO_NEGATIVE_ZERO)))
        *out++ = '-';
    else if (flags & FLOAT_SIGN)
        *out++ = '+';
    if (!layout.places && !layout.scientific && (flags & FLOAT_ADD_DOT_ZERO))
        layout.places = 1;

    out = write_digits(out, &digits, point > 0 ? 0 : -1, MAX(point, 0));
    if (layout.places || (flags & FLOAT_ALTERNATE))
        *out++ = '.';
    out = write_digits(out, &digits, point, point + layout.places);
    return layout.scientific ? write_exponent(out, (int)digits.point - 1, style < 'a' ? 'E' : 'e') : out;
}

size_t float_format(char *out, double value, char style, int precision, unsigned flags)
{
    char *end = out;

    if (isfinite(value)) {
        end = write_finite(out, value, style, precision, flags);
    } else {
        if (value < 0 || (flags & FLOAT_SIGN))
            *end++ = value < 0 ? '-' : '+';
        end = stpcpy(end, isnan(value) ? (style < 'a' ? "NAN" : "nan") : (style < 'a' ? "INF" : "inf"));
    }
    *end = '\0';
    return (size_t)(end - out);
}

static double digits_to_double(Digits *digits)
{
    static const double exact_powers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
                                          1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    int64_t exponent = digits->point - digits->count;

    /* One operation on two exact operands is rounded correctly. */
    if (digits->count <= DBL_DIG && llabs(exponent) < (int64_t)COUNT_OF(exact_powers)) {
        int64_t whole = 0;
        for (int i = 0; i < digits->count; i++)
            whole = whole * 10 + (digits->text[i] - '0');
        return exponent < 0 ? (double)whole / exact_powers[-exponent] : (double)whole * exact_powers[exponent];
    }
    snprintf(digits->text + digits->count, sizeof digits->text - (size_t)digits->count, "e%lld", (long long)exponent);
    return strtod(digits->text, NULL);
}

double float_round_decimal(double value, int places)
{
    Digits digits;

    if (!isfinite(value))
        return value;
    rounded_digits(&digits, value, places, true);
    return copysign(digits_to_double(&digits), value);
}

/* Reads digits around an optional point. Gives NULL if there is no digit. */
static const char *scan_significand(Digits *digits, const char *at, const char *end)
{
    bool past_point = false, any = false;

    digits->count = 0;
    digits->point = 0;
    for (; at < end && (is_digit(*at) || (*at == '.' && !past_point)); at++) {
        if (*at == '.') {
            past_point = true;
            continue;
        }
        any = true;
        if (*at == '0' && !digits->count) {
            digits->point -= past_point;
            continue;
        }
        digits->point += !past_point;
        if (digits->count < MAX_DIGITS)
            digits->text[digits->count++] = *at;
        else if (*at != '0')
            digits->text[MAX_DIGITS - 1] = '1'; /* All that matters of the rest is that it isn't zero. */
    }
    return any ? at : NULL;
}

static const char *scan_exponent(Digits *digits, const char *start, const char *end)
{
    const char *at = start;
    int64_t exponent = 0;

    if (at == end || (*at++ | 0x20) != 'e')
        return start;
    bool negative = at < end && *at == '-';
    at += at < end && (*at == '-' || *at == '+');
    if (at == end || !is_digit(*at))
        return start;
    for (; at < end && is_digit(*at); at++)
        if (exponent < INT64_MAX / 100)
            exponent = exponent * 10 + (*at - '0');
    digits->point += negative ? -exponent : exponent;
    return at;
}

static bool starts_with_word(const char *at, const char *end, const char *word)
{
    for (; *word; word++, at++)
        if (at == end || (*at | 0x20) != *word)
            return false;
    return true;
}

size_t float_scan(const char *text, size_t size, double *value)
{
    const char *end = text + size, *start = text + (size && (*text == '-' || *text == '+'));
    Digits digits;
    const char *at = scan_significand(&digits, start, end);

    if (at) {
        at = scan_exponent(&digits, at, end);
        trim_zeros(&digits);
        *value = digits_to_double(&digits);
    } else if (starts_with_word(start, end, "inf")) {
        at = start + (starts_with_word(start, end, "infinity") ? 8 : 3);
        *value = INFINITY;
    } else if (starts_with_word(start, end, "nan")) {
        at = start + 3;
        *value = NAN;
    } else {
        return 0;
    }
    if (*text == '-')
        *value = -*value;
    return (size_t)(at - text);
}
