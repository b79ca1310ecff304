/* The resource module: what a process has used, and may use. */
#include "modules/posix/posix.h"

#include <errno.h>
#include <sys/resource.h>

static const StructSequenceSpec usage_spec = {
    .name = "resource.struct_rusage",
    .doc = "What a process has used.",
    .fields =
        "ru_utime ru_stime ru_maxrss ru_ixrss ru_idrss ru_isrss ru_minflt ru_majflt ru_nswap ru_inblock ru_oublock "
        "ru_msgsnd ru_msgrcv ru_nsignals ru_nvcsw ru_nivcsw",
};

static Value seconds(Vm *vm, struct timeval time)
{
    return float_new(vm, (double)time.tv_sec + (double)time.tv_usec * 1e-6);
}

Value resource_usage_new(Vm *vm, const struct rusage *usage)
{
    long counts[] = {usage->ru_maxrss, usage->ru_ixrss,    usage->ru_idrss,   usage->ru_isrss,   usage->ru_minflt,
                     usage->ru_majflt, usage->ru_nswap,    usage->ru_inblock, usage->ru_oublock, usage->ru_msgsnd,
                     usage->ru_msgrcv, usage->ru_nsignals, usage->ru_nvcsw,   usage->ru_nivcsw};
    Value fields[2 + COUNT_OF(counts)] = {seconds(vm, usage->ru_utime), seconds(vm, usage->ru_stime)};

    for (size_t i = 0; i < COUNT_OF(counts); i++)
        fields[2 + i] = small_int(counts[i]);
    return struct_sequence_new(vm, &usage_spec, fields);
}

static Value resource_getrusage(Vm *vm, Value module, const Arg *arg)
{
    struct rusage usage;

    if (getrusage(INT_ARG(0), &usage) < 0)
        raise_error(vm, EXC_ValueError, "invalid who parameter");
    return resource_usage_new(vm, &usage);
}

static unsigned resource_number(Vm *vm, int number)
{
    if (number < 0 || number >= RLIM_NLIMITS)
        raise_error(vm, EXC_ValueError, "invalid resource specified");
    return (unsigned)number;
}

static Value limit_value(Vm *vm, struct rlimit limit)
{
    return TUPLE(vm, int_from_int64(vm, (int64_t)limit.rlim_cur), int_from_int64(vm, (int64_t)limit.rlim_max));
}

static struct rlimit limit_parse(Vm *vm, Value limits)
{
    Tuple *pair = tuple_from_iterable(vm, limits);

    if (pair->len != 2)
        raise_error(vm, EXC_ValueError, "expected a tuple of 2 integers");
    return (struct rlimit){(rlim_t)to_int64(vm, pair->items[0]), (rlim_t)to_int64(vm, pair->items[1])};
}

static void note_new_limit(Vm *vm, unsigned resource)
{
    if (resource == RLIMIT_AS || resource == RLIMIT_DATA)
        vm_fit_process_limits(vm);
}

static Value resource_prlimit(Vm *vm, Value module, const Arg *arg)
{
    unsigned resource = resource_number(vm, INT_ARG(1));
    struct rlimit limit = arg[2].value == NONE ? (struct rlimit){0} : limit_parse(vm, arg[2].value), old;

    audit(vm, "resource.prlimit", ARGS(small_int(INT_ARG(0)), small_int(resource), arg[2].value));

    int result = prlimit(INT_ARG(0), resource, arg[2].value == NONE ? NULL : &limit, &old);
    if (result < 0 && errno == EINVAL)
        raise_error(vm, EXC_ValueError, "current limit exceeds maximum limit");
    check_result(vm, result);
    note_new_limit(vm, resource);
    return limit_value(vm, old);
}

static Value resource_getrlimit(Vm *vm, Value module, const Arg *arg)
{
    struct rlimit limit;

    check_result(vm, getrlimit(resource_number(vm, INT_ARG(0)), &limit));
    return limit_value(vm, limit);
}

static Value resource_setrlimit(Vm *vm, Value module, const Arg *arg)
{
    unsigned resource = resource_number(vm, INT_ARG(0));
    struct rlimit limit = limit_parse(vm, arg[1].value);

    audit(vm, "resource.setrlimit", ARGS(small_int(resource), arg[1].value));

    int result = setrlimit(resource, &limit);
    if (result < 0 && (errno == EINVAL || errno == EPERM))
        raise_error(vm, EXC_ValueError,
                    errno == EINVAL ? "current limit exceeds maximum limit" : "not allowed to raise maximum limit");
    check_result(vm, result);
    note_new_limit(vm, resource);
    return NONE;
}

static Value resource_getpagesize(Vm *vm, Value module, const Arg *arg)
{
    return int_from_uint64(vm, os_page_size());
}

static const Method functions[] = {
    {"getrusage(who: int, /)", resource_getrusage, "Return what this process, this thread or the children have used."},
    {"getrlimit(resource: int, /)", resource_getrlimit, "Return the soft and hard limits on a resource."},
    {"setrlimit(resource: int, limits, /)", resource_setrlimit, "Set the soft and hard limits on a resource."},
    {"prlimit(pid: int, resource: int, limits = None, /)", resource_prlimit,
     "Return a process's limits on a resource, and set them if new ones are given."},
    {"getpagesize()", resource_getpagesize, "Return the size of a page of memory."},
    {0},
};

// clang-format off
#define C(name) {#name, name}
static const IntConstant constants[] = {
    C(RLIMIT_AS), C(RLIMIT_CORE), C(RLIMIT_CPU), C(RLIMIT_DATA), C(RLIMIT_FSIZE), C(RLIMIT_MEMLOCK), C(RLIMIT_MSGQUEUE),
    C(RLIMIT_NICE), C(RLIMIT_NOFILE), C(RLIMIT_NPROC), C(RLIMIT_RSS), C(RLIMIT_RTPRIO), C(RLIMIT_RTTIME),
    C(RLIMIT_SIGPENDING), C(RLIMIT_STACK), C(RLIMIT_OFILE), C(RUSAGE_SELF), C(RUSAGE_CHILDREN), C(RUSAGE_THREAD),
    {"RLIM_INFINITY", -1}, {0},
};
#undef C
// clang-format on

static void resource_populate(Vm *vm, Module *module)
{
    module_add_constants(vm, module, constants);
    module_add_record(vm, module, &usage_spec);
    module_add(vm, module, "error", to_value(exception_type(vm, EXC_OSError)));
}

const ModuleSpec resource_module = {
    .name = "resource",
    .doc = "What a process has used, and may use.",
    .functions = functions,
    .populate = resource_populate,
};
