/* _lsprof: the profiler behind cProfile. It is the profile function of the thread that enables it. */
#include "interp/tracing.h"
#include "object/descriptor.h"
#include "object/module.h"
#include "object/signature.h"
#include "object/struct_sequence.h"
#include "os/os.h"
#include "runtime/sys.h"

/* The calls of one function: from anywhere, or from one caller. Times are in the timer's units. */
typedef struct Tally {
    Object object;
    Field label;       /* a code object, or a str for a native function */
    REF(Dict) callees; /* a Tally for each; or NULL */
    int64_t calls, recursive_calls, running;
    int64_t total_time, own_time;
} Tally;

/* A call that has not returned. */
typedef struct Activation {
    Object object;
    REF(struct Activation) caller;
    REF(Tally) function;
    REF(Tally) edge; /* among the caller's callees; or NULL */
    int64_t start, time_in_callees;
} Activation;

typedef struct Profiler {
    Object object;
    Field timer;     /* or EMPTY */
    Field displaced; /* the profile function before this one, or EMPTY */
    REF(Dict) functions;
    REF(Activation) current;
    double unit; /* seconds in each of the timer's units; 0 if it gives seconds as a float */
    bool follows_callees, counts_natives, is_in_timer;
} Profiler;

static const TypeSpec tally_spec = {
    .name = "_lsprof.Tally",
    .size = sizeof(Tally),
    .flags = TYPE_INTERNAL,
    .traced = TRACED(Tally, label, callees),
};

static const TypeSpec activation_spec = {
    .name = "_lsprof.Activation",
    .size = sizeof(Activation),
    .flags = TYPE_INTERNAL,
    .traced = TRACED(Activation, caller, edge),
};

/* ---- Time ---- */

typedef struct Reading {
    const Profiler *profiler;
    int64_t time;
} Reading;

static void read_timer(Vm *vm, void *data)
{
    Reading *reading = data;
    Value time = call(vm, reading->profiler->timer, NO_ARGS);

    if (reading->profiler->unit == 0)
        time = int_from_double(vm, __builtin_round(to_double(vm, time) * NANOSECONDS_PER_SECOND));
    reading->time = to_ptrdiff(vm, time);
}

static int64_t now(Vm *vm, Profiler *profiler)
{
    Reading reading = {profiler};

    if (!profiler->timer)
        return os_monotonic_time();
    profiler->is_in_timer = true;

    Value error = protect(vm, read_timer, &reading);
    profiler->is_in_timer = false;
    if (error)
        report_unraisable(vm, error, NULL, profiler->timer);
    return reading.time;
}

/* A program's timer may give any numbers at all, so sums of times wrap. */
static int64_t time_plus(int64_t left, int64_t right, int sign)
{
    return (int64_t)((uint64_t)left + (uint64_t)sign * (uint64_t)right);
}

/* ---- Counting ---- */

static Value native_label(Vm *vm, const Native *native)
{
    Str *name = method_name(vm, native->method);

    if (native->owner)
        return to_value(str_format(vm, "<method '%U' of '%U' objects>", name, type_display_name(vm, native->owner)));
    if (native->module && is_str(native->module))
        return to_value(str_format(vm, "<built-in method %S.%U>", native->module, name));
    return to_value(str_format(vm, "<built-in method %U>", name));
}

/* Equal code objects stay apart, and a method is one function whatever it is bound to. */
static Value key_of(Value function)
{
    const void *address = has_kind(function, KIND_CODE) ? (const void *)function : ((Native *)function)->method;

    return small_int((int64_t)(uintptr_t)address / (int64_t)sizeof(Value));
}

static Tally *tally_enter(Vm *vm, Dict *tallies, Value function, const Tally *twin)
{
    Tally *tally = (Tally *)dict_get(vm, tallies, key_of(function));

    if (!tally) {
        tally = NEW(vm, tally_spec);
        gc_set(vm, tally, label,
               twin                            ? twin->label
               : has_kind(function, KIND_CODE) ? function
                                               : native_label(vm, (Native *)function));
        dict_set(vm, tallies, key_of(function), to_value(tally));
    }
    tally->running++;
    return tally;
}

static void tally_leave(Tally *tally, int64_t total_time, int64_t own_time)
{
    tally->calls++;
    tally->own_time = time_plus(tally->own_time, own_time, 1);
    if (--tally->running)
        tally->recursive_calls++;
    else
        tally->total_time = time_plus(tally->total_time, total_time, 1);
}

/* The function is a code object or a Native. */
static void enter(Vm *vm, Profiler *profiler, Value function)
{
    Activation *activation = NEW(vm, activation_spec), *caller = profiler->current;

    gc_set(vm, activation, caller, caller);
    gc_set(vm, activation, function, tally_enter(vm, profiler->functions, function, NULL));
    if (caller && profiler->follows_callees) {
        if (!caller->function->callees)
            gc_set(vm, caller->function, callees, dict_new(vm));
        gc_set(vm, activation, edge, tally_enter(vm, caller->function->callees, function, activation->function));
    }
    gc_set(vm, profiler, current, activation);
    activation->start = now(vm, profiler);
}

/* Returns from calls that began before profiling did are ignored. */
static void leave(Vm *vm, Profiler *profiler)
{
    Activation *activation = profiler->current;

    if (!activation)
        return;
    gc_set(vm, profiler, current, activation->caller);

    int64_t total_time = time_plus(now(vm, profiler), activation->start, -1);
    int64_t own_time = time_plus(total_time, activation->time_in_callees, -1);
    if (activation->caller)
        activation->caller->time_in_callees = time_plus(activation->caller->time_in_callees, total_time, 1);
    tally_leave(activation->function, total_time, own_time);
    if (activation->edge)
        tally_leave(activation->edge, total_time, own_time);
}

static Value on_event(Vm *vm, Value self, const Arg *arg)
{
    Profiler *profiler = (Profiler *)self;
    Str *event = arg[1].str;
    bool is_counted_native = profiler->counts_natives && has_exact_kind(arg[2].value, KIND_NATIVE);

    if (event == NAME("call")) {
        Value code = get_attr(vm, arg[0].value, NAME("f_code"));
        if (has_kind(code, KIND_CODE))
            enter(vm, profiler, code);
    } else if (event == NAME("c_call") && is_counted_native) {
        enter(vm, profiler, arg[2].value);
    } else if (event == NAME("return") || is_counted_native) {
        leave(vm, profiler);
    }
    return NONE;
}

static const Method event_method = {"profile(frame, event: str, arg, /)", on_event, "Count a call or a return."};

/* ---- Results ---- */

static const StructSequenceSpec entry_spec = {
    .name = "_lsprof.profiler_entry",
    .doc = "The calls of one function.",
    .fields = "code callcount reccallcount totaltime inlinetime calls",
};

static const StructSequenceSpec subentry_spec = {
    .name = "_lsprof.profiler_subentry",
    .doc = "The calls of one function by another.",
    .fields = "code callcount reccallcount totaltime inlinetime",
};

static Value tallies_report(Vm *vm, const Dict *tallies, double unit, const StructSequenceSpec *spec)
{
    List *entries = list_new(vm, 0);
    Value found;

    for (size_t position = 0; tallies && dict_next(tallies, &position, NULL, &found);) {
        const Tally *tally = (Tally *)found;
        if (tally->calls == 0)
            continue;

        Value fields[] = {tally->label,
                          small_int(tally->calls),
                          small_int(tally->recursive_calls),
                          float_new(vm, (double)tally->total_time * unit),
                          float_new(vm, (double)tally->own_time * unit),
                          tally->callees ? tallies_report(vm, tally->callees, unit, &subentry_spec) : NONE};
        list_append(vm, entries, struct_sequence_new(vm, spec, fields));
    }
    return to_value(entries);
}

static Value profiler_get_stats(Vm *vm, Value self, const Arg *arg)
{
    const Profiler *profiler = (Profiler *)self;
    double unit = profiler->timer && profiler->unit != 0 ? profiler->unit : 1.0 / NANOSECONDS_PER_SECOND;

    return tallies_report(vm, profiler->functions, unit, &entry_spec);
}

/* ---- The type ---- */

/* The profiler that is this thread's profile function, or EMPTY. */
static Value active_profiler(Vm *vm)
{
    Value hook = vm->thread->profile_function;

    return hook && has_exact_kind(hook, KIND_NATIVE) && ((Native *)hook)->method == &event_method
               ? ((Native *)hook)->self
               : EMPTY;
}

static Value profiler_enable(Vm *vm, Value self, const Arg *arg)
{
    Profiler *profiler = (Profiler *)self;

    if (active_profiler(vm))
        raise_error(vm, EXC_ValueError, "Another profiling tool is already active");
    audit(vm, "sys.setprofile", NO_ARGS);
    if (arg[0].value)
        profiler->follows_callees = value_truth(vm, arg[0].value);
    if (arg[1].value)
        profiler->counts_natives = value_truth(vm, arg[1].value);
    if (!profiler->functions)
        gc_set(vm, profiler, functions, dict_new(vm));
    gc_set(vm, profiler, displaced, vm->thread->profile_function);
    tracing_set_profile(vm, vm->thread, native_new(vm, &event_method, self));
    return NONE;
}

static Profiler *profiler_outside_timer(Vm *vm, Value self, const char *action)
{
    if (((Profiler *)self)->is_in_timer)
        raise_error(vm, EXC_RuntimeError, "cannot %s profiler in external timer", action);
    return (Profiler *)self;
}

static Value profiler_disable(Vm *vm, Value self, const Arg *arg)
{
    Profiler *profiler = profiler_outside_timer(vm, self, "disable");

    if (active_profiler(vm) == self)
        tracing_set_profile(vm, vm->thread, profiler->displaced);
    while (profiler->current)
        leave(vm, profiler);
    return NONE;
}

static Value profiler_clear(Vm *vm, Value self, const Arg *arg)
{
    Profiler *profiler = profiler_outside_timer(vm, self, "clear");

    gc_set(vm, profiler, functions, dict_new(vm));
    gc_clear(vm, profiler, current);
    return NONE;
}

static Value profiler_init(Vm *vm, Value self, const Arg *arg)
{
    Profiler *profiler = (Profiler *)self;

    gc_set(vm, profiler, timer, arg[0].value == NONE ? EMPTY : arg[0].value);
    profiler->unit = MAX(arg[1].real, 0);
    profiler->follows_callees = arg[2].flag;
    profiler->counts_natives = arg[3].flag;
    return NONE;
}

static const Method profiler_methods[] = {
    {"enable(subcalls = ?, builtins = ?)", profiler_enable, "Start counting this thread's calls."},
    {"disable()", profiler_disable, "Stop counting."},
    {"clear()", profiler_clear, "Forget what was counted."},
    {"getstats()", profiler_get_stats, "Return a profiler_entry for each function that was called."},
    {0},
};

static const TypeSpec profiler_spec = {
    .name = "_lsprof.Profiler",
    .size = sizeof(Profiler),
    .flags = TYPE_SUBCLASSABLE,
    .traced = TRACED(Profiler, timer, current),
    .init = {"Profiler(timer = None, timeunit: float = 0.0, subcalls: bool = True, builtins: bool = True)",
             profiler_init, "Counts and times calls. A timer gives seconds, or with a timeunit an int of those units."},
    .methods = profiler_methods,
};

static void populate(Vm *vm, Module *module)
{
    module_add(vm, module, "profiler_entry", to_value(struct_sequence_type(vm, &entry_spec)));
    module_add(vm, module, "profiler_subentry", to_value(struct_sequence_type(vm, &subentry_spec)));
}

const ModuleSpec lsprof_module = {
    .name = "_lsprof",
    .doc = "The native part of cProfile.",
    .types = (const TypeSpec *const[]){&profiler_spec, NULL},
    .populate = populate,
};
