/* Tests of one character, read straight from the Lib's words. The matcher asks here only what its tables can't say. */
#include "modules/regex/words.h"

#include <ctype.h>

#include "base/unicode.h"

enum { BITMAP_WORDS = 256 / 32, BLOCK_INDEX_WORDS = 256 / 4 };

Word word_unfolded(uint32_t word, Folding *folding)
{
    static const Word plain[] = {WORD_GROUPREF, WORD_IN, WORD_LITERAL, WORD_NOT_LITERAL};
    uint32_t row = word - WORD_GROUPREF_IGNORE;

    *folding = row < 3 * COUNT_OF(plain) ? FOLD_ASCII + row / COUNT_OF(plain) : FOLD_NONE;
    return *folding ? plain[row % COUNT_OF(plain)] : word;
}

uint32_t fold_character(uint32_t character, Folding folding)
{
    if (folding == FOLD_NONE)
        return character;
    if (folding == FOLD_LOCALE)
        return character < 256 ? (uint32_t)tolower((int)character) : character;
    if (character < 0x80 || folding == FOLD_ASCII)
        return character - 'A' < 26 ? character + ('a' - 'A') : character;
    return unicode_to_lower(character);
}

static bool plain_category_has(Category category, uint32_t character)
{
    switch (category) {
    case CATEGORY_DIGIT:
        return character - '0' < 10;
    case CATEGORY_SPACE:
        return character == ' ' || character - '\t' <= '\r' - '\t';
    case CATEGORY_WORD:
        return character == '_' || (character < 0x80 && unicode_is(character, UNICODE_ALNUM));
    case CATEGORY_LINE_BREAK:
        return character == '\n';
    case CATEGORY_LOCALE_WORD:
        return character == '_' || (character < 256 && isalnum((int)character));
    case CATEGORY_UNICODE_DIGIT:
        return unicode_is(character, UNICODE_DECIMAL);
    case CATEGORY_UNICODE_SPACE:
        return unicode_is(character, UNICODE_SPACE);
    case CATEGORY_UNICODE_WORD:
        return character == '_' || unicode_is(character, UNICODE_ALNUM);
    default:
        return unicode_is(character, UNICODE_LINE_BREAK);
    }
}

bool category_has(uint32_t category, uint32_t character)
{
    return plain_category_has(category & ~1U, character) != (category & 1);
}

/* ---- Sets: members up to a FAILURE ---- */

/* A BIGCHARSET is a count of bitmaps, a byte for each 256 characters of the first plane that picks one, and the
 * bitmaps.
 */
static size_t member_size(const uint32_t *member)
{
    switch (member[0]) {
    case WORD_NEGATE:
        return 1;
    case WORD_LITERAL:
    case WORD_CATEGORY:
        return 2;
    case WORD_RANGE:
    case WORD_RANGE_UNI_IGNORE:
        return 3;
    case WORD_CHARSET:
        return 1 + BITMAP_WORDS;
    case WORD_BIGCHARSET:
        return 2 + BLOCK_INDEX_WORDS + (size_t)member[1] * BITMAP_WORDS;
    default:
        return SIZE_MAX;
    }
}

static bool bitmap_has(const uint32_t *bitmap, uint32_t bit)
{
    return bitmap[bit / 32] >> bit % 32 & 1;
}

static bool in_range(const uint32_t *range, uint32_t character)
{
    return range[0] <= character && character <= range[1];
}

static bool member_has(const uint32_t *member, uint32_t character)
{
    switch (member[0]) {
    case WORD_LITERAL:
        return character == member[1];
    case WORD_CATEGORY:
        return category_has(member[1], character);
    case WORD_RANGE:
        return in_range(member + 1, character);
    case WORD_RANGE_UNI_IGNORE:
        return in_range(member + 1, character) || in_range(member + 1, unicode_to_upper(character));
    case WORD_CHARSET:
        return character < 256 && bitmap_has(member + 1, character);
    case WORD_BIGCHARSET:
        return character <= 0xFFFF &&
               bitmap_has(member + 2 + BLOCK_INDEX_WORDS,
                          ((const uint8_t *)(member + 2))[character / 256] * 256U + character % 256);
    default:
        return false;
    }
}

static bool set_has(const uint32_t *member, uint32_t character)
{
    bool negated = false;

    for (; *member != WORD_FAILURE; member += member_size(member)) {
        negated ^= *member == WORD_NEGATE;
        if (member_has(member, character))
            return !negated;
    }
    return negated;
}

static bool member_is_sound(const uint32_t *member, bool *uses_locale)
{
    if (member[0] == WORD_CATEGORY) {
        *uses_locale |= (member[1] & ~1U) == CATEGORY_LOCALE_WORD;
        return member[1] < CATEGORY_COUNT;
    }
    for (size_t i = 0; member[0] == WORD_BIGCHARSET && i < 256; i++) {
        if (((const uint8_t *)(member + 2))[i] >= member[1])
            return false;
    }
    return true;
}

static bool set_is_sound(const uint32_t *member, const uint32_t *last, bool *uses_locale)
{
    for (; member < last; member += member_size(member)) {
        if (member_size(member) > (size_t)(last - member) || !member_is_sound(member, uses_locale))
            return false;
    }
    return *last == WORD_FAILURE;
}

/* ---- Tests ---- */

size_t test_measure(const uint32_t *test, size_t available, bool *uses_locale)
{
    Folding folding;
    Word word = available ? word_unfolded(test[0], &folding) : WORD_FAILURE;

    *uses_locale = available && folding == FOLD_LOCALE;
    if (word == WORD_ANY || word == WORD_ANY_ALL)
        return 1;
    if (available < 2)
        return 0;
    if (word == WORD_LITERAL || word == WORD_NOT_LITERAL)
        return 2;
    if (word == WORD_CATEGORY)
        return member_is_sound(test, uses_locale) ? 2 : 0;
    if (word == WORD_IN && test[1] >= 2 && test[1] < available && set_is_sound(test + 2, test + test[1], uses_locale))
        return 1 + (size_t)test[1];
    return 0;
}

static bool operand_has(Word word, const uint32_t *test, uint32_t character)
{
    return word == WORD_IN ? set_has(test + 2, character) : character == test[1];
}

bool test_accepts(const uint32_t *test, uint32_t character)
{
    Folding folding;
    Word word = word_unfolded(test[0], &folding);

    if (word == WORD_ANY || word == WORD_ANY_ALL)
        return word == WORD_ANY_ALL || character != '\n';
    if (word == WORD_CATEGORY)
        return category_has(test[1], character);

    bool found = operand_has(word, test, fold_character(character, folding));
    /* The Lib folds the pattern for the other foldings, but can't know the locale of a later match. */
    if (!found && folding == FOLD_LOCALE && character < 256)
        found = operand_has(word, test, (uint32_t)toupper((int)character));
    return found != (word == WORD_NOT_LITERAL);
}
