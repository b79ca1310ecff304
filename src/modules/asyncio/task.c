/* asyncio.Task: a future that drives a coroutine.
 *
 * A pending task is running, or has its step queued on the loop, or has its wake-up among the callbacks of `awaited`.
 */
#include "interp/generator.h"
#include "modules/asyncio/asyncio.h"
#include "modules/contextvars.h"
#include "object/function.h"

typedef struct Task {
    Future future;
    Field coroutine, context;
    Field name; /* a number until somebody asks */
    Field awaited;
    int64_t cancel_requests;
    bool must_cancel; /* at the next step */
    bool complains_if_dropped;
} Task;

typedef struct TasksState {
    int64_t last_number;
} TasksState;

VM_STATE(TasksState, tasks_state)

static NativeFunction task_step, task_wake_up;

static const Method step_method = {"task_step(exception = ?, /)", task_step};
static const Method wake_up_method = {"task_wakeup(future, /)", task_wake_up};

static Task *as_task(Value self)
{
    return (Task *)self;
}

/* A future whose methods no class has overridden. */
static bool is_plain_future(Vm *vm, Value value)
{
    const Type *type = type_of(vm, value);

    return (type->spec == &future_spec || type->spec == &task_spec) && !(type->flags & TYPE_IS_CLASS);
}

static bool is_cancelled_error(Vm *vm, Value exception)
{
    return type_is_subtype(type_of(vm, exception), asyncio_cancelled_error(vm));
}

/* The exception, unless it is EMPTY, will be thrown into the coroutine. */
static void schedule_step(Vm *vm, Task *task, Value exception)
{
    event_loop_call_soon(vm, task->future.loop, native_new(vm, &step_method, to_value(task)), exception, task->context);
}

static bool cancel_awaited(Vm *vm, Task *task, Value message)
{
    return value_truth(vm, call_with_keyword(vm, task->awaited, NAME("cancel"), EMPTY, NAME("msg"), message));
}

/* ---- What the coroutine yields ---- */

static Value loop_of(Vm *vm, Value future)
{
    if (is_plain_future(vm, future))
        return ((Future *)future)->loop;

    Value getter = get_attr_optional(vm, future, NAME("get_loop"));
    return getter ? call(vm, getter, NO_ARGS) : get_attr(vm, future, NAME("_loop"));
}

/* Why a task can't wait for what its coroutine yielded, or NULL. */
static Str *objection_to(Vm *vm, Value task, Value yielded)
{
    Value blocking = is_plain_future(vm, yielded) ? bool_value(((Future *)yielded)->is_awaited)
                                                  : get_attr_optional(vm, yielded, NAME("_asyncio_future_blocking"));

    if (has_kind(yielded, KIND_GENERATOR))
        return str_format(vm, "yield was used instead of yield from for generator in task %R with %R", task, yielded);
    if (!blocking || blocking == NONE)
        return str_format(vm, "Task got bad yield: %R", yielded);
    if (loop_of(vm, yielded) != as_task(task)->future.loop)
        return str_format(vm, "Task %R got Future %R attached to a different loop", task, yielded);
    if (!value_truth(vm, blocking))
        return str_format(vm, "yield was used instead of yield from in task %R with %R", task, yielded);
    return yielded == task ? str_format(vm, "Task cannot await on itself: %R", task) : NULL;
}

static void wait_for(Vm *vm, Task *task, Value future)
{
    Value wake_up = native_new(vm, &wake_up_method, to_value(task));

    if (is_plain_future(vm, future)) {
        ((Future *)future)->is_awaited = false;
        future_add_callback(vm, (Future *)future, wake_up, task->context);
    } else {
        set_attr(vm, future, NAME("_asyncio_future_blocking"), FALSE);
        call_with_keyword(vm, future, NAME("add_done_callback"), wake_up, NAME("context"), task->context);
    }
    gc_set(vm, task, awaited, future);
    if (task->must_cancel && cancel_awaited(vm, task, to_value_or_none(task->future.cancel_message)))
        task->must_cancel = false;
}

static void handle_yield(Vm *vm, Task *task, Value yielded)
{
    Str *objection = yielded == NONE ? NULL : objection_to(vm, to_value(task), yielded);

    if (objection)
        schedule_step(vm, task, exception_new(vm, EXC_RuntimeError, ARGS(to_value(objection))));
    else if (yielded == NONE)
        schedule_step(vm, task, EMPTY);
    else
        wait_for(vm, task, yielded);
}

/* ---- How the coroutine ends ---- */

static void handle_return(Vm *vm, Task *task, Value result)
{
    if (task->must_cancel) {
        task->must_cancel = false;
        future_cancel(vm, &task->future, task->future.cancel_message);
    } else {
        future_succeed(vm, &task->future, result);
    }
    if (is_plain_future(vm, to_value(task)))
        gc_cancel_finalizer(vm, task);
}

static void handle_error(Vm *vm, Task *task, Value error)
{
    if (exception_is(vm, error, EXC_StopIteration)) {
        handle_return(vm, task, stop_iteration_value(error));
    } else if (is_cancelled_error(vm, error)) {
        gc_set(vm, &task->future, cancellation, error);
        future_cancel(vm, &task->future, NONE);
    } else {
        future_fail(vm, &task->future, error);
        if (exception_is(vm, error, EXC_KeyboardInterrupt) || exception_is(vm, error, EXC_SystemExit))
            rethrow(vm, error);
    }
}

/* ---- Steps ---- */

typedef struct Step {
    Task *task;
    Value exception; /* to throw in, or EMPTY */
    Resumed resumed;
} Step;

static void resume(Vm *vm, void *data)
{
    Step *step = data;
    Value coroutine = to_value_or_none(step->task->coroutine);

    if (step->exception)
        step->resumed = (Resumed){call_method(vm, coroutine, NAME("throw"), ARGS(step->exception))};
    else
        step->resumed = iterator_send(vm, coroutine, NONE);
}

static void advance(Vm *vm, void *data)
{
    Step *step = data;
    Value error = protect(vm, resume, step);

    if (error && vm_is_stopped(vm))
        rethrow(vm, error);
    if (error)
        handle_error(vm, step->task, error);
    else if (step->resumed.returned)
        handle_return(vm, step->task, step->resumed.value);
    else
        handle_yield(vm, step->task, step->resumed.value);
}

static Value task_step(Vm *vm, Value self, const Arg *arg)
{
    Task *task = as_task(self);
    Step step = {task, arg[0].value};
    Value loop = task->future.loop;

    if (task->future.state != FUTURE_PENDING)
        raise_error_of(vm, asyncio_invalid_state_error(vm), "_step(): already done: %R %R", self,
                       to_value_or_none(step.exception));
    if (task->must_cancel && !(step.exception && is_cancelled_error(vm, step.exception)))
        step.exception = future_cancelled_error(vm, &task->future);
    task->must_cancel = false;
    gc_set(vm, task, awaited, EMPTY);
    task_enter(vm, loop, self);

    Value error = protect(vm, advance, &step);
    task_leave(vm, loop, self);
    if (error)
        rethrow(vm, error);
    return NONE;
}

static void read_result(Vm *vm, void *future)
{
    call_method(vm, future, NAME("result"), NO_ARGS);
}

static Value task_wake_up(Vm *vm, Value self, const Arg *arg)
{
    Value future = arg[0].value;
    Value error = is_plain_future(vm, future) ? future_error(vm, (Future *)future) : protect(vm, read_result, future);

    return task_step(vm, self, &(Arg){error});
}

static Value task_first_step(Vm *vm, Value self, const Arg *arg)
{
    advance(vm, &(Step){as_task(self)});
    return NONE;
}

static void step_eagerly(Vm *vm, void *self)
{
    static const Method first_step = {"task_first_step()", task_first_step};

    task_mark_eager(vm, self, true);
    call_method(vm, as_task(self)->context, NAME("run"), ARGS(native_new(vm, &first_step, self)));
}

/* Runs up to the first suspension at once, in place of the task that made this one. */
static void start_eagerly(Vm *vm, Task *task)
{
    Value self = to_value(task), loop = task->future.loop;
    Value creator = task_swap(vm, loop, self), error = protect(vm, step_eagerly, self);

    task_mark_eager(vm, self, false);
    task_swap(vm, loop, creator);
    if (task->future.state != FUTURE_PENDING)
        gc_set(vm, task, coroutine, EMPTY);
    else if (!error)
        task_register(vm, self);
    if (error)
        rethrow(vm, error);
}

/* ---- The type ---- */

static bool is_coroutine_like(Vm *vm, Value value)
{
    return has_exact_kind(value, KIND_COROUTINE) ||
           value_truth(vm, CALL(vm, import_attribute(vm, "asyncio.coroutines", "iscoroutine"), value));
}

static Value task_init(Vm *vm, Value self, const Arg *arg)
{
    Task *task = as_task(self);
    Value coroutine = arg[0].value, name = arg[2].value, context = arg[3].value;

    future_start(vm, &task->future, arg[1].value);
    task->complains_if_dropped = task->must_cancel = false;
    task->cancel_requests = 0;
    if (!is_coroutine_like(vm, coroutine))
        raise_error(vm, EXC_TypeError, "a coroutine was expected, got %R", coroutine);
    gc_set(vm, task, coroutine, coroutine);
    gc_set(vm, task, context, context == NONE ? context_copy_current(vm) : context);
    name = name == NONE ? small_int(++tasks_state(vm)->last_number) : to_value(value_str(vm, name));
    gc_set(vm, task, name, name);
    gc_set(vm, task, awaited, EMPTY);
    if (arg[4].flag && value_truth(vm, call_method(vm, task->future.loop, NAME("is_running"), NO_ARGS))) {
        start_eagerly(vm, task);
    } else {
        schedule_step(vm, task, EMPTY);
        task_register(vm, self);
    }
    task->complains_if_dropped = true;
    if (task->future.state == FUTURE_PENDING)
        gc_register_finalizer(vm, task, STAKE_NOTICE);
    return NONE;
}

static void task_finalize(Vm *vm, Value self)
{
    Task *task = as_task(self);

    if (task->future.loop && task->future.state == FUTURE_PENDING && task->complains_if_dropped)
        future_complain(vm, &task->future, NAME("task"), NAME("Task was destroyed but it is pending!"), EMPTY);
    future_finalize(vm, self);
}

static Value task_cancel(Vm *vm, Value self, const Arg *arg)
{
    Task *task = as_task(self);

    task->future.is_unnoticed = false;
    if (task->future.state != FUTURE_PENDING)
        return FALSE;
    task->cancel_requests++;
    if (!task->awaited || !cancel_awaited(vm, task, arg[0].value)) {
        task->must_cancel = true;
        gc_set(vm, &task->future, cancel_message, arg[0].value);
    }
    return TRUE;
}

static Value task_cancelling(Vm *vm, Value self, const Arg *arg)
{
    return small_int(as_task(self)->cancel_requests);
}

static Value task_uncancel(Vm *vm, Value self, const Arg *arg)
{
    Task *task = as_task(self);

    if (task->cancel_requests && --task->cancel_requests == 0)
        task->must_cancel = false;
    return small_int(task->cancel_requests);
}

static Value task_get_name(Vm *vm, Value self, const Arg *arg)
{
    Task *task = as_task(self);

    if (is_small_int(task->name))
        gc_set(vm, task, name, to_value(str_format(vm, "Task-%S", task->name)));
    return to_value_or_none(task->name);
}

static Value task_set_name(Vm *vm, Value self, const Arg *arg)
{
    gc_set(vm, as_task(self), name, to_value(value_str(vm, arg[0].value)));
    return NONE;
}

static Value task_get_coroutine(Vm *vm, Value self, const Arg *arg)
{
    return to_value_or_none(as_task(self)->coroutine);
}

static Value task_get_context(Vm *vm, Value self, const Arg *arg)
{
    return to_value_or_none(as_task(self)->context);
}

static Value task_set_result(Vm *vm, Value self, const Arg *arg)
{
    raise_error(vm, EXC_RuntimeError, "Task does not support set_result operation");
}

static Value task_set_exception(Vm *vm, Value self, const Arg *arg)
{
    raise_error(vm, EXC_RuntimeError, "Task does not support set_exception operation");
}

static Value task_get_stack(Vm *vm, Value self, const Arg *arg)
{
    return CALL(vm, import_attribute(vm, "asyncio.base_tasks", "_task_get_stack"), self, arg[0].value);
}

static Value task_print_stack(Vm *vm, Value self, const Arg *arg)
{
    return CALL(vm, import_attribute(vm, "asyncio.base_tasks", "_task_print_stack"), self, arg[0].value, arg[1].value);
}

static Value task_repr(Vm *vm, Value self)
{
    return CALL(vm, import_attribute(vm, "asyncio.base_tasks", "_task_repr"), self);
}

static Value task_get_complains(Vm *vm, Value self)
{
    return bool_value(as_task(self)->complains_if_dropped);
}

static void task_set_complains(Vm *vm, Value self, Value value)
{
    as_task(self)->complains_if_dropped = future_flag_from(vm, value);
}

static const Method task_methods[] = {
    {"cancel(msg = None)", task_cancel, "Have CancelledError thrown into the coroutine. False if the task is done."},
    {"cancelling()", task_cancelling, "Return how many requests to cancel the task still stand."},
    {"uncancel()", task_uncancel, "Withdraw one request to cancel the task, and return how many still stand."},
    {"get_name()", task_get_name, "Return the task's name."},
    {"set_name(value, /)", task_set_name, "Name the task."},
    {"get_coro()", task_get_coroutine, "Return the coroutine; None if it ended during an eager start."},
    {"get_context()", task_get_context, "Return the context that the coroutine runs in."},
    {"get_stack(*, limit = None)", task_get_stack, "Return the frames where the coroutine waits, or where it failed."},
    {"print_stack(*, limit = None, file = None)", task_print_stack, "Print the frames of get_stack."},
    {"set_result(result, /)", task_set_result, "Raise RuntimeError: only the coroutine ends a task."},
    {"set_exception(exception, /)", task_set_exception, "Raise RuntimeError: only the coroutine ends a task."},
    {0},
};

static const Member task_members[] = {
    {"_coro", offsetof(Task, coroutine)},
    {"_fut_waiter", offsetof(Task, awaited)},
    {"_must_cancel", offsetof(Task, must_cancel), MEMBER_BOOL},
    {0},
};

const TypeSpec task_spec = {
    .name = "_asyncio.Task",
    .base = &future_spec,
    .size = sizeof(Task),
    .flags = TYPE_SUBCLASSABLE | TYPE_HAS_DICT | TYPE_WEAKLY_REFERABLE | TYPE_GENERIC | TYPE_FINALIZES_ON_REQUEST,
    .traced = TRACED(Task, coroutine, awaited),
    .init = {"Task(coro, *, loop = None, name = None, context = None, eager_start: bool = False)", task_init,
             "A future that runs a coroutine on an event loop."},
    .slots = {.repr = task_repr, .finalize = task_finalize},
    .methods = task_methods,
    .accessors = (const Accessor[]){{"_log_destroy_pending", task_get_complains, task_set_complains}, {0}},
    .members = task_members,
};
