/* Character names, in both directions.
 *
 * Names are numbered in code point order, with the aliases and named sequences after them. Each is stored as a small
 * letter, which counts the words that it shares with the one before, and then its other words; every block starts
 * afresh. Hangul syllables and unified ideographs have computed names. */
#include "base/unicode.h"

#include "base/compiler.h"
#include "base/unicode_trie.h"

#include <stdio.h>
#include <stdlib.h>

/* Consecutive code points that have names, and the number of the first one's. */
typedef struct Run {
    uint32_t first, last, number;
} Run;

#include "base/unicode_names.inc"

static const char syllable_prefix[] = "HANGUL SYLLABLE ", ideograph_prefix[] = "CJK UNIFIED IDEOGRAPH-";

static const char leads[LEAD_COUNT][4] = {"G",  "GG", "N", "D",  "DD", "R", "M", "B", "BB", "S",
                                          "SS", "",   "J", "JJ", "C",  "K", "T", "P", "H"};
static const char vowels[VOWEL_COUNT][4] = {"A",  "AE", "YA", "YAE", "EO", "E",  "YEO", "YE", "O",  "WA", "WAE",
                                            "OE", "YO", "U",  "WEO", "WE", "WI", "YU",  "EU", "YI", "I"};
static const char tails[TAIL_COUNT][4] = {"",   "G",  "GG", "GS", "N",  "NJ", "NH", "D", "L",  "LG",
                                          "LM", "LB", "LS", "LT", "LP", "LH", "M",  "B", "BS", "S",
                                          "SS", "NG", "J",  "C",  "K",  "T",  "P",  "H"};

static int compare_with_code_points(const void *key, const void *element)
{
    uint32_t code_point = *(const uint32_t *)key;
    const Run *run = element;
    return (code_point > run->last) - (code_point < run->first);
}

static int compare_with_numbers(const void *key, const void *element)
{
    uint32_t number = *(const uint32_t *)key;
    const Run *run = element;
    return (number > run->number + (run->last - run->first)) - (number < run->number);
}

#define FIND_RUN(runs, key, compare) ((const Run *)bsearch(&(key), runs, COUNT_OF(runs), sizeof(Run), compare))

static size_t spell_name(uint32_t number, char out[UNICODE_NAME_SIZE])
{
    const char *at = name_text + name_block_offsets[number / NAMES_PER_BLOCK];
    size_t length = 0, word_starts[26] = {0};

    for (uint32_t i = 0; i <= number % NAMES_PER_BLOCK; i++) {
        int word = *at++ - 'a';
        for (length = word_starts[word]; *at < 'a'; at++) {
            out[length++] = *at;
            if (*at == ' ')
                word_starts[++word] = length;
        }
    }
    out[length] = '\0';
    return length;
}

size_t unicode_name(uint32_t code_point, char out[UNICODE_NAME_SIZE])
{
    uint32_t syllable = code_point - FIRST_SYLLABLE;

    if (syllable < SYLLABLE_COUNT)
        return (size_t)snprintf(out, UNICODE_NAME_SIZE, "%s%s%s%s", syllable_prefix,
                                leads[syllable / TAIL_COUNT / VOWEL_COUNT], vowels[syllable / TAIL_COUNT % VOWEL_COUNT],
                                tails[syllable % TAIL_COUNT]);
    if (FIND_RUN(ideograph_runs, code_point, compare_with_code_points))
        return (size_t)snprintf(out, UNICODE_NAME_SIZE, "%s%X", ideograph_prefix, code_point);
    const Run *run = FIND_RUN(named_runs, code_point, compare_with_code_points);
    return run ? spell_name(run->number + (code_point - run->first), out) : 0;
}

/* Takes the longest of `parts` that *text starts with. Gives its index, or -1. */
static int take_jamo(const char **text, const char (*parts)[4], int count)
{
    int best = -1;

    for (int i = 0; i < count; i++)
        if (strncmp(*text, parts[i], strlen(parts[i])) == 0 && (best < 0 || strlen(parts[i]) > strlen(parts[best])))
            best = i;
    if (best >= 0)
        *text += strlen(parts[best]);
    return best;
}

static bool lookup_syllable(const char *text, uint32_t *code_point)
{
    int lead = take_jamo(&text, leads, LEAD_COUNT), vowel = take_jamo(&text, vowels, VOWEL_COUNT);
    int tail = take_jamo(&text, tails, TAIL_COUNT);

    *code_point = (uint32_t)(FIRST_SYLLABLE + (lead * VOWEL_COUNT + vowel) * TAIL_COUNT + tail);
    return vowel >= 0 && !*text;
}

static bool lookup_ideograph(const char *text, uint32_t *code_point)
{
    size_t length = strspn(text, "0123456789ABCDEF");

    *code_point = (uint32_t)strtoul(text, NULL, 16);
    return (length == 4 || length == 5) && !text[length] &&
           FIND_RUN(ideograph_runs, *code_point, compare_with_code_points);
}

static int compare_with_name(const void *key, const void *element)
{
    char name[UNICODE_NAME_SIZE];

    spell_name(*(const uint16_t *)element, name);
    return strcmp(key, name);
}

/* Writes what a name stands for and returns its length: 0 if it is unknown. */
static size_t lookup(const char *name, size_t size, uint32_t out[UNICODE_MAX_SEQUENCE_LENGTH])
{
    char upper[UNICODE_NAME_SIZE] = {0};

    if (size >= sizeof upper || memchr(name, '\0', size))
        return 0;
    for (size_t i = 0; i < size; i++)
        upper[i] = (char)(name[i] >= 'a' && name[i] <= 'z' ? name[i] - 'a' + 'A' : name[i]);
    if (strncmp(upper, syllable_prefix, strlen(syllable_prefix)) == 0)
        return lookup_syllable(upper + strlen(syllable_prefix), out);
    if (strncmp(upper, ideograph_prefix, strlen(ideograph_prefix)) == 0)
        return lookup_ideograph(upper + strlen(ideograph_prefix), out);

    const uint16_t *found =
        bsearch(upper, alphabetical_names, COUNT_OF(alphabetical_names), sizeof *found, compare_with_name);
    if (!found)
        return 0;
    uint32_t number = *found;
    const Run *run = FIND_RUN(named_runs, number, compare_with_numbers);
    if (run) {
        out[0] = run->first + (number - run->number);
        return 1;
    }
    size_t length = 1;
    memcpy(out, extra_name_values[number - FIRST_EXTRA_NAME], sizeof extra_name_values[0]);
    while (length < UNICODE_MAX_SEQUENCE_LENGTH && out[length])
        length++;
    return length;
}

bool unicode_lookup(const char *name, size_t size, uint32_t *code_point)
{
    uint32_t found[UNICODE_MAX_SEQUENCE_LENGTH];

    if (lookup(name, size, found) != 1)
        return false;
    *code_point = found[0];
    return true;
}

size_t unicode_lookup_sequence(const char *name, size_t size, uint32_t out[UNICODE_MAX_SEQUENCE_LENGTH])
{
    size_t length = lookup(name, size, out);
    return length > 1 ? length : 0;
}
