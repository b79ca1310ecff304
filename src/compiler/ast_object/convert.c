/* Trees to objects and back, field by field as node_info describes them. */
#include "compiler/ast_object/internal.h"

/* ---- To objects ---- */

static Value node_to_object(Vm *vm, const AstClasses *classes, const Node *node);

static Value list_to_object(Vm *vm, const AstClasses *classes, const FieldInfo *info, NodeField field)
{
    size_t len = field.nodes->len; /* Each kind of list starts with its length. */
    List *list = list_new(vm, len);

    for (size_t i = 0; i < len; i++) {
        if (info->storage == STORED_NODES)
            list_append(vm, list, node_to_object(vm, classes, field.nodes->items[i]));
        else if (info->storage == STORED_NAMES)
            list_append(vm, list, to_value(field.names->items[i]));
        else
            list_append(vm, list, classes->choices[info->sort][field.choices->items[i]]);
    }
    return to_value(list);
}

static Value field_to_object(Vm *vm, const AstClasses *classes, const FieldInfo *info, NodeField field)
{
    switch (info->storage) {
    case STORED_NODE:
    case STORED_MAYBE_NODE:
        return node_to_object(vm, classes, field.node);
    case STORED_NAME:
    case STORED_MAYBE_NAME:
        return to_value_or_none(field.name);
    case STORED_CHOICE:
        return classes->choices[info->sort][field.number];
    case STORED_INT:
    case STORED_MAYBE_INT:
        return small_int(field.number);
    case STORED_CONSTANT:
        return field.constant;
    default:
        return list_to_object(vm, classes, info, field);
    }
}

static Value node_to_object(Vm *vm, const AstClasses *classes, const Node *node)
{
    if (!node)
        return NONE;
    stack_check(vm);

    const NodeInfo *info = &node_info[node->kind];
    const int32_t span[] = {node->span.line, node->span.column, node->span.end_line, node->span.end_column};
    Value object = to_value(object_new(vm, classes->of_node[node->kind]));

    for (int i = 0; i < info->field_count; i++)
        set_attr(vm, object, static_name(vm, info->fields[i].name),
                 field_to_object(vm, classes, &info->fields[i], node->fields[i]));
    for (size_t i = 0; sort_info[info->sort].span != SPAN_HIDDEN && i < SPAN_ATTRIBUTE_COUNT; i++)
        set_attr(vm, object, static_name(vm, span_attributes[i]), small_int(span[i]));
    return object;
}

Value ast_to_object(Vm *vm, const Node *tree)
{
    return node_to_object(vm, ast_classes(vm), tree);
}

/* ---- From objects ---- */

typedef struct {
    Vm *vm;
    const AstClasses *classes;
    Arena arena;
} Reader;

static Node *read_node(Reader *reader, AstSort sort, Value object);

static NORETURN void raise_wrong_sort(Vm *vm, AstSort sort, Value object)
{
    raise_error(vm, EXC_TypeError, "expected some sort of %s, but got %R", sort_info[sort].name, object);
}

static NORETURN void raise_missing(Vm *vm, const char *field, const char *owner)
{
    raise_error(vm, EXC_TypeError, "required field \"%s\" missing from %s", field, owner);
}

static int read_int(Vm *vm, Value object)
{
    if (!is_int(object))
        raise_error(vm, EXC_ValueError, "invalid integer value: %R", object);
    return to_c_int(vm, object);
}

static Str *read_name(Vm *vm, AstSort sort, Value object)
{
    if (!is_exact_str(object))
        raise_error(vm, EXC_TypeError, "AST %s must be of type str", sort_info[sort].name);
    return str_intern(vm, as_str(object));
}

static int read_choice(Reader *reader, AstSort sort, Value object)
{
    Vm *vm = reader->vm;
    const Value *choices = reader->classes->choices[sort];

    for (int i = 0; choices[i]; i++) {
        if (type_is_subtype(type_of(vm, object), type_of(vm, choices[i])))
            return i;
    }
    raise_wrong_sort(vm, sort, object);
}

/* None is left as NULL in a list of expressions or statements, for the validator to judge. */
static Node *read_item(Reader *reader, AstSort sort, Value object)
{
    return object == NONE && (sort == SORT_expr || sort == SORT_stmt) ? NULL : read_node(reader, sort, object);
}

static NodeField read_list(Reader *reader, const NodeInfo *owner, const FieldInfo *info, Value object)
{
    Vm *vm = reader->vm;

    if (!is_list(object))
        raise_error(vm, EXC_TypeError, "%s field \"%s\" must be a list, not a %U", owner->name, info->name,
                    type_of(vm, object)->name);

    const List *list = as_list(object);
    size_t len = list->len;
    NodeField field = {.nodes = node_list_new(&reader->arena, len)}; /* It has room for any kind of item. */

    for (size_t i = 0; i < len; i++) {
        if (info->storage == STORED_NODES)
            field.nodes->items[i] = read_item(reader, info->sort, list->items[i]);
        else if (info->storage == STORED_NAMES)
            field.names->items[i] = read_name(vm, info->sort, list->items[i]);
        else
            field.choices->items[i] = read_choice(reader, info->sort, list->items[i]);
        if (list->len != len)
            raise_error(vm, EXC_RuntimeError, "%s field \"%s\" changed size during iteration", owner->name, info->name);
    }
    return field;
}

/* `field` starts as node_new left it, which is right for one that is absent. */
static void read_field(Reader *reader, const NodeInfo *owner, const FieldInfo *info, Value object, NodeField *field)
{
    Vm *vm = reader->vm;
    FieldStorage storage = info->storage;

    if (storage == STORED_NODES || storage == STORED_NAMES || storage == STORED_CHOICES) {
        if (object)
            *field = read_list(reader, owner, info, object);
        return;
    }
    if (storage == STORED_MAYBE_NODE || storage == STORED_MAYBE_NAME || storage == STORED_MAYBE_INT) {
        if (!object || object == NONE)
            return;
    } else if (!object) {
        raise_missing(vm, info->name, owner->name);
    } else if (object == NONE && (storage == STORED_NODE || storage == STORED_NAME)) {
        raise_error(vm, EXC_ValueError, "field '%s' is required for %s", info->name, owner->name);
    }

    if (storage == STORED_CONSTANT)
        field->constant = object;
    else if (storage == STORED_CHOICE)
        field->number = read_choice(reader, info->sort, object);
    else if (info->sort == SORT_int)
        field->number = read_int(vm, object);
    else if (storage == STORED_NAME || storage == STORED_MAYBE_NAME)
        field->name = read_name(vm, info->sort, object);
    else
        field->node = read_node(reader, info->sort, object);
}

static SourceSpan read_span(Vm *vm, AstSort sort, Value object)
{
    int32_t numbers[SPAN_ATTRIBUTE_COUNT] = {0};

    for (size_t i = 0; sort_info[sort].span != SPAN_HIDDEN && i < SPAN_ATTRIBUTE_COUNT; i++) {
        Value number = get_attr_optional(vm, object, static_name(vm, span_attributes[i]));

        if (i >= 2 && sort_info[sort].span == SPAN_START && (!number || number == NONE))
            numbers[i] = numbers[i - 2];
        else if (number)
            numbers[i] = read_int(vm, number);
        else
            raise_missing(vm, span_attributes[i], sort_info[sort].name);
    }
    return (SourceSpan){numbers[0], numbers[1], numbers[2], numbers[3]};
}

/* Where a sort has only one kind of node, any object with the right attributes will do. */
static NodeKind find_kind(Reader *reader, AstSort sort, Value object)
{
    Type *type = type_of(reader->vm, object);

    for (NodeKind kind = 0; kind < NODE_KIND_COUNT; kind++) {
        const Type *class = reader->classes->of_node[kind];

        if (node_info[kind].sort == sort && (class == reader->classes->of_sort[sort] || type_is_subtype(type, class)))
            return kind;
    }
    raise_wrong_sort(reader->vm, sort, object);
}

static Node *read_node(Reader *reader, AstSort sort, Value object)
{
    Vm *vm = reader->vm;

    stack_check(vm);

    SourceSpan span = read_span(vm, sort, object);
    Node *node = node_new(&reader->arena, find_kind(reader, sort, object), span);
    const NodeInfo *info = &node_info[node->kind];

    for (int i = 0; i < info->field_count; i++) {
        Value value = get_attr_optional(vm, object, static_name(vm, info->fields[i].name));
        read_field(reader, info, &info->fields[i], value, &node->fields[i]);
    }
    return node;
}

Node *ast_from_object(Vm *vm, Value object, ParseMode mode)
{
    static const NodeKind roots[] = {
        [PARSE_EXEC] = AST_Module,
        [PARSE_EVAL] = AST_Expression,
        [PARSE_SINGLE] = AST_Interactive,
        [PARSE_FUNC_TYPE] = AST_FunctionType,
    };
    Reader reader = {vm, ast_classes(vm), {.vm = vm}};

    if (!type_is_subtype(type_of(vm, object), reader.classes->of_node[roots[mode]]))
        raise_error(vm, EXC_TypeError, "expected %s node, got %U", node_info[roots[mode]].name,
                    type_of(vm, object)->name);

    Node *tree = read_node(&reader, SORT_mod, object);
    if (tree->kind != roots[mode])
        raise_wrong_sort(vm, SORT_mod, object);
    ast_validate(vm, tree);
    return tree;
}
