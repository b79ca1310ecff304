/* What the text forms of int, float and complex share. */
#pragma once

#include "object/type.h"

/* The text of a str, with each Unicode digit or space as its ASCII twin, or the contents of a bytes-like object. The
 * data is NULL if the value is neither. */
Span numeric_text(Vm *vm, Value value);

/* Without ASCII white space at either end. */
Span numeric_text_trim(const char *text, size_t size);

/* Without underscores. The data is NULL if one of them is not between two decimal digits. */
Span numeric_text_without_underscores(Vm *vm, Span text);

/* 0 to 35, or more for what is no digit in any base. */
static inline unsigned digit_value(char character)
{
    unsigned decimal = (unsigned)(uint8_t)character - '0', letter = ((unsigned)(uint8_t)character | 0x20) - 'a';
    return decimal < 10 ? decimal : letter < 26 ? letter + 10 : 255;
}

/* int(value, base) and float(value) of a str or a bytes-like object; EMPTY if the value is neither. */
Value int_from_text_object(Vm *vm, Value value, int base);
Value float_from_text_object(Vm *vm, Value value);

/* float.hex and float.fromhex. */
Str *double_to_hex(Vm *vm, double number);
double double_from_hex(Vm *vm, const Str *str);

/* __format__ */
Value int_format_method(Vm *vm, Value self, const Arg *arg);
Value float_format_method(Vm *vm, Value self, const Arg *arg);
Value complex_format_method(Vm *vm, Value self, const Arg *arg);
