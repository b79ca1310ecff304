/* Compiles each module of the Lib that is linked into this program, and writes the archive of their bytecode (see
 * runtime/library_format.h).
 *
 *     pack_bytecode OUTPUT */
#include "bytecode/marshal.h"
#include "compiler/compiler.h"
#include "object/bytes.h"
#include "object/object.h"
#include "py2/python2.h"
#include "runtime/library.h"
#include "runtime/library_format.h"
#include "runtime/runtime.h"

#include <errno.h>
#include <error.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct Job {
    FILE *archive;
    LibraryBytecode *table;
    const LibraryEntry *current;
} Job;

static bool is_module_for(const Vm *vm, const LibraryEntry *entry)
{
    const char *path = library_path(entry), *extension = strrchr(path, '.');
    bool is_python2 = strncmp(path, LIBRARY2_FOLDER, strlen(LIBRARY2_FOLDER)) == 0;

    return extension && strcmp(extension, ".py") == 0 && !library_is_directory(entry) && is_python2 == !!vm->dialect;
}

static Bytes *compile_module(Vm *vm, const LibraryEntry *file)
{
    Bytes *source = bytes_new(vm, NULL, library_file_size(file));
    const char *path = library_path(file);
    CompileOptions options = {.filename = vm->dialect
                                              ? str_format(vm, "%s%s", LIBRARY2_ROOT, path + strlen(LIBRARY2_FOLDER))
                                              : str_format(vm, "%s/%s", LIBRARY_ROOT, path)};

    if (!library_inflate(file, source->data))
        raise_no_memory(vm);

    Code *code = compile_source(vm, source->data, source->size, &options);
    return vm->dialect ? marshal_dump_as(vm, code->version, to_value(code), MARSHAL_VERSION)
                       : marshal_pack_code(vm, code);
}

static void append_modules(Vm *vm, void *data)
{
    Job *job = data;

    for (uint32_t i = 0; i < job->table->count; i++) {
        job->current = &library_sources.entries[i];
        if (!is_module_for(vm, job->current))
            continue;
        Bytes *code = compile_module(vm, job->current);
        job->table->code[i] = (LibrarySpan){(uint32_t)ftell(job->archive), (uint32_t)code->size};
        fwrite(code->data, 1, code->size, job->archive);
    }
}

static void pack_dialect(Job *job, const Dialect *dialect, const char *output)
{
    Config config = {.host = &library_host, .bare = true, .dialect = dialect};
    Vm *vm = vm_create(&config);

    if (!vm)
        error(1, 0, "out of memory");
    Value failure = protect(vm, append_modules, job);
    if (failure) {
        remove(output);
        error(1, 0, "%s: %s", library_path(job->current), str_text(vm, value_repr(vm, failure)));
    }
    vm_destroy(vm);
}

int main(int argc, char **argv)
{
    if (argc != 2)
        error(2, 0, "usage: pack_bytecode OUTPUT");
    size_t table_size = sizeof(LibraryBytecode) + library_sources.count * sizeof(LibrarySpan);
    Job job = {fopen(argv[1], "wb"), calloc(1, table_size)};
    if (!job.archive || !job.table)
        error(1, errno, "%s", argv[1]);

    job.table->count = library_sources.count;
    fwrite(job.table, 1, table_size, job.archive);
    pack_dialect(&job, NULL, argv[1]);
    if (&python2_dialect)
        pack_dialect(&job, &python2_dialect, argv[1]);
    fseek(job.archive, 0, SEEK_SET);
    fwrite(job.table, 1, table_size, job.archive);
    free(job.table);
    if (ferror(job.archive) || fclose(job.archive) != 0)
        error(1, errno, "%s", argv[1]);
    return 0;
}
