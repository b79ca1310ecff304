/* One run of krait.VirtualMachine: a fresh VM on a thread of its own.
 *
 * The two VMs share no object. Code and data cross as marshalled bytes, and output through a buffer. Meanwhile the
 * caller only sleeps, so its signals, its other threads and its own limits all go on working. */
#pragma once

#include "api/internal.h"
#include "bytecode/marshal.h"
#include "os/semaphore.h"

typedef enum JobForm { JOB_TEXT, JOB_FILE, JOB_PYC } JobForm;

typedef struct Output {
    int stream;
    size_t size;
    char bytes[16 << 10]; /* never ends inside a character */
} Output;

typedef struct Job {
    /* From the caller, in whose heap these stay. */
    kr_options options;
    const struct Dialect *dialect;
    const BytecodeVersion *format; /* of the data that crosses */
    Span program, variables;       /* the second is a marshalled dict, or empty if none are wanted back */
    JobForm form;
    const char *file;
    size_t stress_ration;
    OsSemaphore *wakeup; /* posted when there is output, and at the end */

    /* From the job, once it is done. job_finish frees the texts. */
    int start_error; /* an errno value, if the VM could not be made */
    kr_status status;
    Span answer; /* marshalled: (value, variables) */
    char *type, *message, *traceback;

    OsThread thread;
    OsMutex mutex; /* for the rest */
    OsCondition drained;
    kr_vm *vm;
    Output output;
    bool is_done, is_abandoned;
} Job;

/* ValueError unless the value is plain data. */
static inline Bytes *job_pack(Vm *vm, const Job *job, Value value)
{
    return marshal_dump_checked(vm, job->format, value, MARSHAL_VERSION, false);
}

static inline Value job_unpack(Vm *vm, const Job *job, Span packed)
{
    return marshal_load_checked(vm, job->format, packed.data, packed.size, false);
}

/* False if its thread could not start. */
bool job_start(Job *job);

/* Moves what has been written so far into `output`. False once the job is done and there is no more. */
bool job_poll(Job *job, Output *output);

/* Stops the job if it is still running, and waits for it. */
void job_finish(Job *job);
