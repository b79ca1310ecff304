/* Krait: Python 3.13 inside your program, under limits that hold. docs/api.md is the reference.
 *
 * Values   A kr_value lives until the scope in which you got it ends, unless you kr_keep it. Each call of a host
 *          function is a scope, and so is the life of the VM; kr_begin_scope makes a shorter one.
 * Errors   A function that fails gives NULL or a status other than KR_OK, and kr_last_error says why. One that is given
 *          a NULL value fails too, and leaves that error as it is, so a chain of calls needs one check at its end.
 * Threads  VMs share nothing. Any thread may use one, but only one at a time; kr_interrupt is the exception.
 * Text     is UTF-8, and ends with a NUL unless a size goes with it. */
#ifndef KRAIT_H
#define KRAIT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#if defined(__GNUC__)
#pragma GCC visibility push(default)
#endif

#define KR_VERSION "0.1.0"

/* The version of the library, which may be later than that of the header. */
const char *kr_version(void);

typedef struct kr_vm kr_vm;
typedef struct kr_object *kr_value; /* == is Python's `is` */

typedef enum kr_status {
    KR_OK = 0,
    KR_ERROR = 1,        /* an exception that nothing caught */
    KR_MEMORY_LIMIT = 2, /* the same, and it is the MemoryError of the VM's cap */
    KR_TIME_LIMIT = 3,
    KR_FUEL_LIMIT = 4,
    KR_INTERRUPTED = 5,
    KR_DONE = 6,        /* an iterator has no more items */
    KR_PAUSED = 7,      /* a run waits for the answer to a host call */
    KR_SLICE_ENDED = 8, /* a run waits for more fuel */
} kr_status;

/* ---- VMs ---- */

enum {
    KR_ALLOW_ALL = 1 << 0, /* no sandbox: the script may do all that the process may */
    KR_ALLOW_NET = 1 << 1, /* sockets */
    KR_ALLOW_ENV = 1 << 2, /* the process's variables, and the machine's name and accounts */
    KR_ALLOW_THREADS = 1 << 3,
};

/* Start from KR_OPTIONS. Zero is every field's default, and later versions add fields at the end. */
typedef struct kr_options {
    size_t size; /* of this struct */

    size_t max_memory; /* in bytes */
    double timeout;    /* in seconds, for each call into the VM and each run */
    uint64_t fuel;     /* likewise */
    size_t max_depth;  /* of Python calls */

    uint64_t allow;                 /* KR_ALLOW_ flags */
    const char *const *allow_read;  /* folders, ending with NULL */
    const char *const *allow_write; /* likewise */

    /* Takes the script's standard output (1) and error (2) in place of the process's. It must not use the VM. */
    void (*write)(void *data, int stream, const char *bytes, size_t size);
    void *data; /* for write and kr_data */
} kr_options;

#define KR_OPTIONS                                                \
    {                                                             \
        sizeof(kr_options), 0, 0, 0, 0, 0, NULL, NULL, NULL, NULL \
    }

/* NULL options give a sandbox with no grants and no limits. On failure, gives NULL and sets errno. */
kr_vm *kr_new(const kr_options *options);

/* Cancels a paused run, runs exit handlers and finalizers under the limits, and calls every destructor. */
void kr_free(kr_vm *vm);

void *kr_data(const kr_vm *vm);

/* Replaces the options' timeout and fuel, from the next call or run on. */
void kr_set_limits(kr_vm *vm, double timeout, uint64_t fuel);

/* Since the VM was made. Fuel is counted under a fuel limit, and in a run with a slice. */
uint64_t kr_fuel_used(const kr_vm *vm);

/* Stops the call or run that is under way, if there is one. Any thread may call this. */
void kr_interrupt(kr_vm *vm);

/* ---- Errors ---- */

typedef struct kr_frame {
    const char *file;
    const char *function;
    int line;
} kr_frame;

typedef struct kr_error {
    kr_status status;
    const char *type;       /* "ValueError" */
    const char *message;    /* str() of the exception */
    const char *traceback;  /* all of it as text */
    const kr_frame *frames; /* outermost first */
    size_t frame_count;
    kr_value exception;
} kr_error;

/* The latest failure, valid until the next one; NULL if there has been none. */
const kr_error *kr_last_error(kr_vm *vm);

/* These make an exception the latest failure, and give NULL for a host function to return. `type` names a built-in one,
 * and the format is printf's. */
kr_value kr_raise(kr_vm *vm, const char *type, const char *format, ...)
#if defined(__GNUC__)
    __attribute__((format(printf, 3, 4)))
#endif
    ;
kr_value kr_raise_value(kr_vm *vm, kr_value exception);

/* ---- How long values live ---- */

/* Ending a scope also ends those begun inside it. */
size_t kr_begin_scope(kr_vm *vm);
void kr_end_scope(kr_vm *vm, size_t scope);

/* Gives the value, which now lives until it has been dropped as often as kept. */
kr_value kr_keep(kr_vm *vm, kr_value value);
void kr_drop(kr_vm *vm, kr_value value);

/* ---- From C to Python ---- */

kr_value kr_none(kr_vm *vm);
kr_value kr_bool(kr_vm *vm, bool truth);
kr_value kr_int(kr_vm *vm, int64_t number);
kr_value kr_float(kr_vm *vm, double number);
kr_value kr_str(kr_vm *vm, const char *text);
kr_value kr_str_sized(kr_vm *vm, const char *text, size_t size);
kr_value kr_bytes(kr_vm *vm, const void *bytes, size_t size);
kr_value kr_list(kr_vm *vm, size_t count, const kr_value *items);
kr_value kr_tuple(kr_vm *vm, size_t count, const kr_value *items);
kr_value kr_dict(kr_vm *vm);

/* ---- From Python to C ---- */

typedef enum kr_kind {
    KR_OTHER = 0,
    KR_NONE = 1,
    KR_BOOL = 2,
    KR_INT = 3,
    KR_FLOAT = 4,
    KR_STR = 5,
    KR_BYTES = 6,
    KR_LIST = 7,
    KR_TUPLE = 8,
    KR_DICT = 9,
} kr_kind;

/* An instance of a subclass has the kind of its base. */
kr_kind kr_kind_of(kr_vm *vm, kr_value value);

kr_status kr_to_bool(kr_vm *vm, kr_value value, bool *truth);
kr_status kr_to_int(kr_vm *vm, kr_value value, int64_t *number);
kr_status kr_to_float(kr_vm *vm, kr_value value, double *number);

/* These live as a value does, and end with a NUL. If size is NULL, a NUL inside them is an error. */
const char *kr_to_str(kr_vm *vm, kr_value value, size_t *size);
const void *kr_to_bytes(kr_vm *vm, kr_value value, size_t *size);
const char *kr_repr(kr_vm *vm, kr_value value);

/* ---- Using values ---- */

kr_value kr_get(kr_vm *vm, kr_value object, const char *name);
kr_status kr_set(kr_vm *vm, kr_value object, const char *name, kr_value value);
kr_value kr_get_item(kr_vm *vm, kr_value container, kr_value key);
kr_status kr_set_item(kr_vm *vm, kr_value container, kr_value key, kr_value value);
kr_status kr_len(kr_vm *vm, kr_value container, size_t *len);

kr_value kr_call(kr_vm *vm, kr_value function, size_t count, const kr_value *args);
kr_value kr_call_method(kr_vm *vm, kr_value object, const char *name, size_t count, const kr_value *args);
kr_value kr_apply(kr_vm *vm, kr_value function, kr_value args, kr_value keywords); /* function(*args, **keywords) */

/* kr_next and kr_send give KR_OK with an item, or KR_DONE with what a generator or coroutine returned. */
kr_value kr_iter(kr_vm *vm, kr_value iterable);
kr_status kr_next(kr_vm *vm, kr_value iterator, kr_value *item);
kr_status kr_send(kr_vm *vm, kr_value generator, kr_value value, kr_value *item);

/* ---- Running code ---- */

/* Statements, and an expression, in the module __main__. */
kr_status kr_exec(kr_vm *vm, const char *source);
kr_value kr_eval(kr_vm *vm, const char *source);

typedef enum kr_form { KR_STATEMENTS = 0, KR_EXPRESSION = 1, KR_PYC = 2 } kr_form;

/* A code object, from the bytes of a source file or a .pyc. `file` is its name in errors. */
kr_value kr_compile(kr_vm *vm, const void *bytes, size_t size, const char *file, kr_form form);

/* `globals` is a module or a dict. Gives the value of an expression, else None. */
kr_value kr_run(kr_vm *vm, kr_value code, kr_value globals);

kr_value kr_import(kr_vm *vm, const char *name);

/* ---- What the host provides ---- */

/* The module of this name that is already loaded, or else a new, empty one that scripts can import. */
kr_value kr_module(kr_vm *vm, const char *name);

/* Imports now ask finder(name) first, which gives a code object, or None to pass. */
kr_status kr_add_finder(kr_vm *vm, kr_value finder);

/* Gets one argument for each parameter, and gives a result, or NULL to raise the latest failure. */
typedef kr_value kr_function(kr_vm *vm, const kr_value *args, void *data);

/* Makes a function from what would follow `def`, such as "scale(x: float, by=2)", and sets it on `owner`: a module, a
 * class, or None for nowhere. If `function` is NULL, a call pauses the run with (name, {parameter: argument}). */
kr_value kr_define(kr_vm *vm, kr_value owner, const char *signature, kr_function *function, void *data);

/* A type whose instances hold a pointer. It is known by its address, so it must outlive the VM. */
typedef struct kr_type {
    const char *name;               /* "module.Name" */
    void (*destroy)(void *pointer); /* or NULL; it must not use the VM */
} kr_type;

kr_value kr_class(kr_vm *vm, const kr_type *type);

/* The VM owns the pointer from here on, even if this fails. */
kr_value kr_wrap(kr_vm *vm, const kr_type *type, void *pointer);
void *kr_unwrap(kr_vm *vm, const kr_type *type, kr_value value);

/* ---- Runs that pause ----
 *
 * A VM has one at a time. kr_start and kr_resume run it for `slice` fuel, or without that bound given 0, and give:
 *     KR_OK            it ended, and *result is its value
 *     KR_PAUSED        *result is what a host function gave kr_pause
 *     KR_SLICE_ENDED   *result is None
 * or the status of its failure. `result` may be NULL. The VM can be used while its run is paused. */

/* `function` is a callable, or a code object to run in __main__. */
kr_status kr_start(kr_vm *vm, kr_value function, size_t count, const kr_value *args, uint64_t slice, kr_value *result);

/* kr_pause gives `answer`; after KR_SLICE_ENDED, pass None. NULL raises the latest failure where the run is paused. */
kr_status kr_resume(kr_vm *vm, kr_value answer, uint64_t slice, kr_value *result);

/* Ends a paused run, if there is one, with a stop that it cannot catch. */
void kr_cancel(kr_vm *vm);

/* For a host function: makes kr_start or kr_resume give `request`, and gives the answer. */
kr_value kr_pause(kr_vm *vm, kr_value request);

#if defined(__GNUC__)
#pragma GCC visibility pop
#endif

#ifdef __cplusplus
}
#endif

#endif
