/* Making strs and unicodes, and going from one to the other. */
#include "py2/text/strings.h"

#include "heap/interrupt.h"
#include "object/buffer.h"
#include "object/codec.h"
#include "object/codec/registry.h"
#include "object/str/storage.h"
#include "object/type/private.h"
#include "py2/adapt.h"
#include "py2/classes/classes.h"

typedef struct StringsState {
    Str *default_encoding;
    Bytes *high_characters[128];
} StringsState;

VM_STATE(StringsState, strings_state)

static Value basestring_create(Vm *vm, Value class, const Arg *arg)
{
    raise_error(vm, EXC_TypeError, "The basestring type cannot be instantiated");
}

const TypeSpec basestring_spec = {
    .name = "basestring",
    .flags = TYPE_SUBCLASSABLE,
    .create = {"basestring(*args, **)", basestring_create, "The base of str and unicode."},
};

void strings_divide(Vm *vm)
{
    Type *string = string_type(vm), *unicode = CORE_TYPE(vm, STR), *base = type_from_spec(vm, &basestring_spec);
    Shape *exact = unicode->shape;

    shape_install(vm, unicode, shape_for_spec(vm, &str_spec, exact, KIND_STR | KIND_DERIVED));
    gc_set(vm, exact, type, string);
    CORE_TYPE(vm, STR) = string;
    type_reparent(vm, string, base);
    type_reparent(vm, unicode, base);
    strings_state(vm)->default_encoding = NAME("ascii");
}

/* ---- str ---- */

Value string_new(Vm *vm, const char *data, size_t size)
{
    if (size == 1 && (uint8_t)*data >= 0x80) {
        Bytes **shared = &strings_state(vm)->high_characters[(uint8_t)*data - 0x80];
        return to_value(*shared ? *shared : (*shared = bytes_new(vm, data, 1)));
    }
    return utf8_is_ascii(data, size) ? to_value(str_from_ascii(vm, data, size)) : to_value(bytes_new(vm, data, size));
}

Value string_from_text(Vm *vm, const char *text)
{
    return string_new(vm, text, strlen(text));
}

Str *string_as_text(Vm *vm, const Bytes *bytes)
{
    return str_from_os(vm, bytes->data, bytes->size);
}

static Span without_escapes(Vm *vm, const Str *text)
{
    char *data = heap_payload(vm, text->size), *out = data;

    for (const char *at = text->data, *end = at + text->size; at < end;) {
        const char *start = at;
        uint32_t point = utf8_decode(&at);

        if (point >= 0xdc80 && point <= 0xdcff)
            *out++ = (char)point;
        else
            out = mempcpy(out, start, (size_t)(at - start));
    }
    return (Span){data, (size_t)(out - data)};
}

Span string_span(Vm *vm, Value string)
{
    if (is_bytes(string))
        return (Span){as_bytes(string)->data, as_bytes(string)->size};

    const Str *text = as_str(string);
    if (!str_is_ascii(text) && memchr(text->data, 0xed, text->size))
        return without_escapes(vm, text);
    return (Span){(char *)text->data, text->size};
}

Value string_canonical(Vm *vm, Value string)
{
    if (is_ascii_string(string))
        return string;

    Span span = string_span(vm, string);
    return is_exact_bytes(string) && !utf8_is_ascii(span.data, span.size) ? string
                                                                          : string_new(vm, span.data, span.size);
}

Value string_as_bytes(Vm *vm, Value string)
{
    if (is_bytes(string))
        return string;

    Span span = string_span(vm, string);
    return to_value(bytes_new(vm, span.data, span.size));
}

Span string_argument(Vm *vm, Value value)
{
    if (is_unicode(value))
        value = unicode_to_string(vm, value, NULL, NULL);
    if (is_string(value))
        return string_span(vm, value);
    if (!has_buffer(vm, value))
        raise_error(vm, EXC_TypeError, "expected a string or other character buffer object");
    return buffer_span(vm, value);
}

Value strings_canonical_within(Vm *vm, Value value)
{
    if (is_exact_str(value) || is_exact_bytes(value))
        return string_canonical(vm, value);
    vm_descend(vm);
    if (is_exact_tuple(value) || is_exact_list(value)) {
        bool in_tuple = is_tuple(value);
        Field *items = in_tuple ? as_tuple(value)->items : as_list(value)->items;

        for (size_t i = 0; i < (in_tuple ? as_tuple(value)->len : as_list(value)->len); i++)
            gc_store(vm, value, &items[i], strings_canonical_within(vm, items[i]));
    } else if (is_exact_dict(value)) {
        Dict *copy = dict_new(vm);
        Value key, item;

        for (size_t position = 0; dict_next(as_dict(value), &position, &key, &item);)
            dict_set(vm, copy, strings_canonical_within(vm, key), strings_canonical_within(vm, item));
        return to_value(copy);
    }
    return value;
}

/* ---- unicode ---- */

Value unicode_new(Vm *vm, Str *text)
{
    Type *type = unicode_type(vm);
    return to_value(shape_of(text)->type == type ? text : str_of_class(vm, type, text));
}

Str *default_encoding(Vm *vm)
{
    return strings_state(vm)->default_encoding;
}

void default_encoding_set(Vm *vm, Str *name)
{
    codec_lookup(vm, str_text(vm, name));
    strings_state(vm)->default_encoding = name;
}

/* Whether the core runs this codec without an import. In 2.7 a surrogate is no error in UTF-8. */
static bool is_core_codec(const char *encoding, const char **errors)
{
    if (!encoding_is(encoding, "utf8"))
        return encoding_is(encoding, "ascii") || encoding_is(encoding, "latin1");
    if (!*errors || strcmp(*errors, "strict") == 0)
        *errors = "surrogatepass";
    return true;
}

static Value apply_codec(Vm *vm, CodecDirection direction, Value value, const char *encoding, const char *errors)
{
    Value function = as_tuple(codec_lookup(vm, encoding))->items[direction];
    Value result = errors ? CALL(vm, function, value, string_from_text(vm, errors)) : CALL(vm, function, value);

    if (!is_tuple(result) || as_tuple(result)->len != 2)
        raise_error(vm, EXC_TypeError, "%scoder must return a tuple (object,integer)",
                    direction == CODEC_ENCODE ? "en" : "de");
    return as_tuple(result)->items[0];
}

Value string_encode(Vm *vm, Value value, const char *encoding, const char *errors)
{
    encoding = encoding ? encoding : str_text(vm, default_encoding(vm));
    if (!is_basestring(value) || !is_core_codec(encoding, &errors))
        return apply_codec(vm, CODEC_ENCODE, value, encoding, errors);

    Str *text = unicode_coerce(vm, value);
    if (str_is_ascii(text))
        return to_value(str_exact(vm, text));
    return string_canonical(vm, to_value(str_encode(vm, text, encoding, errors)));
}

Value string_decode(Vm *vm, Value value, const char *encoding, const char *errors)
{
    encoding = encoding ? encoding : str_text(vm, default_encoding(vm));
    if (!is_core_codec(encoding, &errors))
        return apply_codec(vm, CODEC_DECODE, value, encoding, errors);
    if (is_ascii_string(value))
        return unicode_new(vm, as_str(value));

    Span span = string_argument(vm, value);
    return unicode_new(vm, str_decode(vm, span.data, span.size, encoding, errors));
}

Value unicode_to_string(Vm *vm, Value value, const char *encoding, const char *errors)
{
    Value result = string_encode(vm, value, encoding, errors);

    if (!is_string(result))
        raise_error(vm, EXC_TypeError, "encoder did not return a string object (type=%T)", result);
    return result;
}

Value string_to_unicode(Vm *vm, Value value, const char *encoding, const char *errors)
{
    if (is_unicode(value))
        raise_error(vm, EXC_TypeError, "decoding Unicode is not supported");
    if (is_bytearray(value))
        raise_error(vm, EXC_TypeError, "decoding bytearray is not supported");
    if (!has_buffer(vm, value))
        raise_error(vm, EXC_TypeError, "coercing to Unicode: need string or buffer, %T found", value);

    Value result = string_decode(vm, value, encoding, errors);
    if (!is_unicode(result))
        raise_error(vm, EXC_TypeError, "decoder did not return an unicode object (type=%T)", result);
    return result;
}

Str *unicode_coerce(Vm *vm, Value value)
{
    return as_str(is_unicode(value) || is_ascii_string(value) ? value : string_to_unicode(vm, value, NULL, NULL));
}

/* ---- Any value as text ---- */

static Value text_by_slot(Vm *vm, UnarySlot *slot, Value value, const char *method)
{
    stack_check(vm);

    Value result = slot(vm, value);
    if (!is_basestring(result))
        raise_error(vm, EXC_TypeError, "%s returned non-string (type %T)", method, result);
    return is_exact_str(result) || is_exact_bytes(result) ? string_canonical(vm, result) : result;
}

static Value encoded_if_unicode(Vm *vm, Value text)
{
    return is_unicode(text) ? unicode_to_string(vm, text, NULL, NULL) : text;
}

Value string_or_unicode_of(Vm *vm, Value value)
{
    UnarySlot *slot = type_of(vm, value)->slots.str;

    if (is_ascii_string(value) || (is_unicode(value) && slot == unicode_type(vm)->slots.str))
        return value;
    return text_by_slot(vm, slot, value, "__str__");
}

Value string_of(Vm *vm, Value value)
{
    return encoded_if_unicode(vm, string_or_unicode_of(vm, value));
}

Value repr_of(Vm *vm, Value value)
{
    return encoded_if_unicode(vm, text_by_slot(vm, type_of(vm, value)->slots.repr, value, "__repr__"));
}

Value unicode_of(Vm *vm, Value value)
{
    Value method = is_ascii_string(value) ? EMPTY : special_method(vm, value, NAME("__unicode__"));

    if (!method && is_unicode(value))
        return unicode_new(vm, as_str(value));

    Value text = method ? call(vm, method, NO_ARGS) : string_or_unicode_of(vm, value);
    return is_unicode(text) ? text : string_to_unicode(vm, text, NULL, NULL);
}

Value format_of(Vm *vm, Value value, Value specification)
{
    if (!is_basestring(specification))
        raise_error(vm, EXC_TypeError, "format expects arg 2 to be string or unicode, not %T", specification);

    bool wants_unicode = is_unicode(specification);
    Value method = special_method(vm, value, NAME("__format__"));
    if (!method && text_of(specification).size)
        warn(vm, EXC_PendingDeprecationWarning, 1, "object.__format__ with a non-empty format string is deprecated");
    if (!method)
        method = get_attr(vm, wants_unicode ? unicode_of(vm, value) : string_of(vm, value), NAME("__format__"));

    Value result = CALL(vm, method, specification);
    if (!is_basestring(result))
        raise_error(vm, EXC_TypeError, "%T.__format__ must return string or unicode, not %T", value, result);
    return wants_unicode && !is_unicode(result) ? unicode_of(vm, result) : result;
}
