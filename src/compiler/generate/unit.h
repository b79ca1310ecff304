/* The code generator. A Unit is one code object in the making; the files of this folder each emit one family of syntax
 * into it. The instruction sequences are those of CPython 3.13, which is what the lowering is tuned for. */
#pragma once

#include "compiler/flow/graph.h"
#include "compiler/symbols.h"
#include "object/object.h"

/* A display or call with more operands than this is built piece by piece, to keep the stack shallow. */
enum { MAX_OPERANDS = 30 };

/* SET_FUNCTION_ATTRIBUTE's argument. */
enum { HAS_DEFAULTS = 1, HAS_KEYWORD_DEFAULTS = 2, HAS_ANNOTATIONS = 4, HAS_CLOSURE = 8 };

/* GET_AWAITABLE's argument. */
enum { AWAIT_EXPRESSION, AWAIT_ENTER, AWAIT_EXIT };

/* Something that a return, break or continue must undo on its way out. */
typedef enum NestingKind {
    NESTING_PLAIN, /* nothing to undo; it only counts towards the limit */
    NESTING_WHILE,
    NESTING_FOR,
    NESTING_TRY,
    NESTING_TRY_FINALLY,
    NESTING_FINALLY, /* the copy of a finally block that an exception runs */
    NESTING_WITH,
    NESTING_ASYNC_WITH,
    NESTING_EXCEPT,
    NESTING_EXCEPT_STAR,
    NESTING_RETURN_VALUE, /* it waits on the stack while a finally block runs */
} NestingKind;

typedef struct Nesting {
    NestingKind kind;
    const Node *node;
    Block *next_iteration, *exit; /* of a loop */
    struct Nesting *outer;
    int depth;
} Nesting;

typedef struct Unit {
    FlowGraph graph;
    Vm *vm;
    Compilation *compilation;
    struct Unit *parent;
    Scope *host;
    Scope *scope; /* the host, or a comprehension inlined in it */
    Nesting *nesting;
    Str *name, *qualified_name;
    int first_line;
    int argument_count, positional_only_count, keyword_only_count, flags;
    Numbering static_attributes; /* for a class: the names that its methods assign on self */
} Unit;

#define unit_error(unit, span, ...) compile_error((unit)->compilation, span, __VA_ARGS__)
#define unit_warning(unit, span, ...) syntax_warning((unit)->vm, (unit)->compilation->source, span, __VA_ARGS__)

/* ---- Emitting ---- */

static inline void emit_with(Unit *unit, SourceSpan span, int opcode, size_t argument)
{
    graph_emit(&unit->graph, span, opcode, (int)argument);
}

static inline void emit(Unit *unit, SourceSpan span, int opcode)
{
    emit_with(unit, span, opcode, 0);
}

static inline void emit_constant(Unit *unit, SourceSpan span, Value value)
{
    graph_emit(&unit->graph, span, BC_LOAD_CONST, graph_constant(&unit->graph, value));
}

static inline void emit_jump(Unit *unit, SourceSpan span, int opcode, Block *target)
{
    graph_jump(&unit->graph, span, opcode, target);
}

static inline Block *new_label(Unit *unit)
{
    return graph_label(&unit->graph);
}

static inline void place(Unit *unit, Block *label)
{
    graph_place(&unit->graph, label);
}

/* A new label here, for jumps back to it. */
static inline Block *place_loop(Unit *unit)
{
    Block *label = new_label(unit);

    graph_place_loop(&unit->graph, label);
    return label;
}

/* Gives the label of the handler. */
static inline Block *emit_protect(Unit *unit, SourceSpan span, Protection protection)
{
    Block *handler = new_label(unit);

    graph_protect(&unit->graph, span, protection, handler);
    return handler;
}

static inline void emit_unprotect(Unit *unit, SourceSpan span)
{
    graph_unprotect(&unit->graph, span);
}

/* ---- unit.c ---- */

/* `key` is the scope's. */
Unit *unit_start(Unit *parent, const void *key, Str *name, int first_line);

/* Returns None if the end can be reached, and assembles. */
Code *unit_finish(Unit *unit);

/* Finishes `inner` and makes a function of it. `attributes` says which other parts of it are on the stack. */
void emit_function(Unit *unit, SourceSpan span, Unit *inner, int attributes);

/* The statements of a module or class. */
void emit_namespace_body(Unit *unit, SourceSpan span, const NodeList *body);

/* The docstring as it is stored, or NONE. */
Value unit_docstring(Unit *unit, const NodeList *body);

/* What the unit's code may do. */
bool unit_is_async_function(const Unit *unit);
bool unit_awaits_at_top_level(const Unit *unit);

/* ---- name.c ---- */

/* The place of a name in co_names, once mangled, and of a mangled name among the plain variables or the cells. */
size_t name_number(Unit *unit, Str *name);
size_t local_number(Unit *unit, Str *name);
size_t cell_number(Unit *unit, const Symbol *variable);

void emit_name(Unit *unit, SourceSpan span, Str *name, AstContext context);
void check_assignable(Unit *unit, SourceSpan span, const Str *name, AstContext context);

/* ---- expression.c ---- */

/* Pushes the value; or, for a target, stores or deletes. */
void emit_expression(Unit *unit, const Node *node);
void emit_expressions(Unit *unit, const NodeList *nodes);

/* Jumps if the truth of `test` is `when`. */
void emit_branch(Unit *unit, const Node *test, bool when, Block *target);

void emit_comparison(Unit *unit, SourceSpan span, AstComparison op);
void emit_yield(Unit *unit, SourceSpan span);

/* Drives the iterator on top of the stack to its end, and leaves its result. */
void emit_delegation(Unit *unit, SourceSpan span, int resume_kind);
void emit_await(Unit *unit, SourceSpan span, int reason);

/* Pushes the subscript of an item, or the two bounds of a simple slice. Gives true for the second. */
bool emit_subscript_operands(Unit *unit, const Node *slice);

/* `span`, but starting at the attribute's name if that is on a later line. */
SourceSpan span_from_attribute(SourceSpan span, const Node *attribute);

/* ---- display.c ---- */

/* `kind` is AST_List, AST_Tuple or AST_Set. The first `pushed` items are already on the stack. */
void emit_sequence(Unit *unit, SourceSpan span, NodeKind kind, const NodeList *items, size_t pushed);
void emit_dict(Unit *unit, SourceSpan span, const NodeList *keys, const NodeList *values);
void emit_keyword_dict(Unit *unit, SourceSpan span, const NodeList *keywords);

/* UNPACK_SEQUENCE or UNPACK_EX, for targets or patterns. */
void emit_unpack(Unit *unit, SourceSpan span, const NodeList *targets);

void emit_joined_string(Unit *unit, const Node *node);
void emit_formatted_value(Unit *unit, const Node *node);

/* ---- call.c ---- */

void emit_call(Unit *unit, const Node *node);

/* With the callable, its self or NULL, and `pushed` arguments on the stack. */
void emit_call_arguments(Unit *unit, SourceSpan span, size_t pushed, const NodeList *arguments,
                         const NodeList *keywords);

/* Loads super().name with one instruction. False if the attribute is not of that form. */
bool emit_super_attribute(Unit *unit, const Node *attribute, bool as_method);

/* ---- lint.c: SyntaxWarnings for what can only be a mistake ---- */

void lint_call(Unit *unit, const Node *call);
void lint_subscript(Unit *unit, const Node *subscript);
void lint_comparison(Unit *unit, const Node *comparison);
void lint_assertion(Unit *unit, const Node *assertion);

/* ---- comprehension.c, definition.c, pattern.c, statement.c ---- */

void emit_comprehension(Unit *unit, const Node *node);

void emit_function_definition(Unit *unit, const Node *node);
void emit_lambda(Unit *unit, const Node *node);
void emit_class_definition(Unit *unit, const Node *node);
void emit_type_alias(Unit *unit, const Node *node);
void emit_annotation(Unit *unit, SourceSpan span, const Node *annotation);

/* Around the body of a generator or coroutine: a StopIteration that escapes it becomes RuntimeError. */
Block *guard_generator(Unit *unit, Nesting *nesting);
void end_generator_guard(Unit *unit, Block *handler);

void emit_match(Unit *unit, const Node *node);

void emit_statement(Unit *unit, const Node *node);
void emit_statements(Unit *unit, const NodeList *nodes);

/* ---- control.c ---- */

void nesting_push(Unit *unit, SourceSpan span, Nesting *nesting);
void nesting_pop(Unit *unit);

/* Awaits the next item of the asynchronous iterator on the stack. Gives the label at which it has run out. */
Block *emit_async_next(Unit *unit, SourceSpan span);

void emit_while(Unit *unit, const Node *node);
void emit_for(Unit *unit, const Node *node);
void emit_async_for(Unit *unit, const Node *node);
void emit_return(Unit *unit, const Node *node);
void emit_loop_exit(Unit *unit, const Node *node); /* break or continue */
void emit_try(Unit *unit, const Node *node);
void emit_with_statement(Unit *unit, const Node *node);
