/* binascii: bytes as base64, uuencoded, quoted-printable or hexadecimal text, and two checksums. */
#include "modules/error_class.h"
#include "object/arithmetic.h"
#include "object/buffer.h"
#include "object/builder.h"
#include "object/bytes.h"
#include "object/module.h"
#include "object/number_text.h"
#include "object/object.h"

#include <zlib.h>

static const ErrorClassSpec binascii_error = {"binascii.Error", EXC_ValueError};
static const ErrorClassSpec incomplete_error = {"binascii.Incomplete", EXC_Exception};

#define RAISE_BINASCII_ERROR(vm, ...) raise_error_of(vm, error_class(vm, &binascii_error), __VA_ARGS__)

/* A decoder takes bytes, or a str of ASCII characters. */
static Span encoded_text(Vm *vm, Value value)
{
    if (is_str(value) && !str_is_ascii(as_str(value)))
        raise_error(vm, EXC_ValueError, "string argument should contain only ASCII characters");
    if (is_str(value))
        return (Span){(char *)as_str(value)->data, as_str(value)->size};
    if (!has_buffer(vm, value))
        raise_error(vm, EXC_TypeError, "argument should be bytes, buffer or ASCII string, not '%T'", value);
    return buffer_span(vm, value);
}

/* Writes four characters for each three bytes, with zero bits after the last byte, and gives the end. */
static char *write_sextets(char *out, Span data, const char alphabet[64])
{
    const uint8_t *in = (const uint8_t *)data.data;

    for (size_t left = data.size; left; in += 3, out += 4, left -= MIN(left, 3)) {
        uint32_t group = (uint32_t)in[0] << 16 | (left > 1 ? in[1] << 8 : 0) | (left > 2 ? in[2] : 0);
        out[0] = alphabet[group >> 18];
        out[1] = alphabet[group >> 12 & 63];
        out[2] = alphabet[group >> 6 & 63];
        out[3] = alphabet[group & 63];
    }
    return out;
}

/* Packs six-bit values into bytes. */
typedef struct SextetReader {
    char *out;
    uint32_t bits;
    size_t count;
} SextetReader;

static void read_sextet(SextetReader *reader, unsigned sextet)
{
    size_t place = reader->count++ % 4;

    reader->bits = reader->bits << 6 | sextet;
    if (place)
        *reader->out++ = (char)(reader->bits >> (6 - 2 * place));
}

/* ---- Base64 ---- */

static const char base64_alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

static Value encode_base64(Vm *vm, Value self, const Arg *arg)
{
    Span data = *arg[0].span;
    size_t padding = (3 - data.size % 3) % 3;
    Bytes *text = bytes_new(vm, NULL, (data.size + padding) / 3 * 4 + arg[1].flag);
    char *end = write_sextets(text->data, data, base64_alphabet);

    memset(end - padding, '=', padding);
    if (arg[1].flag)
        *end = '\n';
    return to_value(text);
}

/* In strict mode, what is wrong with a character that is not the data that was expected, or NULL. */
static const char *base64_fault(char character, bool is_data, size_t index, size_t place, size_t padding)
{
    if (character == '=')
        return !index ? "Leading padding not allowed" : !place ? "Excess padding not allowed" : NULL;
    return !is_data ? "Only base64 data is allowed" : padding ? "Discontinuous padding not allowed" : NULL;
}

static Value decode_base64(Vm *vm, Value self, const Arg *arg)
{
    Span text = encoded_text(vm, arg[0].value);
    Bytes *data = bytes_new(vm, NULL, (text.size + 3) / 4 * 3);
    SextetReader reader = {data->data};
    uint8_t sextets[256];
    size_t padding = 0;
    bool strict = arg[1].flag, is_closed = false;

    memset(sextets, 0xff, sizeof sextets);
    for (uint8_t i = 0; i < 64; i++)
        sextets[(uint8_t)base64_alphabet[i]] = i;
    for (size_t i = 0; i < text.size && !is_closed; i++) {
        size_t place = reader.count % 4;
        uint8_t sextet = sextets[(uint8_t)text.data[i]];
        const char *fault = strict ? base64_fault(text.data[i], sextet < 64, i, place, padding) : NULL;
        if (fault)
            RAISE_BINASCII_ERROR(vm, "%s", fault);
        if (sextet < 64) {
            read_sextet(&reader, sextet);
            padding = 0;
        } else if (text.data[i] == '=') {
            is_closed = place + ++padding >= 4 && place >= 2;
            if (is_closed && strict && i + 1 < text.size)
                RAISE_BINASCII_ERROR(vm, "Excess data after padding");
        }
    }
    if (reader.count % 4 == 1)
        RAISE_BINASCII_ERROR(
            vm, "Invalid base64-encoded string: number of data characters (%zu) cannot be 1 more than a multiple of 4",
            reader.count);
    if (reader.count % 4 && !is_closed)
        RAISE_BINASCII_ERROR(vm, "Incorrect padding");
    return to_value(bytes_truncate(vm, data, (size_t)(reader.out - data->data)));
}

/* ---- uuencode: a length character, then sextets offset from the space ---- */

static Value encode_uu(Vm *vm, Value self, const Arg *arg)
{
    Span data = *arg[0].span;
    char alphabet[64];

    if (data.size > 45)
        RAISE_BINASCII_ERROR(vm, "At most 45 bytes at once");
    for (int i = 0; i < 64; i++)
        alphabet[i] = (char)(i == 0 && arg[1].flag ? '`' : ' ' + i);
    Bytes *line = bytes_new(vm, NULL, (data.size + 2) / 3 * 4 + 2);
    line->data[0] = alphabet[data.size];
    *write_sextets(line->data + 1, data, alphabet) = '\n';
    return to_value(line);
}

static Value decode_uu(Vm *vm, Value self, const Arg *arg)
{
    Span line = encoded_text(vm, arg[0].value);
    Bytes *data = bytes_new(vm, NULL, (size_t)((line.size ? line.data[0] : 0) - ' ') & 63);
    SextetReader reader = {data->data};
    size_t at = 1;

    /* Mailers strip trailing spaces, so a short line is read as if it still had them. */
    for (; reader.out < data->data + data->size; at++) {
        bool is_missing = at >= line.size || line.data[at] == '\n' || line.data[at] == '\r';
        unsigned sextet = is_missing ? 0 : (unsigned)(uint8_t)line.data[at] - ' ';
        if (sextet > 64)
            RAISE_BINASCII_ERROR(vm, "Illegal char");
        read_sextet(&reader, sextet & 63);
    }
    for (; at < line.size; at++) {
        if (!line.data[at] || !strchr(" `\n\r", line.data[at]))
            RAISE_BINASCII_ERROR(vm, "Trailing garbage");
    }
    return to_value(data);
}

/* ---- Hexadecimal ---- */

/* The byte that two digits stand for, or -1. */
static int hex_pair(const char *digits)
{
    unsigned high = digit_value(digits[0]), low = digit_value(digits[1]);
    return high < 16 && low < 16 ? (int)(high << 4 | low) : -1;
}

static Value encode_hex(Vm *vm, Value self, const Arg *arg)
{
    const Str *digits = bytes_to_hex(vm, arg[0].span->data, arg[0].span->size, arg[1].value, arg[2].index);

    return to_value(bytes_new(vm, digits->data, digits->size));
}

static Value decode_hex(Vm *vm, Value self, const Arg *arg)
{
    Span text = encoded_text(vm, arg[0].value);

    if (text.size % 2)
        RAISE_BINASCII_ERROR(vm, "Odd-length string");
    Bytes *data = bytes_new(vm, NULL, text.size / 2);
    for (size_t i = 0; i < data->size; i++) {
        int byte = hex_pair(text.data + 2 * i);
        if (byte < 0)
            RAISE_BINASCII_ERROR(vm, "Non-hexadecimal digit found");
        data->data[i] = (char)byte;
    }
    return to_value(data);
}

/* ---- Quoted-printable (RFC 1521) ---- */

static Value decode_quoted(Vm *vm, Value self, const Arg *arg)
{
    Span text = encoded_text(vm, arg[0].value);
    Bytes *data = bytes_new(vm, NULL, text.size);
    const char *at = text.data, *end = at + text.size;
    char *out = data->data;

    while (at < end) {
        char character = *at++;
        if (character != '=') {
            *out++ = (char)(character == '_' && arg[1].flag ? ' ' : character);
        } else if (at == end || *at == '\n' || *at == '\r') {
            const char *newline = memchr(at, '\n', (size_t)(end - at));
            at = newline ? newline + 1 : end;
        } else if (end - at >= 2 && hex_pair(at) >= 0) {
            *out++ = (char)hex_pair(at);
            at += 2;
        } else {
            *out++ = '=';
            at += *at == '=';
        }
    }
    return to_value(bytes_truncate(vm, data, (size_t)(out - data->data)));
}

enum { QUOTED_LINE_LIMIT = 76 };

typedef struct QuotedWriter {
    Builder text;
    size_t column;
    const char *newline;
    bool quotes_blanks, is_text, is_header;
} QuotedWriter;

static bool is_blank(int character)
{
    return character == ' ' || character == '\t';
}

/* `next` is -1 at the end of the data. */
static bool needs_quoting(const QuotedWriter *writer, uint8_t byte, int next)
{
    if (byte == '\r' || byte == '\n')
        return !writer->is_text;
    if (is_blank(byte))
        return writer->quotes_blanks || next < 0;
    if (byte == '.')
        return !writer->column && (next <= 0 || next == '\n' || next == '\r');
    return byte < ' ' || byte > '~' || byte == '=' || (byte == '_' && writer->is_header);
}

static void write_quoted_byte(Vm *vm, QuotedWriter *writer, uint8_t byte)
{
    const char escape[] = {'=', "0123456789ABCDEF"[byte >> 4], "0123456789ABCDEF"[byte & 15]};
    builder_add(vm, &writer->text, escape, sizeof escape);
}

static void end_quoted_line(Vm *vm, QuotedWriter *writer)
{
    Builder *text = &writer->text;

    if (text->size && is_blank(text->data[text->size - 1]))
        write_quoted_byte(vm, writer, (uint8_t)text->data[--text->size]);
    builder_add_text(vm, text, writer->newline);
    writer->column = 0;
}

static void write_quoted(Vm *vm, QuotedWriter *writer, uint8_t byte, int next)
{
    bool quoted = needs_quoting(writer, byte, next);
    size_t width = quoted ? 3 : 1;

    if (writer->column + width >= QUOTED_LINE_LIMIT && (quoted || (next >= 0 && next != '\n'))) {
        builder_add_byte(vm, &writer->text, '=');
        end_quoted_line(vm, writer);
    }
    writer->column += width;
    if (quoted)
        write_quoted_byte(vm, writer, byte);
    else
        builder_add_byte(vm, &writer->text, byte == ' ' && writer->is_header ? '_' : byte);
}

static Value encode_quoted(Vm *vm, Value self, const Arg *arg)
{
    const uint8_t *at = (const uint8_t *)arg[0].span->data, *end = at + arg[0].span->size;
    const uint8_t *first_newline = memchr(at, '\n', arg[0].span->size);
    QuotedWriter writer = {.quotes_blanks = arg[1].flag, .is_text = arg[2].flag, .is_header = arg[3].flag};

    writer.newline = first_newline && first_newline > at && first_newline[-1] == '\r' ? "\r\n" : "\n";
    builder_start(&writer.text);
    for (; at < end; at++) {
        int next = at + 1 < end ? at[1] : -1;
        if (writer.is_text && *at == '\n')
            end_quoted_line(vm, &writer);
        else if (!writer.is_text || *at != '\r' || next != '\n')
            write_quoted(vm, &writer, *at, next);
    }
    return to_value(builder_to_bytes(vm, &writer.text));
}

/* ---- Checksums ---- */

static Value checksum_crc32(Vm *vm, Value self, const Arg *arg)
{
    uint32_t start = (uint32_t)int_low_bits(to_index(vm, arg[1].value));
    return small_int((int64_t)crc32_z(start, (const Bytef *)arg[0].span->data, arg[0].span->size));
}

/* The polynomial x**16 + x**12 + x**5 + 1, a byte at a time. */
static Value checksum_crc_hqx(Vm *vm, Value self, const Arg *arg)
{
    uint16_t crc = (uint16_t)int_low_bits(to_index(vm, arg[1].value));

    for (size_t i = 0; i < arg[0].span->size; i++) {
        unsigned quotient = crc >> 8 ^ (uint8_t)arg[0].span->data[i];
        quotient ^= quotient >> 4;
        crc = (uint16_t)((unsigned)crc << 8 ^ quotient << 12 ^ quotient << 5 ^ quotient);
    }
    return small_int(crc);
}

/* ---- The module ---- */

static const Method binascii_functions[] = {
    {"a2b_base64(data, /, *, strict_mode: bool = False)", decode_base64,
     "Decode base64. Unless in strict mode, characters outside its alphabet are skipped."},
    {"b2a_base64(data: buffer, /, *, newline: bool = True)", encode_base64, "Encode as one line of base64."},
    {"a2b_uu(data, /)", decode_uu, "Decode one uuencoded line."},
    {"b2a_uu(data: buffer, /, *, backtick: bool = False)", encode_uu, "Encode up to 45 bytes as one uuencoded line."},
    {"a2b_hex(hexstr, /)", decode_hex, "Decode pairs of hexadecimal digits."},
    {"unhexlify(hexstr, /)", decode_hex, "Decode pairs of hexadecimal digits."},
    {"b2a_hex(data: buffer, sep = ?, bytes_per_sep: int = 1)", encode_hex, "As bytes.hex, but the result is bytes."},
    {"hexlify(data: buffer, sep = ?, bytes_per_sep: int = 1)", encode_hex, "As bytes.hex, but the result is bytes."},
    {"a2b_qp(data, header: bool = False)", decode_quoted, "Decode quoted-printable text. In a header, _ is a space."},
    {"b2a_qp(data: buffer, quotetabs: bool = False, istext: bool = True, header: bool = False)", encode_quoted,
     "Encode as quoted-printable text. Line ends are kept if istext; quotetabs quotes spaces and tabs."},
    {"crc32(data: buffer, crc = 0, /)", checksum_crc32, "The CRC-32 of the data, carrying on from crc."},
    {"crc_hqx(data: buffer, crc, /)", checksum_crc_hqx, "The 16-bit CRC-CCITT of the data, carrying on from crc."},
    {0},
};

static void binascii_populate(Vm *vm, Module *module)
{
    module_add(vm, module, "Error", to_value(error_class(vm, &binascii_error)));
    module_add(vm, module, "Incomplete", to_value(error_class(vm, &incomplete_error)));
}

const ModuleSpec binascii_module = {
    .name = "binascii",
    .doc = "Converts between binary data and its encodings in ASCII.",
    .functions = binascii_functions,
    .populate = binascii_populate,
};
