/* The functions of sys that read or change the state of the VM or of the calling thread. */
#include <math.h>

#include "heap/inspect.h"
#include "interp/tracing.h"
#include "modules/sys/sys.h"
#include "runtime/threads.h"

enum { SMALLEST_DIGIT_LIMIT = 640 };

static Value sys_exception(Vm *vm, Value self, const Arg *arg)
{
    return to_value_or_none(vm->run.handled);
}

static Value sys_exc_info(Vm *vm, Value self, const Arg *arg)
{
    Value exception = sys_exception(vm, self, arg);

    if (exception == NONE)
        return TUPLE(vm, NONE, NONE, NONE);
    return TUPLE(vm, to_value(type_of(vm, exception)), exception, to_value_or_none(as_exception(exception)->traceback));
}

static Value sys_exit(Vm *vm, Value self, const Arg *arg)
{
    Value status = arg[0].value;
    Args args =
        is_tuple(status) ? (Args){as_tuple(status)->items, as_tuple(status)->len} : (Args){&status, status != NONE};

    if (is_exception(status) && exception_is(vm, status, EXC_SystemExit))
        raise_value(vm, status);
    raise_value(vm, exception_new(vm, EXC_SystemExit, &args));
}

static Frame *frame_at_depth(Vm *vm, ptrdiff_t depth)
{
    Frame *frame = vm->run.frame;

    for (; frame && depth > 0; depth--)
        frame = frame->caller;
    return frame;
}

static Value sys_getframe(Vm *vm, Value self, const Arg *arg)
{
    Frame *frame = frame_at_depth(vm, arg[0].index);

    if (!frame)
        raise_error(vm, EXC_ValueError, "call stack is not deep enough");

    Value object = to_value(frame_object(vm, frame));
    audit(vm, "sys._getframe", ARGS(object));
    return object;
}

static Value sys_getframemodulename(Vm *vm, Value self, const Arg *arg)
{
    Frame *frame = frame_at_depth(vm, arg[0].index);

    audit(vm, "sys._getframemodulename", ARGS(small_int(arg[0].index)));
    return frame ? to_value_or_none(frame->function->module) : NONE;
}

static const Execution *execution_of(Vm *vm, const Thread *thread)
{
    return thread == vm->thread ? &vm->run : &thread->parked;
}

static Value sys_current_frames(Vm *vm, Value self, const Arg *arg)
{
    Dict *frames = dict_new(vm);

    audit(vm, "sys._current_frames", NO_ARGS);

    for (const Thread *thread = vm->threads; thread; thread = thread->next) {
        Frame *frame = execution_of(vm, thread)->frame;
        if (frame)
            dict_set(vm, frames, int_from_uint64(vm, thread->identifier), to_value(frame_object(vm, frame)));
    }
    return to_value(frames);
}

static Value sys_current_exceptions(Vm *vm, Value self, const Arg *arg)
{
    Dict *exceptions = dict_new(vm);

    audit(vm, "sys._current_exceptions", NO_ARGS);

    for (const Thread *thread = vm->threads; thread; thread = thread->next)
        dict_set(vm, exceptions, int_from_uint64(vm, thread->identifier),
                 to_value_or_none(execution_of(vm, thread)->handled));
    return to_value(exceptions);
}

static Value sys_getrecursionlimit(Vm *vm, Value self, const Arg *arg)
{
    return small_int(vm->recursion_limit);
}

static Value sys_setrecursionlimit(Vm *vm, Value self, const Arg *arg)
{
    ptrdiff_t limit = arg[0].index, depth = vm->recursion_limit - vm->run.depth_left;

    if (limit < 1)
        raise_error(vm, EXC_ValueError, "recursion limit must be greater or equal than 1");
    if (depth >= limit)
        raise_error(vm, EXC_RecursionError,
                    "cannot set the recursion limit to %zd at the recursion depth %zd: the limit is too low", limit,
                    depth);
    vm_set_recursion_limit(vm, (int)limit);
    return NONE;
}

static Value sys_getswitchinterval(Vm *vm, Value self, const Arg *arg)
{
    return float_new(vm, (double)threads_switch_interval(vm) / NANOSECONDS_PER_SECOND);
}

static Value sys_setswitchinterval(Vm *vm, Value self, const Arg *arg)
{
    if (!(arg[0].real > 0))
        raise_error(vm, EXC_ValueError, "switch interval must be strictly positive");
    threads_set_switch_interval(vm, (int64_t)fmax(fmin(arg[0].real, INT32_MAX) * NANOSECONDS_PER_SECOND, 1000));
    return NONE;
}

static Value sys_get_int_max_str_digits(Vm *vm, Value self, const Arg *arg)
{
    return small_int(vm->max_str_digits);
}

static Value sys_set_int_max_str_digits(Vm *vm, Value self, const Arg *arg)
{
    if (arg[0].index != 0 && arg[0].index < SMALLEST_DIGIT_LIMIT)
        raise_error(vm, EXC_ValueError, "maxdigits must be 0 or larger than %d", SMALLEST_DIGIT_LIMIT);
    vm->max_str_digits = (int)arg[0].index;
    return NONE;
}

static Value sys_intern(Vm *vm, Value self, const Arg *arg)
{
    if (!is_exact_str(arg[0].value))
        raise_error(vm, EXC_TypeError, "can't intern subclass of string");
    return to_value(str_intern(vm, arg[0].str));
}

static Value sys_is_interned(Vm *vm, Value self, const Arg *arg)
{
    return bool_value(arg[0].str->flags & STR_INTERNED);
}

static void measure(Vm *vm, void *data)
{
    Value *value = data, size = call_special(vm, *value, NAME("__sizeof__"), NO_ARGS);

    if (!size)
        raise_error(vm, EXC_TypeError, "Type %T doesn't define __sizeof__", *value);
    if (!is_int(size))
        raise_error(vm, EXC_TypeError, "an integer is required");
    if (to_ptrdiff(vm, size) < 0)
        raise_error(vm, EXC_ValueError, "__sizeof__() should return >= 0");
    *value = to_index(vm, size);
}

static Value sys_getsizeof(Vm *vm, Value self, const Arg *arg)
{
    Value value = arg[0].value, error = protect(vm, measure, &value);

    if (error && !(arg[1].value && exception_is(vm, error, EXC_TypeError)))
        rethrow(vm, error);
    return error ? arg[1].value : value;
}

/* Nothing counts references, so they are looked for. Packages such as Hypothesis can't be imported without this. */
typedef struct Census {
    Vm *vm;
    Value subject;
    int64_t count;
} Census;

static void count_reference(Object *referent, void *census)
{
    ((Census *)census)->count += to_value(referent) == ((Census *)census)->subject;
}

static void count_references_from(Object *object, void *census)
{
    heap_each_referent(((Census *)census)->vm, object, count_reference, census);
}

static Value sys_getrefcount(Vm *vm, Value self, const Arg *arg)
{
    Census census = {vm, arg[0].value, 1};

    heap_each_object(vm, count_references_from, &census);
    return small_int(census.count);
}

static Value sys_is_finalizing(Vm *vm, Value self, const Arg *arg)
{
    return bool_value(vm_is_finalizing(vm));
}

static Value give_true(Vm *vm, Value self, const Arg *arg)
{
    return TRUE;
}

static Value give_utf8(Vm *vm, Value self, const Arg *arg)
{
    return to_value(NAME("utf-8"));
}

static Value give_surrogateescape(Vm *vm, Value self, const Arg *arg)
{
    return to_value(NAME("surrogateescape"));
}

/* ---- Tracing ---- */

static Value sys_gettrace(Vm *vm, Value self, const Arg *arg)
{
    return to_value_or_none(vm->thread->trace_function);
}

static Value sys_getprofile(Vm *vm, Value self, const Arg *arg)
{
    return to_value_or_none(vm->thread->profile_function);
}

typedef void HookSetter(Vm *vm, Thread *thread, Value function);

static Value set_hook(Vm *vm, HookSetter *set, Value function, bool everywhere)
{
    audit(vm, set == tracing_set_trace ? "sys.settrace" : "sys.setprofile", NO_ARGS);
    for (Thread *thread = vm->threads; thread; thread = thread->next) {
        if (everywhere || thread == vm->thread)
            set(vm, thread, function == NONE ? EMPTY : function);
    }
    return NONE;
}

static Value sys_settrace(Vm *vm, Value self, const Arg *arg)
{
    return set_hook(vm, tracing_set_trace, arg[0].value, false);
}

static Value sys_setprofile(Vm *vm, Value self, const Arg *arg)
{
    return set_hook(vm, tracing_set_profile, arg[0].value, false);
}

static Value sys_settrace_everywhere(Vm *vm, Value self, const Arg *arg)
{
    return set_hook(vm, tracing_set_trace, arg[0].value, true);
}

static Value sys_setprofile_everywhere(Vm *vm, Value self, const Arg *arg)
{
    return set_hook(vm, tracing_set_profile, arg[0].value, true);
}

static Value sys_call_tracing(Vm *vm, Value self, const Arg *arg)
{
    return tracing_call(vm, arg[0].value, &(Args){arg[1].tuple->items, arg[1].tuple->len});
}

/* ---- Coroutines and asynchronous generators ---- */

static const StructSequenceSpec async_generator_hooks = {
    .name = "asyncgen_hooks",
    .doc = "What an event loop wants to be told about asynchronous generators.",
    .fields = "firstiter finalizer",
};

static Value sys_get_asyncgen_hooks(Vm *vm, Value self, const Arg *arg)
{
    return struct_sequence_new(vm, &async_generator_hooks,
                               (Value[]){to_value_or_none(vm->thread->async_generator_first_iteration),
                                         to_value_or_none(vm->thread->async_generator_finalizer)});
}

static Value checked_hook(Vm *vm, Value hook, Value present, const char *name)
{
    if (hook && hook != NONE && !is_callable(vm, hook))
        raise_error(vm, EXC_TypeError, "callable %s expected, got %T", name, hook);
    return !hook ? present : hook == NONE ? EMPTY : hook;
}

static Value sys_set_asyncgen_hooks(Vm *vm, Value self, const Arg *arg)
{
    Thread *thread = vm->thread;
    Value finalizer = checked_hook(vm, arg[1].value, thread->async_generator_finalizer, "finalizer");

    thread->async_generator_first_iteration =
        checked_hook(vm, arg[0].value, thread->async_generator_first_iteration, "firstiter");
    thread->async_generator_finalizer = finalizer;
    return NONE;
}

static Value sys_get_origin_depth(Vm *vm, Value self, const Arg *arg)
{
    return small_int(vm->thread->coroutine_origin_depth);
}

static Value sys_set_origin_depth(Vm *vm, Value self, const Arg *arg)
{
    if (arg[0].index < 0)
        raise_error(vm, EXC_ValueError, "depth must be >= 0");
    vm->thread->coroutine_origin_depth = (int)arg[0].index;
    return NONE;
}

static Value sys_get_cpu_count_config(Vm *vm, Value self, const Arg *arg)
{
    return small_int(vm->config->cpu_count ? vm->config->cpu_count : -1);
}

const Method sys_state_functions[] = {
    {"_get_cpu_count_config()", sys_get_cpu_count_config, "The number of processors that -X cpu_count gives, or -1."},
    {"exception()", sys_exception, "The exception being handled, or None."},
    {"exc_info()", sys_exc_info, "The class of the exception being handled, the exception and its traceback."},
    {"exit(status = None, /)", sys_exit,
     "Raise SystemExit. A status that is not an int or None is printed, and means 1."},
    {"_getframe(depth: int = 0, /)", sys_getframe, "The caller's frame, or the one so many calls further out."},
    {"_getframemodulename(depth: int = 0)", sys_getframemodulename, "The name of the module of such a frame."},
    {"_current_frames()", sys_current_frames, "Each thread's innermost frame, by its identifier."},
    {"_current_exceptions()", sys_current_exceptions, "The exception that each thread is handling, by its identifier."},
    {"getrecursionlimit()", sys_getrecursionlimit, "How deeply Python calls may nest."},
    {"setrecursionlimit(limit: int, /)", sys_setrecursionlimit, "Set how deeply Python calls may nest."},
    {"getswitchinterval()", sys_getswitchinterval, "The seconds for which a thread runs while another waits."},
    {"setswitchinterval(interval: float, /)", sys_setswitchinterval,
     "Set the seconds for which a thread runs while another waits."},
    {"get_int_max_str_digits()", sys_get_int_max_str_digits,
     "The most decimal digits that an int converts to or from."},
    {"set_int_max_str_digits(maxdigits: int)", sys_set_int_max_str_digits, "Set that limit; 0 removes it."},
    {"intern(string: str, /)", sys_intern, "The one shared string with this text."},
    {"_is_interned(string: str, /)", sys_is_interned, "Whether this is the shared string with its text."},
    {"getsizeof(object, default = ?)", sys_getsizeof, "The bytes that the object itself takes."},
    {"getrefcount(object, /)", sys_getrefcount,
     "One more than the references that other objects have to it; variables don't count. It searches the whole heap."},
    {"is_finalizing()", sys_is_finalizing, "Whether the interpreter is shutting down."},
    {"_is_gil_enabled()", give_true, "Whether threads take turns under one lock; they always do."},
    {"getdefaultencoding()", give_utf8, "The encoding that str.encode uses by default."},
    {"getfilesystemencoding()", give_utf8, "The encoding of file names."},
    {"getfilesystemencodeerrors()", give_surrogateescape, "The error handler for file names."},
    {"gettrace()", sys_gettrace, "The thread's trace function, or None."},
    {"getprofile()", sys_getprofile, "The thread's profile function, or None."},
    {"settrace(function, /)", sys_settrace, "Have function told of this thread's calls, lines and exceptions."},
    {"setprofile(function, /)", sys_setprofile, "Have function told of this thread's calls and returns."},
    {"_settraceallthreads(function, /)", sys_settrace_everywhere, "settrace, in every thread."},
    {"_setprofileallthreads(function, /)", sys_setprofile_everywhere, "setprofile, in every thread."},
    {"call_tracing(func, args: tuple, /)", sys_call_tracing, "Call func(*args) from a debugger."},
    {"get_asyncgen_hooks()", sys_get_asyncgen_hooks, "The thread's hooks for asynchronous generators."},
    {"set_asyncgen_hooks(firstiter = ?, finalizer = ?)", sys_set_asyncgen_hooks,
     "Set what is called when an asynchronous generator first runs, and when one is dropped unfinished."},
    {"get_coroutine_origin_tracking_depth()", sys_get_origin_depth,
     "How many frames a new coroutine records in cr_origin."},
    {"set_coroutine_origin_tracking_depth(depth: int)", sys_set_origin_depth,
     "Set how many frames a new coroutine records in cr_origin."},
    {0},
};
