/* _csv: what the reader, the writer and their dialects share. */
#pragma once

#include "base/utf8.h"
#include "modules/error_class.h"
#include "object/builder.h"

typedef enum Quoting { QUOTE_MINIMAL, QUOTE_ALL, QUOTE_NONNUMERIC, QUOTE_NONE, QUOTE_STRINGS, QUOTE_NOTNULL } Quoting;

enum { NO_CHARACTER = MAX_CODE_POINT + 1 };

/* It never changes. */
typedef struct CsvDialect {
    Object object;
    REF(Str) line_terminator;
    uint32_t delimiter, quote, escape; /* the last two may be NO_CHARACTER */
    int quoting;
    bool doubles_quotes, skips_initial_space, is_strict;
    bool may_be_special[256]; /* the first bytes of all those characters, and of line ends */
} CsvDialect;

extern const ErrorClassSpec csv_error;
extern const TypeSpec csv_reader_spec, csv_writer_spec;

#define RAISE_CSV_ERROR(vm, ...) raise_error_of(vm, error_class(vm, &csv_error), __VA_ARGS__)

/* From a dialect or its name, if there is one, and the settings that replace its own. */
CsvDialect *dialect_from_arguments(Vm *vm, const Args *args);

ptrdiff_t csv_field_limit(Vm *vm);

NativeFunction csv_reader_new, csv_writer_new;

/* The first character from `at` on that the dialect may treat specially, or `end`. */
ALWAYS_INLINE const char *dialect_skip_plain(const CsvDialect *dialect, const char *at, const char *end)
{
    while (at < end && !dialect->may_be_special[(uint8_t)*at])
        at++;
    return at;
}

ALWAYS_INLINE bool is_line_end(uint32_t character)
{
    return character == '\n' || character == '\r';
}

bool dialect_terminator_has(const CsvDialect *dialect, uint32_t character);
