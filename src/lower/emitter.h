/* Register allocation and the writing of instructions.
 *
 * The emitter follows the bytecode's stack without moving anything: a slot is a constant or names a register, so loads,
 * copies and swaps cost no instruction. Where paths meet, and under a handler, the stack is *settled*: slot n is in
 * temporary n. */
#pragma once

#include "bytecode/tables.h"
#include "lower/flow.h"

typedef struct Patch {
    uint32_t position; /* of an instruction whose extension starts with a distance */
    int target;
} Patch;

typedef struct Emitter {
    Vm *vm;
    Flow *flow;
    const Step *step;      /* the last one taken */
    const Step *site_step; /* the one that the instruction being written answers for */
    int last_effect;       /* as Site.earlier */
    Facts facts;           /* before the next step */

    Operand *stack;
    int depth;
    int settled;           /* slots known to be settled */
    int *uses;             /* how many slots name each register */
    const Str **loaded_as; /* the global or method last loaded into each register: only a hint */
    int fixed_count, register_count;
    uint32_t live;  /* as in Site, for the stack as it is */
    uint32_t taken; /* and as it was before the step popped its operands */

    VECTOR(Instruction) words;
    VECTOR(Site) sites;
    VECTOR(Patch) patches;
    uint32_t *position_of; /* each target step's first instruction */
    size_t last_move;      /* one more than the position of a MOVE that the next may join */

    VECTOR(Boundary) boundaries;
    VECTOR(Operand) slots;
    LocationCursor lines;
    int last_line;
    bool has_started; /* is past the prologue */

    Register namespace, handling;
    bool has_namespace, handles, catches;
} Emitter;

/* ---- Steps ---- */

ALWAYS_INLINE bool may_fuse(const Emitter *emitter)
{
    return emitter->flow->lowering != LOWERING_TRACED;
}

/* The step after the last one taken, if it has this opcode and may be fused with it; else NULL. */
const Step *peek_step(const Emitter *emitter, int opcode);
const Step *take_step(Emitter *emitter);

/* ---- The stack. Distances count from 1 at the top. ---- */

void stack_reset(Emitter *emitter, int depth);  /* to a settled stack */
void stack_settle(Emitter *emitter, int count); /* the lowest `count` slots */
void stack_push(Emitter *emitter, Operand operand);
void stack_push_register(Emitter *emitter, Register in);
void stack_push_constant(Emitter *emitter, Value constant);
void stack_swap(Emitter *emitter, int distance);
Operand *stack_at(const Emitter *emitter, int distance);

/* Loads the slot into a register if it is a constant. Do this for every operand before popping any. */
Register stack_register(Emitter *emitter, int distance);
void stack_load(Emitter *emitter, int count); /* each of the top `count` slots */

Operand stack_pop(Emitter *emitter);
void stack_drop(Emitter *emitter, int count);

/* Moves the slots that name a variable elsewhere, so that it can be overwritten. */
void stack_release_variable(Emitter *emitter, Register variable);

/* Pushes a result in a free temporary. */
Register stack_push_temporary(Emitter *emitter);

/* The register for the top result: the variable that the next step would store it in, or else a pushed temporary. */
Register result_register(Emitter *emitter);

/* The same for `count` results; registers[0] is for the one that ends on top. */
void result_registers(Emitter *emitter, Register *registers, int count);

/* ---- Instructions. A pointer to one holds until the next is written. ---- */

/* Writes an instruction with a zeroed extension, and its site. */
Instruction *emit(Emitter *emitter, Opcode op, int x, Register a, Register b, Register c);
Instruction *emit_listed(Emitter *emitter, Opcode op, int x, Register a, Register b, const Register *list, int count);
void emit_move(Emitter *emitter, Register to, Operand from);

/* Aims the last instruction's branch at a step. */
void emit_target(Emitter *emitter, const Instruction *instruction, int target);
