/* Pages, stacks and threads. */
#include "os/os.h"

#include "check.h"

static void reserved_pages_are_aligned_and_come_zeroed(void **state)
{
    size_t page = os_page_size(), alignment = (size_t)1 << 22;
    char *start = os_reserve(4 * page, alignment);

    assert_true(start && (uintptr_t)start % alignment == 0 && os_commit(start, 2 * page));
    start[0] = start[page] = 7;
    os_discard(start, page);
    assert_true(start[0] == 0 && start[page] == 7);
    os_release(start, 4 * page);
}

static void an_impossible_size_gives_null(void **state)
{
    assert_null(os_allocate(-os_page_size(), (size_t)1 << 22));
}

static void *check_stack(void *inside)
{
    OsStack stack = os_stack_bounds();
    const char *here = __builtin_frame_address(0);

    *(bool *)inside = stack.low < here && here < stack.high;
    return NULL;
}

static void stack_bounds_hold_the_caller_on_any_thread(void **state)
{
    bool on_main = false, on_other = false;
    OsThread thread;

    check_stack(&on_main);
    assert_true(os_thread_start(&thread, check_stack, &on_other, 1 << 20));
    os_thread_join(thread);
    assert_true(on_main && on_other);
}

static void a_wait_ends_at_its_deadline(void **state)
{
    OsMutex mutex;
    OsCondition condition;
    int64_t deadline = os_monotonic_time() + 1000000;

    os_mutex_init(&mutex);
    os_condition_init(&condition);
    os_mutex_lock(&mutex);
    while (os_condition_wait_until(&condition, &mutex, deadline))
        continue;
    assert_true(os_monotonic_time() >= deadline);
    os_mutex_unlock(&mutex);
}

TESTS(TEST(reserved_pages_are_aligned_and_come_zeroed), TEST(an_impossible_size_gives_null),
      TEST(stack_bounds_hold_the_caller_on_any_thread), TEST(a_wait_ends_at_its_deadline))
