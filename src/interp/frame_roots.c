/* What the collector sees of frames.
 *
 * Registers are traced precisely. Words of the VM stack between frames (a native's arguments, an instance being
 * initialised) are *gaps*, and are scanned conservatively. */
#include "interp/call.h"
#include "interp/fast_paths.h"
#include "interp/runtime_services.h"

static void trace_variables(Tracer *tracer, const Frame *frame)
{
    trace_pointer(tracer, frame->function);
    trace_pointer(tracer, frame->routine);
    trace_values(tracer, frame->registers, frame->routine->fixed_count);
}

void frame_trace(Tracer *tracer, const Frame *frame, uint32_t temporaries)
{
    const Routine *routine = frame->routine;
    const Value *first = frame->registers + routine->fixed_count;

    trace_variables(tracer, frame);
    trace_pointer(tracer, frame->object);
    for (uint32_t rest = temporaries & ~(1U << LAST_LIVE_BIT); rest; rest &= rest - 1)
        trace_value(tracer, first[__builtin_ctz(rest)]);
    if (temporaries >> LAST_LIVE_BIT) {
        for (const Value *at = first + LAST_LIVE_BIT; at < frame->registers + routine->register_count; at++)
            trace_conservatively(tracer, *at);
    }
}

void frame_object_trace(Tracer *tracer, Object *object)
{
    const FrameObject *self = (FrameObject *)object;

    if (self->finished)
        trace_variables(tracer, self->frame);
}

/* The next frame out that a walk must visit, or NULL. */
static Frame *next_frame(const Frame *frame, bool includes_sleeping)
{
    return includes_sleeping || !(frame->flags & FRAME_CALLERS_SLEEP) ? frame->caller : NULL;
}

/* Gives whether any of the words points to scratch memory. */
static bool trace_gap(Tracer *tracer, const Value *from, const Value *to)
{
    bool has_scratch = false;

    for (; from < to; from++)
        has_scratch |= trace_conservatively(tracer, *from);
    return has_scratch;
}

/* Traces the gap above a frame, which ends at *end, and moves that to the end of the gap below. */
static bool trace_gap_above(Tracer *tracer, const Frame *frame, const Value **end)
{
    const Value *to = *end;

    if (frame_is_generators(frame))
        return false;
    *end = (const Value *)frame;
    return trace_gap(tracer, frame->registers + frame->routine->register_count, to);
}

/* A generator's frame is not on the VM stack, so the gap that its calls make is only found from a frame further out,
 * and a walk can't end at it. No frame falls asleep while a gap points to scratch memory, which never grows old. */
void trace_execution(Tracer *tracer, const Execution *run, bool includes_sleeping)
{
    const Value *end = run->top;
    const Frame *last = NULL;
    bool has_scratch = false;

    for (const Frame *frame = run->frame; frame; last = frame, frame = next_frame(frame, includes_sleeping)) {
        if (frame->object)
            gc_follow_frame_object(tracer, &frame->object->object);
        frame_trace(tracer, frame, frame_holding_temporaries(frame, NULL));
        has_scratch |= trace_gap_above(tracer, frame, &end);
        if (frame_is_generators(frame))
            trace_pointer(tracer, frame_generator(frame));
    }
    if (!last || !last->caller)
        has_scratch |= trace_gap(tracer, run->stack_base, end);
    for (Frame *frame = run->frame; frame != last && !has_scratch; frame = frame->caller)
        if (!frame_is_generators(frame))
            frame->flags |= FRAME_CALLERS_SLEEP;
}

/* ---- For surveys (heap/mortal.h) ---- */

void execution_survey_frames(Tracer *survey, const Execution *run, bool includes_sleeping)
{
    const Frame *callee = NULL;

    for (Frame *frame = run->frame; frame; callee = frame, frame = next_frame(frame, includes_sleeping)) {
        if (frame_is_generators(frame)) {
            Generator *generator = frame_generator(frame);

            survey_enter_generator(survey, &generator->object, frame->caller);
            trace_value(survey, generator->extra);
        } else {
            survey_enter_frame(survey, frame);
        }
        frame_trace(survey, frame, frame_holding_temporaries(frame, callee));
    }
}

void execution_survey_gaps(Tracer *survey, const Execution *run, bool includes_sleeping)
{
    const Value *end = run->top;
    const Frame *last = NULL;

    for (Frame *frame = run->frame; frame; last = frame, frame = next_frame(frame, includes_sleeping)) {
        survey_enter_native(survey, frame_is_generators(frame) ? frame->caller : frame);
        trace_gap_above(survey, frame, &end);
        if (frame_is_generators(frame))
            trace_pointer(survey, frame_generator(frame));
    }
    survey_enter_native(survey, NULL);
    if (!last || !last->caller)
        trace_gap(survey, run->stack_base, end);
}

static bool is_run_by(Value generator, const Frame *frame)
{
    return generator && has_exact_kind(generator, KIND_GENERATOR) &&
           ((Generator *)generator)->state == GENERATOR_RUNNING &&
           generator_frame((Generator *)generator)->caller == frame;
}

/* Whether the frame is calling next(generator) or a method of one, as the context managers of contextlib do. */
static bool only_resumes_generator(const Frame *frame)
{
    const Instruction *pc = frame->pc;
    Opcode op = routine_opcode(frame->routine, pc);

    if (op == OP_CALL_1 || op == OP_CALL_2)
        return is_native(frame->registers[pc->b], KIND_NATIVE, builtin_next) &&
               is_run_by(frame->registers[EXTENSION(pc, FourRegisters)->at[0]], frame);
    return (op == OP_CALL_METHOD_0 || op == OP_CALL_METHOD_1) &&
           has_exact_kind(frame->registers[pc->b], KIND_NATIVE_METHOD) && is_run_by(frame->registers[pc->c], frame);
}

void execution_survey_c_stack(Tracer *survey, const Execution *run, const char *top, const char *end)
{
    for (const Activation *inner = run->activation; inner && inner->outer && (const char *)inner->outer <= end;
         inner = inner->outer) {
        if ((const char *)inner >= top && inner->base && only_resumes_generator(inner->base)) {
            survey_words(survey, top, inner);
            top = (const char *)inner->outer;
        }
    }
    survey_words(survey, top, end);
}

static const FrameObject *as_frame_object(const Object *object)
{
    const Shape *shape = shape_of(object);
    return shape && shape->trace == frame_object_trace ? (const FrameObject *)object : NULL;
}

bool object_is_running_frame(const Object *object)
{
    return as_frame_object(object) && !as_frame_object(object)->finished;
}

Object *object_viewed(const Object *object)
{
    if (object->kind == KIND_DICT)
        return ((const Dict *)object)->owner;
    return as_frame_object(object) ? as_object(as_frame_object(object)->generator) : NULL;
}
