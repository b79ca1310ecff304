/* _imp: the importer's own steps, of which the Lib's overlay makes the imp module. */
#include "bytecode/marshal.h"
#include "py2/builtins/builtins.h"
#include "py2/import.h"
#include "py2/text/strings.h"
#include "runtime/import.h"

static Value imp_get_magic(Vm *vm, Value self, const Arg *arg)
{
    uint16_t magic = version_numbered(207)->magic;
    return string_new(vm, (char[]){(char)magic, (char)(magic >> 8), '\r', '\n'}, 4);
}

static Value imp_load_file(Vm *vm, Value self, const Arg *arg)
{
    return python2_load_file(vm, str_exact(vm, arg[0].str), str_exact(vm, arg[1].str), arg[2].str);
}

static Value imp_load_native(Vm *vm, Value self, const Arg *arg)
{
    return to_value_or_none(python2_load_native(vm, str_exact(vm, arg[0].str)));
}

static Value imp_acquire_lock(Vm *vm, Value self, const Arg *arg)
{
    import_lock_acquire(vm);
    return NONE;
}

static Value imp_release_lock(Vm *vm, Value self, const Arg *arg)
{
    if (!import_lock_release(vm))
        raise_error(vm, EXC_RuntimeError, "not holding the import lock");
    return NONE;
}

static Value imp_lock_held(Vm *vm, Value self, const Arg *arg)
{
    return bool_value(import_lock_is_held(vm));
}

static const Method imp_functions[] = {
    {"acquire_lock()", imp_acquire_lock, "Take the lock that lets one thread import at a time."},
    {"release_lock()", imp_release_lock, "Give that lock up."},
    {"lock_held()", imp_lock_held, "Whether any thread holds that lock."},
    {"get_magic()", imp_get_magic, "The four bytes that open a .pyc file."},
    {"load_file(name: str, path: str, package_folder: str | None = None, /)", imp_load_file,
     "Run a source or bytecode file as the module of this name."},
    {"load_native(name: str, /)", imp_load_native, "The native module of this name, or None."},
    {0},
};

const ModuleSpec python2_imp_module = {
    .name = "_imp", .doc = "What the imp module is made of.", .functions = imp_functions};
