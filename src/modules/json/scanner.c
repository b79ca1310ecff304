/* JSON text to values. It reads a str's bytes, and counts characters only at the start, the end and an error. */
#include "base/float_text.h"
#include "modules/json/json.h"

typedef struct {
    Object object;
    Field object_hook, object_pairs_hook, parse_float, parse_int, parse_constant;
    bool strict;
} Scanner;

/* Each read_ function starts at `at` and leaves it just after what it read. */
typedef struct {
    Vm *vm;
    const Scanner *scanner;
    Str *text;
    const char *at, *end;
    int depth;
    bool strict;
} Reader;

static Reader reader_start(Vm *vm, Value text, ptrdiff_t index, bool strict)
{
    if (!is_str(text))
        raise_error(vm, EXC_TypeError, "first argument must be a string, not %T", text);

    Str *str = as_str(text);
    size_t offset = index <= 0 ? 0 : (size_t)index >= str->length ? str->size : str_offset_of(vm, str, index);
    return (Reader){.vm = vm, .text = str, .at = str->data + offset, .end = str->data + str->size, .strict = strict};
}

static Value index_at(const Reader *reader, const char *at)
{
    Str *text = reader->text;

    if (at == reader->end)
        return small_int((int64_t)text->length);
    return small_int((int64_t)str_index_of(reader->vm, text, text->size - (reader->end - at)));
}

static NORETURN void raise_malformed(Vm *vm, const char *message, Str *text, Value index)
{
    Value class = import_attribute(vm, "json.decoder", "JSONDecodeError");
    Value error = CALL(vm, class, to_value(str_from_text(vm, message)), to_value(text), index);

    if (!is_exception(error))
        raise_error(vm, EXC_TypeError, "exceptions must derive from BaseException");
    raise_value(vm, error);
}

static NORETURN void refuse(const Reader *reader, const char *message, const char *at)
{
    raise_malformed(reader->vm, message, reader->text, index_at(reader, at));
}

/* Zero at the end of the text. */
ALWAYS_INLINE char peek(const Reader *reader)
{
    return reader->at < reader->end ? *reader->at : '\0';
}

ALWAYS_INLINE char skip_whitespace(Reader *reader)
{
    for (;; reader->at++) {
        char byte = peek(reader);
        if ((uint8_t)byte > ' ' || (byte != ' ' && byte != '\n' && byte != '\t' && byte != '\r'))
            return byte;
    }
}

/* ---- Strings ---- */

/* The code unit of the "uXXXX" at `at`. */
static uint32_t read_code_unit(const Reader *reader, const char *at)
{
    uint32_t unit = 0;

    for (int i = 1; i <= 4; i++) {
        uint8_t byte = reader->end - at > 5 ? (uint8_t)at[i] : 0;
        uint8_t digit = (uint8_t)(byte - '0'), letter = (uint8_t)((byte | 0x20) - 'a');

        if (digit >= 10 && letter >= 6)
            refuse(reader, "Invalid \\uXXXX escape", at);
        unit = unit << 4 | (digit < 10 ? digit : letter + 10U);
    }
    return unit;
}

static uint32_t read_unicode_escape(Reader *reader)
{
    uint32_t high = read_code_unit(reader, reader->at + 1);
    const char *next = reader->at += 6;

    if (high - 0xD800 >= 0x400 || reader->end - next <= 6 || next[0] != '\\' || next[1] != 'u')
        return high;

    uint32_t low = read_code_unit(reader, next + 1);
    if (low - 0xDC00 >= 0x400)
        return high;
    reader->at += 6;
    return 0x10000 + ((high - 0xD800) << 10 | (low - 0xDC00));
}

static uint32_t read_escape(Reader *reader)
{
    static const char meanings[256] = {
        ['"'] = '"', ['\\'] = '\\', ['/'] = '/', ['b'] = '\b', ['f'] = '\f', ['n'] = '\n', ['r'] = '\r', ['t'] = '\t'};
    uint8_t letter = (uint8_t)reader->at[1];

    if (letter == 'u')
        return read_unicode_escape(reader);
    if (!meanings[letter])
        refuse(reader, "Invalid \\escape", reader->at);
    reader->at += 2;
    return (uint8_t)meanings[letter];
}

/* The text from `start` to `at` is plain; what is at `at` is not, and is not the closing quote. */
static NOINLINE Str *read_escaped_string(Reader *reader, const char *start)
{
    Vm *vm = reader->vm;
    Builder text;

    builder_start(&text);
    for (const char *plain = start;; reader->at = json_skip_plain(plain, reader->end, false)) {
        const char *at = reader->at;

        if (at > plain)
            builder_add(vm, &text, plain, at - plain);
        if (at == reader->end || (*at == '\\' && at + 1 == reader->end))
            raise_malformed(vm, "Unterminated string starting at", reader->text,
                            small_int(as_small_int(index_at(reader, start)) - 1));
        if (*at == '"')
            break;
        if (*at != '\\' && reader->strict)
            refuse(reader, "Invalid control character at", at);
        builder_add_code_point(vm, &text, *at == '\\' ? read_escape(reader) : (uint8_t)*reader->at++);
        plain = reader->at;
    }
    reader->at++;
    return builder_to_str(vm, &text);
}

/* From just after the opening quote. Keys repeat, so they are interned. */
ALWAYS_INLINE Str *read_string(Reader *reader, bool is_key)
{
    const char *start = reader->at;

    reader->at = json_skip_plain(start, reader->end, false);
    if (UNLIKELY(peek(reader) != '"')) {
        Str *text = read_escaped_string(reader, start);
        return is_key ? str_intern(reader->vm, text) : text;
    }

    size_t size = reader->at++ - start;
    return is_key ? str_intern_utf8(reader->vm, start, size) : str_from_utf8(reader->vm, start, size);
}

Value json_scan_string(Vm *vm, Value module, const Arg *arg)
{
    Reader reader = reader_start(vm, arg[0].value, arg[1].index, arg[2].flag);

    if ((size_t)arg[1].index > reader.text->length)
        raise_error(vm, EXC_ValueError, "end is out of bounds");

    Str *text = read_string(&reader, false);
    return TUPLE(vm, to_value(text), index_at(&reader, reader.at));
}

/* ---- Numbers and words ---- */

static NORETURN void raise_no_value(const Reader *reader, const char *at)
{
    raise_value(reader->vm, stop_iteration_new(reader->vm, index_at(reader, at)));
}

static bool digit_at(const Reader *reader, const char *at)
{
    return at < reader->end && (uint8_t)(*at - '0') < 10;
}

static const char *skip_digits(const Reader *reader, const char *at)
{
    while (digit_at(reader, at))
        at++;
    return at;
}

static const char *skip_fraction_and_exponent(const Reader *reader, const char *at)
{
    if (digit_at(reader, at + 1) && *at == '.')
        at = skip_digits(reader, at + 1);
    if (reader->end - at < 2 || (*at | 0x20) != 'e')
        return at;

    const char *digits = at + (at[1] == '+' || at[1] == '-' ? 2 : 1);
    return digit_at(reader, digits) ? skip_digits(reader, digits) : at;
}

/* Calls one of the decoder's hooks on the text just read. */
static Value convert(const Reader *reader, Value hook, const char *start)
{
    return CALL(reader->vm, hook, to_value(str_from_utf8(reader->vm, start, reader->at - start)));
}

static Value read_number(Reader *reader)
{
    enum { SAFE_DIGITS = 18 };
    Vm *vm = reader->vm;
    const char *start = reader->at, *digits = start + (peek(reader) == '-');

    if (!digit_at(reader, digits))
        raise_no_value(reader, start);

    const char *integer_end = *digits == '0' ? digits + 1 : skip_digits(reader, digits);
    reader->at = integer_end == reader->end ? integer_end : skip_fraction_and_exponent(reader, integer_end);
    if (reader->at != integer_end) {
        double number;

        if (reader->scanner->parse_float != to_value(CORE_TYPE(vm, FLOAT)))
            return convert(reader, reader->scanner->parse_float, start);
        float_scan(start, reader->at - start, &number);
        return float_new(vm, number);
    }
    if (reader->scanner->parse_int != to_value(CORE_TYPE(vm, INT)) || integer_end - digits > SAFE_DIGITS)
        return convert(reader, reader->scanner->parse_int, start);

    int64_t magnitude = 0;
    for (const char *at = digits; at < integer_end; at++)
        magnitude = magnitude * 10 + (*at - '0');
    return small_int(digits == start ? magnitude : -magnitude);
}

ALWAYS_INLINE bool read_word(Reader *reader, const char *word)
{
    size_t size = strlen(word);

    if ((size_t)(reader->end - reader->at) < size || memcmp(reader->at, word, size) != 0)
        return false;
    reader->at += size;
    return true;
}

static Value read_word_or_number(Reader *reader)
{
    const char *start = reader->at;

    if (digit_at(reader, start))
        return read_number(reader);
    if (read_word(reader, "null"))
        return NONE;
    if (read_word(reader, "true"))
        return TRUE;
    if (read_word(reader, "false"))
        return FALSE;
    if (read_word(reader, "NaN") || read_word(reader, "Infinity") || read_word(reader, "-Infinity"))
        return convert(reader, reader->scanner->parse_constant, start);
    return read_number(reader);
}

/* ---- Arrays and objects ---- */

static Value read_value(Reader *reader);

/* Steps over the opening bracket, and says whether there is anything inside. */
static bool open_container(Reader *reader, char closer, const char *noun)
{
    if (UNLIKELY(++reader->depth > JSON_MAX_DEPTH))
        raise_error(reader->vm, EXC_RecursionError,
                    "maximum recursion depth exceeded while decoding a JSON %s from a unicode string", noun);
    stack_check(reader->vm);
    reader->at++;
    return skip_whitespace(reader) != closer;
}

static void close_container(Reader *reader)
{
    reader->at++;
    reader->depth--;
}

/* After an item: steps over the comma and says true, or stops at the closer. */
ALWAYS_INLINE bool continue_container(Reader *reader, char closer)
{
    char next = skip_whitespace(reader);
    const char *comma = reader->at;

    if (next == closer)
        return false;
    if (UNLIKELY(next != ','))
        refuse(reader, "Expecting ',' delimiter", comma);
    reader->at++;
    if (UNLIKELY(skip_whitespace(reader) == closer))
        refuse(reader,
               closer == ']' ? "Illegal trailing comma before end of array"
                             : "Illegal trailing comma before end of object",
               comma);
    vm_poll(reader->vm);
    return true;
}

static Value read_array(Reader *reader)
{
    List *items = list_new(reader->vm, 0);

    for (bool more = open_container(reader, ']', "array"); more; more = continue_container(reader, ']'))
        list_append(reader->vm, items, read_value(reader));
    close_container(reader);
    return to_value(items);
}

/* A key and its colon. */
static Str *read_key(Reader *reader)
{
    if (UNLIKELY(peek(reader) != '"'))
        refuse(reader, "Expecting property name enclosed in double quotes", reader->at);
    reader->at++;

    Str *key = read_string(reader, true);
    if (UNLIKELY(skip_whitespace(reader) != ':'))
        refuse(reader, "Expecting ':' delimiter", reader->at);
    reader->at++;
    skip_whitespace(reader);
    return key;
}

static Value read_object(Reader *reader)
{
    Vm *vm = reader->vm;
    const Scanner *scanner = reader->scanner;
    List *pairs = scanner->object_pairs_hook != NONE ? list_new(vm, 0) : NULL;
    Dict *dict = pairs ? NULL : dict_new(vm);

    for (bool more = open_container(reader, '}', "object"); more; more = continue_container(reader, '}')) {
        Str *key = read_key(reader);
        Value value = read_value(reader);

        if (pairs)
            list_append(vm, pairs, TUPLE(vm, to_value(key), value));
        else
            dict_set_str(vm, dict, key, value);
    }
    close_container(reader);
    if (pairs)
        return CALL(vm, scanner->object_pairs_hook, to_value(pairs));
    return scanner->object_hook != NONE ? CALL(vm, scanner->object_hook, to_value(dict)) : to_value(dict);
}

static Value read_value(Reader *reader)
{
    switch (peek(reader)) {
    case '"':
        reader->at++;
        return to_value(read_string(reader, false));
    case '[':
        return read_array(reader);
    case '{':
        return read_object(reader);
    default:
        return read_word_or_number(reader);
    }
}

/* ---- The type ---- */

static Value scanner_scan(Vm *vm, Value self, const Arg *arg)
{
    Reader reader = reader_start(vm, arg[0].value, arg[1].index, ((Scanner *)self)->strict);

    if (arg[1].index < 0)
        raise_error(vm, EXC_ValueError, "idx cannot be negative");
    if (reader.at == reader.end)
        raise_value(vm, stop_iteration_new(vm, int_from_int64(vm, arg[1].index)));
    reader.scanner = (Scanner *)self;

    Value value = read_value(&reader);
    return TUPLE(vm, value, index_at(&reader, reader.at));
}

static Value scanner_call(Vm *vm, Value self, const Args *args)
{
    static const Method scan = {"scan_once(string, idx: index)", scanner_scan};
    return method_call(vm, &scan, NULL, self, args);
}

static Value scanner_create(Vm *vm, Value class, const Arg *arg)
{
    Value decoder = arg[0].value;
    Scanner *scanner = object_new(vm, as_type(class));

    scanner->strict = value_truth(vm, get_attr(vm, decoder, NAME("strict")));
    gc_set(vm, scanner, object_hook, get_attr(vm, decoder, NAME("object_hook")));
    gc_set(vm, scanner, object_pairs_hook, get_attr(vm, decoder, NAME("object_pairs_hook")));
    gc_set(vm, scanner, parse_float, get_attr(vm, decoder, NAME("parse_float")));
    gc_set(vm, scanner, parse_int, get_attr(vm, decoder, NAME("parse_int")));
    gc_set(vm, scanner, parse_constant, get_attr(vm, decoder, NAME("parse_constant")));
    return to_value(scanner);
}

static const Member scanner_members[] = {
    {"strict", offsetof(Scanner, strict), MEMBER_BOOL},
    {"object_hook", offsetof(Scanner, object_hook)},
    {"object_pairs_hook", offsetof(Scanner, object_pairs_hook)},
    {"parse_float", offsetof(Scanner, parse_float)},
    {"parse_int", offsetof(Scanner, parse_int)},
    {"parse_constant", offsetof(Scanner, parse_constant)},
    {0},
};

const TypeSpec json_scanner_spec = {
    .name = "_json.Scanner",
    .size = sizeof(Scanner),
    .traced = TRACED(Scanner, object_hook, parse_constant),
    .create = {"make_scanner(context)", scanner_create,
               "Reads JSON with a decoder's settings: scanner(string, idx) gives a value and the index after it."},
    .slots = {.call = scanner_call},
    .members = scanner_members,
};
