/* Pushing and popping frames, and running them from C.
 *
 * Python calls don't recurse in C. A slow path that finds it must call a Python function pushes the frame and gives
 * EMPTY in place of a result; its handler then enters vm->run.frame. */
#pragma once

#include "interp/anchors.h"
#include "interp/tracing.h"
#include "object/object.h"

/* One run of the interpreter, from a call in C until the frame that it pushed returns or yields.
 *
 * It starts with no protect(), so a raise passes through and the cleanup pops its frames. The first frame with a
 * handler arms it: it then runs under protect() to its end. */
typedef struct Activation {
    Cleanup cleanup;
    const struct Activation *outer;
    Frame *base; /* the frame under its first */
    Value *top;  /* the VM stack as it found it */
    bool armed;
    Value result;
} Activation;

/* Runs vm->run.frame from pc. Gives the activation's result, or EMPTY, with pc saved, if it must be armed first. */
Value interpret(Vm *vm, Activation *activation, const Instruction *pc);

/* Runs the frame just pushed or resumed, from pc, with the VM stack having been at `top` before. */
Value activation_run(Vm *vm, Value *top, const Instruction *pc);

/* The same, starting by raising an exception at the frame's saved pc. */
Value activation_throw(Vm *vm, Value exception);

/* Finds a handler in the activation, popping frames and building the traceback, and gives its pc; else rethrows.
 * A reraise adds no entry for the first frame, whose pc goes back to `origin` (if not NULL) as it ends. */
const Instruction *activation_catch(Vm *vm, Activation *activation, Value exception, bool is_reraise,
                                    const Instruction *origin);

ALWAYS_INLINE Frame *frame_of_registers(const Value *registers)
{
    return (Frame *)registers - 1;
}

/* The limit leaves room for the largest frame. */
ALWAYS_INLINE bool frame_has_room(const Vm *vm)
{
    return LIKELY(vm->run.depth_left > 0) && LIKELY(vm->run.top < vm->run.stack_limit);
}

/* For when frame_has_room is false: makes room or raises. True if the thread is tracing. */
bool frame_require_room(Vm *vm);

/* The safe point before a call, or with EMPTY after one. A signal's handler that raised just before `__exit__` or
 * `lock.release()` would skip the very call that cleans up. So signals wait until a native has returned, and wait
 * through the calls of `__enter__` and `__exit__` and the calls that those make. */
void poll_at_call(Vm *vm, Value callee);

/* Empties the registers from `first` up to the temporaries, and perhaps a few more. */
ALWAYS_INLINE void frame_clear_from(Frame *frame, const Routine *routine, size_t first)
{
    Value *at = frame->registers + first, *end = frame->registers + routine->fixed_count;

    do {
        at[0] = at[1] = at[2] = at[3] = EMPTY;
        at += 4;
        __asm__("" : "+r"(at)); /* or the compiler makes this a call to memset */
    } while (at < end);
}

/* Makes a frame whose registers are filled in the innermost. Its pc is set by the first instruction that needs it. */
ALWAYS_INLINE void frame_link(Vm *vm, Frame *frame, Frame *caller, Function *function, Routine *routine)
{
    frame->caller = caller;
    frame->function = function;
    frame->routine = routine;
    frame->object = NULL;
    vm->run.frame = frame;
    vm->run.top = (Value *)((char *)frame + routine->frame_size);
    vm->run.depth_left--;
}

/* Binds the arguments and pushes a frame, without running it. */
Frame *frame_push(Vm *vm, Function *function, Value first, const Args *args, Continuation continuation);

/* Hands the variables to the frame's object, which outlives it. Doesn't allocate. */
void frame_detach(Vm *vm, Frame *frame);

/* Traces the variables, and the temporaries in a mask like Site.live. */
void frame_trace(Tracer *tracer, const Frame *frame, uint32_t temporaries);

/* ---- Generators ---- */

ALWAYS_INLINE void generator_link(Vm *vm, Generator *generator, Frame *caller)
{
    Frame *frame = generator_frame(generator);

    generator->state = GENERATOR_RUNNING;
    frame->caller = caller;
    vm->run.frame = frame;
    vm->run.depth_left--;
}

ALWAYS_INLINE void generator_unlink(Vm *vm, Generator *generator, GeneratorState state)
{
    Frame *frame = generator_frame(generator);

    generator->state = state;
    vm->run.frame = frame->caller;
    vm->run.depth_left++;
    frame->caller = NULL;
    gc_touch(vm, generator);
}

/* Of a frame that has CONTINUE_STEP. */
ALWAYS_INLINE AsyncStep *driving_step(const Frame *frame)
{
    return (AsyncStep *)frame->caller->registers[frame->caller->pc->b];
}

/* Pops the innermost frame, of either kind, which has ended and been detached. */
ALWAYS_INLINE void frame_unlink(Vm *vm, Frame *frame)
{
    frame_let_go(vm, frame);
    if (frame_is_generators(frame)) {
        if (frame->continuation == CONTINUE_STEP)
            end_step(driving_step(frame));
        gc_cancel_finalizer(vm, frame_generator(frame));
        generator_unlink(vm, frame_generator(frame), GENERATOR_FINISHED);
    } else {
        vm->run.frame = frame->caller;
        vm->run.top = (Value *)frame - (frame->continuation == CONTINUE_INIT);
        vm->run.depth_left++;
    }
}

/* Gives the suspended instruction its result, and gives the instruction after it. */
ALWAYS_INLINE const Instruction *generator_deliver(Generator *generator, Value value)
{
    Frame *frame = generator_frame(generator);

    frame->registers[frame->pc->a] = value;
    return frame->pc + 1;
}

/* Moves the innermost frame, which is at its MAKE_GENERATOR, into a new generator. The frame is still to be popped. */
Value generator_create(Vm *vm, const Frame *frame);

/* ---- The exception being handled ----
 *
 * A frame's `handling` register holds its own, or EMPTY, and the next one what vm->run.handled was outside the frame.
 */

ALWAYS_INLINE void handling_resume(Vm *vm, Frame *frame)
{
    Value *own = &frame->registers[frame->routine->handling];

    if (own[0]) {
        own[1] = vm->run.handled;
        vm->run.handled = own[0];
    }
}

ALWAYS_INLINE void handling_pause(Vm *vm, Frame *frame)
{
    Value *own = &frame->registers[frame->routine->handling];

    if (own[0]) {
        vm->run.handled = own[1];
        own[1] = EMPTY;
    }
}

ALWAYS_INLINE void handling_set(Vm *vm, Frame *frame, Value exception)
{
    handling_pause(vm, frame);
    frame->registers[frame->routine->handling] = exception;
    handling_resume(vm, frame);
}
