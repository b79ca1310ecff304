/* Compiles each module of the Lib that is linked into this program, and writes the archive of their bytecode (see
 * runtime/library_format.h).
 *
 *     pack_bytecode OUTPUT */
#include "bytecode/marshal.h"
#include "compiler/compiler.h"
#include "object/bytes.h"
#include "object/object.h"
#include "runtime/library.h"
#include "runtime/library_format.h"
#include "runtime/runtime.h"

#include <errno.h>
#include <error.h>
#include <stdio.h>

typedef struct Job {
    FILE *archive;
    const LibraryEntry *current;
} Job;

static bool is_python2(const LibraryEntry *entry)
{
    return strncmp(library_path(entry), LIBRARY2_FOLDER, strlen(LIBRARY2_FOLDER)) == 0;
}

static bool is_module(const LibraryEntry *entry)
{
    const char *extension = strrchr(library_path(entry), '.');
    return extension && strcmp(extension, ".py") == 0 && !library_is_directory(entry) && !is_python2(entry);
}

static Bytes *compile_module(Vm *vm, const LibraryEntry *file)
{
    Bytes *source = bytes_new(vm, NULL, library_file_size(file));
    CompileOptions options = {.filename = str_format(vm, "%s/%s", LIBRARY_ROOT, library_path(file))};

    if (!library_inflate(file, source->data))
        raise_no_memory(vm);
    return marshal_pack_code(vm, compile_source(vm, source->data, source->size, &options));
}

static void write_archive(Vm *vm, void *data)
{
    Job *job = data;
    size_t table_size = sizeof(LibraryBytecode) + library_sources.count * sizeof(LibrarySpan);
    LibraryBytecode *table = heap_payload(vm, table_size);

    table->count = library_sources.count;
    fwrite(table, 1, table_size, job->archive);
    for (uint32_t i = 0; i < table->count; i++) {
        job->current = &library_sources.entries[i];
        if (!is_module(job->current))
            continue;
        Bytes *code = compile_module(vm, job->current);
        table->code[i] = (LibrarySpan){(uint32_t)ftell(job->archive), (uint32_t)code->size};
        fwrite(code->data, 1, code->size, job->archive);
    }
    fseek(job->archive, 0, SEEK_SET);
    fwrite(table, 1, table_size, job->archive);
}

int main(int argc, char **argv)
{
    if (argc != 2)
        error(2, 0, "usage: pack_bytecode OUTPUT");
    Job job = {fopen(argv[1], "wb"), library_sources.entries};
    if (!job.archive)
        error(1, errno, "%s", argv[1]);

    Config config = {.host = &library_host, .bare = true};
    Vm *vm = vm_create(&config);
    if (!vm)
        error(1, 0, "out of memory");
    Value failure = protect(vm, write_archive, &job);
    if (failure) {
        remove(argv[1]);
        error(1, 0, "%s: %s", library_path(job.current), str_text(vm, value_repr(vm, failure)));
    }
    if (ferror(job.archive) || fclose(job.archive) != 0)
        error(1, errno, "%s", argv[1]);
    vm_destroy(vm);
    return 0;
}
