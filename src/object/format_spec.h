/* The format specification mini-language: parsing it, and laying text and numbers out by it.
 *
 *     [[fill]align][sign]["z"]["#"]["0"][width][grouping]["." precision][type] */
#pragma once

#include "object/builder.h"

typedef struct FormatSpec {
    uint32_t fill;         /* a code point; the "0" option arrives as fill '0', with align '=' for a number */
    char align;            /* '<', '>', '^' or '=' */
    char sign;             /* '+', '-', ' ' or 0 */
    char grouping;         /* ',', '_' or 0; already checked against the type */
    bool alternate;        /* '#' */
    bool no_negative_zero; /* 'z' */
    ptrdiff_t width;       /* -1 if absent */
    ptrdiff_t precision;   /* -1 if absent */
    uint32_t type;         /* a code point, or the default */
} FormatSpec;

/* `subject` is the value being formatted, for error messages. Numbers default to '>' and text to '<'. */
FormatSpec format_spec_parse(Vm *vm, const Str *text, Value subject, uint32_t default_type, char default_align);

/* "Unknown format code 'x' for object of type 'str'" */
NORETURN void raise_unknown_format_code(Vm *vm, const FormatSpec *spec, Value subject);

/* Adds UTF-8 text of `length` code points, padded to the width. */
void format_add_padded(Vm *vm, Builder *builder, const FormatSpec *spec, const char *text, size_t size, size_t length);

/* Adds a number with its sign, prefix ("0x", or ""), grouping and padding. `text` is an optional '-' and the rest of
 * the number, such as "-1234.5e+20", "ff", "inf" or "50.0%". Its leading digits are what is grouped: for the types
 * "boxX" all of it, in fours; for 'c' none of it. The type 'n' takes the separators and the decimal point from the
 * locale. */
void format_add_number(Vm *vm, Builder *builder, const FormatSpec *spec, const char *prefix, const char *text,
                       size_t size);

/* Reads decimal digits of any script from UTF-8 text. -1 if there are none; ValueError past PTRDIFF_MAX. */
ptrdiff_t format_read_count(Vm *vm, const char **cursor, const char *end);
