/* Time and fuel. The VM's limits know one quantity of fuel; here it is the lesser of a call's budget and a run's slice.
 */
#include "api/internal.h"

static void grant_fuel(kr_vm *api)
{
    int64_t fuel = api->budget.fuel, slice = api->slice;

    api->granted = fuel && slice ? MIN(fuel, slice) : fuel + slice;
    limits_set_fuel(api->vm, api->granted);
    limits_set_spare_fuel(api->vm, fuel ? fuel - api->granted : INT64_MAX);
}

/* A bound that is used up stays at 1, as zero would lift it. */
static int64_t reduced(int64_t bound, int64_t spent)
{
    return bound ? MAX(bound - spent, 1) : 0;
}

static void charge_fuel(kr_vm *api)
{
    int64_t spent = api->granted - limits_fuel_left(api->vm);

    api->granted -= spent;
    api->fuel_used += (uint64_t)spent;
    api->budget.fuel = reduced(api->budget.fuel, spent);
    api->slice = reduced(api->slice, spent);
}

static void fuel_ran_out(Vm *vm, void *data)
{
    kr_vm *api = data;

    if (api->granted == api->budget.fuel)
        return;
    if (run_can_pause(api)) {
        run_pause(api, KR_SLICE_ENDED, NONE);
        return;
    }
    /* This thread is one that the script started; the run's own pauses as soon as it has its turn. */
    charge_fuel(api);
    grant_fuel(api);
    vm_request_poll(vm, POLL_THREAD_SWITCH);
}

void budget_prepare(kr_vm *api)
{
    limits_on_empty(api->vm, fuel_ran_out, api);
}

bool budget_start(kr_vm *api)
{
    fork_notice(api);
    limits_clear_stop(api->vm);
    grant_fuel(api);
    if (api->run_state != RUN_PAUSED && __atomic_load_n(&api->interrupted, __ATOMIC_SEQ_CST))
        limits_interrupt(api->vm);
    return !api->budget.time || limits_set_time(api->vm, api->budget.time);
}

void budget_stop(kr_vm *api)
{
    charge_fuel(api);
    api->slice = 0;
    if (api->budget.time) {
        api->budget.time = MAX(limits_time_left(api->vm), 1);
        limits_set_time(api->vm, 0);
    }
}

void kr_set_limits(kr_vm *api, double timeout, uint64_t fuel)
{
    const int64_t most = INT64_MAX / 4;
    double nanoseconds = MIN(timeout * NANOSECONDS_PER_SECOND, (double)most);

    api->limits = (Budget){timeout > 0 ? (int64_t)nanoseconds + 1 : 0, (int64_t)MIN(fuel, (uint64_t)most)};
}

uint64_t kr_fuel_used(const kr_vm *api)
{
    return api->fuel_used + (api->is_entered ? (uint64_t)(api->granted - limits_fuel_left(api->vm)) : 0);
}

void kr_interrupt(kr_vm *api)
{
    __atomic_store_n(&api->interrupted, true, __ATOMIC_SEQ_CST);
    limits_interrupt(api->vm);
}
