/* Turns a span of source text into the fields of a SyntaxError. */
#include "compiler/syntax_error.h"

#include "base/utf8.h"
#include "object/object.h"

typedef struct {
    const char *text; /* NULL if the source has no such line */
    size_t size;      /* with its line break */
} Line;

static Line find_line(const Source *source, int32_t number)
{
    const char *at = source->text;

    for (int32_t line = 1; at && line < number; line++) {
        at = strchr(at, '\n');
        at = at ? at + 1 : NULL;
    }
    if (!at)
        return (Line){NULL, 0};

    const char *end = strchrnul(at, '\n');
    return (Line){at, end - at + (*end == '\n')};
}

static Value character_offset(Line line, int32_t column)
{
    if (!line.text || column < 0)
        return small_int((int64_t)column + 1);

    size_t within = MIN((size_t)column, line.size);
    return small_int((int64_t)(utf8_count(line.text, within) + (column - within) + 1));
}

Value syntax_error_new(Vm *vm, SyntaxErrorKind kind, const Source *source, SourceSpan span, Str *message,
                       bool with_line_break)
{
    static const ExceptionId classes[] = {
        [SYNTAX_ERROR] = EXC_SyntaxError,
        [INDENTATION_ERROR] = EXC_IndentationError,
        [TAB_ERROR] = EXC_TabError,
        [INCOMPLETE_INPUT_ERROR] = EXC__IncompleteInputError,
    };
    Line line = find_line(source, span.line), last_line = find_line(source, span.end_line);
    bool trims = !with_line_break && line.size > 0 && line.text[line.size - 1] == '\n';
    Value text = line.text ? to_value(str_from_utf8(vm, line.text, line.size - trims)) : NONE;
    Value details = TUPLE(vm, to_value(source->filename), small_int(span.line), character_offset(line, span.column),
                          text, small_int(span.end_line), character_offset(last_line, span.end_column));

    return exception_new(vm, classes[kind], ARGS(to_value(message), details));
}

void syntax_error_of_kind(Vm *vm, SyntaxErrorKind kind, const Source *source, SourceSpan span, Str *message)
{
    raise_value(vm, syntax_error_new(vm, kind, source, span, message, true));
}

void syntax_error(Vm *vm, const Source *source, SourceSpan span, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    Str *message = str_format_list(vm, format, arguments);
    va_end(arguments);

    syntax_error_of_kind(vm, SYNTAX_ERROR, source, span, message);
}

typedef struct {
    Str *message, *filename;
    int line;
} Warning;

static void issue_warning(Vm *vm, void *data)
{
    const Warning *warning = data;
    warn_at(vm, EXC_SyntaxWarning, warning->message, warning->filename, warning->line);
}

void syntax_warning(Vm *vm, const Source *source, SourceSpan span, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    Warning warning = {str_format_list(vm, format, arguments), source->filename, span.line};
    va_end(arguments);

    Value error = protect(vm, issue_warning, &warning);
    if (error && exception_is(vm, error, EXC_SyntaxWarning))
        syntax_error_of_kind(vm, SYNTAX_ERROR, source, span, warning.message);
    if (error)
        rethrow(vm, error);
}
