/* asyncio.Future. A future asks to be finalized only while it has something to complain of. */
#include "interp/generator_methods.h"
#include "interp/resumable.h"
#include "modules/asyncio/asyncio.h"
#include "modules/contextvars.h"

static Future *as_future(Value self)
{
    return (Future *)self;
}

static Future *started(Vm *vm, Future *future)
{
    if (!future->loop)
        raise_error(vm, EXC_RuntimeError, "Future object is not initialized.");
    return future;
}

void future_start(Vm *vm, Future *future, Value loop)
{
    loop = loop == NONE ? event_loop_get(vm) : loop;
    memset((void *)&future->loop, 0, sizeof *future - offsetof(Future, loop));
    gc_set(vm, future, loop, loop);
    if (value_truth(vm, call_method(vm, loop, NAME("get_debug"), NO_ARGS)))
        gc_set(vm, future, source_traceback, call(vm, import_attribute(vm, "traceback", "extract_stack"), NO_ARGS));
}

static Value future_init(Vm *vm, Value self, const Arg *arg)
{
    future_start(vm, as_future(self), arg[0].value);
    return NONE;
}

/* ---- Ending ---- */

static void settle(Vm *vm, Future *future, FutureState state)
{
    const List *callbacks = future->callbacks;

    future->state = state;
    gc_set(vm, future, callbacks, NULL);
    for (size_t i = 0; callbacks && i < callbacks->len; i++) {
        const Tuple *entry = as_tuple(callbacks->items[i]);
        event_loop_call_soon(vm, future->loop, entry->items[0], to_value(future), entry->items[1]);
    }
}

static void require_pending(Vm *vm, Future *future)
{
    if (started(vm, future)->state != FUTURE_PENDING)
        raise_error_of(vm, asyncio_invalid_state_error(vm), "invalid state");
}

void future_succeed(Vm *vm, Future *future, Value result)
{
    require_pending(vm, future);
    gc_set(vm, future, result, result);
    settle(vm, future, FUTURE_FINISHED);
}

void future_fail(Vm *vm, Future *future, Value exception)
{
    require_pending(vm, future);
    if (is_exception_class(vm, exception)) {
        exception = call(vm, exception, NO_ARGS);
        require_pending(vm, future);
    }
    if (!is_exception(exception))
        raise_error(vm, EXC_TypeError, "invalid exception object");
    if (exception_is(vm, exception, EXC_StopIteration)) {
        Value cause = exception;

        exception = exception_format(
            vm, EXC_RuntimeError, "StopIteration interacts badly with generators and cannot be raised into a Future");
        exception_set_cause(vm, exception, cause);
    }
    gc_register_finalizer(vm, future, STAKE_NOTICE);
    gc_set(vm, future, exception, exception);
    gc_set(vm, future, traceback, as_exception(exception)->traceback);
    future->is_unnoticed = true;
    settle(vm, future, FUTURE_FINISHED);
}

bool future_cancel(Vm *vm, Future *future, Value message)
{
    future->is_unnoticed = false;
    if (started(vm, future)->state != FUTURE_PENDING)
        return false;
    gc_set(vm, future, cancel_message, message);
    settle(vm, future, FUTURE_CANCELLED);
    return true;
}

static Value future_set_result(Vm *vm, Value self, const Arg *arg)
{
    future_succeed(vm, as_future(self), arg[0].value);
    return NONE;
}

static Value future_set_exception(Vm *vm, Value self, const Arg *arg)
{
    future_fail(vm, as_future(self), arg[0].value);
    return NONE;
}

static Value future_cancel_method(Vm *vm, Value self, const Arg *arg)
{
    return bool_value(future_cancel(vm, as_future(self), arg[0].value));
}

/* ---- Reading the outcome ---- */

Value future_cancelled_error(Vm *vm, Future *future)
{
    Value error = future->cancellation, message = future->cancel_message;

    gc_set(vm, future, cancellation, EMPTY);
    return error ? error
                 : call(vm, to_value(asyncio_cancelled_error(vm)), &(Args){&message, message && message != NONE});
}

Value future_error(Vm *vm, Future *future)
{
    if (future->state == FUTURE_CANCELLED)
        return future_cancelled_error(vm, future);
    if (future->state == FUTURE_PENDING)
        return CALL(vm, to_value(asyncio_invalid_state_error(vm)), to_value(NAME("Result is not set.")));
    future->is_unnoticed = false;
    if (future->exception)
        gc_set(vm, as_exception(future->exception), traceback, future->traceback);
    return future->exception;
}

static Value future_result(Vm *vm, Value self, const Arg *arg)
{
    Value error = future_error(vm, as_future(self));

    if (error)
        raise_value(vm, error);
    return to_value_or_none(as_future(self)->result);
}

static Value future_exception(Vm *vm, Value self, const Arg *arg)
{
    Future *future = as_future(self);

    if (future->state == FUTURE_CANCELLED)
        raise_value(vm, future_cancelled_error(vm, future));
    if (future->state == FUTURE_PENDING)
        raise_error_of(vm, asyncio_invalid_state_error(vm), "Exception is not set.");
    future->is_unnoticed = false;
    return to_value_or_none(future->exception);
}

static Value future_done(Vm *vm, Value self, const Arg *arg)
{
    return bool_value(as_future(self)->state != FUTURE_PENDING);
}

static Value future_cancelled(Vm *vm, Value self, const Arg *arg)
{
    return bool_value(as_future(self)->state == FUTURE_CANCELLED);
}

static Value future_get_loop(Vm *vm, Value self, const Arg *arg)
{
    return started(vm, as_future(self))->loop;
}

static Value future_make_cancelled_error(Vm *vm, Value self, const Arg *arg)
{
    return future_cancelled_error(vm, as_future(self));
}

/* ---- Callbacks ---- */

void future_add_callback(Vm *vm, Future *future, Value function, Value context)
{
    if (started(vm, future)->state != FUTURE_PENDING) {
        event_loop_call_soon(vm, future->loop, function, to_value(future), context);
        return;
    }
    if (!future->callbacks)
        gc_set(vm, future, callbacks, list_new(vm, 1));
    list_append(vm, future->callbacks, TUPLE(vm, function, context));
}

static Value future_add_done_callback(Vm *vm, Value self, const Arg *arg)
{
    future_add_callback(vm, as_future(self), arg[0].value,
                        arg[1].value == NONE ? context_copy_current(vm) : arg[1].value);
    return NONE;
}

/* A comparison may change the future, in which case what it did stands. */
static Value future_remove_done_callback(Vm *vm, Value self, const Arg *arg)
{
    Future *future = started(vm, as_future(self));
    const List *all = future->callbacks;

    if (!all)
        return small_int(0);

    List *kept = list_new(vm, all->len);
    for (size_t i = 0; i < all->len; i++) {
        if (!values_equal(vm, as_tuple(all->items[i])->items[0], arg[0].value))
            list_append(vm, kept, all->items[i]);
    }
    if (future->callbacks == all)
        gc_set(vm, future, callbacks, kept->len ? kept : NULL);
    return small_int((int64_t)(all->len - kept->len));
}

static Value future_get_callbacks(Vm *vm, Value self)
{
    const List *callbacks = started(vm, as_future(self))->callbacks;

    return callbacks ? to_value(list_from_array(vm, callbacks->items, callbacks->len)) : NONE;
}

/* ---- Awaiting ---- */

typedef struct FutureIterator {
    Resumable resumable;
    REF(Future) future; /* NULL once it has ended */
} FutureIterator;

static Resumed future_iterator_send(Vm *vm, Value self, Value ignored)
{
    Future *future = ((FutureIterator *)self)->future;

    if (!future)
        return (Resumed){NONE, true};
    if (future->state != FUTURE_PENDING)
        return (Resumed){future_result(vm, to_value(future), NULL), true};
    if (future->is_awaited)
        raise_error(vm, EXC_RuntimeError, "await wasn't used with future");
    future->is_awaited = true;
    return (Resumed){to_value(future), false};
}

static Value future_iterator_close(Vm *vm, Value self, const Arg *arg)
{
    gc_set(vm, (FutureIterator *)self, future, NULL);
    return NONE;
}

static Value future_iterator_throw(Vm *vm, Value self, const Arg *arg)
{
    Value room[3];
    Args thrown = throw_arguments(vm, arg, room);
    Value exception = exception_from_throw(vm, &thrown);

    future_iterator_close(vm, self, NULL);
    rethrow(vm, exception);
}

static const Method future_iterator_methods[] = {
    {"throw(type, value = ?, traceback = ?, /)", future_iterator_throw, "Stop waiting, and raise the exception."},
    {"close()", future_iterator_close, "Stop waiting."},
    {0},
};

static const TypeSpec future_iterator_spec = {
    .name = "_asyncio.FutureIter",
    .base = &resumable_spec,
    .size = sizeof(FutureIterator),
    .traced = TRACED(FutureIterator, future, future),
    .methods = future_iterator_methods,
};

static Value future_await(Vm *vm, Value self)
{
    FutureIterator *iterator = NEW(vm, future_iterator_spec);

    iterator->resumable.send = future_iterator_send;
    gc_set(vm, iterator, future, started(vm, as_future(self)));
    return to_value(iterator);
}

/* ---- The type ---- */

void future_complain(Vm *vm, Future *future, Str *role, Str *message, Value exception)
{
    Dict *report = dict_new(vm);

    dict_set_str(vm, report, NAME("message"), to_value(message));
    if (exception)
        dict_set_str(vm, report, NAME("exception"), exception);
    dict_set_str(vm, report, role, to_value(future));
    if (future->source_traceback)
        dict_set_str(vm, report, NAME("source_traceback"), future->source_traceback);
    call_method(vm, future->loop, NAME("call_exception_handler"), ARGS(to_value(report)));
}

void future_finalize(Vm *vm, Value self)
{
    Future *future = as_future(self);

    if (!future->is_unnoticed)
        return;
    future->is_unnoticed = false;
    future_complain(vm, future, NAME("future"),
                    str_format(vm, "%U exception was never retrieved", type_of(vm, self)->name), future->exception);
}

static Value future_repr(Vm *vm, Value self)
{
    return CALL(vm, import_attribute(vm, "asyncio.base_futures", "_future_repr"),
                to_value(started(vm, as_future(self))));
}

static Value future_get_state(Vm *vm, Value self)
{
    static const char *const names[] = {"PENDING", "CANCELLED", "FINISHED"};

    return to_value(static_name(vm, names[as_future(self)->state]));
}

bool future_flag_from(Vm *vm, Value value)
{
    if (!value)
        raise_error(vm, EXC_AttributeError, "cannot delete attribute");
    return value_truth(vm, value);
}

static Value future_get_blocking(Vm *vm, Value self)
{
    return bool_value(as_future(self)->is_awaited);
}

static void future_set_blocking(Vm *vm, Value self, Value value)
{
    as_future(self)->is_awaited = future_flag_from(vm, value);
}

static Value future_get_log_traceback(Vm *vm, Value self)
{
    return bool_value(as_future(self)->is_unnoticed);
}

static void future_set_log_traceback(Vm *vm, Value self, Value value)
{
    if (future_flag_from(vm, value))
        raise_error(vm, EXC_ValueError, "_log_traceback can only be set to False");
    as_future(self)->is_unnoticed = false;
}

static const Method future_methods[] = {
    {"result()", future_result, "Return the result, or raise the exception, that the future ended with."},
    {"exception()", future_exception, "Return the exception that the future ended with, or None."},
    {"set_result(result, /)", future_set_result, "End the future with a result."},
    {"set_exception(exception, /)", future_set_exception, "End the future with an exception."},
    {"cancel(msg = None)", future_cancel_method, "Cancel the future if it is pending, and say whether it was."},
    {"cancelled()", future_cancelled, "Whether the future was cancelled."},
    {"done()", future_done, "Whether the future has ended, in any way."},
    {"add_done_callback(fn, /, *, context = None)", future_add_done_callback,
     "Have the loop call fn(future) once the future is done."},
    {"remove_done_callback(fn, /)", future_remove_done_callback,
     "Take fn off the callbacks; return how often it was there."},
    {"get_loop()", future_get_loop, "Return the future's event loop."},
    {"_make_cancelled_error()", future_make_cancelled_error,
     "Return the error that stands for this future's cancellation."},
    {0},
};

static const Accessor future_accessors[] = {
    {"_state", future_get_state},
    {"_callbacks", future_get_callbacks},
    {"_asyncio_future_blocking", future_get_blocking, future_set_blocking},
    {"_log_traceback", future_get_log_traceback, future_set_log_traceback},
    {0},
};

static const Member future_members[] = {
    {"_loop", offsetof(Future, loop)},
    {"_result", offsetof(Future, result)},
    {"_exception", offsetof(Future, exception)},
    {"_source_traceback", offsetof(Future, source_traceback)},
    {"_cancel_message", offsetof(Future, cancel_message), MEMBER_WRITABLE},
    {0},
};

const TypeSpec future_spec = {
    .name = "_asyncio.Future",
    .size = sizeof(Future),
    .flags = TYPE_SUBCLASSABLE | TYPE_HAS_DICT | TYPE_WEAKLY_REFERABLE | TYPE_GENERIC | TYPE_FINALIZES_ON_REQUEST,
    .traced = TRACED(Future, loop, source_traceback),
    .init = {"Future(*, loop = None)", future_init, "A result that an event loop will supply later."},
    .slots = {.repr = future_repr, .iter = future_await, .await = future_await, .finalize = future_finalize},
    .methods = future_methods,
    .accessors = future_accessors,
    .members = future_members,
};
