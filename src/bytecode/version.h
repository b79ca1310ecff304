/* The versions of CPython whose bytecode Krait runs, and the one reader of their instructions. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "bytecode/python313.h"

/* An instruction's name, whatever its number in a version. Those of 3.13 are its numbers, and the rest follow. One name
 * can differ in its argument or its stack from version to version. */
enum {
    BC_UNKNOWN = 256,
#define X(name, text) BC_##name,
#include "bytecode/opcode_names.inc"
#undef X
    BC_COUNT,
};

typedef enum JumpKind { JUMP_NONE, JUMP_FORWARD, JUMP_BACKWARD, JUMP_ABSOLUTE } JumpKind;

typedef struct OpcodeRow {
    uint16_t opcode;  /* a BC_ name */
    uint8_t argument; /* an ArgumentKind */
    uint8_t jump;     /* a JumpKind */
    uint8_t caches;
    bool exists;
} OpcodeRow;

/* Versions that one normaliser can lower. */
typedef enum BytecodeFamily { FAMILY_27, FAMILY_36, FAMILY_38, FAMILY_39, FAMILY_311 } BytecodeFamily;

typedef struct BytecodeVersion {
    int number; /* 207, 306 ... 315 */
    char name[8];
    uint16_t magic;
    uint8_t header_size; /* of a .pyc file */
    BytecodeFamily family;
    const OpcodeRow *opcodes; /* 256, by number */
} BytecodeVersion;

/* That of Krait's own compiler and library. */
extern const BytecodeVersion *const native_version;

/* NULL if Krait runs no such version. */
const BytecodeVersion *version_numbered(int number);
const BytecodeVersion *version_with_magic(int magic);

/* As dis spells it. */
const char *opcode_name(int opcode);

enum { ARGUMENT_LIMIT = 1 << 29, NO_TARGET = -1, BAD_TARGET = -2 };

/* Offsets are in bytes. */
typedef struct BytecodeInstruction {
    int offset, end; /* the end is past its caches */
    int number;      /* the byte in co_code */
    int opcode;      /* BC_UNKNOWN if the version has no such number, or the code ends before the argument */
    ArgumentKind kind;
    int argument; /* with what its prefixes add, but no more than ARGUMENT_LIMIT; 0 if it takes none */
    int target;   /* of a jump; BAD_TARGET if that is before the code */
} BytecodeInstruction;

/* Steps to the next instruction; start from {0}. EXTENDED_ARG counts as one. False at the end. Accepts any bytes. */
bool bytecode_next(const BytecodeVersion *version, const char *bytecode, size_t size, BytecodeInstruction *at);
