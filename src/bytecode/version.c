/* See version.h. */
#include "bytecode/version.h"

#include "base/compiler.h"

#define ROW(number, name, argument, jump, caches) \
    [number] = {BC_##name, ARGUMENT_##argument, JUMP_##jump, caches, true},
#include "bytecode/opcode_tables.inc"
#undef ROW

static const BytecodeVersion versions[] = {
    {313, "3.13", 3571, 16, FAMILY_311, python313_opcodes}, {207, "2.7", 62211, 8, FAMILY_27, python27_opcodes},
    {306, "3.6", 3379, 12, FAMILY_36, python36_opcodes},    {307, "3.7", 3394, 16, FAMILY_36, python37_opcodes},
    {308, "3.8", 3413, 16, FAMILY_38, python38_opcodes},    {309, "3.9", 3425, 16, FAMILY_39, python39_opcodes},
    {310, "3.10", 3439, 16, FAMILY_39, python310_opcodes},  {311, "3.11", 3495, 16, FAMILY_311, python311_opcodes},
    {312, "3.12", 3531, 16, FAMILY_311, python312_opcodes}, {314, "3.14", 3627, 16, FAMILY_311, python314_opcodes},
    {315, "3.15", 3666, 16, FAMILY_311, python315_opcodes},
};

const BytecodeVersion *const native_version = &versions[0];

const BytecodeVersion *version_numbered(int number)
{
    for (size_t i = 0; i < COUNT_OF(versions); i++) {
        if (versions[i].number == number)
            return &versions[i];
    }
    return NULL;
}

const BytecodeVersion *version_with_magic(int magic)
{
    for (size_t i = 0; i < COUNT_OF(versions); i++) {
        if (versions[i].magic == magic)
            return &versions[i];
    }
    return NULL;
}

const char *opcode_name(int opcode)
{
    static const char names[][36] = {
        "<unknown>",
#define X(name, text) text,
#include "bytecode/opcode_names.inc"
#undef X
    };
    return opcode < BC_UNKNOWN ? bytecode_name(opcode) : names[opcode - BC_UNKNOWN];
}

/* Since 3.10 a jump counts units of two bytes. */
static int jump_target(const BytecodeVersion *version, const BytecodeInstruction *at, JumpKind jump)
{
    int64_t distance = version->number >= 310 ? 2 * (int64_t)at->argument : at->argument;
    int64_t target = jump == JUMP_ABSOLUTE ? distance : jump == JUMP_FORWARD ? at->end + distance : at->end - distance;

    return target < 0 ? BAD_TARGET : (int)MIN(target, INT32_MAX);
}

/* 2.7 has one byte for an instruction with no argument, and three for one with. Later versions have two for each. */
bool bytecode_next(const BytecodeVersion *version, const char *bytecode, size_t size, BytecodeInstruction *at)
{
    if ((size_t)at->end >= size)
        return false;

    const uint8_t *bytes = (const uint8_t *)bytecode + at->end;
    const OpcodeRow *row = &version->opcodes[bytes[0]];
    int width = version->family != FAMILY_27 ? 1 : row->argument == ARGUMENT_NONE ? 0 : 2;
    int64_t argument = at->opcode == BC_EXTENDED_ARG ? at->argument : 0;

    *at = (BytecodeInstruction){at->end, at->end + 1 + width, bytes[0], BC_UNKNOWN, .target = NO_TARGET};
    if (!row->exists || (size_t)at->end > size)
        return true;
    at->opcode = row->opcode;
    at->kind = row->argument;
    at->end += 2 * row->caches;
    for (int i = width; i > 0; i--)
        argument = argument << 8 | bytes[i];
    if (at->kind != ARGUMENT_NONE)
        at->argument = (int)MIN(argument, ARGUMENT_LIMIT);
    if (row->jump)
        at->target = jump_target(version, at, row->jump);
    return true;
}
