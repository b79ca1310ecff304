/* The sys module, and the hooks that a program may replace. */
#include "modules/sys/sys.h"
#include "object/bytes.h"
#include "object/codec.h"
#include "runtime/import.h"
#include "runtime/report.h"

/* Escapes what the stream's encoding can't hold. */
static void write_escaped(Vm *vm, Value stream, Str *text)
{
    Value error;

    if (try_call(vm, get_attr(vm, stream, NAME("write")), ARGS(to_value(text)), &error))
        return;
    if (!exception_is(vm, error, EXC_UnicodeEncodeError))
        rethrow(vm, error);

    const char *encoding = str_text(vm, value_str(vm, get_attr(vm, stream, NAME("encoding"))));
    const Bytes *escaped = str_encode(vm, text, encoding, "backslashreplace");
    file_write(vm, stream, str_decode(vm, escaped->data, escaped->size, encoding, NULL));
}

static Value sys_displayhook(Vm *vm, Value self, const Arg *arg)
{
    Value stream = sys_stream(vm, NAME("stdout"));

    if (arg[0].value == NONE)
        return NONE;
    dict_set_str(vm, vm->roots.builtins, NAME("_"), NONE);
    if (!stream)
        raise_error(vm, EXC_RuntimeError, "lost sys.stdout");
    write_escaped(vm, stream, value_repr(vm, arg[0].value));
    file_write(vm, stream, NAME("\n"));
    dict_set_str(vm, vm->roots.builtins, NAME("_"), arg[0].value);
    return NONE;
}

static Value sys_excepthook(Vm *vm, Value self, const Arg *arg)
{
    Value exception = arg[1].value, traceback = arg[2].value;

    if (is_exception(exception) && !as_exception(exception)->traceback && has_spec(vm, traceback, &traceback_spec))
        gc_set(vm, as_exception(exception), traceback, (Traceback *)traceback);
    display_exception(vm, exception);
    return NONE;
}

/* Replaces a dotted name by what it names. */
static void resolve_debugger(Vm *vm, void *data)
{
    Value *target = data;
    Str *name = as_str(*target);
    const char *dot = memrchr(name->data, '.', name->size);
    size_t split = dot ? (size_t)(dot - name->data) : 0;

    if (dot && !split)
        raise_error(vm, EXC_ImportError, "Empty module name");
    *target = get_attr(vm, import_absolute(vm, dot ? str_cut(vm, name, 0, split) : NAME("builtins")),
                       str_intern(vm, str_cut(vm, name, split + !!dot, name->size)));
}

static Value sys_breakpointhook(Vm *vm, Value self, const Arg *arg)
{
    const char *setting = environment_setting(vm, "PYTHONBREAKPOINT");
    Str *name = setting ? str_from_os(vm, setting, strlen(setting)) : NAME("pdb.set_trace");

    if (str_equals_text(name, "0"))
        return NONE;

    Value debugger = to_value(name), error = protect(vm, resolve_debugger, &debugger);
    if (!error)
        return call(vm, debugger, arg[0].rest);
    if (!exception_is(vm, error, EXC_ImportError) && !exception_is(vm, error, EXC_AttributeError))
        rethrow(vm, error);
    warn(vm, EXC_RuntimeWarning, 1, "Ignoring unimportable $PYTHONBREAKPOINT: \"%U\"", name);
    return NONE;
}

static Value sys_audit(Vm *vm, Value self, const Arg *arg)
{
    audit(vm, arg[0].text, arg[1].rest);
    return NONE;
}

static void announce_audit_hook(Vm *vm, void *unused)
{
    audit(vm, "sys.addaudithook", NO_ARGS);
}

/* An existing hook may veto the new one by raising. */
static Value sys_addaudithook(Vm *vm, Value self, const Arg *arg)
{
    Value veto = protect(vm, announce_audit_hook, NULL);

    if (!veto)
        audit_add_hook(vm, arg[0].value);
    else if (!exception_is(vm, veto, EXC_Exception))
        rethrow(vm, veto);
    return NONE;
}

/* These would slow every start, so they are made when they are first read. */
static Value sys_getattr(Vm *vm, Value self, const Arg *arg)
{
    Str *name = str_intern(vm, arg[0].str);

    if (name == NAME("meta_path") || name == NAME("path_hooks") || name == NAME("path_importer_cache"))
        import_bootstrap_module(vm);
    else if (name == NAME("stdlib_module_names"))
        sys_set(vm, name, standard_module_names(vm));

    Value value = sys_get(vm, name);
    if (!value)
        raise_error(vm, EXC_AttributeError, "module 'sys' has no attribute '%U'", name);
    return value;
}

static Value sys_dir(Vm *vm, Value self, const Arg *arg)
{
    get_attr_optional(vm, self, NAME("meta_path"));
    get_attr_optional(vm, self, NAME("stdlib_module_names"));
    return to_value(dict_keys(vm, vm->roots.sys));
}

static const Method sys_hook_functions[] = {
    {"displayhook(object, /)", sys_displayhook, "Print the value of an interactive statement, and keep it as _."},
    {"excepthook(exctype, value, traceback, /)", sys_excepthook, "Print an exception and its traceback to sys.stderr."},
    {"unraisablehook(unraisable, /)", default_unraisable_hook, "Print an exception that had nowhere to go."},
    {"breakpointhook(*args, **)", sys_breakpointhook, "Call the debugger that PYTHONBREAKPOINT names, or pdb."},
    {"audit(event: text, /, *args)", sys_audit, "Tell the audit hooks of an event."},
    {"addaudithook(hook)", sys_addaudithook, "Have hook(event, args) called for each audit event."},
    {"__getattr__(name: str, /)", sys_getattr, "Make an attribute that start-up leaves for later."},
    {"__dir__()", sys_dir, "The names of the attributes, with those that start-up leaves for later."},
    {0},
};

static void sys_populate(Vm *vm, Module *module)
{
    static const char *const hooks[][2] = {
        {"displayhook", "__displayhook__"},
        {"excepthook", "__excepthook__"},
        {"unraisablehook", "__unraisablehook__"},
        {"breakpointhook", "__breakpointhook__"},
    };

    module_add_functions(vm, module, sys_hook_functions);
    for (size_t i = 0; i < COUNT_OF(hooks); i++)
        module_add(vm, module, hooks[i][1], dict_get_str(vm, module->dict, static_name(vm, hooks[i][0])));
    sys_add_facts(vm, module);
    sys_add_settings(vm, module);
}

const ModuleSpec sys_module = {
    .name = "sys",
    .doc = "The interpreter's own settings, state and hooks.",
    .functions = sys_state_functions,
    .populate = sys_populate,
};
