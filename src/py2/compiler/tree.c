/* A tree for 2.7's `ast` module. It leaves here as plain tuples, which lib/python2.7/_ast.py gives 2.7's shape. */
#include "compiler/compilation.h"
#include "py2/compiler/reading.h"

static Value plain_node(Vm *vm, const Node *node);

static Value choice_name(Vm *vm, AstSort sort, int number)
{
#define TEXT(name) #name,
    static const char *const names[SORT_COUNT][AST_FloorDiv + 1] = {
        [SORT_expr_context] = {AST_CONTEXTS(TEXT)},     [SORT_boolop] = {AST_BOOLEAN_OPERATORS(TEXT)},
        [SORT_operator] = {AST_BINARY_OPERATORS(TEXT)}, [SORT_unaryop] = {AST_UNARY_OPERATORS(TEXT)},
        [SORT_cmpop] = {AST_COMPARISONS(TEXT)},
    };
#undef TEXT
    return to_value(static_name(vm, names[sort][number]));
}

static Value plain_choice(Vm *vm, AstSort sort, int number)
{
    return TUPLE(vm, choice_name(vm, sort, number), NONE, NONE, FALSE);
}

static Value plain_list(Vm *vm, const FieldInfo *info, NodeField field)
{
    List *list = list_new(vm, field.nodes->len);

    for (size_t i = 0; i < field.nodes->len; i++) {
        if (info->storage == STORED_NODES)
            list_append(vm, list, plain_node(vm, field.nodes->items[i]));
        else if (info->storage == STORED_NAMES)
            list_append(vm, list, to_value(field.names->items[i]));
        else
            list_append(vm, list, plain_choice(vm, info->sort, field.choices->items[i]));
    }
    return to_value(list);
}

static Value plain_field(Vm *vm, const FieldInfo *info, NodeField field)
{
    switch (info->storage) {
    case STORED_NODE:
    case STORED_MAYBE_NODE:
        return plain_node(vm, field.node);
    case STORED_NAME:
    case STORED_MAYBE_NAME:
        return to_value_or_none(field.name);
    case STORED_CHOICE:
        return plain_choice(vm, info->sort, field.number);
    case STORED_INT:
    case STORED_MAYBE_INT:
        return small_int(field.number);
    case STORED_CONSTANT:
        return field.constant;
    default:
        return plain_list(vm, info, field);
    }
}

/* (kind, line, column, parenthesized, field...) */
static Value plain_node(Vm *vm, const Node *node)
{
    if (!node)
        return NONE;
    stack_check(vm);

    bool is_negative =
        node->kind == AST_UnaryOp && node->UnaryOp.op == AST_USub && is_bare_number(node->UnaryOp.operand);
    const NodeInfo *info = &node_info[is_negative ? AST_Constant : node->kind];
    Value parts[4 + NODE_MAX_FIELDS] = {to_value(static_name(vm, info->name)), small_int(node->span.line),
                                        small_int(node->span.column), bool_value(node->parenthesized)};
    size_t count = 4;

    if (is_negative)
        parts[count++] = negative_literal(vm, node->UnaryOp.operand);
    for (int i = 0; !is_negative && i < info->field_count; i++)
        parts[count++] = plain_field(vm, &info->fields[i], node->fields[i]);
    return to_value(tuple_from_array(vm, parts, count));
}

Value python2_syntax_tree(Vm *vm, const char *source, size_t size, const CompileOptions *options)
{
    SourceText text = text_decode(vm, source, size, options);
    const Node *root = read_source(vm, &text, parse_mode(options), &(int){options->flags});

    return CALL(vm, import_attribute(vm, "_ast", "_from_plain"), plain_node(vm, root));
}
