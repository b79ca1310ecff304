/* Host functions and host types. */
#include "embedding.h"

static kr_value echo(kr_vm *vm, const kr_value *args, void *count)
{
    return kr_tuple(vm, (size_t)count, args);
}

static void define(kr_vm *vm, const char *signature, kr_function *function, size_t data)
{
    assert_non_null(kr_define(vm, kr_module(vm, "__main__"), signature, function, (void *)data));
}

static void a_signature_binds_as_a_def_does(void **state)
{
    kr_vm *vm = *state;

    define(vm, "mix(a, /, b=2, *rest, c='c', **more)", echo, 5);
    assert_gives(vm, "mix(1)", "(1, 2, (), 'c', {})");
    assert_gives(vm, "mix(1, 3, 4, c=5, a=6)", "(1, 3, (4,), 5, {'a': 6})");
    assert_raises(vm, "mix()", "TypeError", "mix() missing 1 required positional argument: 'a'");
    assert_gives(vm, "mix", "<host function mix>");
    define(vm, "many(a, b, c, d, e, f, g, h, i, j=[10])", echo, 10);
    assert_gives(vm, "many(*range(9))[-2:]", "(8, [10])");
}

static void annotations_are_checked(void **state)
{
    kr_vm *vm = *state;

    define(vm, "scale(x: float, unit: str | None = None)", echo, 2);
    assert_gives(vm, "scale(2), scale(0.5, 'm')", "((2, None), (0.5, 'm'))");
    assert_raises(vm, "scale('2')", "TypeError", "scale() argument 'x' must be float, not str");
    assert_raises(vm, "scale(1, 2)", "TypeError", "scale() argument 'unit' must be str | None, not int");
}

static void a_bad_signature_is_refused(void **state)
{
    static const char *const signatures[] = {"", "f", "f(a, a)", "f(x: list[int])", "f(x=unknown)", "f(): 0\ndef g()"};

    for (size_t i = 0; i < sizeof signatures / sizeof *signatures; i++)
        assert_null(kr_define(*state, kr_none(*state), signatures[i], echo, NULL));
}

static void a_script_cannot_change_what_the_host_is_given(void **state)
{
    kr_vm *vm = *state;

    define(vm, "pair(a, b)", echo, 2);
    assert_raises(vm, "pair.__wrapped__.__code__ = (lambda: 0).__code__; pair()", "RuntimeError",
                  "the signature of pair() has been replaced");
}

static kr_value refuse(kr_vm *vm, const kr_value *args, void *data)
{
    return kr_raise(vm, kr_to_str(vm, args[0], NULL), "%d%% refused", 100);
}

static kr_value call_back(kr_vm *vm, const kr_value *args, void *data)
{
    return kr_call(vm, args[0], 0, NULL);
}

static kr_value forget_to_raise(kr_vm *vm, const kr_value *args, void *data)
{
    return NULL;
}

static void failures_pass_through_the_host(void **state)
{
    kr_vm *vm = *state;

    define(vm, "refuse(type)", refuse, 0);
    define(vm, "call_back(function)", call_back, 0);
    define(vm, "forget()", forget_to_raise, 0);
    assert_raises(vm, "refuse('ValueError')", "ValueError", "100% refused");
    assert_raises(vm, "refuse('Oops')", "SystemError", "kr_raise: no built-in exception is named 'Oops'");
    assert_raises(vm, "forget()", "SystemError", "forget() returned NULL, but nothing has failed");
    assert_raises(vm, "call_back(lambda: 1 // 0)", "ZeroDivisionError", "integer division or modulo by zero");
    assert_int_equal(kr_last_error(vm)->frame_count, 2);
    assert_null(kr_raise_value(vm, kr_eval(vm, "StopIteration")));
    assert_error(vm, "StopIteration", "");
}

static void recursion_through_the_host_ends_in_an_error(void **state)
{
    kr_vm *vm = *state;

    define(vm, "call_back(function)", call_back, 0);
    assert_int_equal(kr_exec(vm, "def again(): call_back(again)\nagain()"), KR_ERROR);
    assert_string_equal(kr_last_error(vm)->type, "RecursionError");
}

static int live_cells;

static void cell_destroy(void *cell)
{
    live_cells--;
    free(cell);
}

static const kr_type cell_type = {"store.Cell", cell_destroy}, other_type = {"store.Other"};

static kr_value cell_new(kr_vm *vm, const kr_value *args, void *data)
{
    live_cells++;
    return kr_wrap(vm, &cell_type, calloc(1, sizeof(int64_t)));
}

static kr_value cell_add(kr_vm *vm, const kr_value *args, void *data)
{
    int64_t *cell = kr_unwrap(vm, &cell_type, args[0]), amount;

    if (!cell || kr_to_int(vm, args[1], &amount) != KR_OK)
        return NULL;
    return kr_int(vm, *cell += amount);
}

static void a_host_type_has_methods_and_a_destructor(void **state)
{
    kr_vm *vm = kr_new(NULL);
    kr_value class = kr_class(vm, &cell_type), main = kr_module(vm, "__main__");

    kr_define(vm, class, "__new__(cls)", cell_new, NULL);
    kr_define(vm, class, "add(self, amount: int = 1)", cell_add, NULL);
    kr_define(vm, class, "__call__(self, amount)", cell_add, NULL);
    assert_ok(vm, kr_set(vm, main, "Cell", class));
    assert_ok(vm, kr_set(vm, main, "other", kr_wrap(vm, &other_type, vm)));
    assert_gives(vm, "Cell, (cell := Cell()).add(), cell(5)", "(<class 'store.Cell'>, 1, 6)");
    assert_raises(vm, "Cell.add(other)", "TypeError", "expected store.Cell, not Other");
    assert_int_equal(kr_exec(vm, "other.__class__ = Cell; other.add()"), KR_ERROR);
    assert_int_equal(kr_exec(vm, "object.__new__(Cell).add()"), KR_ERROR);

    assert_runs(vm, "for _ in range(100): Cell()\nimport gc; gc.collect()");
    assert_in_range(live_cells, 1, 5);
    kr_free(vm);
    assert_int_equal(live_cells, 0);
}

TESTS(VM_TEST(a_signature_binds_as_a_def_does), VM_TEST(annotations_are_checked), VM_TEST(a_bad_signature_is_refused),
      VM_TEST(a_script_cannot_change_what_the_host_is_given), VM_TEST(failures_pass_through_the_host),
      VM_TEST(recursion_through_the_host_ends_in_an_error), TEST(a_host_type_has_methods_and_a_destructor))
