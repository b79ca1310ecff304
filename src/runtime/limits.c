/* Limits cost a running program nothing but the poll word: a timer thread or an interrupt sets POLL_STOP in it, and
 * while fuel is metered every safe point takes a short detour to count. */
#include "runtime/limits.h"

#include "heap/interrupt.h"
#include "heap/quota.h"
#include "object/object.h"
#include "os/process.h"
#include "runtime/instance.h"
#include "runtime/threads.h"

enum { TIMER_STACK_SIZE = 256 << 10 };

typedef struct StopState {
    Exception *exception; /* made in advance, as a stop may find no memory */
} StopState;

VM_STATE(StopState, stop_state)

static Confinement *limits_of(Vm *vm)
{
    return &runtime_of(vm)->limits;
}

void limits_create(Vm *vm)
{
    stop_state(vm)->exception = as_exception(exception_new(vm, EXC_BaseException, NO_ARGS));
    limits_of(vm)->fork_count = os_fork_count;
    limits_of(vm)->system_stop.flag = &limits_of(vm)->stop;
}

OsStop *limits_system_stop(Vm *vm)
{
    return vm->config->owns_signals ? NULL : &limits_of(vm)->system_stop;
}

/* ---- Brakes ----
 *
 * A signal handler can't wait for the list, so a stop that finds it in use leaves the brakes to its user. */

static bool try_take_brakes(Confinement *limits)
{
    return !__atomic_test_and_set(&limits->are_brakes_in_use, __ATOMIC_SEQ_CST);
}

static void give_back_brakes(Confinement *limits)
{
    __atomic_clear(&limits->are_brakes_in_use, __ATOMIC_SEQ_CST);
}

static void apply_brakes_if_stopped(Confinement *limits)
{
    if (!__atomic_load_n(&limits->stop, __ATOMIC_SEQ_CST) || !try_take_brakes(limits))
        return;
    for (const Brake *brake = limits->brakes; brake; brake = brake->next) {
        if (!brake->is_idle)
            brake->apply(brake->data);
    }
    give_back_brakes(limits);
}

static Confinement *take_brakes(Vm *vm)
{
    while (!try_take_brakes(limits_of(vm)))
        continue;
    return limits_of(vm);
}

void limits_attach_brake(Vm *vm, Brake *brake)
{
    Confinement *limits = take_brakes(vm);

    brake->next = limits->brakes;
    limits->brakes = brake;
    give_back_brakes(limits);
    apply_brakes_if_stopped(limits);
}

void limits_detach_brake(Vm *vm, Brake *brake)
{
    Confinement *limits = take_brakes(vm);
    Brake **link = &limits->brakes;

    while (*link && *link != brake)
        link = &(*link)->next;
    if (*link)
        *link = brake->next;
    give_back_brakes(limits);
    apply_brakes_if_stopped(limits);
}

void limits_idle_brakes(Vm *vm, bool are_idle)
{
    Confinement *limits = take_brakes(vm);

    for (Brake *brake = limits->brakes; brake; brake = brake->next)
        brake->is_idle = are_idle;
    give_back_brakes(limits);
}

/* ---- Stopping ---- */

static void request_stop(Vm *vm, Stop reason)
{
    Stop none = STOP_NONE;

    __atomic_compare_exchange_n(&limits_of(vm)->stop, &none, reason, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
    __atomic_fetch_or(&vm->poll, POLL_STOP, __ATOMIC_SEQ_CST);
    os_semaphore_post(&runtime_of(vm)->main_thread->wakeup);
    apply_brakes_if_stopped(limits_of(vm));
}

void limits_interrupt(Vm *vm)
{
    request_stop(vm, STOP_INTERRUPT);
}

void raise_stop(Vm *vm)
{
    Exception *exception = stop_state(vm)->exception;

    if (!limits_of(vm)->is_unwinding) {
        limits_of(vm)->is_unwinding = true;
        gc_set(vm, exception, traceback, NULL);
        for (Thread *thread = vm->threads; thread; thread = thread->next)
            os_semaphore_post(&((RuntimeThread *)thread)->wakeup);
    }
    rethrow(vm, to_value(exception));
}

static bool is_metered(const Vm *vm)
{
    return __atomic_load_n(&vm->poll, __ATOMIC_RELAXED) & POLL_METERED;
}

void limits_enforce(Vm *vm)
{
    const Confinement *limits = limits_of(vm);

    if (!vm_is_stopped(vm) && is_metered(vm) && vm->fuel < 0) {
        if (limits->refuel)
            limits->refuel(vm, limits->refuel_data);
        if (is_metered(vm) && vm->fuel < 0)
            request_stop(vm, STOP_FUEL);
    }
    if (vm_is_stopped(vm))
        raise_stop(vm);
}

void limits_exhaust_fuel(Vm *vm)
{
    vm->fuel = -1;
    request_stop(vm, STOP_FUEL);
    raise_stop(vm);
}

Stop limits_outcome(Vm *vm, Value error)
{
    Stop stop = __atomic_load_n(&limits_of(vm)->stop, __ATOMIC_SEQ_CST);

    if (!stop && error && limits_of(vm)->memory && exception_is(vm, error, EXC_MemoryError))
        return STOP_MEMORY;
    return stop;
}

const char *stop_message(Stop stop)
{
    static const char *const messages[] = {
        [STOP_NONE] = "not stopped",      [STOP_TIME] = "time limit exceeded",     [STOP_FUEL] = "fuel limit exceeded",
        [STOP_INTERRUPT] = "interrupted", [STOP_MEMORY] = "memory limit exceeded",
    };
    return messages[stop];
}

/* In this order, a stop that arrives meanwhile is either cleared whole or left whole. */
void limits_clear_stop(Vm *vm)
{
    __atomic_store_n(&limits_of(vm)->stop, STOP_NONE, __ATOMIC_SEQ_CST);
    __atomic_fetch_and(&vm->poll, ~(uint32_t)POLL_STOP, __ATOMIC_SEQ_CST);
    vm_request_poll(vm, POLL_FINALIZERS | (__atomic_load_n(&limits_of(vm)->stop, __ATOMIC_SEQ_CST) ? POLL_STOP : 0));
    limits_of(vm)->is_unwinding = false;
}

/* ---- Time ---- */

static void *timer_main(void *vm)
{
    Timer *timer = &limits_of(vm)->timer;

    os_thread_block_signals();
    os_mutex_lock(&timer->mutex);
    while (!timer->must_end) {
        bool has_passed = os_monotonic_time() >= timer->deadline;

        if (has_passed)
            request_stop(vm, STOP_TIME);
        timer->wakes_at = has_passed ? OS_NEVER : timer->deadline;
        if (timer->wakes_at == OS_NEVER)
            os_condition_wait(&timer->changed, &timer->mutex);
        else
            os_condition_wait_until(&timer->changed, &timer->mutex, timer->wakes_at);
    }
    os_mutex_unlock(&timer->mutex);
    return NULL;
}

static bool timer_start(Vm *vm, Timer *timer)
{
    os_mutex_init(&timer->mutex);
    os_condition_init(&timer->changed);
    timer->is_running = os_thread_start(&timer->thread, timer_main, vm, TIMER_STACK_SIZE);
    return timer->is_running;
}

static void timer_update(Timer *timer, int64_t deadline, bool must_end)
{
    os_mutex_lock(&timer->mutex);
    timer->deadline = deadline;
    timer->must_end = must_end;
    if (must_end || deadline < timer->wakes_at)
        os_condition_signal(&timer->changed);
    os_mutex_unlock(&timer->mutex);
}

bool limits_set_time(Vm *vm, int64_t nanoseconds)
{
    Timer *timer = &limits_of(vm)->timer;
    int64_t deadline;

    if (nanoseconds <= 0 || __builtin_add_overflow(os_monotonic_time(), nanoseconds, &deadline))
        deadline = OS_NEVER;
    if (timer->is_running) {
        timer_update(timer, deadline, false);
        return true;
    }
    timer->deadline = deadline;
    return deadline == OS_NEVER || timer_start(vm, timer);
}

int64_t limits_time_left(Vm *vm)
{
    const Timer *timer = &limits_of(vm)->timer;
    int64_t left = timer->deadline - os_monotonic_time();

    return timer->is_running && timer->deadline != OS_NEVER && left > 0 ? left : 0;
}

void limits_after_fork(Vm *vm)
{
    Timer *timer = &limits_of(vm)->timer;

    limits_of(vm)->fork_count = os_fork_count;
    limits_of(vm)->brakes = NULL; /* Some may be on the stacks of threads that are gone. */
    give_back_brakes(limits_of(vm));
    limits_of(vm)->system_stop.accepting = 0;
    if (timer->is_running && !timer_start(vm, timer))
        request_stop(vm, STOP_TIME);
}

void limits_destroy(Vm *vm)
{
    Timer *timer = &limits_of(vm)->timer;

    if (!timer->is_running)
        return;
    timer_update(timer, OS_NEVER, true);
    os_thread_join(timer->thread);
    os_condition_destroy(&timer->changed);
    os_mutex_destroy(&timer->mutex);
    timer->is_running = false;
}

/* ---- The others ---- */

void limits_set_fuel(Vm *vm, int64_t fuel)
{
    vm->fuel = fuel;
    if (fuel > 0)
        vm_request_poll(vm, POLL_METERED);
    else
        __atomic_fetch_and(&vm->poll, ~(uint32_t)POLL_METERED, __ATOMIC_RELAXED);
}

int64_t limits_fuel_left(Vm *vm)
{
    return is_metered(vm) ? MAX(vm->fuel, 0) : 0;
}

void limits_set_spare_fuel(Vm *vm, int64_t fuel)
{
    limits_of(vm)->spare_fuel = fuel;
}

int64_t limits_fuel_in_all(Vm *vm)
{
    int64_t fuel;

    if (!is_metered(vm) || __builtin_add_overflow(limits_fuel_left(vm), limits_of(vm)->spare_fuel, &fuel))
        return INT64_MAX;
    return fuel;
}

void limits_on_empty(Vm *vm, Refuel *refuel, void *data)
{
    limits_of(vm)->refuel = refuel;
    limits_of(vm)->refuel_data = data;
}

void limits_set_memory(Vm *vm, size_t bytes)
{
    limits_of(vm)->memory = bytes;
    heap_set_limit(vm, bytes);
    vm_set_recursion_limit(vm, vm->recursion_limit);
}

void limits_set_depth(Vm *vm, int depth)
{
    limits_of(vm)->depth = depth;
    if (depth)
        vm_set_recursion_limit(vm, depth);
}

bool limits_set(Vm *vm, const Limits *limits)
{
    limits_set_memory(vm, limits->memory);
    limits_set_fuel(vm, limits->fuel);
    limits_set_depth(vm, limits->depth);
    return limits_set_time(vm, limits->time);
}
