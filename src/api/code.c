/* Compiling, running and importing. */
#include "api/internal.h"
#include "bytecode/marshal.h"
#include "compiler/compiler.h"
#include "interp/frame.h"
#include "runtime/import.h"

static Code *compile(Vm *vm, Span source, Str *file, kr_form form, bool is_text)
{
    CompileOptions options = {file, form == KR_EXPRESSION ? COMPILE_EVAL : COMPILE_EXEC, .is_text = is_text};

    return compile_source(vm, source.data, source.size, &options);
}

Code *api_compile(Vm *vm, Span source, Str *file, kr_form form)
{
    if (form != KR_PYC)
        return compile(vm, source, file, form, false);

    Code *code = pyc_load(vm, source.data, source.size, file);
    code_verify_all(vm, code);
    return code;
}

Value api_run_code(Vm *vm, Value code, Value globals)
{
    if (!is_code(code))
        raise_error(vm, EXC_TypeError, "expected a code object, not %T", code);
    if (as_code(code)->free_count)
        raise_error(vm, EXC_TypeError, "a code object with free variables cannot be run by itself");
    if (!is_module(globals) && !is_dict(globals))
        raise_error(vm, EXC_TypeError, "globals must be a module or a dict, not %T", globals);

    Dict *dict = is_module(globals) ? as_module(globals)->dict : as_dict(globals);
    dict_set_default(vm, dict, to_value(NAME("__builtins__")), to_value(vm->roots.builtins));
    return run_code(vm, as_code(code), dict, to_value(dict), NULL);
}

typedef struct Source {
    Span bytes;
    kr_form form;
} Source;

static Value compile_given(Vm *vm, const Request *request)
{
    const Source *source = request->data;

    return to_value(api_compile(vm, source->bytes, api_str(vm, request->text), source->form));
}

kr_value kr_compile(kr_vm *api, const void *bytes, size_t size, const char *file, kr_form form)
{
    Source source = {{size ? (char *)bytes : "", size}, form};

    return API_VALUE(api, compile_given, .text = file, .data = &source);
}

static Value run_given(Vm *vm, const Request *request)
{
    return api_run_code(vm, request->values.values[0], request->values.values[1]);
}

kr_value kr_run(kr_vm *api, kr_value code, kr_value globals)
{
    return API_VALUE(api, run_given, VALUES(code, globals));
}

static Value run_in_main(Vm *vm, const char *text, kr_form form)
{
    Code *code = api_compile(vm, (Span){(char *)text, strlen(text)}, NAME("<string>"), form);

    return api_run_code(vm, to_value(code), import_module(vm, "__main__"));
}

static Value run_statements(Vm *vm, const Request *request)
{
    return run_in_main(vm, request->text, KR_STATEMENTS);
}

kr_status kr_exec(kr_vm *api, const char *source)
{
    return API_STATUS(api, run_statements, .text = source);
}

static Value run_expression(Vm *vm, const Request *request)
{
    return run_in_main(vm, request->text + strspn(request->text, " \t"), KR_EXPRESSION);
}

kr_value kr_eval(kr_vm *api, const char *source)
{
    return API_VALUE(api, run_expression, .text = source);
}

/* ---- Modules ---- */

static Value import_named(Vm *vm, const Request *request)
{
    return import_with_level(vm, to_value(api_name(vm, request->text)), NONE, TUPLE(vm, to_value(NAME("__name__"))), 0);
}

kr_value kr_import(kr_vm *api, const char *name)
{
    return API_VALUE(api, import_named, .text = name);
}

/* A dotted name makes the packages above it too. */
static Value provide_module(Vm *vm, Str *name)
{
    Value module = import_loaded(vm, name);
    const char *dot = memrchr(name->data, '.', name->size);

    if (module)
        return module;
    stack_check(vm);
    module = to_value(module_new(vm, name));
    if (dot) {
        size_t split = (size_t)(dot - name->data);
        Value parent = provide_module(vm, str_cut(vm, name, 0, split));

        if (!get_attr_optional(vm, parent, NAME("__path__")))
            set_attr(vm, parent, NAME("__path__"), to_value(list_new(vm, 0)));
        set_attr(vm, parent, str_intern(vm, str_cut(vm, name, split + 1, name->size)), module);
    }
    dict_set_str(vm, vm->roots.modules, name, module);
    return module;
}

static Value provide_named(Vm *vm, const Request *request)
{
    return provide_module(vm, api_name(vm, request->text));
}

kr_value kr_module(kr_vm *api, const char *name)
{
    return API_VALUE(api, provide_named, .text = name);
}

static Value add_finder(Vm *vm, const Request *request)
{
    return CALL(vm, import_attribute(vm, "_krait.host_finder", "install"), request->values.values[0]);
}

kr_status kr_add_finder(kr_vm *api, kr_value finder)
{
    return API_STATUS(api, add_finder, VALUES(finder));
}
