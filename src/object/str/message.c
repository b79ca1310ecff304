/* str_format: the printf that error messages and reprs are written with. */
#include <stdio.h>

#include "base/utf8.h"
#include "object/builder.h"
#include "object/object.h"

typedef struct Directive {
    char flags[8];
    int width, precision; /* precision is -1 if absent */
    bool is_wide;         /* the argument has 64 bits */
    char conversion;
} Directive;

static int read_count(const char **format, va_list *arguments)
{
    int count = 0;

    if (**format == '*') {
        ++*format;
        return va_arg(*arguments, int);
    }
    for (; **format >= '0' && **format <= '9'; ++*format)
        count = count * 10 + (**format - '0');
    return count;
}

static Directive read_directive(const char **format, va_list *arguments)
{
    Directive directive = {.precision = -1};

    for (size_t count = 0; **format && strchr("-+ #0", **format) && count < sizeof directive.flags - 1; count++)
        directive.flags[count] = *(*format)++;
    directive.width = read_count(format, arguments);
    if (**format == '.') {
        ++*format;
        directive.precision = read_count(format, arguments);
    }
    for (; **format == 'l' || **format == 'z' || **format == 't'; ++*format)
        directive.is_wide = true;
    directive.conversion = *(*format)++;
    return directive;
}

/* Hands one number, which follows `modifier`, to the C library. */
static void add_number(Vm *vm, Builder *builder, const Directive *directive, const char *modifier, ...)
{
    enum { LONGEST_NUMBER = 330 };
    char format[sizeof directive->flags + 8];
    size_t room = (size_t)MAX(directive->width, 0) + (size_t)MAX(directive->precision, 0) + LONGEST_NUMBER;
    char digits[2 * LONGEST_NUMBER];
    char *out = room <= sizeof digits ? digits : heap_payload(vm, room);
    va_list arguments;

    snprintf(format, sizeof format, "%%%s*.*%s%c", directive->flags, modifier, directive->conversion);
    va_start(arguments, modifier);
    int size = vsnprintf(out, room, format, arguments);
    va_end(arguments);
    builder_add(vm, builder, out, MIN((size_t)size, room - 1));
}

static void add_str(Vm *vm, Builder *builder, const Directive *directive, Str *str)
{
    if (directive->precision >= 0 && (size_t)directive->precision < str->length)
        str = str_slice(vm, str, 0, (size_t)directive->precision);
    size_t padding = (size_t)MAX(directive->width - (ptrdiff_t)str->length, 0);
    bool pads_after = strchr(directive->flags, '-');

    builder_add_repeated(vm, builder, ' ', pads_after ? 0 : padding);
    builder_add_str(vm, builder, str);
    builder_add_repeated(vm, builder, ' ', pads_after ? padding : 0);
}

/* C text may come from outside, or be cut in the middle of a character. */
static Str *replace_invalid(Vm *vm, const char *text, size_t size)
{
    Builder builder;

    builder_start(&builder);
    for (;;) {
        size_t valid = utf8_valid_prefix(text, size, true);
        builder_add(vm, &builder, text, valid);
        if (valid == size)
            return builder_to_str(vm, &builder);
        builder_add_code_point(vm, &builder, REPLACEMENT_CHARACTER);
        text += valid + 1;
        size -= valid + 1;
    }
}

static void add_c_text(Vm *vm, Builder *builder, const Directive *directive, const char *text)
{
    size_t size = directive->precision < 0 ? strlen(text) : strnlen(text, (size_t)directive->precision);

    if (directive->width == 0 && utf8_valid_prefix(text, size, true) == size)
        builder_add(vm, builder, text, size);
    else
        add_str(vm, builder, directive, replace_invalid(vm, text, size));
}

static Str *object_argument(Vm *vm, char conversion, va_list *arguments)
{
    if (conversion == 'U')
        return va_arg(*arguments, Str *);
    if (conversion == 'N')
        return type_display_name(vm, va_arg(*arguments, Type *));
    if (conversion == 'c')
        return str_from_code_point(vm, (uint32_t)va_arg(*arguments, int));

    Value value = va_arg(*arguments, Value);
    if (conversion == 'T')
        return type_display_name(vm, type_of(vm, value));
    assert(conversion == 'R' || conversion == 'S');
    return conversion == 'R' ? value_repr(vm, value) : value_str(vm, value);
}

static void add_directive(Vm *vm, Builder *builder, const Directive *directive, va_list *arguments)
{
    int width = directive->width, precision = directive->precision;

    if (directive->conversion == '%')
        builder_add_byte(vm, builder, '%');
    else if (directive->conversion == 's')
        add_c_text(vm, builder, directive, va_arg(*arguments, const char *));
    else if (directive->conversion == 'p')
        builder_add_format(vm, builder, "0x%zx", (size_t)va_arg(*arguments, void *));
    else if (strchr("efg", directive->conversion))
        add_number(vm, builder, directive, "", width, precision, va_arg(*arguments, double));
    else if (!strchr("diuoxX", directive->conversion))
        add_str(vm, builder, directive, object_argument(vm, directive->conversion, arguments));
    else if (directive->is_wide)
        add_number(vm, builder, directive, "l", width, precision, va_arg(*arguments, long));
    else
        add_number(vm, builder, directive, "", width, precision, va_arg(*arguments, int));
}

void builder_add_format_list(Vm *vm, Builder *builder, const char *format, va_list arguments)
{
    va_list rest;

    va_copy(rest, arguments);
    for (;;) {
        size_t plain = strcspn(format, "%");
        builder_add(vm, builder, format, plain);
        if (!format[plain])
            break;
        format += plain + 1;
        Directive directive = read_directive(&format, &rest);
        add_directive(vm, builder, &directive, &rest);
    }
    va_end(rest);
}

void builder_add_format(Vm *vm, Builder *builder, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    builder_add_format_list(vm, builder, format, arguments);
    va_end(arguments);
}

Str *str_format_list(Vm *vm, const char *format, va_list arguments)
{
    Builder builder;

    builder_start(&builder);
    builder_add_format_list(vm, &builder, format, arguments);
    return builder_to_str(vm, &builder);
}

Str *str_format(Vm *vm, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    Str *str = str_format_list(vm, format, arguments);
    va_end(arguments);
    return str;
}
