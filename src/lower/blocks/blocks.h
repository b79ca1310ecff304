/* The block stack of bytecode before 3.11. It is the same whenever an instruction is reached, so lowering works it out
 * once, and no frame has one. */
#pragma once

#include "bytecode/code.h"

/* In place of an opcode: the body of an except or finally clause. CPython 3 has an EXCEPT_HANDLER block there, if an
 * exception led to it. */
enum { BLOCK_CLAUSE = 0 };

typedef struct Block {
    struct Block *parent;  /* or NULL */
    struct Clause *clause; /* that it leads to or is the body of; NULL for a loop, and for 2.7's SETUP_EXCEPT */
    int opcode;            /* the SETUP_ instruction that opened it, or BLOCK_CLAUSE */
    int target_offset;
    int level;   /* the depth of the stack once it is left, padding included */
    int target;  /* as a place */
    int handler; /* in the flow, once a step needs one */
} Block;

/* For each offset at which an instruction starts, the innermost block before it runs, or NULL. Raises as lowering does.
 * The code must be older than 3.11. */
const Block *const *code_blocks(Vm *vm, Code *code);
