#include "cli/deadline.h"

#include <signal.h>
#include <unistd.h>

#include "cli/confine.h"
#include "modules/io/io.h"
#include "modules/system.h"
#include "object/object.h"

enum { NUDGE_INTERVAL = 50000000 }; /* nanoseconds */

/* The last words may block too, on a full pipe, so each part of them has until the next signal. */
enum { NUDGE_TO_RESCUE = 8, NUDGE_TO_EXPLAIN, NUDGE_TO_EXIT };

/* A global, because a signal handler has no other way to its VM. */
static struct {
    Vm *vm;
    int64_t deadline;
    int nudges; /* atomic */
} run;

static bool names_output(Value name)
{
    static const char *const names[] = {"stdout", "stderr", "__stdout__", "__stderr__"};

    for (size_t i = 0; is_str(name) && i < COUNT_OF(names); i++) {
        if (str_equals_text(as_str(name), names[i]))
            return true;
    }
    return false;
}

/* A look-up in sys might allocate or call Python code, which a walk does not. */
static void rescue_output(Vm *vm)
{
    Value name, stream;

    for (size_t position = 0; dict_next(vm->roots.sys, &position, &name, &stream);) {
        if (names_output(name))
            io_rescue(vm, stream);
    }
    io_rescue_files(vm);
}

static void nudge(int number)
{
    static const char message[] = "krait: time limit exceeded\n";
    int count = __atomic_add_fetch(&run.nudges, 1, __ATOMIC_RELAXED);

    if (count < NUDGE_TO_RESCUE)
        return;
    if (count == NUDGE_TO_RESCUE)
        rescue_output(run.vm);
    if (count < NUDGE_TO_EXIT)
        (void)!write(STDERR_FILENO, message, sizeof message - 1);
    _exit(EXIT_LIMIT);
}

static bool start_nudging(void)
{
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGRTMAX};
    struct itimerspec when = {timespec_from_nanoseconds(NUDGE_INTERVAL),
                              timespec_from_nanoseconds(run.deadline + NUDGE_INTERVAL)};
    timer_t timer;

    return timer_create(CLOCK_MONOTONIC, &event, &timer) == 0 && timer_settime(timer, TIMER_ABSTIME, &when, NULL) == 0;
}

/* A child inherits no timers. If it can't have this one, its VM still stops at the deadline. */
static void nudge_child_too(void)
{
    start_nudging();
}

bool deadline_enforce(Vm *vm, int64_t nanoseconds)
{
    run.vm = vm;
    run.deadline = os_monotonic_time() + nanoseconds;
    pthread_atfork(NULL, NULL, nudge_child_too);
    return sigaction(SIGRTMAX, &(struct sigaction){.sa_handler = nudge, .sa_flags = SA_NODEFER}, NULL) == 0 &&
           start_nudging();
}
