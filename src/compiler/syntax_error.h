/* Errors and warnings about a range of source text.
 *
 * A span's columns count bytes from 0; the exception gets character offsets from 1, and the text of the line. Formats
 * are those that raising any other exception takes. */
#pragma once

#include "compiler/source.h"

typedef enum { SYNTAX_ERROR, INDENTATION_ERROR, TAB_ERROR, INCOMPLETE_INPUT_ERROR } SyntaxErrorKind;

_Noreturn void syntax_error(Vm *vm, const Source *source, SourceSpan span, const char *format, ...);
_Noreturn void syntax_error_of_kind(Vm *vm, SyntaxErrorKind kind, const Source *source, SourceSpan span, Str *message);

/* Issues a SyntaxWarning. If the warning filters make it an error, raises SyntaxError at span instead. */
void syntax_warning(Vm *vm, const Source *source, SourceSpan span, const char *format, ...);
