/* The VM's lock, the life of a thread, and what happens at a safe point.
 *
 * vm->run and vm->thread belong to whoever holds the lock. A thread that gives it up parks its Execution, and spills
 * its registers so that the collector finds them on its C stack. */
#include "runtime/threads.h"

#include <errno.h>
#include <stdlib.h>

#include "heap/interrupt.h"
#include "heap/quota.h"
#include "interp/tracing.h"
#include "object/object.h"
#include "runtime/import.h"
#include "runtime/instance.h"
#include "runtime/signals.h"

enum {
    DEFAULT_RECURSION_LIMIT = 1000,
    DEFAULT_SWITCH_INTERVAL = 5000000,
    SHORTEST_IDLE_TIME = 100000000,
    IDLE_TIME_PER_COLLECTION = 50, /* so idle collections take a fiftieth of the time at most */
    DEFAULT_THREAD_STACK = 64 << 20,
    SMALLEST_THREAD_STACK = 1 << 20,
    THREAD_STACK_SHARES = 1024, /* under a limit on address space */

    /* C recursion gets a fixed allowance and more for each frame that the recursion limit permits, so that runaway
     * recursion is caught early, and yet a raised limit can be used. */
    STACK_ALLOWANCE = 4 << 20,
#ifdef __SANITIZE_ADDRESS__
    STACK_PER_FRAME = 16 << 10,
#else
    STACK_PER_FRAME = 4 << 10,
#endif
    STACK_SHARE_OF_MEMORY = 8,            /* under a memory limit, an eighth of it */
    THREAD_STACK_UNDER_LIMIT = 512 << 10, /* and for any other thread this much, which is counted */
    STACK_MARGIN = 256 << 10,             /* for the work between two checks, and for raising */
};

typedef struct ThreadsState {
    List *launching; /* keeps each task alive until its thread is running */
    unsigned fork_count;
    bool has_used_sockets;        /* since the last idle collection */
    int64_t idle_collection_time; /* how long that took */
} ThreadsState;

VM_STATE(ThreadsState, threads_state)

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

static void wait_in_line(Runtime *runtime, RuntimeThread *thread)
{
    thread->next_in_line = NULL;
    thread->has_turn = false;
    *(runtime->first_in_line ? &runtime->last_in_line->next_in_line : &runtime->first_in_line) = thread;
    runtime->last_in_line = thread;

    while (!thread->has_turn) {
        uint64_t handovers = runtime->handovers;
        int64_t deadline = os_monotonic_time() + runtime->switch_interval;

        if (!os_condition_wait_until(&thread->turn, &runtime->mutex, deadline) && handovers == runtime->handovers)
            vm_request_poll(&runtime->vm, POLL_THREAD_SWITCH);
    }
}

static void lock_acquire(Runtime *runtime, RuntimeThread *thread)
{
    os_mutex_lock(&runtime->mutex);
    if (runtime->is_held)
        wait_in_line(runtime, thread);
    runtime->is_held = true;
    os_mutex_unlock(&runtime->mutex);

    runtime->vm.thread = &thread->thread;
    runtime->vm.run = thread->thread.parked;
    if (thread == runtime->main_thread && signals_pending(&runtime->vm))
        vm_request_poll(&runtime->vm, POLL_SIGNAL);
}

static void lock_release(Runtime *runtime)
{
    os_mutex_lock(&runtime->mutex);
    RuntimeThread *next = runtime->first_in_line;

    if (next) {
        runtime->first_in_line = next->next_in_line;
        runtime->handovers++;
        next->has_turn = true;
        os_condition_signal(&next->turn);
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
    return runtime_of(vm)->has_threads && !runtime_of(vm)->is_finalizing;
}

void vm_blocking(Vm *vm, void (*work)(void *data), void *data)
{
    if (shares_lock(vm))
        run_unlocked(vm, work, data);
    else
        work(data);
}

void vm_handle_poll(Vm *vm)
{
    limits_enforce(vm);

    uint32_t reasons = __atomic_fetch_and(&vm->poll, POLL_STOP | POLL_METERED, __ATOMIC_ACQUIRE);
    if (reasons & POLL_FINALIZERS)
        tracing_hide(vm, gc_run_finalizers);

    /* Only the main thread runs signal handlers; it finds the signal when it next takes the lock. */
    bool gives_way = reasons & POLL_THREAD_SWITCH || (reasons & POLL_SIGNAL && !thread_is_main(vm));
    if (gives_way && shares_lock(vm))
        run_unlocked(vm, NULL, NULL);
    if (reasons & POLL_SIGNAL && thread_is_main(vm))
        signals_run_handlers(vm);
    if (vm_is_stopped(vm))
        raise_stop(vm);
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

void threads_note_socket_use(Vm *vm)
{
    threads_state(vm)->has_used_sockets = true;
}

/* When a wait that starts now should break off for a collection. */
static int64_t idle_deadline(Vm *vm, int64_t deadline)
{
    const ThreadsState *state = threads_state(vm);

    if (deadline != OS_NEVER || !state->has_used_sockets || !thread_is_main(vm))
        return OS_NEVER;
    return os_monotonic_time() +
           MAX(state->idle_collection_time * IDLE_TIME_PER_COLLECTION, (int64_t)SHORTEST_IDLE_TIME);
}

static void collect_while_idle(Vm *vm)
{
    int64_t start = os_monotonic_time();

    threads_state(vm)->has_used_sockets = false;
    gc_collect(vm);
    threads_state(vm)->idle_collection_time = os_monotonic_time() - start;
}

bool thread_wait(Vm *vm, const void *key, int64_t deadline)
{
    RuntimeThread *thread = current_thread(vm);
    int64_t idle_from = idle_deadline(vm, deadline);

    if (vm_is_stopped(vm))
        raise_stop(vm);
    if (deadline != OS_NEVER && os_monotonic_time() >= deadline)
        return false;
    thread->waiting_for = key;
    thread->wait_number = runtime_of(vm)->wait_count++;
    vm_blocking(vm, sleep_until_woken, &(Sleep){&thread->wakeup, MIN(deadline, idle_from)});

    /* A handler may raise, so a thread that was woken passes that on rather than lose it. */
    bool was_woken = !thread->waiting_for;
    thread->waiting_for = NULL;
    if (vm_is_stopped(vm))
        raise_stop(vm);
    if (thread_is_main(vm) && signals_pending(vm)) {
        if (was_woken)
            thread_wake(vm, key);
        signals_run_handlers(vm);
    }
    if (!was_woken && idle_from != OS_NEVER && os_monotonic_time() >= idle_from)
        collect_while_idle(vm);
    return true;
}

bool thread_wake(Vm *vm, const void *key)
{
    RuntimeThread *chosen = NULL;

    for (Thread *each = vm->threads; each; each = each->next) {
        RuntimeThread *thread = (RuntimeThread *)each;
        if (thread->waiting_for == key && (!chosen || thread->wait_number < chosen->wait_number))
            chosen = thread;
    }
    if (!chosen)
        return false;
    chosen->waiting_for = NULL;
    os_semaphore_post(&chosen->wakeup);
    return true;
}

/* ---- Depth ---- */

static char *c_stack_limit(const RuntimeThread *thread, int recursion_limit)
{
    size_t size = (size_t)(thread->stack.high - thread->stack.low);
    size_t wanted = STACK_ALLOWANCE + (size_t)recursion_limit * STACK_PER_FRAME;
    size_t memory = runtime_of(thread->vm)->limits.memory;

    if (thread->charge)
        wanted = thread->charge;
    else if (memory)
        wanted = MIN(wanted, MAX(memory / STACK_SHARE_OF_MEMORY, (size_t)STACK_ALLOWANCE / 2));
    return thread->stack.high - MIN(wanted, size - MIN(size / 2, STACK_MARGIN));
}

void vm_set_recursion_limit(Vm *vm, int limit)
{
    if (runtime_of(vm)->limits.depth)
        limit = MIN(limit, runtime_of(vm)->limits.depth);
    for (Thread *thread = vm->threads; thread; thread = thread->next) {
        Execution *run = thread == vm->thread ? &vm->run : &thread->parked;

        run->depth_left += (ptrdiff_t)limit - vm->recursion_limit;
        run->c_stack_limit = c_stack_limit((RuntimeThread *)thread, limit);
    }
    vm->recursion_limit = limit;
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

/* The calling thread, which has just taken the lock for the first time, joins the VM. */
static void thread_enrol(Vm *vm, RuntimeThread *thread)
{
    thread->thread.identifier = os_thread_id();
    thread->thread.next = vm->threads;
    vm->threads = vm->thread = &thread->thread;
    vm->run.depth_left = vm->recursion_limit;
    vm->run.c_stack_base = thread->stack.high;
    vm->run.c_stack_limit = c_stack_limit(thread, vm->recursion_limit);
}

static void thread_withdraw(Vm *vm, const RuntimeThread *thread)
{
    Thread **link = &vm->threads;

    while (*link != &thread->thread)
        link = &(*link)->next;
    *link = thread->thread.next;
}

static void run_task(Vm *vm, void *data)
{
    const RuntimeThread *thread = data;
    List *launching = threads_state(vm)->launching;
    volatile Value task = thread->task; /* from here on, this stack keeps it alive */
    size_t at = 0;

    while (launching->items[at] != task)
        at++;
    list_replace(vm, launching, at, at + 1, NULL, 0);
    tracing_start_thread(vm);
    thread->run(vm, task);
}

static void *thread_main(void *data)
{
    RuntimeThread *thread = data;
    Vm *vm = thread->vm;

    thread->stack = os_stack_bounds();
    lock_acquire(runtime_of(vm), thread);
    thread_enrol(vm, thread);
    if (execution_start(vm)) {
        Value error = protect(vm, run_task, thread);
        if (error)
            report_unraisable(vm, error, "Exception ignored in thread", EMPTY);
        execution_end(vm);
    }
    /* The child of a fork ends with the thread that forked. */
    if (thread_is_main(vm))
        exit(vm_shut_down(vm) ? EXIT_SUCCESS : EXIT_FAILURE);

    heap_refund(vm, thread->charge);
    thread_withdraw(vm, thread);
    lock_release(runtime_of(vm));
    thread_release(thread);
    free(thread);
    return NULL;
}

uint64_t thread_start(Vm *vm, void (*run)(Vm *vm, Value task), Value task, size_t stack_size)
{
    ThreadsState *state = threads_state(vm);
    OsThread handle;

    if (runtime_of(vm)->is_finalizing)
        raise_error(vm, EXC_PythonFinalizationError, "can't create new thread at interpreter shutdown");
    if (!runtime_of(vm)->has_threads) {
        state->launching = list_new(vm, 0);
        import_prepare_for_threads(vm);
        runtime_of(vm)->has_threads = true;
    }
    list_reserve(vm, state->launching, state->launching->len + 1);

    size_t charge = runtime_of(vm)->limits.memory ? THREAD_STACK_UNDER_LIMIT : 0;
    heap_charge(vm, charge);

    RuntimeThread *thread = calloc(1, sizeof *thread);
    if (!thread) {
        heap_refund(vm, charge);
        raise_no_memory(vm);
    }
    thread->charge = charge;
    thread_init(vm, thread);
    thread->run = run;
    thread->task = task;
    stack_size = stack_size ? stack_size : os_address_share(DEFAULT_THREAD_STACK, THREAD_STACK_SHARES);
    if (!os_thread_start(&handle, thread_main, thread, MAX(stack_size, SMALLEST_THREAD_STACK))) {
        heap_refund(vm, charge);
        thread_release(thread);
        free(thread);
        raise_error(vm, EXC_RuntimeError, "can't start new thread");
    }
    os_thread_detach(handle);
    list_append(vm, state->launching, task);
    return (uint64_t)handle;
}

void threads_create(Vm *vm)
{
    Runtime *runtime = runtime_of(vm);
    RuntimeThread *thread = runtime->main_thread = &runtime->first_thread;

    os_mutex_init(&runtime->mutex);
    runtime->is_held = true;
    runtime->switch_interval = DEFAULT_SWITCH_INTERVAL;
    vm->recursion_limit = DEFAULT_RECURSION_LIMIT;
    thread->stack = vm->config->stack.high ? vm->config->stack : os_stack_bounds();
    thread_init(vm, thread);
    thread_enrol(vm, thread);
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
    vm->threads = vm->thread;
    vm->thread->next = NULL;
    threads_state(vm)->fork_count++;
    signals_after_fork(vm);
    limits_after_fork(vm);
}

unsigned threads_fork_count(Vm *vm)
{
    return threads_state(vm)->fork_count;
}
