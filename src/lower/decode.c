/* 3.13 bytecode to steps. Prefixes, padding and paired instructions end here, and every operand is checked. */
#include "lower/flow.h"

#include "object/bytes.h"
#include "object/object.h"

void flow_refuse(const Flow *flow, int offset, const char *reason)
{
    raise_error(flow->vm, EXC_SystemError, "bad bytecode in %U at offset %d: %s", flow->code->qualified_name, offset,
                reason);
}

static int name_index(int opcode, int argument)
{
    if (opcode == BC_LOAD_SUPER_ATTR)
        return argument >> 2;
    return opcode == BC_LOAD_GLOBAL || opcode == BC_LOAD_ATTR ? argument >> 1 : argument;
}

static bool number_is_valid(const Flow *flow, int opcode, int argument)
{
    switch (opcode) {
    case BC_BINARY_OP:
        return argument < 2 * BINARY_DIVMOD;
    case BC_COMPARE_OP:
        return argument >> 5 <= COMPARE_GE;
    case BC_BUILD_SLICE:
        return argument == 2 || argument == 3;
    case BC_CONVERT_VALUE:
        return argument >= 1 && argument <= 3;
    case BC_RAISE_VARARGS:
    case BC_RERAISE:
    case BC_GET_AWAITABLE:
        return argument <= 2;
    case BC_CALL_INTRINSIC_1:
        return argument > 0 && argument < INTRINSIC_1_COUNT;
    case BC_CALL_INTRINSIC_2:
        return argument > 0 && argument < INTRINSIC_2_COUNT;
    case BC_COPY_FREE_VARS:
        return argument == flow->code->free_count;
    case BC_COPY:
    case BC_SWAP:
    case BC_LIST_APPEND:
    case BC_LIST_EXTEND:
    case BC_SET_ADD:
    case BC_SET_UPDATE:
    case BC_MAP_ADD:
    case BC_DICT_UPDATE:
    case BC_DICT_MERGE:
        return argument > 0 && argument <= MAX_STACK_DEPTH;
    case BC_UNPACK_EX:
        return argument >> 8 <= MAX_STACK_DEPTH;
    default:
        return argument <= MAX_STACK_DEPTH;
    }
}

static bool argument_is_valid(const Flow *flow, int opcode, int argument)
{
    switch (bytecode_argument_kind(opcode)) {
    case ARGUMENT_CONSTANT:
        return (size_t)argument < flow->code->constants->len;
    case ARGUMENT_NAME:
        return (size_t)name_index(opcode, argument) < flow->code->names->len;
    case ARGUMENT_LOCAL:
    case ARGUMENT_CELL:
        return argument < flow->variable_count;
    case ARGUMENT_NUMBER:
        return number_is_valid(flow, opcode, argument);
    default:
        return true;
    }
}

static Step *add_step(Flow *flow, int opcode, int argument, int offset)
{
    if (!argument_is_valid(flow, opcode, argument))
        flow_refuse(flow, offset, "the argument is out of range");
    vector_push(
        flow->vm, &flow->steps,
        (Step){.opcode = opcode, .argument = argument, .offset = offset, .target = NO_STEP, .handler = NO_HANDLER});
    return &flow->steps.items[flow->steps.len - 1];
}

static void add_pair(Flow *flow, int first, int second, int argument, int offset)
{
    add_step(flow, first, argument >> 4, offset);
    add_step(flow, second, argument & 15, offset + 1);
}

/* Until resolve_jumps, a target counts units of the bytecode. */
static void add_instruction(Flow *flow, int opcode, int argument, int offset, int next_unit)
{
    switch (opcode) {
    case BC_NOP:
    case BC_RESUME:
        if (flow->lowering == LOWERING_TRACED)
            add_step(flow, opcode, argument & 0xff, offset);
        return;
    case BC_END_FOR: /* a loop's exit pushes nothing for it to pop */
        return;
    case BC_LOAD_FAST_LOAD_FAST:
        return add_pair(flow, BC_LOAD_FAST, BC_LOAD_FAST, argument, offset);
    case BC_STORE_FAST_LOAD_FAST:
        return add_pair(flow, BC_STORE_FAST, BC_LOAD_FAST, argument, offset);
    case BC_STORE_FAST_STORE_FAST:
        return add_pair(flow, BC_STORE_FAST, BC_STORE_FAST, argument, offset);
    case BC_LOAD_FAST_CHECK: /* the verifier decides which loads need a check */
        add_step(flow, BC_LOAD_FAST, argument, offset);
        return;
    case BC_JUMP_BACKWARD:
    case BC_JUMP_BACKWARD_NO_INTERRUPT:
        if (argument > next_unit)
            flow_refuse(flow, offset, "a jump leaves the code");
        add_step(flow, opcode == BC_JUMP_BACKWARD ? opcode : BC_JUMP_FORWARD, 0, offset)->target = next_unit - argument;
        return;
    default:
        add_step(flow, opcode, argument, offset)->target =
            bytecode_argument_kind(opcode) == ARGUMENT_JUMP ? next_unit + argument : NO_STEP;
    }
}

/* step_at[unit] becomes one more than the number of the first step at or after an instruction that starts there. */
static void read_instructions(Flow *flow, int *step_at, int unit_count)
{
    const uint8_t *bytes = (const uint8_t *)flow->code->bytecode->data;
    int argument = 0;

    for (int unit = 0; unit < unit_count;) {
        int offset = 2 * unit, opcode = bytes[offset];

        if (!bytecode_name(opcode))
            flow_refuse(flow, offset, "unknown opcode");
        if (argument >> 21)
            flow_refuse(flow, offset, "the argument is out of range");
        step_at[unit] = (int)flow->steps.len + 1;
        argument = argument << 8 | bytes[offset + 1];
        unit += 1 + bytecode_cache_count(opcode);
        if (opcode != BC_EXTENDED_ARG) {
            add_instruction(flow, opcode, argument, offset, unit);
            argument = 0;
        }
    }
}

static int step_for_unit(Flow *flow, const int *step_at, int unit, int from_offset)
{
    bool inside = unit >= 0 && (size_t)unit < flow->code->bytecode->size / 2;

    if (!inside || step_at[unit] == 0 || (size_t)step_at[unit] > flow->steps.len)
        flow_refuse(flow, from_offset, "a jump or handler does not lead to an instruction");
    flow->steps.items[step_at[unit] - 1].is_target = true;
    return step_at[unit] - 1;
}

static void resolve_jumps(Flow *flow, const int *step_at)
{
    for (Step *step = flow->steps.items; step < flow->steps.items + flow->steps.len; step++) {
        if (step->target != NO_STEP)
            step->target = step_for_unit(flow, step_at, step->target, step->offset);
    }
}

/* The handler that wraps every generator's body. Unwinding does its work, so a plain generator needs no handler. */
static bool only_converts_stop_iteration(const Flow *flow, int target)
{
    const Step *step = &flow->steps.items[target];

    return step->opcode == BC_CALL_INTRINSIC_1 && step->argument == INTRINSIC_STOPITERATION_ERROR &&
           (size_t)target + 1 < flow->steps.len && step[1].opcode == BC_RERAISE;
}

static void assign_handlers(Flow *flow, const int *step_at)
{
    Step *step = flow->steps.items, *end = step + flow->steps.len;
    ExceptionRange range;

    for (size_t position = 0; code_next_exception_range(flow->code, &position, &range);) {
        int target = step_for_unit(flow, step_at, range.target / 2, range.start);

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

void flow_decode(Flow *flow)
{
    size_t unit_count = flow->code->bytecode->size / 2;

    if (flow->code->local_names->len > MAX_VARIABLES)
        flow_refuse(flow, 0, "too many variables");
    if (unit_count > 1 << 26)
        flow_refuse(flow, 0, "the code is too long");
    flow->variable_count = (int)flow->code->local_names->len;

    int *step_at = heap_payload(flow->vm, (unit_count + 1) * sizeof(int));
    read_instructions(flow, step_at, (int)unit_count);
    if (flow->steps.len == 0)
        flow_refuse(flow, 0, "there are no instructions");
    resolve_jumps(flow, step_at);
    assign_handlers(flow, step_at);
}
