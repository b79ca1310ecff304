/* The life of a VM: how it is configured, made and ended. */
#pragma once

#include "heap/error.h"
#include "os/os.h"

#define KRAIT_VERSION "0.1.0"
#define KRAIT_CACHE_TAG "krait-01"

enum { KRAIT_MAJOR = 0, KRAIT_MINOR = 1, KRAIT_MICRO = 0 };

typedef struct Words {
    const char *const *items;
    size_t count;
} Words;

/* A config with only its host set makes an ordinary VM. It, and all that it points to, must outlive the VM. */
typedef struct Config {
    const Host *host;
    const struct Dialect *dialect; /* NULL for Python 3 */
    bool bare;       /* enough to compile and marshal: no sys, no builtins, no streams, and warnings are dropped */
    OsStack stack;   /* the calling thread's C stack; if zero, the system is asked */
    bool owns_stack; /* that is a mapping of its own, of which the VM may give back a part */
    size_t largest_memory_limit; /* if known, the heap takes address space for only that much */
    const char *executable;      /* sys.executable; if NULL, the system is asked */

    Words arguments, original_arguments;  /* sys.argv and sys.orig_argv */
    Words warning_options, extra_options; /* -W and -X */
    const char *search_path;              /* PYTHONPATH */
    const char *cache_prefix;             /* PYTHONPYCACHEPREFIX */
    const char *io_encoding;              /* PYTHONIOENCODING: "encoding", "encoding:errors" or ":errors" */

    bool has_hash_seed;
    uint64_t hash_seed;
    bool has_max_str_digits;
    int max_str_digits;

    int optimize, verbose, bytes_warning, debug, inspect, interactive, quiet;
    bool unbuffered, dont_write_bytecode, ignore_environment, isolated, no_site, no_user_site, safe_path;
    bool dev_mode, warn_default_encoding, utf8_mode, handles_faults, times_imports;
    int cpu_count;     /* what os.cpu_count says; 0 for the truth */
    bool owns_signals; /* the VM may install process-wide handlers */
} Config;

/* The calling thread becomes the VM's main thread, and holds its lock. On failure, says why on standard error and
 * gives NULL. Everything that may raise must then run under protect(). */
Vm *vm_create(const Config *config);

/* Waits for threads, runs exit handlers and finalizers, and flushes. False if standard output could not be written. */
bool vm_shut_down(Vm *vm);
bool vm_finalize(Vm *vm); /* only the finalizers and the flush */

/* Frees the VM, and runs no Python code. A process that is about to exit need not call it. False if the VM
 * must stay, and its config with it, because it still has daemon threads. */
bool vm_destroy(Vm *vm);

/* Whether vm_shut_down has gone past the exit handlers. */
bool vm_is_finalizing(Vm *vm);
