/* Runs that pause. A run has the VM's own C stack, so it can leave off anywhere, inside native code too.
 *
 * What the host asks of the VM meanwhile runs on that stack as well, on top of the paused run, just as if a host
 * function had asked. So a VM only ever has one C stack to scan and one chain of frames. */
#include "api/internal.h"
#include "bytecode/code.h"
#include "runtime/threads.h"

enum { FIBER_STACK_SIZE = 16 << 20 }; /* address space */

/* ---- On the fiber ---- */

/* Runs requests until the host resumes the paused run. */
static void serve(kr_vm *api)
{
    for (Request *request; (request = api->request); os_fiber_leave(api->fiber)) {
        api_run_outermost(api, request);
        if (request == &api->run)
            api->run_state = RUN_NONE;
    }
}

static void fiber_main(void *api)
{
    serve(api);
}

bool run_can_pause(kr_vm *api)
{
    return api->run_state == RUN_ACTIVE && thread_is_main(api->vm);
}

Value run_pause(kr_vm *api, kr_status reason, Value request)
{
    Vm *vm = api->vm;
    Scope *scope = api->scope;

    if (limits_outcome(vm, EMPTY))
        vm_handle_poll(vm);
    scope_add(vm, &api->roots->outermost, request);
    budget_stop(api);

    Budget budget = api->budget;
    api->roots->message = request;
    api->pause_reason = reason;
    api->run_state = RUN_PAUSED;
    api->scope = &api->roots->outermost;
    api->is_entered = false;
    limits_idle_brakes(vm, true);
    os_fiber_leave(api->fiber);
    serve(api);
    api->is_entered = true;
    api->scope = scope;
    api->run_state = RUN_ACTIVE;
    api->budget = budget;

    Value answer = api->roots->message;
    api->roots->message = EMPTY;
    if (!budget_start(api))
        limits_interrupt(vm);
    limits_idle_brakes(vm, false);
    if (limits_outcome(vm, EMPTY))
        vm_handle_poll(vm);
    fork_follow(api);
    if (!answer)
        failure_raise(api);
    return answer;
}

static Value pause_for_host(Vm *vm, const Request *request)
{
    if (!run_can_pause(api_of(vm)))
        raise_error(vm, EXC_RuntimeError, "only a run that kr_start began can pause");
    return run_pause(api_of(vm), KR_PAUSED, request->values.values[0]);
}

kr_value kr_pause(kr_vm *api, kr_value request)
{
    return API_VALUE(api, pause_for_host, VALUES(request));
}

/* The first item of the tuple is called with the rest. */
static Value run_to_end(Vm *vm, const Request *request)
{
    const Tuple *parts = as_tuple(api_of(vm)->roots->message);

    if (is_code(parts->items[0]) && parts->len == 1)
        return api_run_code(vm, parts->items[0], import_module(vm, "__main__"));
    return call(vm, parts->items[0], &(Args){parts->items + 1, parts->len - 1});
}

/* ---- On the host's stack ---- */

bool run_on_fiber(kr_vm *api, Request *request)
{
    if (!api->fiber && !(api->fiber = os_fiber_new(FIBER_STACK_SIZE, fiber_main, api)))
        return false;
    api_use_stack(api->vm, os_fiber_stack(api->fiber));
    api->request = request;
    os_fiber_enter(api->fiber);
    return true;
}

static kr_status advance(kr_vm *api, Request *request, uint64_t slice, kr_value *result)
{
    api->slice = (int64_t)MIN(slice, (uint64_t)INT64_MAX / 4);
    if (!run_on_fiber(api, request)) {
        api->slice = 0;
        api->run_state = RUN_NONE;
        api->run.status = KR_ERROR;
    }

    bool is_paused = api->run_state == RUN_PAUSED;
    if (!is_paused && api->run.status != KR_OK)
        return failure_record(api, &api->run);
    if (result)
        *result = is_paused ? api->roots->message : api->run.result;
    return is_paused ? api->pause_reason : KR_OK;
}

/* The host's array of arguments need not outlast kr_start. */
static Value prepare_run(Vm *vm, const Request *request)
{
    Tuple *parts = tuple_new(vm, request->list.count + 1);

    tuple_set(vm, parts, 0, request->values.values[0]);
    for (size_t i = 0; i < request->list.count; i++)
        tuple_set(vm, parts, i + 1, request->list.values[i]);
    api_of(vm)->roots->message = to_value(parts);
    return NONE;
}

static kr_status refuse(kr_vm *api, const char *reason)
{
    kr_raise(api, "RuntimeError", "%s", reason);
    return api->failure;
}

kr_status kr_start(kr_vm *api, kr_value function, size_t count, const kr_value *args, uint64_t slice, kr_value *result)
{
    if (result)
        *result = NULL;
    if (api->is_entered)
        return refuse(api, "a host function cannot start a run");
    if (api->run_state != RUN_NONE)
        return refuse(api, "the VM already has a paused run");

    kr_status status = API_STATUS(api, prepare_run, VALUES(function), .list = {args, count});
    if (status != KR_OK)
        return status;
    api->run = (Request){run_to_end};
    api->run_state = RUN_ACTIVE;
    return advance(api, &api->run, slice, result);
}

kr_status kr_resume(kr_vm *api, kr_value answer, uint64_t slice, kr_value *result)
{
    if (result)
        *result = NULL;
    if (api->is_entered)
        return refuse(api, "a host function cannot resume a run");
    if (api->run_state != RUN_PAUSED)
        return refuse(api, "the VM has no paused run");
    api->roots->message = answer;
    return advance(api, NULL, slice, result);
}

void kr_cancel(kr_vm *api)
{
    while (api->run_state == RUN_PAUSED && !api->is_entered) {
        kr_interrupt(api);
        kr_resume(api, NONE, 0, NULL);
    }
}
