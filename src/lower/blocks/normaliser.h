/* The normaliser for bytecode with a block stack: 2.7, and 3.6 to 3.10.
 *
 * Each instruction is expanded twice, by the same code. The survey follows the jumps, finds the stack depth and the
 * blocks at every instruction, and throws its steps away. The writing then goes through the code in order. Neither is
 * trusted: the steps are verified like any others.
 *
 * Between instructions the stack is the bytecode's own, but for padding where that would not have one depth, and
 * for the items of a long display. */
#pragma once

#include "lower/blocks/blocks.h"
#include "lower/decode.h"

enum { UNREACHED = -1, NO_PLACE = -1 };

/* Finished items of a long display, which become a list. */
typedef struct Fold {
    int count;
    bool extends; /* the list of an earlier fold */
} Fold;

/* Somewhere to jump to: an instruction, or a label among the steps of one. Jumps name places until the end. */
typedef struct Place {
    BytecodeInstruction at;
    int depth;
    Block *block;
    Block *opened;         /* by this instruction */
    struct Clause *clause; /* that starts here */
    int step;
    Fold fold, last_fold; /* before the instruction, and as part of it */
    bool is_target, is_queued, follows_item;
} Place;

/* A handler whose first steps follow all the instructions. */
typedef struct Stub {
    Block *block; /* NULL for the one around a generator's body */
    int label;
} Stub;

typedef struct Normaliser {
    Decoder *decoder;
    Flow *flow;
    Vm *vm;
    int version;
    VECTOR(Place) places; /* the instructions, then the labels */
    int instruction_count;
    VECTOR(int) queue;
    VECTOR(Stub) stubs;
    size_t steps_left;
    bool is_measuring; /* a survey before the folds are planned */
    bool is_writing;

    int place; /* the instruction being expanded */
    int depth, max_depth;
    Block *block;
    bool falls_through;
    size_t followed; /* the steps whose effects are counted in the above */

    /* While writing: the step that pushed each slot, which counts only if it is in the present run of steps that
     * nothing jumps into or out of, and if nothing has moved or copied the slot. */
    int *origins;
    int run_start;
    int most_pending_methods;

    int outer_handler;
    bool sets_exception_info; /* in 2.7 */
} Normaliser;

/* ---- normaliser.c ---- */

NORETURN void refuse_instruction(const Normaliser *normaliser, const char *reason);

/* Refuses code that takes more work than its size can justify. */
void spend_effort(Normaliser *normaliser);

/* Counts the steps that were added through the decoder. The put_ functions do so themselves. */
void follow_steps(Normaliser *normaliser);

Step *put(Normaliser *normaliser, int opcode, int argument);
void put_checked(Normaliser *normaliser, int opcode, int argument);
void put_constant(Normaliser *normaliser, Value constant);
void put_name(Normaliser *normaliser, int index); /* one of co_names, as a constant */
void put_helper(Normaliser *normaliser, Helper helper, int pops, int pushes);
void put_jump(Normaliser *normaliser, int opcode, int place);

/* Moves the top slot down to be this far from the top. */
void put_sink(Normaliser *normaliser, int distance);

/* Pops down to `level` slots, under the top one if that is kept. */
void put_drop(Normaliser *normaliser, int level, bool keeps_top);

int new_label(Normaliser *normaliser);
void put_label(Normaliser *normaliser, int label);

/* Notes that a place is reached in the present block. */
void reach_place(Normaliser *normaliser, int place, int depth);
void revisit_place(Normaliser *normaliser, int place);

/* Where the instruction jumps. */
int target_place(const Normaliser *normaliser);

/* The step that pushed the slot this far from the top, or NULL if that is not certain. */
Step *slot_origin(const Normaliser *normaliser, int distance);
Value slot_constant(const Normaliser *normaliser, int distance); /* or EMPTY */

/* Takes back the last step, so that this instruction's can stand for it too. False if it has another opcode, or if
 * the instructions must stay apart. */
bool retract_step(Normaliser *normaliser, int opcode, int argument);

/* ---- unwinding.c ---- */

/* Why a finally clause runs, if not for an exception. The numbers are those that CPython puts on the stack. */
typedef enum Reason { WHY_FINISHED, WHY_CALLED, WHY_RETURN = 0x08, WHY_BREAK = 0x10, WHY_CONTINUE = 0x20 } Reason;

/* Expands an instruction that opens, closes or leaves blocks; false if it is not one. */
bool expand_block_instruction(Normaliser *normaliser);

/* 2.7 puts back the caller's sys.exc_info as a frame returns or yields. */
void put_forgetting(Normaliser *normaliser);

/* A jump, or the way on to the next instruction. */
void put_goto(Normaliser *normaliser, int place);
void prepare_arrival(Normaliser *normaliser, int place);

/* The flow's handler for the present block, or NO_HANDLER. */
int present_handler(Normaliser *normaliser);
int add_handler(Normaliser *normaliser, int label, int depth, bool wants_site);
int add_stub(Normaliser *normaliser, Block *block, int depth, bool wants_site);
void put_stub(Normaliser *normaliser, Stub stub);

/* ---- displays.c ---- */

bool ends_long_display(const Normaliser *normaliser, const BytecodeInstruction *at);
void plan_folds(Normaliser *normaliser);
void put_fold(Normaliser *normaliser, Fold fold);
void expand_long_display(Normaliser *normaliser);

/* ---- calls.c ---- */

void expand_attribute(Normaliser *normaliser);
void expand_call(Normaliser *normaliser, int opcode, int count); /* to CALL or CALL_KW */
void expand_unpacked_call(Normaliser *normaliser, bool has_keywords);
void expand_make_function(Normaliser *normaliser);

/* Lets a step take the top slot as a constant even if the stack has just been settled for a tracer. */
void refresh_constant(Normaliser *normaliser);

/* ---- instructions.c, python27.c ---- */

void expand_instruction(Normaliser *normaliser);
bool expand_python27_instruction(Normaliser *normaliser); /* false unless it is 2.7's alone, or differs there */
