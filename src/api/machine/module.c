/* The krait module: VirtualMachine, which runs code in a fresh VM under limits. docs/security.md is its manual. */
#include <errno.h>
#include <unistd.h>

#include "api/machine/job.h"
#include "heap/inspect.h"
#include "heap/quota.h"
#include "modules/error_class.h"
#include "modules/system.h"
#include "object/buffer.h"
#include "object/bytes.h"
#include "object/codec.h"
#include "object/dialect.h"
#include "py2/python2.h"
#include "runtime/import.h"
#include "runtime/instance.h"
#include "runtime/sys.h"
#include "runtime/threads.h"

typedef struct Machine {
    Object object;
    REF(Tuple) readable;
    REF(Tuple) writable;
    kr_options options; /* without the folders */
} Machine;

static const ErrorClassSpec run_error = {"krait.RunError", EXC_Exception};

typedef struct MachineState {
    Type *limit_error;
} MachineState;

VM_STATE(MachineState, machine_state)

/* ---- Options ---- */

static double limit_of(Vm *vm, Value limit, const char *name, double least)
{
    double amount = limit == NONE ? 0 : to_double(vm, limit);

    if (limit != NONE && !(amount >= least))
        raise_error(vm, EXC_ValueError, "%s must be None or at least %R", name,
                    least < 1 ? float_new(vm, least) : small_int((int64_t)least));
    return MIN(amount, 0x1p62);
}

static bool is_path(Vm *vm, Value value)
{
    return lookup_special(vm, value, NAME("__fspath__"));
}

/* One path stands for a list of one. Each must be there now, so that the error can name it. */
static Tuple *granted_paths(Vm *vm, Value paths)
{
    bool is_one = is_str(paths) || is_bytes(paths) || is_path(vm, paths);
    const Tuple *given = tuple_from_iterable(vm, is_one ? TUPLE(vm, paths) : paths);
    Tuple *checked = tuple_new(vm, given->len);

    for (size_t i = 0; i < given->len; i++) {
        Value path = path_from_value(vm, given->items[i]);

        if (vm->host->stat(vm->host, path_bytes(vm, path), &(struct stat){0}) != 0)
            raise_os_error(vm, errno, path, EMPTY);
        tuple_set(vm, checked, i, path);
    }
    return checked;
}

static Value machine_init(Vm *vm, Value self, const Arg *arg)
{
    Machine *machine = (Machine *)self;
    kr_options options = KR_OPTIONS;

    options.timeout = limit_of(vm, arg[0].value, "timeout", 1e-9);
    options.max_memory = (size_t)limit_of(vm, arg[1].value, "max_memory", 1 << 20);
    options.fuel = (uint64_t)limit_of(vm, arg[2].value, "fuel", 1);
    options.max_depth = (size_t)limit_of(vm, arg[3].value, "max_depth", 1);
    options.allow = (arg[6].flag ? KR_ALLOW_NET : 0) | (arg[7].flag ? KR_ALLOW_ENV : 0) |
                    (arg[8].flag ? KR_ALLOW_THREADS : 0) | (arg[9].flag ? KR_ALLOW_ALL : 0);
    gc_set(vm, machine, readable, granted_paths(vm, arg[4].value));
    gc_set(vm, machine, writable, granted_paths(vm, arg[5].value));
    machine->options = options;
    return NONE;
}

static const char *const *path_list(Vm *vm, const Tuple *paths)
{
    const char **list = heap_scratch(vm, (paths->len + 1) * sizeof *list);

    for (size_t i = 0; i < paths->len; i++)
        list[i] = path_bytes(vm, paths->items[i]);
    return list;
}

/* Zero is no bound. */
static uint64_t tighter(uint64_t first, uint64_t second)
{
    return first && second ? MIN(first, second) : first + second;
}

/* A VM can't get around its own limits by making another. Its clock runs on while it waits. */
static kr_options options_for(Vm *vm, const Machine *machine)
{
    kr_options options = machine->options;

    options.max_memory = tighter(options.max_memory, runtime_of(vm)->limits.memory);
    options.fuel = tighter(options.fuel, (uint64_t)limits_fuel_left(vm));
    options.allow_read = path_list(vm, machine->readable);
    options.allow_write = path_list(vm, machine->writable);
    return options;
}

/* ---- The program ---- */

static Span span_of(Bytes *bytes)
{
    return (Span){bytes->data, bytes->size};
}

static Span program_bytes(Vm *vm, Value program, Job *job)
{
    Span contents;

    if (is_code(program))
        return span_of(pyc_dump(vm, as_code(program), 0, 0));
    if (is_str(program))
        return span_of(str_encode(vm, as_str(program), "utf-8", NULL));
    if (is_path(vm, program)) {
        Str *path = as_str(os_text(vm, path_bytes(vm, path_from_value(vm, program))));

        job->file = str_text(vm, path);
        if (!read_file(vm, path, &contents))
            raise_os_error(vm, errno, to_value(path), EMPTY);
        return contents;
    }
    if (!has_buffer(vm, program))
        raise_error(vm, EXC_TypeError, "run_code() takes a code object, a str, bytes or a path, not %T", program);
    contents = buffer_span(vm, program);
    return span_of(bytes_new(vm, contents.data, contents.size));
}

/* Source is in the caller's language, and bytecode in its own. */
static void set_program(Vm *vm, Job *job, Value program)
{
    const BytecodeVersion *python2 = version_numbered(207);

    job->file = "<string>";
    job->program = program_bytes(vm, program, job);

    const BytecodeVersion *version = is_str(program) ? NULL : pyc_version(job->program.data, job->program.size);
    job->form = is_str(program) ? JOB_TEXT : version ? JOB_PYC : JOB_FILE;
    job->dialect = !version ? vm->dialect : version == python2 ? &python2_dialect : NULL;
    job->format = vm->dialect || job->dialect ? python2 : native_version;
}

static void set_variables(Vm *vm, Job *job, Value variables)
{
    if (variables == NONE)
        return;
    if (!is_exact_dict(variables))
        raise_error(vm, EXC_TypeError, "variables must be a dict or None, not %T", variables);
    if (job->dialect != vm->dialect)
        raise_error(vm, EXC_TypeError, "variables can't pass between Python 2 and Python 3");
    job->variables = span_of(job_pack(vm, job, variables));
}

/* ---- Running ---- */

static Value text_value(Vm *vm, const char *bytes, size_t size)
{
    return vm->dialect ? vm->dialect->str_new(vm, bytes, size)
                       : to_value(str_decode_utf8(vm, bytes, size, "replace", NULL));
}

static Value optional_value(Vm *vm, const char *text)
{
    return text ? text_value(vm, text, strlen(text)) : to_value(vm->roots.empty_str);
}

static void relay_output(Vm *vm, Job *job)
{
    Output *output = heap_payload(vm, sizeof *output);

    while (job_poll(job, output)) {
        Value stream = sys_stream(vm, output->stream == STDERR_FILENO ? NAME("stderr") : NAME("stdout"));

        if (!output->size)
            thread_wait(vm, job, OS_NEVER);
        else if (stream)
            call_method(vm, stream, NAME("write"), ARGS(text_value(vm, output->bytes, output->size)));
    }
}

static NORETURN void raise_failure(Vm *vm, const Job *job)
{
    const char *limit = job->status == KR_TIME_LIMIT     ? "time"
                        : job->status == KR_FUEL_LIMIT   ? "fuel"
                        : job->status == KR_MEMORY_LIMIT ? "memory"
                                                         : NULL;
    Value type = limit ? NONE : optional_value(vm, job->type);
    Value message = limit ? to_value(str_format(vm, "%s limit exceeded", limit)) : optional_value(vm, job->message);
    Value summary =
        limit ? message : binary_op(vm, BINARY_ADD, binary_op(vm, BINARY_ADD, type, to_value(NAME(": "))), message);
    Value error = CALL(vm, to_value(limit ? machine_state(vm)->limit_error : error_class(vm, &run_error)), summary);

    set_attr(vm, error, NAME("type"), type);
    set_attr(vm, error, NAME("message"), message);
    set_attr(vm, error, NAME("traceback"), optional_value(vm, job->traceback));
    if (limit)
        set_attr(vm, error, NAME("limit"), to_value(static_name(vm, limit)));
    raise_value(vm, error);
}

typedef struct Running {
    Cleanup cleanup;
    Job job;
} Running;

static void finish(Vm *vm, Cleanup *cleanup)
{
    job_finish(&((Running *)cleanup)->job);
}

static Value machine_run_code(Vm *vm, Value self, const Arg *arg)
{
    if (!((Machine *)self)->writable)
        raise_error(vm, EXC_ValueError, "VirtualMachine.__init__() was not called");

    Running *running = heap_scratch(vm, sizeof *running);
    Job *job = &running->job;
    job->options = options_for(vm, (Machine *)self);
    job->stress_ration = heap_stress_ration(vm);
    job->wakeup = &((RuntimeThread *)vm->thread)->wakeup;
    set_program(vm, job, arg[0].value);
    set_variables(vm, job, arg[1].value);
    if (!job_start(job))
        raise_error(vm, EXC_RuntimeError, "can't start new thread");
    cleanup_push(vm, &running->cleanup, finish);
    relay_output(vm, job);
    if (job->start_error)
        raise_os_error(vm, job->start_error, EMPTY, EMPTY);
    if (job->status != KR_OK)
        raise_failure(vm, job);

    const Tuple *answer = as_tuple(job_unpack(vm, job, job->answer));
    cleanup_run(vm, &running->cleanup);
    if (job->variables.size)
        dict_update(vm, as_dict(arg[1].value), answer->items[1]);
    return answer->items[0];
}

static const Method machine_methods[] = {
    {"run_code(code, variables = None)", machine_run_code,
     "Run a code object, source, the bytes of a .pyc file or a file's path in a fresh VM.\n\n"
     "Return the value of an expression, and otherwise None. variables is a dict of plain data: the code starts with "
     "a\n"
     "copy of it as its globals, and those that hold plain data at the end are copied back. What the code prints goes\n"
     "to sys.stdout and sys.stderr. An exception that it doesn't catch raises RunError, and a limit LimitError."},
    {0},
};

static const TypeSpec machine_spec = {
    .name = "krait.VirtualMachine",
    .size = sizeof(Machine),
    .flags = TYPE_SUBCLASSABLE,
    .traced = TRACED(Machine, readable, writable),
    .init = {"VirtualMachine(*, timeout = None, max_memory = None, fuel = None, max_depth = None, allow_read = (), "
             "allow_write = (), allow_net: bool = False, allow_env: bool = False, allow_threads: bool = False, "
             "allow_all: bool = False)",
             machine_init,
             "Limits and grants for running code in a sandbox. Times are in seconds, and sizes in bytes."},
    .methods = machine_methods,
};

static void machine_populate(Vm *vm, Module *module)
{
    Value base = to_value(error_class(vm, &run_error));

    machine_state(vm)->limit_error = type_new_class(vm, "krait.LimitError", as_tuple(TUPLE(vm, base)), NULL);
    module_add(vm, module, "RunError", base);
    module_add(vm, module, "LimitError", to_value(machine_state(vm)->limit_error));
}

const ModuleSpec machine_module = {
    .name = "krait",
    .doc = "Running Python in another VM, in a sandbox and under limits.",
    .types = (const TypeSpec *const[]){&machine_spec, NULL},
    .populate = machine_populate,
};
