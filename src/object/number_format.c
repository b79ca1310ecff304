/* __format__ of int, float and complex: chooses the digits, which object/format_spec.h then lays out. */
#include "base/float_text.h"
#include "base/utf8.h"
#include "object/format_spec.h"
#include "object/number_text.h"
#include "object/object.h"

#include <limits.h>
#include <math.h>

enum { DEFAULT_PRECISION = 6 };

static bool type_is_one_of(const FormatSpec *spec, const char *types)
{
    return spec->type && spec->type < 0x80 && strchr(types, (int)spec->type);
}

/* ---- float ---- */

/* `untyped_flags` apply when the specification names no type. */
static void add_double(Vm *vm, Builder *builder, const FormatSpec *spec, double number, unsigned untyped_flags)
{
    char style = (char)spec->type, small[512];
    unsigned flags = (spec->alternate ? FLOAT_ALTERNATE : 0) | (spec->no_negative_zero ? FLOAT_NO_NEGATIVE_ZERO : 0);

    if (spec->precision > INT_MAX)
        raise_error(vm, EXC_ValueError, "precision too big");
    if (!style) {
        style = spec->precision < 0 ? 'r' : 'g';
        flags |= untyped_flags;
    } else if (style == 'n') {
        style = 'g';
    } else if (style == '%') {
        style = 'f';
        number *= 100;
    }
    int precision = spec->precision < 0 ? DEFAULT_PRECISION : (int)spec->precision;
    char *text = float_format_size(precision) <= sizeof small ? small : heap_payload(vm, float_format_size(precision));
    size_t size = float_format(text, number, style, precision, flags);
    if (spec->type == '%')
        text[size++] = '%';
    format_add_number(vm, builder, spec, "", text, size);
}

Value float_format_method(Vm *vm, Value self, const Arg *arg)
{
    Builder builder;

    if (!arg[0].str->size)
        return to_value(value_str(vm, self));
    FormatSpec spec = format_spec_parse(vm, arg[0].str, self, 0, '>');
    if (spec.type && !type_is_one_of(&spec, "eEfFgGn%"))
        raise_unknown_format_code(vm, &spec, self);
    builder_start(&builder);
    add_double(vm, &builder, &spec, as_float(self), FLOAT_ADD_DOT_ZERO);
    return to_value(builder_to_str(vm, &builder));
}

/* ---- int ---- */

static void add_character(Vm *vm, Builder *builder, const FormatSpec *spec, Value number)
{
    char text[UTF8_MAX_WIDTH];
    int64_t code_point;

    if (spec->sign)
        raise_error(vm, EXC_ValueError, "Sign not allowed with integer format specifier 'c'");
    if (spec->alternate)
        raise_error(vm, EXC_ValueError, "Alternate form (#) not allowed with integer format specifier 'c'");
    if (!int_to_int64(number, &code_point))
        raise_error(vm, EXC_OverflowError, "Python int too large to convert to C long");
    if (code_point < 0 || code_point > MAX_CODE_POINT)
        raise_error(vm, EXC_OverflowError, "%%c arg not in range(0x110000)");
    FormatSpec layout = *spec;
    if (layout.align == '=')
        layout.align = '>';
    format_add_padded(vm, builder, &layout, text, utf8_encode(text, (uint32_t)code_point), 1);
}

static void add_int(Vm *vm, Builder *builder, const FormatSpec *spec, Value number)
{
    int base = spec->type == 'b' ? 2 : spec->type == 'o' ? 8 : (spec->type | 0x20) == 'x' ? 16 : 10;
    const char prefix[] = {'0', (char)spec->type, 0};
    const Str *digits = int_to_str(vm, number, base);
    const char *text = digits->data;

    if (spec->type == 'X') {
        char *capitals = heap_payload(vm, digits->size);
        for (size_t i = 0; i < digits->size; i++)
            capitals[i] = (char)(text[i] >= 'a' ? text[i] - 'a' + 'A' : text[i]);
        text = capitals;
    }
    format_add_number(vm, builder, spec, spec->alternate && base != 10 ? prefix : "", text, digits->size);
}

Value int_format_method(Vm *vm, Value self, const Arg *arg)
{
    Builder builder;

    if (!arg[0].str->size)
        return to_value(value_str(vm, self));
    FormatSpec spec = format_spec_parse(vm, arg[0].str, self, 'd', '>');
    builder_start(&builder);
    if (type_is_one_of(&spec, "eEfFgG%"))
        add_double(vm, &builder, &spec, as_float(to_float(vm, self)), 0);
    else if (!type_is_one_of(&spec, "dxXbonc"))
        raise_unknown_format_code(vm, &spec, self);
    else if (spec.precision >= 0)
        raise_error(vm, EXC_ValueError, "Precision not allowed in integer format specifier");
    else if (spec.no_negative_zero)
        raise_error(vm, EXC_ValueError, "Negative zero coercion (z) not allowed in integer format specifier");
    else
        (spec.type == 'c' ? add_character : add_int)(vm, &builder, &spec, self);
    return to_value(builder_to_str(vm, &builder));
}

/* ---- complex ---- */

/* Without a type it looks like repr: in parentheses, or the imaginary part alone. */
static void add_complex(Vm *vm, Builder *builder, const FormatSpec *spec, const Complex *number)
{
    bool has_real = spec->type || number->real != 0 || signbit(number->real), enclosed = has_real && !spec->type;
    FormatSpec part = *spec;

    part.width = -1;
    if (enclosed)
        builder_add_byte(vm, builder, '(');
    if (has_real) {
        add_double(vm, builder, &part, number->real, 0);
        part.sign = '+';
    }
    add_double(vm, builder, &part, number->imaginary, 0);
    builder_add_text(vm, builder, enclosed ? "j)" : "j");
}

Value complex_format_method(Vm *vm, Value self, const Arg *arg)
{
    Builder plain, padded;

    if (!arg[0].str->size)
        return to_value(value_str(vm, self));
    FormatSpec spec = format_spec_parse(vm, arg[0].str, self, 0, '>');
    if (spec.type && !type_is_one_of(&spec, "eEfFgGn"))
        raise_unknown_format_code(vm, &spec, self);
    if (spec.fill == '0')
        raise_error(vm, EXC_ValueError, "Zero padding is not allowed in complex format specifier");
    if (spec.align == '=')
        raise_error(vm, EXC_ValueError, "'=' alignment flag is not allowed in complex format specifier");
    builder_start(&plain);
    builder_start(&padded);
    add_complex(vm, &plain, &spec, as_complex(self));
    format_add_padded(vm, &padded, &spec, plain.data, plain.size, utf8_count(plain.data, plain.size));
    return to_value(builder_to_str(vm, &padded));
}
