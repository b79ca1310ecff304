/* Importing one module by its full name. */
#include "interp/frame.h"
#include "modules/registry.h"
#include "object/dialect.h"
#include "runtime/import/internal.h"
#include "runtime/runtime.h"
#include "runtime/threads.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

VM_STATE(ImportState, own_state)

ImportState *import_state(Vm *vm)
{
    return own_state(vm);
}

Value import_loaded(Vm *vm, Str *name)
{
    Value module = dict_get_str(vm, vm->roots.modules, name);

    return module == NONE ? EMPTY : module;
}

Value import_native(Vm *vm, Str *name)
{
    ImportState *state = import_state(vm);
    const ModuleSpec *spec = native_module_find(name);

    if (!spec)
        return EMPTY;
    if (!state->native_modules)
        state->native_modules = dict_new(vm);

    Value module = dict_get_str(vm, state->native_modules, name);
    if (!module) {
        module = to_value(module_from_spec(vm, spec));
        dict_set_str(vm, state->native_modules, name, module);
    }
    return module;
}

static NORETURN void raise_not_found(Vm *vm, Str *name, Str *message)
{
    Value error = exception_new(vm, EXC_ModuleNotFoundError, ARGS(to_value(message)));

    set_attr(vm, error, NAME("name"), to_value(name));
    raise_value(vm, error);
}

/* ---- Loading ---- */

static void release_lock(Vm *vm, void *lock)
{
    call_method(vm, lock, NAME("release"), NO_ARGS);
}

static void forget_failed_module(Vm *vm, void *data)
{
    const Loading *loading = data;

    dict_pop(vm, vm->roots.modules, to_value(loading->name));
    set_attr(vm, loading->spec, NAME("_initializing"), FALSE);
}

static void end_loading(Vm *vm, Cleanup *cleanup)
{
    Loading *loading = (Loading *)cleanup;
    ImportState *state = import_state(vm);

    if (state->loading == loading)
        state->loading = loading->outer;
    if (loading->is_running)
        protect(vm, forget_failed_module, loading);
    if (loading->lock)
        protect(vm, release_lock, loading->lock);
}

static void begin_loading(Vm *vm, Loading *loading)
{
    ImportState *state = import_state(vm);

    if (vm_has_threads(vm)) {
        loading->lock = module_lock_acquire(vm, loading->name);
    } else {
        loading->outer = state->loading;
        state->loading = loading;
    }
    cleanup_push(vm, &loading->cleanup, end_loading);
}

static Value run_module(Vm *vm, Loading *loading, const Location *location)
{
    Str *name = loading->name;
    Code *code = location_code(vm, location);
    Module *module = module_new(vm, name);

    loading->spec = module_describe(vm, module, name, location);
    dict_set_str(vm, module->dict, NAME("__builtins__"), to_value(vm->roots.builtins));
    set_attr(vm, loading->spec, NAME("_initializing"), TRUE);
    loading->is_running = true;
    dict_set_str(vm, vm->roots.modules, name, to_value(module));
    run_code(vm, code, module->dict, to_value(module->dict), NULL);
    loading->is_running = false;
    set_attr(vm, loading->spec, NAME("_initializing"), FALSE);

    /* The module may have put something else in its place. It moves to the end, after all that it imported. */
    Value result = dict_pop(vm, vm->roots.modules, to_value(name));
    if (!result)
        raise_key_error(vm, to_value(name));
    dict_set_str(vm, vm->roots.modules, name, result);
    return result;
}

static Value load_native(Vm *vm, Str *name)
{
    Value module = import_native(vm, name);

    module_describe(vm, as_module(module), name, &(Location){ORIGIN_NATIVE});
    dict_set_str(vm, vm->roots.modules, name, module);
    return module;
}

static void bind_to_parent(Vm *vm, Value parent, Str *tail, Value module)
{
    Value error, setattr = dict_get_str(vm, vm->roots.builtins, NAME("setattr"));

    if (is_exact_module(parent) || !setattr)
        set_attr(vm, parent, str_intern(vm, tail), module);
    else if (!try_call(vm, setattr, ARGS(parent, to_value(tail), module), &error)) {
        if (!exception_is(vm, error, EXC_AttributeError))
            rethrow(vm, error);
        warn(vm, EXC_ImportWarning, 1, "Cannot set an attribute on %R for child module %R", parent, to_value(tail));
    }
}

static Value load(Vm *vm, Str *name, const Location *location, Value parent, Str *tail)
{
    Loading loading = {.name = name};

    begin_loading(vm, &loading);

    /* Another thread may have loaded it while this one waited for the lock. */
    Value module = import_loaded(vm, name);
    if (!module) {
        module = location->origin == ORIGIN_NATIVE ? load_native(vm, name) : run_module(vm, &loading, location);
        if (parent)
            bind_to_parent(vm, parent, tail, module);
    }
    cleanup_run(vm, &loading.cleanup);
    return module;
}

/* ---- Finding ---- */

static Location locate(Vm *vm, Str *name, Value parent, Str *tail)
{
    if (!hooks_are_standard(vm) || import_frozen_origin(name))
        return (Location){ORIGIN_UNKNOWN};
    if (!parent && native_module_find(name))
        return (Location){ORIGIN_NATIVE};
    if (!parent && (import_state(vm)->is_bootstrapping || !vm->roots.sys))
        return search_path(vm, tail, to_value(list_from_array(vm, &(Value){to_value(NAME(LIBRARY_ROOT))}, 1)));

    Value path = parent ? get_attr_optional(vm, parent, NAME("__path__")) : sys_get(vm, NAME("path"));
    if (parent && !path)
        raise_not_found(vm, name,
                        str_format(vm, "No module named %R; %R is not a package", to_value(name),
                                   to_value(str_cut(vm, name, 0, name->size - tail->size - 1))));

    Location location = search_path(vm, tail, path);
    if (import_state(vm)->bootstrap && (location.origin == ORIGIN_SOURCE || location.origin == ORIGIN_BYTECODE))
        location.origin = ORIGIN_UNKNOWN;
    return location;
}

static Value import_parent(Vm *vm, Str *name)
{
    Value parent = dict_get_str(vm, vm->roots.modules, name);

    return parent ? parent : import_absolute(vm, name);
}

static Value find_and_load(Vm *vm, Str *name)
{
    const char *dot = memrchr(name->data, '.', name->size);
    size_t split = dot ? (size_t)(dot - name->data) : 0;
    Str *tail = split ? str_cut(vm, name, split + 1, name->size) : name;

    stack_check(vm);
    audit(vm, "import",
          ARGS(to_value(name), NONE, to_value_or_none(sys_get(vm, NAME("path"))),
               to_value_or_none(sys_get(vm, NAME("meta_path"))), to_value_or_none(sys_get(vm, NAME("path_hooks")))));

    Value parent = split ? import_parent(vm, str_cut(vm, name, 0, split)) : EMPTY;
    if (parent && dict_get_str(vm, vm->roots.modules, name))
        return import_absolute(vm, name);

    Location location = locate(vm, name, parent, tail);
    if (location.origin == ORIGIN_UNKNOWN)
        return import_by_importlib(vm, name);
    if (location.origin == ORIGIN_NOWHERE)
        raise_not_found(vm, name, str_format(vm, "No module named %R", to_value(name)));
    return load(vm, name, &location, parent, tail);
}

/* ---- -X importtime ---- */

typedef struct Timing {
    Cleanup cleanup;
    struct Timing *outer;
    const Str *name;
    int64_t start, within_others;
    int depth;
} Timing;

typedef struct TimingState {
    Timing *innermost;
    bool has_begun;
} TimingState;

VM_STATE(TimingState, timing_state)

static void report_timing(Vm *vm, Cleanup *cleanup)
{
    const Timing *timing = (Timing *)cleanup;
    int64_t total = os_monotonic_time() - timing->start;
    char line[512];
    int size = snprintf(line, sizeof line, "import time: %9" PRId64 " | %10" PRId64 " | %*s%.*s\n",
                        (total - timing->within_others) / 1000, total / 1000, MIN(2 * timing->depth, 200), "",
                        (int)MIN(timing->name->size, 200), timing->name->data);

    vm->host->write(vm->host, STDERR_FILENO, line, (size_t)size);
    timing_state(vm)->innermost = timing->outer;
    if (timing->outer)
        timing->outer->within_others += total;
}

/* Only the main thread's imports are timed, as those nest. */
static Value find_and_load_timed(Vm *vm, Str *name)
{
    static const char heading[] = "import time: self [us] | cumulative | imported package\n";
    TimingState *state = timing_state(vm);
    Timing timing = {.outer = state->innermost, name, os_monotonic_time()};

    if (!state->has_begun)
        vm->host->write(vm->host, STDERR_FILENO, heading, strlen(heading));
    timing.depth = timing.outer ? timing.outer->depth + 1 : 0;
    *state = (TimingState){&timing, true};
    cleanup_push(vm, &timing.cleanup, report_timing);

    Value module = find_and_load(vm, name);
    cleanup_run(vm, &timing.cleanup);
    return module;
}

/* ---- Importing ---- */

bool module_is_initializing(Vm *vm, Value module)
{
    Value spec = get_attr_optional(vm, module, NAME("__spec__"));
    Value initializing = spec ? get_attr_optional(vm, spec, NAME("_initializing")) : EMPTY;

    return initializing && value_truth(vm, initializing);
}

Value import_absolute(Vm *vm, Str *name)
{
    Value module = dict_get_str(vm, vm->roots.modules, name);

    if (!module && vm->config->times_imports && !vm->dialect && thread_is_main(vm))
        return find_and_load_timed(vm, name);
    if (!module)
        return vm->dialect ? vm->dialect->import(vm, name) : find_and_load(vm, name);
    if (module == NONE)
        raise_not_found(vm, name, str_format(vm, "import of %U halted; None in sys.modules", name));
    if (vm_has_threads(vm) && module_is_initializing(vm, module))
        call_method(vm, import_bootstrap_module(vm), NAME("_lock_unlock_module"), ARGS(to_value(name)));
    return module;
}

Value import_module(Vm *vm, const char *name)
{
    return import_absolute(vm, str_intern_utf8(vm, name, strlen(name)));
}

Value import_attribute(Vm *vm, const char *module, const char *name)
{
    return get_attr(vm, import_module(vm, module), str_intern_utf8(vm, name, strlen(name)));
}

void import_create(Vm *vm)
{
    Value builtins = load_native(vm, NAME("builtins"));

    vm->roots.builtins = as_module(builtins)->dict;
    vm->roots.sys = as_module(load_native(vm, NAME("sys")))->dict;
    import_state(vm)->import_function = dict_get_str(vm, vm->roots.builtins, NAME("__import__"));

    Module *main = module_new(vm, NAME("__main__"));
    module_add(vm, main, "__loader__", loader_for(vm, NAME("__main__"), &(Location){ORIGIN_NATIVE}));
    module_add(vm, main, "__annotations__", to_value(dict_new(vm)));
    module_add(vm, main, "__builtins__", builtins);
    dict_set_str(vm, vm->roots.modules, NAME("__main__"), to_value(main));
}
