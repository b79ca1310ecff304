/* Look-ups in the table of CPython 3.13's instructions. */
#include "bytecode/python313.h"

#include <stdint.h>

typedef struct {
    const char *name;
    uint8_t argument;
    uint8_t caches;
} OpcodeRow;

static const OpcodeRow rows[256] = {
#define X(name, number, argument, caches) [number] = {#name, ARGUMENT_##argument, caches},
    PYTHON313_OPCODES(X)
#undef X
};

static const OpcodeRow *row_of(int opcode)
{
    return &rows[opcode >= 0 && opcode < 256 ? opcode : 255];
}

const char *bytecode_name(int opcode)
{
    return row_of(opcode)->name;
}

int bytecode_cache_count(int opcode)
{
    return row_of(opcode)->caches;
}

ArgumentKind bytecode_argument_kind(int opcode)
{
    return row_of(opcode)->argument;
}
