/* The type str. Most of its methods are those of object/text. */
#include "object/buffer.h"
#include "object/codec.h"
#include "object/format_spec.h"
#include "object/str/storage.h"
#include "object/str/template.h"
#include "object/str/translate.h"
#include "object/text/iterator.h"
#include "object/text/text.h"

bool str_is_identifier(const Str *str)
{
    const char *at = str->data, *end = at + str->size;

    if (at == end)
        return false;
    uint32_t first = utf8_decode(&at);
    if (first != '_' && !unicode_is(first, UNICODE_XID_START))
        return false;
    while (at < end) {
        if (!unicode_is(utf8_decode(&at), UNICODE_XID_CONTINUE))
            return false;
    }
    return true;
}

Str *str_repr(Vm *vm, Str *str)
{
    Text text = text_of(to_value(str));
    Builder builder;

    builder_start(&builder);
    builder_reserve(vm, &builder, text.size + 2);
    text_add_quoted(vm, &builder, &text);
    return builder_to_str(vm, &builder);
}

Str *str_escape_non_ascii(Vm *vm, Str *str)
{
    Builder builder;

    if (str_is_ascii(str))
        return str;
    builder_start(&builder);
    for (const char *at = str->data; at < str->data + str->size;) {
        uint32_t character = utf8_decode(&at);
        (character < 0x80 ? builder_add_code_point : builder_add_escape)(vm, &builder, character);
    }
    return builder_to_str(vm, &builder);
}

static Str *decode_object(Vm *vm, Value object, const char *encoding, const char *errors)
{
    if (is_str(object))
        raise_error(vm, EXC_TypeError, "decoding str is not supported");
    if (!has_buffer(vm, object))
        raise_error(vm, EXC_TypeError, "decoding to str: need a bytes-like object, %T found", object);
    Span span = buffer_steady_span(vm, object);
    return str_decode(vm, span.data, span.size, encoding, errors);
}

static Value str_create(Vm *vm, Value class, const Arg *arg)
{
    Str *str = vm->roots.empty_str;

    if (arg[0].value && (arg[1].text || arg[2].text))
        str = decode_object(vm, arg[0].value, arg[1].text, arg[2].text);
    else if (arg[0].value)
        str = value_str(vm, arg[0].value);
    return to_value(as_type(class) == CORE_TYPE(vm, STR) ? str : str_of_class(vm, as_type(class), str));
}

static Value str_repr_slot(Vm *vm, Value self)
{
    return to_value(str_repr(vm, as_str(self)));
}

static Value str_str(Vm *vm, Value self)
{
    return to_value(str_exact(vm, as_str(self)));
}

static Hash str_hash_slot(Vm *vm, Value self)
{
    return str_hash(vm, as_str(self));
}

static Value str_compare(Vm *vm, Value self, Value other, CompareOp op)
{
    if (!is_str(other))
        return NOT_IMPLEMENTED;
    if (op == COMPARE_EQ || op == COMPARE_NE)
        return bool_value(str_equal(as_str(self), as_str(other)) == (op == COMPARE_EQ));
    return bool_value(order_satisfies(str_order(as_str(self), as_str(other)), op));
}

/* Appends, so that a series of `s = s + x` or `s += x` is linear wherever s is kept. */
static Value str_concat_slot(Vm *vm, Value self, Value other)
{
    if (!is_str(other))
        raise_error(vm, EXC_TypeError, "can only concatenate str (not \"%T\") to str", other);
    return to_value(str_append(vm, as_str(self), as_str(other)));
}

static Value str_remainder(Vm *vm, Value left, Value right)
{
    return is_str(left) ? text_remainder(vm, left, right) : NOT_IMPLEMENTED;
}

static Value str_join_method(Vm *vm, Value self, const Arg *arg)
{
    Args items = items_to_join(vm, arg[0].value);
    return to_value(str_join(vm, as_str(self), items.values, items.count));
}

static Value str_encode_method(Vm *vm, Value self, const Arg *arg)
{
    return to_value(str_encode(vm, as_str(self), arg[0].text, arg[1].text));
}

static Value str_isidentifier(Vm *vm, Value self, const Arg *arg)
{
    return bool_value(str_is_identifier(as_str(self)));
}

static void check_text_spec(Vm *vm, const FormatSpec *spec, Value self)
{
    const char *refused = NULL;

    if (spec->type != 's')
        raise_unknown_format_code(vm, spec, self);
    if (spec->sign)
        refused = spec->sign == ' ' ? "Space" : "Sign";
    else if (spec->no_negative_zero)
        refused = "Negative zero coercion (z)";
    else if (spec->alternate)
        refused = "Alternate form (#)";
    else if (spec->align == '=')
        refused = "'=' alignment";
    if (refused)
        raise_error(vm, EXC_ValueError, "%s not allowed in string format specifier", refused);
}

static Value str_format_method(Vm *vm, Value self, const Arg *arg)
{
    if (arg[0].str->size == 0)
        return to_value(value_str(vm, self));
    FormatSpec spec = format_spec_parse(vm, arg[0].str, self, 's', '<');
    Str *str = as_str(self);
    Builder builder;

    check_text_spec(vm, &spec, self);
    str = str_slice(vm, str, 0, MIN((size_t)spec.precision, str->length));
    if (spec.width <= (ptrdiff_t)str->length)
        return to_value(str);
    builder_start(&builder);
    format_add_padded(vm, &builder, &spec, str->data, str->size, str->length);
    return to_value(builder_to_str(vm, &builder));
}

static Value str_getnewargs(Vm *vm, Value self, const Arg *arg)
{
    const Str *str = as_str(self);
    return TUPLE(vm, to_value(str_sharing(vm, str->data, str->size, str->length)));
}

static Value str_sizeof(Vm *vm, Value self, const Arg *arg)
{
    const Str *str = as_str(self);
    return small_int((int64_t)((str_is_ascii(str) ? sizeof(Str) : sizeof(IndexedStr)) + str->size + 1));
}

static const Method str_methods[] = {
    TEXT_METHODS("' '"),
    {"replace(old, new, /, count: index = -1)", text_replace, "A copy with new for each old, or for the first count."},
    {"casefold()", text_casefold, "A copy for comparing without regard to case."},
    {"isdecimal()", text_isdecimal, "Whether there are only decimal digits, and at least one."},
    {"isnumeric()", text_isnumeric, "Whether there are only numerals, and at least one."},
    {"isprintable()", text_isprintable, "Whether repr() would show every character as it is."},
    {"isidentifier()", str_isidentifier, "Whether the text is spelled as a name; keywords are too."},
    {"join(iterable, /)", str_join_method, "The strs of iterable, with this one between each two."},
    {"encode(encoding: text = 'utf-8', errors: text = 'strict')", str_encode_method,
     "The text as bytes. errors names the handler for characters that the encoding lacks."},
    {"translate(table, /)", str_translate, "A copy with each code point looked up in table; None deletes."},
    {"@staticmethod maketrans(x, y: str = ?, z: str = ?, /)", str_maketrans,
     "A table for translate, from a dict, or that maps x to y and deletes z."},
    {"format(*args, **)", template_format, "A copy with each field in braces filled from the arguments."},
    {"format_map(mapping, /)", template_format_map, "A copy with each field in braces filled from mapping."},
    {"__format__(format_spec: str, /)", str_format_method, "The text, cut and padded as format_spec says."},
    {"__getnewargs__()", str_getnewargs, "The arguments that would make a copy."},
    {"__sizeof__()", str_sizeof, "The size in memory, in bytes."},
    {0},
};

const TypeSpec str_spec = {
    .name = "str",
    .size = sizeof(IndexedStr),
    .flags = TYPE_SUBCLASSABLE | TYPE_MATCHES_SELF,
    .trace = str_trace,
    .create = {"str(object = ?, encoding: text = ?, errors: text = ?)", str_create,
               "Immutable Unicode text: an object as text, or bytes decoded if encoding or errors is given."},
    .slots =
        {
            .repr = str_repr_slot,
            .str = str_str,
            .hash = str_hash_slot,
            .compare = str_compare,
            .len = text_len,
            .get_item = text_get_item,
            .contains = text_contains,
            .iter = text_iter,
            .binary = {[BINARY_REMAINDER] = str_remainder},
            .concat = str_concat_slot,
            .repeat = text_repeat,
        },
    .methods = str_methods,
};
