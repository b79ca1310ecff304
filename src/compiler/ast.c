/* The description of each kind of node, and the memory that trees are made of. */
#include "compiler/ast.h"

#include "heap/heap.h"

#define FIELD_INFO(storage, sort, name) {#name, STORED_##storage, SORT_##sort},
#define NODE_INFO(sort, name, ...) \
    [AST_##name] = {#name, SORT_##sort, sizeof(((Node *)NULL)->name) / sizeof(NodeField), {__VA_ARGS__}},

const NodeInfo node_info[NODE_KIND_LIMIT] = {AST_NODES(NODE_INFO, FIELD_INFO) AST_PYTHON2_NODES(NODE_INFO, FIELD_INFO)};

/* Blocks start small, because most calls of eval() need very little. */
enum { FIRST_BLOCK_SIZE = 1024, LARGEST_BLOCK_SIZE = 32 * 1024 };

void *arena_allocate(Arena *arena, size_t size)
{
    size = (size + sizeof(void *) - 1) & ~(sizeof(void *) - 1);
    if (UNLIKELY(!arena->next || size > (size_t)(arena->end - arena->next))) {
        if (size > FIRST_BLOCK_SIZE)
            return heap_scratch(arena->vm, size);
        arena->block_size = MIN(MAX(2 * arena->block_size, FIRST_BLOCK_SIZE), LARGEST_BLOCK_SIZE);
        arena->next = heap_scratch(arena->vm, arena->block_size);
        arena->end = arena->next + arena->block_size;
    }
    arena->next += size;
    return arena->next - size;
}

/* Every empty list of any kind is this one. */
static const NodeList empty_list;

Node *node_new(Arena *arena, NodeKind kind, SourceSpan span)
{
    const NodeInfo *info = &node_info[kind];
    Node *node = arena_allocate(arena, offsetof(Node, fields) + info->field_count * sizeof(NodeField));

    node->kind = kind;
    node->span = span;
    for (int i = 0; i < info->field_count; i++) {
        FieldStorage storage = info->fields[i].storage;

        if (storage == STORED_NODES || storage == STORED_NAMES || storage == STORED_CHOICES)
            node->fields[i].nodes = (NodeList *)&empty_list;
    }
    return node;
}

NodeList *node_list_new(Arena *arena, size_t len)
{
    if (len == 0)
        return (NodeList *)&empty_list;

    NodeList *list = arena_allocate(arena, sizeof(NodeList) + heap_array_size(arena->vm, len, sizeof(Node *)));
    list->len = len;
    return list;
}

const char *expression_description(const Node *expression)
{
    static const char *const descriptions[NODE_KIND_LIMIT] = {
        [AST_Attribute] = "attribute",
        [AST_Subscript] = "subscript",
        [AST_Starred] = "starred",
        [AST_Name] = "name",
        [AST_List] = "list",
        [AST_Tuple] = "tuple",
        [AST_Lambda] = "lambda",
        [AST_Call] = "function call",
        [AST_GeneratorExp] = "generator expression",
        [AST_Yield] = "yield expression",
        [AST_YieldFrom] = "yield expression",
        [AST_Await] = "await expression",
        [AST_ListComp] = "list comprehension",
        [AST_SetComp] = "set comprehension",
        [AST_DictComp] = "dict comprehension",
        [AST_Dict] = "dict literal",
        [AST_Set] = "set display",
        [AST_JoinedStr] = "f-string expression",
        [AST_FormattedValue] = "f-string expression",
        [AST_Compare] = "comparison",
        [AST_IfExp] = "conditional expression",
        [AST_NamedExpr] = "named expression",
    };

    if (expression->kind != AST_Constant)
        return descriptions[expression->kind] ? descriptions[expression->kind] : "expression";

    Value value = expression->Constant.value;
    if (is_bool(value))
        return value == TRUE ? "True" : "False";
    return value == NONE ? "None" : value == ELLIPSIS ? "ellipsis" : "literal";
}
