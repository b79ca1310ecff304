/* Classes, numbers, case and the other properties of single characters. */
#include "base/unicode.h"

#include "base/compiler.h"
#include "base/unicode_trie.h"

typedef struct Character {
    uint16_t classes;
    int8_t digit;
    uint8_t expands;  /* A bit for each UnicodeCase in which it becomes several characters. */
    int32_t cases[4]; /* The distance to each case; or, where it expands, a row of case_expansions. */
} Character;

#include "base/unicode_characters.inc"
#include "base/unicode_properties.inc"

static const Character *character_of(uint32_t code_point)
{
    return &characters[TRIE_VALUE(character, code_point)];
}

unsigned unicode_classes(uint32_t code_point)
{
    return character_of(code_point)->classes;
}

int unicode_decimal(uint32_t code_point)
{
    const Character *character = character_of(code_point);
    return character->classes & UNICODE_DECIMAL ? character->digit : -1;
}

int unicode_digit(uint32_t code_point)
{
    return character_of(code_point)->digit;
}

bool unicode_numeric(uint32_t code_point, double *value)
{
    const UnicodeProperties *properties = unicode_properties(code_point, UNICODE_CURRENT);

    *value = unicode_numeric_value(properties);
    return properties->numeric;
}

size_t unicode_map_case(uint32_t code_point, UnicodeCase to, uint32_t out[UNICODE_MAX_CASE_LENGTH])
{
    const Character *character = character_of(code_point);

    if (!(character->expands >> to & 1)) {
        out[0] = code_point + (uint32_t)character->cases[to];
        return 1;
    }
    const uint32_t *expansion = case_expansions[character->cases[to]];
    size_t length = 0;
    for (; length < UNICODE_MAX_CASE_LENGTH && expansion[length]; length++)
        out[length] = expansion[length];
    return length;
}

static uint32_t first_of_case(uint32_t code_point, UnicodeCase to)
{
    const Character *character = character_of(code_point);
    int32_t step = character->cases[to];

    return character->expands >> to & 1 ? case_expansions[step][0] : code_point + (uint32_t)step;
}

uint32_t unicode_to_lower(uint32_t code_point)
{
    return first_of_case(code_point, CASE_LOWER);
}

uint32_t unicode_to_upper(uint32_t code_point)
{
    return first_of_case(code_point, CASE_UPPER);
}

const UnicodeProperties *unicode_properties(uint32_t code_point, UnicodeEdition edition)
{
    return &property_records[edition == UNICODE_3_2 ? TRIE_VALUE(old_property, code_point)
                                                    : TRIE_VALUE(property, code_point)];
}

double unicode_numeric_value(const UnicodeProperties *properties)
{
    return numeric_values[properties->numeric];
}

bool unicode_is_wide(uint32_t code_point)
{
    char width = unicode_properties(code_point, UNICODE_CURRENT)->east_asian_width[0];
    return width == 'W' || width == 'F';
}
