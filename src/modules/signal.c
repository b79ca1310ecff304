/* _signal: Python's way in to runtime/signals.h, with timers and masks. */
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <sys/time.h>
#include <unistd.h>

#include "modules/system.h"
#include "object/codec.h"
#include "object/gate.h"
#include "object/module.h"
#include "object/object.h"
#include "object/set.h"
#include "object/struct_sequence.h"
#include "os/process.h"
#include "runtime/runtime.h"
#include "runtime/signals.h"
#include "runtime/sys.h"
#include "runtime/threads.h"

enum { MICROSECONDS_PER_SECOND = 1000000 };

static int signal_number(Vm *vm, ptrdiff_t number)
{
    if (number < 1 || number >= NSIG)
        raise_error(vm, EXC_ValueError, "signal number out of range");
    return (int)number;
}

static void require_control(Vm *vm, const char *function)
{
    if (!vm->config->owns_signals || !thread_is_main(vm))
        raise_error(vm, EXC_ValueError, "%s only works in main thread of the main interpreter", function);
}

/* Raises for a failed call, and runs the handlers of any signals that the call let in. */
static Value conclude(Vm *vm, int error)
{
    if (error)
        raise_os_error(vm, error, EMPTY, EMPTY);
    vm_poll(vm);
    return NONE;
}

/* ---- Handlers ---- */

static Value signal_signal(Vm *vm, Value self, const Arg *arg)
{
    Value handler = arg[1].value;

    require_control(vm, "signal");

    int number = signal_number(vm, arg[0].index);
    if (number != SIGINT)
        require_grant(vm, GRANT_ALL, "handling signals other than SIGINT");
    if (handler != small_int(HANDLER_DEFAULT) && handler != small_int(HANDLER_IGNORE) && !is_callable(vm, handler))
        raise_error(vm, EXC_TypeError, "signal handler must be signal.SIG_IGN, signal.SIG_DFL, or a callable object");
    signals_run_handlers(vm);

    Value previous = signal_get_handler(vm, number);
    signal_set_handler(vm, number, handler);
    return previous;
}

static Value signal_getsignal(Vm *vm, Value self, const Arg *arg)
{
    return signal_get_handler(vm, signal_number(vm, arg[0].index));
}

static Value signal_strsignal(Vm *vm, Value self, const Arg *arg)
{
    const char *text = strsignal(signal_number(vm, arg[0].index));

    return !text || strstr(text, "Unknown signal") ? NONE : to_value(str_from_os(vm, text, strlen(text)));
}

static Value signal_siginterrupt(Vm *vm, Value self, const Arg *arg)
{
    int number = signal_number(vm, arg[0].index);
    struct sigaction action;

    if (sigaction(number, NULL, &action) != 0)
        return conclude(vm, errno);
    action.sa_flags = arg[1].index ? action.sa_flags & ~SA_RESTART : action.sa_flags | SA_RESTART;
    return conclude(vm, sigaction(number, &action, NULL) ? errno : 0);
}

static Value signal_set_wakeup_fd(Vm *vm, Value self, const Arg *arg)
{
    int fd = (int)arg[0].index;

    require_control(vm, "set_wakeup_fd");

    int flags = fd == -1 ? O_NONBLOCK : fcntl(fd, F_GETFL);
    if (flags < 0)
        raise_os_error(vm, errno, EMPTY, EMPTY);
    if (!(flags & O_NONBLOCK))
        raise_error(vm, EXC_ValueError, "the fd %d must be in non-blocking mode", fd);
    return small_int(signals_set_wakeup_descriptor(fd));
}

/* ---- Sending and waiting ---- */

static Value signal_raise(Vm *vm, Value self, const Arg *arg)
{
    return conclude(vm, raise((int)arg[0].index) ? errno : 0);
}

static Value signal_pthread_kill(Vm *vm, Value self, const Arg *arg)
{
    uint64_t identifier;

    if (!is_int(arg[0].value))
        raise_error(vm, EXC_TypeError, "pthread_kill() argument 1 must be int, not %T", arg[0].value);

    audit(vm, "signal.pthread_kill", ARGS(arg[0].value, small_int(arg[1].index)));

    /* The system would crash on a number that is not a thread's. */
    const Thread *thread = int_to_uint64(arg[0].value, &identifier) ? vm->threads : NULL;
    while (thread && thread->identifier != identifier)
        thread = thread->next;
    return conclude(vm, thread ? pthread_kill((pthread_t)identifier, (int)arg[1].index) : ESRCH);
}

static void wait_for_any_signal(void *unused)
{
    pause();
}

static Value signal_pause(Vm *vm, Value self, const Arg *arg)
{
    handle_signals_before_wait(vm);
    gc_settle_thoroughly(vm, STAKE_ACTION, self);
    gc_wait(vm, self, wait_for_any_signal, NULL);
    return conclude(vm, 0);
}

/* ---- Sets of signals ---- */

static Value from_signal_set(Vm *vm, const sigset_t *set)
{
    Set *numbers = set_new(vm, EMPTY);

    for (int number = 1; number < NSIG; number++) {
        if (sigismember(set, number) == 1)
            set_add(vm, numbers, small_int(number));
    }
    return to_value(numbers);
}

static Value signal_valid_signals(Vm *vm, Value self, const Arg *arg)
{
    sigset_t set;

    sigfillset(&set);
    return from_signal_set(vm, &set);
}

static Value signal_pthread_sigmask(Vm *vm, Value self, const Arg *arg)
{
    sigset_t set = to_signal_set(vm, arg[1].value), previous;

    conclude(vm, pthread_sigmask((int)arg[0].index, &set, &previous));
    return from_signal_set(vm, &previous);
}

static Value signal_sigpending(Vm *vm, Value self, const Arg *arg)
{
    sigset_t set;

    conclude(vm, sigpending(&set) ? errno : 0);
    return from_signal_set(vm, &set);
}

typedef struct Wait {
    sigset_t set;
    int number, error;
} Wait;

static void wait_for_set(void *data)
{
    Wait *wait = data;

    wait->error = sigwait(&wait->set, &wait->number);
}

static Value signal_sigwait(Vm *vm, Value self, const Arg *arg)
{
    Wait wait = {to_signal_set(vm, arg[0].value)};

    gc_settle_thoroughly(vm, STAKE_ACTION, self);
    gc_wait(vm, self, wait_for_set, &wait);
    conclude(vm, wait.error);
    return small_int(wait.number);
}

static const StructSequenceSpec signal_info_spec = {
    .name = "signal.struct_siginfo",
    .doc = "What is known of a signal that arrived.",
    .fields = "si_signo si_code si_errno si_pid si_uid si_status si_band",
};

static ssize_t call_sigtimedwait(const Operands *call)
{
    struct timespec left = timespec_from_nanoseconds(MAX(call->number - os_monotonic_time(), 0));

    return sigtimedwait(call->extra, call->data, call->number == NO_DEADLINE ? NULL : &left);
}

static Value wait_for_info(Vm *vm, const Arg *arg, int64_t timeout)
{
    sigset_t set = to_signal_set(vm, arg[0].value);
    siginfo_t info;

    handle_signals_before_wait(vm);
    if (BLOCKING(vm, call_sigtimedwait, .awaits = AWAITS_ANOTHER, .extra = &set, .data = &info,
                 .number = deadline_after(timeout)) < 0)
        return conclude(vm, errno == EAGAIN ? 0 : errno);

    const Value fields[] = {small_int(info.si_signo),        small_int(info.si_code), small_int(info.si_errno),
                            small_int(info.si_pid),          small_int(info.si_uid),  small_int(info.si_status),
                            int_from_int64(vm, info.si_band)};
    return struct_sequence_new(vm, &signal_info_spec, fields);
}

static Value signal_sigwaitinfo(Vm *vm, Value self, const Arg *arg)
{
    return wait_for_info(vm, arg, -1);
}

static Value signal_sigtimedwait(Vm *vm, Value self, const Arg *arg)
{
    int64_t timeout = to_nanoseconds(vm, arg[1].value);

    if (timeout < 0)
        raise_error(vm, EXC_ValueError, "timeout must be non-negative");
    return wait_for_info(vm, arg, timeout);
}

static Value signal_pidfd_send(Vm *vm, Value self, const Arg *arg)
{
    if (arg[2].value != NONE)
        raise_error(vm, EXC_TypeError, "siginfo must be None");
    return conclude(vm, os_process_signal((int)arg[0].index, (int)arg[1].index, (unsigned)arg[3].index) ? errno : 0);
}

/* ---- Timers ---- */

typedef struct SignalModuleState {
    Type *timer_error;
} SignalModuleState;

VM_STATE(SignalModuleState, module_state)

static struct timeval to_timeval(Vm *vm, double seconds)
{
    double microseconds = ceil(seconds * MICROSECONDS_PER_SECOND);

    if (!(fabs(microseconds) < 0x1p63))
        raise_error(vm, EXC_OverflowError, "timestamp too large to convert to C PyTime_t");
    return (struct timeval){(int64_t)microseconds / MICROSECONDS_PER_SECOND,
                            (int64_t)microseconds % MICROSECONDS_PER_SECOND};
}

static Value from_timeval(Vm *vm, struct timeval time)
{
    return float_new(vm, (double)time.tv_sec + (double)time.tv_usec / MICROSECONDS_PER_SECOND);
}

static Value timer_result(Vm *vm, int status, const struct itimerval *timer)
{
    int error = errno;

    if (status != 0)
        raise_value(vm, CALL(vm, to_value(module_state(vm)->timer_error), small_int(error),
                             to_value(str_from_os(vm, strerror(error), strlen(strerror(error))))));
    return TUPLE(vm, from_timeval(vm, timer->it_value), from_timeval(vm, timer->it_interval));
}

static Value signal_setitimer(Vm *vm, Value self, const Arg *arg)
{
    struct itimerval timer = {.it_value = to_timeval(vm, arg[1].real), .it_interval = to_timeval(vm, arg[2].real)},
                     previous;

    return timer_result(vm, setitimer((int)arg[0].index, &timer, &previous), &previous);
}

static Value signal_getitimer(Vm *vm, Value self, const Arg *arg)
{
    struct itimerval timer;

    return timer_result(vm, getitimer((int)arg[0].index, &timer), &timer);
}

static Value signal_alarm(Vm *vm, Value self, const Arg *arg)
{
    return small_int(alarm((unsigned)arg[0].index));
}

static const Method signal_functions[] = {
    {"signal(signalnum: int, handler, /)", signal_signal, "Set what a signal does, and return what it did."},
    {"getsignal(signalnum: int, /)", signal_getsignal, "What a signal does, or None if C code handles it."},
    {"strsignal(signalnum: int, /)", signal_strsignal, "The system's description of a signal, or None."},
    {"siginterrupt(signalnum: int, flag: int, /)", signal_siginterrupt,
     "Choose whether a signal interrupts system calls."},
    {"set_wakeup_fd(fd: int, /, *, warn_on_full_buffer: bool = True)", signal_set_wakeup_fd,
     "Have each signal write its number to this descriptor, or to none for -1; return the previous one."},
    {"raise_signal(signalnum: int, /)", signal_raise, "Send a signal to this process."},
    {"pthread_kill(thread_id, signalnum: int, /)", signal_pthread_kill, "Send a signal to a thread."},
    {"pause()", signal_pause, "Sleep until a signal arrives."},
    {"valid_signals()", signal_valid_signals, "The set of all signal numbers."},
    {"pthread_sigmask(how: int, mask, /)", signal_pthread_sigmask,
     "Change which signals this thread blocks; return the previous set."},
    {"sigpending()", signal_sigpending, "The signals that have arrived while blocked."},
    {"sigwait(sigset, /)", signal_sigwait, "Wait for one of these signals, and return its number."},
    {"sigwaitinfo(sigset, /)", signal_sigwaitinfo, "Wait for one of these signals, and return what is known of it."},
    {"sigtimedwait(sigset, timeout, /)", signal_sigtimedwait, "As sigwaitinfo, but return None after so many seconds."},
    {"pidfd_send_signal(pidfd: int, signalnum: int, siginfo = None, flags: int = 0, /)", signal_pidfd_send,
     "Send a signal to the process that a descriptor stands for."},
    {"setitimer(which: int, seconds: float, interval: float = 0.0, /)", signal_setitimer,
     "Start a timer that signals after seconds and then at each interval; return its previous setting."},
    {"getitimer(which: int, /)", signal_getitimer, "The time left on a timer, and its interval."},
    {"alarm(seconds: int, /)", signal_alarm,
     "Have SIGALRM sent after so many seconds; return what was left of the last alarm."},
    {0},
};

static void signal_populate(Vm *vm, Module *module)
{
#define C(name)     \
    {               \
#name, name \
    }
    const struct {
        const char *name;
        int number;
    } constants[] = {
        C(NSIG),    C(SIG_BLOCK), C(SIG_UNBLOCK), C(SIG_SETMASK), C(ITIMER_REAL), C(ITIMER_VIRTUAL), C(ITIMER_PROF),
        C(SIGHUP),  C(SIGINT),    C(SIGQUIT),     C(SIGILL),      C(SIGTRAP),     C(SIGABRT),        C(SIGIOT),
        C(SIGBUS),  C(SIGFPE),    C(SIGKILL),     C(SIGUSR1),     C(SIGSEGV),     C(SIGUSR2),        C(SIGPIPE),
        C(SIGALRM), C(SIGTERM),   C(SIGCHLD),     C(SIGCONT),     C(SIGSTOP),     C(SIGTSTP),        C(SIGTTIN),
        C(SIGTTOU), C(SIGURG),    C(SIGXCPU),     C(SIGXFSZ),     C(SIGVTALRM),   C(SIGPROF),        C(SIGWINCH),
        C(SIGIO),   C(SIGSYS),
#ifdef __linux__
        C(SIGCLD),  C(SIGPOLL),   C(SIGPWR),      C(SIGSTKFLT),   C(SIGRTMIN),    C(SIGRTMAX),
#endif
    };
#undef C
    Tuple *bases = as_tuple(TUPLE(vm, to_value(exception_type(vm, EXC_OSError))));

    for (size_t i = 0; i < COUNT_OF(constants); i++)
        module_add_int(vm, module, constants[i].name, constants[i].number);
    module_add(vm, module, "struct_siginfo", to_value(struct_sequence_type(vm, &signal_info_spec)));
    module_add_int(vm, module, "SIG_DFL", HANDLER_DEFAULT);
    module_add_int(vm, module, "SIG_IGN", HANDLER_IGNORE);
    module_add(vm, module, "default_int_handler", signal_interrupt_handler(vm));
    set_attr(vm, signal_interrupt_handler(vm), NAME("__module__"), to_value(NAME("_signal")));
    module_state(vm)->timer_error = type_new_class(vm, "signal.ItimerError", bases, NULL);
    module_add(vm, module, "ItimerError", to_value(module_state(vm)->timer_error));
}

const ModuleSpec signal_module = {
    .name = "_signal",
    .doc = "Handling, sending and blocking signals, on which the signal module is built.",
    .functions = signal_functions,
    .populate = signal_populate,
};
