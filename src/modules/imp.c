/* _imp: what importlib needs from the interpreter. Krait has no extension modules, and freezes only importlib. */
#include "bytecode/code.h"
#include "modules/registry.h"
#include "object/bytes.h"
#include "object/object.h"
#include "runtime/import.h"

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

static Value imp_is_builtin(Vm *vm, Value self, const Arg *arg)
{
    return small_int(native_module_find(arg[0].str) != NULL);
}

static Value imp_create_builtin(Vm *vm, Value self, const Arg *arg)
{
    Value name = get_attr(vm, arg[0].value, NAME("name"));

    if (!is_str(name))
        raise_error(vm, EXC_TypeError, "name must be string, not %T", name);
    return to_value_or_none(import_native(vm, as_str(name)));
}

static Value imp_exec_builtin(Vm *vm, Value self, const Arg *arg)
{
    return small_int(0);
}

static Value imp_extension_suffixes(Vm *vm, Value self, const Arg *arg)
{
    return to_value(list_new(vm, 0));
}

static Value imp_foreign_suffixes(Vm *vm, Value self, const Arg *arg)
{
    return to_value(import_foreign_suffixes(vm));
}

static Value refuse_extension(Vm *vm, Value self, const Arg *arg)
{
    Value spec = is_module(arg[0].value) ? get_attr(vm, arg[0].value, NAME("__spec__")) : arg[0].value;
    Value name = get_attr(vm, spec, NAME("name")), path = get_attr(vm, spec, NAME("origin"));
    Value error = exception_format(vm, EXC_ImportError, "%R is a CPython extension module, which Krait can't load: %S",
                                   name, path);

    set_attr(vm, error, NAME("name"), name);
    set_attr(vm, error, NAME("path"), path);
    raise_value(vm, error);
}

static Value imp_is_frozen(Vm *vm, Value self, const Arg *arg)
{
    return bool_value(import_frozen_origin(arg[0].str));
}

static void require_frozen(Vm *vm, Str *name)
{
    if (import_frozen_origin(name))
        return;

    Value error = exception_format(vm, EXC_ImportError, "No such frozen object named %R", to_value(name));
    set_attr(vm, error, NAME("name"), to_value(name));
    raise_value(vm, error);
}

static Value imp_is_frozen_package(Vm *vm, Value self, const Arg *arg)
{
    require_frozen(vm, arg[0].str);
    return FALSE;
}

static Value imp_find_frozen(Vm *vm, Value self, const Arg *arg)
{
    const char *origin = import_frozen_origin(arg[0].str);

    return origin ? TUPLE(vm, NONE, FALSE, to_value(static_name(vm, origin))) : NONE;
}

static Value imp_get_frozen_object(Vm *vm, Value self, const Arg *arg)
{
    require_frozen(vm, arg[0].str);
    return to_value(import_frozen_code(vm, arg[0].str));
}

/* importlib is frozen whatever is asked, as it is in CPython, and nothing else can be. */
static Value imp_override_frozen(Vm *vm, Value self, const Arg *arg)
{
    return NONE;
}

static Value imp_fix_co_filename(Vm *vm, Value self, const Arg *arg)
{
    code_rename_file(vm, arg[0].code, arg[1].str);
    return NONE;
}

static uint64_t rotate_left(uint64_t word, int count)
{
    return word << count | word >> (64 - count);
}

static void sip_round(uint64_t *v)
{
    v[0] += v[1];
    v[2] += v[3];
    v[1] = rotate_left(v[1], 13) ^ v[0];
    v[3] = rotate_left(v[3], 16) ^ v[2];
    v[0] = rotate_left(v[0], 32) + v[3];
    v[2] += v[1];
    v[1] = rotate_left(v[1], 17) ^ v[2];
    v[3] = rotate_left(v[3], 21) ^ v[0];
    v[2] = rotate_left(v[2], 32);
}

/* SipHash-1-3 with the key (key, 0), which is what a hash-based .pyc records. */
static Value imp_source_hash(Vm *vm, Value self, const Arg *arg)
{
    uint64_t key = (uint64_t)arg[0].index;
    uint64_t v[] = {key ^ 0x736f6d6570736575, 0x646f72616e646f6d, key ^ 0x6c7967656e657261, 0x7465646279746573};
    const Span *source = arg[1].span;

    for (size_t at = 0; at <= source->size; at += 8) {
        size_t count = MIN(source->size - at, 8);
        uint64_t word = count < 8 ? (uint64_t)source->size << 56 : 0;

        memcpy(&word, source->data + at, count);
        v[3] ^= word;
        sip_round(v);
        v[0] ^= word;
    }
    v[2] ^= 0xff;
    for (int round = 0; round < 3; round++)
        sip_round(v);

    uint64_t hash = v[0] ^ v[1] ^ v[2] ^ v[3];
    return to_value(bytes_new(vm, &hash, sizeof hash));
}

static const Method imp_functions[] = {
    {"acquire_lock()", imp_acquire_lock, "Take the import lock, which a thread may hold many times."},
    {"release_lock()", imp_release_lock, "Give up one hold on the import lock."},
    {"lock_held()", imp_lock_held, "Whether any thread holds the import lock."},
    {"is_builtin(name: str, /)", imp_is_builtin, "1 if there is a native module of this name, else 0."},
    {"create_builtin(spec, /)", imp_create_builtin, "The native module that the spec names, or None."},
    {"exec_builtin(mod, /)", imp_exec_builtin, "Nothing: a native module is complete when it is created."},
    {"extension_suffixes()", imp_extension_suffixes, "The suffixes of C extension modules: there are none."},
    {"foreign_suffixes()", imp_foreign_suffixes, "The suffixes of CPython's extension modules."},
    {"create_dynamic(spec, file = ?, /)", refuse_extension, "Raise ImportError."},
    {"exec_dynamic(mod, /)", refuse_extension, "Raise ImportError."},
    {"is_frozen(name: str, /)", imp_is_frozen, "Whether the module is frozen."},
    {"is_frozen_package(name: str, /)", imp_is_frozen_package, "Whether the frozen module is a package."},
    {"find_frozen(name: str, /, *, withdata = False)", imp_find_frozen,
     "What there is to know of a frozen module, or None."},
    {"get_frozen_object(name: str, data = None, /)", imp_get_frozen_object, "The code of a frozen module."},
    {"_override_frozen_modules_for_tests(override: int, /)", imp_override_frozen,
     "No effect: only importlib is ever frozen."},
    {"_fix_co_filename(code: code, path: str, /)", imp_fix_co_filename,
     "Give code and all code within it a new file name."},
    {"source_hash(key: index, source: buffer)", imp_source_hash, "The hash of source that a .pyc file may record."},
    {0},
};

static void imp_populate(Vm *vm, Module *module)
{
    module_add(vm, module, "check_hash_based_pycs", to_value(NAME("default")));
}

const ModuleSpec imp_module = {
    .name = "_imp",
    .doc = "The interpreter's side of importlib.",
    .functions = imp_functions,
    .populate = imp_populate,
};
