/* What each step does to the stack. */
#include "lower/flow.h"

/* Steps whose effect doesn't depend on their argument. One that is in neither this table nor step_effect's switch is
 * refused by the translator. */
static const struct {
    uint8_t pops, pushes, keeps;
} fixed_effects[STEP_COUNT] = {
    [BC_BEFORE_ASYNC_WITH] = {1, 2},
    [BC_BEFORE_WITH] = {1, 2},
    [BC_BINARY_OP] = {2, 1},
    [BC_BINARY_SLICE] = {3, 1},
    [BC_BINARY_SUBSCR] = {2, 1},
    [BC_CALL_INTRINSIC_1] = {1, 1},
    [BC_CALL_INTRINSIC_2] = {2, 1},
    [BC_CHECK_EG_MATCH] = {2, 2},
    [BC_CHECK_EXC_MATCH] = {1, 1, 1},
    [BC_CLEANUP_THROW] = {3, 2},
    [BC_COMPARE_OP] = {2, 1},
    [BC_CONTAINS_OP] = {2, 1},
    [BC_CONVERT_VALUE] = {1, 1},
    [BC_DELETE_ATTR] = {1, 0},
    [BC_DELETE_SUBSCR] = {2, 0},
    [BC_END_ASYNC_FOR] = {2, 0},
    [BC_END_SEND] = {2, 1},
    [BC_FORMAT_SIMPLE] = {1, 1},
    [BC_FORMAT_WITH_SPEC] = {2, 1},
    [BC_GET_AITER] = {1, 1},
    [BC_GET_ANEXT] = {0, 1, 1},
    [BC_GET_AWAITABLE] = {1, 1},
    [BC_GET_ITER] = {1, 1},
    [BC_GET_LEN] = {0, 1, 1},
    [BC_GET_YIELD_FROM_ITER] = {1, 1},
    [BC_IMPORT_FROM] = {0, 1, 1},
    [BC_IMPORT_NAME] = {2, 1},
    [BC_IS_OP] = {2, 1},
    [BC_LOAD_ASSERTION_ERROR] = {0, 1},
    [BC_LOAD_BUILD_CLASS] = {0, 1},
    [BC_LOAD_CONST] = {0, 1},
    [BC_LOAD_DEREF] = {0, 1},
    [BC_LOAD_FAST] = {0, 1},
    [BC_LOAD_FAST_AND_CLEAR] = {0, 1},
    [BC_LOAD_FROM_DICT_OR_DEREF] = {1, 1},
    [BC_LOAD_FROM_DICT_OR_GLOBALS] = {1, 1},
    [BC_LOAD_LOCALS] = {0, 1},
    [BC_LOAD_NAME] = {0, 1},
    [BC_MAKE_FUNCTION] = {1, 1},
    [BC_MATCH_CLASS] = {3, 1},
    [BC_MATCH_KEYS] = {0, 1, 2},
    [BC_MATCH_MAPPING] = {0, 1, 1},
    [BC_MATCH_SEQUENCE] = {0, 1, 1},
    [BC_POP_EXCEPT] = {1, 0},
    [BC_POP_JUMP_IF_FALSE] = {1, 0},
    [BC_POP_JUMP_IF_NONE] = {1, 0},
    [BC_POP_JUMP_IF_NOT_NONE] = {1, 0},
    [BC_POP_JUMP_IF_TRUE] = {1, 0},
    [BC_POP_TOP] = {1, 0},
    [BC_PUSH_EXC_INFO] = {1, 2},
    [BC_PUSH_NULL] = {0, 1},
    [STEP_PUSH_PADDING] = {0, 1},
    [BC_RETURN_GENERATOR] = {0, 1},
    [BC_RETURN_VALUE] = {1, 0},
    [BC_SET_FUNCTION_ATTRIBUTE] = {2, 1},
    [BC_STORE_ATTR] = {2, 0},
    [BC_STORE_DEREF] = {1, 0},
    [BC_STORE_FAST] = {1, 0},
    [BC_STORE_GLOBAL] = {1, 0},
    [BC_STORE_NAME] = {1, 0},
    [BC_STORE_SLICE] = {4, 0},
    [BC_STORE_SUBSCR] = {3, 0},
    [BC_TO_BOOL] = {1, 1},
    [BC_UNARY_INVERT] = {1, 1},
    [BC_UNARY_NEGATIVE] = {1, 1},
    [BC_UNARY_NOT] = {1, 1},
    [BC_BUILD_TEMPLATE] = {2, 1},
    [BC_LOAD_SPECIAL] = {1, 1},
    [STEP_DEFER_ANNOTATIONS] = {1, 0},
    [STEP_READ_ANNOTATIONS] = {1, 1},
    [STEP_WRITE_ANNOTATE] = {2, 0},
    [STEP_IMPORT_LAZILY] = {2, 1},
    [STEP_IMPORT_AS_LISTED] = {2, 1},
    [STEP_PREPARE_BINDING] = {0, 0, 1},
};

ArgumentKind step_argument_kind(int opcode)
{
    switch (opcode) {
    case STEP_READ_ANNOTATIONS:
    case STEP_IMPORT_LAZILY:
    case STEP_IMPORT_AS_LISTED:
    case STEP_PREPARE_BINDING:
        return ARGUMENT_NAME;
    default:
        return opcode < BC_UNKNOWN ? bytecode_argument_kind(opcode) : ARGUMENT_NUMBER;
    }
}

int step_iterator_distance(const Step *step)
{
    return step->argument & ITERATOR_HAS_INDEX ? 2 : 1;
}

Effect step_effect(const Step *step)
{
    int n = step->argument;

    switch (step->opcode) {
    case BC_BUILD_LIST:
    case BC_BUILD_SET:
    case BC_BUILD_SLICE:
    case BC_BUILD_STRING:
    case BC_BUILD_TUPLE:
        return (Effect){n, 1};
    case BC_BUILD_MAP:
        return (Effect){2 * n, 1};
    case BC_BUILD_CONST_KEY_MAP:
        return (Effect){n + 1, 1};
    case BC_CALL:
        return (Effect){n + 2, 1};
    case BC_CALL_KW:
        return (Effect){n + 3, 1};
    case BC_CALL_FUNCTION_EX:
        return (Effect){3 + (n & 1), 1};
    case BC_COPY:
        return (Effect){0, 1, .peek = n};
    case BC_SWAP:
    case STEP_ORDER_CALLEE:
        return (Effect){.peek = n};
    case BC_DICT_UPDATE:
    case BC_LIST_APPEND:
    case BC_LIST_EXTEND:
    case BC_SET_ADD:
    case BC_SET_UPDATE:
        return (Effect){1, .peek = n};
    case BC_DICT_MERGE: /* the dict, and the callable that an error names */
        return (Effect){1, .keeps = 1, .peek = n + 3};
    case BC_MAP_ADD:
        return (Effect){2, .peek = n};
    case BC_LOAD_ATTR:
        return (Effect){1, 1 + (n & 1)};
    case BC_LOAD_GLOBAL:
        return (Effect){0, 1 + (n & 1)};
    case BC_LOAD_SUPER_ATTR:
        return (Effect){3, 1 + (n & 1)};
    case BC_RAISE_VARARGS:
        return (Effect){n};
    case BC_RERAISE:
        return (Effect){1, .peek = n};
    case STEP_HELPER:
        return (Effect){n >> 16, n >> 8 & 0xff};
    case BC_UNPACK_SEQUENCE:
        return (Effect){1, n};
    case BC_UNPACK_EX:
        return (Effect){1, (n & 0xff) + 1 + (n >> 8)};
    case BC_YIELD_VALUE:
        return (Effect){1, 1, .peek = n};
    case BC_FOR_ITER:
        return (Effect){0, 1, .peek = step_iterator_distance(step)};
    case BC_SEND:
        return (Effect){1, 1, .peek = step_iterator_distance(step)};
    case BC_WITH_EXCEPT_START: /* __exit__ is under n more slots */
        return (Effect){0, 1, .keeps = 3, .peek = 4 + n};
    case BC_BUILD_INTERPOLATION:
        return (Effect){2 + (n & 1), 1};
    default:
        return (Effect){fixed_effects[step->opcode].pops, fixed_effects[step->opcode].pushes,
                        fixed_effects[step->opcode].keeps};
    }
}

bool step_falls_through(const Step *step)
{
    switch (step->opcode) {
    case BC_JUMP_FORWARD:
    case BC_JUMP_BACKWARD:
    case BC_RETURN_VALUE:
    case BC_RETURN_CONST:
    case BC_RAISE_VARARGS:
    case BC_RERAISE:
        return false;
    default:
        return true;
    }
}

bool step_can_raise(const Step *step)
{
    switch (step->opcode) {
    case BC_NOP:
    case BC_RESUME:
    case BC_LOAD_CONST:
    case BC_PUSH_NULL:
    case STEP_PUSH_PADDING:
    case BC_POP_TOP:
    case BC_COPY:
    case BC_SWAP:
    case STEP_ORDER_CALLEE:
    case BC_STORE_FAST:
    case BC_LOAD_FAST_AND_CLEAR:
    case BC_JUMP_FORWARD:
    case BC_END_SEND:
    case BC_PUSH_EXC_INFO:
    case BC_POP_EXCEPT:
    case BC_RETURN_VALUE:
    case BC_RETURN_CONST:
        return false;
    default:
        return true;
    }
}
