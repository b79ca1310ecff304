/* Searching runs of bytes. */
#include "object/text/search.h"

char *fill_bytes(char *to, size_t size, const char *unit, size_t unit_size)
{
    if (size == 0)
        return to;
    if (unit_size == 1)
        return (char *)memset(to, *unit, size) + size;
    memmove(to, unit, unit_size);
    for (size_t done = unit_size; done < size; done *= 2)
        memcpy(to + done, to, MIN(done, size - done));
    return to + size;
}

int order_bytes(const char *left, size_t left_size, const char *right, size_t right_size)
{
    size_t common = MIN(left_size, right_size);

    if (common && *left != *right)
        return (uint8_t)*left - (uint8_t)*right;
    int order = common ? memcmp(left, right, common) : 0;
    return order ? order : (left_size > right_size) - (left_size < right_size);
}

/* memchr for the first byte has no set-up cost, and wins unless that byte is common. After a few false starts in quick
 * succession memmem takes over, which is linear whatever the input. */
const char *search_forward(const char *data, size_t size, const char *needle, size_t needle_size)
{
    enum { FREE_MISSES = 8, BYTES_PER_MISS = 64 };

    if (needle_size > size)
        return NULL;
    if (needle_size <= 1)
        return needle_size ? memchr(data, *needle, size) : data;

    const char *at = data, *stop = data + size - needle_size + 1;
    for (size_t misses = 0; misses < FREE_MISSES + (size_t)(at - data) / (BYTES_PER_MISS + needle_size); misses++) {
        at = memchr(at, *needle, (size_t)(stop - at));
        if (!at || (at[needle_size - 1] == needle[needle_size - 1] && memcmp(at, needle, needle_size - 1) == 0))
            return at;
        at++;
    }
    return memmem(at, (size_t)(data + size - at), needle, needle_size);
}

/* Rabin-Karp from the end, for needles whose first byte is common. */
static const char *search_backward_by_hash(const char *data, size_t size, const char *needle, size_t needle_size)
{
    const uint64_t multiplier = 0x9e3779b97f4a7c15U;
    const uint8_t *window = (const uint8_t *)data + size - needle_size;
    uint64_t wanted = 0, hash = 0, leaving = 1;

    for (size_t i = needle_size; i-- > 0;) {
        wanted = wanted * multiplier + (uint8_t)needle[i];
        hash = hash * multiplier + window[i];
        leaving *= multiplier;
    }
    while (hash != wanted || memcmp(window, needle, needle_size) != 0) {
        if (window == (const uint8_t *)data)
            return NULL;
        window--;
        hash = hash * multiplier + window[0] - leaving * window[needle_size];
    }
    return (const char *)window;
}

const char *search_backward(const char *data, size_t size, const char *needle, size_t needle_size)
{
    enum { FREE_MISSES = 16 };

    if (needle_size > size)
        return NULL;
    if (needle_size == 0)
        return data + size;

    size_t starts = size - needle_size + 1;
    for (size_t misses = 0; misses < FREE_MISSES; misses++) {
        const char *at = memrchr(data, *needle, starts);
        if (!at || memcmp(at, needle, needle_size) == 0)
            return at;
        starts = (size_t)(at - data);
    }
    return starts ? search_backward_by_hash(data, starts + needle_size - 1, needle, needle_size) : NULL;
}

static size_t count_byte(const char *data, size_t size, char byte)
{
    const uint64_t ones = 0x0101010101010101U, low_bits = ones * 0x7F;
    size_t count = 0, at = 0;

    for (; at + 8 <= size; at += 8) {
        uint64_t word;
        memcpy(&word, data + at, 8);
        word ^= ones * (uint8_t)byte;
        uint64_t zeros = ~(((word & low_bits) + low_bits) | word | low_bits) >> 7;
        count += zeros * ones >> 56;
    }
    for (; at < size; at++)
        count += data[at] == byte;
    return count;
}

size_t search_count(const char *data, size_t size, const char *needle, size_t needle_size, size_t limit)
{
    const char *end = data + size;
    size_t count = 0;

    if (needle_size == 1 && limit >= size)
        return count_byte(data, size, *needle);
    for (; count < limit && (data = search_forward(data, (size_t)(end - data), needle, needle_size)); count++)
        data += needle_size;
    return count;
}
