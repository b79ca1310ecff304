/* The errors of codecs. Every field can be assigned any value, so none is trusted. */
#include "object/buffer.h"
#include "object/bytes.h"
#include "object/dialect.h"
#include "object/exception/internal.h"

typedef struct UnicodeError {
    Exception base;
    Field encoding, object, reason;
    ptrdiff_t start, end;
} UnicodeError;

static Value str_argument(Vm *vm, const Args *args, size_t index)
{
    Value value = args->values[index];
    Str *text = str_or_null(vm, value);

    if (!text)
        raise_error(vm, EXC_TypeError, "argument %zu must be str, not %U", index + 1,
                    value == NONE ? NAME("None") : type_display_name(vm, type_of(vm, value)));
    return to_value(text);
}

/* The last three arguments are always start, end and reason. */
static UnicodeError *init_range(Vm *vm, Value self, const Arg *arg, size_t count)
{
    UnicodeError *error = (UnicodeError *)self;
    const Args *args = arg[0].rest;

    exception_init(vm, self, arg);
    if (args->count != count)
        raise_error(vm, EXC_TypeError, "function takes exactly %zu arguments (%zu given)", count, args->count);
    if (count == 5)
        gc_set(vm, error, encoding, str_argument(vm, args, 0));
    error->start = to_ptrdiff(vm, args->values[count - 3]);
    error->end = to_ptrdiff(vm, args->values[count - 2]);
    gc_set(vm, error, reason, str_argument(vm, args, count - 1));
    return error;
}

static Value encode_error_init(Vm *vm, Value self, const Arg *arg)
{
    UnicodeError *error = init_range(vm, self, arg, 5);

    gc_set(vm, error, object, str_argument(vm, arg[0].rest, 1));
    return NONE;
}

static Value translate_error_init(Vm *vm, Value self, const Arg *arg)
{
    UnicodeError *error = init_range(vm, self, arg, 4);

    gc_set(vm, error, object, str_argument(vm, arg[0].rest, 0));
    return NONE;
}

static Value decode_error_init(Vm *vm, Value self, const Arg *arg)
{
    UnicodeError *error = init_range(vm, self, arg, 5);
    Value object = arg[0].rest->values[1];

    if (!is_bytes(object)) {
        Span span = buffer_span(vm, object);
        object = to_value(bytes_new(vm, span.data, span.size));
    }
    gc_set(vm, error, object, object);
    return NONE;
}

static bool is_about_one_item(const UnicodeError *error, size_t len)
{
    return (size_t)error->start < len && error->end == error->start + 1;
}

/* What the error is about and where: "byte 0xff in position 3", "characters in position 3-5". */
static Str *describe_range(Vm *vm, const UnicodeError *error, bool of_bytes)
{
    Value object = error->object;

    if (of_bytes && is_bytes(object) && is_about_one_item(error, as_bytes(object)->size))
        return str_format(vm, "byte 0x%02x in position %zd", (uint8_t)as_bytes(object)->data[error->start],
                          error->start);
    if (!of_bytes && is_str(object) && is_about_one_item(error, as_str(object)->length)) {
        uint32_t code_point = str_code_point_at(vm, as_str(object), (size_t)error->start);
        const char *format = code_point <= 0xff     ? "character '\\x%02x' in position %zd"
                             : code_point <= 0xffff ? "character '\\u%04x' in position %zd"
                                                    : "character '\\U%08x' in position %zd";
        return str_format(vm, vm->dialect ? vm->dialect->reword(format) : format, code_point, error->start);
    }
    return str_format(vm, "%s in position %zd-%zd", of_bytes ? "bytes" : "characters", error->start,
                      (ptrdiff_t)((size_t)error->end - 1));
}

static Value codec_error_str(Vm *vm, const UnicodeError *error, bool decoding)
{
    if (!error->object)
        return to_value(vm->roots.empty_str);
    return to_value(str_format(vm, "'%S' codec can't %s %U: %S", to_value_or_none(error->encoding),
                               decoding ? "decode" : "encode", describe_range(vm, error, decoding),
                               to_value_or_none(error->reason)));
}

static Value encode_error_str(Vm *vm, Value self)
{
    return codec_error_str(vm, (UnicodeError *)self, false);
}

static Value decode_error_str(Vm *vm, Value self)
{
    return codec_error_str(vm, (UnicodeError *)self, true);
}

static Value translate_error_str(Vm *vm, Value self)
{
    UnicodeError *error = (UnicodeError *)self;

    if (!error->object)
        return to_value(vm->roots.empty_str);
    return to_value(
        str_format(vm, "can't translate %U: %S", describe_range(vm, error, false), to_value_or_none(error->reason)));
}

static const Member unicode_error_members[] = {
    {"encoding", offsetof(UnicodeError, encoding), MEMBER_WRITABLE, "The name of the codec."},
    {"object", offsetof(UnicodeError, object), MEMBER_WRITABLE, "What was being converted."},
    {"start", offsetof(UnicodeError, start), MEMBER_WRITABLE | MEMBER_INDEX, "The index of the first bad item."},
    {"end", offsetof(UnicodeError, end), MEMBER_WRITABLE | MEMBER_INDEX, "The index just past the last bad item."},
    {"reason", offsetof(UnicodeError, reason), MEMBER_WRITABLE, "What is wrong."},
    {0},
};

const TypeSpec UnicodeEncodeError_spec = {
    EXCEPTION_WITH_FIELDS(UnicodeEncodeError, UnicodeError, UnicodeError, encoding, reason),
    .init = {"UnicodeEncodeError(*args, **)", encode_error_init, "Text can't be encoded."},
    .slots = {.str = encode_error_str},
    .members = unicode_error_members,
};

const TypeSpec UnicodeDecodeError_spec = {
    EXCEPTION_WITH_FIELDS(UnicodeDecodeError, UnicodeError, UnicodeError, encoding, reason),
    .init = {"UnicodeDecodeError(*args, **)", decode_error_init, "Bytes can't be decoded."},
    .slots = {.str = decode_error_str},
    .members = unicode_error_members,
};

const TypeSpec UnicodeTranslateError_spec = {
    EXCEPTION_WITH_FIELDS(UnicodeTranslateError, UnicodeError, UnicodeError, encoding, reason),
    .init = {"UnicodeTranslateError(*args, **)", translate_error_init, "Text can't be translated."},
    .slots = {.str = translate_error_str},
    .members = unicode_error_members,
};
