/* Jumps, tests, loops and suspension. A test and the jump that uses it are one instruction. */
#include "lower/translate.h"

static const Step *step_numbered(const Emitter *emitter, int number)
{
    return &emitter->flow->steps.items[number];
}

/* Where a conditional jump leads, and on which outcome. */
typedef struct Decision {
    int target;
    bool when;
} Decision;

/* A conditional jump over a plain one is the opposite condition with the plain one's target. */
static Decision decide(Emitter *emitter, bool when)
{
    const Step *step = emitter->step;
    const Step *jump = peek_step(emitter, BC_JUMP_BACKWARD);

    if (!jump)
        jump = peek_step(emitter, BC_JUMP_FORWARD);
    if (!jump || step_numbered(emitter, step->target) != jump + 1)
        return (Decision){step->target, when};
    take_step(emitter);
    return (Decision){jump->target, !when};
}

/* Takes the steps that jump on the truth of the top of the stack, if they come next. */
static bool take_decision(Emitter *emitter, Decision *decision)
{
    const Step *next = emitter->step + 1;

    if (peek_step(emitter, BC_TO_BOOL))
        next++;
    if (!may_fuse(emitter) || next->is_target || emitter->step[1].is_target ||
        next->handler != emitter->site_step->handler ||
        (next->opcode != BC_POP_JUMP_IF_TRUE && next->opcode != BC_POP_JUMP_IF_FALSE))
        return false;
    while (emitter->step < next)
        take_step(emitter);
    *decision = decide(emitter, next->opcode == BC_POP_JUMP_IF_TRUE);
    return true;
}

/* Pops `count` operands and jumps on them. A `constant_form` takes the last one as a constant, if it is. */
static void emit_branch(Emitter *emitter, Opcode op, Opcode constant_form, int x, int count, int target)
{
    stack_settle(emitter, emitter->depth - count);

    Operand last = *stack_at(emitter, 1);
    bool constant = last.is_constant && constant_form != op;
    Register first = stack_register(emitter, count), second = constant ? 0 : stack_register(emitter, 1);
    Instruction *instruction = emit(emitter, constant ? constant_form : op, x, 0, first, second);

    if (constant)
        EXTENSION(instruction, ConstantBranch)->value = last.constant;
    emit_target(emitter, instruction, target);
    stack_drop(emitter, count);
}

static void emit_truth_branch(Emitter *emitter, Decision decision)
{
    Opcode op = decision.when ? OP_JUMP_IF_TRUE : OP_JUMP_IF_FALSE;
    emit_branch(emitter, op, op, 0, 1, decision.target);
}

static void emit_identity_branch(Emitter *emitter, Decision decision)
{
    Opcode op = decision.when ? OP_JUMP_IF_IS : OP_JUMP_IF_IS_NOT;
    emit_branch(emitter, op, op + 1, 0, 2, decision.target);
}

static void emit_order_branch(Emitter *emitter, CompareOp compare, Decision decision)
{
    static const CompareOp opposite[] = {COMPARE_GE, COMPARE_GT, COMPARE_NE, COMPARE_EQ, COMPARE_LE, COMPARE_LT};
    Opcode op = OP_JUMP_IF_LT + 2 * (decision.when ? compare : opposite[compare]);

    emit_branch(emitter, op, op + 1, (int)compare | (decision.when ? 0 : JUMP_WHEN_FALSE), 2, decision.target);
}

void translate_conditional_jump(Emitter *emitter)
{
    int opcode = emitter->step->opcode;

    if (opcode == BC_POP_JUMP_IF_TRUE || opcode == BC_POP_JUMP_IF_FALSE)
        return emit_truth_branch(emitter, decide(emitter, opcode == BC_POP_JUMP_IF_TRUE));
    stack_push_constant(emitter, NONE);
    emit_identity_branch(emitter, decide(emitter, opcode == BC_POP_JUMP_IF_NONE));
}

void translate_truth(Emitter *emitter)
{
    bool negated = emitter->step->opcode == BC_UNARY_NOT;
    Decision decision;

    if (peek_step(emitter, BC_UNARY_NOT)) {
        take_step(emitter);
        negated = !negated;
    }
    if (take_decision(emitter, &decision))
        return emit_truth_branch(emitter, (Decision){decision.target, decision.when != negated});

    Register operand = *pop_registers(emitter, 1, 0);
    emit(emitter, OP_TRUTH, negated, result_register(emitter), operand, 0);
}

static void emit_comparison(Emitter *emitter, const Step *step)
{
    bool is_order = step->opcode == BC_COMPARE_OP;
    Opcode op = is_order ? OP_COMPARE : step->opcode == BC_IS_OP ? OP_IS : OP_IN;
    const Register *operands = pop_registers(emitter, 2, 0);

    if (!is_order || !(step->argument & 16)) {
        emit(emitter, op, is_order ? step->argument >> 5 : step->argument & 1, result_register(emitter), operands[0],
             operands[1]);
        return;
    }
    emit(emitter, op, step->argument >> 5, stack_push_temporary(emitter), operands[0], operands[1]);
    emitter->taken = emitter->live;

    Register outcome = stack_pop(emitter).in;
    emit(emitter, OP_TRUTH, false, result_register(emitter), outcome, 0);
}

void translate_comparison(Emitter *emitter)
{
    const Step *step = emitter->step;
    bool negated = step->argument & 1;
    Decision decision;

    if (!take_decision(emitter, &decision))
        emit_comparison(emitter, step);
    else if (step->opcode == BC_COMPARE_OP)
        emit_order_branch(emitter, step->argument >> 5, decision);
    else if (step->opcode == BC_IS_OP)
        emit_identity_branch(emitter, (Decision){decision.target, decision.when != negated});
    else
        emit_branch(emitter, OP_JUMP_IF_IN, OP_JUMP_IF_IN, decision.when == negated, 2, decision.target);
}

/* Writes a Fork whose onward way is the next instruction. */
static void emit_fork(Emitter *emitter, Opcode op, int x, Register result, Register iterator, Register sent)
{
    Instruction *instruction = emit(emitter, op, x, result, iterator, sent);

    EXTENSION(instruction, Fork)->onward = SIZE_OF_FOR_ITER;
    emit_target(emitter, instruction, emitter->site_step->target);
}

void translate_for(Emitter *emitter)
{
    const Step *unpack = peek_step(emitter, BC_UNPACK_SEQUENCE);
    bool unpacks_pair = unpack && unpack->argument == 2;

    stack_settle(emitter, emitter->depth);

    Register iterator = stack_at(emitter, step_iterator_distance(emitter->step))->in;
    emit_fork(emitter, OP_FOR_ITER, unpacks_pair ? FORK_UNPACKS_PAIR : 0, result_register(emitter), iterator, 0);
}

void translate_send(Emitter *emitter)
{
    stack_settle(emitter, emitter->depth);
    emit_fork(emitter, OP_SEND, FORK_KEEPS_RESULT, stack_at(emitter, 1)->in,
              stack_at(emitter, 1 + step_iterator_distance(emitter->step))->in, stack_at(emitter, 1)->in);
}

/* A jump back to the step of a loop is a copy of that step, with its site. */
static void repeat_fork(Emitter *emitter, int target)
{
    const Step *step = step_numbered(emitter, target);
    uint32_t position = emitter->position_of[target];
    Instruction original = emitter->words.items[position];

    emitter->site_step = step;
    emitter->taken = emitter->live;

    Instruction *copy = emit(emitter, original.op, original.x, original.a, original.b, original.c);
    EXTENSION(copy, Fork)->onward =
        (int32_t)((char *)&emitter->words.items[position] + SIZE_OF_FOR_ITER - (char *)copy);
    emit_target(emitter, copy, step->target);
}

void translate_jump(Emitter *emitter)
{
    const Step *step = emitter->step, *target = step_numbered(emitter, step->target);

    stack_settle(emitter, emitter->depth);
    if (may_fuse(emitter) && target < step && (target->opcode == BC_FOR_ITER || target->opcode == BC_SEND))
        repeat_fork(emitter, step->target);
    else if (target != step + 1)
        emit_target(emitter, emit(emitter, OP_JUMP, step->opcode == BC_JUMP_BACKWARD, 0, 0, 0), step->target);
}

void emit_arm(Emitter *emitter, bool resuming)
{
    if (!emitter->catches && !(resuming && emitter->handles))
        return;
    emitter->taken = emitter->live;
    emit(emitter, OP_ARM, resuming && emitter->handles, 0, 0, 0);
}

void translate_yield(Emitter *emitter)
{
    int flags = emitter->step->opcode == BC_YIELD_VALUE ? 0 : YIELD_ASYNC_ITEM;
    const Step *step = flags ? take_step(emitter) : emitter->step;
    int kept = step->handler == NO_HANDLER ? 0 : emitter->flow->handlers.items[step->handler].depth;
    Register delegate = 0;

    emitter->site_step = step;
    stack_settle(emitter, kept);
    if (step->argument) {
        flags |= YIELD_DELEGATES;
        delegate = stack_register(emitter, 1 + step->argument);
    }

    Register value = *pop_registers(emitter, 1, 0);
    if (emitter->handles)
        emit(emitter, OP_PAUSE_HANDLING, 0, 0, 0, 0);
    if (kept <= emitter->depth)
        emitter->taken = emitter->live; /* a suspended frame doesn't keep what it yielded alive */
    emit(emitter, OP_YIELD, flags, result_register(emitter), value, delegate);
    emit_arm(emitter, true);
}
