/* The modules __builtin__, exceptions and _krait. */
#include "modules/builtins/builtins.h"
#include "object/buffer.h"
#include "object/iterators.h"
#include "py2/adapt.h"
#include "py2/builtins/builtins.h"
#include "py2/code.h"
#include "py2/exceptions.h"
#include "py2/file.h"
#include "py2/numbers/numbers.h"
#include "py2/print.h"
#include "py2/text/strings.h"
#include "runtime/library.h"
#include "runtime/runtime.h"

static Value builtin_open(Vm *vm, Value self, const Arg *arg)
{
    return call(vm, to_value(type_from_spec(vm, &file_spec)), arg[0].rest);
}

static Value builtin_exit(Vm *vm, Value self, const Arg *arg)
{
    raise_value(vm, exception_new(vm, EXC_SystemExit, ARGS(arg[0].value)));
}

static Value builtin_help(Vm *vm, Value self, const Arg *arg)
{
    return call(vm, import_attribute(vm, "pydoc", "help"), arg[0].rest);
}

static const Method console_functions[] = {
    {"open(*args, **)", builtin_open, "open(name[, mode[, buffering]])\n\nOpen a file; see the type file."},
    {"print(*args, sep = None, end = None, file = None)", python2_print,
     "Write the values as text to file, or to sys.stdout, with sep between them and end after them."},
    {"raw_input(prompt = ?, /)", python2_raw_input, "Show the prompt, and read a line without its newline."},
    {"exit(code = None)", builtin_exit, "Raise SystemExit."},
    {"help(*args, **)", builtin_help, "Show the documentation of an object."},
    {0},
};

static void add_core_functions(Vm *vm, Module *module, const Method *table, const char *names)
{
    for (Str *name; (name = names_next(vm, &names));)
        dict_set_str(vm, module->dict, name, native_new(vm, core_method(table, str_text(vm, name)), to_value(module)));
}

static void builtin_populate(Vm *vm, Module *module)
{
    add_core_functions(vm, module, builtin_object_functions,
                       "abs bin delattr divmod id issubclass len ord pow setattr");
    add_core_functions(vm, module, builtin_iteration_functions, "all any iter max min");
    add_core_functions(vm, module, builtin_code_functions, "globals");
    module_add_functions(vm, module, python2_object_functions);
    module_add_functions(vm, module, python2_sequence_functions);
    module_add_functions(vm, module, python2_code_functions);
    exceptions_add_all(vm, module);
    dict_add_aliases(vm, module->dict, module->dict, "bytes=str quit=exit");

    module_add(vm, module, "None", NONE);
    module_add(vm, module, "Ellipsis", ELLIPSIS);
    module_add(vm, module, "NotImplemented", NOT_IMPLEMENTED);
    module_add(vm, module, "False", FALSE);
    module_add(vm, module, "True", TRUE);
    module_add(vm, module, "__debug__", bool_value(!vm->config->optimize));
}

static const TypeSpec *const builtin_types[] = {
    &basestring_spec, &bool_spec,         &buffer_object_spec, &bytearray_spec,
    &bytes_spec,      &class_method_spec, &complex_spec,       &dict_spec,
    &enumerate_spec,  &file_spec,         &float_spec,         &frozenset_spec,
    &int_spec,        &list_spec,         &long_spec,          &memoryview_spec,
    &object_spec,     &property_spec,     &range_spec,         &reversed_spec,
    &set_spec,        &slice_spec,        &static_method_spec, &str_spec,
    &super_spec,      &tuple_spec,        &type_spec,          NULL,
};

const ModuleSpec python2_builtin_module = {
    .name = "__builtin__",
    .doc = "The functions, types and exceptions that every module can use without an import.",
    .functions = console_functions,
    .types = builtin_types,
    .populate = builtin_populate,
};

const ModuleSpec python2_exceptions_module = {
    .name = "exceptions",
    .doc = "The built-in exceptions.",
    .populate = exceptions_add_all,
};

/* Also the package of Krait's own Python 2 modules. */
static void krait_populate(Vm *vm, Module *module)
{
    extern const ModuleSpec krait_module;
    Value folder = to_value(NAME(LIBRARY2_ROOT "/_krait"));

    module_add_functions(vm, module, krait_module.functions);
    module_add(vm, module, "__path__", to_value(list_from_array(vm, &folder, 1)));
}

const ModuleSpec python2_krait_module = {
    .name = "_krait",
    .doc = "Private hooks for Krait's own tests and tools.",
    .populate = krait_populate,
};
