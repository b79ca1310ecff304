/* Finding a module in plain folders and in the packed Lib, by the rules of importlib's FileFinder. */
#include <errno.h>

#include "heap/interrupt.h"
#include "modules/io/io.h"
#include "object/codec.h"
#include "runtime/import/internal.h"
#include "runtime/threads.h"

typedef enum Found { FOUND_NOTHING, FOUND_FILE, FOUND_FOLDER, FOUND_ARCHIVE } Found;

static Found look_at(Vm *vm, Str *path, Location *location)
{
    const char *text = str_to_os(vm, path), *relative = library_relative_path(text);
    struct stat status;

    location->file = path;
    location->entry = relative ? library_find(relative, strlen(relative)) : NULL;
    if (relative)
        return !location->entry ? FOUND_NOTHING : library_is_directory(location->entry) ? FOUND_FOLDER : FOUND_FILE;
    io_settle_path(vm, text, EMPTY);
    if (UNLOCKED(vm, vm->host->stat(vm->host, text, &status)) != 0)
        return errno == ENOTDIR ? FOUND_ARCHIVE : FOUND_NOTHING;
    location->source_time = (uint32_t)status.st_mtime;
    location->source_size = (uint32_t)status.st_size;
    return S_ISDIR(status.st_mode) ? FOUND_FOLDER : S_ISREG(status.st_mode) ? FOUND_FILE : FOUND_NOTHING;
}

static bool find_file(Vm *vm, Str *stem, Location *location)
{
    if (look_at(vm, str_concat(vm, stem, NAME(".py")), location) == FOUND_FILE)
        location->origin = location->entry ? ORIGIN_PACKED : ORIGIN_SOURCE;
    else if (look_at(vm, str_concat(vm, stem, NAME(".pyc")), location) == FOUND_FILE)
        location->origin = ORIGIN_BYTECODE;
    return location->origin != ORIGIN_NOWHERE;
}

/* Whether a program has given this entry of the path a finder of its own, or none. */
static bool has_foreign_finder(Vm *vm, Str *folder)
{
    Value external = import_state(vm)->external, cache = sys_get(vm, NAME("path_importer_cache"));

    if (!external)
        return false;
    if (!cache || !is_exact_dict(cache))
        return true;

    Value finder = dict_get_str(vm, as_dict(cache), folder);
    return finder && finder != NONE && to_value(type_of(vm, finder)) != get_attr(vm, external, NAME("FileFinder"));
}

static Location search_folder(Vm *vm, Str *folder, Str *tail, bool *has_portion)
{
    Location location = {ORIGIN_NOWHERE};

    if (memchr(folder->data, 0, folder->size) || has_foreign_finder(vm, folder))
        return (Location){ORIGIN_UNKNOWN};
    folder = path_absolute(vm, folder);

    size_t size = folder->size;
    while (size > 0 && folder->data[size - 1] == '/')
        size--;

    Str *stem = str_format(vm, "%U/%U", str_cut(vm, folder, 0, size), tail);
    Found found = look_at(vm, stem, &location);
    if (found == FOUND_ARCHIVE)
        return (Location){ORIGIN_UNKNOWN};
    if (found == FOUND_FOLDER && find_file(vm, str_concat(vm, stem, NAME("/__init__")), &location))
        location.package_folder = stem;
    else if (!find_file(vm, stem, &location) && found == FOUND_FOLDER)
        *has_portion = true;
    return location;
}

Tuple *import_foreign_suffixes(Vm *vm)
{
#ifdef __aarch64__
    Str *tagged = NAME(".cpython-313-aarch64-linux-gnu.so");
#else
    Str *tagged = NAME(".cpython-313-x86_64-linux-gnu.so");
#endif
    return as_tuple(TUPLE(vm, to_value(tagged), to_value(NAME(".abi3.so")), to_value(NAME(".so"))));
}

static bool has_foreign_module(Vm *vm, Str *tail, const List *path)
{
    const Tuple *suffixes = import_foreign_suffixes(vm);

    for (size_t i = 0; i < path->len * suffixes->len; i++) {
        Value folder = path->items[i / suffixes->len], suffix = suffixes->items[i % suffixes->len];
        if (is_str(folder) && look_at(vm, str_format(vm, "%U/%U%S", path_absolute(vm, as_str(folder)), tail, suffix),
                                      &(Location){0}) == FOUND_FILE)
            return true;
    }
    return false;
}

Location search_path(Vm *vm, Str *tail, Value path)
{
    bool has_portion = false; /* of a namespace package */

    if (!path || !is_exact_list(path) || !tail->size || memchr(tail->data, '/', tail->size) ||
        memchr(tail->data, 0, tail->size))
        return (Location){ORIGIN_UNKNOWN};
    for (size_t i = 0; i < as_list(path)->len; i++) {
        Value folder = as_list(path)->items[i];

        vm_poll_limits(vm);
        if (!is_str(folder))
            continue;

        Location location = search_folder(vm, as_str(folder), tail, &has_portion);
        if (location.origin != ORIGIN_NOWHERE)
            return location;
    }
    return (Location){has_portion || has_foreign_module(vm, tail, as_list(path)) ? ORIGIN_UNKNOWN : ORIGIN_NOWHERE};
}

bool import_can_find(Vm *vm, Str *name)
{
    return search_path(vm, name, sys_get(vm, NAME("path"))).origin != ORIGIN_NOWHERE;
}
