/* What the tests of krait.h share. They use nothing else of Krait's, and link to the shared library. */
#pragma once

#include <krait.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static inline int make_vm(void **state)
{
    *state = kr_new(NULL);
    return !*state;
}

static inline int free_vm(void **state)
{
    kr_free(*state);
    return 0;
}

/* A test whose state is a VM with the default options. */
#define VM_TEST(name) cmocka_unit_test_setup_teardown(name, make_vm, free_vm)
#define TEST cmocka_unit_test
#define TESTS(...)                                        \
    int main(void)                                        \
    {                                                     \
        const struct CMUnitTest tests[] = {__VA_ARGS__};  \
        return cmocka_run_group_tests(tests, NULL, NULL); \
    }

#define NEW_VM(...) kr_new(&(kr_options){sizeof(kr_options), __VA_ARGS__})
#define VALUES(...) sizeof((kr_value[]){__VA_ARGS__}) / sizeof(kr_value), ((kr_value[]){__VA_ARGS__})

static inline const char *shown(kr_vm *vm, kr_value value)
{
    const char *text = kr_repr(vm, value);

    return text ? text : kr_last_error(vm)->traceback;
}

static inline const char *outcome(kr_vm *vm, kr_status status)
{
    return status == KR_OK ? "ok" : kr_last_error(vm)->traceback;
}

static inline kr_value statements(kr_vm *vm, const char *source)
{
    return kr_compile(vm, source, strlen(source), "script.py", KR_STATEMENTS);
}

#define assert_repr(vm, value, text) assert_string_equal(shown(vm, value), text)
#define assert_ok(vm, status) assert_string_equal(outcome(vm, status), "ok")
#define assert_runs(vm, source) assert_ok(vm, kr_exec(vm, source))
#define assert_gives(vm, source, text) assert_repr(vm, kr_eval(vm, source), text)
#define assert_error(vm, type_name, text)                        \
    do {                                                         \
        assert_non_null(kr_last_error(vm));                      \
        assert_string_equal(kr_last_error(vm)->type, type_name); \
        assert_string_equal(kr_last_error(vm)->message, text);   \
    } while (0)
#define assert_raises(vm, source, type_name, text)       \
    do {                                                 \
        assert_int_equal(kr_exec(vm, source), KR_ERROR); \
        assert_error(vm, type_name, text);               \
    } while (0)
