/* _thread: starting threads, and the handles by which they are joined. */
#include <signal.h>

#include "modules/thread/thread.h"
#include "object/struct_sequence.h"
#include "runtime/report.h"
#include "runtime/signals.h"
#include "runtime/sys.h"

enum { SMALLEST_STACK_SIZE = 32 << 10 };

typedef enum HandleState { HANDLE_NOT_STARTED, HANDLE_RUNNING, HANDLE_DONE } HandleState;

typedef struct Handle {
    Object object;
    Field function; /* these three are what the thread calls, until it has */
    REF(Tuple) arguments;
    REF(Dict) keywords;
    uint64_t identifier;
    HandleState state;
    unsigned fork_count;
    bool is_daemon;
} Handle;

typedef struct ThreadModuleState {
    Dict *running; /* the handles of the threads started here, as keys */
    size_t stack_size;
} ThreadModuleState;

VM_STATE(ThreadModuleState, module_state)

/* ---- Handles ---- */

static bool is_done(Vm *vm, Handle *handle)
{
    /* A fork leaves behind every thread but the one that called it. */
    if (handle->state == HANDLE_RUNNING && handle->fork_count != threads_fork_count(vm) &&
        handle->identifier != main_thread_identifier(vm))
        handle->state = HANDLE_DONE;
    return handle->state == HANDLE_DONE;
}

static void mark_running(Vm *vm, Handle *handle, uint64_t identifier)
{
    handle->identifier = identifier;
    handle->state = HANDLE_RUNNING;
    handle->fork_count = threads_fork_count(vm);
}

static void mark_done(Vm *vm, Handle *handle)
{
    handle->state = HANDLE_DONE;
    thread_wake_all(vm, handle);
}

static Handle *started_handle(Vm *vm, Value self)
{
    if (((Handle *)self)->state == HANDLE_NOT_STARTED)
        raise_error(vm, EXC_RuntimeError, "thread not started");
    return (Handle *)self;
}

static void join(Vm *vm, Handle *handle, int64_t deadline)
{
    if (!is_done(vm, handle) && handle->identifier == vm->thread->identifier)
        raise_error(vm, EXC_RuntimeError, "Cannot join current thread");
    if (!is_done(vm, handle) && vm_is_finalizing(vm) && deadline == OS_NEVER)
        raise_error(vm, EXC_PythonFinalizationError, "cannot join thread at interpreter shutdown");
    while (!is_done(vm, handle) && thread_wait(vm, handle, deadline))
        continue;
}

static Value handle_join(Vm *vm, Value self, const Arg *arg)
{
    double timeout = arg[0].value == NONE ? -1 : to_double(vm, arg[0].value);

    join(vm, started_handle(vm, self), timeout < 0 ? OS_NEVER : lock_deadline(vm, timeout));
    return NONE;
}

static Value handle_is_done(Vm *vm, Value self, const Arg *arg)
{
    return bool_value(is_done(vm, (Handle *)self));
}

static Value handle_set_done(Vm *vm, Value self, const Arg *arg)
{
    mark_done(vm, started_handle(vm, self));
    return NONE;
}

static Value handle_identifier(Vm *vm, Value self)
{
    return int_from_uint64(vm, ((Handle *)self)->identifier);
}

static Value handle_repr(Vm *vm, Value self)
{
    return to_value(str_format(vm, "<%T object: ident=%S>", self, handle_identifier(vm, self)));
}

static Value handle_create(Vm *vm, Value class, const Arg *arg)
{
    return object_new(vm, as_type(class));
}

static const Method handle_methods[] = {
    {"join(timeout = None, /)", handle_join, "Wait until the thread has ended, or for timeout seconds."},
    {"is_done()", handle_is_done, "Whether the thread has ended."},
    {"_set_done()", handle_set_done, "Count the thread as ended."},
    {0},
};

static const TypeSpec handle_spec = {
    .name = "_thread._ThreadHandle",
    .size = sizeof(Handle),
    .traced = TRACED(Handle, function, keywords),
    .create = {"_ThreadHandle()", handle_create, "The means to wait for one thread."},
    .slots = {.repr = handle_repr},
    .methods = handle_methods,
    .accessors = (const Accessor[]){{"ident", handle_identifier, NULL, "The thread's identifier."}, {0}},
};

static Value thread_make_handle(Vm *vm, Value self, const Arg *arg)
{
    uint64_t identifier;

    if (!is_int(arg[0].value) || !int_to_uint64(arg[0].value, &identifier))
        raise_error(vm, EXC_TypeError, "ident must be an integer");

    Handle *handle = NEW(vm, handle_spec);
    mark_running(vm, handle, identifier);
    return to_value(handle);
}

/* ---- Starting and ending ---- */

static void call_function(Vm *vm, void *data)
{
    const Handle *handle = data;

    call_with_dict(vm, handle->function, handle->arguments->items, handle->arguments->len, handle->keywords);
}

static void report_failure(Vm *vm, Value error, Value function)
{
    Str *message = str_format(vm, "Exception ignored in thread started by %R", function);

    report_unraisable(vm, error, str_text(vm, message), EMPTY);
}

typedef struct Running {
    Cleanup cleanup;
    Handle *handle;
} Running;

static void forget_task(Vm *vm, Handle *handle)
{
    gc_set(vm, handle, function, EMPTY);
    gc_set(vm, handle, arguments, NULL);
    gc_set(vm, handle, keywords, NULL);
}

static void finish_thread(Vm *vm, Cleanup *cleanup)
{
    Handle *handle = ((Running *)cleanup)->handle;

    forget_task(vm, handle);
    dict_pop(vm, module_state(vm)->running, to_value(handle));
    mark_done(vm, handle);
}

/* Out of line, so that the exception is not left on the C stack. */
static NOINLINE void run_task(Vm *vm, Handle *handle)
{
    Value error = protect(vm, call_function, handle);

    if (error && !exception_is(vm, error, EXC_SystemExit))
        report_failure(vm, error, handle->function);
    forget_task(vm, handle);
    thread_locals_clear(vm);
}

/* What the thread held has been finalized by the time that another can join it. */
static void run_thread(Vm *vm, Value task)
{
    Running running = {.handle = (Handle *)task};

    cleanup_push(vm, &running.cleanup, finish_thread);
    run_task(vm, running.handle);
    gc_end_thread(vm);
    thread_locals_clear(vm); /* A finalizer may have used one again. */
    cleanup_run(vm, &running.cleanup);
}

static void launch(Vm *vm, void *handle)
{
    mark_running(vm, handle, thread_start(vm, run_thread, handle, module_state(vm)->stack_size));
}

static void start(Vm *vm, Handle *handle, Value function, Tuple *arguments, Dict *keywords)
{
    if (handle->state != HANDLE_NOT_STARTED || handle->function)
        raise_error(vm, EXC_RuntimeError, "thread already started");
    dict_set(vm, module_state(vm)->running, to_value(handle), NONE);
    gc_set(vm, handle, function, function);
    gc_set(vm, handle, arguments, arguments);
    gc_set(vm, handle, keywords, keywords);

    Value error = protect(vm, launch, handle);
    if (error) {
        finish_thread(vm, &(Running){.handle = handle}.cleanup);
        rethrow(vm, error);
    }
}

static Value thread_start_new(Vm *vm, Value self, const Arg *arg)
{
    if (!is_callable(vm, arg[0].value))
        raise_error(vm, EXC_TypeError, "first arg must be callable");
    if (!is_tuple(arg[1].value))
        raise_error(vm, EXC_TypeError, "2nd arg must be a tuple");
    if (arg[2].value && !is_dict(arg[2].value))
        raise_error(vm, EXC_TypeError, "optional 3rd arg must be a dictionary");

    audit(vm, "_thread.start_new_thread", ARGS(arg[0].value, arg[1].value, to_value_or_none(arg[2].value)));

    Handle *handle = NEW(vm, handle_spec);
    handle->is_daemon = true;
    start(vm, handle, arg[0].value, arg[1].tuple, arg[2].dict);
    return handle_identifier(vm, to_value(handle));
}

static Value thread_start_joinable(Vm *vm, Value self, const Arg *arg)
{
    if (!is_callable(vm, arg[0].value))
        raise_error(vm, EXC_TypeError, "thread function must be callable");
    if (arg[1].value != NONE && !has_spec(vm, arg[1].value, &handle_spec))
        raise_error(vm, EXC_TypeError, "'handle' must be a _ThreadHandle");

    audit(vm, "_thread.start_joinable_thread", ARGS(arg[0].value, small_int(arg[2].flag), arg[1].value));

    Handle *handle = arg[1].value == NONE ? NEW(vm, handle_spec) : (Handle *)arg[1].value;
    start(vm, handle, arg[0].value, vm->roots.empty_tuple, NULL);
    handle->is_daemon = arg[2].flag;
    return to_value(handle);
}

/* The next thread that is still running, or NULL. */
static Handle *next_running(Vm *vm, size_t *position)
{
    Value handle;

    while (dict_next(module_state(vm)->running, position, &handle, NULL)) {
        if (((Handle *)handle)->state == HANDLE_RUNNING && !is_done(vm, (Handle *)handle))
            return (Handle *)handle;
    }
    return NULL;
}

static Value thread_count(Vm *vm, Value self, const Arg *arg)
{
    int64_t count = 0;

    for (size_t position = 0; next_running(vm, &position);)
        count++;
    return small_int(count);
}

static List *threads_to_wait_for(Vm *vm)
{
    List *handles = list_new(vm, 0);
    Handle *handle;

    for (size_t position = 0; (handle = next_running(vm, &position));) {
        if (!handle->is_daemon && handle->identifier != vm->thread->identifier)
            list_append(vm, handles, to_value(handle));
    }
    return handles;
}

/* The threads that it waits for may start others. */
static Value thread_shutdown(Vm *vm, Value self, const Arg *arg)
{
    for (const List *handles; (handles = threads_to_wait_for(vm))->len;) {
        for (size_t i = 0; i < handles->len; i++)
            join(vm, (Handle *)handles->items[i], OS_NEVER);
    }
    return NONE;
}

static Value thread_exit(Vm *vm, Value self, const Arg *arg)
{
    raise_value(vm, exception_new(vm, EXC_SystemExit, NO_ARGS));
}

/* ---- threading.excepthook ---- */

static const StructSequenceSpec except_hook_arguments = {
    .name = "_thread._ExceptHookArgs",
    .doc = "What threading.excepthook is told.",
    .fields = "exc_type exc_value exc_traceback thread",
};

static Value thread_excepthook(Vm *vm, Value self, const Arg *arg)
{
    if (type_of(vm, arg[0].value) != struct_sequence_type(vm, &except_hook_arguments))
        raise_error(vm, EXC_TypeError, "_thread.excepthook argument type must be ExceptHookArgs");

    Value class = arg[0].tuple->items[0], exception = arg[0].tuple->items[1], thread = arg[0].tuple->items[3];
    if (is_type(class) && type_is_subtype(as_type(class), exception_type(vm, EXC_SystemExit)))
        return NONE;

    /* With no sys.stderr now, the one that there was when the thread was made will do. */
    Value file = sys_stream(vm, NAME("stderr"));
    if (!file && (thread == NONE || (file = get_attr(vm, thread, NAME("_stderr"))) == NONE))
        return NONE;

    Value name = thread == NONE ? EMPTY : get_attr_optional(vm, thread, NAME("name"));
    file_write(vm, file,
               str_format(vm, "Exception in thread %S:\n", name ? name : int_from_uint64(vm, vm->thread->identifier)));
    if (file == sys_stream(vm, NAME("stderr")))
        display_exception(vm, exception);
    else
        file_write(vm, file, exception_report(vm, exception));
    call_method(vm, file, NAME("flush"), NO_ARGS);
    return NONE;
}

/* ---- The rest of the module ---- */

static Value thread_allocate_lock(Vm *vm, Value self, const Arg *arg)
{
    return NEW(vm, lock_spec);
}

static Value thread_get_ident(Vm *vm, Value self, const Arg *arg)
{
    return int_from_uint64(vm, vm->thread->identifier);
}

static Value thread_get_main_ident(Vm *vm, Value self, const Arg *arg)
{
    return int_from_uint64(vm, main_thread_identifier(vm));
}

static Value thread_get_native_id(Vm *vm, Value self, const Arg *arg)
{
    return int_from_uint64(vm, os_thread_native_id());
}

static Value thread_interrupt_main(Vm *vm, Value self, const Arg *arg)
{
    if (arg[0].index < 1 || arg[0].index >= NSIG)
        raise_error(vm, EXC_ValueError, "signal number out of range");
    signal_simulate(vm, (int)arg[0].index);
    vm_poll(vm);
    return NONE;
}

static Value thread_stack_size(Vm *vm, Value self, const Arg *arg)
{
    size_t previous = module_state(vm)->stack_size;

    if (arg[0].index < 0)
        raise_error(vm, EXC_ValueError, "size must be 0 or a positive value");
    if (arg[0].index && arg[0].index < SMALLEST_STACK_SIZE)
        raise_error(vm, EXC_ValueError, "size not valid: %zd bytes", arg[0].index);
    module_state(vm)->stack_size = (size_t)arg[0].index;
    return int_from_uint64(vm, previous);
}

static Value give_true(Vm *vm, Value self, const Arg *arg)
{
    return TRUE;
}

static const Method thread_functions[] = {
    {"start_new_thread(function, args, kwargs = ?, /)", thread_start_new,
     "Call function(*args, **kwargs) on a new thread, and return its identifier."},
    {"start_new(function, args, kwargs = ?, /)", thread_start_new, "An old name for start_new_thread."},
    {"start_joinable_thread(function, handle = None, daemon: bool = True)", thread_start_joinable,
     "Call function() on a new thread, and return its handle."},
    {"_make_thread_handle(ident, /)", thread_make_handle, "A handle for a thread that was not started here."},
    {"_shutdown()", thread_shutdown, "Wait for every other thread that is not a daemon."},
    {"_count()", thread_count, "The number of threads that were started here and are still running."},
    {"_excepthook(args, /)", thread_excepthook, "Print an exception that ended a thread."},
    {"exit()", thread_exit, "End the calling thread by raising SystemExit."},
    {"exit_thread()", thread_exit, "An old name for exit."},
    {"allocate_lock()", thread_allocate_lock, "A new lock, which is free."},
    {"allocate()", thread_allocate_lock, "An old name for allocate_lock."},
    {"get_ident()", thread_get_ident, "A number for the calling thread that no other running thread has."},
    {"_get_main_thread_ident()", thread_get_main_ident, "The identifier of the main thread."},
    {"get_native_id()", thread_get_native_id, "The kernel's number for the calling thread."},
    {"interrupt_main(signum: int = 2, /)", thread_interrupt_main,
     "Run a signal's handler as if the signal had arrived."},
    {"stack_size(size: index = 0, /)", thread_stack_size,
     "Set the C stack size of new threads, and return the previous one."},
    {"daemon_threads_allowed()", give_true, "Whether daemon threads can be started; they can."},
    {"_is_main_interpreter()", give_true, "True: there are no subinterpreters."},
    {0},
};

static void thread_populate(Vm *vm, Module *module)
{
    module_state(vm)->running = dict_new(vm);
    module_add(vm, module, "LockType", to_value(type_from_spec(vm, &lock_spec)));
    module_add(vm, module, "_ExceptHookArgs", to_value(struct_sequence_type(vm, &except_hook_arguments)));
    module_add(vm, module, "error", to_value(exception_type(vm, EXC_RuntimeError)));
    module_add(vm, module, "TIMEOUT_MAX", float_new(vm, TIMEOUT_MAX_SECONDS));
}

const ModuleSpec thread_module = {
    .name = "_thread",
    .doc = "Threads and locks, on which the threading module is built.",
    .functions = thread_functions,
    .types = (const TypeSpec *const[]){&lock_spec, &recursive_lock_spec, &thread_local_spec, &handle_spec, NULL},
    .populate = thread_populate,
};
