/* Float printing and reading, against known hard cases and against the C library on many others. */
#include "base/float_text.h"

#include "check.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static const char *formatted(double value, char style, int precision, unsigned flags)
{
    static char text[1024];
    size_t length = float_format(text, value, style, precision, flags);

    assert_int_equal(length, strlen(text));
    return text;
}

static const char *repr(double value)
{
    return formatted(value, 'r', 0, FLOAT_ADD_DOT_ZERO);
}

static double random_double(uint64_t *seed)
{
    uint64_t bits = next_random(seed);
    double value;

    memcpy(&value, &bits, sizeof value);
    return isfinite(value) && bits % 2 ? value : (double)(bits % 2000001) / 1000 - 1000;
}

static void repr_of_hard_cases(void **state)
{
    assert_string_equal(repr(0.1 + 0.2), "0.30000000000000004");
    assert_string_equal(repr(-0.0), "-0.0");
    assert_string_equal(repr(1e15), "1000000000000000.0");
    assert_string_equal(repr(1e16), "1e+16");
    assert_string_equal(repr(1e23), "1e+23");
    assert_string_equal(repr(0.0001), "0.0001");
    assert_string_equal(repr(0.00001), "1e-05");
    assert_string_equal(repr(5e-324), "5e-324");
    assert_string_equal(repr(DBL_MAX), "1.7976931348623157e+308");
    assert_string_equal(repr(-INFINITY), "-inf");
    assert_string_equal(repr(-NAN), "nan");
}

static void repr_reads_back_and_one_digit_fewer_does_not(void **state)
{
    uint64_t seed = 1;

    for (int i = 0; i < 20000; i++) {
        double value = random_double(&seed);
        char shorter[40];
        int digits = snprintf(shorter, sizeof shorter, "%llu", (unsigned long long)float_shortest(value).digits);

        assert_true(strtod(repr(value), NULL) == value);
        if (digits > 1) {
            snprintf(shorter, sizeof shorter, "%.*e", digits - 2, value);
            assert_true(strtod(shorter, NULL) != value);
        }
    }
}

static void styles_agree_with_printf(void **state)
{
    uint64_t seed = 2;
    char expected[1024];

    for (int i = 0; i < 20000; i++) {
        double value = random_double(&seed);
        int precision = (int)(next_random(&seed) % (i % 2 ? 4 : 25));

        snprintf(expected, sizeof expected, "%.*e", precision, value);
        assert_string_equal(formatted(value, 'e', precision, 0), expected);
        snprintf(expected, sizeof expected, "%+.*f", precision, value);
        assert_string_equal(formatted(value, 'f', precision, FLOAT_SIGN), expected);
        snprintf(expected, sizeof expected, "%.*G", precision, value);
        assert_string_equal(formatted(value, 'G', precision, 0), expected);
    }
}

static void flags_change_the_form(void **state)
{
    assert_string_equal(formatted(1, 'g', 4, FLOAT_ALTERNATE), "1.000");
    assert_string_equal(formatted(3, 'f', 0, FLOAT_ALTERNATE), "3.");
    assert_string_equal(formatted(-0.001, 'f', 2, FLOAT_NO_NEGATIVE_ZERO), "0.00");
    assert_string_equal(formatted(123, 'g', 3, FLOAT_ADD_DOT_ZERO), "1.23e+02");
}

static void rounding_is_of_the_exact_value(void **state)
{
    assert_true(float_round_decimal(2.675, 2) == 2.67);
    assert_true(float_round_decimal(0.05, 1) == 0.1);
    assert_true(float_round_decimal(2.5, 0) == 2);
    assert_true(float_round_decimal(250, -2) == 200);
    assert_true(isinf(float_round_decimal(DBL_MAX, -308)));
}

static void scanning_takes_the_longest_number(void **state)
{
    double value;

    assert_int_equal(float_scan("-1.5e3x", 7, &value), 6);
    assert_true(value == -1500);
    assert_int_equal(float_scan("12e+", 4, &value), 2);
    assert_int_equal(float_scan("1234", 2, &value), 2);
    assert_true(value == 12);
    assert_int_equal(float_scan("INFINITE", 8, &value), 3);
    assert_int_equal(float_scan("0x10", 4, &value), 1);
    assert_int_equal(float_scan("-.", 2, &value), 0);
    float_scan("1e99999999999999999999", 22, &value);
    assert_true(isinf(value));
}

static void a_distant_digit_breaks_a_tie(void **state)
{
    char text[2000];
    double value;

    memset(text, '0', sizeof text);
    memcpy(text, "9007199254740993.", 17);
    float_scan(text, sizeof text, &value);
    assert_true(value == 9007199254740992.0);
    text[sizeof text - 1] = '1';
    float_scan(text, sizeof text, &value);
    assert_true(value == 9007199254740994.0);
}

TESTS(TEST(repr_of_hard_cases), TEST(repr_reads_back_and_one_digit_fewer_does_not), TEST(styles_agree_with_printf),
      TEST(flags_change_the_form), TEST(rounding_is_of_the_exact_value), TEST(scanning_takes_the_longest_number),
      TEST(a_distant_digit_breaks_a_tie))
