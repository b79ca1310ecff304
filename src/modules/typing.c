/* _typing: the types that the syntax of type parameters needs, for `typing` to take as its own. */
#include "object/typing.h"

#include "object/module.h"

static Value identity(Vm *vm, Value module, const Arg *arg)
{
    return arg[0].value;
}

static void populate(Vm *vm, Module *module)
{
    module_add(vm, module, "Generic", to_value(typing_generic_class(vm)));
    module_add(vm, module, "NoDefault", typing_no_default(vm));
}

static const TypeSpec *const types[] = {
    &type_variable_spec,
    &parameter_specification_spec,
    &type_variable_tuple_spec,
    &specification_args_spec,
    &specification_kwargs_spec,
    &type_alias_spec,
    NULL,
};

const ModuleSpec typing_module = {
    .name = "_typing",
    .doc = "The native part of the typing module.",
    .functions = (const Method[]){{"_idfunc(x, /)", identity, "Return x."}, {0}},
    .types = types,
    .populate = populate,
};
