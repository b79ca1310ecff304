/* Searching, copying and comparing runs of bytes. UTF-8 needs nothing more: a match can't start inside a character. */
#pragma once

#include "base/compiler.h"

/* memcpy that is quick for the short runs that most text has. Gives the end of the copy. */
ALWAYS_INLINE char *copy_bytes(char *restrict to, const char *from, size_t size)
{
    if (size > 16) {
        memcpy(to, from, size);
    } else if (size >= 8) {
        memcpy(to, from, 8);
        memcpy(to + size - 8, from + size - 8, 8);
    } else if (size >= 4) {
        memcpy(to, from, 4);
        memcpy(to + size - 4, from + size - 4, 4);
    } else if (size) {
        to[0] = from[0];
        to[size / 2] = from[size / 2];
        to[size - 1] = from[size - 1];
    }
    return to + size;
}

/* Fills `size` bytes, a multiple of unit_size, with copies of the unit. Gives the end. */
char *fill_bytes(char *to, size_t size, const char *unit, size_t unit_size);

/* 0 to 15, or -1. */
ALWAYS_INLINE int hex_digit_value(int digit)
{
    if (digit >= '0' && digit <= '9')
        return digit - '0';
    digit |= 'a' - 'A';
    return digit >= 'a' && digit <= 'f' ? digit - 'a' + 10 : -1;
}

int order_bytes(const char *left, size_t left_size, const char *right, size_t right_size);

/* The first or last place where the needle occurs, or NULL. */
const char *search_forward(const char *data, size_t size, const char *needle, size_t needle_size);
const char *search_backward(const char *data, size_t size, const char *needle, size_t needle_size);

/* Occurrences that don't overlap, up to `limit`. The needle is not empty. */
size_t search_count(const char *data, size_t size, const char *needle, size_t needle_size, size_t limit);
