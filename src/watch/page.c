/* The page of --explore: page/ holds its parts, which the build puts in the binary.
 *
 * The events are the text of its last element, which is never closed. So the file is a whole page after every line. */
#include "compiler/source.h"
#include "object/codec.h"
#include "object/object.h"
#include "runtime/import.h"
#include "watch/event.h"

extern const char page_markup[], page_style[], page_source[], page_timeline[], page_wording[], page_view[];

void page_add_head(Vm *vm, Builder *out)
{
    builder_add_format(vm, out, "%s<style>\n%s</style>\n<script>\n%s%s%s%s</script>\n", page_markup, page_style,
                       page_source, page_timeline, page_wording, page_view);
    builder_add_text(vm, out, "<script id=\"events\" type=\"application/jsonl\">\n");
}

void page_protect(Vm *vm, Builder *out, const char *json, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        if (json[i] == '<')
            builder_add_text(vm, out, "\\u003c");
        else
            builder_add_byte(vm, out, json[i]);
    }
}

typedef struct Reading {
    Str *path;
    Span text;
} Reading;

static void read_source(Vm *vm, void *data)
{
    Reading *reading = data;
    Span contents;

    if (!read_regular_file(vm, reading->path, &contents))
        return;

    Source source = source_from_bytes(vm, reading->path, contents.data, contents.size);
    reading->text = (Span){(char *)source.text, source.len};
}

static bool ends_with(const Str *text, const char *ending)
{
    size_t size = strlen(ending);

    return text->size >= size && memcmp(text->data + text->size - size, ending, size) == 0;
}

Span page_find_source(Vm *vm, const WatchOptions *options, Str *filename)
{
    Str *program =
        options->program ? path_absolute(vm, str_from_os(vm, options->program, strlen(options->program))) : NULL;
    Reading reading = {filename};

    if (options->command && str_equals_text(filename, "<string>") && !vm->run.frame->caller)
        return (Span){(char *)options->command, strlen(options->command)};

    /* Bytecode may name any file, and a page is made to be passed around. */
    if (ends_with(filename, ".py") || (program && str_equal(filename, program)))
        protect(vm, read_source, &reading);

    /* A .pyc file that has been moved may have its source beside it. */
    if (!reading.text.data && program && ends_with(program, ".pyc") && !vm->run.frame->caller) {
        reading.path = str_cut(vm, program, 0, program->size - 1);
        protect(vm, read_source, &reading);
    }
    return reading.text;
}
