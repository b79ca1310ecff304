/* 2.7's rules for the encoding of source, and its form of SyntaxError. */
#include "base/utf8.h"
#include "object/bytes.h"
#include "object/codec.h"
#include "py2/compiler/reading.h"
#include "py2/text/strings.h"

static const char latin1[] = "latin-1"; /* the name that needs no import */

static Value line_value(Vm *vm, Span bytes)
{
    return vm->dialect ? string_new(vm, bytes.data, bytes.size) : NONE;
}

Span text_original(Vm *vm, const SourceText *text, const char *part, size_t size)
{
    if (!text->encoding || !vm->dialect)
        return (Span){(char *)part, size};

    return string_span(vm, unicode_to_string(vm, unicode_new(vm, str_from_utf8(vm, part, size)), text->encoding, NULL));
}

Value text_error(Vm *vm, const SourceText *text, ExceptionId class, int line, int column, Str *message)
{
    const char *start = text->source.text;

    for (int i = 1; i < line && *start; i++) {
        start = strchrnul(start, '\n');
        start += *start != '\0';
    }

    const char *end = strchrnul(start, '\n');
    size_t size = (size_t)(end - start) + (*end != '\0');
    Value shown = line > 0 ? line_value(vm, text_original(vm, text, start, size)) : NONE;
    Value offset = NONE;
    if (column != COLUMN_UNKNOWN)
        offset = small_int((int64_t)text_original(vm, text, start, MIN((size_t)column, size)).size);

    Value details = TUPLE(vm, to_value(text->source.filename), small_int(line), offset, shown);
    return exception_new(vm, class, ARGS(to_value(message), details));
}

typedef struct Decoding {
    const Source *source;
    const char *encoding;
    Str *result;
} Decoding;

static void decode(Vm *vm, void *data)
{
    Decoding *decoding = data;
    const Source *source = decoding->source;

    decoding->result =
        vm->dialect ? as_str(string_to_unicode(vm, string_new(vm, source->text, source->len), decoding->encoding, NULL))
                    : str_decode(vm, source->text, source->len, decoding->encoding, NULL);
}

static void transcode(Vm *vm, SourceText *text, const char *encoding)
{
    Decoding decoding = {&text->source, encoding};
    Value error = protect(vm, decode, &decoding);

    if (error && (exception_is(vm, error, EXC_LookupError) || exception_is(vm, error, EXC_ValueError) ||
                  exception_is(vm, error, EXC_TypeError)))
        refuse_at_line(vm, text, 0, "%S", error);
    if (error)
        rethrow(vm, error);
    text->source = source_copy_lines(vm, text->source.filename, decoding.result->data, decoding.result->size);
    text->encoding = encoding;
}

static NORETURN void refuse_undeclared_byte(Vm *vm, SourceText *text)
{
    const char *at = text->source.text;
    int line = 1;

    for (; (uint8_t)*at < 0x80; at++)
        line += *at == '\n';
    transcode(vm, text, latin1);
    refuse_at_line(vm, text, line,
                   "Non-ASCII character '\\x%02x' in file %U on line %d, but no encoding declared; see "
                   "http://python.org/dev/peps/pep-0263/ for details",
                   (uint8_t)*at, text->source.filename, line);
}

SourceText text_decode(Vm *vm, const char *bytes, size_t size, const CompileOptions *options)
{
    size_t mark_size = size >= 3 && memcmp(bytes, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    SourceText text = {{options->filename, ""}};

    if (!options->is_text && size >= 2 && (memcmp(bytes, "\xff\xfe", 2) == 0 || memcmp(bytes, "\xfe\xff", 2) == 0))
        refuse_at_line(vm, &text, 0, "%U starts with a UTF-16 byte order mark; save it as UTF-8", options->filename);
    text.source = source_copy_lines(vm, options->filename, bytes + mark_size, size - mark_size);

    const char *declared = source_declared_encoding(vm, &text.source);
    bool is_ascii = utf8_is_ascii(text.source.text, text.source.len);

    if (declared && options->is_text)
        refuse_at_line(vm, &text, 0, "encoding declaration in Unicode string");
    if (declared && mark_size && strcmp(declared, "utf-8") != 0)
        refuse_at_line(vm, &text, 0, "encoding problem: %s with BOM", declared);
    text.is_utf8 = options->is_text || mark_size || (declared && strcmp(declared, "utf-8") == 0);
    if (declared && !text.is_utf8)
        transcode(vm, &text, strcmp(declared, "iso-8859-1") == 0 ? latin1 : declared);
    else if (!is_ascii && !text.is_utf8 && !(options->flags & COMPILE_FROM_STRING))
        refuse_undeclared_byte(vm, &text);
    else if (!is_ascii)
        transcode(vm, &text, latin1);
    return text;
}
