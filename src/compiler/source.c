/* Brings source text, however it was saved, to the one form that the tokenizer reads. */
#include "compiler/source.h"

#include "base/utf8.h"
#include "compiler/syntax_error.h"
#include "compiler/tokenizer.h"
#include "object/codec.h"
#include "object/object.h"

/* Spans have 32-bit columns, and the parser may add a line break. */
enum { MAX_SOURCE_SIZE = INT32_MAX - 2 };

Source source_copy_lines(Vm *vm, Str *filename, const char *text, size_t len)
{
    if (len > MAX_SOURCE_SIZE)
        raise_error(vm, EXC_OverflowError, "Parser column offset overflow: the source is larger than 2 GiB");
    if (memchr(text, '\0', len))
        raise_error(vm, EXC_SyntaxError, "source code string cannot contain null bytes");

    char *copy = heap_payload(vm, len + 1), *out = copy;
    const char *end = text + len;

    for (const char *stop; (stop = memchr(text, '\r', end - text));) {
        out = mempcpy(out, text, stop - text);
        *out++ = '\n';
        text = stop + (stop + 1 < end && stop[1] == '\n' ? 2 : 1);
    }
    out = mempcpy(out, text, end - text);
    return (Source){filename, copy, out - copy};
}

Source source_from_text(Vm *vm, Str *filename, const char *text, size_t len)
{
    if (utf8_find_surrogate(text, len) < len)
        str_encode(vm, str_from_utf8(vm, text, len), NULL, NULL); /* raises UnicodeEncodeError */
    return source_copy_lines(vm, filename, text, len);
}

/* The encoding that a comment declares, as in "# -*- coding: latin-1 -*-", or NULL. */
static Str *encoding_in_comment(Vm *vm, const char *at, const char *end)
{
    while ((at = memmem(at, end - at, "coding", 6))) {
        at += 6;
        if (*at != ':' && *at != '=')
            continue;

        const char *name = at + 1 + strspn(at + 1, " \t");
        size_t size = strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.");
        if (size > 0)
            return str_from_utf8(vm, name, size);
    }
    return NULL;
}

/* The declaration is on the first line, or on the second if the first has no code. */
static Str *declared_encoding(Vm *vm, const char *text)
{
    for (int line = 1; line <= 2; line++) {
        const char *start = text + strspn(text, " \t\f"), *end = strchrnul(start, '\n');
        Str *encoding = *start == '#' ? encoding_in_comment(vm, start, end) : NULL;

        if (encoding || !*end || (*start != '#' && start != end))
            return encoding;
        text = end + 1;
    }
    return NULL;
}

/* Whether name is `family`, perhaps with a suffix such as Emacs's "-unix". */
static bool is_in_family(const char *name, const char *family)
{
    for (; *family; name++, family++) {
        if ((*name == '_' ? '-' : *name | 0x20) != *family)
            return false;
    }
    return !*name || *name == '-' || *name == '_';
}

static const char *normal_encoding(const char *name)
{
    if (is_in_family(name, "utf-8"))
        return "utf-8";
    if (is_in_family(name, "latin-1") || is_in_family(name, "iso-8859-1") || is_in_family(name, "iso-latin-1"))
        return "iso-8859-1";
    return name;
}

const char *source_declared_encoding(Vm *vm, const Source *source)
{
    Str *declared = declared_encoding(vm, source->text);

    return declared ? normal_encoding(str_text(vm, declared)) : NULL;
}

/* An error about the file as a whole. */
static NORETURN void raise_encoding_error(Vm *vm, Str *filename, Str *message)
{
    Value details = TUPLE(vm, to_value(filename), small_int(0), small_int(-1), NONE);
    raise_value(vm, exception_new(vm, EXC_SyntaxError, ARGS(to_value(message), details)));
}

typedef struct {
    const Source *source;
    const char *encoding;
    Str *text;
} Decoding;

static void decode(Vm *vm, void *data)
{
    Decoding *decoding = data;
    decoding->text = str_decode(vm, decoding->source->text, decoding->source->len, decoding->encoding, NULL);
}

static Source transcode(Vm *vm, const Source *source, const char *encoding)
{
    Decoding decoding = {source, encoding};
    Value error = protect(vm, decode, &decoding);

    if (error && (exception_is(vm, error, EXC_LookupError) || exception_is(vm, error, EXC_ValueError)))
        raise_encoding_error(vm, source->filename, value_str(vm, error));
    if (error)
        rethrow(vm, error);
    return source_from_text(vm, source->filename, decoding.text->data, decoding.text->size);
}

/* A byte inside a string is shown by the whole string. */
static SourceSpan widen_to_string(Vm *vm, const Source *source, size_t offset, SourceSpan span)
{
    Tokenizer *tokenizer = heap_scratch(vm, sizeof *tokenizer);
    const char *byte = source->text + offset;
    Token token;

    tokenizer_start(tokenizer, vm, source, 0);
    do
        tokenizer_next(tokenizer, &token);
    while (token.kind != TOKEN_END && token.kind != TOKEN_ERROR && token.text + token.size <= byte);
    return token.kind == TOKEN_STRING && token.text < byte && token.span.line == span.line ? token.span : span;
}

static NORETURN void raise_not_utf8(Vm *vm, const Source *source, size_t offset, bool is_declared)
{
    Str *readable = str_decode_utf8(vm, source->text, source->len, "replace", NULL);
    Source shown = source_copy_lines(vm, source->filename, readable->data, readable->size);
    unsigned byte = (uint8_t)source->text[offset];
    SourceSpan span = {1, 0};

    for (size_t i = 0; i < offset; i++)
        span = source->text[i] == '\n' ? (SourceSpan){span.line + 1, 0} : (SourceSpan){span.line, span.column + 1};
    span.end_line = span.line;
    span.end_column = span.column + (int32_t)utf8_width(REPLACEMENT_CHARACTER);
    span = widen_to_string(vm, &shown, offset, span);
    if (is_declared)
        syntax_error(vm, &shown, span, "(unicode error) 'utf-8' codec can't decode byte 0x%02x on line %d", byte,
                     span.line);
    syntax_error(vm, &shown, span,
                 "Non-UTF-8 code starting with '\\x%02x' in file %U on line %d, but no encoding declared; see "
                 "https://peps.python.org/pep-0263/ for details",
                 byte, source->filename, span.line);
}

static bool starts_with(const char *bytes, size_t len, const char *prefix)
{
    return len >= strlen(prefix) && memcmp(bytes, prefix, strlen(prefix)) == 0;
}

static bool has_utf16_mark(const char *bytes, size_t len)
{
    return starts_with(bytes, len, "\xff\xfe") || starts_with(bytes, len, "\xfe\xff");
}

void source_refuse_null_in_script(Vm *vm, Str *filename, const char *bytes, size_t len)
{
    const char *null = memchr(bytes, '\0', len);

    if (!null || has_utf16_mark(bytes, len))
        return;

    const Str *before = str_decode_utf8(vm, bytes, (size_t)(null - bytes), "replace", NULL);
    Source shown = source_copy_lines(vm, filename, before->data, before->size);
    int32_t line = 1;

    for (size_t i = 0; i < shown.len; i++)
        line += shown.text[i] == '\n';
    syntax_error(vm, &shown, (SourceSpan){line, COLUMN_UNKNOWN, line, COLUMN_UNKNOWN},
                 "source code cannot contain null bytes");
}

Source source_from_bytes(Vm *vm, Str *filename, const char *bytes, size_t len)
{
    if (has_utf16_mark(bytes, len))
        raise_encoding_error(vm, filename,
                             str_format(vm, "%U starts with a UTF-16 byte order mark; save it as UTF-8", filename));

    size_t mark_size = starts_with(bytes, len, "\xef\xbb\xbf") ? 3 : 0;
    Source source = source_copy_lines(vm, filename, bytes + mark_size, len - mark_size);
    const char *declared = source_declared_encoding(vm, &source), *encoding = declared ? declared : "utf-8";

    if (strcmp(encoding, "utf-8") != 0) {
        if (mark_size > 0)
            raise_encoding_error(vm, filename, str_format(vm, "encoding problem: %s with BOM", encoding));
        return transcode(vm, &source, encoding);
    }

    size_t valid = utf8_valid_prefix(source.text, source.len, false);
    if (valid < source.len)
        raise_not_utf8(vm, &source, valid, declared || mark_size > 0);
    return source;
}
