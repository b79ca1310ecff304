/* %, format() and __format__ of str and unicode, over the core's formatters.
 *
 * Templates and specs are parsed as Strs, so a str goes through them widened: each byte as the code point of its value.
 */
#include "object/arithmetic.h"
#include "object/codec.h"
#include "object/str/template.h"
#include "object/text/percent.h"
#include "py2/adapt.h"
#include "py2/numbers/numbers.h"
#include "py2/text/strings.h"

/* ---- % ---- */

static Value integer_for_directive(Vm *vm, FormatSpec *spec, Value value)
{
    if (!is_int(value)) {
        if (!is_number(vm, value) || is_complex(value))
            raise_error(vm, EXC_TypeError, "%%%c format: a number is required, not %T",
                        spec->type == 'i' ? 'd' : spec->type, value);
        value = number_as_integer(vm, value);
    }
    if (spec->type == 'o' && spec->alternate) { /* the prefix is one more digit */
        spec->alternate = false;
        spec->precision = MAX(spec->precision, (ptrdiff_t)(int_bit_length(value) + 2) / 3 + 1);
    }
    return value;
}

/* The directives that are the same for both types. */
static Value for_other_directive(Vm *vm, FormatSpec *spec, Value value)
{
    if (spec->type == 'a' || spec->type == 'b') /* They came with Python 3. */
        raise_error(vm, EXC_ValueError, "unsupported format character '%c' (0x%x)", spec->type, spec->type);
    return spec->type && spec->type < 0x80 && strchr("diuoxX", (int)spec->type) ? integer_for_directive(vm, spec, value)
                                                                                : value;
}

/* Gives up at a unicode, which makes the whole result one. */
static Value for_string(Vm *vm, FormatSpec *spec, Value value)
{
    if (!spec)
        return string_canonical(vm, value);
    if (spec->type != 's' && spec->type != 'r' && (spec->type != 'c' || !is_basestring(value)))
        return for_other_directive(vm, spec, value);
    if (spec->type == 'r') {
        spec->type = 's';
        value = repr_of(vm, value);
    } else if (spec->type == 's' && !is_unicode(value)) {
        value = string_or_unicode_of(vm, value);
    }
    return is_unicode(value) ? EMPTY : string_as_bytes(vm, value);
}

static Value for_unicode(Vm *vm, FormatSpec *spec, Value value)
{
    if (!spec)
        return unicode_new(vm, as_str(value));
    if (spec->type == 'r' || spec->type == 's') {
        value = spec->type == 'r' ? repr_of(vm, value) : unicode_of(vm, value);
        spec->type = 's';
    } else if (spec->type != 'c' || !is_basestring(value)) {
        return for_other_directive(vm, spec, value);
    }
    return to_value(str_exact(vm, unicode_coerce(vm, value)));
}

Value strings_remainder(Vm *vm, Value format, Value operand)
{
    if (!is_basestring(format))
        return NOT_IMPLEMENTED;
    if (is_bytes(operand) || is_bytearray(operand))
        operand = TUPLE(vm, operand); /* It is no mapping, whatever the format. */

    Value result =
        is_unicode(format) ? EMPTY : text_remainder_with(vm, string_as_bytes(vm, format), operand, for_string);
    if (result)
        return string_canonical(vm, result);
    return unicode_new(vm, as_str(text_remainder_with(vm, to_value(unicode_coerce(vm, format)), operand, for_unicode)));
}

/* ---- format ---- */

static Str *widen(Vm *vm, Value string)
{
    if (is_ascii_string(string))
        return as_str(string);

    Span span = string_argument(vm, string);
    return str_decode(vm, span.data, span.size, "latin-1", NULL);
}

Value string_narrow(Vm *vm, Str *text)
{
    return to_value(str_is_ascii(text) ? (void *)str_exact(vm, text) : (void *)str_encode(vm, text, "latin-1", NULL));
}

static Value converted(Vm *vm, Value value, uint32_t conversion, Value (*to_text)(Vm *, Value))
{
    if (conversion && conversion != 'r' && conversion != 's')
        raise_error(vm, EXC_ValueError, "Unknown conversion specifier %c", conversion);
    return !conversion ? value : conversion == 'r' ? repr_of(vm, value) : to_text(vm, value);
}

static Str *render_for_string(Vm *vm, Value value, uint32_t conversion, Str *spec)
{
    value = converted(vm, value, conversion, string_of);
    if (!spec && is_ascii_string(value))
        return as_str(value);
    return widen(vm, format_of(vm, value, string_narrow(vm, spec ? spec : vm->roots.empty_str)));
}

static Str *render_for_unicode(Vm *vm, Value value, uint32_t conversion, Str *spec)
{
    value = converted(vm, value, conversion, unicode_of);
    return as_str(format_of(vm, value, unicode_new(vm, spec ? spec : vm->roots.empty_str)));
}

Value strings_format(Vm *vm, Value self, const Arg *arg)
{
    if (is_unicode(self))
        return unicode_new(vm, template_fill_with(vm, as_str(self), arg[0].rest, render_for_unicode));
    return string_narrow(vm, template_fill_with(vm, widen(vm, self), arg[0].rest, render_for_string));
}

Value strings_format_method(Vm *vm, Value self, const Arg *arg)
{
    if (!is_basestring(arg[0].value))
        raise_error(vm, EXC_TypeError, "__format__ arg must be str or unicode, not %T", arg[0].value);
    if (!text_of(arg[0].value).size)
        return is_unicode(self) ? unicode_of(vm, self) : string_of(vm, self);
    if (is_unicode(self))
        return unicode_new(
            vm, as_str(core_call(vm, &str_spec, "__format__", self, ARGS(to_value(unicode_coerce(vm, arg[0].value))))));
    return string_narrow(vm, as_str(core_call(vm, &str_spec, "__format__", to_value(widen(vm, self)),
                                              ARGS(to_value(widen(vm, arg[0].value))))));
}

/* ---- For string.Formatter ---- */

static Excerpt whole_template(Vm *vm, Value self)
{
    const Str *text = is_unicode(self) ? as_str(self) : widen(vm, self);
    return (Excerpt){text->data, text->data + text->size};
}

/* A piece of the template, with the type of self; a number stays one. */
static Value piece(Vm *vm, Value self, Value text)
{
    if (!is_str(text))
        return long_new(vm, text);
    return is_unicode(self) ? unicode_new(vm, as_str(text)) : string_narrow(vm, as_str(text));
}

static Value excerpt(Vm *vm, Value self, Excerpt part)
{
    return piece(vm, self, to_value(excerpt_to_str(vm, part)));
}

Value strings_parse_template(Vm *vm, Value self, const Arg *arg)
{
    Excerpt rest = whole_template(vm, self);
    List *parts = list_new(vm, 0);

    for (TemplatePart part; template_next_part(vm, &rest, &part);) {
        Value conversion = part.conversion ? piece(vm, self, to_value(str_from_code_point(vm, part.conversion))) : NONE;

        list_append(vm, parts,
                    TUPLE(vm, excerpt(vm, self, part.literal), part.has_field ? excerpt(vm, self, part.name) : NONE,
                          part.has_field ? excerpt(vm, self, part.spec) : NONE, conversion));
    }
    return get_iter(vm, to_value(parts));
}

Value strings_split_field_name(Vm *vm, Value self, const Arg *arg)
{
    Excerpt rest = whole_template(vm, self);
    Value first = piece(vm, self, field_name_first(vm, &rest));
    List *steps = list_new(vm, 0);
    bool is_attribute;

    for (Value key; (key = field_name_next(vm, &rest, &is_attribute));)
        list_append(vm, steps, TUPLE(vm, bool_value(is_attribute), piece(vm, self, key)));
    return TUPLE(vm, first, get_iter(vm, to_value(steps)));
}
