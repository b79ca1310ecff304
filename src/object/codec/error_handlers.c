/* The standard error handlers. Native codecs use them directly; the functions of an exception are for other codecs. */
#include "base/unicode.h"
#include "base/utf8.h"
#include "object/bytes.h"
#include "object/codec/engine.h"
#include "object/codec/registry.h"
#include "object/function.h"
#include "object/object.h"

enum { ESCAPED_BYTES = 0xDC00 }; /* surrogateescape turns byte n into this plus n */

static const char *const mode_names[ERRORS_OTHER] = {
    "strict",        "ignore",           "replace",           "surrogateescape",
    "surrogatepass", "backslashreplace", "xmlcharrefreplace", "namereplace",
};

ErrorMode error_mode_named(const char *name)
{
    ErrorMode mode = ERRORS_STRICT;

    while (name && mode < ERRORS_OTHER && strcmp(name, mode_names[mode]) != 0)
        mode++;
    return mode;
}

/* How an encoding would write a surrogate. A size of 0 means that it is not a Unicode transformation format. */
typedef struct SurrogateForm {
    size_t size;
    bool big_endian;
} SurrogateForm;

static SurrogateForm surrogate_form(const char *encoding)
{
    static const struct {
        const char *name;
        SurrogateForm form;
    } forms[] = {
        {"utf8", {3}},          {"cp65001", {3}}, {"utf16", {2}},   {"utf16le", {2}},
        {"utf16be", {2, true}}, {"utf32", {4}},   {"utf32le", {4}}, {"utf32be", {4, true}},
    };

    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        if (encoding_is(encoding, forms[i].name))
            return forms[i].form;
    }
    return (SurrogateForm){0};
}

static bool pass_surrogate_in(Vm *vm, Builder *out, SurrogateForm form, Span input, size_t start, size_t *end)
{
    const char *at = input.data + start;
    uint32_t character = 0;

    if (form.size == 0 || start + form.size > input.size)
        return false;
    if (form.size == 3)
        character = utf8_valid_prefix(at, 3, true) == 3 ? utf8_peek(at) : 0;
    for (size_t i = 0; form.size != 3 && i < form.size; i++)
        character = character << 8 | (uint8_t)at[form.big_endian ? i : form.size - 1 - i];
    if (!is_surrogate(character))
        return false;
    builder_add_code_point(vm, out, character);
    *end = start + form.size;
    return true;
}

static bool escape_bytes(Vm *vm, Builder *out, Span input, size_t start, size_t *end)
{
    size_t at = start;

    for (; at < *end && at - start < UTF8_MAX_WIDTH && (uint8_t)input.data[at] >= 0x80; at++)
        builder_add_code_point(vm, out, ESCAPED_BYTES + (uint8_t)input.data[at]);
    if (at > start)
        *end = at;
    return at > start;
}

bool replace_undecodable(Vm *vm, Builder *out, ErrorMode mode, const char *encoding, Span input, size_t start,
                         size_t *end)
{
    switch (mode) {
    case ERRORS_IGNORE:
        return true;
    case ERRORS_REPLACE:
        builder_add_code_point(vm, out, REPLACEMENT_CHARACTER);
        return true;
    case ERRORS_BACKSLASH_REPLACE:
        for (size_t at = start; at < *end; at++)
            builder_add_escape(vm, out, (uint8_t)input.data[at]);
        return true;
    case ERRORS_SURROGATE_ESCAPE:
        return escape_bytes(vm, out, input, start, end);
    case ERRORS_SURROGATE_PASS:
        return pass_surrogate_in(vm, out, surrogate_form(encoding), input, start, end);
    default:
        return false;
    }
}

static bool pass_surrogate_out(Vm *vm, Builder *out, SurrogateForm form, uint32_t character)
{
    if (form.size == 0 || !is_surrogate(character))
        return false;
    if (form.size == 3)
        builder_add_code_point(vm, out, character);
    for (size_t i = 0; form.size != 3 && i < form.size; i++)
        builder_add_byte(vm, out, (uint8_t)(character >> 8 * (form.big_endian ? form.size - 1 - i : i)));
    return true;
}

static bool replace_character(Vm *vm, Builder *out, ErrorMode mode, const char *encoding, uint32_t character)
{
    char name[UNICODE_NAME_SIZE];

    switch (mode) {
    case ERRORS_IGNORE:
        return true;
    case ERRORS_REPLACE:
        builder_add_byte(vm, out, '?');
        return true;
    case ERRORS_XML_REPLACE:
        builder_add_format(vm, out, "&#%u;", character);
        return true;
    case ERRORS_NAME_REPLACE:
    case ERRORS_BACKSLASH_REPLACE:
        if (mode == ERRORS_NAME_REPLACE && unicode_name(character, name))
            builder_add_format(vm, out, "\\N{%s}", name);
        else
            builder_add_escape(vm, out, character);
        return true;
    case ERRORS_SURROGATE_ESCAPE:
        builder_add_byte(vm, out, (uint8_t)character);
        return character >= ESCAPED_BYTES + 0x80 && character <= ESCAPED_BYTES + 0xFF;
    case ERRORS_SURROGATE_PASS:
        return pass_surrogate_out(vm, out, surrogate_form(encoding), character);
    default:
        return false;
    }
}

Value replace_unencodable(Vm *vm, ErrorMode mode, const char *encoding, const char *text, size_t size)
{
    Builder out;

    builder_start(&out);
    for (const char *at = text; at < text + size;) {
        if (!replace_character(vm, &out, mode, encoding, utf8_decode(&at)))
            return EMPTY;
    }
    if (mode == ERRORS_SURROGATE_ESCAPE || mode == ERRORS_SURROGATE_PASS)
        return to_value(builder_to_bytes(vm, &out));
    return to_value(builder_to_str(vm, &out));
}

/* What a Unicode error says, with its range clamped to its object. */
typedef struct Fault {
    const char *encoding;
    Value object;
    size_t start, end;
} Fault;

static Fault read_fault(Vm *vm, Value error, bool is_decoding)
{
    Value object = get_attr(vm, error, NAME("object")), encoding = get_attr(vm, error, NAME("encoding"));

    if (is_decoding ? !is_bytes(object) : !is_str(object))
        raise_error(vm, EXC_TypeError, "object attribute must be %s", is_decoding ? "bytes" : "unicode");
    ptrdiff_t length = (ptrdiff_t)(is_decoding ? as_bytes(object)->size : as_str(object)->length);
    ptrdiff_t start = to_ptrdiff(vm, get_attr(vm, error, NAME("start")));
    ptrdiff_t end = to_ptrdiff(vm, get_attr(vm, error, NAME("end")));

    return (Fault){is_str(encoding) ? str_text(vm, as_str(encoding)) : "", object,
                   (size_t)MAX(MIN(start, length - 1), 0), (size_t)MIN(MAX(end, 1), length)};
}

static Value replacement_for_text(Vm *vm, ErrorMode mode, const Fault *fault, bool is_translating)
{
    const Str *bad = str_slice(vm, as_str(fault->object), fault->start, fault->end);
    Builder out;

    if (!is_translating || mode != ERRORS_REPLACE)
        return replace_unencodable(vm, mode, fault->encoding, bad->data, bad->size);
    builder_start(&out);
    builder_add_repeated(vm, &out, REPLACEMENT_CHARACTER, bad->length);
    return to_value(builder_to_str(vm, &out));
}

static Value replacement_for_bytes(Vm *vm, ErrorMode mode, Fault *fault)
{
    Span input = {as_bytes(fault->object)->data, as_bytes(fault->object)->size};
    Builder out;

    builder_start(&out);
    if (!replace_undecodable(vm, &out, mode, fault->encoding, input, fault->start, &fault->end))
        return EMPTY;
    return to_value(builder_to_str(vm, &out));
}

/* self is the mode. */
static Value handle_error(Vm *vm, Value self, const Arg *arg)
{
    ErrorMode mode = (ErrorMode)as_small_int(self);
    Value error = arg[0].value;

    if (mode == ERRORS_STRICT && !is_exception(error))
        raise_error(vm, EXC_TypeError, "codec must pass exception instance");
    if (mode == ERRORS_STRICT)
        raise_value(vm, error);

    bool is_decoding = is_exception(error) && exception_is(vm, error, EXC_UnicodeDecodeError);
    bool is_encoding = is_exception(error) && exception_is(vm, error, EXC_UnicodeEncodeError);
    bool is_translating = is_exception(error) && exception_is(vm, error, EXC_UnicodeTranslateError);
    bool can_decode = mode != ERRORS_XML_REPLACE && mode != ERRORS_NAME_REPLACE;
    bool can_translate = can_decode && mode != ERRORS_SURROGATE_ESCAPE && mode != ERRORS_SURROGATE_PASS;
    if (!is_encoding && !(is_decoding && can_decode) && !(is_translating && can_translate))
        raise_error(vm, EXC_TypeError, "don't know how to handle %T in error callback", error);

    Fault fault = read_fault(vm, error, is_decoding);
    Value replacement =
        is_decoding ? replacement_for_bytes(vm, mode, &fault) : replacement_for_text(vm, mode, &fault, is_translating);
    if (!replacement)
        raise_value(vm, error);
    return TUPLE(vm, replacement, small_int((int64_t)fault.end));
}

static const Method handlers[ERRORS_OTHER] = {
    {"strict_errors(error, /)", handle_error, "Raise the error."},
    {"ignore_errors(error, /)", handle_error, "Leave out what is bad."},
    {"replace_errors(error, /)", handle_error, "Put a question mark or U+FFFD for what is bad."},
    {"surrogateescape(error, /)", handle_error, "Carry bad bytes as lone surrogates, and back."},
    {"surrogatepass(error, /)", handle_error, "Let surrogates through a Unicode encoding."},
    {"backslashreplace_errors(error, /)", handle_error, "Put a backslash escape for what is bad."},
    {"xmlcharrefreplace_errors(error, /)", handle_error, "Put an XML character reference for each bad character."},
    {"namereplace_errors(error, /)", handle_error, "Put an escape with its name for each bad character."},
};

Dict *standard_error_handlers(Vm *vm)
{
    Dict *table = dict_new(vm);

    for (ErrorMode mode = 0; mode < ERRORS_OTHER; mode++)
        dict_set_str(vm, table, static_name(vm, mode_names[mode]), native_new(vm, &handlers[mode], small_int(mode)));
    return table;
}
