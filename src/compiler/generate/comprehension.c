/* Comprehensions and generator expressions.
 *
 * An inlined comprehension keeps its variables in the frame of its host. Whatever those places held waits on the stack
 * and is put back afterwards, on an exception too. */
#include "compiler/generate/unit.h"

static const NodeList *clauses_of(const Node *node)
{
    return node->kind == AST_DictComp ? node->DictComp.generators : node->ListComp.generators;
}

static SourceSpan element_span(const Node *node)
{
    SourceSpan span = node->ListComp.elt->span;

    if (node->kind == AST_DictComp) {
        span.end_line = node->DictComp.value->span.end_line;
        span.end_column = node->DictComp.value->span.end_column;
    }
    return span;
}

/* The collection lies under `depth` iterators. */
static void emit_element(Unit *unit, const Node *node, size_t depth)
{
    SourceSpan span = element_span(node);

    emit_expression(unit, node->ListComp.elt);
    if (node->kind == AST_GeneratorExp) {
        emit_yield(unit, span);
        emit(unit, span, BC_POP_TOP);
    } else if (node->kind == AST_DictComp) {
        emit_expression(unit, node->DictComp.value);
        emit_with(unit, span, BC_MAP_ADD, depth + 1);
    } else {
        emit_with(unit, span, node->kind == AST_ListComp ? BC_LIST_APPEND : BC_SET_ADD, depth + 1);
    }
}

static void emit_iterator(Unit *unit, const Node *clause)
{
    const Node *iterable = clause->comprehension.iter;

    emit_expression(unit, iterable);
    emit(unit, iterable->span, clause->comprehension.is_async ? BC_GET_AITER : BC_GET_ITER);
}

/* `for y in [f(x)]` is an idiom for an assignment, and needs no loop. */
static const Node *only_item(const Node *clause)
{
    const Node *iterable = clause->comprehension.iter;

    if (clause->comprehension.is_async || (iterable->kind != AST_List && iterable->kind != AST_Tuple))
        return NULL;
    const NodeList *items = iterable->List.elts;
    return items->len == 1 && !has_starred(items) ? items->items[0] : NULL;
}

static void emit_clause(Unit *unit, const Node *node, size_t index, size_t depth);

/* Stores the item on top of the stack and, if it passes the conditions, goes on to the next clause or the element. */
static void emit_clause_body(Unit *unit, const Node *node, size_t index, size_t depth)
{
    const Node *clause = clauses_of(node)->items[index];
    Block *skipped = new_label(unit);

    emit_expression(unit, clause->comprehension.target);
    for (size_t i = 0; i < clause->comprehension.ifs->len; i++)
        emit_branch(unit, clause->comprehension.ifs->items[i], false, skipped);
    if (index + 1 < clauses_of(node)->len)
        emit_clause(unit, node, index + 1, depth);
    else
        emit_element(unit, node, depth);
    place(unit, skipped);
}

/* The first clause's iterator is already on the stack. */
static void emit_clause(Unit *unit, const Node *node, size_t index, size_t depth)
{
    const Node *clause = clauses_of(node)->items[index];

    stack_check(unit->vm);
    if (index && only_item(clause)) {
        emit_expression(unit, only_item(clause));
        emit_clause_body(unit, node, index, depth);
        return;
    }
    if (index)
        emit_iterator(unit, clause);
    bool is_async = clause->comprehension.is_async;
    Block *start = place_loop(unit), *exhausted = is_async ? emit_async_next(unit, node->span) : new_label(unit);
    Nesting nesting = {NESTING_PLAIN};

    if (is_async)
        nesting_push(unit, node->span, &nesting);
    else
        emit_jump(unit, clause->comprehension.iter->span, BC_FOR_ITER, exhausted);
    emit_clause_body(unit, node, index, depth + 1);
    emit_jump(unit, element_span(node), PSEUDO_JUMP, start);
    place(unit, exhausted);
    if (is_async) {
        nesting_pop(unit);
        emit(unit, node->span, BC_END_ASYNC_FOR);
    } else {
        emit(unit, NOWHERE, BC_END_FOR);
        emit(unit, NOWHERE, BC_POP_TOP);
    }
}

static void emit_empty_collection(Unit *unit, const Node *node)
{
    emit(unit, node->span,
         node->kind == AST_ListComp  ? BC_BUILD_LIST
         : node->kind == AST_SetComp ? BC_BUILD_SET
                                     : BC_BUILD_MAP);
}

/* ---- Inlined ---- */

static bool is_own_variable(const Symbol *symbol)
{
    return symbol->binding == BINDING_LOCAL || symbol->binding == BINDING_CELL;
}

/* Gives their number. They end up under the value that was on top, the first of them uppermost. */
static size_t save_variables(Unit *unit, SourceSpan span, const Scope *scope)
{
    size_t count = 0;

    for (size_t i = 0; i < scope->symbols.len; i++) {
        const Symbol *symbol = scope->symbols.items[i];

        if (!is_own_variable(symbol))
            continue;
        if (!scope_is_function(unit->host))
            numbering_add(unit->vm, &unit->graph.hidden_locals, to_value(symbol->name));
        emit_with(unit, span, BC_LOAD_FAST_AND_CLEAR, local_number(unit, symbol->name));
        if (symbol->binding == BINDING_CELL)
            emit_with(unit, span, BC_MAKE_CELL, cell_number(unit, symbol));
        count++;
    }
    if (count)
        emit_with(unit, span, BC_SWAP, count + 1);
    return count;
}

static void restore_variables(Unit *unit, SourceSpan span, const Scope *scope, size_t count)
{
    emit_with(unit, span, BC_SWAP, count + 1);
    for (size_t i = scope->symbols.len; i-- > 0;)
        if (is_own_variable(scope->symbols.items[i]))
            emit_with(unit, span, PSEUDO_RESTORE_FAST, local_number(unit, scope->symbols.items[i]->name));
}

static void emit_inlined(Unit *unit, const Node *node, Scope *scope)
{
    Scope *outer = unit->scope;

    emit_iterator(unit, clauses_of(node)->items[0]);
    size_t saved = save_variables(unit, node->span, scope);
    Block *failed = saved ? emit_protect(unit, node->span, PROTECT_TRY) : NULL, *end = new_label(unit);

    emit_empty_collection(unit, node);
    emit_with(unit, node->span, BC_SWAP, 2);
    unit->scope = scope;
    emit_clause(unit, node, 0, 0);
    unit->scope = outer;
    if (!saved)
        return;
    emit_unprotect(unit, NOWHERE);
    emit_jump(unit, NOWHERE, PSEUDO_JUMP_NO_INTERRUPT, end);
    place(unit, failed);
    emit_with(unit, NOWHERE, BC_SWAP, 2);
    emit(unit, NOWHERE, BC_POP_TOP);
    restore_variables(unit, node->span, scope, saved);
    emit_with(unit, NOWHERE, BC_RERAISE, 0);
    place(unit, end);
    restore_variables(unit, node->span, scope, saved);
}

/* ---- As a function of the first iterator ---- */

static void emit_as_function(Unit *unit, const Node *node, const Scope *scope)
{
    Vm *vm = unit->vm;
    Unit *inner = unit_start(unit, node, str_intern(vm, str_format(vm, "<%U>", scope->name)), node->span.line);
    Nesting nesting;
    Block *guard = scope->is_generator ? guard_generator(inner, &nesting) : NULL;

    inner->argument_count = 1;
    if (!guard)
        emit_empty_collection(inner, node);
    emit_with(inner, node->span, BC_LOAD_FAST, 0);
    emit_clause(inner, node, 0, 0);
    if (guard)
        end_generator_guard(inner, guard);
    else
        emit(inner, node->span, BC_RETURN_VALUE);
    emit_function(unit, node->span, inner, 0);
    emit_iterator(unit, clauses_of(node)->items[0]);
    emit_with(unit, node->span, BC_CALL, 0);
    if (scope->is_coroutine && !scope->is_generator)
        emit_await(unit, node->span, AWAIT_EXPRESSION);
}

void emit_comprehension(Unit *unit, const Node *node)
{
    Scope *scope = scope_for(unit->compilation, node);

    if (scope->is_coroutine && !scope->is_generator && !unit_is_async_function(unit) && !unit->host->is_comprehension &&
        !unit_awaits_at_top_level(unit))
        unit_error(unit, node->span, "asynchronous comprehension outside of an asynchronous function");
    if (scope_is_inlined(scope))
        emit_inlined(unit, node, scope);
    else
        emit_as_function(unit, node, scope);
}
