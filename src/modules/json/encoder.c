/* Values to JSON text, all into one buffer. */
#include <math.h>

#include "base/float_text.h"
#include "base/utf8.h"
#include "modules/json/json.h"
#include "object/function.h"

typedef enum { QUOTE_ASCII, QUOTE_UNICODE, QUOTE_BY_CALL } Quoting;

typedef struct {
    Object object;
    Field markers; /* None turns off the check for cycles; it is not otherwise used */
    Field fallback, quote, indent;
    REF(Str) key_separator;
    REF(Str) item_separator;
    bool sorts_keys, skips_keys, allows_nan;
    Quoting quoting;
} Encoder;

/* A chain of values, each inside the last. */
typedef struct {
    size_t length;
    Value landmark; /* the one at the last length that is a power of two: a cycle must come round to one such */
} Trail;

typedef struct {
    Vm *vm;
    const Encoder *encoder;
    size_t depth;
    ptrdiff_t indent_level;

    /* `default` may make new containers each time round a cycle, so the objects that it is given are followed apart. */
    Trail containers, others;

    Builder text;
} Writer;

ALWAYS_INLINE void write_word(Writer *writer, const char *word)
{
    size_t size = strlen(word);

    memcpy(builder_reserve(writer->vm, &writer->text, size), word, size);
    writer->text.size += size;
}

/* Separators are a byte or two, too short to be worth a call of memcpy. */
ALWAYS_INLINE void write_separator(Writer *writer, const Str *separator)
{
    for (size_t i = 0; i < separator->size; i++)
        builder_add_byte(writer->vm, &writer->text, separator->data[i]);
}

/* ---- Strings ---- */

static char *put_code_unit(char *out, uint32_t unit)
{
    static const char digits[] = "0123456789abcdef";

    *out++ = '\\';
    *out++ = 'u';
    for (int shift = 12; shift >= 0; shift -= 4)
        *out++ = digits[unit >> shift & 15];
    return out;
}

static void add_escape(Vm *vm, Builder *text, uint32_t code_point)
{
    static const char letters[128] = {
        ['"'] = '"', ['\\'] = '\\', ['\b'] = 'b', ['\f'] = 'f', ['\n'] = 'n', ['\r'] = 'r', ['\t'] = 't'};
    char *out = builder_reserve(vm, text, sizeof "\\uXXXX\\uXXXX");

    if (code_point < 128 && letters[code_point]) {
        *out++ = '\\';
        *out++ = letters[code_point];
    } else if (code_point < 0x10000) {
        out = put_code_unit(out, code_point);
    } else {
        out = put_code_unit(out, 0xD800 + ((code_point - 0x10000) >> 10));
        out = put_code_unit(out, 0xDC00 + (code_point & 0x3FF));
    }
    text->size = out - text->data;
}

ALWAYS_INLINE void add_quoted(Vm *vm, Builder *text, const Str *string, bool ascii_only)
{
    const char *at = string->data, *end = at + string->size;

    builder_add_byte(vm, text, '"');
    while (at < end) {
        const char *special = json_skip_plain(at, end, ascii_only);

        memcpy(builder_reserve(vm, text, special - at), at, special - at);
        text->size += special - at;
        at = special;
        if (at < end)
            add_escape(vm, text, utf8_decode(&at));
    }
    builder_add_byte(vm, text, '"');
}

static Value quoted(Vm *vm, Value string, bool ascii_only)
{
    Builder text;

    if (!is_str(string))
        raise_error(vm, EXC_TypeError, "first argument must be a string, not %T", string);
    builder_start(&text);
    add_quoted(vm, &text, as_str(string), ascii_only);
    return to_value(builder_to_str(vm, &text));
}

Value json_quote(Vm *vm, Value module, const Arg *arg)
{
    return quoted(vm, arg[0].value, false);
}

Value json_quote_ascii(Vm *vm, Value module, const Arg *arg)
{
    return quoted(vm, arg[0].value, true);
}

static void write_string(Writer *writer, Str *string)
{
    Vm *vm = writer->vm;

    if (writer->encoder->quoting == QUOTE_ASCII) {
        add_quoted(vm, &writer->text, string, true);
    } else if (writer->encoder->quoting == QUOTE_UNICODE) {
        add_quoted(vm, &writer->text, string, false);
    } else {
        Value text = CALL(vm, writer->encoder->quote, to_value(string));

        if (!is_str(text))
            raise_error(vm, EXC_TypeError, "encoder() must return a string, not %T", text);
        builder_add_str(vm, &writer->text, as_str(text));
    }
}

/* ---- Numbers and words ---- */

static void write_small_int(Writer *writer, int64_t number)
{
    char digits[24], *end = digits + sizeof digits, *start = end;
    uint64_t rest = number < 0 ? -(uint64_t)number : (uint64_t)number;

    do
        *--start = (char)('0' + rest % 10);
    while (rest /= 10);
    if (number < 0)
        *--start = '-';
    builder_add(writer->vm, &writer->text, start, end - start);
}

static void write_float(Writer *writer, Value value)
{
    double number = as_float(value);

    if (isfinite(number)) {
        char *out = builder_reserve(writer->vm, &writer->text, FLOAT_REPR_SIZE);
        writer->text.size += float_format(out, number, 'r', 0, FLOAT_ADD_DOT_ZERO);
        return;
    }
    if (!writer->encoder->allows_nan)
        raise_error(writer->vm, EXC_ValueError, "Out of range float values are not JSON compliant: %R", value);
    builder_add_text(writer->vm, &writer->text, isnan(number) ? "NaN" : number > 0 ? "Infinity" : "-Infinity");
}

static bool is_scalar(Value value)
{
    return is_int(value) || value == NONE || is_float(value);
}

static void write_scalar(Writer *writer, Value value)
{
    if (is_small_int(value))
        write_small_int(writer, as_small_int(value));
    else if (value == NONE)
        write_word(writer, "null");
    else if (value == TRUE)
        write_word(writer, "true");
    else if (value == FALSE)
        write_word(writer, "false");
    else if (is_float(value))
        write_float(writer, value);
    else
        builder_add_str(writer->vm, &writer->text, int_to_str(writer->vm, value, 10));
}

/* ---- Arrays and objects ---- */

static void write_value(Writer *writer, Value value);

static void write_line_break(Writer *writer)
{
    builder_add_byte(writer->vm, &writer->text, '\n');
    for (ptrdiff_t i = 0; i < writer->indent_level; i++)
        builder_add_str(writer->vm, &writer->text, as_str(writer->encoder->indent));
}

/* `count` items have been written so far. */
ALWAYS_INLINE void begin_item(Writer *writer, size_t count)
{
    if (count > 0)
        write_separator(writer, writer->encoder->item_separator);
    else
        writer->indent_level++;
    if (UNLIKELY(writer->encoder->indent != NONE))
        write_line_break(writer);
    vm_poll(writer->vm);
}

static void end_items(Writer *writer, size_t count, char closer)
{
    writer->indent_level -= count > 0;
    if (count > 0 && writer->encoder->indent != NONE)
        write_line_break(writer);
    builder_add_byte(writer->vm, &writer->text, closer);
}

static void write_array(Writer *writer, Value array)
{
    Vm *vm = writer->vm;
    size_t count = 0;

    builder_add_byte(vm, &writer->text, '[');
    if (is_exact_list(array)) {
        while (count < as_list(array)->len) {
            Value item = as_list(array)->items[count];

            begin_item(writer, count++);
            write_value(writer, item);
        }
    } else {
        for (const Tuple *items = tuple_from_iterable(vm, array); count < items->len; count++) {
            begin_item(writer, count);
            write_value(writer, items->items[count]);
        }
    }
    end_items(writer, count, ']');
}

static void write_scalar_key(Writer *writer, Value key)
{
    size_t start = writer->text.size;

    write_scalar(writer, key);

    Str *text = str_from_utf8(writer->vm, writer->text.data + start, writer->text.size - start);
    writer->text.size = start;
    write_string(writer, text);
}

/* False if the member is skipped. */
static bool write_member(Writer *writer, size_t count, Value key, Value value)
{
    if (UNLIKELY(!is_str(key) && !is_scalar(key))) {
        if (!writer->encoder->skips_keys)
            raise_error(writer->vm, EXC_TypeError, "keys must be str, int, float, bool or None, not %U",
                        type_of(writer->vm, key)->name);
        return false;
    }
    begin_item(writer, count);
    if (is_str(key))
        write_string(writer, as_str(key));
    else
        write_scalar_key(writer, key);
    write_separator(writer, writer->encoder->key_separator);
    write_value(writer, value);
    return true;
}

/* For a subclass, which may have its own items(), or to sort. */
static size_t write_listed_members(Writer *writer, Value object)
{
    Vm *vm = writer->vm;
    List *items = list_from_iterable(vm, call_method(vm, object, NAME("items"), NO_ARGS));
    size_t count = 0;

    if (writer->encoder->sorts_keys)
        list_sort(vm, items, NONE, false);
    for (size_t i = 0; i < items->len; i++) {
        Value item = items->items[i];

        if (!is_tuple(item) || as_tuple(item)->len != 2)
            raise_error(vm, EXC_ValueError, "items must return 2-tuples");
        count += write_member(writer, count, as_tuple(item)->items[0], as_tuple(item)->items[1]);
    }
    return count;
}

static void write_object(Writer *writer, Value object)
{
    size_t count = 0, position = 0;

    builder_add_byte(writer->vm, &writer->text, '{');
    if (is_exact_dict(object) && !writer->encoder->sorts_keys) {
        for (Value key, value; dict_next(as_dict(object), &position, &key, &value);)
            count += write_member(writer, count, key, value);
    } else if (dict_len(as_dict(object)) > 0) {
        count = write_listed_members(writer, object);
    }
    end_items(writer, count, '}');
}

static void write_compound(Writer *writer, Value value)
{
    Vm *vm = writer->vm;
    bool is_array = is_list(value) || is_tuple(value);
    Trail *trail = is_array || is_dict(value) ? &writer->containers : &writer->others, outer = *trail;

    if (UNLIKELY(value == outer.landmark) && writer->encoder->markers != NONE)
        raise_error(vm, EXC_ValueError, "Circular reference detected");
    if (UNLIKELY(++writer->depth > JSON_MAX_DEPTH))
        raise_error(vm, EXC_RecursionError, "maximum recursion depth exceeded while encoding a JSON object");
    stack_check(vm);
    if ((++trail->length & outer.length) == 0)
        trail->landmark = value;

    if (is_dict(value))
        write_object(writer, value);
    else if (is_array)
        write_array(writer, value);
    else
        write_value(writer, CALL(vm, writer->encoder->fallback, value));
    *trail = outer;
    writer->depth--;
}

static void write_value(Writer *writer, Value value)
{
    if (is_str(value))
        write_string(writer, as_str(value));
    else if (is_scalar(value))
        write_scalar(writer, value);
    else
        write_compound(writer, value);
}

/* ---- The type ---- */

static Value encoder_encode(Vm *vm, Value self, const Arg *arg)
{
    Writer writer; /* not zeroed, which would be much of the cost of a small value */

    writer.vm = vm;
    writer.encoder = (Encoder *)self;
    writer.depth = 0;
    writer.indent_level = arg[1].index;
    writer.containers = writer.others = (Trail){0};
    builder_start(&writer.text);
    write_value(&writer, arg[0].value);
    return TUPLE(vm, to_value(builder_to_str(vm, &writer.text)));
}

static Value encoder_call(Vm *vm, Value self, const Args *args)
{
    static const Method encode = {"_iterencode(obj, _current_indent_level: int)", encoder_encode};
    return method_call(vm, &encode, NULL, self, args);
}

static Quoting quoting_of(Value quote)
{
    NativeFunction *function = has_exact_kind(quote, KIND_NATIVE) ? ((Native *)quote)->method->function : NULL;
    return function == json_quote_ascii ? QUOTE_ASCII : function == json_quote ? QUOTE_UNICODE : QUOTE_BY_CALL;
}

static Value encoder_create(Vm *vm, Value class, const Arg *arg)
{
    if (arg[0].value != NONE && !is_dict(arg[0].value))
        raise_error(vm, EXC_TypeError, "make_encoder() argument 1 must be dict or None, not %T", arg[0].value);

    Encoder *encoder = object_new(vm, as_type(class));
    gc_init(encoder->markers, arg[0].value);
    gc_init(encoder->fallback, arg[1].value);
    gc_init(encoder->quote, arg[2].value);
    gc_init(encoder->indent, to_value_or_none(arg[3].str));
    gc_init(encoder->key_separator, arg[4].str);
    gc_init(encoder->item_separator, arg[5].str);
    gc_touch(vm, encoder);
    encoder->sorts_keys = arg[6].flag;
    encoder->skips_keys = arg[7].flag;
    encoder->allows_nan = arg[8].flag;
    encoder->quoting = quoting_of(encoder->quote);
    return to_value(encoder);
}

static const Member encoder_members[] = {
    {"markers", offsetof(Encoder, markers)},
    {"default", offsetof(Encoder, fallback)},
    {"encoder", offsetof(Encoder, quote)},
    {"indent", offsetof(Encoder, indent)},
    {"key_separator", offsetof(Encoder, key_separator)},
    {"item_separator", offsetof(Encoder, item_separator)},
    {"sort_keys", offsetof(Encoder, sorts_keys), MEMBER_BOOL},
    {"skipkeys", offsetof(Encoder, skips_keys), MEMBER_BOOL},
    {0},
};

const TypeSpec json_encoder_spec = {
    .name = "_json.Encoder",
    .size = sizeof(Encoder),
    .traced = TRACED(Encoder, markers, item_separator),
    .create = {"make_encoder(markers, default, encoder, indent: str | None, key_separator: str, item_separator: str, "
               "sort_keys: bool, skipkeys: bool, allow_nan: bool)",
               encoder_create, "Writes JSON: encoder(obj, indent_level) gives the text, as a tuple of pieces."},
    .slots = {.call = encoder_call},
    .members = encoder_members,
};
