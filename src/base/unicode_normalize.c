/* The normal forms of Unicode Standard Annex 15: decompose, order the combining marks, and perhaps compose again. */
#include "base/unicode.h"

#include "base/compiler.h"
#include "base/unicode_trie.h"
#include "base/utf8.h"

#include <stdlib.h>

typedef struct Composition {
    uint32_t first, second, joined;
} Composition;

/* A decomposition that was wrong in Unicode 3.2. */
typedef struct Correction {
    uint32_t code_point, old_decomposition;
} Correction;

/* A decomposition is a word that holds its tag and length, then its code points. */
#include "base/unicode_normalization.inc"

enum { FIRST_LEAD = 0x1100, FIRST_VOWEL = 0x1161, NO_TAIL = 0x11A7 };

static unsigned combining_class(uint32_t code_point)
{
    return unicode_properties(code_point, UNICODE_CURRENT)->combining;
}

size_t unicode_decomposition(uint32_t code_point, const char **tag, uint32_t out[UNICODE_MAX_DECOMPOSITION_LENGTH])
{
    const uint32_t *entry = &decompositions[TRIE_VALUE(decomposition, code_point)];
    size_t length = entry[0] & 0xFF;

    *tag = decomposition_tags[entry[0] >> 8];
    memcpy(out, entry + 1, length * sizeof *out);
    return length;
}

static size_t decompose_syllable(uint32_t syllable, uint32_t *out)
{
    out[0] = FIRST_LEAD + syllable / TAIL_COUNT / VOWEL_COUNT;
    out[1] = FIRST_VOWEL + syllable / TAIL_COUNT % VOWEL_COUNT;
    if (syllable % TAIL_COUNT == 0)
        return 2;
    out[2] = NO_TAIL + syllable % TAIL_COUNT;
    return 3;
}

/* Writes the full decomposition, of at most UNICODE_MAX_DECOMPOSITION_LENGTH code points. */
static size_t decompose(uint32_t code_point, UnicodeForm form, uint32_t *out)
{
    if (code_point - FIRST_SYLLABLE < SYLLABLE_COUNT)
        return decompose_syllable(code_point - FIRST_SYLLABLE, out);

    const uint32_t *entry = &decompositions[TRIE_VALUE(decomposition, code_point)];
    if (!entry[0] || (entry[0] >> 8 && (form == FORM_NFC || form == FORM_NFD))) {
        *out = code_point;
        return 1;
    }
    size_t length = 0;
    for (size_t i = 1; i <= (entry[0] & 0xFF); i++)
        length += decompose(entry[i], form, out + length);
    return length;
}

static size_t decompose_as_in_3_2(uint32_t code_point, UnicodeForm form, uint32_t *out)
{
    *out = code_point;
    if (strcmp(unicode_properties(code_point, UNICODE_3_2)->category, "Cn") == 0)
        return 1;
    for (size_t i = 0; i < COUNT_OF(corrections); i++)
        if (corrections[i].code_point == code_point)
            return decompose(corrections[i].old_decomposition, form, out);
    return decompose(code_point, form, out);
}

/* A stable counting sort by class, so that a long run of marks takes linear time. */
static void sort_marks(uint32_t *marks, size_t count, uint32_t *spare)
{
    size_t starts[257] = {0};

    for (size_t i = 0; i < count; i++)
        starts[combining_class(marks[i]) + 1]++;
    for (size_t i = 1; i < COUNT_OF(starts); i++)
        starts[i] += starts[i - 1];
    for (size_t i = 0; i < count; i++)
        spare[starts[combining_class(marks[i])]++] = marks[i];
    memcpy(marks, spare, count * sizeof *marks);
}

/* There is room for `count` more code points after the text. */
static void order_marks(uint32_t *text, size_t count)
{
    for (size_t start = 0, end; start < count; start = end + 1) {
        bool ordered = true;
        unsigned previous = 0, current;

        for (end = start; end < count && (current = combining_class(text[end])); end++) {
            ordered &= previous <= current;
            previous = current;
        }
        if (!ordered)
            sort_marks(text + start, end - start, text + count);
    }
}

static int compare_compositions(const void *key, const void *element)
{
    const Composition *left = key, *right = element;
    return left->first != right->first ? (int)(left->first - right->first) : (int)(left->second - right->second);
}

/* 0 if the two don't join. */
static uint32_t join(uint32_t first, uint32_t second)
{
    uint32_t syllable = first - FIRST_SYLLABLE;

    if (!(unicode_properties(second, UNICODE_CURRENT)->unstable >> FORM_NFC & 1))
        return 0;
    if (first - FIRST_LEAD < LEAD_COUNT && second - FIRST_VOWEL < VOWEL_COUNT)
        return FIRST_SYLLABLE + ((first - FIRST_LEAD) * VOWEL_COUNT + second - FIRST_VOWEL) * TAIL_COUNT;
    if (syllable < SYLLABLE_COUNT && syllable % TAIL_COUNT == 0 && second - NO_TAIL - 1 < TAIL_COUNT - 1)
        return first + (second - NO_TAIL);
    const Composition *found = bsearch(&(Composition){first, second}, compositions, COUNT_OF(compositions),
                                       sizeof *found, compare_compositions);
    return found ? found->joined : 0;
}

static size_t compose(uint32_t *text, size_t count)
{
    uint32_t *starter = NULL;
    size_t length = 0;
    int blocking_class = -1; /* Of the last character since the starter. */

    for (size_t i = 0; i < count; i++) {
        int class = (int)combining_class(text[i]);
        uint32_t joined = starter && blocking_class < class ? join(*starter, text[i]) : 0;

        if (joined) {
            *starter = joined;
            continue;
        }
        if (!class)
            starter = &text[length];
        blocking_class = class ? class : -1;
        text[length++] = text[i];
    }
    return length;
}

bool unicode_is_surely_normalized(const char *text, size_t size, UnicodeForm form)
{
    unsigned previous = 0;

    for (const char *at = text + utf8_ascii_prefix(text, size); at < text + size;) {
        const UnicodeProperties *properties = unicode_properties(utf8_decode(&at), UNICODE_CURRENT);
        if ((properties->unstable >> form & 1) || (properties->combining && properties->combining < previous))
            return false;
        previous = properties->combining;
    }
    return true;
}

size_t unicode_normalize_room(const char *text, size_t size, UnicodeForm form)
{
    uint32_t parts[UNICODE_MAX_DECOMPOSITION_LENGTH];
    size_t count = 0;

    for (const char *at = text; at < text + size;)
        count += decompose(utf8_decode(&at), form, parts);
    return 2 * count;
}

size_t unicode_normalize(const char *text, size_t size, UnicodeForm form, UnicodeEdition edition, uint32_t *out)
{
    size_t count = 0;

    for (const char *at = text; at < text + size;)
        count += (edition == UNICODE_3_2 ? decompose_as_in_3_2 : decompose)(utf8_decode(&at), form, out + count);
    order_marks(out, count);
    return form == FORM_NFC || form == FORM_NFKC ? compose(out, count) : count;
}
