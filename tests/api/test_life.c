/* Options, limits as a host sees them, and many VMs in one process. */
#include "embedding.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

static void options_may_come_from_a_later_header(void **state)
{
    struct {
        kr_options known;
        uint64_t later;
    } options = {{sizeof options}};
    kr_vm *vm = kr_new(&options.known);

    assert_non_null(vm);
    kr_free(vm);
    options.later = 1;
    assert_null(kr_new(&options.known));
    assert_int_equal(errno, EINVAL);
    assert_null(kr_new(&(kr_options){0}));
    assert_null(NEW_VM(.timeout = -1));
    assert_string_equal(kr_version(), KR_VERSION);
}

static void each_limit_has_a_status_and_the_vm_goes_on(void **state)
{
    const char *stubborn = "while True:\n    try:\n        while True: pass\n    except BaseException: pass";
    kr_vm *vm = NEW_VM(.max_memory = 8 << 20, .timeout = 0.02, .max_depth = 50);

    assert_int_equal(kr_exec(vm, stubborn), KR_TIME_LIMIT);
    assert_string_equal(kr_last_error(vm)->message, "time limit exceeded");
    kr_set_limits(vm, 0, 1000);
    assert_int_equal(kr_exec(vm, stubborn), KR_FUEL_LIMIT);
    assert_int_equal(kr_fuel_used(vm), 1000);
    assert_int_equal(kr_last_error(vm)->frame_count, 1);
    kr_set_limits(vm, 0, 0);
    assert_int_equal(kr_exec(vm, "def fill():\n    kept = []\n    while True: kept.append(bytes(100_000))\nfill()"),
                     KR_MEMORY_LIMIT);
    assert_raises(vm, "def down(n): n and down(n - 1)\ndown(60)", "RecursionError", "maximum recursion depth exceeded");
    assert_gives(vm, "len(bytes(4_000_000))", "4000000");
    kr_free(vm);
}

static kr_value swallow_failure(kr_vm *vm, const kr_value *args, void *data)
{
    kr_call(vm, args[0], 0, NULL);
    return kr_none(vm);
}

static void a_host_function_cannot_swallow_a_stop(void **state)
{
    kr_vm *vm = NEW_VM(.fuel = 1000);

    kr_define(vm, kr_module(vm, "__main__"), "swallow(function)", swallow_failure, NULL);
    assert_int_equal(kr_exec(vm, "def spin():\n    while True: pass\nwhile True: swallow(spin)"), KR_FUEL_LIMIT);
    assert_runs(vm, "import atexit; atexit.register(spin)");
    kr_free(vm);
}

static void *interrupt_soon(void *vm)
{
    usleep(10000);
    kr_interrupt(vm);
    return NULL;
}

static kr_value arm(kr_vm *vm, const kr_value *args, void *thread)
{
    return kr_int(vm, pthread_create(thread, NULL, interrupt_soon, vm));
}

static void another_thread_interrupts_a_loop_or_a_sleep(void **state)
{
    static const char *const sources[] = {"arm()\nwhile True: pass", "import time; arm(); time.sleep(1000)"};
    kr_vm *vm = *state;
    pthread_t thread;

    kr_define(vm, kr_module(vm, "__main__"), "arm()", arm, &thread);
    for (size_t i = 0; i < 2; i++) {
        assert_int_equal(kr_exec(vm, sources[i]), KR_INTERRUPTED);
        pthread_join(thread, NULL);
    }
    kr_interrupt(vm);
    assert_runs(vm, "for _ in range(10): pass");
}

static void no_signal_handler_is_installed(void **state)
{
    struct sigaction interrupt, pipe;

    signal(SIGINT, SIG_DFL);
    signal(SIGPIPE, SIG_DFL);

    kr_vm *vm = NEW_VM(.allow = KR_ALLOW_ALL);
    assert_runs(vm, "import _signal");
    sigaction(SIGINT, NULL, &interrupt);
    sigaction(SIGPIPE, NULL, &pipe);
    assert_true(interrupt.sa_handler == SIG_DFL && pipe.sa_handler == SIG_DFL);
    kr_free(vm);
}

static void *recurse_without_end(void *vm)
{
    return (void *)(uintptr_t)kr_exec(vm, "deep = []\nfor _ in range(100_000): deep = [deep]\nrepr(deep)");
}

static void a_thread_with_a_small_stack_can_use_a_vm(void **state)
{
    pthread_attr_t attributes;
    pthread_t thread;

    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 256 << 10);
    assert_int_equal(pthread_create(&thread, &attributes, recurse_without_end, *state), 0);
    pthread_join(thread, NULL);
    pthread_attr_destroy(&attributes);
    assert_string_equal(kr_last_error(*state)->type, "RecursionError");
}

static long resident_pages(void)
{
    char line[128] = "";
    FILE *file = fopen("/proc/self/statm", "r");

    assert_true(file && fgets(line, sizeof line, file));
    fclose(file);
    return strtol(strchr(line, ' '), NULL, 10);
}

/* Under AddressSanitizer, whose quarantine does grow, its leak check takes the place of the measurement. */
static void making_and_freeing_does_not_grow_the_process(void **state)
{
    long before = 0;

    for (int i = -100; i < (IS_SANITIZED ? 0 : 10000); i++) {
        kr_vm *vm = NEW_VM(.max_memory = 16 << 20, .timeout = i % 8 ? 0 : 60);

        if (i == 0)
            before = resident_pages();
        assert_int_equal(kr_start(vm, statements(vm, "while True: words = str([1] * 9).split()"), 0, NULL, 50, NULL),
                         KR_SLICE_ENDED);
        kr_free(vm);
    }
    assert_true(IS_SANITIZED || resident_pages() - before < 64);
}

TESTS(TEST(options_may_come_from_a_later_header), TEST(each_limit_has_a_status_and_the_vm_goes_on),
      TEST(a_host_function_cannot_swallow_a_stop), VM_TEST(another_thread_interrupts_a_loop_or_a_sleep),
      TEST(no_signal_handler_is_installed), VM_TEST(a_thread_with_a_small_stack_can_use_a_vm),
      TEST(making_and_freeing_does_not_grow_the_process))
