/* atexit: functions to call, last first, when the VM shuts down. */
#include "object/module.h"
#include "object/object.h"

typedef struct AtexitState {
    List *calls; /* of (function, arguments, keywords or None) */
} AtexitState;

VM_STATE(AtexitState, atexit_state)

static Value atexit_register(Vm *vm, Value self, const Arg *arg)
{
    const Args *args = arg[0].rest;

    if (args->count == 0)
        raise_error(vm, EXC_TypeError, "register() takes at least 1 argument (0 given)");
    if (!is_callable(vm, args->values[0]))
        raise_error(vm, EXC_TypeError, "the first argument must be callable");
    list_append(vm, atexit_state(vm)->calls,
                TUPLE(vm, args->values[0], to_value(tuple_from_array(vm, args->values + 1, args->count - 1)),
                      to_value_or_none(arg[1].dict)));
    return args->values[0];
}

/* Entries become None rather than move, because a comparison or an exit function may change the list. */
static Value atexit_unregister(Vm *vm, Value self, const Arg *arg)
{
    List *calls = atexit_state(vm)->calls;

    for (size_t i = 0; i < calls->len; i++) {
        if (calls->items[i] != NONE && values_equal(vm, as_tuple(calls->items[i])->items[0], arg[0].value) &&
            i < calls->len)
            gc_store(vm, calls, &calls->items[i], NONE);
    }
    while (calls->len && calls->items[calls->len - 1] == NONE)
        list_replace(vm, calls, calls->len - 1, calls->len, NULL, 0);
    return NONE;
}

static Value atexit_clear(Vm *vm, Value self, const Arg *arg)
{
    List *calls = atexit_state(vm)->calls;

    list_replace(vm, calls, 0, calls->len, NULL, 0);
    return NONE;
}

static Value atexit_count(Vm *vm, Value self, const Arg *arg)
{
    const List *calls = atexit_state(vm)->calls;
    int64_t count = 0;

    for (size_t i = 0; i < calls->len; i++)
        count += calls->items[i] != NONE;
    return small_int(count);
}

static void make_call(Vm *vm, void *entry)
{
    const Value *parts = as_tuple(entry)->items;

    call_with_dict(vm, parts[0], as_tuple(parts[1])->items, as_tuple(parts[1])->len,
                   parts[2] == NONE ? NULL : as_dict(parts[2]));
}

static Value atexit_run(Vm *vm, Value self, const Arg *arg)
{
    const List *calls = atexit_state(vm)->calls;

    for (size_t i = calls->len; i-- > 0;) {
        Value entry = i < calls->len ? calls->items[i] : NONE;
        Value error = entry == NONE ? EMPTY : protect(vm, make_call, entry);

        if (error)
            report_unraisable(
                vm, error,
                str_text(vm, str_format(vm, "Exception ignored in atexit callback %R", as_tuple(entry)->items[0])),
                EMPTY);
    }
    return atexit_clear(vm, self, arg);
}

static const Method atexit_functions[] = {
    {"register(*args, **kwargs)", atexit_register,
     "Have the first argument called with the others at exit, and return it."},
    {"unregister(func, /)", atexit_unregister, "Cancel every call of this function."},
    {"_clear()", atexit_clear, "Cancel all the calls."},
    {"_ncallbacks()", atexit_count, "The number of calls to make."},
    {"_run_exitfuncs()", atexit_run, "Make the calls now."},
    {0},
};

static void atexit_populate(Vm *vm, Module *module)
{
    atexit_state(vm)->calls = list_new(vm, 0);
}

const ModuleSpec atexit_module = {
    .name = "atexit",
    .doc = "Functions to call when the program ends.",
    .functions = atexit_functions,
    .populate = atexit_populate,
};
