/* Loops, try and with, and the statements that leave them early.
 *
 * Exceptions aside, nothing at run time remembers that a block is open: a return, break or continue is compiled into
 * the clean-up of each block that it leaves, with a copy of each finally clause. */
#include "compiler/generate/unit.h"

enum { MAX_NESTING = 21 };

void nesting_push(Unit *unit, SourceSpan span, Nesting *nesting)
{
    nesting->outer = unit->nesting;
    nesting->depth = unit->nesting ? unit->nesting->depth + 1 : 1;
    if (nesting->depth > MAX_NESTING)
        unit_error(unit, span, "too many statically nested blocks");
    unit->nesting = nesting;
}

void nesting_pop(Unit *unit)
{
    unit->nesting = unit->nesting->outer;
}

static void emit_nested(Unit *unit, SourceSpan span, Nesting *nesting, const NodeList *body)
{
    nesting_push(unit, span, nesting);
    emit_statements(unit, body);
    nesting_pop(unit);
}

static void require_async(Unit *unit, const Node *node, const char *keyword)
{
    if (!unit_is_async_function(unit) && !unit_awaits_at_top_level(unit))
        unit_error(unit, node->span, "'async %s' outside async function", keyword);
}

/* ---- Loops ---- */

/* The test is repeated at the foot, so that an iteration takes one jump. */
void emit_while(Unit *unit, const Node *node)
{
    Block *start = place_loop(unit), *failed = new_label(unit), *end = new_label(unit);

    emit_branch(unit, node->While.test, false, failed);
    Block *body = place_loop(unit);
    emit_nested(unit, node->span, &(Nesting){NESTING_WHILE, node, start, end}, node->While.body);
    emit_branch(unit, node->While.test, true, body);
    place(unit, failed);
    emit_statements(unit, node->While.orelse);
    place(unit, end);
}

static void emit_for_body(Unit *unit, const Node *node, Block *start, Block *end)
{
    emit_expression(unit, node->For.target);
    emit_nested(unit, node->span, &(Nesting){NESTING_FOR, node, start, end}, node->For.body);
    emit_jump(unit, NOWHERE, PSEUDO_JUMP, start);
}

void emit_for(Unit *unit, const Node *node)
{
    Block *exhausted = new_label(unit), *end = new_label(unit);

    emit_expression(unit, node->For.iter);
    emit(unit, node->For.iter->span, BC_GET_ITER);
    Block *start = place_loop(unit);
    emit_jump(unit, node->For.iter->span, BC_FOR_ITER, exhausted);
    emit(unit, node->For.target->span, BC_NOP);
    emit_for_body(unit, node, start, end);
    place(unit, exhausted);
    emit(unit, NOWHERE, BC_END_FOR);
    emit(unit, NOWHERE, BC_POP_TOP);
    emit_statements(unit, node->For.orelse);
    place(unit, end);
}

Block *emit_async_next(Unit *unit, SourceSpan span)
{
    Block *exhausted = emit_protect(unit, span, PROTECT_TRY);

    emit(unit, span, BC_GET_ANEXT);
    emit_delegation(unit, span, RESUME_AFTER_AWAIT);
    emit_unprotect(unit, span);
    return exhausted;
}

void emit_async_for(Unit *unit, const Node *node)
{
    require_async(unit, node, "for");
    emit_expression(unit, node->For.iter);
    emit(unit, node->For.iter->span, BC_GET_AITER);
    Block *start = place_loop(unit), *exhausted = emit_async_next(unit, node->span), *end = new_label(unit);

    emit_for_body(unit, node, start, end);
    place(unit, exhausted);
    emit(unit, node->For.iter->span, BC_END_ASYNC_FOR);
    emit_statements(unit, node->For.orelse);
    place(unit, end);
}

/* ---- Leaving blocks ---- */

static void emit_unbind(Unit *unit, SourceSpan span, Str *name)
{
    if (!name)
        return;
    emit_constant(unit, span, NONE);
    emit_name(unit, span, name, AST_Store);
    emit_name(unit, span, name, AST_Del);
}

static void emit_normal_exit_call(Unit *unit, SourceSpan span, bool is_async)
{
    for (int i = 0; i < 3; i++)
        emit_constant(unit, span, NONE);
    emit_with(unit, span, BC_CALL, 2);
    if (is_async)
        emit_await(unit, span, AWAIT_EXIT);
    emit(unit, span, BC_POP_TOP);
}

/* A return, break or continue on its way out. */
typedef struct Departure {
    SourceSpan span;
    bool has_value; /* on top of the stack, where it must stay */
} Departure;

/* Brings up what is under the departure's value. */
static void emit_uncover(Unit *unit, const Departure *departure)
{
    if (departure->has_value)
        emit_with(unit, departure->span, BC_SWAP, 2);
}

static void emit_drop(Unit *unit, const Departure *departure)
{
    emit_uncover(unit, departure);
    emit(unit, departure->span, BC_POP_TOP);
}

static void leave_handler(Unit *unit, const Departure *departure)
{
    emit_uncover(unit, departure);
    emit_unprotect(unit, departure->span);
    emit(unit, departure->span, BC_POP_EXCEPT);
}

/* unit->nesting is already the block around this one. */
static void leave_block(Unit *unit, Departure *departure, const Nesting *block)
{
    switch (block->kind) {
    case NESTING_PLAIN:
    case NESTING_WHILE:
        break;
    case NESTING_FOR:
    case NESTING_RETURN_VALUE:
        emit_drop(unit, departure);
        break;
    case NESTING_TRY:
        emit_unprotect(unit, departure->span);
        break;
    case NESTING_TRY_FINALLY:
        emit_unprotect(unit, departure->span);
        emit_nested(unit, departure->span, &(Nesting){departure->has_value ? NESTING_RETURN_VALUE : NESTING_PLAIN},
                    block->node->Try.finalbody);
        departure->span = NOWHERE;
        break;
    case NESTING_FINALLY:
        emit_drop(unit, departure);
        leave_handler(unit, departure);
        break;
    case NESTING_WITH:
    case NESTING_ASYNC_WITH:
        departure->span = block->node->span;
        emit_unprotect(unit, departure->span);
        emit_uncover(unit, departure);
        emit_normal_exit_call(unit, departure->span, block->kind == NESTING_ASYNC_WITH);
        departure->span = NOWHERE;
        break;
    case NESTING_EXCEPT:
        if (block->node->ExceptHandler.name)
            emit_unprotect(unit, departure->span);
        leave_handler(unit, departure);
        emit_unbind(unit, departure->span, block->node->ExceptHandler.name);
        break;
    case NESTING_EXCEPT_STAR:
        unit_error(unit, departure->span, "'break', 'continue' and 'return' cannot appear in an except* block");
    }
}

/* Leaves every block, or those inside the innermost loop, which it then gives. */
static const Nesting *leave_blocks(Unit *unit, Departure *departure, bool stops_at_loop)
{
    Nesting *innermost = unit->nesting, *block = innermost;

    for (; block && !(stops_at_loop && block->exit); block = block->outer) {
        unit->nesting = block->outer;
        leave_block(unit, departure, block);
    }
    unit->nesting = innermost;
    return block;
}

void emit_return(Unit *unit, const Node *node)
{
    const Node *value = node->Return.value;
    Departure departure = {node->span, value && value->kind != AST_Constant};
    bool is_on_one_line = value && value->span.line == node->span.line;

    if (!scope_is_function(unit->host))
        unit_error(unit, node->span, "'return' outside function");
    if (value && unit->host->is_coroutine && unit->host->is_generator)
        unit_error(unit, node->span, "'return' with value in async generator");
    if (departure.has_value)
        emit_expression(unit, value);
    else if (is_on_one_line)
        departure.span = value->span;
    if (!departure.has_value || !is_on_one_line)
        emit(unit, departure.span, BC_NOP);
    leave_blocks(unit, &departure, false);
    if (!departure.has_value)
        emit_constant(unit, departure.span, value ? value->Constant.value : NONE);
    emit(unit, departure.span, BC_RETURN_VALUE);
}

void emit_loop_exit(Unit *unit, const Node *node)
{
    Departure departure = {node->span};
    bool is_break = node->kind == AST_Break;

    emit(unit, node->span, BC_NOP);
    const Nesting *loop = leave_blocks(unit, &departure, true);
    if (!loop)
        unit_error(unit, node->span, is_break ? "'break' outside loop" : "'continue' not properly in loop");
    if (is_break)
        leave_block(unit, &departure, loop);
    emit_jump(unit, departure.span, PSEUDO_JUMP, is_break ? loop->exit : loop->next_iteration);
}

/* ---- try ---- */

/* Starts a handler, whose exception becomes the one being handled. Gives the label for emit_handler_failure. */
static Block *start_handler(Unit *unit, SourceSpan span, Block *handler)
{
    place(unit, handler);
    Block *failure = emit_protect(unit, span, PROTECT_CLEANUP);
    emit(unit, span, BC_PUSH_EXC_INFO);
    return failure;
}

/* When a handler raises, the exception that was being handled before it comes back. */
static void emit_handler_failure(Unit *unit, Block *failure)
{
    place(unit, failure);
    emit_with(unit, NOWHERE, BC_COPY, 3);
    emit(unit, NOWHERE, BC_POP_EXCEPT);
    emit_with(unit, NOWHERE, BC_RERAISE, 1);
}

static void end_handler(Unit *unit)
{
    emit_unprotect(unit, NOWHERE);
    emit(unit, NOWHERE, BC_POP_EXCEPT);
}

static void jump_onward(Unit *unit, Block *target)
{
    emit_jump(unit, NOWHERE, PSEUDO_JUMP_NO_INTERRUPT, target);
}

static void bind_exception(Unit *unit, const Node *clause)
{
    if (clause->ExceptHandler.name)
        emit_name(unit, clause->span, clause->ExceptHandler.name, AST_Store);
    else
        emit(unit, clause->span, BC_POP_TOP);
}

static void emit_except_clause(Unit *unit, const Node *clause, Block *end)
{
    Str *name = clause->ExceptHandler.name;
    Block *unmatched = new_label(unit);

    if (clause->ExceptHandler.type) {
        emit_expression(unit, clause->ExceptHandler.type);
        emit(unit, clause->span, BC_CHECK_EXC_MATCH);
        emit_jump(unit, clause->span, BC_POP_JUMP_IF_FALSE, unmatched);
    }
    bind_exception(unit, clause);
    Block *raised = name ? emit_protect(unit, clause->span, PROTECT_CLEANUP) : NULL;
    emit_nested(unit, clause->span, &(Nesting){NESTING_EXCEPT, clause}, clause->ExceptHandler.body);
    if (name)
        emit_unprotect(unit, NOWHERE);
    end_handler(unit);
    emit_unbind(unit, NOWHERE, name);
    jump_onward(unit, end);
    if (name) {
        place(unit, raised);
        emit_unbind(unit, NOWHERE, name);
        emit_with(unit, NOWHERE, BC_RERAISE, 1);
    }
    place(unit, unmatched);
}

/* Gives the label of the handler. */
static Block *emit_try_body(Unit *unit, const Node *node)
{
    Block *handler = emit_protect(unit, node->span, PROTECT_TRY);

    emit_nested(unit, node->span, &(Nesting){NESTING_TRY}, node->Try.body);
    emit_unprotect(unit, NOWHERE);
    return handler;
}

static void emit_try_except(Unit *unit, const Node *node)
{
    const NodeList *clauses = node->Try.handlers;
    Block *handler = emit_try_body(unit, node), *end = new_label(unit);
    Nesting nesting = {NESTING_PLAIN};

    emit_statements(unit, node->Try.orelse);
    jump_onward(unit, end);
    Block *failure = start_handler(unit, NOWHERE, handler);
    nesting_push(unit, node->span, &nesting);
    for (size_t i = 0; i < clauses->len; i++) {
        if (!clauses->items[i]->ExceptHandler.type && i + 1 < clauses->len)
            unit_error(unit, clauses->items[i]->span, "default 'except:' must be last");
        emit_except_clause(unit, clauses->items[i], end);
    }
    nesting_pop(unit);
    emit_with(unit, NOWHERE, BC_RERAISE, 0);
    emit_handler_failure(unit, failure);
    place(unit, end);
}

/* The stack holds the exception that was caught, a list of what the clauses raised, and the part still unhandled. */
static void emit_except_star_clause(Unit *unit, const Node *clause)
{
    Str *name = clause->ExceptHandler.name;
    Block *unmatched = new_label(unit), *end = new_label(unit);

    if (!clause->ExceptHandler.type)
        unit_error(unit, clause->span, "expected one or more exception types");
    emit_expression(unit, clause->ExceptHandler.type);
    emit(unit, clause->span, BC_CHECK_EG_MATCH);
    emit_with(unit, clause->span, BC_COPY, 1);
    emit_jump(unit, clause->span, BC_POP_JUMP_IF_NONE, unmatched);
    bind_exception(unit, clause);
    Block *raised = emit_protect(unit, clause->span, PROTECT_CLEANUP);
    emit_nested(unit, clause->span, &(Nesting){NESTING_EXCEPT_STAR}, clause->ExceptHandler.body);
    emit_unprotect(unit, NOWHERE);
    emit_unbind(unit, NOWHERE, name);
    jump_onward(unit, end);

    place(unit, raised);
    emit_unbind(unit, NOWHERE, name);
    emit_with(unit, NOWHERE, BC_LIST_APPEND, 3);
    emit(unit, NOWHERE, BC_POP_TOP);
    jump_onward(unit, end);

    place(unit, unmatched);
    emit(unit, clause->span, BC_POP_TOP);
    place(unit, end);
}

/* Raises whatever the except* clauses raised or left unhandled; if there is nothing, goes to `end`. */
static void emit_except_star_ending(Unit *unit, Block *end)
{
    Block *reraise = new_label(unit);

    emit_with(unit, NOWHERE, BC_LIST_APPEND, 1);
    emit_with(unit, NOWHERE, BC_CALL_INTRINSIC_2, INTRINSIC_PREP_RERAISE_STAR);
    emit_with(unit, NOWHERE, BC_COPY, 1);
    emit_jump(unit, NOWHERE, BC_POP_JUMP_IF_NOT_NONE, reraise);
    emit(unit, NOWHERE, BC_POP_TOP);
    end_handler(unit);
    jump_onward(unit, end);

    place(unit, reraise);
    emit_unprotect(unit, NOWHERE);
    emit_with(unit, NOWHERE, BC_SWAP, 2);
    emit(unit, NOWHERE, BC_POP_EXCEPT);
    emit_with(unit, NOWHERE, BC_RERAISE, 0);
}

static void emit_try_except_star(Unit *unit, const Node *node)
{
    const NodeList *clauses = node->Try.handlers;
    Block *handler = emit_try_body(unit, node), *otherwise = new_label(unit), *end = new_label(unit);
    Nesting nesting = {NESTING_PLAIN};

    jump_onward(unit, otherwise);
    Block *failure = start_handler(unit, NOWHERE, handler);
    emit_with(unit, clauses->items[0]->span, BC_BUILD_LIST, 0);
    emit_with(unit, clauses->items[0]->span, BC_COPY, 2);
    nesting_push(unit, node->span, &nesting);
    for (size_t i = 0; i < clauses->len; i++)
        emit_except_star_clause(unit, clauses->items[i]);
    nesting_pop(unit);
    emit_except_star_ending(unit, end);
    emit_handler_failure(unit, failure);
    place(unit, otherwise);
    emit_statements(unit, node->Try.orelse);
    place(unit, end);
}

static void emit_try_without_finally(Unit *unit, const Node *node)
{
    if (!node->Try.handlers->len)
        emit_statements(unit, node->Try.body);
    else if (node->kind == AST_TryStar)
        emit_try_except_star(unit, node);
    else
        emit_try_except(unit, node);
}

void emit_try(Unit *unit, const Node *node)
{
    if (!node->Try.finalbody->len) {
        emit_try_without_finally(unit, node);
        return;
    }
    Block *handler = emit_protect(unit, node->span, PROTECT_TRY), *end = new_label(unit);
    Nesting nesting = {NESTING_TRY_FINALLY, node};

    nesting_push(unit, node->span, &nesting);
    emit_try_without_finally(unit, node);
    nesting_pop(unit);
    emit_unprotect(unit, NOWHERE);
    emit_statements(unit, node->Try.finalbody);
    jump_onward(unit, end);

    Block *failure = start_handler(unit, NOWHERE, handler);
    emit_nested(unit, node->span, &(Nesting){NESTING_FINALLY}, node->Try.finalbody);
    emit_with(unit, NOWHERE, BC_RERAISE, 0);
    emit_handler_failure(unit, failure);
    place(unit, end);
}

/* ---- with ---- */

static void emit_exceptional_exit(Unit *unit, SourceSpan span, bool is_async, Block *handler, Block *end)
{
    Block *failure = start_handler(unit, span, handler), *suppressed = new_label(unit);

    emit(unit, span, BC_WITH_EXCEPT_START);
    if (is_async)
        emit_await(unit, span, AWAIT_EXIT);
    emit(unit, NOWHERE, BC_TO_BOOL);
    emit_jump(unit, NOWHERE, BC_POP_JUMP_IF_TRUE, suppressed);
    emit_with(unit, NOWHERE, BC_RERAISE, 2);

    place(unit, suppressed);
    emit(unit, NOWHERE, BC_POP_TOP);
    end_handler(unit);
    emit(unit, NOWHERE, BC_POP_TOP);
    emit(unit, NOWHERE, BC_POP_TOP);
    emit_jump(unit, NOWHERE, PSEUDO_JUMP, end);
    emit_handler_failure(unit, failure);
}

static void emit_with_item(Unit *unit, const Node *node, size_t index)
{
    const Node *item = node->With.items->items[index], *manager = item->withitem.context_expr;
    bool is_async = node->kind == AST_AsyncWith;
    Nesting nesting = {is_async ? NESTING_ASYNC_WITH : NESTING_WITH, manager};
    SourceSpan span = manager->span;

    emit_expression(unit, manager);
    emit(unit, span, is_async ? BC_BEFORE_ASYNC_WITH : BC_BEFORE_WITH);
    if (is_async)
        emit_await(unit, span, AWAIT_ENTER);
    Block *handler = emit_protect(unit, span, PROTECT_WITH), *end = new_label(unit);

    nesting_push(unit, span, &nesting);
    if (item->withitem.optional_vars)
        emit_expression(unit, item->withitem.optional_vars);
    else
        emit(unit, span, BC_POP_TOP);
    if (index + 1 < node->With.items->len)
        emit_with_item(unit, node, index + 1);
    else
        emit_statements(unit, node->With.body);
    nesting_pop(unit);
    emit_unprotect(unit, is_async ? span : NOWHERE);
    emit_normal_exit_call(unit, span, is_async);
    emit_jump(unit, span, PSEUDO_JUMP, end);
    emit_exceptional_exit(unit, span, is_async, handler, end);
    place(unit, end);
}

void emit_with_statement(Unit *unit, const Node *node)
{
    if (node->kind == AST_AsyncWith)
        require_async(unit, node, "with");
    emit_with_item(unit, node, 0);
}
