/* The words that the Lib's re._compiler hands to _sre, and what those that stand for one character accept. */
#pragma once

#include "base/compiler.h"

enum { WORDS_MAGIC = 20230612 };

#define UNBOUNDED UINT32_MAX /* as the most repeats */

// clang-format off
typedef enum Word {
    WORD_FAILURE, WORD_SUCCESS, WORD_ANY, WORD_ANY_ALL, WORD_ASSERT, WORD_ASSERT_NOT, WORD_AT, WORD_BRANCH,
    WORD_CATEGORY, WORD_CHARSET, WORD_BIGCHARSET, WORD_GROUPREF, WORD_GROUPREF_EXISTS, WORD_IN, WORD_INFO, WORD_JUMP,
    WORD_LITERAL, WORD_MARK, WORD_MAX_UNTIL, WORD_MIN_UNTIL, WORD_NOT_LITERAL, WORD_NEGATE, WORD_RANGE, WORD_REPEAT,
    WORD_REPEAT_ONE, WORD_SUBPATTERN, WORD_MIN_REPEAT_ONE, WORD_ATOMIC_GROUP, WORD_POSSESSIVE_REPEAT,
    WORD_POSSESSIVE_REPEAT_ONE,
    WORD_GROUPREF_IGNORE, WORD_IN_IGNORE, WORD_LITERAL_IGNORE, WORD_NOT_LITERAL_IGNORE,
    WORD_GROUPREF_LOC_IGNORE, WORD_IN_LOC_IGNORE, WORD_LITERAL_LOC_IGNORE, WORD_NOT_LITERAL_LOC_IGNORE,
    WORD_GROUPREF_UNI_IGNORE, WORD_IN_UNI_IGNORE, WORD_LITERAL_UNI_IGNORE, WORD_NOT_LITERAL_UNI_IGNORE,
    WORD_RANGE_UNI_IGNORE,
} Word;

typedef enum Anchor {
    ANCHOR_BEGINNING, ANCHOR_BEGINNING_LINE, ANCHOR_BEGINNING_STRING, ANCHOR_BOUNDARY, ANCHOR_NON_BOUNDARY,
    ANCHOR_END, ANCHOR_END_LINE, ANCHOR_END_STRING, ANCHOR_LOCALE_BOUNDARY, ANCHOR_LOCALE_NON_BOUNDARY,
    ANCHOR_UNICODE_BOUNDARY, ANCHOR_UNICODE_NON_BOUNDARY, ANCHOR_COUNT,
} Anchor;

/* The odd number after each is its complement. */
typedef enum Category {
    CATEGORY_DIGIT = 0, CATEGORY_SPACE = 2, CATEGORY_WORD = 4, CATEGORY_LINE_BREAK = 6, CATEGORY_LOCALE_WORD = 8,
    CATEGORY_UNICODE_DIGIT = 10, CATEGORY_UNICODE_SPACE = 12, CATEGORY_UNICODE_WORD = 14,
    CATEGORY_UNICODE_LINE_BREAK = 16, CATEGORY_COUNT = 18,
} Category;
// clang-format on

/* Whose idea of case to ignore. */
typedef enum Folding { FOLD_NONE, FOLD_ASCII, FOLD_LOCALE, FOLD_UNICODE } Folding;

/* The word without its _IGNORE suffix, and the folding that the suffix names. */
Word word_unfolded(uint32_t word, Folding *folding);

uint32_t fold_character(uint32_t character, Folding folding);
bool category_has(uint32_t category, uint32_t character);

/* A test is the words for one character: a literal, a dot, a category or a set. Gives how many words it takes, or 0 if
 * these are not a sound test. The others trust their test. */
size_t test_measure(const uint32_t *test, size_t available, bool *uses_locale);
bool test_accepts(const uint32_t *test, uint32_t character);
