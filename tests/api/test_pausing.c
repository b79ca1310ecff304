/* Runs that pause at a host call, or when their slice of fuel ends. */
#include "embedding.h"

#include <pthread.h>

static kr_status start(kr_vm *vm, const char *source, uint64_t slice, kr_value *result)
{
    kr_define(vm, kr_module(vm, "__main__"), "ask(question)", NULL, NULL);
    return kr_start(vm, statements(vm, source), 0, NULL, slice, result);
}

/* Answers each question with its negation, and gives the number of questions. */
static int negate_all(kr_vm *vm, const char *source)
{
    kr_value request;
    kr_status status = start(vm, source, 0, &request);
    int count = 0;

    for (; status == KR_PAUSED; count++) {
        kr_value question = kr_get_item(vm, kr_get_item(vm, request, kr_int(vm, 1)), kr_str(vm, "question"));
        status = kr_resume(vm, kr_call_method(vm, question, "__neg__", 0, NULL), 0, &request);
    }
    assert_ok(vm, status);
    return count;
}

static void a_run_gives_its_request_and_takes_an_answer(void **state)
{
    kr_vm *vm = *state;
    kr_value ask = kr_define(vm, kr_none(vm), "ask(question, tries=3)", NULL, NULL), result;

    assert_int_equal(kr_start(vm, kr_eval(vm, "lambda f: f('why') * 2"), VALUES(ask), 0, &result), KR_PAUSED);
    assert_repr(vm, result, "('ask', {'question': 'why', 'tries': 3})");
    assert_ok(vm, kr_resume(vm, kr_int(vm, 21), 0, &result));
    assert_repr(vm, result, "42");
}

static void a_run_pauses_inside_native_code(void **state)
{
    kr_vm *vm = *state;

    assert_int_equal(negate_all(vm, "ordered = sorted([1, 3, 2], key=ask)"), 3);
    assert_gives(vm, "ordered", "[3, 2, 1]");
    assert_int_equal(negate_all(vm, "class Lazy:\n    def __hash__(self): return ask(2)\nhashed = hash(Lazy())"), 1);
    assert_gives(vm, "hashed", "-2");
}

static void a_run_pauses_in_a_generator_under_asyncio(void **state)
{
    const char *source = "import asyncio\n"
                         "async def total(n):\n"
                         "    await asyncio.sleep(0.001)\n"
                         "    return sum(ask(i) for i in range(n))\n"
                         "async def main():\n"
                         "    return await asyncio.gather(total(3), total(4))\n"
                         "totals = asyncio.run(main())";

    assert_int_equal(negate_all(*state, source), 7);
    assert_gives(*state, "totals", "[-3, -6]");
}

static void a_run_resumes_with_an_exception(void **state)
{
    kr_vm *vm = *state;

    assert_int_equal(start(vm, "try: ask(1)\nexcept KeyError as error: ask(error)", 0, NULL), KR_PAUSED);
    assert_int_equal(kr_resume(vm, kr_raise(vm, "KeyError", "first"), 0, NULL), KR_PAUSED);
    assert_int_equal(kr_resume(vm, kr_raise(vm, "OSError", "second"), 0, NULL), KR_ERROR);
    assert_error(vm, "OSError", "second");
    assert_repr(vm, kr_get(vm, kr_last_error(vm)->exception, "__context__"), "KeyError('first')");
}

static kr_value ask_twice(kr_vm *vm, const kr_value *args, void *data)
{
    kr_value first = kr_pause(vm, kr_str(vm, "first"));

    return kr_tuple(vm, VALUES(first, kr_pause(vm, first)));
}

static void a_host_function_keeps_its_values_across_a_pause(void **state)
{
    kr_vm *vm = *state;
    kr_value function = kr_define(vm, kr_none(vm), "ask_twice()", ask_twice, NULL), result;
    size_t scope = kr_begin_scope(vm);

    assert_int_equal(kr_start(vm, function, 0, NULL, 0, NULL), KR_PAUSED);
    assert_int_equal(kr_resume(vm, kr_eval(vm, "[1]"), 0, NULL), KR_PAUSED);
    kr_end_scope(vm, scope);
    assert_runs(vm, "import gc; gc.collect(); litter = [[0] for _ in range(100)]");
    assert_ok(vm, kr_resume(vm, kr_eval(vm, "[2]"), 0, &result));
    assert_repr(vm, result, "([1], [2])");
}

static int count_slices(const char *source, uint64_t slice, kr_status expected)
{
    kr_vm *vm = NEW_VM(.fuel = 50000);
    kr_status status = start(vm, source, slice, NULL);
    int count = 1;

    for (; status == KR_SLICE_ENDED; count++)
        status = kr_resume(vm, kr_none(vm), slice, NULL);
    assert_int_equal(status, expected);
    kr_free(vm);
    return count;
}

static void slices_divide_the_work_and_add_up_to_the_limit(void **state)
{
    assert_in_range(count_slices("for i in range(10_000): pass", 1000, KR_OK), 10, 11);
    assert_in_range(count_slices("assert sum(iter([1] * 10_000)) == 10_000", 1000, KR_OK), 2, 30);
    assert_int_equal(count_slices("while True: pass", 1000, KR_FUEL_LIMIT), 50);
    assert_true(count_slices("assert sorted(map(str, range(30)), key=lambda x: -int(x))[0] == '29'", 1, KR_OK) > 30);
}

static void cancelling_runs_no_handler_and_leaves_the_vm_usable(void **state)
{
    kr_vm *vm = *state;

    assert_int_equal(start(vm, "seen = []\ntry: ask(1)\nfinally: seen.append(1)", 0, NULL), KR_PAUSED);
    kr_cancel(vm);
    assert_gives(vm, "seen", "[]");
    assert_int_equal(negate_all(vm, "ask(1)"), 1);
    assert_int_equal(start(vm, "sorted([1], key=ask)", 0, NULL), KR_PAUSED); /* left for kr_free */
}

static void pausing_out_of_turn_is_an_error(void **state)
{
    kr_vm *vm = *state;

    assert_int_equal(kr_resume(vm, kr_none(vm), 0, NULL), KR_ERROR);
    assert_error(vm, "RuntimeError", "the VM has no paused run");
    assert_null(kr_pause(vm, kr_none(vm)));
    assert_error(vm, "RuntimeError", "only a run that kr_start began can pause");
    assert_int_equal(start(vm, "ask(1)", 0, NULL), KR_PAUSED);
    assert_int_equal(start(vm, "pass", 0, NULL), KR_ERROR);
    assert_error(vm, "RuntimeError", "the VM already has a paused run");
    assert_raises(vm, "ask(2)", "RuntimeError", "ask() can only be called in a run that can pause");
    assert_ok(vm, kr_resume(vm, kr_none(vm), 0, NULL));
}

static void *resume_once(void *vm)
{
    return (void *)(uintptr_t)kr_resume(vm, kr_eval(vm, "len(answers)"), 0, NULL);
}

static void a_run_moves_between_threads(void **state)
{
    kr_vm *vm = *state;

    assert_int_equal(start(vm, "answers = []\nanswers += map(ask, 'abc')", 0, NULL), KR_PAUSED);
    for (int i = 0; i < 3; i++) {
        pthread_t thread;
        void *status;

        assert_int_equal(pthread_create(&thread, NULL, resume_once, vm), 0);
        pthread_join(thread, &status);
        assert_int_equal((uintptr_t)status, i < 2 ? KR_PAUSED : KR_OK);
    }
    assert_gives(vm, "answers", "[0, 1, 2]");
}

TESTS(VM_TEST(a_run_gives_its_request_and_takes_an_answer), VM_TEST(a_run_pauses_inside_native_code),
      VM_TEST(a_run_pauses_in_a_generator_under_asyncio), VM_TEST(a_run_resumes_with_an_exception),
      VM_TEST(a_host_function_keeps_its_values_across_a_pause), TEST(slices_divide_the_work_and_add_up_to_the_limit),
      VM_TEST(cancelling_runs_no_handler_and_leaves_the_vm_usable), VM_TEST(pausing_out_of_turn_is_an_error),
      VM_TEST(a_run_moves_between_threads))
