/* sys.settrace and sys.setprofile, and the observer behind --trace.
 *
 * While a thread has any of them, and is not inside it, the limit of its VM stack is the stack's base. Every way into a
 * frame then takes its slow path, which runs the routine's traced twin (lower/twins.c); the fast paths test nothing
 * more. */
#pragma once

#include "interp/frame.h"

/* function may be EMPTY. */
void tracing_set_trace(Vm *vm, Thread *thread, Value function);
void tracing_set_profile(Vm *vm, Thread *thread, Value function);

/* sys.call_tracing: a call that is traced even from inside a trace function. */
Value tracing_call(Vm *vm, Value function, const Args *args);

/* Assigns f_lineno. */
void tracing_jump(Vm *vm, FrameObject *object, int line);

/* What the innermost frame does, and the value that comes with it. */
typedef enum Observation {
    OBSERVED_STEP,      /* it is at a TRACE */
    OBSERVED_GENERATOR, /* it has moved into this generator */
    OBSERVED_RAISE,     /* this exception is raised in it, or has come out of a call */
    OBSERVED_UNWIND,    /* and ends it */
} Observation;

typedef void Observer(Vm *vm, Observation observation, Value value);

/* One for all threads, or NULL. It hears of the frames that start from now on. */
void tracing_set_observer(Vm *vm, Observer *observer);

/* For a thread that has just got its VM stack. */
void tracing_start_thread(Vm *vm);

/* For a frame at a TRACE: a slot of the bytecode's stack, from the bottom; and what it leaves with, if it does. */
Value trace_slot(const Frame *frame, size_t index);
Value trace_leaving_value(const Frame *frame);

ALWAYS_INLINE bool is_tracing(const Vm *vm)
{
    return UNLIKELY(vm->run.stack_limit != vm->run.stack_end);
}

/* ---- For the interpreter ---- */

/* The handlers of TRACE, LEAVE_ROUTINE and TRACE_GENERATOR. The first two give where the frame goes on. */
const Instruction *trace_step(Vm *vm, Frame *frame);
const Instruction *trace_leave_routine(Vm *vm, Frame *frame, const Instruction *pc);
Value trace_generator_create(Vm *vm, Frame *frame);

/* For a generator's frame that is about to be resumed. */
void trace_prepare_resumption(Vm *vm, Frame *frame);

/* Events of the innermost frame. Each gives the exception to go on with, which is the tracer's own if it raised. */
Value trace_thrown_in(Vm *vm, Value exception);
Value trace_exception(Vm *vm, Value exception);
Value trace_reraise(Vm *vm, Value exception);
Value trace_unwound(Vm *vm, Value exception);

/* What the innermost frame awaited or delegated to has returned: tracers expect to see its StopIteration. */
void trace_delegate_returned(Vm *vm, Value delegate, Value result);

/* The step of a `for` loop in a traced routine: tracers see the StopIteration that ends it, if there is one. */
Value trace_loop_step(Vm *vm, Value iterator);

/* Calls a native, with the profiler's events around it. self may be EMPTY. */
Value trace_native_call(Vm *vm, Value callable, Value self, const Args *args);
