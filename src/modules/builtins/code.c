/* The built-in functions that compile or run code, or look at the frame that called them. */
#include "base/utf8.h"
#include "compiler/ast_object.h"
#include "compiler/compiler.h"
#include "interp/frame.h"
#include "modules/builtins/builtins.h"
#include "object/buffer.h"
#include "object/bytes.h"
#include "object/codec.h"
#include "runtime/import.h"
#include "runtime/runtime.h"
#include "runtime/sys.h"

static Frame *calling_frame(Vm *vm)
{
    if (!vm->run.frame)
        raise_error(vm, EXC_SystemError, "frame does not exist");
    return vm->run.frame;
}

static Value builtin_globals(Vm *vm, Value self, const Arg *arg)
{
    return to_value(calling_frame(vm)->function->globals);
}

static Value builtin_locals(Vm *vm, Value self, const Arg *arg)
{
    return frame_locals(vm, calling_frame(vm));
}

static Value builtin_vars(Vm *vm, Value self, const Arg *arg)
{
    if (!arg[0].value)
        return builtin_locals(vm, self, arg);

    Value dict = get_attr_optional(vm, arg[0].value, NAME("__dict__"));
    if (!dict)
        raise_error(vm, EXC_TypeError, "vars() argument must have __dict__ attribute");
    return dict;
}

static Value builtin_dir(Vm *vm, Value self, const Arg *arg)
{
    if (arg[0].value)
        return to_value(value_dir(vm, arg[0].value));

    List *names = list_from_iterable(vm, call_method(vm, builtin_locals(vm, self, arg), NAME("keys"), NO_ARGS));
    list_sort(vm, names, NONE, false);
    return to_value(names);
}

static Value builtin_import(Vm *vm, Value self, const Arg *arg)
{
    return import_with_level(vm, arg[0].value, arg[1].value, arg[3].value, arg[4].index);
}

/* ---- compile ---- */

static int inherited_flags(Vm *vm)
{
    if (!vm->run.frame)
        return 0;

    const Code *code = frame_code(vm->run.frame);
    bool has_lower_bits = code->version->family == FAMILY_36; /* 3.8 moved them up */
    return (has_lower_bits ? (code->flags & COMPILE_FUTURE_FLAGS >> 4) << 4 : code->flags) & COMPILE_FUTURE_FLAGS;
}

static Span source_span(Vm *vm, Value source, CompileOptions *options, const char *complaint)
{
    options->is_text = is_str(source);
    if (!options->is_text && !has_buffer(vm, source))
        raise_error(vm, EXC_TypeError, "%s", complaint);
    if (!options->is_text)
        return buffer_steady_span(vm, source);

    Str *text = as_str(source);
    if (!str_is_ascii(text) && utf8_find_surrogate(text->data, text->size) < text->size)
        str_encode(vm, text, NULL, NULL); /* raises the right error */
    return (Span){(char *)text->data, text->size};
}

static Str *filename_argument(Vm *vm, Value path)
{
    if (!is_str(path) && !is_bytes(path)) {
        Value given = path;

        path = call_special(vm, given, NAME("__fspath__"), NO_ARGS);
        if (!path)
            raise_error(vm, EXC_TypeError, "expected str, bytes or os.PathLike object, not %T", given);
        if (!is_str(path) && !is_bytes(path))
            raise_error(vm, EXC_TypeError, "expected %T.__fspath__() to return str or bytes, not %T", given, path);
    }

    Str *name = is_str(path) ? as_str(path) : str_from_os(vm, as_bytes(path)->data, as_bytes(path)->size);
    if (memchr(name->data, 0, name->size))
        raise_error(vm, EXC_ValueError, "embedded null character");
    return name;
}

static CompileMode mode_argument(Vm *vm, const char *name, int flags)
{
    static const char *const names[] = {[COMPILE_EXEC] = "exec",
                                        [COMPILE_EVAL] = "eval",
                                        [COMPILE_SINGLE] = "single",
                                        [COMPILE_FUNCTION_TYPE] = "func_type"};
    bool wants_tree = flags & COMPILE_ONLY_AST;

    for (CompileMode mode = 0; mode < COUNT_OF(names); mode++) {
        if (strcmp(name, names[mode]) != 0)
            continue;
        if (mode == COMPILE_FUNCTION_TYPE && !wants_tree)
            raise_error(vm, EXC_ValueError, "compile() mode 'func_type' requires flag PyCF_ONLY_AST");
        return mode;
    }
    raise_error(vm, EXC_ValueError,
                wants_tree ? "compile() mode must be 'exec', 'eval', 'single' or 'func_type'"
                           : "compile() mode must be 'exec', 'eval' or 'single'");
}

static Value builtin_compile(Vm *vm, Value self, const Arg *arg)
{
    enum {
        KNOWN_FLAGS = COMPILE_FUTURE_FLAGS | COMPILE_DONT_IMPLY_DEDENT | COMPILE_OPTIMIZED_AST | COMPILE_TYPE_COMMENTS |
                      COMPILE_TOP_LEVEL_AWAIT | COMPILE_INCOMPLETE_INPUT | CODE_NESTED
    };
    Value source = arg[0].value;
    int flags = (int)arg[3].index, optimize = (int)arg[5].index;
    CompileOptions options = {.filename = filename_argument(vm, arg[1].value)};

    if (flags & ~KNOWN_FLAGS)
        raise_error(vm, EXC_ValueError, "compile(): unrecognised flags");
    if (optimize < -1 || optimize > 2)
        raise_error(vm, EXC_ValueError, "compile(): invalid optimize value");
    options.mode = mode_argument(vm, arg[2].text, flags);
    options.flags = (flags & ~CODE_NESTED) | (arg[4].flag ? 0 : inherited_flags(vm));
    options.optimize = optimize < 0 ? vm->config->optimize : optimize;
    if (flags & COMPILE_ONLY_AST && arg[6].index >= 0)
        options.feature_version = (int)arg[6].index;
    audit(vm, "compile", ARGS(source, to_value(options.filename)));
    if (!is_str(source) && !is_bytes(source) && is_ast_object(vm, source))
        return compile_ast_object(vm, source, &options);

    Span text = source_span(vm, source, &options, "compile() arg 1 must be a string, bytes or AST object");
    return compile_text(vm, text.data, text.size, &options);
}

/* ---- eval and exec ---- */

static bool is_mapping(Vm *vm, Value value)
{
    return type_of(vm, value)->slots.get_item;
}

static Code *compile_argument(Vm *vm, Value source, CompileMode mode)
{
    CompileOptions options = {NAME("<string>"), mode, inherited_flags(vm), vm->config->optimize};
    Span text = source_span(vm, source, &options,
                            mode == COMPILE_EVAL ? "eval() arg 1 must be a string, bytes or code object"
                                                 : "exec() arg 1 must be a string, bytes or code object");

    while (mode == COMPILE_EVAL && text.size && (*text.data == ' ' || *text.data == '\t'))
        text = (Span){text.data + 1, text.size - 1};
    audit(vm, "compile", ARGS(source, to_value(options.filename)));
    return compile_source(vm, text.data, text.size, &options);
}

/* globals is a dict or NONE, and locals a mapping or NONE. */
static Value run_in_namespaces(Vm *vm, const Arg *arg, CompileMode mode, Tuple *closure)
{
    Value source = arg[0].value, globals = arg[1].value, locals = arg[2].value;

    if (globals == NONE) {
        globals = to_value(calling_frame(vm)->function->globals);
        if (locals == NONE)
            locals = frame_locals(vm, vm->run.frame);
    } else if (locals == NONE) {
        locals = globals;
    }
    dict_set_default(vm, as_dict(globals), to_value(NAME("__builtins__")),
                     vm->run.frame ? vm->run.frame->function->builtins : to_value(vm->roots.builtins));

    Code *code = is_code(source) ? as_code(source) : compile_argument(vm, source, mode);
    audit(vm, "exec", ARGS(to_value(code)));
    return run_code(vm, code, as_dict(globals), locals, closure);
}

static Value builtin_eval(Vm *vm, Value self, const Arg *arg)
{
    if (arg[2].value != NONE && !is_mapping(vm, arg[2].value))
        raise_error(vm, EXC_TypeError, "locals must be a mapping");
    if (arg[1].value != NONE && !is_dict(arg[1].value))
        raise_error(vm, EXC_TypeError,
                    is_mapping(vm, arg[1].value) ? "globals must be a real dict; try eval(expr, {}, mapping)"
                                                 : "globals must be a dict");
    if (is_code(arg[0].value) && arg[0].code->free_count)
        raise_error(vm, EXC_TypeError, "code object passed to eval() may not contain free variables");
    return run_in_namespaces(vm, arg, COMPILE_EVAL, NULL);
}

static Tuple *closure_argument(Vm *vm, Value source, Value closure)
{
    int wanted = is_code(source) ? as_code(source)->free_count : 0;

    if (closure != NONE && !wanted)
        raise_error(vm, EXC_TypeError,
                    is_code(source) ? "cannot use a closure with this code object"
                                    : "closure can only be used when source is a code object");
    if (!wanted)
        return NULL;

    bool fits = is_exact_tuple(closure) && as_tuple(closure)->len == (size_t)wanted;
    for (int i = 0; fits && i < wanted; i++)
        fits = is_cell(as_tuple(closure)->items[i]);
    if (!fits)
        raise_error(vm, EXC_TypeError, "code object requires a closure of exactly length %d", wanted);
    return as_tuple(closure);
}

static Value builtin_exec(Vm *vm, Value self, const Arg *arg)
{
    if (arg[1].value != NONE && !is_dict(arg[1].value))
        raise_error(vm, EXC_TypeError, "exec() globals must be a dict, not %T", arg[1].value);
    if (arg[2].value != NONE && !is_mapping(vm, arg[2].value))
        raise_error(vm, EXC_TypeError, "locals must be a mapping or None, not %T", arg[2].value);
    run_in_namespaces(vm, arg, COMPILE_EXEC, closure_argument(vm, arg[0].value, arg[3].value));
    return NONE;
}

/* ---- The class statement ---- */

/* Replaces each base that has __mro_entries__ by what that gives. The same tuple if there is none. */
static Tuple *resolve_bases(Vm *vm, Tuple *given)
{
    List *bases = NULL;

    for (size_t i = 0; i < given->len; i++) {
        Value base = given->items[i];
        Value method = is_type(base) ? EMPTY : get_attr_optional(vm, base, NAME("__mro_entries__"));

        if (method) {
            Value entries = CALL(vm, method, to_value(given));
            if (!is_tuple(entries))
                raise_error(vm, EXC_TypeError, "__mro_entries__ must return a tuple");
            bases = bases ? bases : list_from_array(vm, given->items, i);
            list_extend(vm, bases, entries);
        } else if (bases) {
            list_append(vm, bases, base);
        }
    }
    return bases ? tuple_from_array(vm, bases->items, bases->len) : given;
}

static Value prepare_namespace(Vm *vm, Value metaclass, Value name, Tuple *bases, Dict *keywords)
{
    Value prepare =
        metaclass == to_value(CORE_TYPE(vm, TYPE)) ? EMPTY : get_attr_optional(vm, metaclass, NAME("__prepare__"));

    if (!prepare)
        return to_value(dict_new(vm));

    Value namespace = call_with_dict(vm, prepare, (Value[]){name, to_value(bases)}, 2, keywords);
    if (!is_mapping(vm, namespace))
        raise_error(vm, EXC_TypeError, "%U.__prepare__() must return a mapping, not %T",
                    is_type(metaclass) ? type_display_name(vm, as_type(metaclass)) : NAME("<metaclass>"), namespace);
    return namespace;
}

static void check_class_cell(Vm *vm, const Cell *cell, Value name, Value class)
{
    if (!cell->contents)
        raise_error(vm, EXC_RuntimeError,
                    "__class__ not set defining %R as %R. Was __classcell__ propagated to type.__new__?", name, class);
    if (cell->contents != class)
        raise_error(vm, EXC_TypeError, "__class__ set to %R defining %R as %R", cell->contents, name, class);
}

static Value builtin_build_class(Vm *vm, Value self, const Arg *arg)
{
    const Args *args = arg[0].rest;
    Dict *keywords = arg[1].dict;

    if (args->count < 2)
        raise_error(vm, EXC_TypeError, "__build_class__: not enough arguments");
    if (!is_function(args->values[0]))
        raise_error(vm, EXC_TypeError, "__build_class__: func must be a function");
    if (!is_str(args->values[1]))
        raise_error(vm, EXC_TypeError, "__build_class__: name is not a string");

    Function *body = as_function(args->values[0]);
    Value name = args->values[1];
    Tuple *given = tuple_from_array(vm, args->values + 2, args->count - 2), *bases = resolve_bases(vm, given);
    Value metaclass = keywords ? dict_pop(vm, keywords, to_value(NAME("metaclass"))) : EMPTY;
    if (!metaclass)
        metaclass = to_value(bases->len ? type_of(vm, bases->items[0]) : CORE_TYPE(vm, TYPE));
    if (is_type(metaclass))
        metaclass = to_value(type_choose_metaclass(vm, as_type(metaclass), bases));

    Value namespace = prepare_namespace(vm, metaclass, name, bases, keywords);
    Value cell = run_code(vm, body->code, body->globals, namespace, body->closure);
    if (bases != given)
        set_item(vm, namespace, to_value(NAME("__orig_bases__")), to_value(given));

    Value class = call_with_dict(vm, metaclass, (Value[]){name, to_value(bases), namespace}, 3, keywords);
    if (is_type(class) && is_cell(cell))
        check_class_cell(vm, as_cell(cell), name, class);
    return class;
}

const Method builtin_code_functions[] = {
    {"__build_class__(*args, **kwds)", builtin_build_class,
     "What a class statement calls, with a function for its body, its name, its bases and its keywords."},
    {"__import__(name, globals = None, locals = None, fromlist = (), level: int = 0)", builtin_import,
     "What an import statement calls. For a module by name, use importlib.import_module."},
    {"compile(source, filename, mode: text, flags: int = 0, dont_inherit: bool = False, optimize: int = -1, *, "
     "_feature_version: int = -1)",
     builtin_compile, "A code object, or a syntax tree, for source in the mode 'exec', 'eval' or 'single'."},
    {"dir(object = ?, /)", builtin_dir, "The sorted names of the object's attributes, or of the local variables."},
    {"eval(source, /, globals = None, locals = None)", builtin_eval,
     "The value of an expression or a code object, in these namespaces or the caller's."},
    {"exec(source, /, globals = None, locals = None, *, closure = None)", builtin_exec,
     "Run statements or a code object, in these namespaces or the caller's."},
    {"globals()", builtin_globals, "The dict of the caller's global variables."},
    {"locals()", builtin_locals, "The caller's local variables. In a function, this is a copy."},
    {"vars(object = ?, /)", builtin_vars, "The object's __dict__, or locals()."},
    {0},
};
