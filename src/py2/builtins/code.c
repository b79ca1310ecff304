/* The exec statement, and the built-in functions that compile or run code or look at the frame that called them. */
#include "py2/code.h"

#include <errno.h>

#include "object/buffer.h"
#include "object/type/private.h"
#include "py2/classes/classes.h"
#include "py2/compiler/compiler.h"
#include "py2/file.h"
#include "py2/import.h"
#include "py2/print.h"
#include "py2/text/strings.h"
#include "runtime/import.h"
#include "runtime/runtime.h"

static Frame *calling_frame(Vm *vm)
{
    if (!vm->run.frame)
        raise_error(vm, EXC_SystemError, "frame does not exist");
    return vm->run.frame;
}

static Value builtin_locals(Vm *vm, Value self, const Arg *arg)
{
    return frame_locals(vm, calling_frame(vm));
}

static Value builtin_vars(Vm *vm, Value self, const Arg *arg)
{
    Value dict = arg[0].value ? get_attr_optional(vm, arg[0].value, NAME("__dict__")) : builtin_locals(vm, self, arg);

    if (!dict)
        raise_error(vm, EXC_TypeError, "vars() argument must have __dict__ attribute");
    return dict;
}

static Value attribute_names(Vm *vm, Value object)
{
    Value hook = special_method(vm, object, NAME("__dir__"));

    if (hook)
        return call(vm, hook, NO_ARGS);

    Value own = is_type(object) ? EMPTY : get_attr_optional(vm, object, NAME("__dict__"));
    if (is_module(object) && (!own || !is_dict(own)))
        raise_error(vm, EXC_TypeError, "<module>.__dict__ is not a dictionary");

    Dict *names = own && is_dict(own) ? dict_copy(vm, as_dict(own)) : dict_new(vm);
    Value class = is_type(object)     ? object
                  : is_module(object) ? EMPTY
                                      : get_attr_optional(vm, object, NAME("__class__"));
    if (class)
        type_collect_names(vm, class, names);
    return to_value(dict_keys(vm, names));
}

static Value builtin_dir(Vm *vm, Value self, const Arg *arg)
{
    Value names = arg[0].value ? attribute_names(vm, arg[0].value)
                               : call_method(vm, builtin_locals(vm, self, arg), NAME("keys"), NO_ARGS);

    if (!is_list(names))
        raise_error(vm, EXC_TypeError, "%s must return a list, not %T", arg[0].value ? "__dir__()" : "keys()", names);
    list_sort(vm, as_list(names), NONE, false);
    return names;
}

/* ---- Compiling ---- */

static int inherited_flags(Vm *vm)
{
    return vm->run.frame ? frame_code(vm->run.frame)->flags & FUTURE_FLAGS : 0;
}

static Value compile_value(Vm *vm, Value source, CompileOptions options, bool skips_indent)
{
    Span text = is_basestring(source) ? string_span(vm, source) : buffer_span(vm, source);

    if (is_unicode(source))
        text = (Span){(char *)as_str(source)->data, as_str(source)->size};
    if (memchr(text.data, 0, text.size))
        raise_error(vm, EXC_TypeError, "expected string without null bytes");
    while (skips_indent && text.size && (*text.data == ' ' || *text.data == '\t'))
        text = (Span){text.data + 1, text.size - 1};
    options.optimize = vm->config->optimize;
    options.is_text = is_unicode(source);
    if (options.flags & COMPILE_ONLY_AST)
        return python2_syntax_tree(vm, text.data, text.size, &options);
    return to_value(compile_source(vm, text.data, text.size, &options));
}

static CompileMode mode_named(Vm *vm, const char *name)
{
    static const char *const names[] = {[COMPILE_EXEC] = "exec", [COMPILE_EVAL] = "eval", [COMPILE_SINGLE] = "single"};

    for (CompileMode mode = 0; mode < COUNT_OF(names); mode++) {
        if (strcmp(name, names[mode]) == 0)
            return mode;
    }
    raise_error(vm, EXC_ValueError, "compile() arg 3 must be 'exec', 'eval' or 'single'");
}

static bool is_syntax_tree(Vm *vm, Value value)
{
    return !is_basestring(value) && !has_buffer(vm, value) &&
           type_is_subtype(type_of(vm, value), as_type(import_attribute(vm, "_ast", "AST")));
}

static Value builtin_compile(Vm *vm, Value self, const Arg *arg)
{
    int flags = (int)arg[3].index & ~CODE_NESTED;

    if (flags & ~(FUTURE_FLAGS | COMPILE_DONT_IMPLY_DEDENT | COMPILE_ONLY_AST))
        raise_error(vm, EXC_ValueError, "compile(): unrecognised flags");
    if (is_syntax_tree(vm, arg[0].value))
        raise_error(vm, EXC_NotImplementedError, "Krait can't compile a Python 2 syntax tree");
    flags |= arg[4].index ? 0 : inherited_flags(vm);
    return compile_value(vm, arg[0].value,
                         (CompileOptions){arg[1].str, mode_named(vm, arg[2].text), flags | COMPILE_FROM_STRING}, false);
}

/* ---- Running ---- */

static bool is_mapping(Vm *vm, Value value)
{
    if (is_classic_instance(vm, value))
        return special_method(vm, value, NAME("__getitem__"));
    return type_of(vm, value)->slots.get_item && !type_lookup(vm, type_of(vm, value), NAME("__getslice__"));
}

/* globals is a dict or NONE, and locals a mapping or NONE. */
static Value run_in(Vm *vm, Code *code, Value globals, Value locals)
{
    if (globals == NONE) {
        globals = to_value(calling_frame(vm)->function->globals);
        locals = locals == NONE ? frame_locals(vm, vm->run.frame) : locals;
    }
    dict_set_default(vm, as_dict(globals), to_value(NAME("__builtins__")), current_builtins(vm));
    return run_code(vm, code, as_dict(globals), locals == NONE ? globals : locals, NULL);
}

static Code *code_to_run(Vm *vm, Value program, CompileMode mode, const char *runner)
{
    if (!is_code(program))
        return as_code(compile_value(
            vm, program, (CompileOptions){NAME("<string>"), mode, inherited_flags(vm) | COMPILE_FROM_STRING},
            mode == COMPILE_EVAL));
    if (as_code(program)->free_count)
        raise_error(vm, EXC_TypeError, "code object passed to %s may not contain free variables", runner);
    return as_code(program);
}

static Value builtin_eval(Vm *vm, Value self, const Arg *arg)
{
    if (arg[2].value != NONE && !is_mapping(vm, arg[2].value))
        raise_error(vm, EXC_TypeError, "locals must be a mapping");
    if (arg[1].value != NONE && !is_dict(arg[1].value))
        raise_error(vm, EXC_TypeError,
                    is_mapping(vm, arg[1].value) ? "globals must be a real dict; try eval(expr, {}, mapping)"
                                                 : "globals must be a dict");
    if (!is_code(arg[0].value) && !is_basestring(arg[0].value))
        raise_error(vm, EXC_TypeError, "eval() arg 1 must be a string or code object");
    return run_in(vm, code_to_run(vm, arg[0].value, COMPILE_EVAL, "eval()"), arg[1].value, arg[2].value);
}

static Value builtin_input(Vm *vm, Value self, const Arg *arg)
{
    return builtin_eval(vm, self, (Arg[]){{python2_raw_input(vm, self, arg)}, {NONE}, {NONE}});
}

static Code *compile_file(Vm *vm, Value source, Str *filename)
{
    return as_code(compile_value(vm, source, (CompileOptions){filename, COMPILE_EXEC, inherited_flags(vm)}, false));
}

static Value builtin_execfile(Vm *vm, Value self, const Arg *arg)
{
    if (arg[2].value != NONE && !is_mapping(vm, arg[2].value))
        raise_error(vm, EXC_TypeError, "locals must be a mapping");

    Value file = CALL(vm, to_value(type_from_spec(vm, &file_spec)), arg[0].value);
    Value source = call_method(vm, file, NAME("read"), NO_ARGS);

    call_method(vm, file, NAME("close"), NO_ARGS);
    run_in(vm, compile_file(vm, source, arg[0].str), to_value_or_none(arg[1].dict), arg[2].value);
    return NONE;
}

/* What the code assigned to the names of the frame's variables goes back to them. */
static void update_variables(Vm *vm, Frame *frame)
{
    const Code *code = frame_code(frame);
    Value locals = frame_namespace(frame);

    for (size_t i = 0; locals && i < code->local_names->len - (size_t)code->free_count; i++) {
        Value value = get_item_optional(vm, locals, code->local_names->items[i]);

        if (value)
            frame_set_variable(vm, frame_object(vm, frame), i, value);
    }
}

void python2_exec(Vm *vm, Frame *frame, Value program, Value globals, Value locals)
{
    const Tuple *parts = is_tuple(program) && globals == NONE ? as_tuple(program) : vm->roots.empty_tuple;

    if (parts->len == 2 || parts->len == 3) { /* exec(program, globals), as if it were a function */
        program = parts->items[0];
        globals = parts->items[1];
        locals = parts->len == 3 ? parts->items[2] : NONE;
    }
    if (has_spec(vm, program, &file_spec))
        program = to_value(compile_file(vm, call_method(vm, program, NAME("read"), NO_ARGS),
                                        value_str(vm, to_value_or_none(((File *)program)->name))));
    if (!is_code(program) && !is_basestring(program))
        raise_error(vm, EXC_TypeError, "exec: arg 1 must be a string, file, or code object");
    if (globals != NONE && !is_dict(globals))
        raise_error(vm, EXC_TypeError, "exec: arg 2 must be a dictionary or None");
    if (locals != NONE && !is_mapping(vm, locals))
        raise_error(vm, EXC_TypeError, "exec: arg 3 must be a mapping or None");
    run_in(vm, code_to_run(vm, program, COMPILE_EXEC, "exec"), globals, locals);
    if (globals == NONE && locals == NONE)
        update_variables(vm, frame);
}

/* ---- Importing ---- */

static Value builtin_import(Vm *vm, Value self, const Arg *arg)
{
    return python2_import(vm, str_exact(vm, arg[0].str), arg[1].value, arg[3].value, (int)arg[4].index);
}

static Value builtin_reload(Vm *vm, Value self, const Arg *arg)
{
    if (!is_module(arg[0].value))
        raise_error(vm, EXC_TypeError, "reload() argument must be module");
    return python2_reload(vm, as_module(arg[0].value));
}

const Method python2_code_functions[] = {
    {"__import__(name: str, globals = None, locals = None, fromlist = None, level: int = -1)", builtin_import,
     "What an import statement calls. At level -1 it looks in the importer's package first."},
    {"compile(source, filename: str, mode: text, flags: int = 0, dont_inherit: int = 0)", builtin_compile,
     "A code object for source in the mode 'exec', 'eval' or 'single'."},
    {"dir(object = ?, /)", builtin_dir, "The sorted names of the object's attributes, or of the local variables."},
    {"eval(source, globals = None, locals = None, /)", builtin_eval,
     "The value of an expression or a code object, in these namespaces or the caller's."},
    {"execfile(filename: str, globals: dict = ?, locals = None, /)", builtin_execfile,
     "Run a source file, in these namespaces or the caller's."},
    {"input(prompt = ?, /)", builtin_input, "Return eval(raw_input(prompt))."},
    {"locals()", builtin_locals, "The caller's local variables."},
    {"reload(module, /)", builtin_reload, "Run a module's file again in the same namespace."},
    {"vars(object = ?, /)", builtin_vars, "The object's __dict__, or locals()."},
    {0},
};
