/* sys.settrace and sys.setprofile.
 *
 * While a thread has either, and is not inside it, the limit of its VM stack is the stack's base. Every way into a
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

ALWAYS_INLINE bool is_tracing(const Vm *vm)
{
    return UNLIKELY(vm->run.stack_limit != vm->run.stack_end);
}

/* ---- For the interpreter ---- */

/* The handlers of TRACE and LEAVE_ROUTINE. Each gives where the frame goes on. */
const Instruction *trace_step(Vm *vm, Frame *frame);
const Instruction *trace_leave_routine(Vm *vm, Frame *frame, const Instruction *pc);

/* For a generator's frame that is about to be resumed. */
void trace_prepare_resumption(Vm *vm, Frame *frame);

/* Events of the innermost frame. Each gives the exception to go on with, which is the tracer's own if it raised. */
Value trace_thrown_in(Vm *vm, Value exception);
Value trace_exception(Vm *vm, Value exception);
Value trace_unwound(Vm *vm, Value exception);

/* Calls a native, with the profiler's events around it. self may be EMPTY. */
Value trace_native_call(Vm *vm, Value callable, Value self, const Args *args);
