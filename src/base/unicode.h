/* The Unicode 15.1 character database. Every function takes any code point up to 0x10FFFF. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define UNICODE_VERSION "15.1.0"

/* Classes, as Python's str methods define them. */

enum {
    UNICODE_ALPHA = 1 << 0,
    UNICODE_DECIMAL = 1 << 1,
    UNICODE_DIGIT = 1 << 2,
    UNICODE_NUMERIC = 1 << 3,
    UNICODE_LOWER = 1 << 4,
    UNICODE_UPPER = 1 << 5,
    UNICODE_TITLE = 1 << 6,
    UNICODE_SPACE = 1 << 7,
    UNICODE_LINE_BREAK = 1 << 8, /* Where str.splitlines splits. */
    UNICODE_PRINTABLE = 1 << 9,
    UNICODE_XID_START = 1 << 10, /* Without '_', which an identifier may also start with. */
    UNICODE_XID_CONTINUE = 1 << 11,
    UNICODE_CASE_IGNORABLE = 1 << 12,
    UNICODE_CASED = UNICODE_LOWER | UNICODE_UPPER | UNICODE_TITLE,
    UNICODE_ALNUM = UNICODE_ALPHA | UNICODE_DECIMAL | UNICODE_DIGIT | UNICODE_NUMERIC,
};

extern const uint16_t unicode_latin1_classes[256];

/* All the classes that code_point is in. */
unsigned unicode_classes(uint32_t code_point);

/* Whether code_point is in any of `classes`: unicode_is(c, UNICODE_SPACE). */
static inline bool unicode_is(uint32_t code_point, unsigned classes)
{
    return (code_point < 256 ? unicode_latin1_classes[code_point] : unicode_classes(code_point)) & classes;
}

/* Numbers. */

int unicode_decimal(uint32_t code_point); /* 0 to 9, or -1. */
int unicode_digit(uint32_t code_point);   /* 0 to 9, or -1. */
bool unicode_numeric(uint32_t code_point, double *value);

/* Case. */

typedef enum UnicodeCase { CASE_LOWER, CASE_UPPER, CASE_TITLE, CASE_FOLD } UnicodeCase;

enum { UNICODE_MAX_CASE_LENGTH = 3 };

/* Writes the full mapping and returns its length. The rule for a final sigma is left to the caller. */
size_t unicode_map_case(uint32_t code_point, UnicodeCase to, uint32_t out[UNICODE_MAX_CASE_LENGTH]);

/* One code point for one, as `re` wants: the first of the full mapping. */
uint32_t unicode_to_lower(uint32_t code_point);
uint32_t unicode_to_upper(uint32_t code_point);

/* Names. */

enum { UNICODE_NAME_SIZE = 128, UNICODE_MAX_SEQUENCE_LENGTH = 4 };

/* Writes the name and a NUL, and returns its length: 0 if there is none. */
size_t unicode_name(uint32_t code_point, char out[UNICODE_NAME_SIZE]);

/* Finds a character by its name or an alias, in any case: what "\N{...}" accepts. */
bool unicode_lookup(const char *name, size_t size, uint32_t *code_point);

/* Finds a named sequence, and returns its length: 0 if there is none. */
size_t unicode_lookup_sequence(const char *name, size_t size, uint32_t out[UNICODE_MAX_SEQUENCE_LENGTH]);

/* Properties. IDNA is defined on Unicode 3.2, so that edition is kept too. */

typedef enum UnicodeEdition { UNICODE_CURRENT, UNICODE_3_2 } UnicodeEdition;

typedef struct UnicodeProperties {
    char category[3];
    char bidirectional[4];
    char east_asian_width[3];
    uint8_t combining;
    bool mirrored;
    int8_t decimal;   /* Or -1. */
    uint8_t numeric;  /* For unicode_numeric_value; 0 if there is none. */
    uint8_t unstable; /* A bit for each UnicodeForm that may change the character. */
} UnicodeProperties;

const UnicodeProperties *unicode_properties(uint32_t code_point, UnicodeEdition edition);
double unicode_numeric_value(const UnicodeProperties *properties);

/* Whether a terminal gives code_point two columns: its East Asian width is W or F. */
bool unicode_is_wide(uint32_t code_point);

/* Normalisation. */

typedef enum UnicodeForm { FORM_NFC, FORM_NFD, FORM_NFKC, FORM_NFKD } UnicodeForm;

enum { UNICODE_MAX_DECOMPOSITION_LENGTH = 18 };

/* Writes one step of decomposition as the database lists it, and returns its length. *tag is "" or like "<font>". */
size_t unicode_decomposition(uint32_t code_point, const char **tag, uint32_t out[UNICODE_MAX_DECOMPOSITION_LENGTH]);

/* A quick check of UTF-8 text: true if it is surely in `form` already. */
bool unicode_is_surely_normalized(const char *text, size_t size, UnicodeForm form);

/* The number of code points that unicode_normalize needs as room for this UTF-8 text. */
size_t unicode_normalize_room(const char *text, size_t size, UnicodeForm form);

/* Writes the normal form of UTF-8 text as code points, and returns how many. */
size_t unicode_normalize(const char *text, size_t size, UnicodeForm form, UnicodeEdition edition, uint32_t *out);
