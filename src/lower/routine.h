/* A routine: one code object lowered to register code, with inline caches that are linked to one dict of globals.
 *
 *     registers:  | variables | namespace | handling, outer | temporaries |
 *                  \------- always a value or EMPTY -------/  live as each Site says */
#pragma once

#include "lower/instruction.h"

/* What is known at an instruction that can raise, call, collect or suspend. */
typedef struct Site {
    uint32_t position; /* of the instruction, in words */
    int32_t offset;    /* in the bytecode */
    int32_t earlier;   /* the offset of the last step before it that can have dropped a reference */
    uint32_t live;     /* bit n: temporary n is in use as it starts. The last bit stands for all the rest. */
    uint32_t kept;     /* the same, less those that it hands over if it calls a Python function */
    int32_t handler;   /* or -1 */
} Site;

enum { LAST_LIVE_BIT = 31 };

typedef struct Handler {
    uint32_t position;
    int32_t offset; /* in the bytecode */
    uint16_t depth; /* the temporaries that it keeps; it finds the site (if it wants it) and the exception after them */
    bool wants_site;
} Handler;

/* What may be true of a variable or stack slot. Paths meet by `or`. */
enum {
    FACT_MAYBE_EMPTY = 1 << 0,
    FACT_ITERATOR = 1 << 2,
    FACT_EXCEPTION = 1 << 3,
    FACT_SITE = 1 << 4,
    FACT_ROLES = FACT_ITERATOR | FACT_EXCEPTION | FACT_SITE,
    FACT_PADDING = 1 << 7,
};

/* Fills a slot that the bytecode's own stack doesn't have. Any value would do; this one is safe and rare. */
#define PADDING small_int(SMALL_INT_MIN)

ALWAYS_INLINE bool operand_is_padding(int facts, Value value)
{
    return facts & FACT_PADDING && (!value || value == PADDING);
}

/* Where one slot of the bytecode's stack is. */
typedef struct Operand {
    bool is_constant;
    uint8_t facts; /* in a Boundary */
    Register in;
    Value constant;
} Operand;

/* The start of a step, with the bytecode's stack there. */
typedef struct Boundary {
    uint32_t position;
    int32_t offset, line;
    uint32_t first_slot;
    uint16_t depth, part;
    bool is_target;
} Boundary;

typedef enum Lowering {
    LOWERING_PLAIN,
    LOWERING_MAPPED, /* the same instructions, with boundaries */
    LOWERING_TRACED, /* with boundaries; nothing is fused, and the stack is settled for a TRACE before each step */
} Lowering;

enum { NO_SIMPLE_CALL = -1 };

struct Routine {
    Object object;
    REF(Dict) globals; /* weak, so that code doesn't keep the namespace that it last ran in */
    REF(Code) code;
    REF(List) made_constants; /* those in the instructions that the code does not keep alive; or NULL */
    REF(const Site) sites;    /* in order of position */
    REF(const Handler) handlers;
    REF(const Boundary) boundaries; /* in order of position and of offset */
    REF(const Operand) slots;
    REF(Routine) twin;        /* the traced routine of an ordinary one, and the reverse; or NULL */
    REF(Routine) replacement; /* once it is retired */
    uint32_t boundary_count;
    uint32_t site_count;
    uint32_t word_count;
    int32_t simple_count; /* the number of parameters if all are positional, else NO_SIMPLE_CALL */
    uint32_t frame_size;  /* in bytes */
    uint32_t fixed_count; /* registers before the temporaries */
    uint32_t register_count;
    Register namespace; /* if the code is not a function's */
    Register handling;  /* if `handles`: the exception this frame is handling; the next register, the one outside it */
    uint8_t lowering;
    bool has_namespace;
    bool handles;                               /* has an except or finally block */
    bool catches;                               /* has a handler that an exception raised while it runs could reach */
    _Alignas(Value) Instruction instructions[]; /* their caches hold pointers; a Trap for each site follows them */
};

typedef struct Trap {
    uint32_t covered : 8; /* the opcode, while count is not zero */
    uint32_t count : 24;  /* of the anchors that want the trap */
} Trap;

ALWAYS_INLINE size_t routine_size(size_t word_count, size_t site_count)
{
    return sizeof(Routine) + word_count * sizeof(Instruction) + site_count * sizeof(Trap);
}

extern const TypeSpec routine_spec;

/* The cell of a cold GlobalCache. */
extern Field cold_cell;

/* Verifies and lowers, or raises SystemError with the function, offset and reason. */
Routine *routine_lower(Vm *vm, Code *code, Dict *globals, Lowering lowering);

/* The code's routine for these globals: the last one if it suits, else a copy or a new one. */
Routine *routine_for(Vm *vm, Code *code, Dict *globals);

/* The last site at or before pc, or the first. */
const Site *routine_site(const Routine *routine, const Instruction *pc);

/* ---- traps.c ---- */

Opcode routine_covered_opcode(const Routine *routine, const Instruction *pc);

/* An instruction's opcode, whether or not a trap covers it. */
ALWAYS_INLINE Opcode routine_opcode(const Routine *routine, const Instruction *pc)
{
    return UNLIKELY(pc->op == OP_TRAP) ? routine_covered_opcode(routine, pc) : pc->op;
}

/* Gives an instruction another form, under its trap if it has one. */
void routine_rewrite(const Routine *routine, const Instruction *pc, Opcode op);

/* A trap stays until it has been lifted as often as it was set. */
void routine_set_trap(Routine *routine, const Site *site);
void routine_lift_trap(Routine *routine, const Site *site);
void routine_lift_all_traps(Routine *routine);

/* ---- twins.c ---- */

Routine *routine_traced(Vm *vm, Routine *routine);
Routine *routine_untraced(Vm *vm, Routine *traced); /* with boundaries */
void routine_retire(Vm *vm, Routine *routine);

/* The last boundary at or before a step's offset and part, or the first. */
const Boundary *routine_boundary_at(const Routine *routine, int offset, int part);
