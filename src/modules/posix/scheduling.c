/* Priorities, scheduling policies, and the processors that a process may use. */
#include "modules/posix/posix.h"

#include "object/set.h"

#include <errno.h>
#include <limits.h>
#include <sys/resource.h>
#include <unistd.h>

static Value posix_nice(Vm *vm, Value module, const Arg *arg)
{
    errno = 0;
    return int_unless_errno(vm, nice(INT_ARG(0)));
}

static Value posix_getpriority(Vm *vm, Value module, const Arg *arg)
{
    errno = 0;
    return int_unless_errno(vm, getpriority((unsigned)arg[0].index, (id_t)arg[1].index));
}

static Value posix_setpriority(Vm *vm, Value module, const Arg *arg)
{
    return none_unless_failed(vm, setpriority((unsigned)arg[0].index, (id_t)arg[1].index, INT_ARG(2)));
}

static ssize_t call_yield(const Operands *call)
{
    return sched_yield();
}

static Value posix_sched_yield(Vm *vm, Value module, const Arg *arg)
{
    return none_unless_failed(vm, BLOCKING(vm, call_yield));
}

/* ---- Processors ---- */

/* As many as Linux can be built for. */
typedef cpu_set_t Processors[8192 / CPU_SETSIZE];

static Value posix_sched_getaffinity(Vm *vm, Value module, const Arg *arg)
{
    Processors allowed;
    Set *numbers = set_new(vm, EMPTY);

    if (INT_ARG(0) != 0)
        require_grant(vm, GRANT_ALL, "looking at another process");
    check_result(vm, sched_getaffinity(INT_ARG(0), sizeof allowed, allowed));
    for (size_t i = 0; i < sizeof allowed * CHAR_BIT; i++) {
        if (CPU_ISSET_S(i, sizeof allowed, allowed))
            set_add(vm, numbers, small_int((int64_t)i));
    }
    return to_value(numbers);
}

static Value posix_sched_setaffinity(Vm *vm, Value module, const Arg *arg)
{
    Processors allowed = {0};

    FOR_EACH(vm, item, arg[1].value)
    {
        int number = to_c_int(vm, item);
        if (number < 0)
            raise_error(vm, EXC_ValueError, "negative CPU number");
        CPU_SET_S((size_t)number, sizeof allowed, allowed);
    }
    return none_unless_failed(vm, sched_setaffinity(INT_ARG(0), sizeof allowed, allowed));
}

/* ---- Policies ---- */

static const StructSequenceSpec parameters_spec = {
    .name = "posix.sched_param",
    .doc = "The parameters of a scheduling policy.",
    .fields = "sched_priority",
    .takes_its_field = true,
};

struct sched_param scheduling_parameters(Vm *vm, Value parameters)
{
    if (type_of(vm, parameters) != struct_sequence_type(vm, &parameters_spec))
        raise_error(vm, EXC_TypeError, "must have a sched_param object");
    return (struct sched_param){to_c_int(vm, as_tuple(parameters)->items[0])};
}

static Value posix_sched_getparam(Vm *vm, Value module, const Arg *arg)
{
    struct sched_param parameters;

    check_result(vm, sched_getparam(INT_ARG(0), &parameters));
    return struct_sequence_new(vm, &parameters_spec, &(Value){small_int(parameters.sched_priority)});
}

static Value posix_sched_setparam(Vm *vm, Value module, const Arg *arg)
{
    struct sched_param parameters = scheduling_parameters(vm, arg[1].value);

    return none_unless_failed(vm, sched_setparam(INT_ARG(0), &parameters));
}

static Value posix_sched_getscheduler(Vm *vm, Value module, const Arg *arg)
{
    return small_int(check_result(vm, sched_getscheduler(INT_ARG(0))));
}

static Value posix_sched_setscheduler(Vm *vm, Value module, const Arg *arg)
{
    struct sched_param parameters = scheduling_parameters(vm, arg[2].value);

    return none_unless_failed(vm, sched_setscheduler(INT_ARG(0), INT_ARG(1), &parameters));
}

static Value posix_sched_get_priority_min(Vm *vm, Value module, const Arg *arg)
{
    return small_int(check_result(vm, sched_get_priority_min(INT_ARG(0))));
}

static Value posix_sched_get_priority_max(Vm *vm, Value module, const Arg *arg)
{
    return small_int(check_result(vm, sched_get_priority_max(INT_ARG(0))));
}

static Value posix_sched_rr_get_interval(Vm *vm, Value module, const Arg *arg)
{
    struct timespec interval;

    check_result(vm, sched_rr_get_interval(INT_ARG(0), &interval));
    return float_new(vm, (double)interval.tv_sec + (double)interval.tv_nsec / NANOSECONDS_PER_SECOND);
}

static const Method functions[] = {
    {"nice(increment: int, /)", posix_nice, "Lower this process's priority, and return its new niceness."},
    {"getpriority(which: int, who: int)", posix_getpriority, "Return the niceness of a process, group or user."},
    {"setpriority(which: int, who: int, priority: int)", posix_setpriority,
     "Set the niceness of a process, group or user."},
    {"sched_yield()", posix_sched_yield, "Let others have the processor."},
    {"sched_getaffinity(pid: int, /)", posix_sched_getaffinity,
     "Return the set of processors that a process may run on."},
    {"sched_setaffinity(pid: int, mask, /)", posix_sched_setaffinity, "Keep a process to these processors."},
    {"sched_getparam(pid: int, /)", posix_sched_getparam, "Return the parameters of a process's policy."},
    {"sched_setparam(pid: int, param, /)", posix_sched_setparam, "Set the parameters of a process's policy."},
    {"sched_getscheduler(pid: int, /)", posix_sched_getscheduler, "Return a process's scheduling policy."},
    {"sched_setscheduler(pid: int, policy: int, param, /)", posix_sched_setscheduler,
     "Set a process's scheduling policy."},
    {"sched_get_priority_min(policy: int)", posix_sched_get_priority_min, "Return a policy's lowest priority."},
    {"sched_get_priority_max(policy: int)", posix_sched_get_priority_max, "Return a policy's highest priority."},
    {"sched_rr_get_interval(pid: int, /)", posix_sched_rr_get_interval, "Return the seconds in a process's turn."},
    {0},
};

// clang-format off
#define C(name) {#name, name}
static const IntConstant constants[] = {
    C(PRIO_PROCESS), C(PRIO_PGRP), C(PRIO_USER),
    C(SCHED_OTHER), C(SCHED_BATCH), C(SCHED_IDLE), C(SCHED_FIFO), C(SCHED_RR), C(SCHED_RESET_ON_FORK), {0},
};
#undef C
// clang-format on

void posix_add_scheduling(Vm *vm, Module *module)
{
    module_add_functions(vm, module, functions);
    module_add_constants(vm, module, constants);
    module_add_record(vm, module, &parameters_spec);
}
