/* faulthandler: writes the Python call stack on request, or as the process dies of a fatal signal.
 *
 * The writer allocates nothing and takes no lock, because the VM may be in any state. */
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "interp/frame.h"
#include "object/module.h"
#include "runtime/runtime.h"
#include "runtime/sys.h"

enum { MOST_FRAMES = 100, LONGEST_NAME = 500 };

static const int fatal_signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT};

typedef struct Dump {
    Vm *vm;
    int fd;
    bool all_threads;
} Dump;

/* Process-wide, as signals are; only the VM that owns those may set it. */
static struct {
    Dump dump;
    struct sigaction previous[COUNT_OF(fatal_signals)];
} fatal;

typedef struct FaultState {
    Value file; /* keeps the descriptor open */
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

static void put_frames(int fd, const Frame *frame)
{
    if (!frame)
        put(fd, "  <no Python frame>\n");
    for (int count = 0; frame && count < MOST_FRAMES; frame = frame->caller, count++) {
        const Str *file = frame_code(frame)->filename, *name = frame_code(frame)->name;

        put(fd, "  File \"%.*s\", line %d in %.*s\n", (int)MIN(file->size, LONGEST_NAME), file->data, frame_line(frame),
            (int)MIN(name->size, LONGEST_NAME), name->data);
    }
    if (frame)
        put(fd, "  ...\n");
}

static void put_stacks(const Dump *dump)
{
    const Vm *vm = dump->vm;

    if (!dump->all_threads) {
        put(dump->fd, "Stack (most recent call first):\n");
        put_frames(dump->fd, vm->run.frame);
        return;
    }
    for (const Thread *thread = vm->threads; thread; thread = thread->next) {
        put(dump->fd, "%s%s 0x%016llx (most recent call first):\n", thread == vm->threads ? "" : "\n",
            thread == vm->thread ? "Current thread" : "Thread", (unsigned long long)thread->identifier);
        put_frames(dump->fd, thread == vm->thread ? vm->run.frame : thread->parked.frame);
    }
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
        put(dump.fd, "Fatal Python error: %s\n\n", strsignal(number));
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
        raise_error(vm, EXC_ValueError, "file is not a valid file descriptor");
    if (!is_int(file))
        call_method(vm, file, NAME("flush"), NO_ARGS);
    return (Dump){vm, fd, all_threads};
}

static Value fault_dump_traceback(Vm *vm, Value self, const Arg *arg)
{
    Dump dump = dump_to(vm, output_file(vm, arg[0].value), arg[1].flag);

    put_stacks(&dump);
    return NONE;
}

static Value fault_enable(Vm *vm, Value self, const Arg *arg)
{
    Value file = output_file(vm, arg[0].value);
    Dump dump = dump_to(vm, file, arg[1].flag);
    struct sigaction action = {.sa_handler = handle_fatal_signal, .sa_flags = SA_NODEFER | SA_ONSTACK};

    if (!vm->config->owns_signals)
        raise_error(vm, EXC_RuntimeError, "this interpreter does not own the process's signals");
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

static const Method fault_functions[] = {
    {"dump_traceback(file = None, all_threads: bool = True)", fault_dump_traceback,
     "Write the call stack to file, or to sys.stderr."},
    {"enable(file = None, all_threads: bool = True)", fault_enable,
     "Write the call stack if the process gets a fatal signal."},
    {"disable()", fault_disable, "Undo enable, and say whether it was in force."},
    {"is_enabled()", fault_is_enabled, "Whether enable is in force."},
    {0},
};

const ModuleSpec faulthandler_module = {
    .name = "faulthandler",
    .doc = "Shows the Python call stack when the process crashes.",
    .functions = fault_functions,
};
