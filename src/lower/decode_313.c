/* The normaliser for 3.11 and later, whose handlers are already in a table. An instruction means what it does in 3.13,
 * unless its own version's file says otherwise. */
#include "lower/decode.h"

static void decode_313_instruction(Decoder *decoder)
{
    int opcode = decoder->at.opcode, n = decoder->at.argument;

    switch (opcode) {
    case BC_NOP:
    case BC_RESUME:
        return add_marker(decoder, opcode, n);
    case BC_END_FOR: /* a loop's exit pushes nothing for it to pop */
        return add_marker(decoder, BC_NOP, 0);
    case BC_LOAD_FAST_LOAD_FAST:
        return add_pair(decoder, BC_LOAD_FAST, BC_LOAD_FAST);
    case BC_STORE_FAST_LOAD_FAST:
        return add_pair(decoder, BC_STORE_FAST, BC_LOAD_FAST);
    case BC_STORE_FAST_STORE_FAST:
        return add_pair(decoder, BC_STORE_FAST, BC_STORE_FAST);
    case BC_LOAD_FAST_CHECK: /* the verifier decides which loads need a check */
        return (void)add_step(decoder, BC_LOAD_FAST, n);
    case BC_YIELD_VALUE:
        return (void)add_step(decoder, opcode, n != 0);
    case BC_JUMP_BACKWARD_NO_INTERRUPT:
        return (void)add_jump(decoder, BC_JUMP_FORWARD);
    default:
        return (void)(decoder->at.kind == ARGUMENT_JUMP ? add_jump(decoder, opcode) : add_step(decoder, opcode, n));
    }
}

/* The handler that wraps every generator's body. Unwinding does its work, so a plain generator needs no handler. */
static bool only_converts_stop_iteration(const Flow *flow, int target)
{
    const Step *step = &flow->steps.items[target];

    return step->opcode == BC_CALL_INTRINSIC_1 && step->argument == INTRINSIC_STOPITERATION_ERROR &&
           (size_t)target + 1 < flow->steps.len && step[1].opcode == BC_RERAISE;
}

static void assign_handlers(Decoder *decoder)
{
    Flow *flow = decoder->flow;
    Step *step = flow->steps.items, *end = step + flow->steps.len;
    ExceptionRange range;

    for (size_t position = 0; code_next_exception_range(flow->code, &position, &range);) {
        int target = step_for_offset(decoder, range.target, range.start);

        if (range.depth < 0 || range.depth > MAX_STACK_DEPTH)
            flow_refuse(flow, range.start, "a handler's depth is out of range");
        if (only_converts_stop_iteration(flow, target))
            continue;
        vector_push(flow->vm, &flow->handlers, (FlowHandler){target, range.depth, range.pushes_offset});
        for (; step < end && step->offset < range.end; step++) {
            if (step->offset >= range.start && (step_can_raise(step) || flow->lowering == LOWERING_TRACED))
                step->handler = (int)flow->handlers.len - 1;
        }
    }
}

void decode_with_exception_table(Decoder *decoder)
{
    int version = decoder->version;

    while (decode_next(decoder)) {
        if (!(version < 313 && decode_311_instruction(decoder)) && !(version > 313 && decode_314_instruction(decoder)))
            decode_313_instruction(decoder);
    }
    resolve_jumps(decoder);
    assign_handlers(decoder);
    if (version == 311)
        link_delegations(decoder->flow);
}
