/* _posixsubprocess: the fork and exec under subprocess.Popen.
 *
 * Everything is converted beforehand, so that the child makes only system calls. Unless it has to run Python or change
 * its identity, it borrows the parent's memory through vfork, which costs the same however large the heap is. */
#include "modules/posix/posix.h"

#include "os/process.h"
#include "runtime/runtime.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <limits.h>
#include <signal.h>
#include <unistd.h>

#define UNCHANGED_ID UINT32_MAX

typedef struct Launch {
    char **arguments, **programs; /* the first of the programs that exists is run */
    char **environment;           /* NULL for this process's own, as preexec_fn leaves it */
    const char *directory;
    int streams[3], parent_ends[4]; /* -1 where there is none */
    int report;                     /* a pipe that exec closes, and to which a failure is written */
    const int *kept;                /* ascending */
    size_t kept_count;
    bool closes_others, restores_signals, starts_session;
    int process_group, umask; /* -1 for unchanged */
    uint32_t user, group;
    const gid_t *groups; /* NULL for unchanged */
    size_t group_count;
    Value prepare; /* preexec_fn, or NONE */
} Launch;

static NORETURN void fail_with(const Launch *launch, const char *message)
{
    ssize_t written = write(launch->report, message, strlen(message));
    _exit(written < 0 ? 254 : 255);
}

/* subprocess reads "OSError:<errno in hexadecimal>:<stage>". */
static NORETURN void fail_at(const Launch *launch, const char *stage)
{
    char message[64], *end = stpcpy(message, "OSError:");

    for (int shift = 12; shift >= 0; shift -= 4)
        *end++ = "0123456789abcdef"[errno >> shift & 15];
    stpcpy(stpcpy(end, ":"), stage);
    fail_with(launch, message);
}

static int require(const Launch *launch, int result)
{
    if (result == -1)
        fail_at(launch, "noexec");
    return result;
}

static void arrange_descriptors(const Launch *launch)
{
    int streams[3];

    for (size_t i = 0; i < launch->kept_count; i++) {
        if (launch->kept[i] != launch->report)
            require(launch, fcntl(launch->kept[i], F_SETFD, 0));
    }
    for (size_t i = 0; i < COUNT_OF(launch->parent_ends); i++) {
        if (launch->parent_ends[i] != -1)
            require(launch, close(launch->parent_ends[i]));
    }
    /* A source that an earlier stream is about to replace moves out of the way first. */
    for (int i = 0; i < 3; i++) {
        int source = launch->streams[i];
        streams[i] = source >= 0 && source < i ? require(launch, fcntl(source, F_DUPFD_CLOEXEC, 3)) : source;
    }
    for (int i = 0; i < 3; i++) {
        if (streams[i] != -1)
            require(launch, streams[i] == i ? fcntl(i, F_SETFD, 0) : dup2(streams[i], i));
    }
}

static void close_others(const Launch *launch)
{
    int first = 3;

    for (size_t i = 0; i < launch->kept_count; i++) {
        if (launch->kept[i] > first)
            os_close_range(first, launch->kept[i] - 1);
        first = MAX(first, launch->kept[i] + 1);
    }
    os_close_range(first, INT_MAX);
}

static void arrange_process(const Launch *launch)
{
    if (launch->directory && chdir(launch->directory) < 0)
        fail_at(launch, "noexec:chdir");
    if (launch->umask >= 0)
        umask((mode_t)launch->umask);
    if (launch->restores_signals) {
        signal(SIGPIPE, SIG_DFL);
        signal(SIGXFSZ, SIG_DFL);
    }
    if (launch->starts_session)
        require(launch, setsid());
    if (launch->process_group >= 0)
        require(launch, setpgid(0, launch->process_group));
    if (launch->groups)
        require(launch, setgroups(launch->group_count, launch->groups));
    if (launch->group != UNCHANGED_ID)
        require(launch, setregid(launch->group, launch->group));
    if (launch->user != UNCHANGED_ID)
        require(launch, setreuid(launch->user, launch->user));
}

static NORETURN void become_program(Vm *vm, const Launch *launch)
{
    Value error;
    int telling_error = 0;

    arrange_descriptors(launch);
    arrange_process(launch);
    if (launch->prepare != NONE && !try_call(vm, launch->prepare, NO_ARGS, &error))
        fail_with(launch, "SubprocessError:0:Exception occurred in preexec_fn.");
    if (launch->closes_others)
        close_others(launch);
    for (char **program = launch->programs; *program; program++) {
        execve(*program, launch->arguments, launch->environment ? launch->environment : environ);
        if (!telling_error && errno != ENOENT && errno != ENOTDIR)
            telling_error = errno;
    }
    if (telling_error)
        errno = telling_error;
    fail_at(launch, "");
}

/* A handler that ran in the child would change the parent's memory, so signals wait until there are none. */
static NOINLINE NORETURN void run_borrowing_child(const Launch *launch, const sigset_t *mask)
{
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        if (sigaction(number, NULL, &action) == 0 && action.sa_handler != SIG_IGN && action.sa_handler != SIG_DFL)
            signal(number, SIG_DFL);
    }
    pthread_sigmask(SIG_SETMASK, mask, NULL);
    become_program(NULL, launch);
}

static ssize_t call_vfork(const Operands *call)
{
    sigset_t all, mask;

    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &mask);
    pid_t child = vfork();
    if (child == 0)
        run_borrowing_child(call->data, &mask);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    return child;
}

static pid_t start(Vm *vm, Launch *launch, bool may_borrow)
{
    bool changes_identity = launch->groups || launch->user != UNCHANGED_ID || launch->group != UNCHANGED_ID;

    if (launch->prepare != NONE && vm_is_finalizing(vm))
        raise_error(vm, EXC_PythonFinalizationError, "preexec_fn not supported at interpreter shutdown");
    if (may_borrow && launch->prepare == NONE && !changes_identity)
        return (pid_t)blocking_call_once(vm, call_vfork, &(Operands){.data = launch});
    pid_t child = launch->prepare == NONE ? fork() : process_fork(vm);
    if (child == 0)
        become_program(vm, launch);
    return child;
}

static const int *kept_descriptors(Vm *vm, Tuple *tuple)
{
    int *kept = heap_payload(vm, (tuple->len + 1) * sizeof *kept);

    for (size_t i = 0; i < tuple->len; i++) {
        int64_t fd = is_small_int(tuple->items[i]) ? as_small_int(tuple->items[i]) : -1;
        if (fd < 0 || fd >= INT_MAX || (i && fd <= kept[i - 1]))
            raise_error(vm, EXC_ValueError, "bad value(s) in fds_to_keep");
        kept[i] = (int)fd;
    }
    return kept;
}

static Value subprocess_fork_exec(Vm *vm, Value module, const Arg *arg)
{
    gc_settle_thoroughly(vm, STAKE_ACTION, module);

    Launch launch = {
        .arguments = text_array(vm, arg[0].value == NONE ? to_value(vm->roots.empty_tuple) : arg[0].value),
        .programs = text_array(vm, arg[1].value),
        .closes_others = arg[2].flag,
        .kept = kept_descriptors(vm, arg[3].tuple),
        .kept_count = arg[3].tuple->len,
        .directory = arg[4].value == NONE ? NULL : path_bytes(vm, path_from_value(vm, arg[4].value)),
        .environment = arg[5].value == NONE ? NULL : text_array(vm, arg[5].value),
        .streams = {INT_ARG(6), INT_ARG(9), INT_ARG(11)},
        .parent_ends = {INT_ARG(7), INT_ARG(8), INT_ARG(10), INT_ARG(12)},
        .report = INT_ARG(13),
        .restores_signals = arg[14].flag,
        .starts_session = arg[15].flag,
        .process_group = INT_ARG(16),
        .group = arg[17].value == NONE ? UNCHANGED_ID : id_parse(vm, arg[17].value, "gid"),
        .user = arg[19].value == NONE ? UNCHANGED_ID : id_parse(vm, arg[19].value, "uid"),
        .umask = INT_ARG(20),
        .prepare = arg[21].value,
    };

    if (launch.closes_others && launch.report < 3)
        raise_error(vm, EXC_ValueError, "errpipe_write must be >= 3");
    if (arg[18].value != NONE)
        launch.groups = group_array(vm, arg[18].value, &launch.group_count);
    return small_int(check_result(vm, start(vm, &launch, arg[22].flag)));
}

static const Method functions[] = {
    {"fork_exec(args, executable_list, close_fds: bool, pass_fds: tuple, cwd, env, p2cread: int, p2cwrite: int, "
     "c2pread: int, c2pwrite: int, errread: int, errwrite: int, errpipe_read: int, errpipe_write: int, "
     "restore_signals: bool, call_setsid: bool, pgid_to_set: int, gid, extra_groups, uid, child_umask: int, "
     "preexec_fn, allow_vfork: bool = True, /)",
     subprocess_fork_exec, "Start a program in a new process, and return its id. For subprocess.Popen's use."},
    {0},
};

const ModuleSpec posixsubprocess_module = {
    .name = "_posixsubprocess",
    .doc = "The fork and exec under subprocess.Popen.",
    .functions = functions,
};
