/* What the two halves of _json share. */
#pragma once

#include "object/builder.h"
#include "object/object.h"

/* How deep arrays and objects may nest, in either direction, before RecursionError. */
enum { JSON_MAX_DEPTH = 10000 };

extern const TypeSpec json_scanner_spec, json_encoder_spec;

NativeFunction json_scan_string, json_quote, json_quote_ascii;

/* The first quote, backslash or control character, or `end`. With `ascii_only`, also the first byte past '~'. */
ALWAYS_INLINE const char *json_skip_plain(const char *at, const char *end, bool ascii_only)
{
    typedef int8_t Lanes __attribute__((vector_size(16)));

    for (; end - at >= (ptrdiff_t)sizeof(Lanes); at += sizeof(Lanes)) {
        Lanes bytes;
        uint64_t halves[2];

        memcpy(&bytes, at, sizeof bytes);
        Lanes special = (bytes == '"') | (bytes == '\\');
        special |= ascii_only ? (bytes < ' ') | (bytes == 0x7f) : (bytes & ~0x1f) == 0;
        memcpy(halves, &special, sizeof halves);
        if (halves[0] | halves[1])
            return at + (halves[0] ? __builtin_ctzll(halves[0]) : 64 + __builtin_ctzll(halves[1])) / 8;
    }
    while (at < end && *at != '"' && *at != '\\' && (uint8_t)*at >= ' ' && (!ascii_only || (uint8_t)*at <= '~'))
        at++;
    return at;
}
