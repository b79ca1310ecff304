/* Between floats and their decimal and hexadecimal text. */
#include "base/float_text.h"
#include "object/arithmetic.h"
#include "object/number_text.h"
#include "object/object.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

Str *float_to_str(Vm *vm, double number)
{
    char text[FLOAT_REPR_SIZE];
    return str_from_utf8(vm, text, float_format(text, number, 'r', 0, FLOAT_ADD_DOT_ZERO));
}

Value float_parse(Vm *vm, const char *text, size_t size)
{
    Span plain = numeric_text_without_underscores(vm, numeric_text_trim(text, size));
    double number;

    return plain.size && float_scan(plain.data, plain.size, &number) == plain.size ? float_new(vm, number) : EMPTY;
}

Value float_from_text_object(Vm *vm, Value value)
{
    Span text = numeric_text(vm, value);

    if (!text.data)
        return EMPTY;
    Value number = float_parse(vm, text.data, text.size);
    if (!number)
        raise_error(vm, EXC_ValueError, "could not convert string to float: %R", value);
    return number;
}

Str *double_to_hex(Vm *vm, double number)
{
    const char *sign = signbit(number) ? "-" : "";
    char text[32];
    uint64_t bits;

    if (!isfinite(number))
        return float_to_str(vm, number);
    if (number == 0)
        return str_format(vm, "%s0x0.0p+0", sign);
    memcpy(&bits, &number, sizeof bits);
    int biased = (int)(bits >> 52 & 0x7ff);
    snprintf(text, sizeof text, "%s0x%d.%013" PRIx64 "p%+d", sign, biased != 0, bits << 12 >> 12,
             MAX(biased, 1) - 1023);
    return str_from_text(vm, text);
}

/* Reads a hexadecimal float, keeping its leading bits and a note of whether any later one is set. */
typedef struct HexReader {
    const char *at, *end;
    uint64_t mantissa;
    int64_t exponent;
    bool inexact;
} HexReader;

/* Skips one of `characters` if it is next, and gives it; else gives 0. */
static char accept(HexReader *reader, const char *characters)
{
    if (reader->at == reader->end || !*reader->at || !strchr(characters, *reader->at))
        return 0;
    return *reader->at++;
}

static size_t read_hex_digits(HexReader *reader, bool after_point)
{
    const char *start = reader->at;

    for (; reader->at < reader->end && digit_value(*reader->at) < 16; reader->at++) {
        if (reader->mantissa >> 60) {
            reader->inexact |= *reader->at != '0';
            reader->exponent += 4;
        } else {
            reader->mantissa = reader->mantissa << 4 | digit_value(*reader->at);
        }
        if (after_point)
            reader->exponent -= 4;
    }
    return (size_t)(reader->at - start);
}

static bool read_binary_exponent(HexReader *reader)
{
    const int64_t beyond_any_text = 1LL << 56;
    bool negative = accept(reader, "+-") == '-';
    const char *start = reader->at;
    int64_t exponent = 0;

    for (; reader->at < reader->end && digit_value(*reader->at) < 10; reader->at++)
        exponent = MIN(exponent * 10 + digit_value(*reader->at), beyond_any_text);
    reader->exponent += negative ? -exponent : exponent;
    return reader->at > start;
}

double double_from_hex(Vm *vm, const Str *str)
{
    Span text = numeric_text_trim(str->data, str->size);
    HexReader reader = {text.data, text.data + text.size};
    bool negative = accept(&reader, "+-") == '-';
    double number;

    bool is_word = reader.at < reader.end && ((*reader.at | 0x20) == 'i' || (*reader.at | 0x20) == 'n');
    if (is_word && float_scan(text.data, text.size, &number) == text.size)
        return number;
    if (reader.end - reader.at >= 2 && reader.at[0] == '0' && (reader.at[1] | 0x20) == 'x')
        reader.at += 2;
    size_t digits = read_hex_digits(&reader, false);
    if (accept(&reader, "."))
        digits += read_hex_digits(&reader, true);
    if (!digits || (accept(&reader, "pP") && !read_binary_exponent(&reader)) || reader.at != reader.end)
        raise_error(vm, EXC_ValueError, "invalid hexadecimal floating-point string");

    number = double_from_parts(reader.mantissa, reader.inexact, reader.exponent);
    if (isinf(number))
        raise_error(vm, EXC_OverflowError, "hexadecimal value too large to represent as a float");
    return negative ? -number : number;
}
