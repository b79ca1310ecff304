/* From a module's location to its code, through the bytecode cache. The cache's files are importlib's too. */
#include <errno.h>
#include <fcntl.h>

#include "bytecode/marshal.h"
#include "compiler/compiler.h"
#include "heap/interrupt.h"
#include "object/bytes.h"
#include "object/codec.h"
#include "runtime/import/internal.h"
#include "runtime/runtime.h"

static Code *compile_module(Vm *vm, Span source, Str *filename)
{
    CompileOptions options = {.filename = filename, .mode = COMPILE_EXEC, .optimize = vm->config->optimize};

    return compile_source(vm, source.data, source.size, &options);
}

Code *packed_code(Vm *vm, const LibraryEntry *entry, Str *filename)
{
    size_t size;
    const uint8_t *packed = library_code(entry, &size);

    if (packed)
        return marshal_unpack_code(vm, (const char *)packed, size, filename);

    Bytes *source = bytes_new(vm, NULL, library_file_size(entry));
    if (!library_inflate(entry, source->data))
        raise_no_memory(vm);
    return compile_module(vm, (Span){source->data, source->size}, filename);
}

void code_rename_file(Vm *vm, Code *code, Str *filename)
{
    if (str_equal(code->filename, filename))
        return;
    vm_descend(vm);
    code_load(vm, code);
    gc_set(vm, code, filename, filename);
    for (size_t i = 0; i < code->constants->len; i++) {
        if (is_code(code->constants->items[i]))
            code_rename_file(vm, as_code(code->constants->items[i]), filename);
    }
}

Str *cache_path(Vm *vm, Str *source)
{
    Str *folder = path_parent(vm, source);
    const char *slash = memrchr(source->data, '/', source->size);
    Str *stem = str_cut(vm, source, slash ? (size_t)(slash + 1 - source->data) : 0, source->size - strlen(".py"));
    Value prefix = sys_get(vm, NAME("pycache_prefix"));
    int level = vm->config->optimize;

    folder = prefix && is_str(prefix) ? str_concat(vm, as_str(prefix), folder)
                                      : str_concat(vm, folder, NAME("/__pycache__"));
    return str_format(vm, level ? "%U/%U." KRAIT_CACHE_TAG ".opt-%d.pyc" : "%U/%U." KRAIT_CACHE_TAG ".pyc", folder,
                      stem, level);
}

static bool make_folder(Vm *vm, Str *folder)
{
    const char *text = str_to_os(vm, folder);

    if (vm->host->mkdir(vm->host, text, 0777) == 0 || errno == EEXIST)
        return true;
    return errno == ENOENT && folder->size > 1 && make_folder(vm, path_parent(vm, folder)) &&
           vm->host->mkdir(vm->host, text, 0777) == 0;
}

/* Writes under another name first, so that no reader sees half a file. */
void write_bytecode_cache(Vm *vm, Str *path, const Bytes *contents, Str *source_path)
{
    const Host *host = vm->host;
    const char *final = str_to_os(vm, path);
    const char *temporary = str_to_os(vm, str_format(vm, "%U.%llx", path, (long long)os_monotonic_time()));
    struct stat source;

    if (host->stat(host, str_to_os(vm, source_path), &source) != 0 || !make_folder(vm, path_parent(vm, path)))
        return;

    int fd = host->open(host, temporary, O_WRONLY | O_CREAT | O_EXCL, (source.st_mode | S_IWUSR) & 0666);
    if (fd < 0)
        return;

    bool written = host->write(host, fd, contents->data, contents->size) == (ssize_t)contents->size;
    if (host->close(host, fd) != 0 || !written || host->rename(host, temporary, final) != 0)
        host->unlink(host, temporary);
}

typedef struct CacheRead {
    Span contents;
    Str *path;
    Code *code;
} CacheRead;

static void load_cached(Vm *vm, void *data)
{
    CacheRead *read = data;

    read->code = pyc_load(vm, read->contents.data, read->contents.size, read->path);
}

/* NULL if it is absent, stale or damaged: the source can always make it again. */
static Code *read_cache(Vm *vm, Str *path, const Location *location)
{
    CacheRead read = {.path = path};

    if (!read_file(vm, path, &read.contents) ||
        !pyc_is_fresh(read.contents.data, read.contents.size, location->source_time, location->source_size))
        return NULL;

    Value error = protect(vm, load_cached, &read);
    if (error && !exception_is(vm, error, EXC_ImportError))
        rethrow(vm, error);
    if (read.code)
        code_rename_file(vm, read.code, location->file);
    return read.code;
}

static Span read_or_raise(Vm *vm, Str *path)
{
    Span contents;

    if (!read_file(vm, path, &contents))
        raise_os_error(vm, errno, to_value(path), EMPTY);
    return contents;
}

static Code *source_code(Vm *vm, const Location *location)
{
    Str *cache = cache_path(vm, location->file);
    Code *code = read_cache(vm, cache, location);

    if (code)
        return code;
    code = compile_module(vm, read_or_raise(vm, location->file), location->file);

    Value forbidden = sys_get(vm, NAME("dont_write_bytecode"));
    if (forbidden && !value_truth(vm, forbidden))
        write_bytecode_cache(vm, cache, pyc_dump(vm, code, location->source_time, location->source_size),
                             location->file);
    return code;
}

Code *location_code(Vm *vm, const Location *location)
{
    if (location->origin == ORIGIN_PACKED)
        return packed_code(vm, location->entry, location->file);
    if (location->origin == ORIGIN_SOURCE)
        return source_code(vm, location);

    Span contents = read_or_raise(vm, location->file);
    return pyc_load_module(vm, contents.data, contents.size, location->file);
}
