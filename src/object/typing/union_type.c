/* types.UnionType: int | str. Its members are distinct, and none is a union. */
#include "object/set.h"
#include "object/typing/internal.h"

typedef struct {
    Object object;
    REF(Tuple) members;
    REF(Tuple) parameters; /* NULL until they are asked for */
} UnionType;

Tuple *union_type_members(Vm *vm, Value value)
{
    return has_spec(vm, value, &union_type_spec) ? ((UnionType *)value)->members : NULL;
}

static bool can_be_member(Vm *vm, Value value)
{
    return value == NONE || is_type(value) || has_spec(vm, value, &generic_alias_spec) ||
           has_spec(vm, value, &union_type_spec) || has_spec(vm, value, &type_alias_spec);
}

static void add_member(Vm *vm, List *members, Value member)
{
    bool is_alias = has_spec(vm, member, &generic_alias_spec);

    for (size_t i = 0; i < members->len; i++) {
        Value other = members->items[i];

        if (other == member ||
            (is_alias && has_spec(vm, other, &generic_alias_spec) && values_equal(vm, member, other)))
            return;
    }
    list_append(vm, members, member);
}

static void add_operand(Vm *vm, List *members, Value operand)
{
    const Tuple *inner = union_type_members(vm, operand);

    if (!inner)
        add_member(vm, members, operand == NONE ? to_value(CORE_TYPE(vm, NONE)) : operand);
    else if (members->len == 0)
        list_extend(vm, members, to_value(inner));
    else
        for (size_t i = 0; i < inner->len; i++)
            add_member(vm, members, inner->items[i]);
}

Value union_type_or(Vm *vm, Value left, Value right)
{
    if (!can_be_member(vm, left) || !can_be_member(vm, right))
        return NOT_IMPLEMENTED;

    List *members = list_new(vm, 2);
    add_operand(vm, members, left);
    add_operand(vm, members, right);
    if (members->len == 1)
        return members->items[0];

    UnionType *result = NEW(vm, union_type_spec);
    gc_set(vm, result, members, tuple_from_array(vm, members->items, members->len));
    return to_value(result);
}

static Value union_repr(Vm *vm, Value self)
{
    const Tuple *members = ((UnionType *)self)->members;
    Builder text;

    builder_start(&text);
    for (size_t i = 0; i < members->len; i++) {
        builder_add_text(vm, &text, i ? " | " : "");
        write_type_argument(vm, &text, members->items[i] == to_value(CORE_TYPE(vm, NONE)) ? NONE : members->items[i]);
    }
    return to_value(builder_to_str(vm, &text));
}

static Value member_set(Vm *vm, Value self)
{
    return to_value(frozenset_new(vm, to_value(((UnionType *)self)->members)));
}

static Hash union_hash(Vm *vm, Value self)
{
    return value_hash(vm, member_set(vm, self));
}

static Value union_compare(Vm *vm, Value self, Value other, CompareOp op)
{
    if ((op != COMPARE_EQ && op != COMPARE_NE) || !has_spec(vm, other, &union_type_spec))
        return NOT_IMPLEMENTED;

    Value members = member_set(vm, self);
    return compare_op(vm, op, members, member_set(vm, other));
}

static Value union_get_attr(Vm *vm, Value self, Str *name, bool optional)
{
    if (name == NAME("__module__"))
        return get_attr(vm, to_value(type_of(vm, self)), name);
    return object_get_attr(vm, self, name, optional);
}

static Value union_parameters(Vm *vm, Value self)
{
    UnionType *type = (UnionType *)self;

    if (!type->parameters)
        gc_set(vm, type, parameters, collect_type_parameters(vm, type->members));
    return to_value(type->parameters);
}

static Value union_get_item(Vm *vm, Value self, Value subscript)
{
    Tuple *parameters = as_tuple(union_parameters(vm, self));
    const Tuple *members = substitute_type_arguments(vm, self, ((UnionType *)self)->members, parameters, subscript);

    if (members->len == 0)
        raise_error(vm, EXC_TypeError, "Cannot take a Union of no types.");

    Value result = members->items[0];
    for (size_t i = 1; i < members->len; i++)
        result = binary_op(vm, BINARY_OR, result, members->items[i]);
    return result;
}

const TypeSpec union_type_spec = {
    .name = "types.UnionType",
    .doc = "Any one of several types, as int | str is.",
    .size = sizeof(UnionType),
    .flags = TYPE_MAPPING_ONLY,
    .traced = TRACED(UnionType, members, parameters),
    .slots =
        {
            .repr = union_repr,
            .hash = union_hash,
            .compare = union_compare,
            .get_attr = union_get_attr,
            .get_item = union_get_item,
            .binary = {[BINARY_OR] = union_type_or},
        },
    .accessors = (const Accessor[]){{"__parameters__", union_parameters, NULL, "The members' type parameters."}, {0}},
    .members = (const Member[]){{"__args__", offsetof(UnionType, members)}, {0}},
};
