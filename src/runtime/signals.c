#include "runtime/signals.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "interp/frame.h"
#include "object/object.h"
#include "runtime/instance.h"

/* A global, because a signal handler has no other way to its VM. */
static struct {
    Vm *volatile owner;
    volatile sig_atomic_t any_arrived, arrived[NSIG];
    volatile sig_atomic_t wakeup_descriptor;
} process = {.wakeup_descriptor = -1};

typedef struct SignalsState {
    Value handlers[NSIG]; /* EMPTY until Krait sets one */
    Value interrupt_handler;
} SignalsState;

VM_STATE(SignalsState, signals_state)

static void note_arrival(int number)
{
    Vm *vm = process.owner;
    int error = errno;
    uint8_t byte = (uint8_t)number;

    if (!vm)
        return;
    process.arrived[number] = true;
    process.any_arrived = true;
    vm_request_poll(vm, POLL_SIGNAL);
    os_semaphore_post(&runtime_of(vm)->main_thread->wakeup);

    /* A full pipe has a wake-up in it already, so failure is no loss. */
    if (process.wakeup_descriptor >= 0)
        (void)!write(process.wakeup_descriptor, &byte, 1);
    errno = error;
}

bool signals_pending(Vm *vm)
{
    return process.any_arrived && process.owner == vm;
}

static bool has_python_handler(Vm *vm, int number)
{
    Value handler = signals_state(vm)->handlers[number];

    return handler && !is_small_int(handler);
}

void signals_run_handlers(Vm *vm)
{
    while (signals_pending(vm)) {
        int number = 1;

        process.any_arrived = false;
        while (number < NSIG && !process.arrived[number])
            number++;
        if (number == NSIG)
            return;

        /* If this handler raises, any others run at the next safe point. */
        process.arrived[number] = false;
        process.any_arrived = true;
        vm_request_poll(vm, POLL_SIGNAL);
        if (has_python_handler(vm, number))
            CALL(vm, signals_state(vm)->handlers[number], small_int(number),
                 vm->run.frame ? to_value(frame_object(vm, vm->run.frame)) : NONE);
    }
}

void signal_simulate(Vm *vm, int number)
{
    if (has_python_handler(vm, number))
        note_arrival(number);
}

Value signal_get_handler(Vm *vm, int number)
{
    Value handler = signals_state(vm)->handlers[number];
    struct sigaction action;

    if (handler)
        return handler;
    if (sigaction(number, NULL, &action) != 0)
        return NONE;
    if (action.sa_handler == SIG_DFL)
        return small_int(HANDLER_DEFAULT);
    return action.sa_handler == SIG_IGN ? small_int(HANDLER_IGNORE) : NONE;
}

void signal_set_handler(Vm *vm, int number, Value handler)
{
    SignalsState *state = signals_state(vm);
    struct sigaction action = {.sa_handler = note_arrival, .sa_flags = SA_ONSTACK};

    if (is_small_int(handler))
        action.sa_handler = handler == small_int(HANDLER_IGNORE) ? SIG_IGN : SIG_DFL;
    sigemptyset(&action.sa_mask);
    if (sigaction(number, &action, NULL) != 0)
        raise_os_error(vm, errno, EMPTY, EMPTY);
    gc_drop_root(vm, state->handlers[number]);
    state->handlers[number] = handler;
}

static Value raise_interrupt(Vm *vm, Value self, const Arg *arg)
{
    raise_value(vm, exception_new(vm, EXC_KeyboardInterrupt, NO_ARGS));
}

Value signal_interrupt_handler(Vm *vm)
{
    static const Method method = {"default_int_handler(signalnum: int, frame, /)", raise_interrupt,
                                  "Raise KeyboardInterrupt."};
    SignalsState *state = signals_state(vm);

    if (!state->interrupt_handler)
        state->interrupt_handler = native_new(vm, &method, EMPTY);
    return state->interrupt_handler;
}

int signals_set_wakeup_descriptor(int fd)
{
    int previous = process.wakeup_descriptor;

    process.wakeup_descriptor = fd;
    return previous;
}

void signals_create(Vm *vm)
{
    if (!vm->config->owns_signals)
        return;
    process.owner = vm;
    signal_set_handler(vm, SIGPIPE, small_int(HANDLER_IGNORE));
    signal_set_handler(vm, SIGXFSZ, small_int(HANDLER_IGNORE));
    if (signal_get_handler(vm, SIGINT) == small_int(HANDLER_DEFAULT))
        signal_set_handler(vm, SIGINT, signal_interrupt_handler(vm));
}

void signals_destroy(Vm *vm)
{
    if (process.owner != vm)
        return;
    for (int number = 1; number < NSIG; number++) {
        if (has_python_handler(vm, number))
            signal(number, SIG_DFL);
    }
    process.owner = NULL;
}

void signals_after_fork(Vm *vm)
{
    for (int number = 1; process.owner == vm && number < NSIG; number++)
        process.arrived[number] = false;
}
