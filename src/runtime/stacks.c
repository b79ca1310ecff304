/* How large each thread's C stack and VM stack are.
 *
 * Neither can move, and a page of either takes memory only once it is used. But all of it counts against a limit on
 * address space or on data, so a stack is no larger than the recursion limit calls for, nor than its share of those. */
#include "heap/quota.h"
#include "interp/frame.h"
#include "runtime/instance.h"
#include "runtime/threads.h"

enum {
    /* Recursion gets a fixed allowance and more for each frame that the recursion limit permits, so that runaway
     * recursion is caught early, and yet a raised limit can be used. */
    STACK_ALLOWANCE = 4 << 20,
#ifdef __SANITIZE_ADDRESS__
    STACK_PER_FRAME = 16 << 10,
#else
    STACK_PER_FRAME = 4 << 10,
#endif
    STACK_MARGIN = 256 << 10, /* for the work between two checks, and for raising */
    SMALLEST_THREAD_STACK = 1 << 20,
    LARGEST_THREAD_STACK = 64 << 20, /* unless the program asks for more */
    SMALLEST_VM_STACK = 2 * VM_STACK_RESERVE,

    STACK_SHARE_OF_MEMORY = 8, /* under the VM's memory limit, an eighth of it */
    STACK_SHARES = 16,         /* of a limit of the process's, for each thread that there is */
};

static size_t size_for_recursion(const Vm *vm)
{
    return STACK_ALLOWANCE + (size_t)vm->recursion_limit * STACK_PER_FRAME;
}

/* The first thread's share doesn't dwindle as others start. */
static size_t within_share(const RuntimeThread *thread, size_t wanted)
{
    const Runtime *runtime = runtime_of(thread->vm);

    return os_memory_share(wanted, STACK_SHARES * (thread == &runtime->first_thread ? 1 : runtime->thread_count));
}

static Execution *execution_of(Vm *vm, Thread *thread)
{
    return thread == vm->thread ? &vm->run : &thread->parked;
}

/* ---- C stacks ---- */

size_t c_stack_size(const RuntimeThread *thread)
{
    size_t wanted = MIN(size_for_recursion(thread->vm) + STACK_MARGIN, (size_t)LARGEST_THREAD_STACK);

    return MAX(thread->asked_stack_size ?: within_share(thread, wanted), (size_t)SMALLEST_THREAD_STACK);
}

char *c_stack_limit(const RuntimeThread *thread)
{
    size_t size = (size_t)(thread->stack.high - thread->stack.low);
    size_t wanted = size_for_recursion(thread->vm), memory = runtime_of(thread->vm)->limits.memory;

    if (thread->charge)
        wanted = thread->charge;
    else if (memory)
        wanted = MIN(wanted, MAX(memory / STACK_SHARE_OF_MEMORY, (size_t)STACK_ALLOWANCE / 2));
    return thread->stack.high - MIN(wanted, size - MIN(size / 2, STACK_MARGIN));
}

/* The command's first thread starts with far more than most programs use. */
static void shrink_first_c_stack(Vm *vm)
{
    RuntimeThread *first = &runtime_of(vm)->first_thread;
    const char *top = &first->thread == vm->thread ? __builtin_frame_address(0) : first->thread.parked_stack_top;
    size_t size = (size_t)(first->stack.high - first->stack.low);
    size_t kept = MAX(within_share(first, size), (size_t)(first->stack.high - top) + STACK_ALLOWANCE);

    if (!vm->config->owns_stack || kept >= size)
        return;

    size_t spare = (size - kept) & -os_page_size();
    os_release(first->stack.low, spare);
    first->stack.low += spare;
}

/* ---- VM stacks ---- */

static size_t vm_stack_size(const RuntimeThread *thread)
{
    bool is_first = thread == &runtime_of(thread->vm)->first_thread;
    size_t wanted = is_first ? OS_GROWTH_ROOM : MIN(size_for_recursion(thread->vm) + VM_STACK_RESERVE, OS_GROWTH_ROOM);

    return MAX(within_share(thread, wanted), (size_t)SMALLEST_VM_STACK) / VM_STACK_STEP * VM_STACK_STEP;
}

bool vm_stack_create(const RuntimeThread *thread, Execution *run)
{
    return execution_start(run, vm_stack_size(thread)) || execution_start(run, SMALLEST_VM_STACK);
}

/* If it can't grow, recursion ends sooner. */
static void vm_stack_refit(const RuntimeThread *thread, Execution *run)
{
    char *base = (char *)run->stack_base;
    size_t size = (size_t)((char *)run->stack_ceiling - base) + VM_STACK_RESERVE;
    size_t wanted = MAX(vm_stack_size(thread), (size_t)((char *)run->stack_end - base) + VM_STACK_RESERVE);

    if (base && wanted != size && os_resize(base, size, wanted))
        run->stack_ceiling = (Value *)(base + wanted - VM_STACK_RESERVE);
}

/* ---- When a limit changes ---- */

static void refit_vm_stacks(Vm *vm)
{
    for (Thread *thread = vm->threads; thread; thread = thread->next)
        vm_stack_refit((RuntimeThread *)thread, execution_of(vm, thread));
}

void vm_set_recursion_limit(Vm *vm, int limit)
{
    int previous = vm->recursion_limit, most = runtime_of(vm)->limits.depth;

    vm->recursion_limit = most ? MIN(limit, most) : limit;
    for (Thread *thread = vm->threads; thread; thread = thread->next) {
        Execution *run = execution_of(vm, thread);

        run->depth_left += (ptrdiff_t)vm->recursion_limit - previous;
        run->c_stack_limit = c_stack_limit((RuntimeThread *)thread);
    }
    if (vm->recursion_limit > previous)
        refit_vm_stacks(vm);
}

void vm_fit_process_limits(Vm *vm)
{
    heap_fit_process_limits(vm);
    shrink_first_c_stack(vm);
    refit_vm_stacks(vm);
    vm_set_recursion_limit(vm, vm->recursion_limit);
}
