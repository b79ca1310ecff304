/* Values between C and Python, and how long they live. */
#include "embedding.h"

static void scalars_make_the_round_trip(void **state)
{
    kr_vm *vm = *state;
    const int64_t ints[] = {0, -1, INT64_MAX, INT64_MIN};
    const double floats[] = {0.0, -1.5, 1e300, 5e-324};
    bool truth;

    for (size_t i = 0; i < 4; i++) {
        int64_t whole;
        double real;

        assert_ok(vm, kr_to_int(vm, kr_int(vm, ints[i]), &whole));
        assert_ok(vm, kr_to_float(vm, kr_float(vm, floats[i]), &real));
        assert_true(whole == ints[i] && real == floats[i]);
    }
    assert_ok(vm, kr_to_bool(vm, kr_eval(vm, "[0]"), &truth));
    assert_true(truth);
    assert_ptr_equal(kr_eval(vm, "1 > 2"), kr_bool(vm, false));
    assert_ptr_equal(kr_eval(vm, "  None"), kr_none(vm));
}

static void a_number_that_does_not_suit_is_an_error(void **state)
{
    kr_vm *vm = *state;
    int64_t whole;
    double real;

    assert_int_equal(kr_to_int(vm, kr_eval(vm, "2 ** 63"), &whole), KR_ERROR);
    assert_error(vm, "OverflowError", "int too large to convert to a 64-bit C integer");
    assert_int_equal(kr_to_int(vm, kr_float(vm, 1), &whole), KR_ERROR);
    assert_error(vm, "TypeError", "'float' object cannot be interpreted as an integer");
    assert_int_equal(kr_to_float(vm, kr_str(vm, "1"), &real), KR_ERROR);
    assert_error(vm, "TypeError", "must be real number, not str");
}

static void text_is_utf8_and_may_hold_a_nul(void **state)
{
    kr_vm *vm = *state;
    kr_value text = kr_str_sized(vm, "é\0z", 4);
    size_t size;

    assert_repr(vm, text, "'é\\x00z'");
    assert_memory_equal(kr_to_str(vm, text, &size), "é\0z", 5);
    assert_int_equal(size, 4);
    assert_null(kr_to_str(vm, text, NULL));
    assert_error(vm, "ValueError", "embedded null character");
    assert_null(kr_str(vm, "\xff"));
    assert_string_equal(kr_last_error(vm)->type, "UnicodeDecodeError");
    assert_null(kr_to_str(vm, kr_eval(vm, "'\\ud800'"), NULL));
    assert_string_equal(kr_last_error(vm)->type, "UnicodeEncodeError");
    assert_repr(vm, kr_str_sized(vm, NULL, 0), "''");
}

static void bytes_from_a_mutable_buffer_are_a_copy(void **state)
{
    kr_vm *vm = *state;
    kr_value buffer = kr_eval(vm, "bytearray(b'abc')");
    size_t size;
    const char *bytes = kr_to_bytes(vm, buffer, &size);

    assert_ok(vm, kr_set_item(vm, buffer, kr_int(vm, 0), kr_int(vm, 'x')));
    assert_string_equal(bytes, "abc");
    assert_int_equal(size, 3);
    assert_repr(vm, kr_bytes(vm, "\0\xff", 2), "b'\\x00\\xff'");
    assert_repr(vm, kr_bytes(vm, NULL, 0), "b''");
}

static void containers_are_built_and_read(void **state)
{
    kr_vm *vm = *state;
    kr_value dict = kr_dict(vm), key = kr_tuple(vm, VALUES(kr_int(vm, 1), kr_str(vm, "a")));
    size_t len;

    assert_ok(vm, kr_set_item(vm, dict, key, kr_list(vm, 0, NULL)));
    assert_non_null(kr_call_method(vm, kr_get_item(vm, dict, key), "append", VALUES(kr_none(vm))));
    assert_repr(vm, dict, "{(1, 'a'): [None]}");
    assert_ok(vm, kr_len(vm, key, &len));
    assert_int_equal(len, 2);
    assert_null(kr_get_item(vm, dict, kr_int(vm, 7)));
    assert_error(vm, "KeyError", "7");
}

static void kinds_go_by_the_base_type(void **state)
{
    static const char *const sources[] = {
        [KR_OTHER] = "...", [KR_NONE] = "None", [KR_BOOL] = "True",
        [KR_INT] = "9**99", [KR_FLOAT] = "1.5", [KR_STR] = "type('Name', (str,), {})()",
        [KR_BYTES] = "b''", [KR_LIST] = "[]",   [KR_TUPLE] = "()",
        [KR_DICT] = "{}",
    };

    for (int kind = KR_OTHER; kind <= KR_DICT; kind++)
        assert_int_equal(kr_kind_of(*state, kr_eval(*state, sources[kind])), kind);
}

static void functions_are_called_in_three_ways(void **state)
{
    kr_vm *vm = *state;
    kr_value power = kr_eval(vm, "lambda base, exponent=2: base ** exponent");

    assert_repr(vm, kr_call(vm, power, VALUES(kr_int(vm, 3))), "9");
    assert_repr(vm, kr_apply(vm, power, kr_eval(vm, "[2]"), kr_eval(vm, "{'exponent': 5}")), "32");
    assert_repr(vm, kr_call_method(vm, kr_str(vm, "a b"), "split", 0, NULL), "['a', 'b']");
    assert_null(kr_apply(vm, power, kr_eval(vm, "[2]"), kr_eval(vm, "{1: 5}")));
    assert_error(vm, "TypeError", "keywords must be strings");
}

static void a_generator_is_driven_to_its_result(void **state)
{
    kr_vm *vm = *state;
    kr_value generator, item;

    assert_runs(vm, "def double():\n    return 2 * (yield 'ready')");
    generator = kr_eval(vm, "double()");
    assert_ok(vm, kr_next(vm, generator, &item));
    assert_repr(vm, item, "'ready'");
    assert_int_equal(kr_send(vm, generator, kr_int(vm, 21), &item), KR_DONE);
    assert_repr(vm, item, "42");
    assert_int_equal(kr_next(vm, kr_iter(vm, kr_dict(vm)), &item), KR_DONE);
    assert_int_equal(kr_next(vm, kr_int(vm, 1), &item), KR_ERROR);
    assert_string_equal(kr_last_error(vm)->type, "TypeError");
}

static void count_destruction(void *count)
{
    ++*(int *)count;
}

static const kr_type counter_type = {"test.Counter", count_destruction};

/* A stale word on the C stack may keep one or two for longer. */
static void a_value_lives_until_its_scope_ends_unless_kept(void **state)
{
    kr_vm *vm = *state;
    static int scoped, kept;
    kr_value values[20];
    size_t scope = kr_begin_scope(vm);

    for (int i = 0; i < 20; i++) {
        kr_wrap(vm, &counter_type, &scoped);
        values[i] = kr_keep(vm, kr_keep(vm, kr_wrap(vm, &counter_type, &kept)));
    }
    assert_runs(vm, "import gc; gc.collect()");
    assert_int_equal(scoped + kept, 0);

    kr_end_scope(vm, scope);
    for (int drops = 1; drops <= 2; drops++) {
        assert_int_equal(kept, 0);
        for (int i = 0; i < 20; i++)
            kr_drop(vm, values[i]);
        assert_runs(vm, "gc.collect()");
        assert_in_range(scoped, 18, 20);
    }
    assert_in_range(kept, 18, 20);
}

TESTS(VM_TEST(scalars_make_the_round_trip), VM_TEST(a_number_that_does_not_suit_is_an_error),
      VM_TEST(text_is_utf8_and_may_hold_a_nul), VM_TEST(bytes_from_a_mutable_buffer_are_a_copy),
      VM_TEST(containers_are_built_and_read), VM_TEST(kinds_go_by_the_base_type),
      VM_TEST(functions_are_called_in_three_ways), VM_TEST(a_generator_is_driven_to_its_result),
      VM_TEST(a_value_lives_until_its_scope_ends_unless_kept))
