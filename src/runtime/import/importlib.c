/* Loading importlib, and handing imports over to it. */
#include "bytecode/code.h"
#include "interp/frame.h"
#include "object/codec.h"
#include "runtime/import/internal.h"
#include "runtime/runtime.h"

static const struct Frozen {
    const char *name, *origin, *path;
} frozen_modules[] = {
    {"_frozen_importlib", "importlib._bootstrap", "importlib/_bootstrap.py"},
    {"_frozen_importlib_external", "importlib._bootstrap_external", "importlib/_bootstrap_external.py"},
};

static const struct Frozen *find_frozen(const Str *name)
{
    for (size_t i = 0; i < COUNT_OF(frozen_modules); i++) {
        if (str_equals_text(name, frozen_modules[i].name))
            return &frozen_modules[i];
    }
    return NULL;
}

const char *import_frozen_origin(const Str *name)
{
    const struct Frozen *frozen = find_frozen(name);

    return frozen ? frozen->origin : NULL;
}

Code *import_frozen_code(Vm *vm, Str *name)
{
    const struct Frozen *frozen = find_frozen(name);

    return packed_code(vm, library_find(frozen->path, strlen(frozen->path)),
                       str_format(vm, "<frozen %s>", frozen->origin));
}

static Value run_frozen(Vm *vm, Str *name)
{
    Module *module = module_new(vm, name);

    module_add(vm, module, "__origname__", to_value(static_name(vm, import_frozen_origin(name))));
    module_add(vm, module, "__builtins__", to_value(vm->roots.builtins));
    run_code(vm, import_frozen_code(vm, name), module->dict, to_value(module->dict), NULL);
    dict_set_str(vm, vm->roots.modules, name, to_value(module));
    return to_value(module);
}

/* ---- SourceFileLoader.get_code, which must find the packed Lib's bytecode ---- */

static Value general_get_code(Vm *vm)
{
    return get_attr(vm, get_attr(vm, import_state(vm)->external, NAME("SourceLoader")), NAME("get_code"));
}

static Value loader_get_code(Vm *vm, Value loader, const Arg *arg)
{
    Value path = call_method(vm, loader, NAME("get_filename"), ARGS(arg[0].value));
    const char *relative = is_str(path) ? library_relative_path(str_to_os(vm, as_str(path))) : NULL;
    const LibraryEntry *entry = relative ? library_find(relative, strlen(relative)) : NULL;

    if (entry && !library_is_directory(entry))
        return to_value(packed_code(vm, entry, as_str(path)));
    return CALL(vm, general_get_code(vm), loader, arg[0].value);
}

/* A subclass may want to read or compile the source in its own way, so it gets the inherited method. */
static Value bind_get_code(Vm *vm, Value self, Value loader, Value owner)
{
    static const Method get_code = {"get_code(fullname)", loader_get_code, "The code object of the module."};

    if (!loader)
        return general_get_code(vm);
    if (to_value(type_of(vm, loader)) == get_attr(vm, import_state(vm)->external, NAME("SourceFileLoader")))
        return native_new(vm, &get_code, loader);
    return bound_method_new(vm, general_get_code(vm), loader);
}

static const TypeSpec get_code_spec = {
    .name = "packed_get_code",
    .doc = "The code object of the module.",
    .size = sizeof(Object),
    .slots = {.descriptor_get = bind_get_code},
};

/* ---- Installation ---- */

static const char *const hook_names[] = {"meta_path", "path_hooks", "path_importer_cache"};

static void install_hooks(Vm *vm, Value bootstrap, Value external)
{
    ImportState *state = import_state(vm);
    List *meta_path = list_new(vm, 3), *path_hooks = list_new(vm, 2);

    sys_set(vm, NAME("meta_path"), to_value(meta_path));
    sys_set(vm, NAME("path_hooks"), to_value(path_hooks));
    sys_set(vm, NAME("path_importer_cache"), to_value(dict_new(vm)));
    call_method(vm, bootstrap, NAME("_install"), ARGS(import_native(vm, NAME("sys")), import_module(vm, "_imp")));
    set_attr(vm, bootstrap, NAME("_bootstrap_external"), external);
    call_method(vm, external, NAME("_install"), ARGS(bootstrap));
    set_attr(vm, get_attr(vm, external, NAME("SourceFileLoader")), NAME("get_code"), NEW(vm, get_code_spec));
    list_replace(vm, path_hooks, 0, 0, &(Value){import_attribute(vm, "zipimport", "zipimporter")}, 1);
    state->meta_path = tuple_from_iterable(vm, to_value(meta_path));
    state->path_hooks = tuple_from_iterable(vm, to_value(path_hooks));
}

static void load_importlib(Vm *vm, void *unused)
{
    ImportState *state = import_state(vm);
    Value bootstrap = run_frozen(vm, NAME("_frozen_importlib"));
    Value external = run_frozen(vm, NAME("_frozen_importlib_external"));

    install_hooks(vm, bootstrap, external);
    state->bootstrap = bootstrap;
    state->external = external;
    specs_make_real(vm);
}

/* Loading can come at any moment, so it must not depend on, or disturb, what the program has done to sys. */
Value import_bootstrap_module(Vm *vm)
{
    enum { FRAMES_NEEDED = 50 };
    ImportState *state = import_state(vm);
    Value assigned[COUNT_OF(hook_names)];

    if (state->bootstrap)
        return state->bootstrap;
    if (state->is_bootstrapping)
        raise_error(vm, EXC_ImportError, "importlib is needed while it is still being loaded");
    for (size_t i = 0; i < COUNT_OF(hook_names); i++)
        assigned[i] = sys_get(vm, static_name(vm, hook_names[i]));

    state->is_bootstrapping = true;
    vm->run.depth_left += FRAMES_NEEDED;
    Value error = protect(vm, load_importlib, NULL);
    vm->run.depth_left -= FRAMES_NEEDED;
    state->is_bootstrapping = false;

    for (size_t i = 0; i < COUNT_OF(hook_names); i++) {
        if (assigned[i])
            sys_set(vm, static_name(vm, hook_names[i]), assigned[i]);
        else if (error && !state->bootstrap)
            dict_pop(vm, vm->roots.sys, to_value(static_name(vm, hook_names[i])));
    }
    if (error)
        rethrow(vm, error);
    return state->bootstrap;
}

static bool has_same_items(Value list, const Tuple *items)
{
    return list && is_exact_list(list) && as_list(list)->len == items->len &&
           memcmp(as_list(list)->items, items->items, items->len * sizeof(Value)) == 0;
}

bool hooks_are_standard(Vm *vm)
{
    const ImportState *state = import_state(vm);
    Value meta_path = sys_get(vm, NAME("meta_path")), path_hooks = sys_get(vm, NAME("path_hooks"));

    if (state->is_bootstrapping || !vm->roots.sys)
        return true;
    if (vm->config->verbose || sys_get(vm, NAME("modules")) != to_value(vm->roots.modules))
        return false;
    if (!state->bootstrap)
        return !meta_path && !path_hooks && !sys_get(vm, NAME("path_importer_cache"));
    return has_same_items(meta_path, state->meta_path) && has_same_items(path_hooks, state->path_hooks);
}

/* ---- Handing over ---- */

/* Drops each run of importlib's frames that led to a module's own code, and all of them for an ImportError. */
static void hide_importlib_frames(Vm *vm, Exception *exception)
{
    bool hides_all = exception_is(vm, to_value(exception), EXC_ImportError);
    Traceback *before_run = NULL;

    for (Traceback *entry = exception->traceback; entry; entry = entry->next) {
        if (!code_is_importlib(entry->code))
            before_run = entry;
        else if (!hides_all && !str_equals_text(entry->code->name, "_call_with_frames_removed"))
            continue;
        else if (before_run)
            gc_set(vm, before_run, next, entry->next);
        else
            gc_set(vm, exception, traceback, entry->next);
    }
}

Value import_by_importlib(Vm *vm, Str *name)
{
    Value find_and_load = get_attr(vm, import_bootstrap_module(vm), NAME("_find_and_load"));
    Value error, module = try_call(vm, find_and_load, ARGS(to_value(name), import_state(vm)->import_function), &error);

    if (module)
        return module;
    if (!vm->config->verbose)
        hide_importlib_frames(vm, as_exception(error));
    rethrow(vm, error);
}

Value module_lock_acquire(Vm *vm, Str *name)
{
    Value lock = call_method(vm, import_bootstrap_module(vm), NAME("_get_module_lock"), ARGS(to_value(name)));

    call_method(vm, lock, NAME("acquire"), NO_ARGS);
    return lock;
}

/* Another thread must wait for the modules that are being imported now, so they get their locks after the fact. */
void import_prepare_for_threads(Vm *vm)
{
    ImportState *state = import_state(vm);

    if (vm->dialect) /* which has one lock for all imports */
        return;
    import_bootstrap_module(vm);
    for (; state->loading; state->loading = state->loading->outer)
        state->loading->lock = module_lock_acquire(vm, state->loading->name);
}
