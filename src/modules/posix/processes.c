/* Starting, signalling and waiting for processes. */
#include "modules/posix/posix.h"

#include "os/process.h"
#include "runtime/import.h"
#include "runtime/runtime.h"
#include "runtime/threads.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

/* ---- fork ---- */

typedef enum ForkMoment { BEFORE_FORK, IN_CHILD, IN_PARENT, FORK_MOMENT_COUNT } ForkMoment;

typedef struct ForkHandlers {
    List *at[FORK_MOMENT_COUNT];
} ForkHandlers;

VM_STATE(ForkHandlers, fork_handlers)

static Value posix_register_at_fork(Vm *vm, Value module, const Arg *arg)
{
    static const char *const names[] = {"before", "after_in_child", "after_in_parent"};
    List **lists = fork_handlers(vm)->at;

    if (!arg[BEFORE_FORK].value && !arg[IN_CHILD].value && !arg[IN_PARENT].value)
        raise_error(vm, EXC_TypeError, "At least one argument is required.");
    for (size_t i = 0; i < FORK_MOMENT_COUNT; i++) {
        if (arg[i].value && !is_callable(vm, arg[i].value))
            raise_error(vm, EXC_TypeError, "'%s' must be callable, not %T", names[i], arg[i].value);
    }
    for (size_t i = 0; i < FORK_MOMENT_COUNT; i++) {
        if (!lists[i])
            lists[i] = list_new(vm, 0);
        if (arg[i].value)
            list_append(vm, lists[i], arg[i].value);
    }
    return NONE;
}

static void run_fork_handlers(Vm *vm, ForkMoment moment)
{
    List *handlers = fork_handlers(vm)->at[moment];
    size_t count = handlers ? handlers->len : 0;

    for (size_t i = 0; i < count; i++) {
        Value handler = handlers->items[moment == BEFORE_FORK ? count - 1 - i : i], error;
        if (!try_call(vm, handler, NO_ARGS, &error))
            report_unraisable(vm, error, "Exception ignored in atfork callback", handler);
    }
}

typedef struct ForkPlan {
    bool holds_import_lock;
    List *unfinished_imports;
} ForkPlan;

static void prepare_to_fork(Vm *vm, void *data)
{
    ForkPlan *plan = data;

    gc_settle_thoroughly(vm, STAKE_NOTICE, import_loaded(vm, NAME("posix")));
    import_lock_acquire(vm);
    plan->holds_import_lock = true;
    plan->unfinished_imports = imports_of_other_threads(vm);
}

static void abandon_imports(Vm *vm, void *names)
{
    imports_abandon(vm, names);
}

pid_t process_fork(Vm *vm)
{
    if (vm_is_finalizing(vm))
        raise_error(vm, EXC_PythonFinalizationError, "can't fork at interpreter shutdown");
    run_fork_handlers(vm, BEFORE_FORK);

    ForkPlan plan = {0};
    Value interruption = protect(vm, prepare_to_fork, &plan);
    pid_t child = interruption ? -1 : fork();
    int error = errno;

    if (child == 0) {
        threads_after_fork(vm);
        protect(vm, abandon_imports, plan.unfinished_imports);
    }
    if (plan.holds_import_lock)
        import_lock_release(vm);

    /* What the first handlers took, these must give back, even if a signal ended the wait for the lock. */
    run_fork_handlers(vm, child == 0 ? IN_CHILD : IN_PARENT);
    if (interruption)
        rethrow(vm, interruption);
    errno = error;
    return child;
}

void process_greet_child(Vm *vm)
{
    run_fork_handlers(vm, IN_CHILD);
}

static void warn_of_threads(Vm *vm, void *unused)
{
    warn(vm, EXC_DeprecationWarning, 1,
         "This process (pid=%d) is multi-threaded, use of fork() may lead to deadlocks in the child.", getpid());
}

pid_t process_fork_or_raise(Vm *vm)
{
    pid_t child = (pid_t)check_result(vm, process_fork(vm));

    /* Even if warnings are errors, the caller must learn of its child. */
    if (child && vm->threads->next)
        protect(vm, warn_of_threads, NULL);
    return child;
}

static Value posix_fork(Vm *vm, Value module, const Arg *arg)
{
    audit(vm, "os.fork", NO_ARGS);
    return small_int(process_fork_or_raise(vm));
}

/* ---- Other programs ---- */

char **program_arguments(Vm *vm, Value arguments, const char *not_a_list, const char *empty, const char *unnamed)
{
    if (!is_list(arguments) && !is_tuple(arguments))
        raise_error(vm, EXC_TypeError, "%s", not_a_list);
    char **array = text_array(vm, arguments);
    if (!array[0] || !array[0][0])
        raise_error(vm, EXC_ValueError, "%s", array[0] ? unnamed : empty);
    return array;
}

char **program_environment(Vm *vm, Value mapping)
{
    Tuple *names = tuple_from_iterable(vm, call_method(vm, mapping, NAME("keys"), NO_ARGS));
    char **array = heap_scratch(vm, (names->len + 1) * sizeof *array);

    for (size_t i = 0; i < names->len; i++) {
        const char *name = path_bytes(vm, path_from_value(vm, names->items[i]));
        const char *value = path_bytes(vm, path_from_value(vm, get_item(vm, mapping, names->items[i])));

        if (!*name || strchr(name + 1, '='))
            raise_error(vm, EXC_ValueError, "illegal environment variable name");
        array[i] = heap_payload(vm, strlen(name) + strlen(value) + 2);
        stpcpy(stpcpy(stpcpy(array[i], name), "="), value);
    }
    return array;
}

static Value posix_execv(Vm *vm, Value module, const Arg *arg)
{
    Path path = path_parse(vm, arg[0].value, "execv", "path", 0);
    char **arguments =
        program_arguments(vm, arg[1].value, "execv() arg 2 must be a tuple or list", "execv() arg 2 must not be empty",
                          "execv() arg 2 first element cannot be empty");

    audit(vm, "os.exec", ARGS(path.value, arg[1].value, NONE));
    gc_settle_thoroughly(vm, STAKE_ACTION, module);
    return none_unless_failed(vm, execv(path.text, arguments));
}

static Value posix_execve(Vm *vm, Value module, const Arg *arg)
{
    Path path = path_parse(vm, arg[0].value, "execve", "path", PATH_OR_DESCRIPTOR);
    char **arguments =
        program_arguments(vm, arg[1].value, "execve: argv must be a tuple or list", "execve: argv must not be empty",
                          "execve: argv first element cannot be empty");
    char **environment = program_environment(vm, arg[2].value);

    audit(vm, "os.exec", ARGS(path.value, arg[1].value, arg[2].value));
    gc_settle_thoroughly(vm, STAKE_ACTION, module);
    path_check(vm, &path,
               path.text ? execve(path.text, arguments, environment) : fexecve(path.fd, arguments, environment));
    return NONE;
}

static ssize_t call_system(const Operands *call)
{
    return system(call->path);
}

static Value posix_system(Vm *vm, Value module, const Arg *arg)
{
    const char *command = path_bytes(vm, path_from_value(vm, arg[0].value));

    audit(vm, "os.system", ARGS(to_value(bytes_new(vm, command, strlen(command)))));
    gc_settle_thoroughly(vm, STAKE_ACTION, module);
    return small_int(blocking_call_once(vm, call_system, &(Operands){.path = command}));
}

static Value posix_exit(Vm *vm, Value module, const Arg *arg)
{
    gc_settle_thoroughly(vm, STAKE_ACTION, module);
    _exit(INT_ARG(0));
}

static Value posix_abort(Vm *vm, Value module, const Arg *arg)
{
    gc_settle_thoroughly(vm, STAKE_ACTION, module);
    abort();
}

static Value posix_kill(Vm *vm, Value module, const Arg *arg)
{
    audit(vm, "os.kill", ARGS(small_int(INT_ARG(0)), small_int(INT_ARG(1))));
    gc_settle_thoroughly(vm, STAKE_ACTION, module);
    check_result(vm, kill(INT_ARG(0), INT_ARG(1)));
    vm_poll(vm); /* The signal may be for this very process. */
    return NONE;
}

static Value posix_killpg(Vm *vm, Value module, const Arg *arg)
{
    audit(vm, "os.killpg", ARGS(small_int(INT_ARG(0)), small_int(INT_ARG(1))));
    gc_settle_thoroughly(vm, STAKE_ACTION, module);
    return none_unless_failed(vm, killpg(INT_ARG(0), INT_ARG(1)));
}

/* ---- Waiting ---- */

static const StructSequenceSpec waitid_result_spec = {
    .name = "posix.waitid_result",
    .doc = "What happened to a child process.",
    .fields = "si_pid si_uid si_signo si_status si_code",
};

static ssize_t call_wait4(const Operands *call)
{
    return os_stoppable_wait4(call->stop, (pid_t)call->number, call->data, call->flags, call->extra);
}

static Value wait_for(Vm *vm, int pid, int options, bool with_usage)
{
    int status = 0;
    struct rusage usage = {0};

    handle_signals_before_wait(vm);

    Value child =
        small_int(check_result(vm, BLOCKING(vm, call_wait4, .number = pid, .data = &status, .flags = options,
                                            .extra = &usage, .awaits = options & WNOHANG ? 0 : AWAITS_ANOTHER)));

    return with_usage ? TUPLE(vm, child, small_int(status), resource_usage_new(vm, &usage))
                      : TUPLE(vm, child, small_int(status));
}

static Value posix_wait(Vm *vm, Value module, const Arg *arg)
{
    return wait_for(vm, -1, 0, false);
}

static Value posix_waitpid(Vm *vm, Value module, const Arg *arg)
{
    return wait_for(vm, INT_ARG(0), INT_ARG(1), false);
}

static Value posix_wait3(Vm *vm, Value module, const Arg *arg)
{
    return wait_for(vm, -1, INT_ARG(0), true);
}

static Value posix_wait4(Vm *vm, Value module, const Arg *arg)
{
    return wait_for(vm, INT_ARG(0), INT_ARG(1), true);
}

static ssize_t call_waitid(const Operands *call)
{
    return waitid((idtype_t)call->size, (id_t)call->number, call->data, call->flags);
}

static Value posix_waitid(Vm *vm, Value module, const Arg *arg)
{
    siginfo_t info = {0};

    handle_signals_before_wait(vm);
    check_result(vm, BLOCKING(vm, call_waitid, .awaits = AWAITS_ANOTHER, .size = (size_t)arg[0].index,
                              .number = arg[1].index, .data = &info, .flags = INT_ARG(2)));
    Value fields[] = {small_int(info.si_pid), id_value(info.si_uid), small_int(info.si_signo),
                      small_int(info.si_status), small_int(info.si_code)};
    return info.si_pid ? struct_sequence_new(vm, &waitid_result_spec, fields) : NONE;
}

static Value posix_pidfd_open(Vm *vm, Value module, const Arg *arg)
{
    return small_int(check_result(vm, NEW_DESCRIPTOR(vm, os_process_descriptor(INT_ARG(0), (unsigned)arg[1].index))));
}

static Value posix_waitstatus_to_exitcode(Vm *vm, Value module, const Arg *arg)
{
    int status = INT_ARG(0);

    if (WIFEXITED(status))
        return small_int(WEXITSTATUS(status));
    if (WIFSIGNALED(status))
        return small_int(-WTERMSIG(status));
    if (WIFSTOPPED(status))
        raise_error(vm, EXC_ValueError, "process stopped by delivery of signal %d", WSTOPSIG(status));
    raise_error(vm, EXC_ValueError, "unknown wait status: %d", status);
}

#define STATUS_READER(macro, convert)                                \
    static Value posix_##macro(Vm *vm, Value module, const Arg *arg) \
    {                                                                \
        return convert(macro(INT_ARG(0)));                           \
    }

STATUS_READER(WIFEXITED, bool_value)
STATUS_READER(WIFSIGNALED, bool_value)
STATUS_READER(WIFSTOPPED, bool_value)
STATUS_READER(WIFCONTINUED, bool_value)
STATUS_READER(WCOREDUMP, bool_value)
STATUS_READER(WEXITSTATUS, small_int)
STATUS_READER(WTERMSIG, small_int)
STATUS_READER(WSTOPSIG, small_int)

static const Method functions[] = {
    {"fork()", posix_fork, "Copy this process. Return 0 in the child, and the child's id in the parent."},
    {"register_at_fork(*, before = ?, after_in_child = ?, after_in_parent = ?)", posix_register_at_fork,
     "Have functions called around each fork."},
    {"execv(path, argv, /)", posix_execv, "Replace this process with another program."},
    {"execve(path, argv, env)", posix_execve, "Replace this process with another program, in the environment env."},
    {"system(command)", posix_system, "Run a shell command, and return its wait status."},
    {"_exit(status: int)", posix_exit, "End the process at once, with no clean-up."},
    {"abort()", posix_abort, "End the process at once with SIGABRT."},
    {"kill(pid: int, signal: int, /)", posix_kill, "Send a signal to a process."},
    {"killpg(pgid: int, signal: int, /)", posix_killpg, "Send a signal to a process group."},
    {"wait()", posix_wait, "Wait for any child to end, and return its id and wait status."},
    {"waitpid(pid: int, options: int, /)", posix_waitpid, "Wait for a child, and return its id and wait status."},
    {"wait3(options: int)", posix_wait3, "Wait for any child, and return its id, wait status and use of resources."},
    {"wait4(pid: int, options: int)", posix_wait4,
     "Wait for a child, and return its id, wait status and use of resources."},
    {"waitid(idtype: int, id: int, options: int, /)", posix_waitid, "Wait for a child to change state."},
    {"pidfd_open(pid: int, flags: int = 0)", posix_pidfd_open,
     "Return a descriptor that becomes readable when the process ends."},
    {"waitstatus_to_exitcode(status: int)", posix_waitstatus_to_exitcode,
     "Return the exit code in a wait status, or minus the signal."},
    {"WIFEXITED(status: int)", posix_WIFEXITED, "Return whether the process ended by itself."},
    {"WIFSIGNALED(status: int)", posix_WIFSIGNALED, "Return whether a signal ended the process."},
    {"WIFSTOPPED(status: int)", posix_WIFSTOPPED, "Return whether the process was stopped."},
    {"WIFCONTINUED(status: int)", posix_WIFCONTINUED, "Return whether the process was continued."},
    {"WCOREDUMP(status: int, /)", posix_WCOREDUMP, "Return whether the process left a core dump."},
    {"WEXITSTATUS(status: int)", posix_WEXITSTATUS, "Return the exit code."},
    {"WTERMSIG(status: int)", posix_WTERMSIG, "Return the signal that ended the process."},
    {"WSTOPSIG(status: int)", posix_WSTOPSIG, "Return the signal that stopped the process."},
    {0},
};

void posix_add_processes(Vm *vm, Module *module)
{
    module_add_functions(vm, module, functions);
    module_add_record(vm, module, &waitid_result_spec);
}
