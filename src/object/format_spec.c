/* Parsing format specifications, and padding, signing and grouping by them. */
#include "object/format_spec.h"

#include <limits.h>
#include <locale.h>

#include "base/unicode.h"
#include "base/utf8.h"
#include "object/codec.h"
#include "object/object.h"
#include "object/text/search.h"

typedef struct Reader {
    const char *at, *end;
} Reader;

/* How the digits of a number are set off. */
typedef struct Punctuation {
    Str *point, *separator;
    const char *group_sizes; /* from the right, as in struct lconv: the last repeats, and CHAR_MAX ends the grouping */
} Punctuation;

ptrdiff_t format_read_count(Vm *vm, const char **cursor, const char *end)
{
    ptrdiff_t count = -1;

    for (const char *next = *cursor; next < end; *cursor = next) {
        uint32_t character = utf8_decode(&next);
        int digit = character < 0x80 ? (int)character - '0' : unicode_decimal(character);
        if (digit < 0 || digit > 9)
            break;
        if (__builtin_mul_overflow(MAX(count, 0), 10, &count) || __builtin_add_overflow(count, digit, &count))
            raise_error(vm, EXC_ValueError, "Too many decimal digits in format string");
    }
    return count;
}

ALWAYS_INLINE bool is_one_of(uint32_t character, const char *choices)
{
    for (; *choices; choices++) {
        if ((uint32_t)*choices == character)
            return true;
    }
    return false;
}

/* Takes the next character if it is one of the choices, and gives it or 0. */
ALWAYS_INLINE char accept(Reader *reader, const char *choices)
{
    return (char)(reader->at < reader->end && is_one_of((uint8_t)*reader->at, choices) ? *reader->at++ : 0);
}

static void read_alignment(Reader *reader, FormatSpec *spec, bool *has_fill)
{
    if (reader->at == reader->end)
        return;
    Reader after_fill = *reader;
    uint32_t fill = utf8_decode(&after_fill.at);

    spec->align = accept(&after_fill, "<>^=");
    *has_fill = spec->align;
    if (*has_fill) {
        spec->fill = fill;
        *reader = after_fill;
    } else {
        spec->align = accept(reader, "<>^=");
    }
}

static Str *describe_type(Vm *vm, uint32_t type)
{
    return str_format(vm, type > ' ' && type < 0x80 ? "%c" : "\\x%x", type);
}

static void check_grouping(Vm *vm, const FormatSpec *spec)
{
    if (!spec->grouping || !spec->type || is_one_of(spec->type, "deEfFgG%"))
        return;
    if (spec->grouping != '_' || !is_one_of(spec->type, "boxX"))
        raise_error(vm, EXC_ValueError, "Cannot specify '%c' with '%U'.", spec->grouping,
                    describe_type(vm, spec->type));
}

FormatSpec format_spec_parse(Vm *vm, const Str *text, Value subject, uint32_t default_type, char default_align)
{
    FormatSpec spec = {.fill = ' ', .precision = -1, .type = default_type};
    Reader reader = {text->data, text->data + text->size};
    bool has_fill = false;

    read_alignment(&reader, &spec, &has_fill);
    spec.sign = accept(&reader, "+- ");
    spec.no_negative_zero = accept(&reader, "z");
    spec.alternate = accept(&reader, "#");
    if (!has_fill && accept(&reader, "0")) {
        spec.fill = '0';
        if (!spec.align && default_align == '>')
            spec.align = '=';
    }
    if (!spec.align)
        spec.align = default_align;
    spec.width = format_read_count(vm, &reader.at, reader.end);
    spec.grouping = accept(&reader, ",_");
    if (spec.grouping && accept(&reader, spec.grouping == ',' ? "_" : ","))
        raise_error(vm, EXC_ValueError, "Cannot specify both ',' and '_'.");
    if (accept(&reader, ".")) {
        spec.precision = format_read_count(vm, &reader.at, reader.end);
        if (spec.precision < 0)
            raise_error(vm, EXC_ValueError, "Format specifier missing precision");
    }
    if (reader.at < reader.end)
        spec.type = utf8_decode(&reader.at);
    if (reader.at < reader.end)
        raise_error(vm, EXC_ValueError, "Invalid format specifier '%U' for object of type '%T'", text, subject);
    check_grouping(vm, &spec);
    return spec;
}

void raise_unknown_format_code(Vm *vm, const FormatSpec *spec, Value subject)
{
    raise_error(vm, EXC_ValueError, "Unknown format code '%U' for object of type '%T'", describe_type(vm, spec->type),
                subject);
}

static size_t margin_for(const FormatSpec *spec, size_t length)
{
    return spec->width > (ptrdiff_t)length ? (size_t)spec->width - length : 0;
}

static size_t margin_after(const FormatSpec *spec, size_t margin)
{
    return spec->align == '<' ? margin : spec->align == '^' ? margin - margin / 2 : 0;
}

void format_add_padded(Vm *vm, Builder *builder, const FormatSpec *spec, const char *text, size_t size, size_t length)
{
    size_t margin = margin_for(spec, length), after = margin_after(spec, margin);

    builder_add_repeated(vm, builder, spec->fill, margin - after);
    builder_add(vm, builder, text, size);
    builder_add_repeated(vm, builder, spec->fill, after);
}

static Punctuation punctuation_for(Vm *vm, const FormatSpec *spec)
{
    if (spec->type != 'n') {
        return (Punctuation){str_from_code_point(vm, '.'), str_from_code_point(vm, (uint32_t)spec->grouping),
                             is_one_of(spec->type, "boxX") ? "\4" : "\3"};
    }
    const struct lconv *locale = localeconv();
    return (Punctuation){str_from_os(vm, locale->decimal_point, strlen(locale->decimal_point)),
                         str_from_os(vm, locale->thousands_sep, strlen(locale->thousands_sep)), locale->grouping};
}

/* Writes the digits in groups so that they end at `end`, with leading zeros up to `width` characters, and gives their
 * size. With a NULL end it only measures. */
static size_t write_groups(char *end, const Punctuation *punctuation, const char *digits, size_t count, ptrdiff_t width)
{
    const char *sizes = punctuation->group_sizes;
    const Str *separator = punctuation->separator;
    size_t size = 0;

    for (;;) {
        size_t wanted = MAX(count, (size_t)MAX(width, 1));
        size_t group = *sizes > 0 && *sizes != CHAR_MAX ? MIN(wanted, (size_t)*sizes) : wanted;
        size_t taken = MIN(count, group);

        size += group;
        count -= taken;
        width -= (ptrdiff_t)group;
        if (end)
            copy_bytes(fill_bytes(end - size, group - taken, "0", 1), digits + count, taken);
        if (count == 0 && width <= 0)
            return size;
        size += separator->size;
        width -= (ptrdiff_t)separator->length;
        if (end)
            copy_bytes(end - size, separator->data, separator->size);
        sizes += sizes[1] != 0;
    }
}

/* The unsigned number with its separators and decimal point. `width` is what is left for it after the sign. */
static Str *punctuate(Vm *vm, const FormatSpec *spec, const char *text, size_t size, ptrdiff_t width)
{
    Punctuation punctuation = punctuation_for(vm, spec);
    size_t digits = is_one_of(spec->type, "boxX") ? size : 0;
    Builder builder;

    while (digits < size && text[digits] >= '0' && text[digits] <= '9')
        digits++;
    bool has_point = digits < size && text[digits] == '.';
    size_t tail = size - digits - has_point;

    builder_start(&builder);
    if (digits) {
        bool pads_with_zeros = spec->fill == '0' && spec->align == '=';
        width = pads_with_zeros ? width - (ptrdiff_t)(tail + (has_point ? punctuation.point->length : 0)) : 0;
        builder_reserve(vm, &builder, (size_t)MAX(width, 0)); /* refuses an absurd width before it is measured */
        size_t grouped = write_groups(NULL, &punctuation, text, digits, width);
        write_groups(builder_reserve(vm, &builder, grouped) + grouped, &punctuation, text, digits, width);
        builder.size = grouped;
    }
    if (has_point)
        builder_add_str(vm, &builder, punctuation.point);
    builder_add(vm, &builder, text + size - tail, tail);
    return builder_to_str(vm, &builder);
}

void format_add_number(Vm *vm, Builder *builder, const FormatSpec *spec, const char *prefix, const char *text,
                       size_t size)
{
    bool negative = spec->type != 'c' && size && *text == '-';
    char sign = (char)(negative ? '-' : spec->sign == '-' ? 0 : spec->sign);
    size_t prefix_size = *prefix ? strlen(prefix) : 0, lead = (sign != 0) + prefix_size;

    text += negative;
    size -= negative;
    size_t length = spec->type == 'c' ? utf8_count(text, size) : size;
    if (spec->grouping || spec->type == 'n') {
        const Str *punctuated = punctuate(vm, spec, text, size, spec->width - (ptrdiff_t)lead);
        text = punctuated->data;
        size = punctuated->size;
        length = punctuated->length;
    }

    size_t margin = margin_for(spec, lead + length), after = margin_after(spec, margin);
    size_t inside = spec->align == '=' ? margin : 0;
    builder_add_repeated(vm, builder, spec->fill, margin - after - inside);
    if (sign)
        builder_add_byte(vm, builder, sign);
    if (prefix_size)
        builder_add(vm, builder, prefix, prefix_size);
    builder_add_repeated(vm, builder, spec->fill, inside);
    builder_add(vm, builder, text, size);
    builder_add_repeated(vm, builder, spec->fill, after);
}
