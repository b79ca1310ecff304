/* What the files that read the generated Unicode tables share. */
#pragma once

#include <stddef.h>

/* A table's value for a code point, whose bits choose a branch, then one of 64 leaves, then one of 16 values. */
#define TRIE_VALUE(table, code_point)                                                                                 \
    table##_leaves[(size_t)table##_branches[(size_t)table##_root[(code_point) >> 10] << 6 | ((code_point) >> 4 & 63)] \
                       << 4 |                                                                                         \
                   ((code_point)&15)]

/* A Hangul syllable is a lead, a vowel and perhaps a tail. Its name and its decomposition are computed. */
enum {
    FIRST_SYLLABLE = 0xAC00,
    LEAD_COUNT = 19,
    VOWEL_COUNT = 21,
    TAIL_COUNT = 28, /* The first is no tail. */
    SYLLABLE_COUNT = LEAD_COUNT * VOWEL_COUNT * TAIL_COUNT,
};
