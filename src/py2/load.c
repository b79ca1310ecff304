/* Finding one module, by the import hooks or in folders, and running it. */
#include <errno.h>
#include <fcntl.h>

#include "bytecode/marshal.h"
#include "compiler/compiler.h"
#include "interp/frame.h"
#include "modules/io/io.h"
#include "object/codec.h"
#include "py2/adapt.h"
#include "py2/import.h"
#include "py2/modules/registry.h"
#include "py2/text/strings.h"
#include "runtime/import.h"
#include "runtime/library.h"
#include "runtime/runtime.h"
#include "runtime/sys.h"
#include "runtime/threads.h"

typedef struct LoadState {
    Dict *native_modules;
} LoadState;

VM_STATE(LoadState, load_state)

/* ---- Code ---- */

/* Zero if there is nothing at the path. */
static struct stat status_of(Vm *vm, Str *path)
{
    const char *text = str_to_os(vm, path);
    struct stat status;

    io_settle_path(vm, text, EMPTY);
    return UNLOCKED(vm, vm->host->stat(vm->host, text, &status)) == 0 ? status : (struct stat){0};
}

static Span contents_of(Vm *vm, Str *path)
{
    Span contents;

    if (!read_file(vm, path, &contents))
        raise_os_error(vm, errno, to_value(path), EMPTY);
    return contents;
}

static Code *compile_module(Vm *vm, Span source, Str *path)
{
    return compile_source(vm, source.data, source.size, &(CompileOptions){path, .optimize = vm->config->optimize});
}

static Code *packed_code(Vm *vm, const LibraryEntry *entry, Str *path)
{
    size_t size;
    const uint8_t *packed = library_code(entry, &size);

    if (packed)
        return as_code(marshal_load_as(vm, version_numbered(207), (const char *)packed, size, NULL));

    Bytes *source = bytes_new(vm, NULL, library_file_size(entry));
    if (!library_inflate(entry, source->data))
        raise_no_memory(vm);
    return compile_module(vm, (Span){source->data, source->size}, path);
}

typedef struct Cache {
    Str *path;
    uint32_t source_time;
    Code *code;
} Cache;

static void read_cache(Vm *vm, void *data)
{
    Cache *cache = data;
    const BytecodeVersion *version = version_numbered(207);
    Span contents;

    if (read_file(vm, cache->path, &contents) && contents.size > version->header_size &&
        pyc_version(contents.data, contents.size) == version &&
        memcmp(contents.data + sizeof(uint32_t), &cache->source_time, sizeof(uint32_t)) == 0)
        cache->code = pyc_load(vm, contents.data, contents.size, cache->path);
}

static Code *source_code(Vm *vm, Str *path)
{
    Cache cache = {str_concat(vm, path, vm->config->optimize ? NAME("o") : NAME("c")),
                   (uint32_t)status_of(vm, path).st_mtime};
    Value error = protect(vm, read_cache, &cache);

    if (error && !exception_is(vm, error, EXC_ImportError)) /* A damaged cache is made again. */
        rethrow(vm, error);
    if (cache.code) {
        code_rename_file(vm, cache.code, path);
        return cache.code;
    }

    Code *code = compile_module(vm, contents_of(vm, path), path);
    Value forbidden = sys_get(vm, NAME("dont_write_bytecode"));
    if (forbidden && !value_truth(vm, forbidden))
        write_bytecode_cache(vm, cache.path, pyc_dump(vm, code, cache.source_time, 0), path);
    return code;
}

static Code *file_code(Vm *vm, Str *path)
{
    const char *relative = library_relative_path(str_to_os(vm, path));
    const LibraryEntry *entry = relative ? library_find(relative, strlen(relative)) : NULL;

    if (entry)
        return packed_code(vm, entry, path);
    if (path->size < 4 || memcmp(path->data + path->size - 4, ".py", 3) != 0)
        return source_code(vm, path);

    Span contents = contents_of(vm, path);
    return pyc_load_module(vm, contents.data, contents.size, path);
}

/* ---- Running ---- */

static void drop_python3_attributes(Vm *vm, Module *module)
{
    dict_remove_names(vm, module->dict, "__loader__ __spec__");
}

Module *python2_add_module(Vm *vm, Str *name)
{
    Value present = dict_get_str(vm, vm->roots.modules, name);

    if (present && is_module(present))
        return as_module(present);

    Module *module = module_new(vm, name);
    drop_python3_attributes(vm, module);
    dict_set_str(vm, vm->roots.modules, name, to_value(module));
    return module;
}

typedef struct Loading {
    Str *name, *path;
    Str *package_folder; /* NULL for a plain module */
} Loading;

static void run_module(Vm *vm, void *data)
{
    const Loading *loading = data;
    Code *code = file_code(vm, loading->path);
    Module *module = python2_add_module(vm, loading->name);

    dict_set_default(vm, module->dict, to_value(NAME("__builtins__")), to_value(vm->roots.builtins));
    module_add(vm, module, "__file__", string_canonical(vm, to_value(loading->path)));
    if (loading->package_folder) {
        Value folder = string_canonical(vm, to_value(loading->package_folder));
        module_add(vm, module, "__path__", to_value(list_from_array(vm, &folder, 1)));
    }
    run_code(vm, code, module->dict, to_value(module->dict), NULL);
}

Value python2_load_file(Vm *vm, Str *name, Str *path, Str *package_folder)
{
    Loading loading = {name, path, package_folder};
    bool is_new = !dict_get_str(vm, vm->roots.modules, name);
    Value error = protect(vm, run_module, &loading);

    if (error && is_new)
        dict_pop(vm, vm->roots.modules, to_value(name));
    if (error)
        rethrow(vm, error);

    Value module = dict_get_str(vm, vm->roots.modules, name);
    if (!module)
        raise_error(vm, EXC_ImportError, "Loaded module %U not found in sys.modules", name);
    return module;
}

Value python2_load_native(Vm *vm, Str *name)
{
    LoadState *state = load_state(vm);

    if (!state->native_modules)
        state->native_modules = dict_new(vm);

    Value module = dict_get_str(vm, state->native_modules, name);
    if (!module && (module = python2_native_module(vm, name))) {
        drop_python3_attributes(vm, as_module(module));
        dict_set_str(vm, state->native_modules, name, module);
    }
    if (module)
        dict_set_str(vm, vm->roots.modules, name, module);
    return module;
}

/* ---- Finding ---- */

/* NULL if there is neither a source nor a bytecode file with this stem. */
static Str *module_file(Vm *vm, Str *stem)
{
    Str *source = str_concat(vm, stem, NAME(".py")), *bytecode = str_concat(vm, stem, NAME(".pyc"));

    return S_ISREG(status_of(vm, source).st_mode) ? source : S_ISREG(status_of(vm, bytecode).st_mode) ? bytecode : NULL;
}

static Value load_from_folder(Vm *vm, Str *name, Str *tail, Str *folder)
{
    bool needs_slash = folder->size && folder->data[folder->size - 1] != '/';
    Str *stem = str_format(vm, "%U%s%U", folder, needs_slash ? "/" : "", tail);
    Str *file = S_ISDIR(status_of(vm, stem).st_mode) ? module_file(vm, str_concat(vm, stem, NAME("/__init__"))) : NULL;

    if (file)
        return python2_load_file(vm, name, file, stem);
    return (file = module_file(vm, stem)) ? python2_load_file(vm, name, file, NULL) : EMPTY;
}

static Value sys_list(Vm *vm, Str *name)
{
    Value list = sys_get(vm, name);

    if (!list || !is_list(list))
        raise_error(vm, EXC_RuntimeError, "sys.%U must be a list", name);
    return list;
}

static Value load_by_finder(Vm *vm, Value finder, Str *name, const Args *args)
{
    Value loader = call_method(vm, finder, NAME("find_module"), args);
    return loader == NONE ? EMPTY : call_method(vm, loader, NAME("load_module"), ARGS(to_value(name)));
}

/* The last hook. It is not in sys.path_hooks, so that only a path that leads to or through a file pays for zipimport.
 */
static Value zip_finder(Vm *vm, Value entry)
{
    struct stat status;
    bool is_there = vm->host->stat(vm->host, str_to_os(vm, str_or_null(vm, entry)), &status) == 0;

    if (is_there ? !S_ISREG(status.st_mode) : errno != ENOTDIR)
        return NONE;

    Value finder = call_catching(vm, EXC_ImportError, import_attribute(vm, "zipimport", "zipimporter"), ARGS(entry));
    return finder ? finder : NONE;
}

/* What sys.path_hooks make of an entry of the path; NONE if it is left to be a folder. */
static Value finder_for(Vm *vm, Value entry)
{
    Value cache = sys_get(vm, NAME("path_importer_cache"));
    Value finder = cache ? get_item_optional(vm, cache, entry) : NONE;

    if (finder)
        return finder;
    set_item(vm, cache, entry, NONE);
    FOR_EACH(vm, hook, sys_list(vm, NAME("path_hooks")))
    {
        if ((finder = call_catching(vm, EXC_ImportError, hook, ARGS(entry)))) {
            set_item(vm, cache, entry, finder);
            return finder;
        }
    }
    finder = zip_finder(vm, entry);
    set_item(vm, cache, entry, finder);
    return finder;
}

static Value load_from_path(Vm *vm, Str *name, Str *tail, Value path)
{
    FOR_EACH(vm, entry, path)
    {
        Str *folder = str_or_null(vm, entry);

        if (!folder || memchr(folder->data, 0, folder->size))
            continue;

        Value finder = finder_for(vm, entry);
        Value module = finder == NONE ? load_from_folder(vm, name, tail, folder)
                                      : load_by_finder(vm, finder, name, ARGS(to_value(name)));
        if (module)
            return module;
    }
    return EMPTY;
}

Value python2_load(Vm *vm, Str *full_name, Str *tail, Value path)
{
    Value module;

    stack_check(vm);
    FOR_EACH(vm, finder, vm->roots.sys ? sys_list(vm, NAME("meta_path")) : to_value(vm->roots.empty_tuple))
    {
        if ((module = load_by_finder(vm, finder, full_name, ARGS(to_value(full_name), path))))
            return module;
    }
    if (path == NONE && (module = python2_load_native(vm, full_name)))
        return module;
    return load_from_path(vm, full_name, tail, path == NONE ? sys_list(vm, NAME("path")) : path);
}
