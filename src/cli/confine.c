#include "cli/confine.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/deadline.h"
#include "heap/interrupt.h"
#include "heap/quota.h"
#include "modules/io/io.h"
#include "object/object.h"
#include "runtime/instance.h"
#include "runtime/report.h"
#include "runtime/sandbox.h"
#include "runtime/sys.h"

enum {
    SMALLEST_MEMORY = 1 << 20,
    SHOWN_FRAMES = 20,
    REPORT_MEMORY = 4 << 20,
    REPORT_FUEL = 100000,
};

/* ---- Options ---- */

/* 0 unless the text is a positive number with one of the suffixes, each of which is 1024 times the one before. */
static double read_amount(const char *text, const char *suffixes, double largest)
{
    char *end;
    double amount = strtod(text, &end);

    if (*end) {
        const char *suffix = strchr(suffixes, *end & ~0x20);
        if (!suffix || !*suffix || end[1])
            return 0;
        amount *= (double)(1ULL << 10 * (suffix - suffixes + 1));
    }
    return amount > 0 && amount <= largest ? amount : 0;
}

const char *limit_read(Limits *limits, int option, const char *text)
{
    switch (option) {
    case OPTION_TIMEOUT:
        limits->time = (int64_t)(read_amount(text, "", 1e9) * NANOSECONDS_PER_SECOND);
        return limits->time ? NULL : "a positive number of seconds";
    case OPTION_MAX_MEMORY:
        limits->memory = (size_t)read_amount(text, "KMGT", 0x1p62);
        return limits->memory >= SMALLEST_MEMORY ? NULL : "a size of at least 1M, such as 64M or 2G";
    case OPTION_FUEL:
        limits->fuel = (int64_t)read_amount(text, "", 0x1p62);
        return limits->fuel ? NULL : "a positive number";
    default:
        limits->depth = (int)read_amount(text, "", INT_MAX);
        return limits->depth ? NULL : "a positive number";
    }
}

static void allow_each(Sandbox *sandbox, Words paths, bool is_writable)
{
    for (size_t i = 0; i < paths.count; i++) {
        if (sandbox_allow(sandbox, paths.items[i], is_writable))
            continue;
        fprintf(stderr, "krait: --allow-%s '%s': %s\n", is_writable ? "write" : "read", paths.items[i],
                strerror(errno));
        exit(EXIT_USAGE);
    }
}

void sandbox_apply(Options *options)
{
    if (!options->is_sandboxed || options->grants & GRANT_ALL)
        return;

    Sandbox *sandbox = sandbox_new(options->config.host, options->grants);
    if (!sandbox) {
        fputs("krait: not enough memory to start\n", stderr);
        exit(EXIT_FAILURE);
    }
    options->config.host = sandbox_host(sandbox);
    allow_each(sandbox, options->readable, false);
    allow_each(sandbox, options->writable, true);

    /* The program may read itself, as a traceback does. */
    if (options->program == PROGRAM_FILE && !sandbox_allow(sandbox, options->target, false)) {
        fprintf(stderr, "krait: can't open file '%s': [Errno %d] %s\n", options->target, errno, strerror(errno));
        exit(EXIT_USAGE);
    }
}

void limits_apply(Vm *vm, const Limits *limits)
{
    if (limits_set(vm, limits) && (!limits->time || deadline_enforce(vm, limits->time)))
        return;
    fprintf(stderr, "krait: can't start the timer for --timeout: %s\n", strerror(errno));
    exit(EXIT_FAILURE);
}

/* ---- The last words ---- */

/* Lets native code flush and report. No frame can be pushed, so none of the program runs again, on any thread. */
static void allow_last_words(Vm *vm)
{
    limits_set_time(vm, 0);
    limits_clear_stop(vm);
    __atomic_store_n(&vm->poll, 0, __ATOMIC_RELAXED);
    limits_set_fuel(vm, REPORT_FUEL);
    heap_set_limit(vm, heap_memory_used(vm) / 8 * 9 + REPORT_MEMORY);
    runtime_of(vm)->is_finalizing = true;
    vm->run.depth_left = 0;
}

static void flush_output(Vm *vm, void *unused)
{
    sys_flush(vm, NAME("stdout"));
    sys_flush(vm, NAME("stderr"));
    sys_flush(vm, NAME("__stdout__"));
    sys_flush(vm, NAME("__stderr__"));
    io_flush_all(vm);
}

static void show_place(Vm *vm, void *error)
{
    Traceback *first = as_exception(error)->traceback;
    size_t count = 0;

    for (const Traceback *entry = first; entry; entry = entry->next) {
        if (++count > SHOWN_FRAMES)
            first = first->next;
    }

    const Str *text = traceback_report(vm, first);
    vm->host->write(vm->host, STDERR_FILENO, text->data, text->size);
}

static void catch_stop(Vm *vm, void *unused)
{
    raise_stop(vm);
}

void exit_if_stopped(Vm *vm, Value error)
{
    Stop stop = limits_outcome(vm, error);

    if (!stop)
        return;
    if (stop != STOP_MEMORY)
        error = protect(vm, catch_stop, NULL);
    allow_last_words(vm);
    protect(vm, flush_output, NULL);
    protect(vm, show_place, error);
    fprintf(stderr, "krait: %s\n", stop_message(stop));
    _exit(EXIT_LIMIT);
}
