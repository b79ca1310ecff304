/* Scans of UTF-8 text, eight bytes at a time where the text allows it. */
#include "base/utf8.h"

#include <string.h>

#define HIGH_BITS 0x8080808080808080ULL

static uint64_t load_word(const char *at)
{
    uint64_t word;
    memcpy(&word, at, sizeof word);
    return word;
}

/* How many of a word's bytes start a code point. */
static size_t count_leads(uint64_t word)
{
    uint64_t continuations = (word & ~(word << 1) & HIGH_BITS) >> 7;
    return 8 - (continuations * 0x0101010101010101ULL >> 56);
}

const char *utf8_advance(const char *at, size_t count)
{
    if (count > 8) {
        /* While over eight code points remain, a whole word and the lead after it can be read. */
        for (; count > 8; at += 8)
            count -= count_leads(load_word(at));
        while (utf8_is_continuation(*at))
            at++;
    }
    for (; count; count--)
        at += utf8_lead_width(*at);
    return at;
}

size_t utf8_count(const char *data, size_t size)
{
    size_t at = utf8_ascii_prefix(data, size), count = at;

    for (; at + 8 <= size; at += 8)
        count += count_leads(load_word(data + at));
    for (; at < size; at++)
        count += !utf8_is_continuation(data[at]);
    return count;
}

size_t utf8_ascii_prefix(const char *data, size_t size)
{
    size_t at = 0;

    while (at + 16 <= size && !((load_word(data + at) | load_word(data + at + 8)) & HIGH_BITS))
        at += 16;
    if (at + 8 <= size && !(load_word(data + at) & HIGH_BITS))
        at += 8;
    while (at < size && (uint8_t)data[at] < 0x80)
        at++;
    return at;
}

/* The width of the sequence of several bytes at `at`, or 0 if it is malformed or cut short. */
static size_t valid_width(const char *at, size_t available, bool allow_surrogates)
{
    uint8_t lead = (uint8_t)at[0];
    size_t width = utf8_lead_width(at[0]);

    if (lead < 0xC2 || lead > 0xF4 || width > available)
        return 0;
    for (size_t i = 1; i < width; i++)
        if (!utf8_is_continuation(at[i]))
            return 0;
    uint32_t code_point = utf8_peek(at);
    if (utf8_width(code_point) != width || code_point > MAX_CODE_POINT)
        return 0;
    return allow_surrogates || !is_surrogate(code_point) ? width : 0;
}

size_t utf8_valid_prefix(const char *data, size_t size, bool allow_surrogates)
{
    size_t at = 0;

    while (at < size) {
        size_t width = (uint8_t)data[at] < 0x80 ? utf8_ascii_prefix(data + at, size - at)
                                                : valid_width(data + at, size - at, allow_surrogates);
        if (!width)
            break;
        at += width;
    }
    return at;
}

size_t utf8_find_surrogate(const char *data, size_t size)
{
    const char *end = data + size;

    for (const char *at = data; at < end && (at = memchr(at, 0xED, (size_t)(end - at))); at += 3)
        if ((uint8_t)at[1] >= 0xA0)
            return (size_t)(at - data);
    return size;
}
