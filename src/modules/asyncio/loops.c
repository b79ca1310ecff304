/* _asyncio: the loop that each thread runs, the task that each loop runs, and the tasks that exist. */
#include "modules/asyncio/asyncio.h"
#include "modules/thread/thread.h"
#include "object/set.h"
#include "object/weakref.h"

/* The scheduled tasks. Ours are in a plain list, since all_tasks() wants only those that are pending. */
typedef struct TaskRegistry {
    Object object;
    REF(List) own; /* weak references */
    Field foreign; /* a WeakSet */
} TaskRegistry;

typedef struct AsyncioState {
    Dict *current_tasks; /* by loop */
    TaskRegistry *scheduled;
    Set *eager;
    Tuple *context_keyword;
    Type *cancelled_error, *invalid_state_error;
} AsyncioState;

VM_STATE(AsyncioState, asyncio_state)

/* asyncio is still being imported when this module is, so its classes are found later. */
static Type *error_class_of_asyncio(Vm *vm, Type **cache, const char *name)
{
    if (!*cache) {
        Value class = import_attribute(vm, "asyncio.exceptions", name);

        if (!is_exception_class(vm, class))
            raise_error(vm, EXC_TypeError, "asyncio.exceptions.%s is not an exception class", name);
        *cache = as_type(class);
    }
    return *cache;
}

Type *asyncio_cancelled_error(Vm *vm)
{
    return error_class_of_asyncio(vm, &asyncio_state(vm)->cancelled_error, "CancelledError");
}

Type *asyncio_invalid_state_error(Vm *vm)
{
    return error_class_of_asyncio(vm, &asyncio_state(vm)->invalid_state_error, "InvalidStateError");
}

/* ---- Loops ---- */

Value event_loop_running(Vm *vm)
{
    return vm->thread->locals ? to_value_or_none(dict_get_str(vm, thread_store(vm), NAME("running loop"))) : NONE;
}

void event_loop_set_running(Vm *vm, Value loop)
{
    dict_set_str(vm, thread_store(vm), NAME("running loop"), loop);
}

static Value peek_running_loop(Vm *vm, Value module, const Arg *arg)
{
    return event_loop_running(vm);
}

static Value set_running_loop(Vm *vm, Value module, const Arg *arg)
{
    event_loop_set_running(vm, arg[0].value);
    return NONE;
}

static Value get_running_loop(Vm *vm, Value module, const Arg *arg)
{
    Value loop = peek_running_loop(vm, module, arg);

    if (loop == NONE)
        raise_error(vm, EXC_RuntimeError, "no running event loop");
    return loop;
}

Value event_loop_get(Vm *vm)
{
    Value loop = peek_running_loop(vm, NONE, NULL);

    if (loop != NONE)
        return loop;

    Value policy = call(vm, import_attribute(vm, "asyncio.events", "get_event_loop_policy"), NO_ARGS);
    return call_method(vm, policy, NAME("get_event_loop"), NO_ARGS);
}

static Value get_event_loop(Vm *vm, Value module, const Arg *arg)
{
    return event_loop_get(vm);
}

void event_loop_call_soon(Vm *vm, Value loop, Value function, Value argument, Value context)
{
    const Value values[] = {function, argument ? argument : context, context};

    call_method(vm, loop, NAME("call_soon"), &(Args){values, argument ? 2 : 1, asyncio_state(vm)->context_keyword});
}

Value call_with_keyword(Vm *vm, Value object, Str *method, Value argument, Str *keyword, Value value)
{
    const Value values[] = {argument ? argument : value, value};

    return call_method(vm, object, method, &(Args){values, argument != EMPTY, as_tuple(TUPLE(vm, to_value(keyword)))});
}

/* ---- The current task ---- */

static Value task_of(Vm *vm, Value loop)
{
    return to_value_or_none(dict_get(vm, asyncio_state(vm)->current_tasks, loop));
}

static void set_task_of(Vm *vm, Value loop, Value task)
{
    if (task == NONE)
        dict_pop(vm, asyncio_state(vm)->current_tasks, loop);
    else
        dict_set(vm, asyncio_state(vm)->current_tasks, loop, task);
}

void task_enter(Vm *vm, Value loop, Value task)
{
    Value current = task_of(vm, loop);

    if (current != NONE)
        raise_error(vm, EXC_RuntimeError, "Cannot enter into task %R while another task %R is being executed.", task,
                    current);
    set_task_of(vm, loop, task);
}

void task_leave(Vm *vm, Value loop, Value task)
{
    Value current = task_of(vm, loop);

    if (current != task)
        raise_error(vm, EXC_RuntimeError, "Leaving task %R does not match the current task %R.", task, current);
    set_task_of(vm, loop, NONE);
}

Value task_swap(Vm *vm, Value loop, Value task)
{
    Value current = task_of(vm, loop);

    set_task_of(vm, loop, task);
    return current;
}

static Value current_task(Vm *vm, Value module, const Arg *arg)
{
    return task_of(vm, arg[0].value == NONE ? get_running_loop(vm, module, NULL) : arg[0].value);
}

static Value enter_task(Vm *vm, Value module, const Arg *arg)
{
    task_enter(vm, arg[0].value, arg[1].value);
    return NONE;
}

static Value leave_task(Vm *vm, Value module, const Arg *arg)
{
    task_leave(vm, arg[0].value, arg[1].value);
    return NONE;
}

static Value swap_current_task(Vm *vm, Value module, const Arg *arg)
{
    return task_swap(vm, arg[0].value, arg[1].value);
}

/* ---- All tasks ---- */

/* Forgets `unwanted`, the dead and the done. */
static void prune(Vm *vm, List *own, Value unwanted)
{
    size_t kept = 0;

    for (size_t i = 0; i < own->len; i++) {
        Value task = weakref_target(own->items[i]);

        if (task && task != unwanted && ((Future *)task)->state == FUTURE_PENDING)
            gc_store(vm, own, &own->items[kept++], own->items[i]);
    }
    list_replace(vm, own, kept, own->len, NULL, 0);
}

void task_register(Vm *vm, Value task)
{
    List *own = asyncio_state(vm)->scheduled->own;

    if (own->len == own->capacity) {
        prune(vm, own, EMPTY);
        list_reserve(vm, own, 2 * own->len + 16);
    }
    list_append(vm, own, weakref_new(vm, task, NONE));
}

static Value registry_add(Vm *vm, Value self, const Arg *arg)
{
    return call_method(vm, asyncio_state(vm)->scheduled->foreign, NAME("add"), ARGS(arg[0].value));
}

static Value registry_discard(Vm *vm, Value self, const Arg *arg)
{
    const TaskRegistry *registry = asyncio_state(vm)->scheduled;

    if (has_spec(vm, arg[0].value, &task_spec))
        prune(vm, registry->own, arg[0].value);
    return call_method(vm, registry->foreign, NAME("discard"), ARGS(arg[0].value));
}

static Value registry_iter(Vm *vm, Value self)
{
    const TaskRegistry *registry = (TaskRegistry *)self;
    List *tasks = list_from_iterable(vm, registry->foreign);

    for (size_t i = 0; i < registry->own->len; i++) {
        Value task = weakref_target(registry->own->items[i]);
        if (task)
            list_append(vm, tasks, task);
    }
    return get_iter(vm, to_value(tasks));
}

static const Method registry_methods[] = {
    {"add(task, /)", registry_add, "Hold a task weakly."},
    {"discard(task, /)", registry_discard, "Forget a task."},
    {0},
};

static const TypeSpec registry_spec = {
    .name = "_asyncio.TaskRegistry",
    .size = sizeof(TaskRegistry),
    .traced = TRACED(TaskRegistry, own, foreign),
    .slots = {.iter = registry_iter},
    .methods = registry_methods,
};

void task_mark_eager(Vm *vm, Value task, bool is_eager)
{
    if (is_eager)
        set_add(vm, asyncio_state(vm)->eager, task);
    else
        set_discard(vm, asyncio_state(vm)->eager, task);
}

static Value register_eager_task(Vm *vm, Value module, const Arg *arg)
{
    task_mark_eager(vm, arg[0].value, true);
    return NONE;
}

static Value unregister_eager_task(Vm *vm, Value module, const Arg *arg)
{
    task_mark_eager(vm, arg[0].value, false);
    return NONE;
}

static const Method functions[] = {
    {"get_running_loop()", get_running_loop, "Return the loop that this thread is running, or raise RuntimeError."},
    {"get_event_loop()", get_event_loop, "Return the running loop, or else the one that the policy gives."},
    {"current_task(loop = None)", current_task, "Return the task that a loop is running, or None."},
    {"_get_running_loop()", peek_running_loop, "Return the loop that this thread is running, or None."},
    {"_set_running_loop(loop, /)", set_running_loop, "Record the loop that this thread is running."},
    {"_enter_task(loop, task)", enter_task, "Record that a loop begins a step of a task."},
    {"_leave_task(loop, task)", leave_task, "Record that the step has ended."},
    {"_swap_current_task(loop, task)", swap_current_task, "Replace a loop's current task, and return the old one."},
    {"_register_task(task)", registry_add, "Let all_tasks() find a scheduled task."},
    {"_unregister_task(task)", registry_discard, "Undo _register_task."},
    {"_register_eager_task(task)", register_eager_task, "Let all_tasks() find a task during its eager start."},
    {"_unregister_eager_task(task)", unregister_eager_task, "Undo _register_eager_task."},
    {0},
};

static void asyncio_populate(Vm *vm, Module *module)
{
    AsyncioState *state = asyncio_state(vm);

    state->current_tasks = dict_new(vm);
    state->eager = set_new(vm, EMPTY);
    state->context_keyword = as_tuple(TUPLE(vm, to_value(NAME("context"))));
    state->scheduled = NEW(vm, registry_spec);
    gc_set(vm, state->scheduled, own, list_new(vm, 0));
    gc_set(vm, state->scheduled, foreign, call(vm, import_attribute(vm, "_weakrefset", "WeakSet"), NO_ARGS));
    module_add(vm, module, "_current_tasks", to_value(state->current_tasks));
    module_add(vm, module, "_eager_tasks", to_value(state->eager));
    module_add(vm, module, "_scheduled_tasks", to_value(state->scheduled));
}

const ModuleSpec asyncio_module = {
    .name = "_asyncio",
    .doc = "The futures and tasks of asyncio.",
    .functions = functions,
    .types = (const TypeSpec *const[]){&future_spec, &task_spec, NULL},
    .populate = asyncio_populate,
};
