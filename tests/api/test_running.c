/* Compiling, running, importing, output and errors. */
#include "embedding.h"

static void code_is_compiled_once_and_run_in_many_namespaces(void **state)
{
    kr_vm *vm = *state;
    kr_value code = kr_compile(vm, "abs(x) * 2", 10, "formula", KR_EXPRESSION);
    kr_value module = kr_module(vm, "settings");

    assert_ok(vm, kr_set(vm, module, "x", kr_int(vm, -4)));
    assert_repr(vm, kr_run(vm, code, module), "8");
    assert_repr(vm, kr_run(vm, code, kr_eval(vm, "{'x': 1.5}")), "3.0");
    assert_null(kr_run(vm, code, kr_none(vm)));
    assert_error(vm, "TypeError", "globals must be a module or a dict, not NoneType");
}

static void source_is_read_as_a_file_is(void **state)
{
    kr_vm *vm = *state;
    kr_value main = kr_module(vm, "__main__");

    assert_non_null(kr_run(vm, statements(vm, "\xef\xbb\xbfx = 'é'\r\ny = 1\r"), main));
    assert_non_null(kr_run(vm, statements(vm, "# coding: latin-1\nz = '\xe9'"), main));
    assert_gives(vm, "x, y, z", "('é', 1, 'é')");
}

static void bytecode_runs_unless_it_is_damaged(void **state)
{
    kr_vm *vm = *state;
    size_t size;

    assert_runs(vm, "import marshal; body = marshal.dumps(compile('answer = 6 * 7', 'a.py', 'exec'))");

    const void *pyc = kr_to_bytes(vm, kr_eval(vm, "b'\\xf3\\r\\r\\n' + bytes(12) + body"), &size);
    assert_non_null(kr_run(vm, kr_compile(vm, pyc, size, "a.pyc", KR_PYC), kr_module(vm, "__main__")));
    assert_gives(vm, "answer", "42");
    for (size_t cut = 0; cut < size; cut++)
        assert_null(kr_compile(vm, pyc, cut, "a.pyc", KR_PYC));
}

static void an_error_has_its_frames_and_its_text(void **state)
{
    kr_vm *vm = *state;

    assert_null(kr_last_error(vm));
    assert_null(kr_run(vm, statements(vm, "def fail():\n    raise ValueError('no')\nfail()"), kr_dict(vm)));

    const kr_error *error = kr_last_error(vm);
    assert_error(vm, "ValueError", "no");
    assert_int_equal(error->frame_count, 2);
    assert_string_equal(error->frames[0].file, "script.py");
    assert_string_equal(error->frames[1].function, "fail");
    assert_true(error->frames[0].line == 3 && error->frames[1].line == 2);
    assert_non_null(strstr(error->traceback, "File \"script.py\", line 2, in fail\nValueError: no\n"));
    assert_repr(vm, kr_get(vm, error->exception, "args"), "('no',)");
}

static void a_syntax_error_has_a_frame_for_its_line(void **state)
{
    kr_vm *vm = *state;

    assert_null(statements(vm, "x = 1\nx = = 2"));
    assert_error(vm, "SyntaxError", "invalid syntax (script.py, line 2)");
    assert_int_equal(kr_last_error(vm)->frames[0].line, 2);
}

static void an_exception_that_cannot_be_shown_still_has_a_type(void **state)
{
    assert_raises(*state, "class Odd(Exception):\n    __str__ = None\nraise Odd", "Odd", "");
}

static void exit_is_an_error_like_any_other(void **state)
{
    assert_raises(*state, "import sys; sys.exit(3)", "SystemExit", "3");
    assert_gives(*state, "sys.argv", "['']");
}

static void a_chain_of_calls_keeps_its_first_error(void **state)
{
    kr_vm *vm = *state;
    int64_t number;

    assert_null(kr_get(vm, NULL, "real"));
    assert_string_equal(kr_last_error(vm)->type, "SystemError");

    kr_value list = kr_list(vm, VALUES(kr_import(vm, "absent")));
    assert_int_equal(kr_to_int(vm, kr_call(vm, kr_eval(vm, "len"), VALUES(list)), &number), KR_ERROR);
    assert_error(vm, "ModuleNotFoundError", "No module named 'absent'");
}

static void append_output(void *text, int stream, const char *bytes, size_t size)
{
    size_t used = strlen(text);

    snprintf((char *)text + used, 64 - used, "%s%.*s", stream == 2 ? "!" : "", (int)size, bytes);
}

static void output_goes_to_the_host_in_order(void **state)
{
    char output[64] = "";
    kr_vm *vm = NEW_VM(.write = append_output, .data = output);

    assert_runs(vm, "import sys; print('é', end=''); sys.stderr.write('b'); sys.stdout.buffer.write(b'c')");
    assert_string_equal(output, "é!bc");
    assert_raises(vm, "input()", "EOFError", "EOF when reading a line");
    assert_runs(vm, "import atexit; atexit.register(print, 'bye', end='')");
    kr_free(vm);
    assert_string_equal(output, "é!bcbye");
}

static kr_value find_module(kr_vm *vm, const kr_value *args, void *data)
{
    static const char *const modules[][3] = {
        {"plugins", "plugins/__init__.py", "base = 40"},
        {"plugins.extra", "plugins/extra.py", "from . import base\ntotal = base + 2"},
    };
    const char *name = kr_to_str(vm, args[0], NULL);

    for (size_t i = 0; name && i < 2; i++) {
        if (strcmp(name, modules[i][0]) == 0)
            return kr_compile(vm, modules[i][2], strlen(modules[i][2]), modules[i][1], KR_STATEMENTS);
    }
    return name ? kr_none(vm) : NULL;
}

static void the_host_supplies_modules_and_packages(void **state)
{
    kr_vm *vm = *state;

    assert_ok(vm, kr_set(vm, kr_module(vm, "app.config"), "debug", kr_bool(vm, true)));
    assert_ok(vm, kr_add_finder(vm, kr_define(vm, kr_none(vm), "find(name)", find_module, NULL)));
    assert_runs(vm, "import app.config, keyword\nfrom plugins.extra import total");
    assert_gives(vm, "app.config.debug, total, keyword.iskeyword('if')", "(True, 42, True)");
    assert_repr(vm, kr_get(vm, kr_import(vm, "plugins.extra"), "__name__"), "'plugins.extra'");
}

TESTS(VM_TEST(code_is_compiled_once_and_run_in_many_namespaces), VM_TEST(source_is_read_as_a_file_is),
      VM_TEST(bytecode_runs_unless_it_is_damaged), VM_TEST(an_error_has_its_frames_and_its_text),
      VM_TEST(a_syntax_error_has_a_frame_for_its_line), VM_TEST(an_exception_that_cannot_be_shown_still_has_a_type),
      VM_TEST(exit_is_an_error_like_any_other), VM_TEST(a_chain_of_calls_keeps_its_first_error),
      TEST(output_goes_to_the_host_in_order), VM_TEST(the_host_supplies_modules_and_packages))
