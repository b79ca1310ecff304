/* Follows every path through the steps, and refuses code whose stack could go wrong.
 *
 * After this, the stack has one depth at each step, and EMPTY reaches only the steps that expect it. The types of
 * values are left to the handlers.
 *
 * The time and memory are in proportion to the steps: only the first few variables are followed, and the targets are
 * taken in rounds, each in the order of the code, so that a change seldom has to pass over a step twice. */
#include "lower/flow.h"

typedef struct Verifier {
    Flow *flow;
    VECTOR(uint64_t) queue; /* a binary heap of turns */
    uint64_t turn;          /* the present one: its round above, and the number of its target in the low 32 bits */
    Facts facts;
} Verifier;

/* Any variable after these may be unbound wherever it is read, which costs a check there. */
enum { MOST_FOLLOWED_VARIABLES = 256 };

static int followed_count(const Flow *flow)
{
    return MIN(flow->variable_count, (int)MOST_FOLLOWED_VARIABLES);
}

Facts facts_new(const Flow *flow, size_t slots)
{
    uint8_t *of = heap_payload(flow->vm, flow->variable_count + slots);

    memset(of, FACT_MAYBE_EMPTY, flow->variable_count);
    return (Facts){0, of};
}

void facts_enter(const Flow *flow, Facts *facts, const Step *target)
{
    facts->depth = target->entry.depth;
    memcpy(facts->of, target->entry.of, followed_count(flow));
    memcpy(facts->of + flow->variable_count, target->entry.of + followed_count(flow), facts->depth);
}

static void note_variable(Facts *facts, int variable, uint8_t fact)
{
    if (variable < MOST_FOLLOWED_VARIABLES)
        facts->of[variable] = fact;
}

static bool may_push_empty_last(const Step *step)
{
    bool loads_callable =
        step->opcode == BC_LOAD_GLOBAL || step->opcode == BC_LOAD_ATTR || step->opcode == BC_LOAD_SUPER_ATTR;
    return step->opcode == BC_PUSH_NULL || (loads_callable && step->argument & 1);
}

void facts_advance(const Flow *flow, Facts *facts, const Step *step)
{
    uint8_t *top = facts->of + flow->variable_count + facts->depth, swapped;
    Effect effect = step_effect(step);
    int n = step->argument;

    facts->depth += effect.pushes - effect.pops;
    switch (step->opcode) {
    case BC_COPY:
        top[0] = top[-n];
        return;
    case BC_SWAP:
        swapped = top[-n];
        top[-n] = top[-1];
        top[-1] = swapped;
        return;
    case STEP_ORDER_CALLEE:
        if (top[-n] & FACT_MAYBE_EMPTY) {
            top[-n] = top[1 - n];
            top[1 - n] = FACT_MAYBE_EMPTY;
        }
        return;
    case BC_LOAD_FAST_AND_CLEAR:
        top[0] = facts->of[n];
        facts->of[n] = FACT_MAYBE_EMPTY;
        return;
    case BC_STORE_FAST:
        note_variable(facts, n, top[-1] & FACT_MAYBE_EMPTY);
        return;
    case BC_DELETE_FAST:
        facts->of[n] = FACT_MAYBE_EMPTY;
        return;
    case BC_LOAD_FAST:
    case BC_MAKE_CELL:
        note_variable(facts, n, 0);
        break;
    case BC_COPY_FREE_VARS:
        for (int variable = flow->variable_count - n; variable < followed_count(flow); variable++)
            facts->of[variable] = 0;
        return;
    }
    top -= effect.pops;
    for (int i = 0; i < effect.pushes; i++)
        top[i] = 0;
    if (may_push_empty_last(step))
        top[effect.pushes - 1] = FACT_MAYBE_EMPTY;
    else if (step->opcode == BC_GET_ITER || step->opcode == BC_GET_AITER)
        top[0] = FACT_ITERATOR;
    else if (step->opcode == BC_PUSH_EXC_INFO)
        top[0] = top[1] = FACT_EXCEPTION;
    else if (step->opcode == STEP_HELPER && (n & 0xff) == HELPER_unfold_exceptions)
        top[1] = top[4] = FACT_EXCEPTION;
    else if (step->opcode == STEP_PUSH_PADDING)
        top[0] = FACT_PADDING | (n ? FACT_MAYBE_EMPTY : 0);
}

/* Whether the step can take EMPTY in the slot this far from the top, counting from 1. */
static bool accepts_empty(const Step *step, int distance, Effect effect)
{
    switch (step->opcode) {
    case BC_CALL:
    case BC_CALL_KW:
    case BC_CALL_FUNCTION_EX:
        return distance == effect.pops - 1;
    case BC_CLEANUP_THROW:
        return distance > 1;
    case STEP_ORDER_CALLEE:
    case BC_POP_TOP:
    case BC_STORE_FAST:
    case BC_COPY:
    case BC_SWAP:
        return true;
    default:
        return false;
    }
}

static void check_operands(const Verifier *verifier, const Step *step)
{
    Flow *flow = verifier->flow;
    int depth = verifier->facts.depth;
    const uint8_t *top = verifier->facts.of + flow->variable_count + depth;
    Effect effect = step_effect(step);

    if (effect.pops + MAX(effect.keeps, effect.peek) > depth)
        flow_refuse(flow, step->offset, "the stack underflows");
    if (depth + effect.pushes - effect.pops > flow->stack_size || depth + effect.pushes > MAX_STACK_DEPTH)
        flow_refuse(flow, step->offset, "the stack overflows");
    if (step->opcode == BC_RETURN_GENERATOR && depth > 0)
        flow_refuse(flow, step->offset, "a generator is made while the stack is in use");
    flow->max_depth = MAX(flow->max_depth, depth + effect.pushes - effect.pops);

    for (int distance = 1; distance <= effect.pops + effect.keeps; distance++) {
        if (top[-distance] & FACT_MAYBE_EMPTY && !accepts_empty(step, distance, effect))
            flow_refuse(flow, step->offset, "an operand may be NULL");
    }
    if (effect.peek && top[-effect.pops - effect.peek] & FACT_MAYBE_EMPTY && !accepts_empty(step, 0, effect))
        flow_refuse(flow, step->offset, "an operand may be NULL");
}

/* A target that this round has passed waits for the next. */
static void queue_add(Verifier *verifier, int target)
{
    uint64_t round = (verifier->turn >> 32) + ((uint32_t)target <= (uint32_t)verifier->turn);
    uint64_t turn = round << 32 | (uint32_t)target;
    size_t at = verifier->queue.len;

    vector_push(verifier->flow->vm, &verifier->queue, turn);
    for (uint64_t *heap = verifier->queue.items; at > 0 && heap[(at - 1) / 2] > turn; at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    verifier->queue.items[at] = turn;
}

static Step *queue_take(Verifier *verifier)
{
    uint64_t *heap = verifier->queue.items;
    size_t len = --verifier->queue.len, at = 0;

    verifier->turn = heap[0];
    for (size_t child = 1; child < len; at = child, child = 2 * at + 1) {
        child += child + 1 < len && heap[child + 1] < heap[child];
        if (heap[child] > heap[len])
            break;
        heap[at] = heap[child];
    }
    heap[at] = heap[len];
    return &verifier->flow->steps.items[(uint32_t)verifier->turn];
}

/* True if `known` gained a fact. */
static bool merge(uint8_t *restrict known, const uint8_t *restrict found, int count)
{
    uint8_t gained = 0;

    for (int i = 0; i < count; i++) {
        gained |= found[i] & ~known[i];
        known[i] |= found[i];
    }
    return gained;
}

/* Carries the present facts about the variables and `kept` slots to a target, where `fresh` values go on top. */
static void reach(Verifier *verifier, const Step *from, int target, int kept, int fresh)
{
    Flow *flow = verifier->flow;
    Step *step = &flow->steps.items[target];
    int followed = followed_count(flow);
    bool changed = !step->entry.of;

    if (changed)
        step->entry = (Facts){kept + fresh, heap_payload(flow->vm, (size_t)followed + kept + fresh + 1)};
    else if (step->entry.depth != kept + fresh)
        flow_refuse(flow, from->offset, "paths meet with different stack depths");
    flow->max_depth = MAX(flow->max_depth, kept + fresh);

    changed |= merge(step->entry.of, verifier->facts.of, followed);
    changed |= merge(step->entry.of + followed, verifier->facts.of + flow->variable_count, kept);
    if (changed && !step->is_queued) {
        step->is_queued = true;
        queue_add(verifier, target);
    }
}

static void reach_handler(Verifier *verifier, Step *step)
{
    Flow *flow = verifier->flow;
    FlowHandler *handler = &flow->handlers.items[step->handler];

    if (handler->depth == DEPTH_OF_ITS_STEP)
        handler->depth = verifier->facts.depth;
    if (handler->depth + 1 + handler->wants_site > flow->stack_size)
        flow_refuse(flow, step->offset, "a handler overflows the stack");
    if (handler->depth > verifier->facts.depth) {
        if (step_can_raise(step))
            flow_refuse(flow, step->offset, "the stack is shallower than its handler expects");
        step->handler = NO_HANDLER;
        return;
    }
    reach(verifier, step, handler->target, handler->depth, 1 + handler->wants_site);

    uint8_t *fresh = flow->steps.items[handler->target].entry.of + followed_count(flow) + handler->depth;
    if (handler->wants_site)
        *fresh++ |= FACT_SITE;
    *fresh |= FACT_EXCEPTION;
}

static void reach_loop_exit(Verifier *verifier, const Step *step)
{
    reach(verifier, step, step->target, verifier->facts.depth - 1 - (step->argument & FOR_EXIT_POPS), 0);
}

static void follow(Verifier *verifier, Step *step)
{
    Flow *flow = verifier->flow;
    Facts *facts = &verifier->facts;

    step->is_queued = false;
    facts_enter(flow, facts, step);
    do {
        check_operands(verifier, step);
        if (step->handler != NO_HANDLER)
            reach_handler(verifier, step);
        facts_advance(flow, facts, step);
        if (step->opcode == BC_FOR_ITER)
            reach_loop_exit(verifier, step);
        else if (step->target != NO_STEP)
            reach(verifier, step, step->target, facts->depth, 0);
        if (!step_falls_through(step))
            return;
        if (++step == flow->steps.items + flow->steps.len)
            flow_refuse(flow, step[-1].offset, "execution runs off the end");
    } while (!step->is_target);
    reach(verifier, step, (int)(step - flow->steps.items), facts->depth, 0);
}

/* Cells are set up there, and in 3.15 a generator expression's iterator. */
static bool belongs_in_prologue(const Step *step)
{
    switch (step->opcode) {
    case BC_NOP:
    case BC_MAKE_CELL:
    case BC_COPY_FREE_VARS:
    case BC_LOAD_FAST:
    case BC_GET_ITER:
    case BC_GET_AITER:
    case BC_PUSH_NULL:
    case BC_POP_TOP:
    case BC_STORE_FAST:
        return true;
    default:
        return false;
    }
}

/* A frame becomes a generator's once, after its prologue; only then may it yield. */
static void check_generator(const Flow *flow)
{
    bool suspends = flow->code->flags & CODE_SUSPENDS;
    const Step *first = flow->steps.items, *end = first + flow->steps.len, *step = first;

    if (suspends) {
        while (step < end - 1 && belongs_in_prologue(step))
            step++;
        if (step->opcode != BC_RETURN_GENERATOR)
            flow_refuse(flow, step->offset, "a generator does not start with RETURN_GENERATOR");
        for (step++; first < step; first++) {
            if (first->is_target || first->handler != NO_HANDLER)
                flow_refuse(flow, first->offset, "a jump or handler involves the generator's prologue");
        }
    }
    for (; step < end; step++) {
        if (step->opcode == BC_RETURN_GENERATOR || (step->opcode == BC_YIELD_VALUE && !suspends))
            flow_refuse(flow, step->offset, "the frame can't be suspended here");
    }
}

void flow_verify(Flow *flow)
{
    int parameter_count = code_parameter_count(flow->code);
    Verifier verifier = {.flow = flow, .facts = facts_new(flow, (size_t)flow->stack_size + 4)};

    if (parameter_count + flow->code->free_count > flow->variable_count)
        flow_refuse(flow, 0, "there are more parameters than variables");
    check_generator(flow);

    memset(verifier.facts.of, 0, MIN(parameter_count, followed_count(flow)));
    flow->steps.items[0].is_target = true;
    reach(&verifier, flow->steps.items, 0, 0, 0);
    while (verifier.queue.len > 0)
        follow(&verifier, queue_take(&verifier));
}
