/* The VM's lock, the life of a thread, and what happens at a safe point.
 *
 * vm->run and vm->thread belong to whoever holds the lock. A thread that gives it up parks its Execution, and spills
 * its registers so that the collector finds them on its C stack. */
#include "runtime/threads.h"

#include <errno.h>
#include <stdlib.h>

#include "heap/interrupt.h"
#include "heap/mortal.h"
#include "heap/quota.h"
#include "interp/tracing.h"
#include "object/object.h"
#include "runtime/import.h"
#include "runtime/instance.h"
#include "runtime/signals.h"

enum {
    DEFAULT_RECURSION_LIMIT = 1000,
    DEFAULT_SWITCH_INTERVAL = 5000000,
    THREAD_STACK_UNDER_LIMIT = 512 << 10, /* the C stack that a thread may use under a memory limit, which is counted */
    HEAP_FOR_STARTING = 512 << 10,        /* what a new thread may need before it can tell its starter that it runs */
    FREEZE_PATIENCE = 100000000,
    FREEZE_PAUSE = 100000,
};

static RuntimeThread *current_thread(Vm *vm)
{
    return (RuntimeThread *)vm->thread;
}

bool thread_is_main(Vm *vm)
{
    return current_thread(vm) == runtime_of(vm)->main_thread;
}

uint64_t main_thread_identifier(Vm *vm)
{
    return runtime_of(vm)->main_thread->thread.identifier;
}

bool vm_has_threads(Vm *vm)
{
    return runtime_of(vm)->has_threads;
}

/* ---- The lock ---- */

/* The thread at the front asks for the lock if it has not changed hands for a whole interval. The others would wake
 * for nothing, so after their first interval they sleep until they come to the front. */
static void wait_in_line(Runtime *runtime, RuntimeThread *thread)
{
    thread->next_in_line = NULL;
    thread->has_turn = false;
    *(runtime->first_in_line ? &runtime->last_in_line->next_in_line : &runtime->first_in_line) = thread;
    runtime->last_in_line = thread;

    while (!thread->has_turn) {
        uint64_t handovers = runtime->handovers;
        int64_t deadline = os_monotonic_time() + runtime->switch_interval;

        if (os_condition_wait_until(&thread->turn, &runtime->mutex, deadline) || thread->has_turn)
            continue;
        thread->is_dormant = thread != runtime->first_in_line;
        if (!thread->is_dormant && handovers == runtime->handovers)
            vm_request_poll(&runtime->vm, POLL_THREAD_SWITCH);
        while (thread->is_dormant)
            os_condition_wait(&thread->turn, &runtime->mutex);
    }
}

/* Either this thread sees the freeze, or the one that froze the VM sees this thread. */
static void enter_unless_frozen(Runtime *runtime)
{
    for (;;) {
        __atomic_store_n(&runtime->runner, os_thread_id(), __ATOMIC_SEQ_CST);
        if (LIKELY(!__atomic_load_n(&runtime->freezes, __ATOMIC_SEQ_CST)))
            return;
        __atomic_store_n(&runtime->runner, 0, __ATOMIC_RELEASE);
        os_sleep(FREEZE_PAUSE);
    }
}

static void lock_acquire(Runtime *runtime, RuntimeThread *thread)
{
    os_mutex_lock(&runtime->mutex);
    if (runtime->is_held)
        wait_in_line(runtime, thread);
    runtime->is_held = true;
    os_mutex_unlock(&runtime->mutex);
    enter_unless_frozen(runtime);

    runtime->vm.thread = &thread->thread;
    runtime->vm.run = thread->thread.parked;
    gc_resume_thread(&runtime->vm);
    if (thread == runtime->main_thread && signals_pending(&runtime->vm))
        vm_request_poll(&runtime->vm, POLL_SIGNAL);
}

static void lock_release(Runtime *runtime)
{
    __atomic_store_n(&runtime->runner, 0, __ATOMIC_RELEASE);
    os_mutex_lock(&runtime->mutex);
    RuntimeThread *next = runtime->first_in_line;

    if (next) {
        runtime->first_in_line = next->next_in_line;
        runtime->handovers++;
        next->has_turn = true;
        os_condition_signal(&next->turn);
        if (runtime->first_in_line && runtime->first_in_line->is_dormant) {
            runtime->first_in_line->is_dormant = false;
            os_condition_signal(&runtime->first_in_line->turn);
        }
    } else {
        runtime->is_held = false;
    }
    os_mutex_unlock(&runtime->mutex);
}

static NOINLINE void park(Vm *vm)
{
    vm->thread->parked = vm->run;
    vm->thread->parked_stack_top = __builtin_frame_address(0);
    lock_release(runtime_of(vm));
}

static NOINLINE void run_unlocked(Vm *vm, void (*work)(void *data), void *data)
{
    RuntimeThread *thread = current_thread(vm);

    __builtin_unwind_init();
    park(vm);
    thread->is_parked = true;
    if (work)
        work(data);
    thread->is_parked = false;

    int error = errno;
    lock_acquire(runtime_of(vm), thread);
    errno = error;
}

bool thread_call_back(Thread *caller, void (*work)(Vm *vm, void *data), void *data)
{
    RuntimeThread *thread = (RuntimeThread *)caller;
    Vm *vm = thread->vm;

    if (!thread->is_parked)
        return !protect(vm, work, data);
    lock_acquire(runtime_of(vm), thread);
    thread->is_parked = false;

    char *stack_top = caller->parked_stack_top;
    bool has_returned = !protect(vm, work, data);
    caller->parked = vm->run;
    caller->parked_stack_top = stack_top;
    thread->is_parked = true;
    lock_release(runtime_of(vm));
    return has_returned;
}

/* Once the VM is finalizing, the main thread keeps the lock, and so daemon threads never run again. */
static bool shares_lock(Vm *vm)
{
    return runtime_of(vm)->shares_lock && !runtime_of(vm)->is_finalizing;
}

void threads_share_lock(Vm *vm)
{
    runtime_of(vm)->shares_lock = true;
}

/* The frame of thread_step_out, which ends at `frame_end`, is about to be reused, and the registers are in it. */
static NOINLINE __attribute__((no_sanitize("address"))) void copy_registers(Absence *absence, const Value *frame_end)
{
    const volatile Value *frame = __builtin_frame_address(0);
    size_t count = (size_t)(frame_end - frame);

    assert(count <= COUNT_OF(absence->registers));
    for (size_t i = 0; i < COUNT_OF(absence->registers); i++)
        absence->registers[i] = i < count ? frame[i] : EMPTY;
}

NOINLINE void thread_step_out(Vm *vm, Absence *absence)
{
    absence->thread = shares_lock(vm) ? vm->thread : NULL;
    if (!absence->thread)
        return;

    int error = errno;
    __builtin_unwind_init();
    copy_registers(absence, __builtin_dwarf_cfa());
    vm->thread->parked = vm->run;
    vm->thread->parked_stack_top = __builtin_dwarf_cfa();
    lock_release(runtime_of(vm));
    errno = error;
}

void thread_step_in(Absence *absence)
{
    RuntimeThread *thread = (RuntimeThread *)absence->thread;
    int error = errno;

    if (thread)
        lock_acquire(runtime_of(thread->vm), thread);
    errno = error;
}

void vm_blocking(Vm *vm, void (*work)(void *data), void *data)
{
    if (shares_lock(vm))
        run_unlocked(vm, work, data);
    else
        work(data);
}

static void handle_poll(Vm *vm, bool with_signals)
{
    limits_enforce(vm);

    uint32_t reasons = __atomic_fetch_and(&vm->poll, POLL_STOP | POLL_METERED, __ATOMIC_ACQUIRE);
    if (reasons & POLL_FINALIZERS)
        gc_run_finalizers(vm);

    /* Only the main thread runs signal handlers; it finds the signal when it next takes the lock. */
    bool gives_way = reasons & POLL_THREAD_SWITCH || (reasons & POLL_SIGNAL && !thread_is_main(vm));
    if (gives_way && shares_lock(vm))
        run_unlocked(vm, NULL, NULL);
    if (reasons & POLL_SIGNAL && thread_is_main(vm) && with_signals)
        signals_run_handlers(vm);
    else if (reasons & POLL_SIGNAL && thread_is_main(vm))
        vm_request_poll(vm, POLL_SIGNAL);
    if (vm_is_stopped(vm))
        raise_stop(vm);
}

void vm_handle_poll(Vm *vm)
{
    handle_poll(vm, true);
}

void vm_handle_poll_but_signals(Vm *vm)
{
    handle_poll(vm, false);
}

int64_t threads_switch_interval(Vm *vm)
{
    return runtime_of(vm)->switch_interval;
}

void threads_set_switch_interval(Vm *vm, int64_t interval)
{
    Runtime *runtime = runtime_of(vm);

    os_mutex_lock(&runtime->mutex);
    runtime->switch_interval = interval;
    os_mutex_unlock(&runtime->mutex);
}

void threads_freeze(Vm *vm)
{
    Runtime *runtime = runtime_of(vm);
    int64_t deadline = os_monotonic_time() + FREEZE_PATIENCE;

    __atomic_fetch_add(&runtime->freezes, 1, __ATOMIC_SEQ_CST);
    while (os_monotonic_time() < deadline) {
        uint64_t runner = __atomic_load_n(&runtime->runner, __ATOMIC_SEQ_CST);

        if (!runner || runner == os_thread_id())
            return;
        vm_request_poll(vm, POLL_THREAD_SWITCH);
        os_sleep(FREEZE_PAUSE);
    }
}

void threads_thaw(Vm *vm)
{
    __atomic_fetch_sub(&runtime_of(vm)->freezes, 1, __ATOMIC_RELEASE);
}

/* ---- Waiting for one another ---- */

typedef struct Sleep {
    OsSemaphore *semaphore;
    int64_t deadline;
} Sleep;

static void sleep_until_woken(void *data)
{
    const Sleep *sleep = data;

    os_semaphore_wait(sleep->semaphore, sleep->deadline);
}

/* A finalizer may be what the thread would wait for. Only if that takes long is it worth a full collection to see. */
WaitResult thread_wait_quietly(Vm *vm, const void *key, int64_t deadline)
{
    enum { LONG_WAIT = 1000000000 };
    RuntimeThread *thread = current_thread(vm);

    if (vm_is_stopped(vm))
        raise_stop(vm);
    if (deadline != OS_NEVER && os_monotonic_time() >= deadline)
        return WAIT_TOO_LATE;
    if (deadline == OS_NEVER || deadline - os_monotonic_time() > LONG_WAIT)
        gc_note_long_wait(vm);
    if (gc_settle(vm, STAKE_NOTICE, to_value(key)))
        return WAIT_BROKEN_OFF;

    int64_t end_of_patience = gc_end_of_patience(vm);
    waiters_add(&runtime_of(vm)->waiters, &thread->waiter, key);
    gc_wait(vm, to_value(key), sleep_until_woken, &(Sleep){&thread->wakeup, MIN(deadline, end_of_patience)});
    if (!thread->waiter.key)
        return WAIT_WOKEN;
    waiters_remove(&runtime_of(vm)->waiters, &thread->waiter);
    if (vm_is_stopped(vm))
        raise_stop(vm);
    if (end_of_patience != OS_NEVER && os_monotonic_time() >= end_of_patience)
        gc_settle_thoroughly(vm, STAKE_NOTICE, to_value(key));
    return WAIT_BROKEN_OFF;
}

WaitResult thread_wait(Vm *vm, const void *key, int64_t deadline)
{
    WaitResult result = thread_wait_quietly(vm, key, deadline);

    if (result && thread_is_main(vm) && signals_pending(vm)) {
        /* A handler may raise, so a thread that was woken passes that on rather than lose it. */
        if (result == WAIT_WOKEN)
            thread_wake(vm, key);
        signals_run_handlers(vm);
    }
    return result;
}

bool thread_wake(Vm *vm, const void *key)
{
    Waiter *first = waiters_first(&runtime_of(vm)->waiters, key);

    if (!first)
        return false;
    waiters_remove(&runtime_of(vm)->waiters, first);
    os_semaphore_post(&((RuntimeThread *)((char *)first - offsetof(RuntimeThread, waiter)))->wakeup);
    return true;
}

void thread_wake_all(Vm *vm, const void *key)
{
    while (thread_wake(vm, key))
        continue;
}

/* ---- The life of a thread ---- */

static void thread_init(Vm *vm, RuntimeThread *thread)
{
    thread->vm = vm;
    os_condition_init(&thread->turn);
    os_semaphore_init(&thread->wakeup);
}

static void thread_release(RuntimeThread *thread)
{
    os_condition_destroy(&thread->turn);
    os_semaphore_destroy(&thread->wakeup);
}

static void thread_enrol(Vm *vm, RuntimeThread *thread)
{
    thread->thread.next = vm->threads;
    if (vm->threads)
        ((RuntimeThread *)vm->threads)->previous = thread;
    __atomic_store_n(&vm->threads, &thread->thread, __ATOMIC_RELEASE); /* for a signal handler that walks the list */
    runtime_of(vm)->thread_count++;
    gc_add_thread(vm, &thread->thread);
}

static void thread_withdraw(Vm *vm, const RuntimeThread *thread)
{
    gc_remove_thread(vm, &thread->thread);
    *(thread->previous ? &thread->previous->thread.next : &vm->threads) = thread->thread.next;
    if (thread->thread.next)
        ((RuntimeThread *)thread->thread.next)->previous = thread->previous;
    if (--runtime_of(vm)->thread_count == 1)
        thread_wake(vm, &vm->threads);
}

/* Once the thread's C stack is known. */
static void thread_set_depth(const RuntimeThread *thread, Execution *run)
{
    run->depth_left = thread->vm->recursion_limit;
    run->c_stack_base = thread->stack.high;
    run->c_stack_limit = c_stack_limit(thread);
}

static void run_task(Vm *vm, void *data)
{
    const RuntimeThread *thread = data;

    tracing_start_thread(vm);
    thread->run(vm, vm->run.stack_base[0]);
}

static void outlive_others(Vm *vm, void *unused)
{
    while (vm->threads->next)
        thread_wait(vm, &vm->threads, OS_NEVER);
}

/* The child of a fork from a thread has no main program to end it, and the exit handlers are its parent's. It ends with
 * its last thread. */
static NORETURN void end_forked_child(Vm *vm)
{
    protect(vm, outlive_others, NULL);
    exit(vm_finalize(vm) ? EXIT_SUCCESS : EXIT_FAILURE);
}

static void *thread_main(void *data)
{
    RuntimeThread *thread = data;
    Vm *vm = thread->vm;

    lock_acquire(runtime_of(vm), thread);

    Value error = thread->stack.high ? protect(vm, run_task, thread) : EMPTY;
    if (error)
        report_unraisable(vm, error, "Exception ignored in thread", EMPTY);
    if (thread_is_main(vm))
        end_forked_child(vm);
    execution_end(vm);
    heap_refund(vm, thread->charge);
    thread_withdraw(vm, thread);
    lock_release(runtime_of(vm));
    thread_release(thread);
    free(thread);
    return NULL;
}

/* All that can fail is done here, on the starter's thread, which can be told of it. The new thread waits for the lock.
 */
static bool thread_launch(Vm *vm, RuntimeThread *thread)
{
    Execution *run = &thread->thread.parked;
    OsThread handle;

    if (!vm_stack_create(thread, run))
        return false;
    if (!os_thread_start(&handle, thread_main, thread, c_stack_size(thread))) {
        os_release(run->stack_base, (size_t)((char *)run->stack_ceiling - (char *)run->stack_base) + VM_STACK_RESERVE);
        return false;
    }
    thread->thread.identifier = (uint64_t)handle;
    thread->stack = os_thread_stack(handle);
    thread_set_depth(thread, run);
    os_thread_detach(handle);
    return true;
}

/* Gives the new thread's identifier, or 0. */
static uint64_t try_to_start(Vm *vm, void (*run)(Vm *vm, Value task), Value task, size_t stack_size)
{
    size_t charge = runtime_of(vm)->limits.memory ? THREAD_STACK_UNDER_LIMIT : 0;

    heap_charge(vm, charge);

    RuntimeThread *thread = heap_has_room(vm, HEAP_FOR_STARTING) ? malloc(sizeof *thread) : NULL;
    if (thread) {
        *thread = (RuntimeThread){.asked_stack_size = stack_size, .charge = charge, .run = run};
        thread_init(vm, thread);
        thread_enrol(vm, thread);
        if (thread_launch(vm, thread)) {
            *thread->thread.parked.top++ = task; /* which keeps it alive */

            /* A thread whose stack could not be found out ends by itself. */
            return thread->stack.high ? thread->thread.identifier : 0;
        }
        thread_withdraw(vm, thread);
        thread_release(thread);
        free(thread);
    }
    heap_refund(vm, charge);
    return 0;
}

uint64_t thread_start(Vm *vm, void (*run)(Vm *vm, Value task), Value task, size_t stack_size)
{
    Runtime *runtime = runtime_of(vm);

    if (runtime->is_finalizing)
        raise_error(vm, EXC_PythonFinalizationError, "can't create new thread at interpreter shutdown");
    if (!runtime->has_threads) {
        import_prepare_for_threads(vm);
        runtime->has_threads = runtime->shares_lock = true;
    }

    uint64_t identifier = try_to_start(vm, run, task, stack_size);
    if (!identifier) {
        heap_give_back(vm);
        identifier = try_to_start(vm, run, task, stack_size);
    }
    if (!identifier && runtime->limits.memory && !heap_has_room(vm, THREAD_STACK_UNDER_LIMIT + HEAP_FOR_STARTING))
        raise_no_memory(vm);
    if (!identifier)
        raise_error(vm, EXC_RuntimeError, "can't start new thread");
    return identifier;
}

bool threads_create(Vm *vm)
{
    Runtime *runtime = runtime_of(vm);
    RuntimeThread *thread = runtime->main_thread = &runtime->first_thread;

    os_mutex_init(&runtime->mutex);
    runtime->is_held = true;
    runtime->switch_interval = DEFAULT_SWITCH_INTERVAL;
    vm->recursion_limit = DEFAULT_RECURSION_LIMIT;
    thread->stack = vm->config->stack.high ? vm->config->stack : os_stack_bounds();
    runtime->runner = thread->thread.identifier = os_thread_id();
    vm->thread = &thread->thread;
    thread_init(vm, thread);
    thread_enrol(vm, thread);
    thread_set_depth(thread, &vm->run);
    return vm_stack_create(thread, &vm->run);
}

void threads_destroy(Vm *vm)
{
    thread_release(&runtime_of(vm)->first_thread);
    os_mutex_destroy(&runtime_of(vm)->mutex);
}

void threads_after_fork(Vm *vm)
{
    Runtime *runtime = runtime_of(vm);

    /* Another thread may have been inside the mutex. */
    os_mutex_init(&runtime->mutex);
    runtime->first_in_line = NULL;
    runtime->main_thread = current_thread(vm);
    gc_after_fork(vm);
    vm->threads = vm->thread;
    vm->thread->next = NULL;
    current_thread(vm)->previous = NULL;
    runtime->thread_count = 1;
    runtime->waiters = NULL;
    runtime->freezes = 0;
    runtime->fork_count++;
    import_lock_after_fork(vm);
    signals_after_fork(vm);
    limits_after_fork(vm);
}

unsigned threads_fork_count(Vm *vm)
{
    return runtime_of(vm)->fork_count;
}
