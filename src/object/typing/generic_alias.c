/* types.GenericAlias: list[int]. It stands in for its origin in calls, class bases and nearly all attributes. */
#include "object/iterators.h"
#include "object/typing/internal.h"

typedef struct {
    Object object;
    Field origin;
    REF(Tuple) arguments;
    REF(Tuple) parameters; /* NULL until they are asked for */
    bool is_unpacked;      /* *tuple[int] */
} GenericAlias;

static GenericAlias *alias_new(Vm *vm, Type *type, Value origin, Value arguments)
{
    Tuple *tuple = as_tuple(is_tuple(arguments) ? arguments : TUPLE(vm, arguments));
    GenericAlias *alias = object_new(vm, type);

    gc_set(vm, alias, origin, origin);
    gc_set(vm, alias, arguments, tuple);
    return alias;
}

Value generic_alias_new(Vm *vm, Value origin, Value arguments)
{
    return to_value(alias_new(vm, type_from_spec(vm, &generic_alias_spec), origin, arguments));
}

static Value alias_create(Vm *vm, Value class, const Arg *arg)
{
    return to_value(alias_new(vm, as_type(class), arg[0].value, arg[1].value));
}

/* A list is the argument for a ParamSpec. */
static void write_argument(Vm *vm, Builder *text, Value argument)
{
    if (!is_exact_list(argument)) {
        write_type_argument(vm, text, argument);
        return;
    }
    builder_add_byte(vm, text, '[');
    for (size_t i = 0; i < as_list(argument)->len; i++) {
        builder_add_text(vm, text, i ? ", " : "");
        write_type_argument(vm, text, as_list(argument)->items[i]);
    }
    builder_add_byte(vm, text, ']');
}

static Value alias_repr(Vm *vm, Value self)
{
    const GenericAlias *alias = (GenericAlias *)self;
    Builder text;

    builder_start(&text);
    builder_add_text(vm, &text, alias->is_unpacked ? "*" : "");
    write_type_argument(vm, &text, alias->origin);
    builder_add_text(vm, &text, alias->arguments->len ? "[" : "[()");
    for (size_t i = 0; i < alias->arguments->len; i++) {
        builder_add_text(vm, &text, i ? ", " : "");
        write_argument(vm, &text, alias->arguments->items[i]);
    }
    builder_add_byte(vm, &text, ']');
    return to_value(builder_to_str(vm, &text));
}

static Hash alias_hash(Vm *vm, Value self)
{
    const GenericAlias *alias = (GenericAlias *)self;

    stack_check(vm);
    Hash hash = value_hash(vm, alias->origin) ^ value_hash(vm, to_value(alias->arguments));
    return hash == -1 ? -2 : hash;
}

static Value alias_compare(Vm *vm, Value self, Value other, CompareOp op)
{
    if ((op != COMPARE_EQ && op != COMPARE_NE) || !has_spec(vm, other, &generic_alias_spec))
        return NOT_IMPLEMENTED;

    const GenericAlias *left = (GenericAlias *)self, *right = (GenericAlias *)other;
    bool are_equal = left->is_unpacked == right->is_unpacked && values_equal(vm, left->origin, right->origin) &&
                     values_equal(vm, to_value(left->arguments), to_value(right->arguments));
    return bool_value(are_equal == (op == COMPARE_EQ));
}

typedef struct {
    Value instance, alias;
} Marking;

static void mark_instance(Vm *vm, void *data)
{
    const Marking *marking = data;
    set_attr(vm, marking->instance, NAME("__orig_class__"), marking->alias);
}

static Value alias_call(Vm *vm, Value self, const Args *args)
{
    stack_check(vm);

    Marking marking = {call(vm, ((GenericAlias *)self)->origin, args), self};
    Value error = protect(vm, mark_instance, &marking);

    if (error && !exception_is(vm, error, EXC_AttributeError) && !exception_is(vm, error, EXC_TypeError))
        rethrow(vm, error);
    return marking.instance;
}

/* Every other attribute is the origin's. */
static const char *const own_attributes[] = {
    "__class__",       "__bases__",     "__origin__", "__args__", "__unpacked__", "__parameters__",
    "__mro_entries__", "__reduce_ex__", "__reduce__", "__copy__", "__deepcopy__", "__typing_unpacked_tuple_args__",
};

static Value alias_get_attr(Vm *vm, Value self, Str *name, bool optional)
{
    Value origin = ((GenericAlias *)self)->origin;

    for (size_t i = 0; i < COUNT_OF(own_attributes); i++) {
        if (name == static_name(vm, own_attributes[i]))
            return object_get_attr(vm, self, name, optional);
    }
    stack_check(vm);
    return optional ? get_attr_optional(vm, origin, name) : get_attr(vm, origin, name);
}

static Value alias_dir(Vm *vm, Value self, const Arg *arg)
{
    List *names = value_dir(vm, ((GenericAlias *)self)->origin);

    for (size_t i = 0; i < COUNT_OF(own_attributes); i++) {
        Value name = to_value(static_name(vm, own_attributes[i]));

        if (!value_contains(vm, to_value(names), name))
            list_append(vm, names, name);
    }
    return to_value(names);
}

static Value alias_parameters(Vm *vm, Value self)
{
    GenericAlias *alias = (GenericAlias *)self;

    stack_check(vm);
    if (!alias->parameters)
        gc_set(vm, alias, parameters, collect_type_parameters(vm, alias->arguments));
    return to_value(alias->parameters);
}

static Value alias_get_item(Vm *vm, Value self, Value subscript)
{
    const GenericAlias *alias = (GenericAlias *)self;
    Tuple *parameters = as_tuple(alias_parameters(vm, self));
    Tuple *arguments = substitute_type_arguments(vm, self, alias->arguments, parameters, subscript);
    Value result = generic_alias_new(vm, alias->origin, to_value(arguments));

    ((GenericAlias *)result)->is_unpacked = alias->is_unpacked;
    return result;
}

static Value alias_unpacked_tuple_arguments(Vm *vm, Value self)
{
    const GenericAlias *alias = (GenericAlias *)self;
    return alias->is_unpacked && alias->origin == to_value(CORE_TYPE(vm, TUPLE)) ? to_value(alias->arguments) : NONE;
}

static Value alias_mro_entries(Vm *vm, Value self, const Arg *arg)
{
    return TUPLE(vm, ((GenericAlias *)self)->origin);
}

static Value alias_instance_check(Vm *vm, Value self, const Arg *arg)
{
    raise_error(vm, EXC_TypeError, "isinstance() argument 2 cannot be a parameterized generic");
}

static Value alias_subclass_check(Vm *vm, Value self, const Arg *arg)
{
    raise_error(vm, EXC_TypeError, "issubclass() argument 2 cannot be a parameterized generic");
}

/* ---- Unpacking: iterating over an alias gives the one item *alias. ---- */

typedef struct {
    Object object;
    REF(GenericAlias) alias; /* NULL once that item is taken */
} AliasIterator;

static Value iterator_next(Vm *vm, Value self)
{
    AliasIterator *iterator = (AliasIterator *)self;

    if (!iterator->alias)
        return EMPTY;

    Value unpacked = generic_alias_new(vm, iterator->alias->origin, to_value(iterator->alias->arguments));
    ((GenericAlias *)unpacked)->is_unpacked = true;
    gc_set(vm, iterator, alias, NULL);
    return unpacked;
}

static Value iterator_reduce(Vm *vm, Value self, const Arg *arg)
{
    Value iter = builtin_named(vm, "iter");
    const GenericAlias *alias = ((AliasIterator *)self)->alias;

    return TUPLE(vm, iter, TUPLE(vm, alias ? to_value(alias) : to_value(vm->roots.empty_tuple)));
}

static const TypeSpec iterator_spec = {
    .name = "generic_alias_iterator",
    .size = sizeof(AliasIterator),
    .traced = TRACED(AliasIterator, alias, alias),
    .slots = {.iter = iter_self, .next = iterator_next},
    .methods = (const Method[]){{"__reduce__()", iterator_reduce, "Say how to pickle the iterator."}, {0}},
};

static Value alias_iter(Vm *vm, Value self)
{
    AliasIterator *iterator = NEW(vm, iterator_spec);

    gc_set(vm, iterator, alias, (GenericAlias *)self);
    return to_value(iterator);
}

static Value alias_reduce(Vm *vm, Value self, const Arg *arg)
{
    const GenericAlias *alias = (GenericAlias *)self;

    if (!alias->is_unpacked)
        return TUPLE(vm, to_value(type_of(vm, self)), TUPLE(vm, alias->origin, to_value(alias->arguments)));

    Value packed = generic_alias_new(vm, alias->origin, to_value(alias->arguments));
    return TUPLE(vm, builtin_named(vm, "next"), TUPLE(vm, alias_iter(vm, packed)));
}

static const Method alias_methods[] = {
    {"__mro_entries__(bases, /)", alias_mro_entries, "As a base class, the alias means its origin."},
    {"__instancecheck__(instance, /)", alias_instance_check, "Refuse: type arguments can't be checked."},
    {"__subclasscheck__(subclass, /)", alias_subclass_check, "Refuse: type arguments can't be checked."},
    {"__reduce__()", alias_reduce, "Say how to pickle the alias."},
    {"__dir__()", alias_dir, "The origin's attributes and the alias's own."},
    {0},
};

static const Member alias_members[] = {
    {"__origin__", offsetof(GenericAlias, origin)},
    {"__args__", offsetof(GenericAlias, arguments)},
    {"__unpacked__", offsetof(GenericAlias, is_unpacked), MEMBER_BOOL},
    {0},
};

static const Accessor alias_accessors[] = {
    {"__parameters__", alias_parameters, NULL, "The type parameters among the arguments."},
    {"__typing_unpacked_tuple_args__", alias_unpacked_tuple_arguments},
    {0},
};

const TypeSpec generic_alias_spec = {
    .name = "types.GenericAlias",
    .size = sizeof(GenericAlias),
    .flags = TYPE_SUBCLASSABLE | TYPE_WEAKLY_REFERABLE | TYPE_MAPPING_ONLY,
    .traced = TRACED(GenericAlias, origin, parameters),
    .create = {"GenericAlias(origin, args, /)", alias_create, "A class with type arguments, such as list[int]."},
    .slots =
        {
            .repr = alias_repr,
            .hash = alias_hash,
            .compare = alias_compare,
            .call = alias_call,
            .get_attr = alias_get_attr,
            .get_item = alias_get_item,
            .iter = alias_iter,
            .binary = {[BINARY_OR] = union_type_or},
        },
    .methods = alias_methods,
    .accessors = alias_accessors,
    .members = alias_members,
};
