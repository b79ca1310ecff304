/* The side of a job that runs on its own thread. */
#include "api/machine/job.h"

#include <errno.h>
#include <stdlib.h>

#include "compiler/compiler.h"
#include "heap/inspect.h"
#include "modules/io/io.h"
#include "object/bytes.h"
#include "object/module.h"

enum { STACK_SIZE = 64 << 20 }; /* address space */

/* For describing a failure, if the run has left less. */
static const Budget last_words = {.time = NANOSECONDS_PER_SECOND / 20, .fuel = 100000};

/* ---- Output ---- */

static size_t whole_characters(const char *bytes, size_t size, size_t room)
{
    size_t count = MIN(size, room);

    for (int back = 0; count < size && back < 3 && (bytes[count] & 0xc0) == 0x80; back++)
        count--;
    return count;
}

static void take_output(void *data, int stream, const char *bytes, size_t size)
{
    Job *job = data;
    Output *output = &job->output;

    os_mutex_lock(&job->mutex);
    while (size && !job->is_abandoned) {
        size_t count = whole_characters(bytes, size, sizeof output->bytes);

        if (output->size && (output->stream != stream || output->size + count > sizeof output->bytes)) {
            os_condition_wait(&job->drained, &job->mutex);
            continue;
        }
        if (!output->size)
            os_semaphore_post(job->wakeup);
        memcpy(output->bytes + output->size, bytes, count);
        output->stream = stream;
        output->size += count;
        bytes += count;
        size -= count;
    }
    os_mutex_unlock(&job->mutex);
}

bool job_poll(Job *job, Output *output)
{
    os_mutex_lock(&job->mutex);
    output->stream = job->output.stream;
    output->size = job->output.size;
    memcpy(output->bytes, job->output.bytes, output->size);
    job->output.size = 0;
    os_condition_broadcast(&job->drained);

    bool goes_on = output->size || !job->is_done;
    os_mutex_unlock(&job->mutex);
    return goes_on;
}

/* ---- In the new VM ---- */

typedef struct Source {
    const Job *job;
    CompileOptions options;
    Code *code;
} Source;

static void compile_job(Vm *vm, void *data)
{
    Source *source = data;

    source->code = compile_source(vm, source->job->program.data, source->job->program.size, &source->options);
}

/* Text that is a single expression is compiled to give its value. */
static Code *load_program(Vm *vm, const Job *job)
{
    Str *file = str_from_utf8(vm, job->file, strlen(job->file));
    Source source = {job, {file, COMPILE_EVAL, .is_text = job->form == JOB_TEXT}};

    if (job->form == JOB_PYC)
        return api_compile(vm, job->program, file, KR_PYC);
    if (protect(vm, compile_job, &source)) {
        source.options.mode = COMPILE_EXEC;
        compile_job(vm, &source);
    }
    return source.code;
}

static void try_packing(Vm *vm, void *value)
{
    job_pack(vm, kr_data(api_of(vm)), value);
}

static bool is_plain(Vm *vm, Value value)
{
    Value error = protect(vm, try_packing, value);

    if (error && !exception_is(vm, error, EXC_ValueError))
        rethrow(vm, error);
    return !error;
}

static Value plain_variables(Vm *vm, Dict *globals)
{
    Dict *plain = dict_new(vm);
    Value name, value;

    for (size_t position = 0; dict_next(globals, &position, &name, &value);) {
        if (is_exact_str(name) && !memmem(as_str(name)->data, MIN(as_str(name)->size, 2), "__", 2) &&
            is_plain(vm, value))
            dict_set(vm, plain, name, value);
    }
    return to_value(plain);
}

typedef struct Run {
    Value code, main, value;
} Run;

static void run_main(Vm *vm, void *data)
{
    Run *run = data;

    run->value = api_run_code(vm, run->code, run->main);
}

static bool is_clean_exit(Vm *vm, Value error)
{
    Value code = exception_is(vm, error, EXC_SystemExit) ? get_attr(vm, error, NAME("code")) : EMPTY;

    return code == NONE || code == small_int(0);
}

static Value run_job(Vm *vm, const Request *request)
{
    Job *job = request->data;
    Run run = {to_value(load_program(vm, job)), import_module(vm, "__main__"), NONE};
    Dict *globals = as_module(run.main)->dict;

    if (job->variables.size)
        dict_update(vm, globals, job_unpack(vm, job, job->variables));

    Value error = protect(vm, run_main, &run);
    if (error && !is_clean_exit(vm, error))
        rethrow(vm, error);
    if (!is_plain(vm, run.value))
        raise_error(vm, EXC_TypeError, "only plain data can leave a VM, and this %T is not", run.value);

    Value variables = job->variables.size ? plain_variables(vm, globals) : NONE;
    const Bytes *answer = job_pack(vm, job, TUPLE(vm, run.value, variables));
    job->answer = (Span){malloc(answer->size), answer->size};
    if (!job->answer.data)
        raise_no_memory(vm);
    memcpy(job->answer.data, answer->data, answer->size);
    vm_shut_down(vm);
    return NONE;
}

/* ---- Its thread ---- */

static int64_t at_least(int64_t left, int64_t least)
{
    return left ? MAX(left, least) : 0;
}

static void note_failure(Job *job, kr_vm *vm)
{
    vm->limits = (Budget){at_least(vm->budget.time, last_words.time), at_least(vm->budget.fuel, last_words.fuel)};

    const kr_error *error = kr_last_error(vm);
    job->type = strdup(error->type);
    job->message = strdup(error->message);
    job->traceback = strdup(error->traceback);
}

/* False if the caller has given up. */
static bool publish(Job *job, kr_vm *vm, bool is_done)
{
    os_mutex_lock(&job->mutex);
    job->vm = vm;
    job->is_done = is_done;

    bool is_wanted = !job->is_abandoned;
    os_mutex_unlock(&job->mutex);
    return is_wanted;
}

static Value flush_files(Vm *vm, const Request *request)
{
    io_flush_all(vm);
    return NONE;
}

/* An interrupt lasts for one call into the VM, so each step asks whether the job is still wanted. */
static void run_to_end(Job *job, kr_vm *vm)
{
    job->status = publish(job, vm, false) ? API_STATUS(vm, run_job, .data = job) : KR_INTERRUPTED;
    if (job->status != KR_OK && publish(job, vm, false))
        note_failure(job, vm);
    if (job->status == KR_ERROR && publish(job, vm, false))
        api_attempt(vm, &(Request){api_shut_down});
    publish(job, NULL, false);

    /* After a stop no exit handler or finalizer runs, but what the program wrote is kept. */
    vm->limits = last_words;
    api_attempt(vm, &(Request){flush_files});
    api_release(vm);
}

static void *job_main(void *data)
{
    Job *job = data;

    os_thread_block_signals();

    kr_vm *vm = api_create(&job->options, job->dialect);
    if (vm) {
        heap_ration_stress(vm->vm, job->stress_ration);
        run_to_end(job, vm);
    } else {
        job->start_error = errno;
    }
    publish(job, NULL, true);
    os_semaphore_post(job->wakeup);
    return NULL;
}

bool job_start(Job *job)
{
    job->options.write = take_output;
    job->options.data = job;
    os_mutex_init(&job->mutex);
    os_condition_init(&job->drained);
    return os_thread_start(&job->thread, job_main, job, STACK_SIZE);
}

void job_finish(Job *job)
{
    enum { RETRY = NANOSECONDS_PER_SECOND / 1000 };

    /* An interrupt is lost if it comes just before a call starts. */
    os_mutex_lock(&job->mutex);
    job->is_abandoned = true;
    while (!job->is_done) {
        if (job->vm)
            kr_interrupt(job->vm);
        os_condition_broadcast(&job->drained);
        os_condition_wait_until(&job->drained, &job->mutex, os_monotonic_time() + RETRY);
    }
    os_mutex_unlock(&job->mutex);
    os_thread_join(job->thread);
    os_condition_destroy(&job->drained);
    os_mutex_destroy(&job->mutex);
    free(job->answer.data);
    free(job->type);
    free(job->message);
    free(job->traceback);
}
