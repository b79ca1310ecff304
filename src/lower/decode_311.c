/* What 3.11 and 3.12 do otherwise than 3.13. */
#include "lower/decode.h"

#include "object/tuple.h"

/* A call's NULL comes under the callable. Its keywords were named by an earlier instruction, and are not on the stack.
 */
static void add_call(Decoder *decoder, int count)
{
    add_step(decoder, STEP_ORDER_CALLEE, count + 2);
    if (decoder->keywords)
        add_constant(decoder, decoder->keywords);
    add_step(decoder, decoder->keywords ? BC_CALL_KW : BC_CALL, count);
    decoder->keywords = EMPTY;
}

static void note_keywords(Decoder *decoder, int index)
{
    const Tuple *constants = decoder->flow->code->constants;

    if ((size_t)index >= constants->len)
        flow_refuse(decoder->flow, decoder->at.offset, "the argument is out of range");
    decoder->keywords = constants->items[index];
    add_marker(decoder, BC_NOP, 0);
}

/* Only the RESUME after a yield says whether it is part of an await or a `yield from`. */
static void add_yield(Decoder *decoder)
{
    BytecodeInstruction next = decode_peek(decoder);
    add_step(decoder, BC_YIELD_VALUE, next.opcode == BC_RESUME && next.argument >= 2);
}

/* The opposite condition, over a plain jump. Translation makes one instruction of the two. */
static void add_backward_branch(Decoder *decoder, int opposite)
{
    add_step(decoder, opposite, 0)->target = decoder->at.end;
    add_jump(decoder, BC_JUMP_BACKWARD);
}

static void expect_next(Decoder *decoder, int opcode)
{
    if (!decode_next(decoder) || decoder->at.opcode != opcode)
        flow_refuse(decoder->flow, decoder->at.offset, "a SEND is not followed by its loop");
}

/* 3.11's loop of SEND has no CLEANUP_THROW and no END_SEND. They are added at its foot, for link_delegations. */
static void add_delegation(Decoder *decoder)
{
    int exit = add_jump(decoder, BC_SEND)->target;

    expect_next(decoder, BC_YIELD_VALUE);
    add_step(decoder, BC_YIELD_VALUE, 1);
    expect_next(decoder, BC_RESUME);
    add_marker(decoder, BC_RESUME, decoder->at.argument);
    expect_next(decoder, BC_JUMP_BACKWARD_NO_INTERRUPT);
    add_jump(decoder, BC_JUMP_FORWARD);
    add_step(decoder, BC_CLEANUP_THROW, 0)->is_target = true;
    add_step(decoder, BC_END_SEND, 0)->is_target = true;
    add_step(decoder, BC_JUMP_FORWARD, 0)->target = exit;
}

void link_delegations(Flow *flow)
{
    for (Step *send = flow->steps.items; send < flow->steps.items + flow->steps.len; send++) {
        if (send->opcode != BC_SEND)
            continue;

        int cleanup = (int)(send - flow->steps.items);
        while (flow->steps.items[cleanup].opcode != BC_CLEANUP_THROW)
            cleanup++;
        send->target = cleanup + 1;
        send[1].handler = (int)flow->handlers.len;
        vector_push(flow->vm, &flow->handlers, (FlowHandler){cleanup, DEPTH_OF_ITS_STEP});
    }
}

static bool decode_311_only(Decoder *decoder)
{
    switch (decoder->at.opcode) {
    case BC_PRECALL:
        add_marker(decoder, BC_NOP, 0);
        break;
    case BC_LOAD_ATTR:
        add_step(decoder, BC_LOAD_ATTR, decoder->at.argument << 1);
        break;
    case BC_FOR_ITER:
        add_jump(decoder, BC_FOR_ITER)->argument = FOR_EXIT_POPS;
        break;
    case BC_SEND:
        add_delegation(decoder);
        break;
    case BC_ASYNC_GEN_WRAP:
        add_step(decoder, BC_CALL_INTRINSIC_1, INTRINSIC_ASYNC_GEN_WRAP);
        break;
    case BC_PREP_RERAISE_STAR:
        add_step(decoder, BC_CALL_INTRINSIC_2, INTRINSIC_PREP_RERAISE_STAR);
        break;
    case BC_POP_JUMP_FORWARD_IF_FALSE:
        add_jump(decoder, BC_POP_JUMP_IF_FALSE);
        break;
    case BC_POP_JUMP_FORWARD_IF_TRUE:
        add_jump(decoder, BC_POP_JUMP_IF_TRUE);
        break;
    case BC_POP_JUMP_FORWARD_IF_NONE:
        add_jump(decoder, BC_POP_JUMP_IF_NONE);
        break;
    case BC_POP_JUMP_FORWARD_IF_NOT_NONE:
        add_jump(decoder, BC_POP_JUMP_IF_NOT_NONE);
        break;
    case BC_POP_JUMP_BACKWARD_IF_FALSE:
        add_backward_branch(decoder, BC_POP_JUMP_IF_TRUE);
        break;
    case BC_POP_JUMP_BACKWARD_IF_TRUE:
        add_backward_branch(decoder, BC_POP_JUMP_IF_FALSE);
        break;
    case BC_POP_JUMP_BACKWARD_IF_NONE:
        add_backward_branch(decoder, BC_POP_JUMP_IF_NOT_NONE);
        break;
    case BC_POP_JUMP_BACKWARD_IF_NOT_NONE:
        add_backward_branch(decoder, BC_POP_JUMP_IF_NONE);
        break;
    default:
        return false;
    }
    return true;
}

bool decode_311_instruction(Decoder *decoder)
{
    int opcode = decoder->at.opcode, n = decoder->at.argument;

    switch (opcode) {
    case BC_KW_NAMES:
        note_keywords(decoder, n);
        break;
    case BC_CALL:
        add_call(decoder, n);
        break;
    case BC_CALL_FUNCTION_EX:
        add_step(decoder, STEP_ORDER_CALLEE, 3 + (n & 1));
        add_step(decoder, opcode, n & 1);
        break;
    case BC_DICT_MERGE: /* no NULL lies between the callable and the arguments */
        add_unchecked_step(decoder, opcode, 0);
        break;
    case BC_LOAD_GLOBAL:
        if (n & 1)
            add_step(decoder, BC_PUSH_NULL, 0);
        add_step(decoder, opcode, n & ~1);
        break;
    case BC_COMPARE_OP:
        add_step(decoder, opcode, MIN(decoder->version == 311 ? n : n >> 4, 0xff) << 5);
        break;
    case BC_END_FOR:
        add_step(decoder, BC_POP_TOP, 0);
        break;
    case BC_YIELD_VALUE:
        add_yield(decoder);
        break;
    default:
        return (decoder->version == 311 && decode_311_only(decoder)) || decode_older_instruction(decoder);
    }
    return true;
}
