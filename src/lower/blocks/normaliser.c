/* The two passes of the normaliser, and the following of the stack through the steps that it adds. */
#include "lower/blocks/normaliser.h"

#include "object/bytes.h"
#include "object/tuple.h"

/* What writing may need beyond the survey's stack, and what no compiler's instructions come near. */
enum { WRITING_SLACK = 3, STEPS_PER_INSTRUCTION = 200 };

void refuse_instruction(const Normaliser *normaliser, const char *reason)
{
    flow_refuse(normaliser->flow, MAX(normaliser->decoder->at.offset, 0), reason);
}

void spend_effort(Normaliser *normaliser)
{
    if (normaliser->steps_left-- == 0)
        refuse_instruction(normaliser, "the code is too intricate");
}

/* ---- Places ---- */

void revisit_place(Normaliser *normaliser, int place)
{
    if (normaliser->is_writing || normaliser->places.items[place].is_queued)
        return;
    normaliser->places.items[place].is_queued = true;
    vector_push(normaliser->vm, &normaliser->queue, place);
}

static void meet_at(Normaliser *normaliser, int number, int depth)
{
    Place *place = &normaliser->places.items[number];
    bool is_label = number >= normaliser->instruction_count;

    if (place->depth == UNREACHED && (is_label || !normaliser->is_writing)) {
        place->depth = depth;
        place->block = normaliser->block;
        normaliser->max_depth = MAX(normaliser->max_depth, depth);
        if (!is_label)
            revisit_place(normaliser, number);
    } else if (place->depth != depth) {
        refuse_instruction(normaliser, "paths meet with different stack depths");
    } else if (place->block != normaliser->block) {
        refuse_instruction(normaliser, "paths meet in different blocks");
    }
}

void reach_place(Normaliser *normaliser, int place, int depth)
{
    meet_at(normaliser, place, depth);
    normaliser->places.items[place].is_target = true;
    normaliser->run_start = (int)normaliser->flow->steps.len;
}

int target_place(const Normaliser *normaliser)
{
    if (normaliser->decoder->at.target < 0)
        refuse_instruction(normaliser, "a jump or handler does not lead to an instruction");
    return normaliser->decoder->at.target;
}

int new_label(Normaliser *normaliser)
{
    vector_push(normaliser->vm, &normaliser->places, (Place){.depth = UNREACHED});
    return (int)normaliser->places.len - 1;
}

static void enter_place(Normaliser *normaliser, int number)
{
    Place *place = &normaliser->places.items[number];

    place->step = (int)normaliser->flow->steps.len;
    normaliser->depth = place->depth;
    normaliser->block = place->block;
    normaliser->falls_through = true;
    if (place->is_target)
        normaliser->run_start = place->step;
}

void put_label(Normaliser *normaliser, int label)
{
    if (normaliser->falls_through)
        reach_place(normaliser, label, normaliser->depth);
    enter_place(normaliser, label);
}

/* ---- Steps ---- */

static int depth_limit(const Normaliser *normaliser)
{
    if (normaliser->is_writing)
        return normaliser->flow->stack_size;
    return normaliser->is_measuring ? ARGUMENT_LIMIT : MAX_STACK_DEPTH;
}

static void follow_stack(Normaliser *normaliser, int number)
{
    Effect effect = step_effect(&normaliser->flow->steps.items[number]);
    int floor = normaliser->depth - effect.pops, lowest = floor - MAX(effect.keeps, effect.peek);

    if (lowest < 0)
        refuse_instruction(normaliser, "the stack underflows");
    normaliser->depth = floor + effect.pushes;
    if (normaliser->depth > depth_limit(normaliser))
        refuse_instruction(normaliser, "the stack overflows");
    normaliser->max_depth = MAX(normaliser->max_depth, normaliser->depth);
    for (int slot = lowest; normaliser->is_writing && slot < normaliser->depth; slot++)
        normaliser->origins[slot] = slot < floor ? NO_STEP : number;
}

void follow_steps(Normaliser *normaliser)
{
    Flow *flow = normaliser->flow;

    for (; normaliser->followed < flow->steps.len; normaliser->followed++) {
        Step *step = &flow->steps.items[normaliser->followed];

        spend_effort(normaliser);
        follow_stack(normaliser, (int)normaliser->followed);
        if (normaliser->is_writing && (step_can_raise(step) || (flow->lowering == LOWERING_TRACED && step->part == 0)))
            step->handler = present_handler(normaliser);
        if (step->target != NO_STEP)
            reach_place(normaliser, step->target, normaliser->depth - (step->opcode == BC_FOR_ITER ? 2 : 0));
        normaliser->falls_through = step_falls_through(step);
    }
}

Step *put(Normaliser *normaliser, int opcode, int argument)
{
    Step *step = add_unchecked_step(normaliser->decoder, opcode, argument);

    follow_steps(normaliser);
    return step;
}

void put_checked(Normaliser *normaliser, int opcode, int argument)
{
    add_step(normaliser->decoder, opcode, argument);
    follow_steps(normaliser);
}

void put_constant(Normaliser *normaliser, Value constant)
{
    add_constant(normaliser->decoder, constant);
    follow_steps(normaliser);
}

void put_name(Normaliser *normaliser, int index)
{
    const Tuple *names = normaliser->flow->code->names;

    if ((size_t)index >= names->len)
        refuse_instruction(normaliser, "the argument is out of range");
    put_constant(normaliser, names->items[index]);
}

void put_helper(Normaliser *normaliser, Helper helper, int pops, int pushes)
{
    put(normaliser, STEP_HELPER, helper_step_argument(helper, pops, pushes));
}

/* A loop's exit pops its iterator. */
void put_jump(Normaliser *normaliser, int opcode, int place)
{
    add_unchecked_step(normaliser->decoder, opcode, opcode == BC_FOR_ITER)->target = place;
    follow_steps(normaliser);
}

void put_sink(Normaliser *normaliser, int distance)
{
    for (; distance > 1; distance--)
        put(normaliser, BC_SWAP, distance);
}

void put_drop(Normaliser *normaliser, int level, bool keeps_top)
{
    while (normaliser->depth - keeps_top > level) {
        put_sink(normaliser, 1 + keeps_top);
        put(normaliser, BC_POP_TOP, 0);
    }
}

Step *slot_origin(const Normaliser *normaliser, int distance)
{
    if (!normaliser->is_writing || distance > normaliser->depth)
        return NULL;

    int origin = normaliser->origins[normaliser->depth - distance];
    return origin >= normaliser->run_start ? &normaliser->flow->steps.items[origin] : NULL;
}

Value slot_constant(const Normaliser *normaliser, int distance)
{
    const Step *origin = slot_origin(normaliser, distance);
    return origin && origin->opcode == BC_LOAD_CONST ? origin->constant : EMPTY;
}

bool retract_step(Normaliser *normaliser, int opcode, int argument)
{
    Flow *flow = normaliser->flow;

    if (flow->lowering == LOWERING_TRACED || (int)flow->steps.len - 1 <= normaliser->run_start)
        return false;

    const Step *last = &flow->steps.items[flow->steps.len - 1];
    if (last->opcode != opcode || last->argument != argument)
        return false;
    normaliser->depth += step_effect(last).pops - step_effect(last).pushes;
    normaliser->followed = --flow->steps.len;
    normaliser->decoder->part++;
    return true;
}

/* ---- The passes ---- */

static void read_instructions(Normaliser *normaliser)
{
    Decoder *decoder = normaliser->decoder;
    size_t size = normaliser->flow->code->bytecode->size;
    int *place_after = heap_payload(normaliser->vm, (size + 1) * sizeof(int));

    for (int start = 0; decode_next(decoder); start = decoder->at.end) {
        vector_push(normaliser->vm, &normaliser->places, (Place){decoder->at, .depth = UNREACHED});
        normaliser->is_measuring |= ends_long_display(normaliser, &decoder->at);
        place_after[start] = ++normaliser->instruction_count;
    }
    if (normaliser->instruction_count == 0)
        flow_refuse(normaliser->flow, 0, "there are no instructions");
    for (int i = 0; i < normaliser->instruction_count; i++) {
        int *target = &normaliser->places.items[i].at.target;
        *target = (size_t)*target < size ? place_after[*target] - 1 : NO_PLACE;
    }
}

static void expand_place(Normaliser *normaliser)
{
    Decoder *decoder = normaliser->decoder;

    enter_place(normaliser, normaliser->place);
    decoder->at = normaliser->places.items[normaliser->place].at;
    decoder->part = 0;
    if (normaliser->places.items[normaliser->place].fold.count)
        put_fold(normaliser, normaliser->places.items[normaliser->place].fold);
    expand_instruction(normaliser);
    if (decoder->part == 0 && normaliser->flow->lowering == LOWERING_TRACED)
        put(normaliser, BC_NOP, 0);
    if (!normaliser->falls_through)
        return;
    if (normaliser->place + 1 == normaliser->instruction_count)
        refuse_instruction(normaliser, "execution runs off the end");
    prepare_arrival(normaliser, normaliser->place + 1);
    meet_at(normaliser, normaliser->place + 1, normaliser->depth);
}

/* 3.10 starts a generator with what was sent on its stack. */
static int starting_depth(const Normaliser *normaliser)
{
    return normaliser->version == 310 && normaliser->flow->code->flags & CODE_SUSPENDS;
}

static void start_pass(Normaliser *normaliser)
{
    normaliser->steps_left = (size_t)normaliser->instruction_count * STEPS_PER_INSTRUCTION + MAX_VARIABLES;
    normaliser->depth = 0;
    normaliser->block = NULL;
}

static void follow_jumps(Normaliser *normaliser)
{
    start_pass(normaliser);
    meet_at(normaliser, 0, starting_depth(normaliser));
    while (normaliser->queue.len > 0) {
        normaliser->place = normaliser->queue.items[--normaliser->queue.len];
        normaliser->places.items[normaliser->place].is_queued = false;
        expand_place(normaliser);
        normaliser->followed = normaliser->flow->steps.len = 0;
        normaliser->places.len = normaliser->instruction_count;
        normaliser->run_start = 0;
    }
}

static void survey(Normaliser *normaliser)
{
    read_instructions(normaliser);
    follow_jumps(normaliser);
    if (!normaliser->is_measuring)
        return;
    plan_folds(normaliser);
    for (Place *place = normaliser->places.items; place < normaliser->places.items + normaliser->places.len; place++)
        *place = (Place){place->at, .depth = UNREACHED, .fold = place->fold, .last_fold = place->last_fold};
    normaliser->is_measuring = false;
    normaliser->max_depth = 0;
    follow_jumps(normaliser);
}

/* Before 3.7, a StopIteration that leaves a generator just ends it. */
static bool may_end_by_raising(const Normaliser *normaliser)
{
    enum { CODE_FUTURE_GENERATOR_STOP = 0x80000 };
    int strict = CODE_FUTURE_GENERATOR_STOP | CODE_ITERABLE_COROUTINE;

    return normaliser->version < 307 && (normaliser->flow->code->flags & (CODE_SUSPENDS | strict)) == CODE_GENERATOR;
}

/* What these versions do as they make the frame, while its f_lasti is -1. */
static void write_prologue(Normaliser *normaliser)
{
    const Code *code = normaliser->flow->code;

    normaliser->decoder->at.offset = -1;
    normaliser->decoder->part = 1;
    for (int i = 0; i < normaliser->flow->variable_count; i++) {
        if (code->local_kinds->data[i] & LOCAL_CELL)
            put(normaliser, BC_MAKE_CELL, i);
    }
    if (code->free_count)
        put(normaliser, BC_COPY_FREE_VARS, code->free_count);
    if (code->flags & CODE_SUSPENDS)
        put(normaliser, BC_RETURN_GENERATOR, 0);
    put_drop(normaliser, starting_depth(normaliser), false);
    if (normaliser->version == 207 && (code->flags & (CODE_NEW_LOCALS | CODE_OPTIMIZED)) == CODE_NEW_LOCALS)
        put_helper(normaliser, HELPER_new_namespace, 0, 0);
    add_marker(normaliser->decoder, BC_RESUME, 0);
    follow_steps(normaliser);
    if (may_end_by_raising(normaliser))
        normaliser->outer_handler = add_stub(normaliser, NULL, 0, true);
}

static void resolve_place(const Normaliser *normaliser, int *target)
{
    *target = normaliser->places.items[*target].step;
    if ((size_t)*target >= normaliser->flow->steps.len)
        refuse_instruction(normaliser, "execution runs off the end");
    normaliser->flow->steps.items[*target].is_target = true;
}

static void write_all(Normaliser *normaliser)
{
    Flow *flow = normaliser->flow;

    flow->stack_size = normaliser->max_depth + WRITING_SLACK;
    normaliser->origins = heap_payload(normaliser->vm, flow->stack_size * sizeof(int));
    normaliser->is_writing = true;
    start_pass(normaliser);
    write_prologue(normaliser);
    for (normaliser->place = 0; normaliser->place < normaliser->instruction_count; normaliser->place++) {
        if (normaliser->places.items[normaliser->place].depth != UNREACHED)
            expand_place(normaliser);
    }
    for (size_t i = 0; i < normaliser->stubs.len; i++)
        put_stub(normaliser, normaliser->stubs.items[i]);

    for (Step *step = flow->steps.items; step < flow->steps.items + flow->steps.len; step++) {
        if (step->target != NO_STEP)
            resolve_place(normaliser, &step->target);
    }
    for (size_t i = 0; i < flow->handlers.len; i++)
        resolve_place(normaliser, &flow->handlers.items[i].target);
    flow->stack_size += normaliser->most_pending_methods;
}

static Normaliser normaliser_for(Decoder *decoder)
{
    return (Normaliser){decoder, decoder->flow, decoder->flow->vm, decoder->version, .outer_handler = NO_HANDLER};
}

void decode_with_block_stack(Decoder *decoder)
{
    Normaliser normaliser = normaliser_for(decoder);

    survey(&normaliser);
    write_all(&normaliser);
}

const Block *const *code_blocks(Vm *vm, Code *code)
{
    Flow flow = {.vm = vm, .code = code};

    code_load(vm, code);

    Decoder decoder = decoder_for(&flow);
    Normaliser normaliser = normaliser_for(&decoder);
    const Block **blocks = heap_scratch(vm, (code->bytecode->size + 1) * sizeof(Block *));

    survey(&normaliser);
    for (int i = 0; i < normaliser.instruction_count; i++)
        blocks[normaliser.places.items[i].at.offset] = normaliser.places.items[i].block;
    return blocks;
}
