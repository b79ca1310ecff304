/* faulthandler: writes the Python call stack on request, on a signal, after a timeout, or as the process dies.
 *
 * The writer allocates nothing and takes no lock, because the VM may be in any state. It freezes the other threads, as
 * their frames would change under it. */
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "interp/frame.h"
#include "modules/system.h"
#include "os/semaphore.h"
#include "runtime/runtime.h"
#include "runtime/sys.h"
#include "runtime/threads.h"

enum { MOST_FRAMES = 100, LONGEST_NAME = 500 };

static const int fatal_signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT};

typedef struct Dump {
    Vm *vm;
    int fd;
    bool all_threads;
} Dump;

/* These three are process-wide, as signals are; only the VM that owns those may set them. */

static struct {
    Dump dump;
    struct sigaction previous[COUNT_OF(fatal_signals)];
} fatal;

static struct Registration {
    Dump dump;
    struct sigaction previous;
    bool chains;
} registered[NSIG];

static struct {
    Dump dump;
    OsThread thread;
    OsSemaphore cancellation;
    int64_t timeout;
    bool repeats, exits, is_cancelled;
    unsigned fork_count;
} watchdog;

/* The files, so that their descriptors stay open. */
typedef struct FaultState {
    Value file, watchdog_file, registered_files[NSIG];
} FaultState;

VM_STATE(FaultState, fault_state)

static __attribute__((format(printf, 2, 3))) void put(int fd, const char *format, ...)
{
    char line[3 * LONGEST_NAME];
    va_list arguments;

    va_start(arguments, format);
    int size = vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    (void)!write(fd, line, (size_t)size);
}

#define SHORTENED(str) (int)MIN((str)->size, LONGEST_NAME), (str)->data, (str)->size > LONGEST_NAME ? "..." : ""

static void put_frames(int fd, const Frame *frame)
{
    if (!frame)
        put(fd, "  <no Python frame>\n");
    for (int count = 0; frame && count < MOST_FRAMES; frame = frame->caller, count++) {
        const Str *file = frame_code(frame)->filename, *name = frame_code(frame)->name;

        put(fd, "  File \"%.*s%s\", line %d in %.*s%s\n", SHORTENED(file), frame_line(frame), SHORTENED(name));
    }
    if (frame)
        put(fd, "  ...\n");
}

static void put_still_stacks(const Dump *dump, uint64_t current)
{
    const Vm *vm = dump->vm;

    for (const Thread *thread = vm->threads; thread; thread = thread->next) {
        bool is_current = thread->identifier == current;

        if (dump->all_threads)
            put(dump->fd, "%s%s 0x%016llx (most recent call first):\n", thread == vm->threads ? "" : "\n",
                is_current ? "Current thread" : "Thread", (unsigned long long)thread->identifier);
        else if (is_current)
            put(dump->fd, "Stack (most recent call first):\n");
        else
            continue;
        put_frames(dump->fd, thread == vm->thread ? vm->run.frame : thread->parked.frame);
    }
}

/* For a caller that may not hold the VM's lock. */
static void put_stacks(const Dump *dump)
{
    threads_freeze(dump->vm);
    put_still_stacks(dump, os_thread_id());
    threads_thaw(dump->vm);
}

static bool stop_handling(void)
{
    bool was_enabled = fatal.dump.vm;

    for (size_t i = 0; was_enabled && i < COUNT_OF(fatal_signals); i++)
        sigaction(fatal_signals[i], &fatal.previous[i], NULL);
    fatal.dump.vm = NULL;
    return was_enabled;
}

static void handle_fatal_signal(int number)
{
    Dump dump = fatal.dump;

    if (stop_handling()) {
        put(dump.fd, "Fatal Python error: %s\n\n", number == SIGFPE ? "Floating-point exception" : strsignal(number));
        put_stacks(&dump);
    }
    raise(number);
}

static Value output_file(Vm *vm, Value file)
{
    if (file == NONE && !(file = sys_stream(vm, NAME("stderr"))))
        raise_error(vm, EXC_RuntimeError, "sys.stderr is None");
    return file;
}

static Dump dump_to(Vm *vm, Value file, bool all_threads)
{
    int fd = to_c_int(vm, is_int(file) ? file : call_method(vm, file, NAME("fileno"), NO_ARGS));

    if (fd < 0)
        raise_error(vm, is_int(file) ? EXC_ValueError : EXC_RuntimeError, "file is not a valid file descriptor");
    if (!is_int(file))
        call_method(vm, file, NAME("flush"), NO_ARGS);
    return (Dump){vm, fd, all_threads};
}

static void require_ownership(Vm *vm)
{
    if (!vm->config->owns_signals)
        raise_error(vm, EXC_RuntimeError, "this interpreter does not own the process's signals");
}

static Value fault_dump_traceback(Vm *vm, Value self, const Arg *arg)
{
    Dump dump = dump_to(vm, output_file(vm, arg[0].value), arg[1].flag);

    put_still_stacks(&dump, vm->thread->identifier);
    return NONE;
}

static Value fault_enable(Vm *vm, Value self, const Arg *arg)
{
    Value file = output_file(vm, arg[0].value);
    Dump dump = dump_to(vm, file, arg[1].flag);
    struct sigaction action = {.sa_handler = handle_fatal_signal, .sa_flags = SA_NODEFER | SA_ONSTACK};

    require_ownership(vm);
    stop_handling();
    fault_state(vm)->file = file;
    fatal.dump = dump;
    sigemptyset(&action.sa_mask);
    for (size_t i = 0; i < COUNT_OF(fatal_signals); i++)
        sigaction(fatal_signals[i], &action, &fatal.previous[i]);
    return NONE;
}

static Value fault_disable(Vm *vm, Value self, const Arg *arg)
{
    fault_state(vm)->file = EMPTY;
    return bool_value(fatal.dump.vm == vm && stop_handling());
}

static Value fault_is_enabled(Vm *vm, Value self, const Arg *arg)
{
    return bool_value(fatal.dump.vm == vm);
}

/* ---- On a signal of the program's choice ---- */

static void handle_registered_signal(int number)
{
    const struct Registration *registration = &registered[number];
    struct sigaction own;
    int error = errno;

    put_stacks(&registration->dump);
    if (registration->chains) {
        sigaction(number, &registration->previous, &own);
        raise(number);
        sigaction(number, &own, NULL);
    }
    errno = error;
}

static struct Registration *registration_for(Vm *vm, ptrdiff_t number)
{
    require_ownership(vm);
    for (size_t i = 0; i < COUNT_OF(fatal_signals); i++) {
        if (fatal_signals[i] == number)
            raise_error(vm, EXC_RuntimeError, "signal %zd cannot be registered, use enable() instead", number);
    }
    if (number < 1 || number >= NSIG)
        raise_error(vm, EXC_ValueError, "signal number out of range");
    return &registered[number];
}

static Value fault_register(Vm *vm, Value self, const Arg *arg)
{
    struct Registration *registration = registration_for(vm, arg[0].index);
    Value file = output_file(vm, arg[1].value);
    struct Registration wanted = {dump_to(vm, file, arg[2].flag), registration->previous, arg[3].flag};
    struct sigaction action = {.sa_handler = handle_registered_signal, .sa_flags = SA_RESTART | SA_NODEFER};

    fault_state(vm)->registered_files[arg[0].index] = file;
    sigemptyset(&action.sa_mask);
    if (!registration->dump.vm)
        check_result(vm, sigaction((int)arg[0].index, NULL, &wanted.previous));
    *registration = wanted;
    check_result(vm, sigaction((int)arg[0].index, &action, NULL));
    return NONE;
}

static Value fault_unregister(Vm *vm, Value self, const Arg *arg)
{
    struct Registration *registration = registration_for(vm, arg[0].index);

    if (!registration->dump.vm)
        return FALSE;
    sigaction((int)arg[0].index, &registration->previous, NULL);
    registration->dump.vm = NULL;
    fault_state(vm)->registered_files[arg[0].index] = EMPTY;
    return TRUE;
}

/* ---- After a timeout ---- */

static void put_timeout(int fd, int64_t timeout)
{
    long seconds = timeout / NANOSECONDS_PER_SECOND, microseconds = timeout % NANOSECONDS_PER_SECOND / 1000;

    put(fd, microseconds ? "Timeout (%ld:%02ld:%02ld.%06ld)!\n" : "Timeout (%ld:%02ld:%02ld)!\n", seconds / 3600,
        seconds / 60 % 60, seconds % 60, microseconds);
}

/* The file may be a pipe that one of the frozen threads reads, so the text goes to memory first if it can. */
static void put_stacks_after_thaw(const Dump *dump)
{
    int memory = os_memory_file("", 0);
    char piece[4096];

    put_stacks(&(Dump){dump->vm, memory < 0 ? dump->fd : memory, dump->all_threads});
    if (memory < 0)
        return;
    for (ssize_t at = 0, size; (size = pread(memory, piece, sizeof piece, at)) > 0; at += size) {
        if ((size = write(dump->fd, piece, (size_t)size)) <= 0)
            break;
    }
    close(memory);
}

static void *watch(void *unused)
{
    os_thread_block_signals();
    do {
        os_semaphore_wait(&watchdog.cancellation, deadline_after(watchdog.timeout));
        if (__atomic_load_n(&watchdog.is_cancelled, __ATOMIC_ACQUIRE))
            break;
        put_timeout(watchdog.dump.fd, watchdog.timeout);
        put_stacks_after_thaw(&watchdog.dump);
        if (watchdog.exits)
            _exit(1);
    } while (watchdog.repeats);
    return NULL;
}

static Value fault_cancel_later(Vm *vm, Value self, const Arg *arg)
{
    if (!vm->config->owns_signals || !watchdog.dump.vm)
        return NONE;
    __atomic_store_n(&watchdog.is_cancelled, true, __ATOMIC_RELEASE);
    os_semaphore_post(&watchdog.cancellation);
    if (watchdog.fork_count == threads_fork_count(vm))
        os_thread_join(watchdog.thread);
    os_semaphore_destroy(&watchdog.cancellation);
    watchdog.dump.vm = NULL;
    fault_state(vm)->watchdog_file = EMPTY;
    return NONE;
}

static Value fault_dump_later(Vm *vm, Value self, const Arg *arg)
{
    int64_t timeout = to_nanoseconds(vm, arg[0].value);

    require_ownership(vm);
    if (timeout <= 0)
        raise_error(vm, EXC_ValueError, "timeout must be greater than 0");

    Value file = output_file(vm, arg[2].value);
    Dump dump = dump_to(vm, file, true);
    fault_cancel_later(vm, self, NULL);
    fault_state(vm)->watchdog_file = file;
    watchdog = (__typeof__(watchdog)){dump, .timeout = timeout, .repeats = arg[1].flag, .exits = arg[3].flag,
                                      .fork_count = threads_fork_count(vm)};
    os_semaphore_init(&watchdog.cancellation);
    threads_share_lock(vm);
    if (!os_thread_start(&watchdog.thread, watch, NULL, 0)) {
        watchdog.dump.vm = NULL;
        raise_error(vm, EXC_RuntimeError, "unable to start watchdog thread");
    }
    return NONE;
}

/* ---- Crashes to order, with which programs test how they handle one ---- */

static Value crash(int number)
{
    raise(number);
    raise(number); /* in case a handler only put back the default action */
    return NONE;
}

static Value fault_sigsegv(Vm *vm, Value self, const Arg *arg)
{
    return crash(SIGSEGV);
}

static Value fault_sigabrt(Vm *vm, Value self, const Arg *arg)
{
    return crash(SIGABRT);
}

static Value fault_sigfpe(Vm *vm, Value self, const Arg *arg)
{
    return crash(SIGFPE);
}

static const Method fault_functions[] = {
    {"dump_traceback(file = None, all_threads: bool = True)", fault_dump_traceback,
     "Write the call stack to file, or to sys.stderr."},
    {"enable(file = None, all_threads: bool = True)", fault_enable,
     "Write the call stack if the process gets a fatal signal."},
    {"disable()", fault_disable, "Undo enable, and say whether it was in force."},
    {"is_enabled()", fault_is_enabled, "Whether enable is in force."},
    {"register(signum: int, file = None, all_threads: bool = True, chain: bool = False)", fault_register,
     "Write the call stack whenever this signal arrives; with chain, then do what the signal did before."},
    {"unregister(signum: int, /)", fault_unregister, "Undo register, and say whether it was in force."},
    {"dump_traceback_later(timeout, repeat: bool = False, file = None, exit: bool = False)", fault_dump_later,
     "Write every thread's call stack after so many seconds; with exit, then end the process with status 1."},
    {"cancel_dump_traceback_later()", fault_cancel_later, "Undo dump_traceback_later."},
    {"_sigsegv(release_gil = False, /)", fault_sigsegv, "Die of SIGSEGV."},
    {"_sigabrt()", fault_sigabrt, "Die of SIGABRT."},
    {"_sigfpe()", fault_sigfpe, "Die of SIGFPE."},
    {0},
};

const ModuleSpec faulthandler_module = {
    .name = "faulthandler",
    .doc = "Shows the Python call stack when the process crashes.",
    .functions = fault_functions,
};
