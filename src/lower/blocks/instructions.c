/* The steps for the instructions of 3.6 to 3.10 that have nothing to do with blocks, and for those that 2.7 shares. */
#include "lower/blocks/normaliser.h"

/* BINARY_OP's argument for an operator's instruction, or -1. */
static int operator_argument(int opcode)
{
#define OPERATOR(name, op)  \
    case BC_BINARY_##name:  \
        return op;          \
    case BC_INPLACE_##name: \
        return (op) + BINARY_IN_PLACE;

    switch (opcode) {
        OPERATOR(ADD, BINARY_ADD)
        OPERATOR(AND, BINARY_AND)
        OPERATOR(FLOOR_DIVIDE, BINARY_FLOOR_DIVIDE)
        OPERATOR(LSHIFT, BINARY_LEFT_SHIFT)
        OPERATOR(MATRIX_MULTIPLY, BINARY_MATRIX_MULTIPLY)
        OPERATOR(MODULO, BINARY_REMAINDER)
        OPERATOR(MULTIPLY, BINARY_MULTIPLY)
        OPERATOR(OR, BINARY_OR)
        OPERATOR(POWER, BINARY_POWER)
        OPERATOR(RSHIFT, BINARY_RIGHT_SHIFT)
        OPERATOR(SUBTRACT, BINARY_SUBTRACT)
        OPERATOR(TRUE_DIVIDE, BINARY_TRUE_DIVIDE)
        OPERATOR(XOR, BINARY_XOR)
    default:
        return -1;
    }
#undef OPERATOR
}

static void put_exception_match(Normaliser *normaliser)
{
    put_helper(normaliser, normaliser->version == 207 ? HELPER_python2_match_exception : HELPER_match_exception_class,
               2, 1);
}

static void expand_comparison(Normaliser *normaliser, int which)
{
    enum { IN = 6, NOT_IN, IS, IS_NOT, EXCEPTION_MATCH };

    if (which > (normaliser->version < 309 ? EXCEPTION_MATCH : COMPARE_GE))
        refuse_instruction(normaliser, "the argument is out of range");
    if (which == EXCEPTION_MATCH)
        put_exception_match(normaliser);
    else if (which >= IN)
        put(normaliser, which >= IS ? BC_IS_OP : BC_CONTAINS_OP, which == NOT_IN || which == IS_NOT);
    else
        put(normaliser, BC_COMPARE_OP, which << 5);
}

/* A tracer must hear that a jump went backwards, and only a plain one tells it. */
static void put_branch(Normaliser *normaliser, bool when)
{
    int target = target_place(normaliser);

    if (target > normaliser->place || normaliser->flow->lowering != LOWERING_TRACED)
        return put_jump(normaliser, when ? BC_POP_JUMP_IF_TRUE : BC_POP_JUMP_IF_FALSE, target);

    int onward = new_label(normaliser);
    put_jump(normaliser, when ? BC_POP_JUMP_IF_FALSE : BC_POP_JUMP_IF_TRUE, onward);
    put_jump(normaliser, BC_JUMP_BACKWARD, target);
    put_label(normaliser, onward);
}

static void expand_subscript(Normaliser *normaliser, int opcode, int slicing_opcode)
{
    put(normaliser, retract_step(normaliser, BC_BUILD_SLICE, 2) ? slicing_opcode : opcode, 0);
}

/* Replaces the top `count` slots with a new container that has taken in each of them. */
static void expand_gathering(Normaliser *normaliser, int build, int extend, int count)
{
    int level = normaliser->depth - count;

    put(normaliser, build, 0);
    for (int distance = count + 1; distance > 1; distance--) {
        put(normaliser, BC_COPY, distance);
        put(normaliser, extend, extend == BC_DICT_MERGE ? count : 1);
    }
    put_drop(normaliser, level, true);
}

/* ---- Suspending ---- */

static void put_resume(Normaliser *normaliser)
{
    add_marker(normaliser->decoder, BC_RESUME, 1);
    follow_steps(normaliser);
}

static void expand_yield(Normaliser *normaliser)
{
    put_forgetting(normaliser);
    if (normaliser->flow->code->flags & CODE_ASYNC_GENERATOR)
        put(normaliser, BC_CALL_INTRINSIC_1, INTRINSIC_ASYNC_GEN_WRAP);
    put(normaliser, BC_YIELD_VALUE, 0);
    put_resume(normaliser);
}

/* While it waits, f_lasti is that of the instruction before, since CPython runs this one again for each value. */
static void expand_yield_from(Normaliser *normaliser)
{
    int send = new_label(normaliser), thrown = new_label(normaliser), done = new_label(normaliser);

    put_label(normaliser, send);
    put_jump(normaliser, BC_SEND, done);

    int handler = add_handler(normaliser, thrown, normaliser->depth, false);
    Step *yield = put(normaliser, BC_YIELD_VALUE, 1);
    yield->handler = handler;
    yield->offset -= 2;
    put_resume(normaliser);
    put_jump(normaliser, BC_JUMP_FORWARD, send);
    put_label(normaliser, thrown);
    put(normaliser, BC_CLEANUP_THROW, 0);
    put_label(normaliser, done);
    put(normaliser, BC_END_SEND, 0);
}

static int opcode_before(const Normaliser *normaliser, int count)
{
    return normaliser->place >= count ? normaliser->places.items[normaliser->place - count].at.opcode : BC_NOP;
}

/* GET_AWAITABLE's argument in later versions: 1 for the result of __aenter__, 2 for that of __aexit__. */
static int awaited_role(const Normaliser *normaliser)
{
    int last = opcode_before(normaliser, 1);
    bool calls_exit = last == BC_CALL_FUNCTION && opcode_before(normaliser, 2) == BC_DUP_TOP;

    if (last == BC_BEFORE_ASYNC_WITH)
        return 1;
    return last == BC_WITH_CLEANUP_START || last == BC_WITH_EXCEPT_START || calls_exit ? 2 : 0;
}

/* ---- The rest ---- */

/* 3.10 leaves a flag above what was matched. */
static void expand_match(Normaliser *normaliser, int opcode, int argument)
{
    put_checked(normaliser, opcode, argument);
    put(normaliser, BC_COPY, 1);
    put_constant(normaliser, NONE);
    put(normaliser, BC_IS_OP, 1);
}

static void expand_store_annotation(Normaliser *normaliser, int name)
{
    put_name(normaliser, name);
    put(normaliser, BC_LOAD_LOCALS, 0);
    put_helper(normaliser, HELPER_store_annotation, 3, 0);
}

/* What has the same name, argument and stack in 3.13. */
static void expand_unchanged(Normaliser *normaliser)
{
    const BytecodeInstruction *at = &normaliser->decoder->at;

    if (decode_older_instruction(normaliser->decoder))
        return follow_steps(normaliser);
    if (at->opcode >= BC_UNKNOWN || at->kind == ARGUMENT_JUMP)
        refuse_instruction(normaliser, "this opcode does not belong in a code object");
    put_checked(normaliser, at->opcode, at->argument);
}

static void expand_plain_instruction(Normaliser *normaliser, int opcode, int n)
{
    switch (opcode) {
    case BC_NOP:
        return;
    case BC_GEN_START:
        return put_checked(normaliser, BC_POP_TOP, 0);
    case BC_ROT_TWO:
        return put_sink(normaliser, 2);
    case BC_ROT_THREE:
        return put_sink(normaliser, 3);
    case BC_ROT_FOUR:
        return put_sink(normaliser, 4);
    case BC_ROT_N:
        return put_sink(normaliser, n);
    case BC_DUP_TOP:
        return put_checked(normaliser, BC_COPY, 1);
    case BC_DUP_TOP_TWO:
        put(normaliser, BC_COPY, 2);
        return put_checked(normaliser, BC_COPY, 2);

    case BC_LOAD_GLOBAL:
        return put_checked(normaliser, opcode, n << 1);
    case BC_LOAD_ATTR:
        return expand_attribute(normaliser);
    case BC_STORE_ANNOTATION:
        return expand_store_annotation(normaliser, n);
    case BC_COMPARE_OP:
        return expand_comparison(normaliser, n);
    case BC_BINARY_SUBSCR:
        return expand_subscript(normaliser, opcode, BC_BINARY_SLICE);
    case BC_STORE_SUBSCR:
        return expand_subscript(normaliser, opcode, BC_STORE_SLICE);

    case BC_MAP_ADD: /* before 3.8 the key is on top */
        put_sink(normaliser, normaliser->version < 308 ? 2 : 1);
        return put_checked(normaliser, opcode, n);
    case BC_DICT_MERGE: /* the callable is one slot nearer than in 3.13 */
        if (n != 1)
            refuse_instruction(normaliser, "the argument is out of range");
        return (void)put(normaliser, opcode, 0);
    case BC_BUILD_LIST_UNPACK:
        return expand_gathering(normaliser, BC_BUILD_LIST, BC_LIST_EXTEND, n);
    case BC_BUILD_TUPLE_UNPACK:
    case BC_BUILD_TUPLE_UNPACK_WITH_CALL:
        expand_gathering(normaliser, BC_BUILD_LIST, BC_LIST_EXTEND, n);
        return put_checked(normaliser, BC_CALL_INTRINSIC_1, INTRINSIC_LIST_TO_TUPLE);
    case BC_BUILD_SET_UNPACK:
        return expand_gathering(normaliser, BC_BUILD_SET, BC_SET_UPDATE, n);
    case BC_BUILD_MAP_UNPACK:
        return expand_gathering(normaliser, BC_BUILD_MAP, BC_DICT_UPDATE, n);
    case BC_BUILD_MAP_UNPACK_WITH_CALL:
        return expand_gathering(normaliser, BC_BUILD_MAP, BC_DICT_MERGE, n);

    case BC_JUMP_FORWARD:
    case BC_JUMP_ABSOLUTE:
        return put_goto(normaliser, target_place(normaliser));
    case BC_POP_JUMP_IF_TRUE:
    case BC_POP_JUMP_IF_FALSE:
        return put_branch(normaliser, opcode == BC_POP_JUMP_IF_TRUE);
    case BC_JUMP_IF_NOT_EXC_MATCH:
        put_exception_match(normaliser);
        return put_branch(normaliser, false);
    case BC_FOR_ITER:
        return put_jump(normaliser, opcode, target_place(normaliser));

    case BC_CALL_FUNCTION:
        return expand_call(normaliser, BC_CALL, n);
    case BC_CALL_FUNCTION_KW:
        return expand_call(normaliser, BC_CALL_KW, n);
    case BC_CALL_METHOD:
        return put_checked(normaliser, BC_CALL, n);
    case BC_CALL_FUNCTION_EX:
        return expand_unpacked_call(normaliser, n & 1);
    case BC_MAKE_FUNCTION:
        return expand_make_function(normaliser);

    case BC_YIELD_VALUE:
        return expand_yield(normaliser);
    case BC_YIELD_FROM:
        return expand_yield_from(normaliser);
    case BC_GET_AWAITABLE:
        return put_checked(normaliser, opcode, awaited_role(normaliser));
    case BC_GET_AITER: /* 3.6 awaits the result */
        return normaliser->version == 306 ? put_helper(normaliser, HELPER_awaited_async_iterator, 1, 1)
                                          : expand_unchanged(normaliser);

    case BC_MATCH_KEYS:
    case BC_MATCH_CLASS:
        return expand_match(normaliser, opcode, n);
    case BC_COPY_DICT_WITHOUT_KEYS:
        put(normaliser, BC_COPY, 2);
        return put_helper(normaliser, HELPER_dict_without_keys, 2, 1);
    default:
        return expand_unchanged(normaliser);
    }
}

void expand_instruction(Normaliser *normaliser)
{
    int opcode = normaliser->decoder->at.opcode, operation = operator_argument(opcode);

    if (operation >= 0)
        put(normaliser, BC_BINARY_OP, operation);
    else if (ends_long_display(normaliser, &normaliser->decoder->at))
        expand_long_display(normaliser);
    else if (normaliser->version == 207 && expand_python27_instruction(normaliser))
        return;
    else if (!expand_block_instruction(normaliser))
        expand_plain_instruction(normaliser, opcode, normaliser->decoder->at.argument);
}
