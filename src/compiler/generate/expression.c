/* Expressions, as values, as conditions and as targets. */
#include "compiler/generate/unit.h"

void emit_expressions(Unit *unit, const NodeList *nodes)
{
    for (size_t i = 0; i < nodes->len; i++)
        emit_expression(unit, nodes->items[i]);
}

static void emit_or_none(Unit *unit, SourceSpan span, const Node *node)
{
    if (node)
        emit_expression(unit, node);
    else
        emit_constant(unit, span, NONE);
}

/* ---- Comparisons and conditions ---- */

void emit_comparison(Unit *unit, SourceSpan span, AstComparison op)
{
    /* The low bits of COMPARE_OP's argument are the outcomes that satisfy it. */
    enum { UNORDERED = 1, LESS = 2, GREATER = 4, EQUAL = 8 };
    static const uint8_t arguments[] = {
        [AST_Lt] = COMPARE_LT << COMPARE_SHIFT | LESS,
        [AST_LtE] = COMPARE_LE << COMPARE_SHIFT | LESS | EQUAL,
        [AST_Eq] = COMPARE_EQ << COMPARE_SHIFT | EQUAL,
        [AST_NotEq] = COMPARE_NE << COMPARE_SHIFT | UNORDERED | LESS | GREATER,
        [AST_Gt] = COMPARE_GT << COMPARE_SHIFT | GREATER,
        [AST_GtE] = COMPARE_GE << COMPARE_SHIFT | GREATER | EQUAL,
    };

    if (op == AST_Is || op == AST_IsNot)
        emit_with(unit, span, BC_IS_OP, op == AST_IsNot);
    else if (op == AST_In || op == AST_NotIn)
        emit_with(unit, span, BC_CONTAINS_OP, op == AST_NotIn);
    else
        emit_with(unit, span, BC_COMPARE_OP, arguments[op]);
}

static void emit_test(Unit *unit, SourceSpan span, bool when, Block *target)
{
    emit(unit, span, BC_TO_BOOL);
    emit_jump(unit, span, when ? BC_POP_JUMP_IF_TRUE : BC_POP_JUMP_IF_FALSE, target);
}

/* Jumps with the value still on the stack, or else drops it. */
static void emit_short_circuit(Unit *unit, SourceSpan span, bool when, Block *target)
{
    emit_with(unit, span, BC_COPY, 1);
    emit_test(unit, span, when, target);
    emit(unit, span, BC_POP_TOP);
}

/* Leaves the result of the last comparison. Gives the label at which an earlier one failed, with its right operand on
 * the stack, under its result if that is kept. */
static Block *emit_comparison_chain(Unit *unit, const Node *node, bool keeps_result)
{
    const NodeList *operands = node->Compare.comparators;
    Block *failed = new_label(unit);

    lint_comparison(unit, node);
    emit_expression(unit, node->Compare.left);
    for (size_t i = 0;; i++) {
        emit_expression(unit, operands->items[i]);
        if (i + 1 == operands->len) {
            emit_comparison(unit, node->span, node->Compare.ops->items[i]);
            return failed;
        }
        emit_with(unit, node->span, BC_SWAP, 2);
        emit_with(unit, node->span, BC_COPY, 2);
        emit_comparison(unit, node->span, node->Compare.ops->items[i]);
        if (keeps_result)
            emit_short_circuit(unit, node->span, false, failed);
        else
            emit_test(unit, node->span, false, failed);
    }
}

static void emit_compare(Unit *unit, const Node *node)
{
    Block *failed = emit_comparison_chain(unit, node, true);

    if (node->Compare.ops->len == 1)
        return;
    Block *end = new_label(unit);
    emit_jump(unit, NOWHERE, PSEUDO_JUMP_NO_INTERRUPT, end);
    place(unit, failed);
    emit_with(unit, node->span, BC_SWAP, 2);
    emit(unit, node->span, BC_POP_TOP);
    place(unit, end);
}

static void branch_on_chain(Unit *unit, const Node *node, bool when, Block *target)
{
    Block *failed = emit_comparison_chain(unit, node, false), *end = new_label(unit);

    emit_test(unit, node->span, when, target);
    emit_jump(unit, NOWHERE, PSEUDO_JUMP_NO_INTERRUPT, end);
    place(unit, failed);
    emit(unit, node->span, BC_POP_TOP);
    if (!when)
        emit_jump(unit, NOWHERE, PSEUDO_JUMP, target);
    place(unit, end);
}

static void branch_on_boolean(Unit *unit, const Node *node, bool when, Block *target)
{
    const NodeList *operands = node->BoolOp.values;
    bool decisive = node->BoolOp.op == AST_Or;
    Block *decided = decisive == when ? target : new_label(unit);

    for (size_t i = 0; i + 1 < operands->len; i++)
        emit_branch(unit, operands->items[i], decisive, decided);
    emit_branch(unit, operands->items[operands->len - 1], when, target);
    if (decided != target)
        place(unit, decided);
}

static void branch_on_choice(Unit *unit, const Node *node, bool when, Block *target)
{
    Block *otherwise = new_label(unit), *end = new_label(unit);

    emit_branch(unit, node->IfExp.test, false, otherwise);
    emit_branch(unit, node->IfExp.body, when, target);
    emit_jump(unit, NOWHERE, PSEUDO_JUMP_NO_INTERRUPT, end);
    place(unit, otherwise);
    emit_branch(unit, node->IfExp.orelse, when, target);
    place(unit, end);
}

void emit_branch(Unit *unit, const Node *test, bool when, Block *target)
{
    stack_check(unit->vm);
    if (test->kind == AST_UnaryOp && test->UnaryOp.op == AST_Not) {
        emit_branch(unit, test->UnaryOp.operand, !when, target);
    } else if (test->kind == AST_BoolOp) {
        branch_on_boolean(unit, test, when, target);
    } else if (test->kind == AST_IfExp) {
        branch_on_choice(unit, test, when, target);
    } else if (test->kind == AST_Compare && test->Compare.ops->len > 1) {
        branch_on_chain(unit, test, when, target);
    } else {
        emit_expression(unit, test);
        emit_test(unit, test->span, when, target);
    }
}

static void emit_boolean(Unit *unit, const Node *node)
{
    const NodeList *operands = node->BoolOp.values;
    Block *end = new_label(unit);

    for (size_t i = 0; i < operands->len; i++) {
        emit_expression(unit, operands->items[i]);
        if (i + 1 < operands->len)
            emit_short_circuit(unit, node->span, node->BoolOp.op == AST_Or, end);
    }
    place(unit, end);
}

static void emit_choice(Unit *unit, const Node *node)
{
    Block *otherwise = new_label(unit), *end = new_label(unit);

    emit_branch(unit, node->IfExp.test, false, otherwise);
    emit_expression(unit, node->IfExp.body);
    emit_jump(unit, NOWHERE, PSEUDO_JUMP_NO_INTERRUPT, end);
    place(unit, otherwise);
    emit_expression(unit, node->IfExp.orelse);
    place(unit, end);
}

static void emit_unary(Unit *unit, const Node *node)
{
    AstUnaryOperator op = node->UnaryOp.op;

    emit_expression(unit, node->UnaryOp.operand);
    if (op == AST_Not)
        emit(unit, node->span, BC_TO_BOOL);
    if (op == AST_UAdd)
        emit_with(unit, node->span, BC_CALL_INTRINSIC_1, INTRINSIC_UNARY_POSITIVE);
    else
        emit(unit, node->span, op == AST_Not ? BC_UNARY_NOT : op == AST_USub ? BC_UNARY_NEGATIVE : BC_UNARY_INVERT);
}

/* ---- Suspension ---- */

void emit_yield(Unit *unit, SourceSpan span)
{
    const Block *handler = unit->graph.handler;
    bool has_guard_alone = handler && !handler->handler;

    if (unit->host->is_coroutine)
        emit_with(unit, span, BC_CALL_INTRINSIC_1, INTRINSIC_ASYNC_GEN_WRAP);
    emit_with(unit, span, BC_YIELD_VALUE, 0);
    emit_with(unit, span, BC_RESUME, RESUME_AFTER_YIELD | (has_guard_alone ? RESUME_UNPROTECTED : 0));
}

void emit_delegation(Unit *unit, SourceSpan span, int resume_kind)
{
    Block *done = new_label(unit);

    emit_constant(unit, span, NONE);
    Block *send = place_loop(unit);
    emit_jump(unit, span, BC_SEND, done);
    Block *thrown = emit_protect(unit, span, PROTECT_TRY);
    emit_with(unit, span, BC_YIELD_VALUE, 1);
    emit_unprotect(unit, NOWHERE);
    emit_with(unit, span, BC_RESUME, (size_t)resume_kind);
    emit_jump(unit, span, PSEUDO_JUMP_NO_INTERRUPT, send);
    place(unit, thrown);
    emit(unit, span, BC_CLEANUP_THROW);
    place(unit, done);
    emit(unit, span, BC_END_SEND);
}

void emit_await(Unit *unit, SourceSpan span, int reason)
{
    emit_with(unit, span, BC_GET_AWAITABLE, (size_t)reason);
    emit_delegation(unit, span, RESUME_AFTER_AWAIT);
}

static void emit_await_expression(Unit *unit, const Node *node)
{
    if (!unit_awaits_at_top_level(unit) && !scope_is_function(unit->host))
        unit_error(unit, node->span, "'await' outside function");
    if (!unit_awaits_at_top_level(unit) && !unit_is_async_function(unit) && !unit->host->is_comprehension)
        unit_error(unit, node->span, "'await' outside async function");
    emit_expression(unit, node->Await.value);
    emit_await(unit, node->span, AWAIT_EXPRESSION);
}

static void emit_yield_expression(Unit *unit, const Node *node)
{
    if (!scope_is_function(unit->host))
        unit_error(unit, node->span, "'%s' outside function", node->kind == AST_Yield ? "yield" : "yield from");
    if (node->kind == AST_YieldFrom && unit_is_async_function(unit))
        unit_error(unit, node->span, "'yield from' inside async function");
    emit_or_none(unit, node->span, node->Yield.value);
    if (node->kind == AST_Yield) {
        emit_yield(unit, node->span);
    } else {
        emit(unit, node->span, BC_GET_YIELD_FROM_ITER);
        emit_delegation(unit, node->span, RESUME_AFTER_YIELD_FROM);
    }
}

/* ---- Attributes and items ---- */

SourceSpan span_from_attribute(SourceSpan span, const Node *attribute)
{
    int length = (int)attribute->Attribute.attr->length;

    if (span.line == attribute->span.end_line)
        return span;
    span.line = attribute->span.end_line;
    if (length <= attribute->span.end_column)
        span.column = attribute->span.end_column - length;
    else
        span.column = span.end_column = -1;
    span.end_line = MAX(span.line, span.end_line);
    if (span.line == span.end_line)
        span.end_column = MAX(span.column, span.end_column);
    return span;
}

static void note_static_attribute(Unit *unit, const Node *node)
{
    Vm *vm = unit->vm;
    const Node *owner = node->Attribute.value;
    Unit *class = unit->parent;

    if (owner->kind != AST_Name || owner->Name.id != NAME("self"))
        return;
    while (class && class->host->kind != SCOPE_CLASS)
        class = class->parent;
    if (class)
        numbering_add(vm, &class->static_attributes, to_value(node->Attribute.attr));
}

static void emit_attribute(Unit *unit, const Node *node)
{
    static const int opcodes[] = {BC_LOAD_ATTR, BC_STORE_ATTR, BC_DELETE_ATTR};
    AstContext context = node->Attribute.ctx;
    SourceSpan span = span_from_attribute(node->span, node);

    if (context == AST_Load && emit_super_attribute(unit, node, false))
        return;
    emit_expression(unit, node->Attribute.value);
    if (context == AST_Store) {
        check_assignable(unit, span, node->Attribute.attr, context);
        note_static_attribute(unit, node);
    }
    emit_with(unit, span, opcodes[context], name_number(unit, node->Attribute.attr) << (context == AST_Load));
}

static void emit_slice_bounds(Unit *unit, const Node *slice)
{
    emit_or_none(unit, slice->span, slice->Slice.lower);
    emit_or_none(unit, slice->span, slice->Slice.upper);
}

bool emit_subscript_operands(Unit *unit, const Node *slice)
{
    bool is_simple = slice->kind == AST_Slice && !slice->Slice.step;

    if (is_simple)
        emit_slice_bounds(unit, slice);
    else
        emit_expression(unit, slice);
    return is_simple;
}

static void emit_subscript(Unit *unit, const Node *node)
{
    AstContext context = node->Subscript.ctx;

    if (context == AST_Load)
        lint_subscript(unit, node);
    emit_expression(unit, node->Subscript.value);
    if (context == AST_Del) {
        emit_expression(unit, node->Subscript.slice);
        emit(unit, node->span, BC_DELETE_SUBSCR);
    } else if (emit_subscript_operands(unit, node->Subscript.slice)) {
        emit(unit, node->span, context == AST_Load ? BC_BINARY_SLICE : BC_STORE_SLICE);
    } else {
        emit(unit, node->span, context == AST_Load ? BC_BINARY_SUBSCR : BC_STORE_SUBSCR);
    }
}

static void emit_slice(Unit *unit, const Node *node)
{
    emit_slice_bounds(unit, node);
    if (node->Slice.step)
        emit_expression(unit, node->Slice.step);
    emit_with(unit, node->span, BC_BUILD_SLICE, node->Slice.step ? 3 : 2);
}

static void emit_list_or_tuple(Unit *unit, const Node *node)
{
    const NodeList *items = node->List.elts;
    bool is_assigned = node->List.ctx == AST_Store;

    if (node->List.ctx == AST_Load) {
        emit_sequence(unit, node->span, node->kind, items, 0);
        return;
    }
    if (is_assigned)
        emit_unpack(unit, node->span, items);
    for (size_t i = 0; i < items->len; i++) {
        const Node *item = items->items[i];
        emit_expression(unit, is_assigned && item->kind == AST_Starred ? item->Starred.value : item);
    }
}

void emit_expression(Unit *unit, const Node *node)
{
    stack_check(unit->vm);
    switch (node->kind) {
    case AST_Name:
        emit_name(unit, node->span, node->Name.id, node->Name.ctx);
        break;
    case AST_Constant:
        emit_constant(unit, node->span, node->Constant.value);
        break;
    case AST_Attribute:
        emit_attribute(unit, node);
        break;
    case AST_Call:
        emit_call(unit, node);
        break;
    case AST_Subscript:
        emit_subscript(unit, node);
        break;
    case AST_Slice:
        emit_slice(unit, node);
        break;
    case AST_BinOp:
        emit_expression(unit, node->BinOp.left);
        emit_expression(unit, node->BinOp.right);
        emit_with(unit, node->span, BC_BINARY_OP, binary_operator(node->BinOp.op));
        break;
    case AST_UnaryOp:
        emit_unary(unit, node);
        break;
    case AST_BoolOp:
        emit_boolean(unit, node);
        break;
    case AST_Compare:
        emit_compare(unit, node);
        break;
    case AST_IfExp:
        emit_choice(unit, node);
        break;
    case AST_NamedExpr:
        emit_expression(unit, node->NamedExpr.value);
        emit_with(unit, node->span, BC_COPY, 1);
        emit_expression(unit, node->NamedExpr.target);
        break;
    case AST_List:
    case AST_Tuple:
        emit_list_or_tuple(unit, node);
        break;
    case AST_Set:
        emit_sequence(unit, node->span, AST_Set, node->Set.elts, 0);
        break;
    case AST_Dict:
        emit_dict(unit, node->span, node->Dict.keys, node->Dict.values);
        break;
    case AST_JoinedStr:
        emit_joined_string(unit, node);
        break;
    case AST_FormattedValue:
        emit_formatted_value(unit, node);
        break;
    case AST_Lambda:
        emit_lambda(unit, node);
        break;
    case AST_ListComp:
    case AST_SetComp:
    case AST_DictComp:
    case AST_GeneratorExp:
        emit_comprehension(unit, node);
        break;
    case AST_Await:
        emit_await_expression(unit, node);
        break;
    case AST_Yield:
    case AST_YieldFrom:
        emit_yield_expression(unit, node);
        break;
    case AST_Starred:
        unit_error(unit, node->span,
                   node->Starred.ctx == AST_Store ? "starred assignment target must be in a list or tuple"
                                                  : "can't use starred expression here");
    default:
        UNREACHABLE();
    }
}
