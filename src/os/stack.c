/* Fibers, by the C library's contexts. The sanitizers must be told of every switch. */
#include "os/stack.h"

#include <stdlib.h>
#include <ucontext.h>

#include "base/compiler.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#define IF_ADDRESS_SANITIZER(statement) statement
#else
#define IF_ADDRESS_SANITIZER(statement)
#endif
#ifdef __SANITIZE_THREAD__
#include <sanitizer/tsan_interface.h>
#define IF_THREAD_SANITIZER(statement) statement
#else
#define IF_THREAD_SANITIZER(statement)
#endif

/* It sits just above its stack. */
struct OsFiber {
    ucontext_t inside, outside;
    void (*run)(void *data);
    void *data;
    char *low;
    size_t size; /* of the mapping */

    /* For the sanitizers. */
    const void *outside_low;
    size_t outside_size;
    void *inside_identity, *outside_identity;
};

/* makecontext passes only ints. */
static void start(unsigned high, unsigned low)
{
    OsFiber *fiber = (OsFiber *)((uintptr_t)high << 32 | low);

    IF_ADDRESS_SANITIZER(__sanitizer_finish_switch_fiber(NULL, &fiber->outside_low, &fiber->outside_size));
    fiber->run(fiber->data);
    abort();
}

OsFiber *os_fiber_new(size_t size, void (*run)(void *data), void *data)
{
    char *low = os_allocate(size, 0);

    if (!low)
        return NULL;

    OsFiber *fiber = (OsFiber *)((uintptr_t)(low + size - sizeof *fiber) & -(uintptr_t)64);
    fiber->run = run;
    fiber->data = data;
    fiber->low = low;
    fiber->size = size;
    getcontext(&fiber->inside);
    fiber->inside.uc_stack = (stack_t){.ss_sp = fiber->low, .ss_size = (size_t)((char *)fiber - fiber->low)};
    makecontext(&fiber->inside, (void (*)(void))start, 2, (unsigned)((uintptr_t)fiber >> 32),
                (unsigned)(uintptr_t)fiber);

    /* Or AddressSanitizer would take each switch for a new stack, and forget what it knows of this one. */
    fiber->inside.uc_stack = (stack_t){0};
    IF_THREAD_SANITIZER(fiber->inside_identity = __tsan_create_fiber(0));
    return fiber;
}

void os_fiber_free(OsFiber *fiber)
{
    IF_THREAD_SANITIZER(__tsan_destroy_fiber(fiber->inside_identity));
    IF_ADDRESS_SANITIZER(__asan_unpoison_memory_region(fiber->low, fiber->size));
    os_release(fiber->low, fiber->size);
}

OsStack os_fiber_stack(const OsFiber *fiber)
{
    return (OsStack){fiber->low, (char *)fiber};
}

#ifdef __SANITIZE_ADDRESS__
/* AddressSanitizer's own swapcontext writes a warning to standard error, though it is told of each switch. */
static __attribute__((noinline)) void switch_context(ucontext_t *from, const ucontext_t *to)
{
    volatile bool has_left = false;

    getcontext(from);
    if (!has_left) {
        has_left = true;
        setcontext(to);
    }
}
#else
#define switch_context swapcontext
#endif

void os_fiber_enter(OsFiber *fiber)
{
    IF_ADDRESS_SANITIZER(void *saved; __sanitizer_start_switch_fiber(&saved, fiber->low, fiber->size));
    IF_THREAD_SANITIZER(fiber->outside_identity = __tsan_get_current_fiber());
    IF_THREAD_SANITIZER(__tsan_switch_to_fiber(fiber->inside_identity, 0));
    switch_context(&fiber->outside, &fiber->inside);
    IF_ADDRESS_SANITIZER(__sanitizer_finish_switch_fiber(saved, NULL, NULL));
}

void os_fiber_leave(OsFiber *fiber)
{
    IF_ADDRESS_SANITIZER(void *saved; __sanitizer_start_switch_fiber(&saved, fiber->outside_low, fiber->outside_size));
    IF_THREAD_SANITIZER(__tsan_switch_to_fiber(fiber->outside_identity, 0));
    switch_context(&fiber->inside, &fiber->outside);
    IF_ADDRESS_SANITIZER(__sanitizer_finish_switch_fiber(saved, &fiber->outside_low, &fiber->outside_size));
}

typedef struct Departure {
    void (*run)(OsStack stack, void *data);
    void *data;
    OsFiber *fiber;
} Departure;

static void depart(void *data)
{
    const Departure *departure = data;

    departure->run(departure->fiber ? os_fiber_stack(departure->fiber) : (OsStack){0}, departure->data);
}

void os_run_on_new_stack(size_t size, void (*run)(OsStack stack, void *data), void *data)
{
    Departure departure = {run, data};

    departure.fiber = os_fiber_new(size, depart, &departure);
    if (departure.fiber)
        os_fiber_enter(departure.fiber);
    else
        depart(&departure);
    abort();
}
