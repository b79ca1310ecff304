/* What the record says of a code object: its instructions, in the terms of the CPython that wrote them. */
#pragma once

#include "bytecode/tables.h"
#include "bytecode/version.h"
#include "interp/frame.h"
#include "lower/blocks/blocks.h"

typedef struct Listed {
    BytecodeInstruction instruction;
    Location location;
    Str *detail; /* what the argument stands for, or NULL */
} Listed;

typedef struct Listing {
    Code *code;
    int number;
    VECTOR(Listed) instructions;
    const Block *const *blocks; /* by offset; NULL from 3.11 on */
} Listing;

Listing *listing_new(Vm *vm, Code *code, int number);

/* The instruction that starts at an offset, or NULL. */
const Listed *listing_find(const Listing *listing, int offset);

/* ---- stack.c: a frame as that CPython would have it ---- */

enum { MAX_SHOWN_SLOTS = 256, NO_OFFSET = -1 };

typedef struct ShownBlock {
    const char *kind;
    int handler; /* an offset, or NO_OFFSET */
    int depth;   /* of the operand stack when it was set up */
} ShownBlock;

typedef struct Stacks {
    VECTOR(Str *) values; /* from the bottom up; NULL for an empty slot */
    size_t omitted;       /* slots under those */
    VECTOR(ShownBlock) blocks;
    bool has_blocks;
} Stacks;

/* The frame must be at the TRACE before the instruction. */
Stacks frame_stacks(Vm *vm, const Frame *frame, const Listing *listing, const Listed *listed);

/* The offset that an exception raised now would send the frame to, or NO_OFFSET. */
int frame_handler_offset(const Frame *frame, const Listing *listing);
