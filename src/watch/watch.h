/* --trace and --explore: a record of a run, instruction by instruction.
 *
 * The recorder is the interpreter's observer (interp/tracing.h). It turns what it sees into events, and a format writes
 * each one at once, so the record is whole however the process ends. None of it runs Python code or keeps the
 * program's objects alive. */
#pragma once

#include "runtime/runtime.h"

typedef enum WatchFormat { WATCH_NOTHING, WATCH_TEXT, WATCH_JSON, WATCH_PAGE } WatchFormat;

enum { DEFAULT_PAGE_STEPS = 20000 };

typedef struct WatchOptions {
    WatchFormat format;
    const char *path; /* or NULL for standard error */
    Words functions;  /* the only ones to show, if there are any */
    bool shows_library;
    uint64_t step_limit; /* or 0 */
    const char *program; /* the file that is run, or NULL */
    const char *command; /* the text after -c, or NULL */
} WatchOptions;

/* Where the record goes. It is also the host of the VM, so as to see its output. */
typedef struct Sink {
    Host host;
    const Host *inner;
    int fd;
    pid_t process; /* a forked child writes nothing */
    bool is_closed;
    bool is_mid_line; /* of the program's output to the same file */
    size_t output_size;
} Sink;

/* Opens the record before there is a VM, and fits the configuration to it. False, with errno, if that fails. */
bool watch_prepare(Sink *sink, const WatchOptions *options, Config *config);

/* The options and the sink must last as long as the VM. False if there is no memory. */
bool watch_start(Vm *vm, const WatchOptions *options, Sink *sink);
void watch_finish(Sink *sink, const WatchOptions *options, int status);
