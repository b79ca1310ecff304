/* A code object's instructions as the dis module of its own version sees and prints them. Accepts any bytecode. */
#pragma once

#include "bytecode/numbering.h"
#include "bytecode/tables.h"

typedef struct ListedInstruction {
    BytecodeInstruction at;
    Str *name;
    Str *detail; /* what dis shows in brackets, or NULL */
    Location location;
    int label; /* from 1, in order of offset; 0 if dis does not mark it */
    bool starts_line;
} ListedInstruction;

typedef struct Disassembly {
    Code *code;
    VECTOR(ListedInstruction) instructions;
    int *labels; /* by offset, up to and including the size of the bytecode */
    int label_count;
} Disassembly;

/* Calls repr on the constants. */
Disassembly disassemble(Vm *vm, Code *code);

/* The listing. The instruction at the offset `current` gets an arrow; -1 is none. */
void disassembly_print(Vm *vm, Builder *out, const Disassembly *disassembly, int current);

/* The code and all the code among its constants, at any depth: parents first, and each only once. */
Numbering code_number_descendants(Vm *vm, Code *code);
