/* What the normalisers share. Each turns one family's instructions into steps, which have 3.13's names, arguments and
 * stack wherever 3.13 has the operation. */
#pragma once

#include "lower/flow.h"

typedef struct Decoder {
    Flow *flow;
    int version;            /* its number */
    BytecodeInstruction at; /* the instruction that steps are being added for */
    int part;               /* how many it has so far */
    int previous;           /* the opcode of the instruction before */
    Value keywords;         /* what KW_NAMES left for the next call, or EMPTY */
    int *step_at;           /* by offset: one more than the first step at or after an instruction that starts there */
} Decoder;

/* Refuses code that is too large. */
Decoder decoder_for(Flow *flow);

/* Moves to the next instruction that is not a prefix; false at the end. Refuses one that the version does not have. */
bool decode_next(Decoder *decoder);

/* The instruction after this one, which may be a prefix. Its opcode is BC_UNKNOWN at the end. */
BytecodeInstruction decode_peek(const Decoder *decoder);

/* Checks the argument. The pointer holds until the next step is added. */
Step *add_step(Decoder *decoder, int opcode, int argument);

/* The same for an argument that the normaliser made up, or has checked. */
Step *add_unchecked_step(Decoder *decoder, int opcode, int argument);

/* A LOAD_CONST of any value. */
void add_constant(Decoder *decoder, Value constant);

/* A step that jumps to where the instruction does. Until resolve_jumps, its target is an offset. */
Step *add_jump(Decoder *decoder, int opcode);

/* Two steps, each with four bits of the instruction's argument. */
void add_pair(Decoder *decoder, int first, int second);

/* NOP and RESUME, which only a traced routine has a use for. */
void add_marker(Decoder *decoder, int opcode, int argument);

/* The number of the first step at or after the instruction at an offset, which is marked as a target. */
int step_for_offset(Decoder *decoder, int offset, int from_offset);
void resolve_jumps(Decoder *decoder);

/* Adds the steps for an instruction that several versions before 3.13 share, and that 3.13 lacks or has changed. False
 * if it is not one of them. */
bool decode_older_instruction(Decoder *decoder);

/* The same for the instructions in which 3.11 and 3.12, or 3.14 and 3.15, differ from 3.13. */
bool decode_311_instruction(Decoder *decoder);
bool decode_314_instruction(Decoder *decoder);

/* Finishes 3.11's loops of SEND, once jumps and handlers are resolved. */
void link_delegations(Flow *flow);

/* The normalisers. Each adds all the steps, and resolves their jumps and handlers. */
void decode_with_exception_table(Decoder *decoder); /* from 3.11 on */
void decode_with_block_stack(Decoder *decoder);
