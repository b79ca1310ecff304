/* What the files of _asyncio share. Event loops are Python objects, reached only through their methods. */
#pragma once

#include "object/module.h"
#include "object/object.h"

typedef enum FutureState { FUTURE_PENDING, FUTURE_CANCELLED, FUTURE_FINISHED } FutureState;

typedef struct Future {
    Object object;
    Field loop;          /* EMPTY until __init__ */
    REF(List) callbacks; /* of (function, context), or NULL */
    Field result, exception;
    REF(Traceback) traceback; /* the exception's when it was set, so that each raise starts from there */
    Field cancel_message;
    Field cancellation; /* the CancelledError that ended a task, until it is raised again */
    Field source_traceback;
    FutureState state;
    bool is_awaited;   /* it is being yielded by an await, not by a bare yield */
    bool is_unnoticed; /* nobody has asked for its exception */
} Future;

extern const TypeSpec future_spec, task_spec;

/* ---- future.c ---- */

void future_start(Vm *vm, Future *future, Value loop); /* loop may be NONE */
void future_succeed(Vm *vm, Future *future, Value result);
void future_fail(Vm *vm, Future *future, Value exception);
bool future_cancel(Vm *vm, Future *future, Value message);
void future_add_callback(Vm *vm, Future *future, Value function, Value context);
Value future_cancelled_error(Vm *vm, Future *future);

/* What result() would raise, or EMPTY. */
Value future_error(Vm *vm, Future *future);

/* Tells the loop's exception handler of a future that is being dropped. `role` is its key in the report. */
void future_complain(Vm *vm, Future *future, Str *role, Str *message, Value exception);
void future_finalize(Vm *vm, Value self);

/* For the setter of a flag, which can't be deleted. */
bool future_flag_from(Vm *vm, Value value);

/* ---- loops.c ---- */

Value event_loop_get(Vm *vm);

/* The loop that this thread is running, or NONE. */
Value event_loop_running(Vm *vm);
void event_loop_set_running(Vm *vm, Value loop);

/* loop.call_soon(function, argument, context=context). The argument may be EMPTY. */
void event_loop_call_soon(Vm *vm, Value loop, Value function, Value argument, Value context);

/* object.method(argument, keyword=value). The argument may be EMPTY. */
Value call_with_keyword(Vm *vm, Value object, Str *method, Value argument, Str *keyword, Value value);

Type *asyncio_cancelled_error(Vm *vm);
Type *asyncio_invalid_state_error(Vm *vm);

/* Which task each loop is running. */
void task_enter(Vm *vm, Value loop, Value task);
void task_leave(Vm *vm, Value loop, Value task);
Value task_swap(Vm *vm, Value loop, Value task); /* NONE for no task */

/* Where all_tasks() finds tasks: weakly once they are scheduled, and strongly during an eager start. */
void task_register(Vm *vm, Value task);
void task_mark_eager(Vm *vm, Value task, bool is_eager);
