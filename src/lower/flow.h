/* The control-flow graph that lowering works from.
 *
 * Decoding turns bytecode into steps: one operation each, with checked operands, and with jumps and handlers as step
 * numbers. Verifying finds the stack depth and what is known of each variable and stack slot wherever paths meet. */
#pragma once

#include "lower/routine.h"

enum { NO_STEP = -1, NO_HANDLER = -1 };

enum { CODE_SUSPENDS = CODE_GENERATOR | CODE_COROUTINE | CODE_ASYNC_GENERATOR };

/* Variables, stack slots and a few spares must fit in a Register. */
enum { MAX_VARIABLES = 48000, MAX_STACK_DEPTH = 8000 };

/* Steps that are no version's instruction. */
enum {
    STEP_ORDER_CALLEE = BC_COUNT, /* if the slot this far down may be NULL, exchange it with the callable above it */
    STEP_DEFER_ANNOTATIONS,       /* pop an annotate function, and make the namespace's __annotations__ of it */
    STEP_READ_ANNOTATIONS,        /* LOAD_ATTR of __annotations__ or __annotate__, as 3.14 has them */
    STEP_WRITE_ANNOTATE,          /* STORE_ATTR of __annotate__ */
    STEP_IMPORT_LAZILY,           /* IMPORT_NAME, giving a lazy import */
    STEP_IMPORT_AS_LISTED,        /* the same if __lazy_modules__ has the name */
    STEP_PREPARE_BINDING,         /* before what may be a lazy import is stored under this name */
    STEP_PUSH_PADDING,            /* PADDING; with argument 1, the NULL that stands for no self */
    STEP_HELPER,                  /* see helper_step_argument */
    STEP_COUNT,
};

/* In the argument of FOR_ITER and SEND. That of YIELD_VALUE is how far under the value its delegate is, or 0. */
enum { FOR_EXIT_POPS = 1, ITERATOR_HAS_INDEX = 2 };

ALWAYS_INLINE int helper_step_argument(Helper helper, int pops, int pushes)
{
    return pops << 16 | pushes << 8 | (int)helper;
}

typedef struct Facts {
    int depth;
    uint8_t *of; /* the variables, then the stack */
} Facts;

typedef struct Step {
    uint16_t opcode; /* a BC_ name or a STEP_ name */
    uint16_t part;   /* counts the steps of one instruction from 0 */
    bool is_target;  /* of a jump or a handler */
    bool is_queued;
    int argument;
    Value constant; /* of LOAD_CONST and RETURN_CONST; before 3.11, the qualified name for MAKE_FUNCTION */
    int offset;
    int target;  /* or NO_STEP */
    int handler; /* or NO_HANDLER, as it is for a step that can't raise, unless a tracer could */
    Facts entry; /* at a target that can be reached; else `of` is NULL */
} Step;

/* Until it is verified, for the handler of just one step: keep the whole stack. */
enum { DEPTH_OF_ITS_STEP = -1 };

typedef struct FlowHandler {
    int target, depth;
    bool wants_site;
} FlowHandler;

typedef struct Flow {
    Vm *vm;
    Code *code;
    Lowering lowering;
    int variable_count;
    int stack_size; /* the depth that the steps may reach */
    int max_depth;
    List *made_constants; /* those of steps that are not in the code object; or NULL */
    VECTOR(Step) steps;
    VECTOR(FlowHandler) handlers;
} Flow;

/* What a step does to the stack when it goes on to the next one. */
typedef struct Effect {
    int pops, pushes;
    int keeps; /* slots under the popped ones that it reads too */
    int peek;  /* and one more, this far under the popped ones; or 0 */
} Effect;

void flow_decode(Flow *flow);
void flow_verify(Flow *flow);

ArgumentKind step_argument_kind(int opcode);
Effect step_effect(const Step *step);
int step_iterator_distance(const Step *step); /* of FOR_ITER or SEND: from what it pops, counting from 1 */
bool step_can_raise(const Step *step);
bool step_falls_through(const Step *step);

/* Facts with room for so many stack slots, in which no variable is known to be bound. */
Facts facts_new(const Flow *flow, size_t slots);

/* Sets them to what is known at a target, whose own `entry` is packed. */
void facts_enter(const Flow *flow, Facts *facts, const Step *target);

/* Moves the facts past a step that has been verified. */
void facts_advance(const Flow *flow, Facts *facts, const Step *step);

NORETURN void flow_refuse(const Flow *flow, int offset, const char *reason);
