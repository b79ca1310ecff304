/* The two tables through which the core reaches 2.7, and the start and end of such a VM. */
#include "object/function.h"
#include "py2/adapt.h"
#include "py2/classes/classes.h"
#include "py2/code.h"
#include "py2/compiler/compiler.h"
#include "py2/exceptions.h"
#include "py2/file.h"
#include "py2/import.h"
#include "py2/messages.h"
#include "py2/numbers/numbers.h"
#include "py2/print.h"
#include "py2/python2.h"
#include "py2/sequences.h"
#include "py2/text/strings.h"
#include "runtime/runtime.h"
#include "runtime/signals.h"
#include "runtime/sys.h"

/* ---- Instructions ---- */

static Str *description_of(Vm *vm, Value callable)
{
    if (is_bound_method(callable))
        callable = as_bound_method(callable)->function;
    if (is_function(callable) || has_kind(callable, KIND_NATIVE))
        return str_format(vm, "%S()", get_attr(vm, callable, NAME("__name__")));
    if (is_classic_class(vm, callable))
        return str_format(vm, "%N constructor", as_type(callable));
    return str_format(vm, "%T %s", callable, is_classic_instance(vm, callable) ? "instance" : "object");
}

static bool has_text_keys(const Dict *dict)
{
    Value key;

    for (size_t position = 0; dict_next(dict, &position, &key, NULL);) {
        if (!is_str(key))
            return false;
    }
    return true;
}

static void add_keyword(Vm *vm, Value callable, Dict *keywords, Value key, Value value)
{
    Str *name = str_or_null(vm, key);

    if (!name)
        raise_error(vm, EXC_TypeError, "%U keywords must be strings", description_of(vm, callable));
    if (dict_get(vm, keywords, to_value(name)))
        raise_error(vm, EXC_TypeError, "%U got multiple values for keyword argument '%S'", description_of(vm, callable),
                    key);
    dict_set(vm, keywords, to_value(name), value);
}

static Dict *gather_keywords(Vm *vm, Value callable, const Args *pairs, Value mapping)
{
    if (mapping && !pairs->count && is_exact_dict(mapping) && has_text_keys(as_dict(mapping)))
        return as_dict(mapping);
    if (mapping && !is_dict(mapping) && !get_attr_optional(vm, mapping, NAME("keys")))
        raise_error(vm, EXC_TypeError, "%U argument after ** must be a mapping, not %T", description_of(vm, callable),
                    mapping);

    Dict *given = dict_new(vm), *keywords = dict_new(vm);
    Value key, value;
    if (mapping)
        dict_merge(vm, given, mapping, false);
    for (size_t position = 0; dict_next(given, &position, &key, &value);)
        add_keyword(vm, callable, keywords, key, value);
    for (size_t i = 0; i < pairs->count; i += 2)
        add_keyword(vm, callable, keywords, pairs->values[i], pairs->values[i + 1]);
    return keywords;
}

static bool can_be_iterated(Vm *vm, Value value)
{
    if (!is_classic_instance(vm, value))
        return is_iterable(vm, value);
    return special_method(vm, value, NAME("__iter__")) || special_method(vm, value, NAME("__getitem__"));
}

static Tuple *gather_positional(Vm *vm, Value callable, const Args *positional, Value star)
{
    if (star && !can_be_iterated(vm, star))
        raise_error(vm, EXC_TypeError, "%U argument after * must be an iterable, not %N", description_of(vm, callable),
                    visible_type(vm, star));
    if (star && !positional->count)
        return tuple_from_iterable(vm, star);

    List *values = list_from_array(vm, positional->values, positional->count);
    if (star)
        list_extend(vm, values, star);
    return tuple_from_array(vm, values->items, values->len);
}

static Value context_method(Vm *vm, Value manager, Str *name)
{
    Value method = is_classic_instance(vm, manager) ? get_attr(vm, manager, name) : lookup_special(vm, manager, name);

    if (!method)
        raise_error(vm, EXC_AttributeError, "%U", name);
    return method;
}

static Value enter_context(Vm *vm, Value manager, Value *exit)
{
    Value leave = context_method(vm, manager, NAME("__exit__"));
    Value result = call(vm, context_method(vm, manager, NAME("__enter__")), NO_ARGS);

    *exit = leave;
    return result;
}

static const Python2Operations operations = {
    .divide = classic_divide,
    .repr = repr_of,
    .get_slice = sequence_get_slice,
    .set_slice = sequence_set_slice,
    .print_item = print_item,
    .print_newline = print_newline,
    .exec = python2_exec,
    .build_class = class_from_statement,
    .import_from = python2_import_from,
    .gather_positional = gather_positional,
    .gather_keywords = gather_keywords,
    .enter = enter_context,
    .exception_to_raise = exception_from_raise,
    .exception_triple = exception_triple,
    .exception_matches = exception_matches,
};

/* ---- Life cycle ---- */

static void start(Vm *vm)
{
    Value builtins = python2_import_for_core(vm, NAME("__builtin__"));

    vm->roots.builtins = as_module(builtins)->dict;
    vm->roots.sys = as_module(python2_import_for_core(vm, NAME("sys")))->dict;
    module_add(vm, python2_add_module(vm, NAME("__main__")), "__builtins__", builtins);
    files_open_standard(vm);
    signals_create(vm);
    if (vm->config->warning_options.count)
        import_module(vm, "warnings");
}

static void run_exit_function(Vm *vm, void *unused)
{
    Value function = sys_get(vm, NAME("exitfunc")), error = EMPTY;

    print_end_line(vm);
    if (function && !try_call(vm, function, NO_ARGS, &error) && !exception_is(vm, error, EXC_SystemExit))
        python2_report_uncaught(vm, error);
    print_end_line(vm);
}

const Dialect python2_dialect = {
    .str_new = string_new,
    .unicode_new = unicode_new,
    .int_new = plain_int_new,
    .long_new = long_new,
    .is_long = is_long,

    .adapt_core_types = adapt_core_types,
    .adapt_type = adapt_type,
    .adapt_dict = adapt_dict,
    .adapt_class = adapt_class,

    .compare = compare_by_order,
    .bytes_as_text = string_as_text,
    .reword = python2_reword,
    .message = python2_message,
    .error_class = python2_error_class,
    .refuse_call = python2_refuse_call,

    .operations = &operations,
    .compile = python2_compile,
    .start = start,
    .import = python2_import_for_core,
    .warn = python2_warn,
    .report_unraisable = python2_report_unraisable,
    .report_uncaught = python2_report_uncaught,
    .exit = run_exit_function,
};
