/* The simple statements, `if`, and the dispatch to all the others. */
#include "compiler/generate/unit.h"

void emit_statements(Unit *unit, const NodeList *nodes)
{
    for (size_t i = 0; i < nodes->len; i++)
        emit_statement(unit, nodes->items[i]);
}

static void emit_expression_statement(Unit *unit, const Node *node)
{
    bool is_echoed = unit->host->node->kind == AST_Interactive;

    if (!is_echoed && node->Expr.value->kind == AST_Constant) {
        emit(unit, node->span, BC_NOP);
        return;
    }
    emit_expression(unit, node->Expr.value);
    if (is_echoed)
        emit_with(unit, node->span, BC_CALL_INTRINSIC_1, INTRINSIC_PRINT);
    emit(unit, NOWHERE, BC_POP_TOP);
}

static void emit_if(Unit *unit, const Node *node)
{
    Block *otherwise = new_label(unit), *end = new_label(unit);

    emit_branch(unit, node->If.test, false, otherwise);
    emit_statements(unit, node->If.body);
    if (node->If.orelse->len)
        emit_jump(unit, NOWHERE, PSEUDO_JUMP_NO_INTERRUPT, end);
    place(unit, otherwise);
    emit_statements(unit, node->If.orelse);
    place(unit, end);
}

/* ---- Assignments ---- */

static void emit_assignment(Unit *unit, const Node *node)
{
    const NodeList *targets = node->Assign.targets;

    emit_expression(unit, node->Assign.value);
    for (size_t i = 0; i < targets->len; i++) {
        if (i + 1 < targets->len)
            emit_with(unit, node->span, BC_COPY, 1);
        emit_expression(unit, targets->items[i]);
    }
}

/* Reads the target, and leaves under its value the operands that storing to it will need. Gives their number. */
static size_t emit_read_for_update(Unit *unit, const Node *target)
{
    if (target->kind == AST_Name) {
        emit_name(unit, target->span, target->Name.id, AST_Load);
        return 0;
    }
    if (target->kind == AST_Attribute) {
        emit_expression(unit, target->Attribute.value);
        emit_with(unit, target->span, BC_COPY, 1);
        emit_with(unit, span_from_attribute(target->span, target), BC_LOAD_ATTR,
                  name_number(unit, target->Attribute.attr) << 1);
        return 1;
    }
    if (target->kind != AST_Subscript)
        raise_error(unit->vm, EXC_SystemError, "invalid node type (%s) for augmented assignment",
                    node_info[target->kind].name);
    emit_expression(unit, target->Subscript.value);
    size_t count = emit_subscript_operands(unit, target->Subscript.slice) ? 3 : 2;
    for (size_t i = 0; i < count; i++)
        emit_with(unit, target->span, BC_COPY, count);
    emit(unit, target->span, count == 3 ? BC_BINARY_SLICE : BC_BINARY_SUBSCR);
    return count;
}

static void emit_augmented_assignment(Unit *unit, const Node *node)
{
    enum { FIRST_IN_PLACE = BINARY_XOR + 1 };
    const Node *target = node->AugAssign.target;
    SourceSpan span = target->kind == AST_Attribute ? span_from_attribute(target->span, target) : target->span;
    size_t operands = emit_read_for_update(unit, target);

    emit_expression(unit, node->AugAssign.value);
    emit_with(unit, node->span, BC_BINARY_OP, FIRST_IN_PLACE + binary_operator(node->AugAssign.op));
    for (size_t depth = operands + 1; depth > 1; depth--)
        emit_with(unit, span, BC_SWAP, depth);
    if (target->kind == AST_Name)
        emit_expression(unit, target);
    else if (target->kind == AST_Attribute)
        emit_with(unit, span, BC_STORE_ATTR, name_number(unit, target->Attribute.attr));
    else
        emit(unit, span, operands == 3 ? BC_STORE_SLICE : BC_STORE_SUBSCR);
}

static void emit_for_effect(Unit *unit, const Node *node)
{
    if (!node)
        return;
    emit_expression(unit, node);
    emit(unit, node->span, BC_POP_TOP);
}

static void emit_subscript_for_effect(Unit *unit, const Node *node)
{
    if (node->kind == AST_Slice) {
        emit_for_effect(unit, node->Slice.lower);
        emit_for_effect(unit, node->Slice.upper);
        emit_for_effect(unit, node->Slice.step);
    } else if (node->kind == AST_Tuple) {
        for (size_t i = 0; i < node->Tuple.elts->len; i++)
            emit_subscript_for_effect(unit, node->Tuple.elts->items[i]);
    } else {
        emit_for_effect(unit, node);
    }
}

static void emit_annotated_assignment(Unit *unit, const Node *node)
{
    Vm *vm = unit->vm;
    const Node *target = node->AnnAssign.target;

    if (node->AnnAssign.value) {
        emit_expression(unit, node->AnnAssign.value);
        emit_expression(unit, target);
    } else if (target->kind == AST_Name) {
        check_assignable(unit, node->span, target->Name.id, AST_Store);
    } else if (target->kind == AST_Attribute) {
        check_assignable(unit, node->span, target->Attribute.attr, AST_Store);
        emit_for_effect(unit, target->Attribute.value);
    } else if (target->kind == AST_Subscript) {
        emit_for_effect(unit, target->Subscript.value);
        emit_subscript_for_effect(unit, target->Subscript.slice);
    }
    if (scope_is_function(unit->host))
        return;
    if (node->AnnAssign.simple && target->kind == AST_Name) {
        emit_annotation(unit, node->span, node->AnnAssign.annotation);
        emit_with(unit, node->span, BC_LOAD_NAME, name_number(unit, NAME("__annotations__")));
        emit_constant(unit, node->span, to_value(scope_mangle(vm, unit->scope, target->Name.id)));
        emit(unit, node->span, BC_STORE_SUBSCR);
    } else if (!(unit->compilation->flags & CODE_FUTURE_ANNOTATIONS)) {
        emit_for_effect(unit, node->AnnAssign.annotation);
    }
}

/* ---- Imports ---- */

/* Gives the part of a dotted name that starts at *offset, and moves past it and its dot. */
static Str *next_component(Vm *vm, const Str *name, size_t *offset)
{
    const char *start = name->data + *offset, *dot = memchr(start, '.', name->size - *offset);
    size_t size = dot ? (size_t)(dot - start) : name->size - *offset;

    *offset += size + 1;
    return str_intern_utf8(vm, start, size);
}

static void emit_import(Unit *unit, SourceSpan span, const Node *alias)
{
    Str *name = alias->alias.name;
    size_t offset = 0;
    Str *package = next_component(unit->vm, name, &offset);
    bool descends = alias->alias.asname && offset <= name->size;

    emit_constant(unit, span, small_int(0));
    emit_constant(unit, span, NONE);
    emit_with(unit, span, BC_IMPORT_NAME, name_number(unit, name));
    while (descends && offset <= name->size) {
        emit_with(unit, span, BC_IMPORT_FROM, name_number(unit, next_component(unit->vm, name, &offset)));
        if (offset <= name->size) {
            emit_with(unit, span, BC_SWAP, 2);
            emit(unit, span, BC_POP_TOP);
        }
    }
    emit_name(unit, span, alias->alias.asname ? alias->alias.asname : package, AST_Store);
    if (descends)
        emit(unit, span, BC_POP_TOP);
}

static void emit_import_from(Unit *unit, const Node *node)
{
    Vm *vm = unit->vm;
    const NodeList *aliases = node->ImportFrom.names;
    SourceSpan span = node->span, limit = unit->compilation->last_future;
    Tuple *names = tuple_new(vm, aliases->len);

    if (is_future_import(node) &&
        (span.line > limit.end_line || (span.line == limit.end_line && span.column > limit.end_column)))
        unit_error(unit, span, "from __future__ imports must occur at the beginning of the file");
    for (size_t i = 0; i < aliases->len; i++)
        tuple_set(vm, names, i, to_value(aliases->items[i]->alias.name));
    emit_constant(unit, span, small_int(node->ImportFrom.level));
    emit_constant(unit, span, to_value(names));
    emit_with(unit, span, BC_IMPORT_NAME,
              name_number(unit, node->ImportFrom.module ? node->ImportFrom.module : NAME("")));
    for (size_t i = 0; i < aliases->len; i++) {
        const Node *alias = aliases->items[i];

        if (str_equals_text(alias->alias.name, "*")) {
            emit_with(unit, span, BC_CALL_INTRINSIC_1, INTRINSIC_IMPORT_STAR);
            break;
        }
        emit_with(unit, span, BC_IMPORT_FROM, name_number(unit, alias->alias.name));
        emit_name(unit, span, alias->alias.asname ? alias->alias.asname : alias->alias.name, AST_Store);
    }
    emit(unit, span, BC_POP_TOP);
}

/* ---- Raising ---- */

static void emit_raise(Unit *unit, const Node *node)
{
    size_t count = node->Raise.exc ? node->Raise.cause ? 2 : 1 : 0;

    if (count > 0)
        emit_expression(unit, node->Raise.exc);
    if (count > 1)
        emit_expression(unit, node->Raise.cause);
    emit_with(unit, node->span, BC_RAISE_VARARGS, count);
}

static void emit_assertion(Unit *unit, const Node *node)
{
    Block *holds = new_label(unit);

    lint_assertion(unit, node);
    if (unit->compilation->optimize)
        return;
    emit_branch(unit, node->Assert.test, true, holds);
    emit(unit, node->span, BC_LOAD_ASSERTION_ERROR);
    if (node->Assert.msg) {
        emit_expression(unit, node->Assert.msg);
        emit_with(unit, node->span, BC_CALL, 0);
    }
    emit_with(unit, node->Assert.test->span, BC_RAISE_VARARGS, 1);
    place(unit, holds);
}

void emit_statement(Unit *unit, const Node *node)
{
    stack_check(unit->vm);
    switch (node->kind) {
    case AST_Expr:
        emit_expression_statement(unit, node);
        break;
    case AST_Assign:
        emit_assignment(unit, node);
        break;
    case AST_AugAssign:
        emit_augmented_assignment(unit, node);
        break;
    case AST_AnnAssign:
        emit_annotated_assignment(unit, node);
        break;
    case AST_Delete:
        emit_expressions(unit, node->Delete.targets);
        break;
    case AST_If:
        emit_if(unit, node);
        break;
    case AST_While:
        emit_while(unit, node);
        break;
    case AST_For:
        emit_for(unit, node);
        break;
    case AST_AsyncFor:
        emit_async_for(unit, node);
        break;
    case AST_Return:
        emit_return(unit, node);
        break;
    case AST_Break:
    case AST_Continue:
        emit_loop_exit(unit, node);
        break;
    case AST_Try:
    case AST_TryStar:
        emit_try(unit, node);
        break;
    case AST_With:
    case AST_AsyncWith:
        emit_with_statement(unit, node);
        break;
    case AST_Match:
        emit_match(unit, node);
        break;
    case AST_Raise:
        emit_raise(unit, node);
        break;
    case AST_Assert:
        emit_assertion(unit, node);
        break;
    case AST_FunctionDef:
    case AST_AsyncFunctionDef:
        emit_function_definition(unit, node);
        break;
    case AST_ClassDef:
        emit_class_definition(unit, node);
        break;
    case AST_TypeAlias:
        emit_type_alias(unit, node);
        break;
    case AST_Import:
        for (size_t i = 0; i < node->Import.names->len; i++)
            emit_import(unit, node->span, node->Import.names->items[i]);
        break;
    case AST_ImportFrom:
        emit_import_from(unit, node);
        break;
    case AST_Pass:
        emit(unit, node->span, BC_NOP);
        break;
    case AST_Global:
    case AST_Nonlocal:
        break;
    default:
        UNREACHABLE();
    }
}
