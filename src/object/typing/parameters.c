/* TypeVar, ParamSpec and TypeVarTuple, which share one struct, and the NoDefault marker. */
#include "object/typing/internal.h"

typedef struct {
    Object object;
    Field name;
    Deferred bound, constraints, default_value;
    bool is_covariant, is_contravariant, infers_variance;
} TypeParameter;

#define PARAMETER_LAYOUT                                                           \
    .size = sizeof(TypeParameter), .flags = TYPE_HAS_DICT | TYPE_WEAKLY_REFERABLE, \
    .traced = TRACED(TypeParameter, name, default_value.evaluate), .populate = add_module_attribute

Value deferred_get(Vm *vm, const void *owner, const Deferred *deferred, Value otherwise)
{
    if (!deferred->value && deferred->evaluate)
        gc_store(vm, owner, &deferred->value, call(vm, deferred->evaluate, NO_ARGS));
    return deferred->value ? deferred->value : otherwise;
}

Value calling_module_name(Vm *vm)
{
    Dict *globals = current_globals(vm);
    Value name = globals ? dict_get_str(vm, globals, NAME("__name__")) : EMPTY;

    return name ? name : NONE;
}

Value call_typing(Vm *vm, const char *name, const Args *args)
{
    return call(vm, import_attribute(vm, "typing", name), args);
}

/* ---- NoDefault ---- */

typedef struct {
    Value no_default;
} TypingState;

VM_STATE(TypingState, typing_state)

static Value no_default_create(Vm *vm, Value class, const Arg *arg)
{
    return typing_no_default(vm);
}

static Value no_default_repr(Vm *vm, Value self)
{
    return to_value(NAME("typing.NoDefault"));
}

static Value no_default_reduce(Vm *vm, Value self, const Arg *arg)
{
    return to_value(NAME("NoDefault"));
}

static const TypeSpec no_default_spec = {
    .name = "NoDefaultType",
    .size = sizeof(Object),
    .create = {"NoDefaultType()", no_default_create, "The type of NoDefault, which stands for a missing default."},
    .slots = {.repr = no_default_repr},
    .methods = (const Method[]){{"__reduce__()", no_default_reduce, "Pickle it by name."}, {0}},
};

Value typing_no_default(Vm *vm)
{
    TypingState *state = typing_state(vm);

    if (!state->no_default)
        state->no_default = to_value(NEW(vm, no_default_spec));
    return state->no_default;
}

/* ---- What the three have in common ---- */

/* A parameter made by syntax has no module of its own. */
static void add_module_attribute(Vm *vm, Type *type, Dict *dict)
{
    dict_set_str(vm, dict, NAME("__module__"), to_value(NAME("typing")));
}

static TypeParameter *parameter_new(Vm *vm, const TypeSpec *spec, Value name)
{
    if (!is_str(name))
        raise_error(vm, EXC_TypeError, "%s() argument 'name' must be str, not %T", strchr(spec->name, '.') + 1, name);

    TypeParameter *parameter = NEW(vm, *spec);
    gc_set(vm, parameter, name, name);
    return parameter;
}

/* One made by a call of its class. */
static TypeParameter *parameter_create(Vm *vm, const TypeSpec *spec, Value name, Value default_value)
{
    TypeParameter *parameter = parameter_new(vm, spec, name);

    if (default_value != typing_no_default(vm))
        gc_set(vm, parameter, default_value.value, default_value);
    set_attr(vm, to_value(parameter), NAME("__module__"), calling_module_name(vm));
    return parameter;
}

/* From the arguments bound, covariant, contravariant and infer_variance. */
static void set_bound_and_variance(Vm *vm, TypeParameter *parameter, const Arg *arg)
{
    parameter->is_covariant = arg[1].flag;
    parameter->is_contravariant = arg[2].flag;
    parameter->infers_variance = arg[3].flag;
    if (parameter->is_covariant && parameter->is_contravariant)
        raise_error(vm, EXC_ValueError, "Bivariant types are not supported.");
    if (parameter->infers_variance && (parameter->is_covariant || parameter->is_contravariant))
        raise_error(vm, EXC_ValueError, "Variance cannot be specified with infer_variance.");
    if (arg[0].value != NONE)
        gc_set(vm, parameter, bound.value,
               call_typing(vm, "_type_check", ARGS(arg[0].value, to_value(NAME("Bound must be a type.")))));
}

static bool is_type_parameter(Vm *vm, Value value)
{
    return has_spec(vm, value, &type_variable_spec) || has_spec(vm, value, &parameter_specification_spec) ||
           has_spec(vm, value, &type_variable_tuple_spec);
}

Value type_parameter_set_default(Vm *vm, Value parameter, Value evaluate_default)
{
    if (!is_type_parameter(vm, parameter))
        raise_error(vm, EXC_TypeError, "Expected a type param, got %R", parameter);
    gc_set(vm, (TypeParameter *)parameter, default_value.evaluate, evaluate_default);
    return parameter;
}

static Value parameter_name(Vm *vm, Value self)
{
    return ((TypeParameter *)self)->name;
}

static Value parameter_repr(Vm *vm, Value self)
{
    const TypeParameter *parameter = (TypeParameter *)self;

    if (parameter->infers_variance)
        return parameter->name;
    return to_value(str_format(vm, "%c%U",
                               parameter->is_covariant       ? '+'
                               : parameter->is_contravariant ? '-'
                                                             : '~',
                               as_str(parameter->name)));
}

static Value parameter_bound(Vm *vm, Value self)
{
    return deferred_get(vm, self, &((TypeParameter *)self)->bound, NONE);
}

static Value parameter_default(Vm *vm, Value self)
{
    return deferred_get(vm, self, &((TypeParameter *)self)->default_value, typing_no_default(vm));
}

static Value parameter_has_default(Vm *vm, Value self, const Arg *arg)
{
    const Deferred *deferred = &((TypeParameter *)self)->default_value;
    return bool_value(deferred->value || deferred->evaluate);
}

static Value parameter_reduce(Vm *vm, Value self, const Arg *arg)
{
    return parameter_name(vm, self);
}

static Value refuse_as_base(Vm *vm, Value self, const Arg *arg)
{
    raise_error(vm, EXC_TypeError, "Cannot subclass an instance of %U", type_of(vm, self)->name);
}

static Value parameter_or(Vm *vm, Value left, Value right)
{
    return call_typing(vm, "_make_union", ARGS(left, right));
}

#define PARAMETER_METHODS                                                             \
    {"has_default()", parameter_has_default, "Whether the parameter has a default."}, \
        {"__reduce__()", parameter_reduce, "Pickle it by name."},                     \
    {                                                                                 \
        "__mro_entries__(bases, /)", refuse_as_base, "Refuse to be a base class."     \
    }

static const Member variance_members[] = {
    {"__name__", offsetof(TypeParameter, name)},
    {"__covariant__", offsetof(TypeParameter, is_covariant), MEMBER_BOOL},
    {"__contravariant__", offsetof(TypeParameter, is_contravariant), MEMBER_BOOL},
    {"__infer_variance__", offsetof(TypeParameter, infers_variance), MEMBER_BOOL},
    {0},
};

/* ---- TypeVar ---- */

Value type_variable_new(Vm *vm, Value name, Value evaluate_bound, Value evaluate_constraints)
{
    TypeParameter *parameter = parameter_new(vm, &type_variable_spec, name);

    gc_set(vm, parameter, bound.evaluate, evaluate_bound);
    gc_set(vm, parameter, constraints.evaluate, evaluate_constraints);
    parameter->infers_variance = true;
    return to_value(parameter);
}

static Value variable_create(Vm *vm, Value class, const Arg *arg)
{
    TypeParameter *parameter = parameter_create(vm, &type_variable_spec, arg[0].value, arg[6].value);
    const Args *constraints = arg[1].rest;

    set_bound_and_variance(vm, parameter, arg + 2);
    if (constraints->count == 1)
        raise_error(vm, EXC_TypeError, "A single constraint is not allowed");
    if (constraints->count > 0 && parameter->bound.value)
        raise_error(vm, EXC_TypeError, "Constraints cannot be combined with bound=...");
    gc_set(vm, parameter, constraints.value, to_value(tuple_from_array(vm, constraints->values, constraints->count)));
    return to_value(parameter);
}

static Value variable_constraints(Vm *vm, Value self)
{
    return deferred_get(vm, self, &((TypeParameter *)self)->constraints, to_value(vm->roots.empty_tuple));
}

static Value variable_substitute(Vm *vm, Value self, const Arg *arg)
{
    return call_typing(vm, "_typevar_subst", ARGS(self, arg[0].value));
}

/* Adds the default if the arguments stop just short of this parameter. */
static Value variable_prepare(Vm *vm, Value self, const Arg *arg)
{
    Value alias = arg[0].value, given = arg[1].value;
    Value parameters = get_attr(vm, alias, NAME("__parameters__"));
    size_t index = (size_t)to_ptrdiff(vm, call_method(vm, parameters, NAME("index"), ARGS(self)));
    size_t count = value_len(vm, given);

    if (index < count)
        return given;
    if (index == count && parameter_has_default(vm, self, NULL) == TRUE)
        return binary_op(vm, BINARY_ADD, given, TUPLE(vm, parameter_default(vm, self)));
    raise_error(vm, EXC_TypeError, "Too few arguments for %S; actual %zu, expected at least %zu", alias, count,
                index + 1);
}

static const Method variable_methods[] = {
    {"__typing_subst__(arg, /)", variable_substitute, "Check the argument that replaces this parameter."},
    {"__typing_prepare_subst__(alias, args, /)", variable_prepare, "Fill in the default if it is needed."},
    PARAMETER_METHODS,
    {0},
};

static const Accessor variable_accessors[] = {
    {"__bound__", parameter_bound},
    {"__constraints__", variable_constraints},
    {"__default__", parameter_default},
    {0},
};

const TypeSpec type_variable_spec = {
    .name = "typing.TypeVar",
    PARAMETER_LAYOUT,
    .create = {"TypeVar(name, *constraints, bound = None, covariant: bool = False, contravariant: bool = False, "
               "infer_variance: bool = False, default = ?)",
               variable_create, "A parameter that stands for one type: the T of def first[T](items: list[T]) -> T."},
    .slots = {.repr = parameter_repr, .binary = {[BINARY_OR] = parameter_or}},
    .methods = variable_methods,
    .accessors = variable_accessors,
    .members = variance_members,
};

/* ---- P.args and P.kwargs ---- */

typedef struct {
    Object object;
    Field origin;
} SpecificationPart;

static Value part_new(Vm *vm, Type *type, Value origin)
{
    SpecificationPart *part = object_new(vm, type);

    gc_set(vm, part, origin, origin);
    return to_value(part);
}

static Value part_create(Vm *vm, Value class, const Arg *arg)
{
    return part_new(vm, as_type(class), arg[0].value);
}

static Value part_repr(Vm *vm, Value self)
{
    Value origin = ((SpecificationPart *)self)->origin;
    Str *name = has_spec(vm, origin, &parameter_specification_spec) ? as_str(parameter_name(vm, origin))
                                                                    : value_repr(vm, origin);

    return to_value(str_format(vm, "%U.%s", name, has_spec(vm, self, &specification_args_spec) ? "args" : "kwargs"));
}

static Value part_compare(Vm *vm, Value self, Value other, CompareOp op)
{
    if ((op != COMPARE_EQ && op != COMPARE_NE) || type_of(vm, self) != type_of(vm, other))
        return NOT_IMPLEMENTED;
    return compare_op(vm, op, ((SpecificationPart *)self)->origin, ((SpecificationPart *)other)->origin);
}

static const Method part_methods[] = {{"__mro_entries__(bases, /)", refuse_as_base, "Refuse to be a base class."}, {0}};
static const Member part_members[] = {{"__origin__", offsetof(SpecificationPart, origin)}, {0}};

#define PART_LAYOUT                                                                                             \
    .size = sizeof(SpecificationPart), .flags = TYPE_UNHASHABLE | TYPE_WEAKLY_REFERABLE,                        \
    .traced = TRACED(SpecificationPart, origin, origin), .slots = {.repr = part_repr, .compare = part_compare}, \
    .methods = part_methods, .members = part_members, .populate = add_module_attribute

const TypeSpec specification_args_spec = {
    .name = "typing.ParamSpecArgs",
    .create = {"ParamSpecArgs(origin)", part_create, "The positional part of a ParamSpec: P.args."},
    PART_LAYOUT,
};

const TypeSpec specification_kwargs_spec = {
    .name = "typing.ParamSpecKwargs",
    .create = {"ParamSpecKwargs(origin)", part_create, "The keyword part of a ParamSpec: P.kwargs."},
    PART_LAYOUT,
};

/* ---- ParamSpec ---- */

Value parameter_specification_new(Vm *vm, Value name)
{
    TypeParameter *parameter = parameter_new(vm, &parameter_specification_spec, name);

    parameter->infers_variance = true;
    return to_value(parameter);
}

static Value specification_create(Vm *vm, Value class, const Arg *arg)
{
    TypeParameter *parameter = parameter_create(vm, &parameter_specification_spec, arg[0].value, arg[5].value);

    set_bound_and_variance(vm, parameter, arg + 1);
    return to_value(parameter);
}

static Value specification_args(Vm *vm, Value self)
{
    return part_new(vm, type_from_spec(vm, &specification_args_spec), self);
}

static Value specification_kwargs(Vm *vm, Value self)
{
    return part_new(vm, type_from_spec(vm, &specification_kwargs_spec), self);
}

static Value specification_substitute(Vm *vm, Value self, const Arg *arg)
{
    return call_typing(vm, "_paramspec_subst", ARGS(self, arg[0].value));
}

static Value specification_prepare(Vm *vm, Value self, const Arg *arg)
{
    return call_typing(vm, "_paramspec_prepare_subst", ARGS(self, arg[0].value, arg[1].value));
}

static const Method specification_methods[] = {
    {"__typing_subst__(arg, /)", specification_substitute, "Check the argument that replaces this parameter."},
    {"__typing_prepare_subst__(alias, args, /)", specification_prepare, "Group the arguments that are this one's."},
    PARAMETER_METHODS,
    {0},
};

static const Accessor specification_accessors[] = {
    {"args", specification_args, NULL, "The annotation for *args."},
    {"kwargs", specification_kwargs, NULL, "The annotation for **kwargs."},
    {"__bound__", parameter_bound},
    {"__default__", parameter_default},
    {0},
};

const TypeSpec parameter_specification_spec = {
    .name = "typing.ParamSpec",
    PARAMETER_LAYOUT,
    .create = {"ParamSpec(name, *, bound = None, covariant: bool = False, contravariant: bool = False, "
               "infer_variance: bool = False, default = ?)",
               specification_create, "A parameter that stands for a callable's whole parameter list: **P."},
    .slots = {.repr = parameter_repr, .binary = {[BINARY_OR] = parameter_or}},
    .methods = specification_methods,
    .accessors = specification_accessors,
    .members = variance_members,
};

/* ---- TypeVarTuple ---- */

Value type_variable_tuple_new(Vm *vm, Value name)
{
    return to_value(parameter_new(vm, &type_variable_tuple_spec, name));
}

static Value variadic_create(Vm *vm, Value class, const Arg *arg)
{
    return to_value(parameter_create(vm, &type_variable_tuple_spec, arg[0].value, arg[1].value));
}

static Value unpack(Vm *vm, Value parameter)
{
    return get_item(vm, import_attribute(vm, "typing", "Unpack"), parameter);
}

Tuple *unpack_variadic_parameters(Vm *vm, Tuple *parameters)
{
    Tuple *result = tuple_new(vm, parameters->len);

    for (size_t i = 0; i < parameters->len; i++) {
        Value item = parameters->items[i];
        tuple_set(vm, result, i, has_spec(vm, item, &type_variable_tuple_spec) ? unpack(vm, item) : item);
    }
    return result;
}

static Value variadic_iter(Vm *vm, Value self)
{
    return get_iter(vm, TUPLE(vm, unpack(vm, self)));
}

static Value variadic_substitute(Vm *vm, Value self, const Arg *arg)
{
    raise_error(vm, EXC_TypeError, "Substitution of bare TypeVarTuple is not supported");
}

static Value variadic_prepare(Vm *vm, Value self, const Arg *arg)
{
    return call_typing(vm, "_typevartuple_prepare_subst", ARGS(self, arg[0].value, arg[1].value));
}

static const Method variadic_methods[] = {
    {"__typing_subst__(arg, /)", variadic_substitute, "Refuse: only the unpacked form can be replaced."},
    {"__typing_prepare_subst__(alias, args, /)", variadic_prepare, "Group the arguments that are this one's."},
    PARAMETER_METHODS,
    {0},
};

const TypeSpec type_variable_tuple_spec = {
    .name = "typing.TypeVarTuple",
    PARAMETER_LAYOUT,
    .create = {"TypeVarTuple(name, *, default = ?)", variadic_create,
               "A parameter that stands for any number of types: *Ts."},
    .slots = {.repr = parameter_name, .iter = variadic_iter},
    .methods = variadic_methods,
    .accessors = (const Accessor[]){{"__default__", parameter_default}, {0}},
    .members = (const Member[]){{"__name__", offsetof(TypeParameter, name)}, {0}},
};
