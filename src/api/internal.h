/* What the files of krait.h's implementation share.
 *
 * A kr_value is the Value itself, as nothing moves; a scope only keeps it alive. Every public function that may raise
 * or allocate is a Request, which api_enter runs as a protected call. */
#pragma once

#include "object/object.h"
#include "os/process.h"
#include "os/stack.h"
#include "runtime/limits.h"
#include "runtime/runtime.h"
#include "runtime/sandbox.h"

#define kr_object OpaqueValue
#include "krait.h"

typedef VECTOR(Value) Scope;

/* The part of a kr_vm that the collector sees. */
typedef struct ApiRoots {
    Scope outermost;
    Dict *kept;      /* from a value's bits to (value, count) */
    Value exception; /* of the latest failure; EMPTY if there was none to catch */
    Value message;   /* on its way between a run and the host */
} ApiRoots;

typedef struct Footing Footing;
typedef struct Request Request;
typedef Value RequestWork(Vm *vm, const Request *request);

struct Request {
    RequestWork *work; /* its result joins the caller's scope */
    Args values, list; /* the request fails without running if any of these is NULL */
    const char *text;
    size_t size;
    void *data;

    Footing *footing; /* of a call from outside: filled in as it starts */
    Value result, exception;
    kr_status status;
};

#define VALUES(...) .values = *ARGS(__VA_ARGS__)

/* What a call or a run may still spend. Zero is no bound. */
typedef struct Budget {
    int64_t time, fuel;
} Budget;

typedef enum RunState { RUN_NONE, RUN_ACTIVE, RUN_PAUSED } RunState;

struct kr_vm {
    Vm *vm;
    ApiRoots *roots;
    Scope *scope; /* whenever the host's code runs, that code's own */
    void *data;
    bool is_entered;  /* so the host's code is a host function */
    bool interrupted; /* atomic; it outlasts the calls made while a run is paused */

    Budget limits, budget;
    int64_t granted; /* the fuel that the VM was last given */
    uint64_t fuel_used;

    unsigned followed_forks; /* os_fork_count, as of the last fork_follow */
    bool owes_fork_handlers;

    OsStack host_stack;
    uint64_t host_thread; /* whose stack that is */
    OsFiber *fiber;       /* the VM's own C stack, made at first need */
    Request *request;     /* for the fiber to run; NULL resumes the paused run */
    RunState run_state;
    kr_status pause_reason;
    int64_t slice; /* what is left of it, or zero */
    Request run;

    kr_status failure;
    uint64_t failure_count, described_count;
    kr_error error; /* its texts and frames are from malloc */

    Config config;
    Host host;
    Sandbox *sandbox; /* in front of that host, or NULL */
    void (*write)(void *data, int stream, const char *bytes, size_t size);
};

static inline kr_vm *api_of(const Vm *vm)
{
    return (kr_vm *)((char *)vm->config - offsetof(kr_vm, config));
}

/* ---- vm.c ---- */

/* kr_new. The dialect is NULL for Python 3. */
kr_vm *api_create(const kr_options *options, const struct Dialect *dialect);

RequestWork api_shut_down;

/* Frees the VM, and runs none of its code. */
void api_release(kr_vm *api);

/* ---- entry.c ---- */

/* Runs the request, and makes a failure the latest one. */
kr_status api_enter(kr_vm *api, Request *request);

/* The same, but a failure stays in the request. */
void api_attempt(kr_vm *api, Request *request);

#define API_STATUS(api, ...) api_enter(api, &(Request){__VA_ARGS__})
#define API_VALUE(api, ...) api_result(api, &(Request){__VA_ARGS__})

static inline Value api_result(kr_vm *api, Request *request)
{
    return api_enter(api, request) == KR_OK ? request->result : EMPTY;
}

/* Runs the request as a call from outside, with a whole budget, on the current C stack. */
void api_run_outermost(kr_vm *api, Request *request);

/* The bounds of the caller's C stack, up to `base`. False if they are unknown, or leave too little room. */
bool api_find_host_stack(kr_vm *api, void *base, OsStack *stack);

void api_use_stack(Vm *vm, OsStack stack);

void scope_add(Vm *vm, Scope *scope, Value value);

/* ---- budget.c ---- */

void budget_prepare(kr_vm *api);

/* Between these two, the VM spends api->budget and api->slice. False if the clock could not be started. */
bool budget_start(kr_vm *api);
void budget_stop(kr_vm *api);

/* ---- recovery.c ---- */

/* What asyncio sets for the thread while a loop runs, and counts on a `finally` block to put back. */
struct Footing {
    bool is_known;
    Value running_loop, first_iteration_hook, finalizer_hook;
    int origin_depth;
};

Footing footing_take(Vm *vm);

/* Undoes what the VM itself would trip over in its next call. It runs no Python code, and doesn't raise. */
void recover_from_stop(kr_vm *api, const Footing *footing);

/* If the host has forked, and this is the child, drops the threads that are gone and starts the timer again. */
void fork_notice(kr_vm *api);

/* After that, runs the handlers that the script has registered for a child. */
void fork_follow_slowly(kr_vm *api);

ALWAYS_INLINE void fork_follow(kr_vm *api)
{
    if (UNLIKELY(api->followed_forks != os_fork_count))
        fork_follow_slowly(api);
}

/* ---- pause.c ---- */

/* Runs the request on the VM's own C stack: under a paused run, if there is one. False if there is no memory for it. */
bool run_on_fiber(kr_vm *api, Request *request);

/* Whether the current thread is the one that an active run started on. */
bool run_can_pause(kr_vm *api);

/* Gives control to the host, and gives its answer. */
Value run_pause(kr_vm *api, kr_status reason, Value request);

/* ---- errors.c ---- */

kr_status failure_record(kr_vm *api, const Request *request);

/* What a function gives when it is passed NULL. */
kr_status failure_pass_on(kr_vm *api);

NORETURN void failure_raise(kr_vm *api);
void failure_release(kr_vm *api);

/* ---- values.c ---- */

/* UnicodeDecodeError unless the text is UTF-8. */
Str *api_str(Vm *vm, const char *text);

static inline Str *api_name(Vm *vm, const char *text)
{
    return str_intern(vm, api_str(vm, text));
}

/* ---- code.c ---- */

Code *api_compile(Vm *vm, Span source, Str *file, kr_form form);

/* In a module or a dict. */
Value api_run_code(Vm *vm, Value code, Value globals);
