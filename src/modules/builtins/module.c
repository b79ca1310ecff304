/* The builtins module. */
#include "modules/builtins/builtins.h"
#include "modules/io/io.h"
#include "object/buffer.h"
#include "object/function.h"
#include "object/iterators.h"
#include "runtime/runtime.h"

static void builtins_populate(Vm *vm, Module *module)
{
    module_add_functions(vm, module, builtin_iteration_functions);
    module_add_functions(vm, module, builtin_code_functions);
    module_add_functions(vm, module, builtin_console_functions);
    module_add_open(vm, module);

    module_add(vm, module, "None", NONE);
    module_add(vm, module, "Ellipsis", ELLIPSIS);
    module_add(vm, module, "NotImplemented", NOT_IMPLEMENTED);
    module_add(vm, module, "False", FALSE);
    module_add(vm, module, "True", TRUE);
    module_add(vm, module, "__debug__", bool_value(!vm->config->optimize));

    for (ExceptionId id = 0; id < EXCEPTION_COUNT; id++) {
        Type *type = exception_type(vm, id);
        dict_set_str(vm, module->dict, str_intern(vm, type->name), to_value(type));
    }
    module_add(vm, module, "EnvironmentError", to_value(exception_type(vm, EXC_OSError)));
    module_add(vm, module, "IOError", to_value(exception_type(vm, EXC_OSError)));
}

static const TypeSpec *const builtin_types[] = {
    &bool_spec,   &bytearray_spec, &bytes_spec,     &class_method_spec, &complex_spec, &dict_spec,  &enumerate_spec,
    &filter_spec, &float_spec,     &frozenset_spec, &int_spec,          &list_spec,    &map_spec,   &memoryview_spec,
    &object_spec, &property_spec,  &range_spec,     &reversed_spec,     &set_spec,     &slice_spec, &static_method_spec,
    &str_spec,    &super_spec,     &tuple_spec,     &type_spec,         &zip_spec,     NULL,
};

const ModuleSpec builtins_module = {
    .name = "builtins",
    .doc = "The functions, types and exceptions that every module can use without an import.",
    .functions = builtin_object_functions,
    .types = builtin_types,
    .populate = builtins_populate,
};
