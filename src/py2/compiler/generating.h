/* From a tree to 2.7's bytecode. Each scope is generated in one pass, as a list of instructions in their final order;
 * small improvements are made as they are added, and jumps are shortened just before they are assembled. */
#pragma once

#include "compiler/symbols.h"
#include "py2/compiler/reading.h"

typedef struct Program {
    Compilation compilation;
    const SourceText *text;
    bool is_interactive;
} Program;

#define program_error(program, line, ...) refuse_at_line((program)->compilation.vm, (program)->text, line, __VA_ARGS__)

/* ---- scopes.c ---- */

Scope *scopes_analyse(Program *program, const Node *root);

/* ---- emit.c ---- */

typedef struct Label {
    int index; /* of the instruction that it stands before, once it is placed */
    int depth; /* of the stack, for the jumps to it so far */
    bool is_used;
} Label;

typedef struct Operation {
    int opcode, argument;
    Value constant; /* of a LOAD_CONST, which is numbered last */
    const Label *target;
    int line;   /* if it starts one, else 0 */
    int offset; /* once it is assembled */
} Operation;

/* What encloses a statement, as `break` and `continue` see it. */
typedef struct Enclosure {
    enum { IN_LOOP, IN_TRY, IN_FINALLY } kind;
    Label *start; /* of a loop */
    int nesting;
    const struct Enclosure *outer;
} Enclosure;

typedef struct Unit {
    Vm *vm;
    Program *program;
    const Scope *scope;
    VECTOR(Operation) operations;
    size_t run_start; /* no jump leads to an operation after this one */
    Numbering constants, names, variables;
    Numbering cells; /* its own, then those of its closure */
    int line;
    bool starts_line;
    int depth, max_depth;
    const Enclosure *enclosure;
} Unit;

void emit_op(Unit *unit, int opcode, int argument);
void emit_constant(Unit *unit, Value constant);
void emit_named(Unit *unit, int opcode, Str *name); /* mangles it */
void emit_jump(Unit *unit, int opcode, Label *target);

/* These work out the result now if the operands are constants. */
void emit_unary(Unit *unit, int opcode);
void emit_binary(Unit *unit, AstBinaryOperator op, bool in_place);
void emit_subscript(Unit *unit);
void emit_tuple(Unit *unit, size_t count);

void emit_compare(Unit *unit, AstComparison op);
void emit_unpacking(Unit *unit, size_t count);

/* Ends the code, returning None unless it has just returned. */
void emit_end(Unit *unit);

Label *label_new(Unit *unit);
void label_place(Unit *unit, Label *label);

/* For jumps backwards. */
Label *label_here(Unit *unit);

static inline void emit_plain(Unit *unit, int opcode)
{
    emit_op(unit, opcode, 0);
}

static inline void start_line(Unit *unit, int line)
{
    unit->line = line;
    unit->starts_line = true;
}

/* ---- assemble.c ---- */

void unit_begin(Unit *unit, Program *program, const Scope *scope);

/* `parameters` may be NULL. */
Code *unit_assemble(Unit *unit, Str *name, const Node *parameters);

/* ---- generate_expression.c ---- */

void generate_value(Unit *unit, const Node *node);
void generate_values(Unit *unit, const NodeList *nodes);
void generate_variable(Unit *unit, Str *name, AstContext context);
void generate_augmented_assignment(Unit *unit, const Node *node);

/* Leaves a function on the stack, where its defaults are. */
void generate_closure(Unit *unit, Code *code, size_t default_count);

/* ---- generate_statement.c ---- */

/* For a def or a lambda. */
void generate_function_object(Unit *unit, const Node *node);

Code *generate_program(Program *program, const Node *root);
