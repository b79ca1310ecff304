/* See registry.h. A module of the core that no adapter names does not exist in 2.7 mode. */
#include "py2/modules/registry.h"

#include "py2/builtins/builtins.h"
#include "py2/modules/adapter.h"

static const ModuleSpec *const modules[] = {&python2_builtin_module, &python2_codecs_module,     &python2_imp_module,
                                            &python2_krait_module,   &python2_exceptions_module, &python2_sys_module};

static const ModuleAdapter *const adapters[] = {data_adapters,  datetime_adapters, number_adapters, posix_adapters,
                                                regex_adapters, system_adapters,   tool_adapters};

Value python2_native_module(Vm *vm, Str *name)
{
    for (size_t i = 0; i < COUNT_OF(modules); i++) {
        if (str_equals_text(name, modules[i]->name))
            return to_value(module_from_spec(vm, modules[i]));
    }
    for (size_t i = 0; i < COUNT_OF(adapters); i++) {
        for (const ModuleAdapter *adapter = adapters[i]; adapter->own.name; adapter++) {
            if (str_equals_text(name, adapter->own.name))
                return to_value(module_from_adapter(vm, adapter));
        }
    }
    return EMPTY;
}

Tuple *python2_native_module_names(Vm *vm)
{
    List *names = list_new(vm, 0);

    for (size_t i = 0; i < COUNT_OF(modules); i++)
        list_append(vm, names, to_value(static_name(vm, modules[i]->name)));
    for (size_t i = 0; i < COUNT_OF(adapters); i++) {
        for (const ModuleAdapter *adapter = adapters[i]; adapter->own.name; adapter++)
            list_append(vm, names, to_value(static_name(vm, adapter->own.name)));
    }
    list_sort(vm, names, NONE, false);
    return tuple_from_array(vm, names->items, names->len);
}
