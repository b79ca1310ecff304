/* Errors and warnings about a range of source text.
 *
 * A span's columns count bytes from 0; the exception gets character offsets from 1, and the text of the line. Formats
 * are str_format's. */
#pragma once

#include "compiler/source.h"

typedef enum { SYNTAX_ERROR, INDENTATION_ERROR, TAB_ERROR, INCOMPLETE_INPUT_ERROR } SyntaxErrorKind;

/* Columns that are no place in the line. They become the offsets 0 and -1. */
enum { COLUMN_UNKNOWN = -1, COLUMN_ABSENT = -2 };

/* with_line_break says whether the exception's text keeps the line's "\n". */
Value syntax_error_new(Vm *vm, SyntaxErrorKind kind, const Source *source, SourceSpan span, Str *message,
                       bool with_line_break);

NORETURN void syntax_error(Vm *vm, const Source *source, SourceSpan span, const char *format, ...);
NORETURN void syntax_error_of_kind(Vm *vm, SyntaxErrorKind kind, const Source *source, SourceSpan span, Str *message);

/* Issues a SyntaxWarning. If the warning filters make it an error, raises SyntaxError at span instead. */
void syntax_warning(Vm *vm, const Source *source, SourceSpan span, const char *format, ...);
