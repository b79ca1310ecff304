/* Finding, replacing and showing the type arguments of an alias or a union. */
#include "heap/interrupt.h"
#include "object/typing/internal.h"

static Tuple *tuple_of_list(Vm *vm, const List *list)
{
    return tuple_from_array(vm, list->items, list->len);
}

static ptrdiff_t find_identical(const Value *items, size_t len, Value wanted)
{
    for (size_t i = 0; i < len; i++) {
        if (items[i] == wanted)
            return (ptrdiff_t)i;
    }
    return -1;
}

/* NULL unless the argument has __parameters__ that are a tuple. */
static Tuple *inner_parameters(Vm *vm, Value argument)
{
    Value parameters = get_attr_optional(vm, argument, NAME("__parameters__"));
    return parameters && is_tuple(parameters) ? as_tuple(parameters) : NULL;
}

static void add_once(Vm *vm, List *list, Value item)
{
    if (find_identical(list->items, list->len, item) < 0)
        list_append(vm, list, item);
}

Tuple *collect_type_parameters(Vm *vm, Tuple *arguments)
{
    List *found = list_new(vm, 0);

    for (size_t i = 0; i < arguments->len; i++) {
        Value argument = arguments->items[i];

        /* A bare generic class has parameters, but they are its own affair. */
        if (is_type(argument))
            continue;
        if (get_attr_optional(vm, argument, NAME("__typing_subst__"))) {
            add_once(vm, found, argument);
            continue;
        }

        const Tuple *inner = inner_parameters(vm, argument);
        for (size_t j = 0; inner && j < inner->len; j++)
            add_once(vm, found, inner->items[j]);
    }
    return tuple_of_list(vm, found);
}

static Tuple *as_arguments(Vm *vm, Value subscript)
{
    return as_tuple(is_tuple(subscript) ? subscript : TUPLE(vm, subscript));
}

/* Writes *tuple[int, str] out as int, str. One that ends in ... has no fixed length, and stays. */
static Value spread_fixed_tuples(Vm *vm, const Tuple *given)
{
    List *spread = list_new(vm, given->len);

    for (size_t i = 0; i < given->len; i++) {
        Value item = given->items[i];
        Value inner = is_type(item) ? EMPTY : get_attr_optional(vm, item, NAME("__typing_unpacked_tuple_args__"));
        const Tuple *members = inner && is_tuple(inner) ? as_tuple(inner) : NULL;

        if (members && (members->len == 0 || members->items[members->len - 1] != ELLIPSIS))
            list_extend(vm, spread, inner);
        else
            list_append(vm, spread, item);
    }
    return to_value(tuple_of_list(vm, spread));
}

/* One replacement for each parameter. Each may regroup the subscript first, or add its default. */
static Tuple *match_replacements(Vm *vm, Value alias, const Tuple *parameters, Value subscript)
{
    Tuple *given = as_tuple(spread_fixed_tuples(vm, as_arguments(vm, subscript)));

    for (size_t i = 0; i < parameters->len; i++) {
        Value prepare = get_attr_optional(vm, parameters->items[i], NAME("__typing_prepare_subst__"));

        if (prepare && prepare != NONE)
            given = as_arguments(vm, CALL(vm, prepare, alias, to_value(given)));
    }
    if (given->len != parameters->len)
        raise_error(vm, EXC_TypeError, "Too %s arguments for %R; actual %zu, expected %zu",
                    given->len > parameters->len ? "many" : "few", alias, given->len, parameters->len);
    return given;
}

static Value substitute(Vm *vm, Value argument, const Tuple *parameters, const Tuple *replacements)
{
    Value replace = get_attr_optional(vm, argument, NAME("__typing_subst__"));
    ptrdiff_t index = find_identical(parameters->items, parameters->len, argument);

    if (replace && index >= 0)
        return CALL(vm, replace, replacements->items[index]);

    const Tuple *inner = inner_parameters(vm, argument);
    if (!inner || inner->len == 0)
        return argument;

    List *subscript = list_new(vm, inner->len);
    for (size_t i = 0; i < inner->len; i++) {
        Value parameter = inner->items[i];

        index = find_identical(parameters->items, parameters->len, parameter);
        if (index >= 0 && type_of(vm, parameter)->slots.iter && is_tuple(replacements->items[index]))
            list_extend(vm, subscript, replacements->items[index]);
        else
            list_append(vm, subscript, index >= 0 ? replacements->items[index] : parameter);
    }
    return get_item(vm, argument, to_value(tuple_of_list(vm, subscript)));
}

Tuple *substitute_type_arguments(Vm *vm, Value alias, Tuple *arguments, Tuple *parameters, Value subscript)
{
    vm_descend(vm);
    if (parameters->len == 0)
        raise_error(vm, EXC_TypeError, "%R is not a generic class", alias);

    const Tuple *replacements = match_replacements(vm, alias, parameters, subscript);
    List *result = list_new(vm, arguments->len);

    for (size_t i = 0; i < arguments->len; i++) {
        Value argument = arguments->items[i];

        if (is_type(argument)) {
            list_append(vm, result, argument);
            continue;
        }

        Value is_variadic = get_attr_optional(vm, argument, NAME("__typing_is_unpacked_typevartuple__"));
        Value replaced = substitute(vm, argument, parameters, replacements);
        if (is_variadic && value_truth(vm, is_variadic))
            list_extend(vm, result, replaced);
        else
            list_append(vm, result, replaced);
    }
    return tuple_of_list(vm, result);
}

void write_type_argument(Vm *vm, Builder *text, Value argument)
{
    bool is_alias =
        get_attr_optional(vm, argument, NAME("__origin__")) && get_attr_optional(vm, argument, NAME("__args__"));
    Value name = is_alias ? EMPTY : get_attr_optional(vm, argument, NAME("__qualname__"));
    Value module = name ? get_attr_optional(vm, argument, NAME("__module__")) : EMPTY;

    if (argument == ELLIPSIS)
        builder_add_text(vm, text, "...");
    else if (!module || module == NONE)
        builder_add_str(vm, text, value_repr(vm, argument));
    else if (is_str(module) && str_equals_text(as_str(module), "builtins"))
        builder_add_str(vm, text, value_str(vm, name));
    else
        builder_add_format(vm, text, "%S.%S", module, name);
}
