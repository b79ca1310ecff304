/* typing.TypeAliasType: what a `type` statement makes. */
#include "object/typing/internal.h"

typedef struct {
    Object object;
    Field name;
    REF(Tuple) parameters;
    Deferred target;
    Field module;
} TypeAlias;

static TypeAlias *alias_new(Vm *vm, Value name, Value parameters, Value module)
{
    if (!is_str(name))
        raise_error(vm, EXC_TypeError, "typealias() argument 'name' must be str, not %T", name);
    if (parameters && !is_tuple(parameters))
        raise_error(vm, EXC_TypeError, "type_params must be a tuple");

    TypeAlias *alias = NEW(vm, type_alias_spec);
    gc_set(vm, alias, name, name);
    gc_set(vm, alias, parameters, parameters ? as_tuple(parameters) : vm->roots.empty_tuple);
    gc_set(vm, alias, module, module);
    return alias;
}

Value type_alias_new(Vm *vm, Value name, Value type_parameters, Value evaluate_value)
{
    Value module = get_attr(vm, evaluate_value, NAME("__module__"));
    TypeAlias *alias = alias_new(vm, name, type_parameters == NONE ? EMPTY : type_parameters, module);

    gc_set(vm, alias, target.evaluate, evaluate_value);
    return to_value(alias);
}

static Value alias_create(Vm *vm, Value class, const Arg *arg)
{
    TypeAlias *alias = alias_new(vm, arg[0].value, arg[2].value, calling_module_name(vm));

    gc_set(vm, alias, target.value, arg[1].value);
    return to_value(alias);
}

static Value alias_name(Vm *vm, Value self)
{
    return ((TypeAlias *)self)->name;
}

static Value alias_value(Vm *vm, Value self)
{
    return deferred_get(vm, self, &((TypeAlias *)self)->target, NONE);
}

static Value alias_type_parameters(Vm *vm, Value self)
{
    return to_value(((TypeAlias *)self)->parameters);
}

static Value alias_unpacked_parameters(Vm *vm, Value self)
{
    return to_value(unpack_variadic_parameters(vm, ((TypeAlias *)self)->parameters));
}

static Value alias_module(Vm *vm, Value self)
{
    return ((TypeAlias *)self)->module;
}

static Value alias_get_item(Vm *vm, Value self, Value subscript)
{
    if (((TypeAlias *)self)->parameters->len == 0)
        raise_error(vm, EXC_TypeError, "Only generic type aliases are subscriptable");
    return generic_alias_new(vm, self, subscript);
}

static Value alias_reduce(Vm *vm, Value self, const Arg *arg)
{
    return alias_name(vm, self);
}

static const Accessor alias_accessors[] = {
    {"__value__", alias_value, NULL, "What the alias stands for, evaluated when it is first asked for."},
    {"__type_params__", alias_type_parameters},
    {"__parameters__", alias_unpacked_parameters},
    {"__module__", alias_module},
    {0},
};

const TypeSpec type_alias_spec = {
    .name = "typing.TypeAliasType",
    .size = sizeof(TypeAlias),
    .flags = TYPE_MAPPING_ONLY,
    .traced = TRACED(TypeAlias, name, module),
    .create = {"TypeAliasType(name, value, *, type_params = ())", alias_create, "Another name for a type."},
    .slots = {.repr = alias_name, .get_item = alias_get_item, .binary = {[BINARY_OR] = union_type_or}},
    .methods = (const Method[]){{"__reduce__()", alias_reduce, "Pickle it by name."}, {0}},
    .accessors = alias_accessors,
    .members = (const Member[]){{"__name__", offsetof(TypeAlias, name)}, {0}},
};
