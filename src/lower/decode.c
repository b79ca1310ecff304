/* Bytecode to steps: the choice of a normaliser, and the checking of every operand. */
#include "lower/decode.h"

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
    case BC_LOAD_SPECIAL:
        return argument <= 3;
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
    if (argument < 0)
        return false;
    switch (step_argument_kind(opcode)) {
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

bool decode_next(Decoder *decoder)
{
    const Flow *flow = decoder->flow;
    const Code *code = flow->code;
    BytecodeInstruction *at = &decoder->at;

    decoder->previous = at->opcode;
    do {
        if (!bytecode_next(code->version, code->bytecode->data, code->bytecode->size, at))
            return false;
        if (at->opcode == BC_UNKNOWN)
            flow_refuse(flow, at->offset, "unknown opcode");
        if (at->argument == ARGUMENT_LIMIT)
            flow_refuse(flow, at->offset, "the argument is out of range");
        decoder->step_at[at->offset] = (int)flow->steps.len + 1;
    } while (at->opcode == BC_EXTENDED_ARG);
    decoder->part = 0;
    return true;
}

BytecodeInstruction decode_peek(const Decoder *decoder)
{
    const Code *code = decoder->flow->code;
    BytecodeInstruction next = decoder->at;

    if (!bytecode_next(code->version, code->bytecode->data, code->bytecode->size, &next))
        next.opcode = BC_UNKNOWN;
    return next;
}

Step *add_unchecked_step(Decoder *decoder, int opcode, int argument)
{
    Flow *flow = decoder->flow;

    vector_push(flow->vm, &flow->steps,
                (Step){.opcode = opcode,
                       .part = decoder->part++,
                       .argument = argument,
                       .offset = decoder->at.offset,
                       .target = NO_STEP,
                       .handler = NO_HANDLER});
    return &flow->steps.items[flow->steps.len - 1];
}

Step *add_step(Decoder *decoder, int opcode, int argument)
{
    if (!argument_is_valid(decoder->flow, opcode, argument))
        flow_refuse(decoder->flow, decoder->at.offset, "the argument is out of range");

    Step *step = add_unchecked_step(decoder, opcode, argument);
    if (step_argument_kind(opcode) == ARGUMENT_CONSTANT)
        step->constant = decoder->flow->code->constants->items[argument];
    return step;
}

void add_constant(Decoder *decoder, Value constant)
{
    Flow *flow = decoder->flow;

    if (is_object(constant)) {
        if (!flow->made_constants)
            flow->made_constants = list_new(flow->vm, 0);
        list_append(flow->vm, flow->made_constants, constant);
    }
    add_unchecked_step(decoder, BC_LOAD_CONST, 0)->constant = constant;
}

Step *add_jump(Decoder *decoder, int opcode)
{
    if (decoder->at.target < 0)
        flow_refuse(decoder->flow, decoder->at.offset, "a jump leaves the code");

    Step *step = add_step(decoder, opcode, 0);
    step->target = decoder->at.target;
    return step;
}

void add_pair(Decoder *decoder, int first, int second)
{
    add_step(decoder, first, decoder->at.argument >> 4);
    add_step(decoder, second, decoder->at.argument & 15);
}

void add_marker(Decoder *decoder, int opcode, int argument)
{
    if (decoder->flow->lowering == LOWERING_TRACED)
        add_step(decoder, opcode, argument & 0xff);
    else
        decoder->part++;
}

int step_for_offset(Decoder *decoder, int offset, int from_offset)
{
    Flow *flow = decoder->flow;
    int step = (size_t)offset < flow->code->bytecode->size ? decoder->step_at[offset] - 1 : NO_STEP;

    if ((size_t)step >= flow->steps.len)
        flow_refuse(flow, from_offset, "a jump or handler does not lead to an instruction");
    flow->steps.items[step].is_target = true;
    return step;
}

void resolve_jumps(Decoder *decoder)
{
    Flow *flow = decoder->flow;

    for (Step *step = flow->steps.items; step < flow->steps.items + flow->steps.len; step++) {
        if (step->target != NO_STEP)
            step->target = step_for_offset(decoder, step->target, step->offset);
    }
}

Decoder decoder_for(Flow *flow)
{
    enum { FOREIGN_SLACK = 4 }; /* the steps for one instruction may need more stack than it did */
    const Code *code = flow->code;
    Decoder decoder = {flow, code->version->number};

    if (code->local_names->len > MAX_VARIABLES)
        flow_refuse(flow, 0, "too many variables");
    if (code->bytecode->size > 1 << 27)
        flow_refuse(flow, 0, "the code is too long");
    flow->variable_count = (int)code->local_names->len;
    flow->stack_size = MIN(code->stack_size, MAX_STACK_DEPTH) + (code->version == native_version ? 0 : FOREIGN_SLACK);
    decoder.step_at = heap_payload(flow->vm, (code->bytecode->size + 1) * sizeof(int));
    return decoder;
}

void flow_decode(Flow *flow)
{
    Decoder decoder = decoder_for(flow);

    if (flow->code->version->family == FAMILY_311)
        decode_with_exception_table(&decoder);
    else
        decode_with_block_stack(&decoder);
    if (flow->steps.len == 0)
        flow_refuse(flow, 0, "there are no instructions");
}
