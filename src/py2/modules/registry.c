#include "py2/modules/registry.h"

#include "py2/builtins/builtins.h"

static const ModuleSpec *const modules[] = {&python2_builtin_module, &python2_codecs_module,     &python2_imp_module,
                                            &python2_krait_module,   &python2_exceptions_module, &python2_sys_module};

Value python2_native_module(Vm *vm, Str *name)
{
    for (size_t i = 0; i < COUNT_OF(modules); i++) {
        if (str_equals_text(name, modules[i]->name))
            return to_value(module_from_spec(vm, modules[i]));
    }
    return EMPTY;
}

Tuple *python2_native_module_names(Vm *vm)
{
    Tuple *names = tuple_new(vm, COUNT_OF(modules));

    for (size_t i = 0; i < COUNT_OF(modules); i++)
        tuple_set(vm, names, i, to_value(static_name(vm, modules[i]->name)));
    return names;
}
