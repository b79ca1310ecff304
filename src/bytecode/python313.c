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

int bytecode_stack_effect(int opcode, int argument)
{
    static const int8_t fixed_effects[256] = {
        [BC_BEFORE_ASYNC_WITH] = 1,
        [BC_BEFORE_WITH] = 1,
        [BC_GET_ANEXT] = 1,
        [BC_GET_LEN] = 1,
        [BC_LOAD_ASSERTION_ERROR] = 1,
        [BC_LOAD_BUILD_CLASS] = 1,
        [BC_LOAD_LOCALS] = 1,
        [BC_MATCH_KEYS] = 1,
        [BC_MATCH_MAPPING] = 1,
        [BC_MATCH_SEQUENCE] = 1,
        [BC_PUSH_EXC_INFO] = 1,
        [BC_PUSH_NULL] = 1,
        [BC_RETURN_GENERATOR] = 1,
        [BC_WITH_EXCEPT_START] = 1,
        [BC_COPY] = 1,
        [BC_FOR_ITER] = 1,
        [BC_IMPORT_FROM] = 1,
        [BC_LOAD_CONST] = 1,
        [BC_LOAD_DEREF] = 1,
        [BC_LOAD_FAST] = 1,
        [BC_LOAD_FAST_AND_CLEAR] = 1,
        [BC_LOAD_FAST_CHECK] = 1,
        [BC_LOAD_NAME] = 1,
        [BC_LOAD_FAST_LOAD_FAST] = 2,
        [BC_BINARY_SUBSCR] = -1,
        [BC_CLEANUP_THROW] = -1,
        [BC_END_FOR] = -1,
        [BC_END_SEND] = -1,
        [BC_EXIT_INIT_CHECK] = -1,
        [BC_FORMAT_WITH_SPEC] = -1,
        [BC_INTERPRETER_EXIT] = -1,
        [BC_POP_EXCEPT] = -1,
        [BC_POP_TOP] = -1,
        [BC_RETURN_VALUE] = -1,
        [BC_BINARY_OP] = -1,
        [BC_CALL_INTRINSIC_2] = -1,
        [BC_COMPARE_OP] = -1,
        [BC_CONTAINS_OP] = -1,
        [BC_DELETE_ATTR] = -1,
        [BC_DICT_MERGE] = -1,
        [BC_DICT_UPDATE] = -1,
        [BC_IMPORT_NAME] = -1,
        [BC_IS_OP] = -1,
        [BC_LIST_APPEND] = -1,
        [BC_LIST_EXTEND] = -1,
        [BC_POP_JUMP_IF_FALSE] = -1,
        [BC_POP_JUMP_IF_NONE] = -1,
        [BC_POP_JUMP_IF_NOT_NONE] = -1,
        [BC_POP_JUMP_IF_TRUE] = -1,
        [BC_RERAISE] = -1,
        [BC_SET_ADD] = -1,
        [BC_SET_FUNCTION_ATTRIBUTE] = -1,
        [BC_SET_UPDATE] = -1,
        [BC_STORE_DEREF] = -1,
        [BC_STORE_FAST] = -1,
        [BC_STORE_GLOBAL] = -1,
        [BC_STORE_NAME] = -1,
        [BC_BINARY_SLICE] = -2,
        [BC_DELETE_SUBSCR] = -2,
        [BC_END_ASYNC_FOR] = -2,
        [BC_MAP_ADD] = -2,
        [BC_MATCH_CLASS] = -2,
        [BC_STORE_ATTR] = -2,
        [BC_STORE_FAST_STORE_FAST] = -2,
        [BC_STORE_SUBSCR] = -3,
        [BC_STORE_SLICE] = -4,
    };

    switch (opcode) {
    case BC_BUILD_LIST:
    case BC_BUILD_SET:
    case BC_BUILD_STRING:
    case BC_BUILD_TUPLE:
        return 1 - argument;
    case BC_BUILD_MAP:
        return 1 - 2 * argument;
    case BC_BUILD_SLICE:
        return argument == 3 ? -2 : -1;
    case BC_BUILD_CONST_KEY_MAP:
    case BC_RAISE_VARARGS:
        return -argument;
    case BC_CALL:
        return -1 - argument;
    case BC_CALL_KW:
        return -2 - argument;
    case BC_CALL_FUNCTION_EX:
        return -2 - (argument & 1);
    case BC_LOAD_ATTR:
        return argument & 1;
    case BC_LOAD_GLOBAL:
        return 1 + (argument & 1);
    case BC_LOAD_SUPER_ATTR:
        return -2 + (argument & 1);
    case BC_UNPACK_SEQUENCE:
        return argument - 1;
    case BC_UNPACK_EX:
        return (argument & 0xff) + (argument >> 8);
    default:
        return fixed_effects[opcode & 0xff];
    }
}
