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
    uint32_t live;     /* bit n: temporary n is in use as it starts. The last bit stands for all the rest. */
    int32_t handler;   /* or -1 */
} Site;

enum { LAST_LIVE_BIT = 31 };

typedef struct Handler {
    uint32_t position;
    uint16_t depth; /* the temporaries that it keeps; it finds the site (if it wants it) and the exception after them */
    bool wants_site;
} Handler;

enum { NO_SIMPLE_CALL = -1 };

struct Routine {
    Object object;
    REF(Code) code;
    REF(Dict) globals;
    REF(const Site) sites; /* in order of position */
    REF(const Handler) handlers;
    uint32_t site_count;
    uint32_t word_count;
    int32_t simple_count; /* the number of parameters if all are positional, else NO_SIMPLE_CALL */
    uint32_t frame_size;  /* in bytes */
    uint32_t fixed_count; /* registers before the temporaries */
    uint32_t register_count;
    Register namespace; /* if the code is not a function's */
    Register handling;  /* if `handles`: the exception this frame is handling; the next register, the one outside it */
    bool has_namespace;
    bool handles; /* has an except or finally block */
    bool catches; /* has a handler that an exception raised while it runs could reach */
    bool delegates;
    Instruction instructions[];
};

extern const TypeSpec routine_spec;

/* The cell of a cold GlobalCache. */
extern Field cold_cell;

/* Verifies and lowers, or raises SystemError with the function, offset and reason. */
Routine *routine_lower(Vm *vm, Code *code, Dict *globals);

/* The code's routine for these globals: the last one if it suits, else a copy or a new one. */
Routine *routine_for(Vm *vm, Code *code, Dict *globals);

/* The last site at or before pc, or the first. */
const Site *routine_site(const Routine *routine, const Instruction *pc);
