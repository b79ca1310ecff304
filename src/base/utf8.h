/* UTF-8 as Krait's strings hold it: a surrogate is an ordinary three-byte sequence, and two are never joined.
 *
 * Only utf8_valid_prefix and the ASCII scans accept arbitrary bytes. Everything else trusts its input. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { UTF8_MAX_WIDTH = 4, MAX_CODE_POINT = 0x10FFFF, REPLACEMENT_CHARACTER = 0xFFFD };

static inline bool is_surrogate(uint32_t code_point)
{
    return code_point - 0xD800 < 0x800;
}

static inline bool utf8_is_continuation(char byte)
{
    return ((uint8_t)byte & 0xC0) == 0x80;
}

/* The bytes that code_point takes. */
static inline size_t utf8_width(uint32_t code_point)
{
    return code_point < 0x80 ? 1 : code_point < 0x800 ? 2 : code_point < 0x10000 ? 3 : 4;
}

/* The bytes in the sequence that starts with lead. */
static inline size_t utf8_lead_width(char lead)
{
    uint8_t byte = (uint8_t)lead;
    return byte < 0x80 ? 1 : byte < 0xE0 ? 2 : byte < 0xF0 ? 3 : 4;
}

/* Writes code_point to out, which has room for its width, and returns that width. */
static inline size_t utf8_encode(char *out, uint32_t code_point)
{
    if (code_point < 0x80) {
        out[0] = (char)code_point;
        return 1;
    }
    if (code_point < 0x800) {
        out[0] = (char)(0xC0 | code_point >> 6);
        out[1] = (char)(0x80 | (code_point & 0x3F));
        return 2;
    }
    if (code_point < 0x10000) {
        out[0] = (char)(0xE0 | code_point >> 12);
        out[1] = (char)(0x80 | (code_point >> 6 & 0x3F));
        out[2] = (char)(0x80 | (code_point & 0x3F));
        return 3;
    }
    out[0] = (char)(0xF0 | code_point >> 18);
    out[1] = (char)(0x80 | (code_point >> 12 & 0x3F));
    out[2] = (char)(0x80 | (code_point >> 6 & 0x3F));
    out[3] = (char)(0x80 | (code_point & 0x3F));
    return 4;
}

/* Reads the code point at *cursor and moves *cursor past it. */
static inline uint32_t utf8_decode(const char **cursor)
{
    const uint8_t *at = (const uint8_t *)*cursor;
    uint32_t lead = at[0];

    if (lead < 0x80) {
        *cursor += 1;
        return lead;
    }
    if (lead < 0xE0) {
        *cursor += 2;
        return (lead & 0x1F) << 6 | (at[1] & 0x3F);
    }
    if (lead < 0xF0) {
        *cursor += 3;
        return (lead & 0x0F) << 12 | (at[1] & 0x3F) << 6 | (at[2] & 0x3F);
    }
    *cursor += 4;
    return (lead & 0x07) << 18 | (at[1] & 0x3F) << 12 | (at[2] & 0x3F) << 6 | (at[3] & 0x3F);
}

/* The code point that starts at `at`. */
static inline uint32_t utf8_peek(const char *at)
{
    return utf8_decode(&at);
}

/* The start of the code point that ends just before `at`. */
static inline const char *utf8_back(const char *at)
{
    do
        at--;
    while (utf8_is_continuation(*at));
    return at;
}

/* The position `count` code points after `at`; that many must follow. */
const char *utf8_advance(const char *at, size_t count);

/* The number of code points in size bytes. */
size_t utf8_count(const char *data, size_t size);

/* The number of leading bytes below 0x80. */
size_t utf8_ascii_prefix(const char *data, size_t size);

static inline bool utf8_is_ascii(const char *data, size_t size)
{
    return utf8_ascii_prefix(data, size) == size;
}

/* The size of the longest prefix made of whole, shortest-form sequences: `size` if all of data is valid. */
size_t utf8_valid_prefix(const char *data, size_t size, bool allow_surrogates);

/* The offset of the first surrogate, or `size` if there is none and data is therefore standard UTF-8. */
size_t utf8_find_surrogate(const char *data, size_t size);
