#include "os/stack.h"

#include <stdlib.h>
#include <ucontext.h>

#if defined(__has_feature)
#if __has_feature(address_sanitizer)
#define __SANITIZE_ADDRESS__ 1
#endif
#endif
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/common_interface_defs.h>
#endif

typedef struct Entry {
    void (*run)(OsStack stack, void *data);
    void *data;
    OsStack stack;
} Entry;

/* makecontext passes only ints. */
static void enter(unsigned high, unsigned low)
{
    const Entry *entry = (const Entry *)((uintptr_t)high << 32 | low);

#ifdef __SANITIZE_ADDRESS__
    __sanitizer_finish_switch_fiber(NULL, NULL, NULL);
#endif
    entry->run(entry->stack, entry->data);
    abort();
}

void os_run_on_new_stack(size_t size, void (*run)(OsStack stack, void *data), void *data)
{
    char *low = os_allocate(size, 0);
    ucontext_t context;

    if (!low || getcontext(&context) != 0) {
        run(os_stack_bounds(), data);
        abort();
    }

    Entry *entry = (Entry *)low;
    *entry = (Entry){run, data, {low, low + size}};
    context.uc_stack = (stack_t){.ss_sp = low, .ss_size = size};
    context.uc_link = NULL;
    makecontext(&context, (void (*)(void))enter, 2, (unsigned)((uintptr_t)entry >> 32), (unsigned)(uintptr_t)entry);
#ifdef __SANITIZE_ADDRESS__
    __sanitizer_start_switch_fiber(NULL, low, size);
#endif
    setcontext(&context);
    abort();
}
