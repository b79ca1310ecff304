/* The flow graph of one code object, from its first instruction to its assembly.
 *
 * The generator emits in source order. The graph tracks the depth of the stack and the exception handler in force, and
 * each label remembers both from the first jump to it, so neither needs a pass of its own. Code that nothing can reach
 * is dropped as it is emitted. */
#pragma once

#include "bytecode/python313.h"
#include "compiler/compilation.h"

/* Instructions that exist only until assembly. */
enum {
    PSEUDO_JUMP = 256, /* in either direction */
    PSEUDO_JUMP_NO_INTERRUPT,
    PSEUDO_PROTECT,      /* a NOP that marks where its target starts to handle exceptions */
    PSEUDO_LOAD_CLOSURE, /* LOAD_FAST of a cell */
    PSEUDO_RESTORE_FAST, /* STORE_FAST of what LOAD_FAST_AND_CLEAR saved, which may be no value */
};

/* RESUME's argument. */
enum { RESUME_START, RESUME_AFTER_YIELD, RESUME_AFTER_YIELD_FROM, RESUME_AFTER_AWAIT, RESUME_UNPROTECTED = 4 };

enum { COMPARE_SHIFT = 5, COMPARE_GIVES_BOOL = 16 };

/* For an instruction that has no place in the source. It takes that of the one before it, where that is certain. */
#define NOWHERE ((SourceSpan){-1, -1, -1, -1})

typedef struct Block Block;

typedef struct Operation {
    int opcode;
    int argument; /* a cell's numbers it among the graph's cells, then its free variables */
    Block *target, *handler;
    SourceSpan span;
} Operation;

/* A basic block, which is also the label of its start. */
struct Block {
    Block *next;         /* in the order of the bytecode */
    size_t first, count; /* its part of the graph's operations */
    int depth;           /* on entry */
    Block *handler;      /* on entry; for a handler, the one around it */
    bool pushes_offset;  /* for a handler */
    int predecessors;

    /* For one pass at a time. */
    bool is_marked, is_queued;
    uint64_t unbound;
    int offset;
};

typedef struct FlowGraph {
    Vm *vm;
    Compilation *compilation;
    VECTOR(Operation) operations;
    Block *entry, *last;
    bool is_reachable;
    bool needs_block; /* the last one ends in a jump */
    int depth, max_depth;
    Block *handler;

    Numbering constants, names;
    VECTOR(int) folded;                            /* the constants that folding made */
    Numbering locals, hidden_locals, cells, frees; /* of names */
} FlowGraph;

/* ---- Building ---- */

void graph_start(FlowGraph *graph, Compilation *compilation);
Block *graph_label(FlowGraph *graph);

/* A label that only earlier instructions jump to, and one that later ones do. */
void graph_place(FlowGraph *graph, Block *label);
void graph_place_loop(FlowGraph *graph, Block *label);

/* These combine the instruction with the one before it where they can. */
void graph_emit(FlowGraph *graph, SourceSpan span, int opcode, int argument);
void graph_jump(FlowGraph *graph, SourceSpan span, int opcode, Block *target);

int graph_constant(FlowGraph *graph, Value value);

typedef enum Protection {
    PROTECT_TRY,     /* the handler gets the exception */
    PROTECT_CLEANUP, /* and, under it, the offset of the instruction that raised */
    PROTECT_WITH,    /* the same, in place of what is now on top */
} Protection;

/* Until graph_unprotect, exceptions go to `handler`. */
void graph_protect(FlowGraph *graph, SourceSpan span, Protection protection, Block *handler);
void graph_unprotect(FlowGraph *graph, SourceSpan span);

/* ---- Finishing ---- */

void graph_optimize(FlowGraph *graph);

/* Turns each LOAD_FAST of a variable that may be unbound into LOAD_FAST_CHECK. */
void graph_check_unbound(FlowGraph *graph, int parameter_count);

/* `header` has the names, flags, first line and parameter counts. */
Code *graph_assemble(FlowGraph *graph, const Code *header);

/* ---- For the passes. Appending may move the operations. ---- */

void block_append(FlowGraph *graph, Block *block, Operation operation);
Block *block_insert_after(FlowGraph *graph, Block *block);

static inline Operation *block_operations(const FlowGraph *graph, const Block *block)
{
    return graph->operations.items + block->first;
}

static inline Operation *block_last(const FlowGraph *graph, const Block *block)
{
    return block->count ? &block_operations(graph, block)[block->count - 1] : NULL;
}

#define FOR_EACH_BLOCK(graph, block) for (Block *block = (graph)->entry; block; block = block->next)

#define FOR_EACH_OPERATION(graph, block, operation)                                                            \
    for (Operation *operation = block_operations(graph, block), *operation##_end = operation + (block)->count; \
         operation < operation##_end; operation++)

static inline bool is_unconditional_jump(int opcode)
{
    return opcode == PSEUDO_JUMP || opcode == PSEUDO_JUMP_NO_INTERRUPT;
}

static inline bool is_conditional_jump(int opcode)
{
    return opcode >= BC_POP_JUMP_IF_FALSE && opcode <= BC_POP_JUMP_IF_TRUE;
}

static inline bool is_exit(int opcode)
{
    return opcode == BC_RETURN_VALUE || opcode == BC_RETURN_CONST || opcode == BC_RAISE_VARARGS || opcode == BC_RERAISE;
}

/* Where the block's last instruction jumps to, or NULL. */
static inline Block *block_jump_target(const FlowGraph *graph, const Block *block)
{
    const Operation *last = block_last(graph, block);
    return last && last->opcode != PSEUDO_PROTECT ? last->target : NULL;
}

static inline bool block_falls_through(const FlowGraph *graph, const Block *block)
{
    const Operation *last = block_last(graph, block);
    return !last || !(is_exit(last->opcode) || is_unconditional_jump(last->opcode));
}

/* An instruction that is removed leaves a NOP, which keeps its line for tracing until that proves needless. */
static inline void operation_clear(Operation *operation)
{
    operation->opcode = BC_NOP;
    operation->argument = 0;
    operation->target = NULL;
}
