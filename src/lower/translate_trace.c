/* What lowering adds for tracing: boundaries, and a TRACE before each step. */
#include "lower/translate.h"
#include "object/bytes.h"
#include "object/tuple.h"

/* Whether a step has no boundary. Some take an operand that must still be a constant. And before 3.11, the twins agree
 * on the stack only where an instruction starts. */
static bool continues_previous(const Emitter *emitter)
{
    const Step *step = emitter->step;

    if (step->part > 0 && emitter->flow->code->version->family != FAMILY_311)
        return true;
    return step->opcode == BC_CALL_KW || step->opcode == BC_MAKE_FUNCTION;
}

static void add_slots(Emitter *emitter)
{
    const uint8_t *facts = emitter->facts.of + emitter->flow->variable_count;

    for (int i = 0; i < emitter->depth; i++) {
        Operand slot = emitter->stack[i];
        slot.facts = facts[i];
        vector_push(emitter->vm, &emitter->slots, slot);
    }
}

static void add_boundary(Emitter *emitter, int line)
{
    const Step *step = emitter->step;

    vector_push(emitter->vm, &emitter->boundaries,
                (Boundary){emitter->words.len, step->offset, line, emitter->slots.len, emitter->depth, step->part,
                           step->is_target});
    add_slots(emitter);
}

static int line_of_step(Emitter *emitter)
{
    while (emitter->lines.end <= emitter->step->offset) {
        if (!code_next_location(emitter->flow->code, &emitter->lines))
            return -1;
    }
    return emitter->lines.location.line;
}

static bool leaves_with_top(const Step *step)
{
    return step->opcode == BC_RETURN_VALUE || step->opcode == BC_YIELD_VALUE ||
           (step->opcode == BC_CALL_INTRINSIC_1 && step->argument == INTRINSIC_ASYNC_GEN_WRAP);
}

static int flags_of_control(const Step *step)
{
    if (step->opcode == BC_RETURN_VALUE || step->opcode == BC_RETURN_CONST)
        return TRACE_LEAVES;
    if (leaves_with_top(step))
        return TRACE_LEAVES | TRACE_SUSPENDS;
    return step->opcode == BC_RESUME ? TRACE_ENTERS : step->opcode == BC_JUMP_BACKWARD ? TRACE_LOOPS : 0;
}

static int offset_past_prefixes(const Code *code, int offset)
{
    BytecodeInstruction at = {.end = offset};

    while (bytecode_next(code->version, code->bytecode->data, code->bytecode->size, &at) &&
           at.opcode == BC_EXTENDED_ARG)
        continue;
    return at.offset;
}

static int flags_of_instruction(Emitter *emitter, int line)
{
    const Step *step = emitter->step;
    bool starts_line = step->opcode != BC_RESUME && line >= 0 && (line != emitter->last_line || step->is_target);

    if (emitter->flow->code->version->number < 310)
        starts_line = step->offset == offset_past_prefixes(emitter->flow->code, emitter->lines.start);
    emitter->last_line = !emitter->has_started || (step->opcode == BC_RESUME && (step->argument & 3) == 0) ? -1 : line;
    return TRACE_STARTS_INSTRUCTION | (starts_line ? TRACE_STARTS_LINE : 0);
}

/* The step's slots are the last that were added. */
static void emit_trace(Emitter *emitter, int line)
{
    const Step *step = emitter->step;
    int flags = flags_of_control(step) | (step->part == 0 ? flags_of_instruction(emitter, line) : 0);
    TracePoint point = {EMPTY, line, step->offset, emitter->slots.len - emitter->depth, emitter->depth};
    Register leaving = 0;

    if (!flags)
        return;
    if (!emitter->has_started)
        flags |= TRACE_IN_PROLOGUE;
    if (step->opcode == BC_RETURN_CONST)
        point.result = step->constant;
    else if (leaves_with_top(step))
        leaving = stack_register(emitter, 1);
    emitter->taken = emitter->live;
    *EXTENSION(emit(emitter, OP_TRACE, flags, 0, leaving, 0), TracePoint) = point;
}

void mark_step(Emitter *emitter)
{
    if (emitter->flow->lowering == LOWERING_MAPPED) {
        if (!continues_previous(emitter))
            add_boundary(emitter, -1);
        return;
    }

    int line = line_of_step(emitter);
    if (continues_previous(emitter)) {
        add_slots(emitter);
    } else {
        stack_settle(emitter, emitter->depth);
        add_boundary(emitter, line);
    }
    emitter->has_started |= emitter->step->opcode == BC_RESUME;
    emit_trace(emitter, line);
}
