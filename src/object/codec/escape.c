/* The codecs that read and write backslash escapes as Python's literals have them. */
#include "object/codec/native.h"
#include "object/text/text.h"

static const char escape_letters[] = "\\'\"abfnrtv", escaped_characters[] = "\\'\"\a\b\f\n\r\t\v";

/* The first escape that is accepted but deprecated, to warn about once the rest has proved good. */
typedef struct Oddity {
    const uint8_t *escape; /* after its backslash */
    bool is_octal;
} Oddity;

static void warn_about(Vm *vm, Oddity oddity)
{
    if (vm->dialect)
        return;
    if (oddity.escape && oddity.is_octal)
        warn(vm, EXC_DeprecationWarning, 1, "invalid octal escape sequence '\\%.3s'", oddity.escape);
    else if (oddity.escape)
        warn(vm, EXC_DeprecationWarning, 1, "invalid escape sequence '\\%c'", *oddity.escape);
}

static void add_escaped(Vm *vm, Builder *out, uint32_t character)
{
    if (character == '\\' || character == '\t' || character == '\n' || character == '\r') {
        builder_add_byte(vm, out, '\\');
        builder_add_byte(vm, out, escape_letters[strchr(escaped_characters, (int)character) - escaped_characters]);
    } else if (character < ' ' || character > '~') {
        builder_add_escape(vm, out, character);
    } else {
        builder_add_byte(vm, out, (int)character);
    }
}

Bytes *encode_unicode_escape(Vm *vm, Str *text, const char *errors)
{
    Builder out;

    builder_start(&out);
    for (const char *at = text->data; at < text->data + text->size;)
        add_escaped(vm, &out, utf8_decode(&at));
    return builder_to_bytes(vm, &out);
}

Bytes *encode_raw_unicode_escape(Vm *vm, Str *text, const char *errors)
{
    Builder out;

    builder_start(&out);
    for (const char *at = text->data; at < text->data + text->size;) {
        uint32_t character = utf8_decode(&at);
        if (character > UINT8_MAX)
            builder_add_escape(vm, &out, character);
        else
            builder_add_byte(vm, &out, (int)character);
    }
    return builder_to_bytes(vm, &out);
}

Bytes *encode_byte_escapes(Vm *vm, const Bytes *bytes)
{
    Builder out;

    builder_start(&out);
    for (size_t i = 0; i < bytes->size; i++) {
        if (bytes->data[i] == '\'')
            builder_add_byte(vm, &out, '\\');
        add_escaped(vm, &out, (uint8_t)bytes->data[i]);
    }
    return builder_to_bytes(vm, &out);
}

/* Reads an escape that both kinds of literal have, other than \x, from after its backslash. Gives its character, or -1
 * for a line continuation. An unknown escape is the backslash alone. */
static int read_simple_escape(const uint8_t **cursor, const uint8_t *end, Oddity *oddity)
{
    const uint8_t *start = *cursor;
    const char *letter = memchr(escape_letters, *start, sizeof escape_letters - 1);
    int octal = 0;

    if (letter || *start == '\n') {
        ++*cursor;
        return letter ? escaped_characters[letter - escape_letters] : -1;
    }
    for (; *cursor < end && *cursor - start < 3 && **cursor >= '0' && **cursor <= '7'; ++*cursor)
        octal = octal * 8 + (**cursor - '0');
    if (!oddity->escape && (*cursor == start || octal > UINT8_MAX))
        *oddity = (Oddity){start, *cursor != start};
    return *cursor == start ? '\\' : octal;
}

/* Reads up to `count` hexadecimal digits, and gives whether there were that many. */
static bool read_hex(const uint8_t **cursor, const uint8_t *end, int count, uint32_t *number)
{
    for (*number = 0; count && *cursor < end && hex_digit_value(**cursor) >= 0; count--)
        *number = *number << 4 | (uint32_t)hex_digit_value(*(*cursor)++);
    return count == 0;
}

static void handle_bad_hex(Vm *vm, Builder *out, const char *errors, ptrdiff_t position)
{
    ErrorMode mode = error_mode_named(errors);

    if (mode == ERRORS_STRICT)
        raise_error(vm, EXC_ValueError, "invalid \\x escape at position %zd", position);
    if (mode == ERRORS_REPLACE)
        builder_add_byte(vm, out, '?');
    else if (mode != ERRORS_IGNORE)
        raise_error(vm, EXC_ValueError, "decoding error; unknown error handling code: %s", errors);
}

Bytes *decode_byte_escapes(Vm *vm, Span input, const char *errors)
{
    const uint8_t *start = (const uint8_t *)input.data, *at = start, *end = at + input.size;
    Oddity oddity = {0};
    Builder out;

    builder_start(&out);
    while (at < end) {
        const uint8_t *first = at++;
        int byte = *first;
        uint32_t number;

        if (byte == '\\' && at == end)
            raise_error(vm, EXC_ValueError, "Trailing \\ in string");
        if (byte == '\\' && *at == 'x') {
            at++;
            byte = read_hex(&at, end, 2, &number) ? (int)number : -1;
            if (byte < 0)
                handle_bad_hex(vm, &out, errors, first - start);
        } else if (byte == '\\') {
            byte = read_simple_escape(&at, end, &oddity);
        }
        if (byte >= 0)
            builder_add_byte(vm, &out, byte);
    }
    warn_about(vm, oddity);
    return builder_to_bytes(vm, &out);
}

/* The outcome of reading one escape of a str. */
typedef struct Escape {
    int32_t character;   /* or -1 for none */
    const char *problem; /* or NULL */
    bool is_cut_short;   /* more input might mend the problem */
} Escape;

static Escape read_numbered_escape(const uint8_t **cursor, const uint8_t *end, bool is_raw)
{
    static const char *const truncated[] = {"truncated \\xXX escape", "truncated \\uXXXX escape",
                                            "truncated \\UXXXXXXXX escape"};
    uint8_t letter = *(*cursor)++;
    int digits = letter == 'x' ? 2 : letter == 'u' ? 4 : 8;
    uint32_t number;

    if (!read_hex(cursor, end, digits, &number))
        return (Escape){-1, truncated[digits / 4], *cursor == end};
    if (number > MAX_CODE_POINT)
        return (Escape){-1, is_raw ? "\\Uxxxxxxxx out of range" : "illegal Unicode character"};
    return (Escape){(int32_t)number};
}

static Escape read_named_escape(const uint8_t **cursor, const uint8_t *end)
{
    const uint8_t *name = ++*cursor + 1;
    bool has_brace = *cursor < end && **cursor == '{';
    uint32_t character;

    while (has_brace && *cursor < end && **cursor != '}')
        ++*cursor;
    if (!has_brace || *cursor == end || *cursor == name)
        return (Escape){-1, "malformed \\N character escape", *cursor == end};
    if (!unicode_lookup((const char *)name, (size_t)((*cursor)++ - name), &character))
        return (Escape){-1, "unknown Unicode character name"};
    return (Escape){(int32_t)character};
}

static Escape read_escape(const uint8_t **cursor, const uint8_t *end, Oddity *oddity)
{
    if (*cursor == end)
        return (Escape){-1, "\\ at end of string", true};
    if (**cursor == 'x' || **cursor == 'u' || **cursor == 'U')
        return read_numbered_escape(cursor, end, false);
    if (**cursor == 'N')
        return read_named_escape(cursor, end);
    return (Escape){read_simple_escape(cursor, end, oddity)};
}

static Escape read_raw_escape(Vm *vm, Decoder *decoder, const uint8_t **cursor, const uint8_t *end)
{
    if (*cursor == end)
        return (Escape){'\\', NULL, true};
    if (**cursor == 'u' || **cursor == 'U')
        return read_numbered_escape(cursor, end, true);
    builder_add_byte(vm, &decoder->out, '\\');
    return (Escape){*(*cursor)++};
}

static Str *decode_escapes(Vm *vm, Decoder *decoder, bool is_raw)
{
    Oddity oddity = {0};

    while (decoder->position < decoder->size) {
        const uint8_t *at = decoder->data + decoder->position, *end = decoder->data + decoder->size;
        Escape escape = {*at++};

        if (escape.character == '\\')
            escape = is_raw ? read_raw_escape(vm, decoder, &at, end) : read_escape(&at, end, &oddity);
        if (escape.is_cut_short && !decoder->is_final)
            break;
        if (escape.problem) {
            decoder_fail(vm, decoder, (size_t)(at - decoder->data), escape.problem);
            continue;
        }
        if (escape.character >= 0)
            builder_add_code_point(vm, &decoder->out, (uint32_t)escape.character);
        decoder->position = (size_t)(at - decoder->data);
    }
    warn_about(vm, oddity);
    return builder_to_str(vm, &decoder->out);
}

Str *decode_unicode_escape(Vm *vm, Decoder *decoder)
{
    return decode_escapes(vm, decoder, false);
}

Str *decode_raw_unicode_escape(Vm *vm, Decoder *decoder)
{
    return decode_escapes(vm, decoder, true);
}
