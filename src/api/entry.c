/* The way into a VM: which C stack a request runs on, and how long its result lives.
 *
 * The collector scans the host's stack only from the outermost entry down, so a VM may move between threads. */
#include "api/internal.h"
#include "runtime/instance.h"
#include "runtime/threads.h"

enum {
    LEAST_HOST_STACK = 768 << 10, /* with less, the VM uses a stack of its own */
    WIPED_STACK = 64 << 10,
};

void scope_add(Vm *vm, Scope *scope, Value value)
{
    if (value && is_object(value))
        vector_push(vm, scope, value);
}

static void do_work(Vm *vm, void *data)
{
    Request *request = data;
    Scope *scope = api_of(vm)->scope;

    if (request->footing)
        *request->footing = footing_take(vm);
    fork_follow(api_of(vm));

    Value result = request->work(vm, request);
    scope_add(vm, scope, result);
    request->result = result;
}

static void run_protected(kr_vm *api, Request *request)
{
    static const kr_status statuses[] = {
        [STOP_NONE] = KR_ERROR,          [STOP_TIME] = KR_TIME_LIMIT,
        [STOP_FUEL] = KR_FUEL_LIMIT,     [STOP_INTERRUPT] = KR_INTERRUPTED,
        [STOP_MEMORY] = KR_MEMORY_LIMIT,
    };
    Scope *scope = api->scope;

    request->exception = protect(api->vm, do_work, request);
    api->scope = scope;

    Stop stop = limits_outcome(api->vm, request->exception);
    request->status = request->exception || stop ? statuses[stop] : KR_OK;
}

/* Or the next request's frames could inherit a word that keeps alive all that filled the memory. */
static NOINLINE void wipe_stack(void)
{
    char stale[WIPED_STACK];

    explicit_bzero(stale, sizeof stale);
}

void api_run_outermost(kr_vm *api, Request *request)
{
    if (api->run_state != RUN_PAUSED)
        __atomic_store_n(&api->interrupted, false, __ATOMIC_SEQ_CST);
    api->budget = api->limits;
    if (!budget_start(api)) {
        request->status = KR_ERROR;
        return;
    }

    Footing footing = {0};
    request->footing = &footing;
    api->is_entered = true;
    run_protected(api, request);
    request->footing = NULL;
    if (vm_is_stopped(api->vm))
        recover_from_stop(api, &footing);
    api->is_entered = false;
    budget_stop(api);

    ptrdiff_t room = (char *)__builtin_frame_address(0) - runtime_of(api->vm)->main_thread->stack.low;
    if (request->status == KR_MEMORY_LIMIT && room / 2 > WIPED_STACK)
        wipe_stack();
}

static bool stack_holds(OsStack stack, const char *address)
{
    return stack.low < address && address < stack.high;
}

bool api_find_host_stack(kr_vm *api, void *base, OsStack *stack)
{
    if (api->host_thread != os_thread_id() || !stack_holds(api->host_stack, base)) {
        api->host_thread = os_thread_id();
        api->host_stack = os_stack_bounds();
    }
    *stack = (OsStack){api->host_stack.low, base};
    return stack_holds(api->host_stack, base) && stack->high - stack->low >= LEAST_HOST_STACK;
}

void api_use_stack(Vm *vm, OsStack stack)
{
    runtime_of(vm)->main_thread->stack = stack;
    vm->run.c_stack_base = stack.high;
    vm_set_recursion_limit(vm, vm->recursion_limit);
}

/* Not inlined, so that all of the VM's work is below this frame's address. */
static NOINLINE void enter_from_outside(kr_vm *api, Request *request)
{
    OsStack stack;

    if (api->run_state == RUN_NONE && api_find_host_stack(api, __builtin_frame_address(0), &stack)) {
        api_use_stack(api->vm, stack);
        api_run_outermost(api, request);
    } else if (!run_on_fiber(api, request)) {
        request->status = KR_ERROR;
    }
}

void api_attempt(kr_vm *api, Request *request)
{
    if (api->is_entered)
        run_protected(api, request);
    else
        enter_from_outside(api, request);
}

static bool has_null(const Args *args)
{
    for (size_t i = 0; i < args->count; i++) {
        if (!args->values[i])
            return true;
    }
    return false;
}

kr_status api_enter(kr_vm *api, Request *request)
{
    if (has_null(&request->values) || has_null(&request->list))
        return failure_pass_on(api);
    api_attempt(api, request);
    return request->status == KR_OK ? KR_OK : failure_record(api, request);
}

/* ---- Scopes ---- */

size_t kr_begin_scope(kr_vm *api)
{
    return api->scope->len;
}

void kr_end_scope(kr_vm *api, size_t mark)
{
    Scope *scope = api->scope;

    while (scope->len > mark)
        scope->items[--scope->len] = EMPTY;
}

static Value keeping_key(Value value)
{
    return small_int((int64_t)value_bits(value));
}

static Value keep(Vm *vm, const Request *request)
{
    ApiRoots *roots = api_of(vm)->roots;
    Value value = request->values.values[0];

    if (!roots->kept)
        roots->kept = dict_new(vm);

    Value entry = dict_get(vm, roots->kept, keeping_key(value));
    int64_t count = entry ? as_small_int(as_tuple(entry)->items[1]) : 0;
    dict_set(vm, roots->kept, keeping_key(value), TUPLE(vm, value, small_int(count + 1)));
    return NONE;
}

kr_value kr_keep(kr_vm *api, kr_value value)
{
    return !is_object(value) || API_STATUS(api, keep, VALUES(value)) == KR_OK ? value : NULL;
}

/* Allocates nothing, so it works in a VM that is full or stopped. */
void kr_drop(kr_vm *api, kr_value value)
{
    Dict *kept = api->roots->kept;
    Value entry = kept && is_object(value) ? dict_get(api->vm, kept, keeping_key(value)) : EMPTY;
    int64_t count = entry ? as_small_int(as_tuple(entry)->items[1]) : 0;

    if (count == 1)
        dict_pop(api->vm, kept, keeping_key(value));
    else if (count)
        tuple_set(api->vm, as_tuple(entry), 1, small_int(count - 1));
}
