/* The instruction set of CPython 3.13, under its own names and numbers.
 *
 * An instruction is two bytes, opcode then argument, followed by its cache entries of two bytes each. EXTENDED_ARG
 * prefixes widen the argument. Jumps count two-byte units from the end of the caches. */
#pragma once

#include <stdbool.h>

/* What an instruction's argument means. */
typedef enum {
    ARGUMENT_NONE,
    ARGUMENT_NUMBER,
    ARGUMENT_CONSTANT, /* an index into co_consts */
    ARGUMENT_NAME,     /* an index into co_names, shifted left for LOAD_GLOBAL, LOAD_ATTR and LOAD_SUPER_ATTR */
    ARGUMENT_LOCAL,    /* an index into the local variables, or two of four bits each */
    ARGUMENT_CELL,     /* the index of a local variable that holds a cell */
    ARGUMENT_JUMP,
} ArgumentKind;

/* name, number, argument, cache entries */
#define PYTHON313_OPCODES(X)                   \
    X(CACHE, 0, NONE, 0)                       \
    X(BEFORE_ASYNC_WITH, 1, NONE, 0)           \
    X(BEFORE_WITH, 2, NONE, 0)                 \
    X(BINARY_SLICE, 4, NONE, 0)                \
    X(BINARY_SUBSCR, 5, NONE, 1)               \
    X(CHECK_EG_MATCH, 6, NONE, 0)              \
    X(CHECK_EXC_MATCH, 7, NONE, 0)             \
    X(CLEANUP_THROW, 8, NONE, 0)               \
    X(DELETE_SUBSCR, 9, NONE, 0)               \
    X(END_ASYNC_FOR, 10, NONE, 0)              \
    X(END_FOR, 11, NONE, 0)                    \
    X(END_SEND, 12, NONE, 0)                   \
    X(EXIT_INIT_CHECK, 13, NONE, 0)            \
    X(FORMAT_SIMPLE, 14, NONE, 0)              \
    X(FORMAT_WITH_SPEC, 15, NONE, 0)           \
    X(GET_AITER, 16, NONE, 0)                  \
    X(RESERVED, 17, NONE, 0)                   \
    X(GET_ANEXT, 18, NONE, 0)                  \
    X(GET_ITER, 19, NONE, 0)                   \
    X(GET_LEN, 20, NONE, 0)                    \
    X(GET_YIELD_FROM_ITER, 21, NONE, 0)        \
    X(INTERPRETER_EXIT, 22, NONE, 0)           \
    X(LOAD_ASSERTION_ERROR, 23, NONE, 0)       \
    X(LOAD_BUILD_CLASS, 24, NONE, 0)           \
    X(LOAD_LOCALS, 25, NONE, 0)                \
    X(MAKE_FUNCTION, 26, NONE, 0)              \
    X(MATCH_KEYS, 27, NONE, 0)                 \
    X(MATCH_MAPPING, 28, NONE, 0)              \
    X(MATCH_SEQUENCE, 29, NONE, 0)             \
    X(NOP, 30, NONE, 0)                        \
    X(POP_EXCEPT, 31, NONE, 0)                 \
    X(POP_TOP, 32, NONE, 0)                    \
    X(PUSH_EXC_INFO, 33, NONE, 0)              \
    X(PUSH_NULL, 34, NONE, 0)                  \
    X(RETURN_GENERATOR, 35, NONE, 0)           \
    X(RETURN_VALUE, 36, NONE, 0)               \
    X(SETUP_ANNOTATIONS, 37, NONE, 0)          \
    X(STORE_SLICE, 38, NONE, 0)                \
    X(STORE_SUBSCR, 39, NONE, 1)               \
    X(TO_BOOL, 40, NONE, 3)                    \
    X(UNARY_INVERT, 41, NONE, 0)               \
    X(UNARY_NEGATIVE, 42, NONE, 0)             \
    X(UNARY_NOT, 43, NONE, 0)                  \
    X(WITH_EXCEPT_START, 44, NONE, 0)          \
    X(BINARY_OP, 45, NUMBER, 1)                \
    X(BUILD_CONST_KEY_MAP, 46, NUMBER, 0)      \
    X(BUILD_LIST, 47, NUMBER, 0)               \
    X(BUILD_MAP, 48, NUMBER, 0)                \
    X(BUILD_SET, 49, NUMBER, 0)                \
    X(BUILD_SLICE, 50, NUMBER, 0)              \
    X(BUILD_STRING, 51, NUMBER, 0)             \
    X(BUILD_TUPLE, 52, NUMBER, 0)              \
    X(CALL, 53, NUMBER, 3)                     \
    X(CALL_FUNCTION_EX, 54, NUMBER, 0)         \
    X(CALL_INTRINSIC_1, 55, NUMBER, 0)         \
    X(CALL_INTRINSIC_2, 56, NUMBER, 0)         \
    X(CALL_KW, 57, NUMBER, 0)                  \
    X(COMPARE_OP, 58, NUMBER, 1)               \
    X(CONTAINS_OP, 59, NUMBER, 1)              \
    X(CONVERT_VALUE, 60, NUMBER, 0)            \
    X(COPY, 61, NUMBER, 0)                     \
    X(COPY_FREE_VARS, 62, NUMBER, 0)           \
    X(DELETE_ATTR, 63, NAME, 0)                \
    X(DELETE_DEREF, 64, CELL, 0)               \
    X(DELETE_FAST, 65, LOCAL, 0)               \
    X(DELETE_GLOBAL, 66, NAME, 0)              \
    X(DELETE_NAME, 67, NAME, 0)                \
    X(DICT_MERGE, 68, NUMBER, 0)               \
    X(DICT_UPDATE, 69, NUMBER, 0)              \
    X(ENTER_EXECUTOR, 70, NUMBER, 0)           \
    X(EXTENDED_ARG, 71, NUMBER, 0)             \
    X(FOR_ITER, 72, JUMP, 1)                   \
    X(GET_AWAITABLE, 73, NUMBER, 0)            \
    X(IMPORT_FROM, 74, NAME, 0)                \
    X(IMPORT_NAME, 75, NAME, 0)                \
    X(IS_OP, 76, NUMBER, 0)                    \
    X(JUMP_BACKWARD, 77, JUMP, 1)              \
    X(JUMP_BACKWARD_NO_INTERRUPT, 78, JUMP, 0) \
    X(JUMP_FORWARD, 79, JUMP, 0)               \
    X(LIST_APPEND, 80, NUMBER, 0)              \
    X(LIST_EXTEND, 81, NUMBER, 0)              \
    X(LOAD_ATTR, 82, NAME, 9)                  \
    X(LOAD_CONST, 83, CONSTANT, 0)             \
    X(LOAD_DEREF, 84, CELL, 0)                 \
    X(LOAD_FAST, 85, LOCAL, 0)                 \
    X(LOAD_FAST_AND_CLEAR, 86, LOCAL, 0)       \
    X(LOAD_FAST_CHECK, 87, LOCAL, 0)           \
    X(LOAD_FAST_LOAD_FAST, 88, LOCAL, 0)       \
    X(LOAD_FROM_DICT_OR_DEREF, 89, CELL, 0)    \
    X(LOAD_FROM_DICT_OR_GLOBALS, 90, NAME, 0)  \
    X(LOAD_GLOBAL, 91, NAME, 4)                \
    X(LOAD_NAME, 92, NAME, 0)                  \
    X(LOAD_SUPER_ATTR, 93, NAME, 1)            \
    X(MAKE_CELL, 94, CELL, 0)                  \
    X(MAP_ADD, 95, NUMBER, 0)                  \
    X(MATCH_CLASS, 96, NUMBER, 0)              \
    X(POP_JUMP_IF_FALSE, 97, JUMP, 1)          \
    X(POP_JUMP_IF_NONE, 98, JUMP, 1)           \
    X(POP_JUMP_IF_NOT_NONE, 99, JUMP, 1)       \
    X(POP_JUMP_IF_TRUE, 100, JUMP, 1)          \
    X(RAISE_VARARGS, 101, NUMBER, 0)           \
    X(RERAISE, 102, NUMBER, 0)                 \
    X(RETURN_CONST, 103, CONSTANT, 0)          \
    X(SEND, 104, JUMP, 1)                      \
    X(SET_ADD, 105, NUMBER, 0)                 \
    X(SET_FUNCTION_ATTRIBUTE, 106, NUMBER, 0)  \
    X(SET_UPDATE, 107, NUMBER, 0)              \
    X(STORE_ATTR, 108, NAME, 4)                \
    X(STORE_DEREF, 109, CELL, 0)               \
    X(STORE_FAST, 110, LOCAL, 0)               \
    X(STORE_FAST_LOAD_FAST, 111, LOCAL, 0)     \
    X(STORE_FAST_STORE_FAST, 112, LOCAL, 0)    \
    X(STORE_GLOBAL, 113, NAME, 0)              \
    X(STORE_NAME, 114, NAME, 0)                \
    X(SWAP, 115, NUMBER, 0)                    \
    X(UNPACK_EX, 116, NUMBER, 0)               \
    X(UNPACK_SEQUENCE, 117, NUMBER, 1)         \
    X(YIELD_VALUE, 118, NUMBER, 0)             \
    X(RESUME, 149, NUMBER, 0)

enum {
#define X(name, number, argument, caches) BC_##name = (number),
    PYTHON313_OPCODES(X)
#undef X
};

/* The argument of CALL_INTRINSIC_1. */
#define PYTHON313_INTRINSICS_1(X)    \
    X(INTRINSIC_1_INVALID)           \
    X(INTRINSIC_PRINT)               \
    X(INTRINSIC_IMPORT_STAR)         \
    X(INTRINSIC_STOPITERATION_ERROR) \
    X(INTRINSIC_ASYNC_GEN_WRAP)      \
    X(INTRINSIC_UNARY_POSITIVE)      \
    X(INTRINSIC_LIST_TO_TUPLE)       \
    X(INTRINSIC_TYPEVAR)             \
    X(INTRINSIC_PARAMSPEC)           \
    X(INTRINSIC_TYPEVARTUPLE)        \
    X(INTRINSIC_SUBSCRIPT_GENERIC)   \
    X(INTRINSIC_TYPEALIAS)

/* The argument of CALL_INTRINSIC_2. */
#define PYTHON313_INTRINSICS_2(X)         \
    X(INTRINSIC_2_INVALID)                \
    X(INTRINSIC_PREP_RERAISE_STAR)        \
    X(INTRINSIC_TYPEVAR_WITH_BOUND)       \
    X(INTRINSIC_TYPEVAR_WITH_CONSTRAINTS) \
    X(INTRINSIC_SET_FUNCTION_TYPE_PARAMS) \
    X(INTRINSIC_SET_TYPEPARAM_DEFAULT)

#define X(name) name,
enum { PYTHON313_INTRINSICS_1(X) INTRINSIC_1_COUNT };
enum { PYTHON313_INTRINSICS_2(X) INTRINSIC_2_COUNT };
#undef X

/* The name of an opcode, or NULL for a number that is none. */
const char *bytecode_name(int opcode);
int bytecode_cache_count(int opcode);
ArgumentKind bytecode_argument_kind(int opcode);

/* How much an instruction changes the depth of the stack, which is the same whether or not it jumps. */
int bytecode_stack_effect(int opcode, int argument);
