/* The two functions of posixpath that it takes from here. They work on the text of a path, and touch no file. */
#include "modules/posix/posix.h"

#include "object/builder.h"
#include "object/text/text.h"

/* A path may start with exactly two slashes, to which POSIX lets a system give a meaning. More count as one. */
static size_t root_size(const Text *path)
{
    size_t slashes = 0;

    while (slashes < MIN(path->size, 3) && path->data[slashes] == '/')
        slashes++;
    return slashes == 3 ? 1 : slashes;
}

static Value posix_split_root(Vm *vm, Value module, const Arg *arg)
{
    Text path = text_of(path_from_value(vm, arg[0].value));
    const char *rest = path.data + root_size(&path);

    return TUPLE(vm, text_piece(vm, &path, path.data, path.data), text_piece(vm, &path, path.data, rest),
                 text_piece(vm, &path, rest, path.data + path.size));
}

static Value posix_normalize_path(Vm *vm, Value module, const Arg *arg)
{
    Text path = text_of(path_from_value(vm, arg[0].value));
    size_t root = root_size(&path), removable = 0; /* how many names a ".." could take off */
    Builder result;

    builder_start(&result);
    builder_add(vm, &result, path.data, root);
    for (size_t start = root, size; start < path.size; start += size + 1) {
        const char *name = path.data + start, *slash = memchr(name, '/', path.size - start);

        size = slash ? (size_t)(slash - name) : path.size - start;
        bool is_parent = size == 2 && name[0] == '.' && name[1] == '.';
        if (is_parent && removable) {
            const char *last = memrchr(result.data + root, '/', result.size - root);
            result.size = last ? (size_t)(last - result.data) : root;
            removable--;
        } else if (size && !(size == 1 && name[0] == '.') && !(is_parent && root)) {
            if (result.size > root)
                builder_add_byte(vm, &result, '/');
            builder_add(vm, &result, name, size);
            removable += !is_parent;
        }
    }
    if (!result.size)
        builder_add_byte(vm, &result, '.');
    return text_from_builder(vm, path.kind, &result);
}

static const Method functions[] = {
    {"_path_splitroot_ex(path)", posix_split_root,
     "Split a path into its drive, which is empty, its root and the rest."},
    {"_path_normpath(path)", posix_normalize_path, "Take doubled slashes, '.' and what '..' undoes out of a path."},
    {0},
};

void posix_add_paths(Vm *vm, Module *module)
{
    module_add_functions(vm, module, functions);
}
