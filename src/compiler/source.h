/* Source text in the one form the compiler reads, and ranges within it. */
#pragma once

#include "heap/value.h"

/* Lines count from 1. Columns are UTF-8 byte offsets from 0, and the end is exclusive. */
typedef struct {
    int32_t line, column, end_line, end_column;
} SourceSpan;

/* text is valid UTF-8 in the heap, with no BOM and no null byte. Lines end in '\n', except perhaps the last, and
 * a null follows the text. It is NULL when a tree is compiled without its source. */
typedef struct {
    Str *filename;
    const char *text;
    size_t len;
} Source;

/* Decodes the contents of a file, by its BOM or coding line, else as UTF-8. Raises SyntaxError if that fails. */
Source source_from_bytes(Vm *vm, Str *filename, const char *bytes, size_t len);

/* From the data of a str, in which a coding line means nothing. */
Source source_from_text(Vm *vm, Str *filename, const char *text, size_t len);

/* The first steps of those, on any bytes: a copy in which every line ends in '\n', and what its coding line names, or
 * NULL. The names of UTF-8 and Latin-1 become "utf-8" and "iso-8859-1". */
Source source_copy_lines(Vm *vm, Str *filename, const char *text, size_t len);
const char *source_declared_encoding(Vm *vm, const Source *source);

/* In the file that the command runs, a null byte is reported with its line. */
void source_refuse_null_in_script(Vm *vm, Str *filename, const char *bytes, size_t len);
