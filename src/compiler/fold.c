/* Constant folding on the tree. An operation that would raise, or whose result would be large, is left for run time. */
#include "compiler/compilation.h"

#include "object/builder.h"
#include "object/bytes.h"
#include "object/object.h"
#include "object/set.h"

enum { MAX_INT_BITS = 128, MAX_TUPLE_LEN = 256, MAX_TUPLE_TOTAL = 1024, MAX_TEXT_LEN = 4096 };

static Node *fold(Compilation *compilation, Node *node);

static Node *constant_node(Compilation *compilation, Value value, SourceSpan span)
{
    Node *node = node_new(&compilation->arena, AST_Constant, span);

    node->Constant.value = value;
    return node;
}

static bool is_constant(const Node *node)
{
    return node->kind == AST_Constant;
}

/* ---- Operators ---- */

BinaryOp binary_operator(AstBinaryOperator op)
{
    static const BinaryOp operators[] = {
        [AST_Add] = BINARY_ADD,
        [AST_Sub] = BINARY_SUBTRACT,
        [AST_Mult] = BINARY_MULTIPLY,
        [AST_MatMult] = BINARY_MATRIX_MULTIPLY,
        [AST_Div] = BINARY_TRUE_DIVIDE,
        [AST_Mod] = BINARY_REMAINDER,
        [AST_Pow] = BINARY_POWER,
        [AST_LShift] = BINARY_LEFT_SHIFT,
        [AST_RShift] = BINARY_RIGHT_SHIFT,
        [AST_BitOr] = BINARY_OR,
        [AST_BitXor] = BINARY_XOR,
        [AST_BitAnd] = BINARY_AND,
        [AST_FloorDiv] = BINARY_FLOOR_DIVIDE,
    };
    return operators[op];
}

/* What is left of `budget` after counting the items of a tuple and of the tuples in it. */
static ptrdiff_t count_items(Value value, ptrdiff_t budget)
{
    if (!is_tuple(value))
        return budget;
    budget -= (ptrdiff_t)as_tuple(value)->len;
    for (size_t i = 0; i < as_tuple(value)->len && budget >= 0; i++)
        budget = count_items(as_tuple(value)->items[i], budget);
    return budget;
}

static bool is_count_up_to(Value number, size_t limit)
{
    int64_t count;
    return int_to_int64(number, &count) && count >= 0 && (size_t)count <= limit;
}

static bool product_is_small(Value count, Value other)
{
    int64_t times = 0;

    if (!is_int(count))
        return !is_int(other) || product_is_small(other, count);
    if (is_int(other))
        return !int_sign(count) || !int_sign(other) || int_bit_length(count) + int_bit_length(other) <= MAX_INT_BITS;
    if (is_tuple(other) && as_tuple(other)->len)
        return is_count_up_to(count, MAX_TUPLE_LEN / as_tuple(other)->len) && int_to_int64(count, &times) &&
               (!times || count_items(other, MAX_TUPLE_TOTAL / times) >= 0);
    size_t len = is_str(other) ? as_str(other)->length : is_bytes(other) ? as_bytes(other)->size : 0;
    return !len || is_count_up_to(count, MAX_TEXT_LEN / len);
}

bool is_worth_folding(AstBinaryOperator op, Value left, Value right)
{
    bool nonzero_ints = is_int(left) && is_int(right) && int_sign(left) && int_sign(right);

    switch (op) {
    case AST_Mult:
        return product_is_small(left, right);
    case AST_Pow:
        return !nonzero_ints || int_sign(right) < 0 || is_count_up_to(right, MAX_INT_BITS / int_bit_length(left));
    case AST_LShift:
        return !nonzero_ints ||
               (int_bit_length(left) <= MAX_INT_BITS && is_count_up_to(right, MAX_INT_BITS - int_bit_length(left)));
    case AST_Mod:
        return !is_str(left) && !is_bytes(left);
    default:
        return true;
    }
}

typedef struct Evaluation {
    const Node *node;
    Value result;
} Evaluation;

static void evaluate(Vm *vm, void *data)
{
    Evaluation *evaluation = data;
    const Node *node = evaluation->node;

    if (node->kind == AST_BinOp) {
        evaluation->result = binary_op(vm, binary_operator(node->BinOp.op), node->BinOp.left->Constant.value,
                                       node->BinOp.right->Constant.value);
    } else if (node->kind == AST_Subscript) {
        evaluation->result = get_item(vm, node->Subscript.value->Constant.value, node->Subscript.slice->Constant.value);
    } else if (node->UnaryOp.op == AST_Not) {
        evaluation->result = bool_value(!value_truth(vm, node->UnaryOp.operand->Constant.value));
    } else {
        static const UnaryOp operators[] = {
            [AST_Invert] = UNARY_INVERT, [AST_UAdd] = UNARY_POSITIVE, [AST_USub] = UNARY_NEGATIVE};
        evaluation->result = unary_op(vm, operators[node->UnaryOp.op], node->UnaryOp.operand->Constant.value);
    }
}

/* The node's operands are constants. */
static Node *try_evaluating(Compilation *compilation, Node *node)
{
    Evaluation evaluation = {node};
    Value error = protect(compilation->vm, evaluate, &evaluation);

    if (error && !exception_is(compilation->vm, error, EXC_Exception))
        rethrow(compilation->vm, error);
    return error ? node : constant_node(compilation, evaluation.result, node->span);
}

static Node *fold_unary(Compilation *compilation, Node *node)
{
    static const AstComparison opposites[] = {
        [AST_Is] = AST_IsNot, [AST_IsNot] = AST_Is, [AST_In] = AST_NotIn, [AST_NotIn] = AST_In};
    Node *operand = node->UnaryOp.operand;

    if (is_constant(operand))
        return try_evaluating(compilation, node);
    if (node->UnaryOp.op != AST_Not || operand->kind != AST_Compare || operand->Compare.ops->len != 1 ||
        operand->Compare.ops->items[0] < AST_Is)
        return node;
    operand->Compare.ops->items[0] = (int)opposites[operand->Compare.ops->items[0]];
    operand->span = node->span;
    return operand;
}

/* ---- "%s" % (value,) as an f-string ---- */

bool has_starred(const NodeList *nodes)
{
    for (size_t i = 0; i < nodes->len; i++)
        if (nodes->items[i]->kind == AST_Starred)
            return true;
    return false;
}

/* -1 if there are no digits. */
static int read_small_number(const char **at, const char *end)
{
    int number = -1;

    for (; *at < end && **at >= '0' && **at <= '9' && number < 10; ++*at)
        number = MAX(number, 0) * 10 + (**at - '0');
    return number;
}

/* Reads what follows a '%'. NULL unless it is an s, r or a conversion with a small, literal width and precision. */
static Node *read_conversion(Compilation *compilation, const char **at, const char *end, Node *value)
{
    Vm *vm = compilation->vm;
    bool aligns_left = false;
    int precision = -1;
    Builder specification;

    for (; *at < end && **at && strchr("-+ #0", **at); ++*at)
        aligns_left |= **at == '-';
    int width = read_small_number(at, end);
    if (*at < end && **at == '.') {
        ++*at;
        precision = read_small_number(at, end);
        precision = MAX(precision, 0);
    }
    if (*at == end || !**at || !strchr("sra", **at))
        return NULL;
    builder_start(&specification);
    if (width > 0)
        builder_add_format(vm, &specification, aligns_left ? "%d" : ">%d", width);
    if (precision >= 0)
        builder_add_format(vm, &specification, ".%d", precision);

    Node *node = node_new(&compilation->arena, AST_FormattedValue, value->span);
    node->FormattedValue.value = value;
    node->FormattedValue.conversion = (uint8_t) * (*at)++;
    if (specification.size)
        node->FormattedValue.format_spec =
            constant_node(compilation, to_value(builder_to_str(vm, &specification)), (SourceSpan){-1, -1, -1, -1});
    return node;
}

/* Reads up to the next conversion. NULL if there is no text before it. */
static Node *read_literal(Compilation *compilation, const char **at, const char *end)
{
    Builder text;

    builder_start(&text);
    for (; *at < end && (**at != '%' || (*at + 1 < end && (*at)[1] == '%')); *at += **at == '%' ? 2 : 1)
        builder_add_byte(compilation->vm, &text, **at);
    if (!text.size)
        return NULL;
    return constant_node(compilation, to_value(builder_to_str(compilation->vm, &text)), (SourceSpan){-1, -1, -1, -1});
}

static Node *fold_percent_format(Compilation *compilation, Node *node, const Str *format, const NodeList *values)
{
    NodeList *parts = node_list_new(&compilation->arena, 2 * values->len + 1);
    const char *at = format->data, *end = at + format->size;

    parts->len = 0;
    for (size_t used = 0;; used++) {
        Node *part = read_literal(compilation, &at, end);

        if (part)
            parts->items[parts->len++] = part;
        if ((at == end) != (used == values->len))
            return node;
        if (at++ == end)
            break;
        part = read_conversion(compilation, &at, end, values->items[used]);
        if (!part)
            return node;
        parts->items[parts->len++] = part;
    }
    Node *joined = node_new(&compilation->arena, AST_JoinedStr, node->span);
    joined->JoinedStr.values = parts;
    return joined;
}

static Node *fold_binary(Compilation *compilation, Node *node)
{
    const Node *left = node->BinOp.left, *right = node->BinOp.right;

    if (!is_constant(left))
        return node;
    if (node->BinOp.op == AST_Mod && is_str(left->Constant.value) && right->kind == AST_Tuple &&
        !has_starred(right->Tuple.elts))
        return fold_percent_format(compilation, node, as_str(left->Constant.value), right->Tuple.elts);
    if (is_constant(right) && is_worth_folding(node->BinOp.op, left->Constant.value, right->Constant.value))
        return try_evaluating(compilation, node);
    return node;
}

/* ---- Collections ---- */

Tuple *constant_tuple(Vm *vm, Node *const *nodes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!nodes[i] || !is_constant(nodes[i]))
            return NULL;
    Tuple *tuple = tuple_new(vm, count);
    for (size_t i = 0; i < count; i++)
        tuple_set(vm, tuple, i, nodes[i]->Constant.value);
    return tuple;
}

static Node *fold_tuple(Compilation *compilation, Node *node)
{
    const NodeList *items = node->Tuple.elts;
    Tuple *tuple = node->Tuple.ctx == AST_Load ? constant_tuple(compilation->vm, items->items, items->len) : NULL;

    return tuple ? constant_node(compilation, to_value(tuple), node->span) : node;
}

/* A list or set that is only searched or looped over need not be mutable. */
static Node *fold_iterable(Compilation *compilation, Node *node)
{
    if (node->kind == AST_List && !has_starred(node->List.elts)) {
        node->kind = AST_Tuple;
        return fold_tuple(compilation, node);
    }
    if (node->kind != AST_Set)
        return node;
    Tuple *items = constant_tuple(compilation->vm, node->Set.elts->items, node->Set.elts->len);
    if (!items)
        return node;
    return constant_node(compilation, to_value(frozenset_new(compilation->vm, to_value(items))), node->span);
}

static void fold_membership(Compilation *compilation, Node *node)
{
    size_t last = node->Compare.ops->len - 1;
    Node **container = &node->Compare.comparators->items[last];

    if (node->Compare.ops->items[last] >= AST_In)
        *container = fold_iterable(compilation, *container);
}

/* ---- The walk ---- */

static void fold_list(Compilation *compilation, NodeList *nodes, bool may_have_docstring)
{
    bool lacked_docstring = may_have_docstring && !docstring_of(nodes);

    for (size_t i = 0; i < nodes->len; i++)
        nodes->items[i] = fold(compilation, nodes->items[i]);
    if (lacked_docstring && docstring_of(nodes)) { /* "a" + "b" must not become one. */
        Node *statement = nodes->items[0], *joined = node_new(&compilation->arena, AST_JoinedStr, statement->span);

        joined->JoinedStr.values = node_list_new(&compilation->arena, 1);
        joined->JoinedStr.values->items[0] = statement->Expr.value;
        statement->Expr.value = joined;
    }
}

static bool is_function_definition(const Node *node)
{
    return node->kind == AST_FunctionDef || node->kind == AST_AsyncFunctionDef;
}

/* An annotation that will be kept as text stays as it was written. */
static const Node *unevaluated_child(const Compilation *compilation, const Node *node)
{
    if (!(compilation->flags & CODE_FUTURE_ANNOTATIONS))
        return NULL;
    if (is_function_definition(node))
        return node->FunctionDef.returns;
    return node->kind == AST_arg         ? node->arg.annotation
           : node->kind == AST_AnnAssign ? node->AnnAssign.annotation
                                         : NULL;
}

static void fold_children(Compilation *compilation, Node *node)
{
    const NodeInfo *info = &node_info[node->kind];
    const Node *skipped = unevaluated_child(compilation, node);
    bool is_documented = is_function_definition(node) || node->kind == AST_ClassDef || node->kind == AST_Module;

    for (int i = 0; i < info->field_count; i++) {
        NodeField *field = &node->fields[i];
        FieldStorage storage = info->fields[i].storage;

        if (storage == STORED_NODES)
            fold_list(compilation, field->nodes, is_documented);
        else if ((storage == STORED_NODE || storage == STORED_MAYBE_NODE) && field->node != skipped)
            field->node = fold(compilation, field->node);
    }
}

static Node *fold(Compilation *compilation, Node *node)
{
    Vm *vm = compilation->vm;

    if (!node || is_constant(node))
        return node;
    if (node->kind == AST_Name) {
        bool reads_debug = node->Name.ctx == AST_Load && node->Name.id == NAME("__debug__");
        return reads_debug ? constant_node(compilation, bool_value(!compilation->optimize), node->span) : node;
    }
    stack_check(vm);
    fold_children(compilation, node);
    switch (node->kind) {
    case AST_BinOp:
        return fold_binary(compilation, node);
    case AST_UnaryOp:
        return fold_unary(compilation, node);
    case AST_Tuple:
        return fold_tuple(compilation, node);
    case AST_Subscript:
        if (node->Subscript.ctx == AST_Load && is_constant(node->Subscript.value) && is_constant(node->Subscript.slice))
            return try_evaluating(compilation, node);
        return node;
    case AST_Compare:
        fold_membership(compilation, node);
        return node;
    case AST_For:
        node->For.iter = fold_iterable(compilation, node->For.iter);
        return node;
    case AST_comprehension:
        node->comprehension.iter = fold_iterable(compilation, node->comprehension.iter);
        return node;
    default:
        return node;
    }
}

void fold_constants(Compilation *compilation, Node *root)
{
    fold_children(compilation, root);
}
