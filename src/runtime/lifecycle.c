/* Starting and ending a VM. Start-up runs no Python code unless the installation asks for the site module. */
#include <stdlib.h>
#include <unistd.h>

#include "base/hash.h"
#include "interp/anchors.h"
#include "modules/io/io.h"
#include "object/codec.h"
#include "object/dialect.h"
#include "runtime/import.h"
#include "runtime/instance.h"
#include "runtime/report.h"
#include "runtime/signals.h"
#include "runtime/site.h"
#include "runtime/sys.h"

enum { DEFAULT_MAX_STR_DIGITS = 4300 };

static void choose_hash_key(Vm *vm)
{
    uint64_t seed = vm->config->hash_seed;

    if (!vm->config->has_hash_seed && !os_random(&seed, sizeof seed))
        seed = (uint64_t)os_wall_time();

    HashKey key = hash_key_from_seed(seed);
    static_assert(sizeof key == sizeof vm->hash_key, "the VM has room for exactly one key");
    memcpy(vm->hash_key, &key, sizeof key);
}

static void open_standard_streams(Vm *vm)
{
    static const char *const names[][2] = {{"stdin", "__stdin__"}, {"stdout", "__stdout__"}, {"stderr", "__stderr__"}};
    const char *setting = vm->config->io_encoding ? vm->config->io_encoding : "";
    const char *colon = strchrnul(setting, ':');
    const char *encoding =
        colon > setting ? str_text(vm, str_from_os(vm, setting, (size_t)(colon - setting))) : "utf-8";
    const char *errors = *colon && colon[1] ? colon + 1 : colon > setting ? "strict" : "surrogateescape";

    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        Value stream = io_standard_stream(vm, fd, encoding, fd == STDERR_FILENO ? "backslashreplace" : errors,
                                          vm->config->unbuffered);

        sys_set(vm, static_name(vm, names[fd][0]), stream);
        sys_set(vm, static_name(vm, names[fd][1]), stream);
    }
}

static void start(Vm *vm, void *unused)
{
    types_create(vm);
    if (vm->dialect)
        vm->dialect->adapt_core_types(vm);
    exceptions_create(vm);
    limits_create(vm);
    vm->roots.modules = dict_new(vm);
    gc_make_lasting(vm->roots.modules);
    if (vm->config->bare) {
        vm->roots.builtins = dict_new(vm);
        return;
    }
    if (vm->dialect) {
        vm->dialect->start(vm);
        return;
    }
    import_create(vm);
    open_standard_streams(vm);
    signals_create(vm);
    if (vm->config->handles_faults && !vm->host->withheld && sys_stream(vm, NAME("stderr")))
        call_method(vm, import_module(vm, "faulthandler"), NAME("enable"), NO_ARGS);
    if (vm->config->warning_options.count)
        import_module(vm, "warnings");
    if (!vm->config->no_site)
        site_prepare(vm);
}

static void say(const Config *config, const char *message)
{
    config->host->write(config->host, STDERR_FILENO, message, strlen(message));
}

Vm *vm_create(const Config *config)
{
    Runtime *runtime = calloc(1, sizeof *runtime);
    Vm *vm = (Vm *)runtime;

    if (runtime) {
        vm->config = config;
        vm->host = config->host;
        vm->dialect = config->dialect;
        vm->max_str_digits = config->has_max_str_digits ? config->max_str_digits : DEFAULT_MAX_STR_DIGITS;
        choose_hash_key(vm);
        interpreter_fill_table(vm);
    }
    if (!runtime || !threads_create(vm) || !heap_create(vm, config->largest_memory_limit)) {
        say(config, "krait: not enough memory to start\n");
        if (runtime)
            vm_destroy(vm);
        return NULL;
    }

    Value error = protect(vm, start, NULL);
    if (!error)
        return vm;
    if (error == NONE || exception_is(vm, error, EXC_MemoryError)) {
        say(config, "krait: not enough memory to start\n");
    } else {
        say(config, "krait: the interpreter could not start\n");
        display_exception(vm, error);
    }
    vm_destroy(vm);
    return NULL;
}

typedef struct ExitStep {
    const char *module, *function;
} ExitStep;

/* A module that was never imported has nothing to do. */
static void run_exit_step(Vm *vm, void *data)
{
    const ExitStep *step = data;
    Value module = import_loaded(vm, static_name(vm, step->module));

    if (module)
        call_method(vm, module, static_name(vm, step->function), NO_ARGS);
}

static void finalize_objects(Vm *vm, void *unused)
{
    gc_finalize_all(vm);
}

static void flush_standard_streams(Vm *vm, void *succeeded)
{
    Value error = sys_flush(vm, NAME("stdout"));

    if (error && *(bool *)succeeded)
        report_unraisable(vm, error, "Exception ignored on flushing sys.stdout", EMPTY);
    if (sys_flush(vm, NAME("stderr")) || error)
        *(bool *)succeeded = false;

    /* The program may have replaced the streams while these still held text. */
    sys_flush(vm, NAME("__stdout__"));
    sys_flush(vm, NAME("__stderr__"));
}

static void run_ignoring_errors(Vm *vm, void (*work)(Vm *vm, void *data), void *data, const char *message)
{
    Value error = protect(vm, work, data);

    if (error)
        report_unraisable(vm, error, message, EMPTY);
}

bool vm_shut_down(Vm *vm)
{
    run_ignoring_errors(vm, run_exit_step, &(ExitStep){"threading", "_shutdown"},
                        "Exception ignored on threading shutdown");
    run_ignoring_errors(vm, vm->dialect ? vm->dialect->exit : run_exit_step, &(ExitStep){"atexit", "_run_exitfuncs"},
                        "Exception ignored at exit");
    return vm_finalize(vm);
}

bool vm_finalize(Vm *vm)
{
    bool flushed = true;

    runtime_of(vm)->is_finalizing = true;
    protect(vm, flush_standard_streams, &flushed);
    run_ignoring_errors(vm, finalize_objects, NULL, "Exception ignored at exit");
    protect(vm, flush_standard_streams, &flushed);
    return flushed;
}

bool vm_is_finalizing(Vm *vm)
{
    return runtime_of(vm)->is_finalizing;
}

bool vm_destroy(Vm *vm)
{
    signals_destroy(vm);
    limits_destroy(vm);

    /* A daemon thread may be inside a system call that writes to the heap, so its VM must stay. */
    if (vm->threads->next || runtime_of(vm)->first_in_line)
        return false;
    heap_destroy(vm);
    if (vm->run.stack_base)
        execution_end(vm);
    threads_destroy(vm);
    free(vm);
    return true;
}
