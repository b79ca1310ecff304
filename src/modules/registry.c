/* The table of native modules. Each is `name_module`, after the module's name without a leading underscore. */
#include "modules/registry.h"

#include "object/object.h"

// clang-format off
#define NATIVE_MODULES(X) \
    X(abc) \
    X(array) \
    X(ast) \
    X(asyncio) \
    X(atexit) \
    X(binascii) \
    X(bisect) \
    X(blake2) \
    X(builtins) \
    X(bz2) \
    X(cmath) \
    X(codecs) \
    X(collections) \
    X(contextvars) \
    X(csv) \
    X(datetime) \
    X(errno) \
    X(faulthandler) \
    X(fcntl) \
    X(functools) \
    X(gc) \
    X(grp) \
    X(hashlib) \
    X(heapq) \
    X(imp) \
    X(io) \
    X(itertools) \
    X(json) \
    X(krait) \
    X(krait_bytecode) \
    X(krait_ffi) \
    X(krait_terminfo) \
    X(locale) \
    X(lsprof) \
    X(lzma) \
    X(machine) \
    X(marshal) \
    X(math) \
    X(mmap) \
    X(multiprocessing) \
    X(opcode) \
    X(operator) \
    X(pickle) \
    X(posix) \
    X(posixshmem) \
    X(posixsubprocess) \
    X(pwd) \
    X(pyexpat) \
    X(queue) \
    X(random) \
    X(resource) \
    X(select) \
    X(signal) \
    X(socket) \
    X(sqlite) \
    X(sre) \
    X(ssl) \
    X(stat) \
    X(string) \
    X(struct) \
    X(symtable) \
    X(sys) \
    X(syslog) \
    X(termios) \
    X(thread) \
    X(time) \
    X(tokenize) \
    X(typing) \
    X(unicodedata) \
    X(warnings) \
    X(weakref) \
    X(zlib)
// clang-format on

#define X(name) extern const ModuleSpec name##_module;
NATIVE_MODULES(X)
#undef X

static const ModuleSpec *const modules[] = {
#define X(name) &name##_module,
    NATIVE_MODULES(X)
#undef X
};

const ModuleSpec *native_module_find(const Str *name)
{
    for (size_t i = 0; i < COUNT_OF(modules); i++) {
        if (str_equals_text(name, modules[i]->name))
            return modules[i];
    }
    return NULL;
}

Tuple *native_module_names(Vm *vm)
{
    List *names = list_new(vm, COUNT_OF(modules));

    for (size_t i = 0; i < COUNT_OF(modules); i++) {
        list_append(vm, names, to_value(static_name(vm, modules[i]->name)));
    }
    list_sort(vm, names, NONE, false);
    return tuple_from_array(vm, names->items, names->len);
}
