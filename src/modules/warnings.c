/* _warnings: Python's way in to runtime/warnings.h. */
#include "runtime/warnings.h"

#include "object/module.h"

static Value warning_category(Vm *vm, Value message, Value category)
{
    if (exception_is(vm, message, EXC_Warning))
        return to_value(type_of(vm, message));
    if (category == NONE)
        return to_value(exception_type(vm, EXC_UserWarning));
    if (!is_type(category) || !type_is_subtype(as_type(category), exception_type(vm, EXC_Warning)))
        raise_error(vm, EXC_TypeError, "category must be a Warning subclass, not '%T'", category);
    return category;
}

static Value optional(Value value)
{
    return value == NONE ? EMPTY : value;
}

static Value warnings_warn(Vm *vm, Value self, const Arg *arg)
{
    Warning warning = {arg[0].value, warning_category(vm, arg[0].value, arg[1].value),
                       .source = optional(arg[3].value)};
    const Tuple *skipped = arg[4].tuple;

    for (size_t i = 0; i < skipped->len; i++) {
        if (!is_str(skipped->items[i]))
            raise_error(vm, EXC_TypeError, "Found non-str '%T' in skip_file_prefixes.", skipped->items[i]);
    }
    warning_blame(vm, &warning, skipped->len ? MAX(arg[2].index, 2) : arg[2].index, skipped);
    warning_issue(vm, warning);
    return NONE;
}

static Value warnings_warn_explicit(Vm *vm, Value self, const Arg *arg)
{
    Value globals = optional(arg[6].value);

    if (globals && !is_dict(globals))
        raise_error(vm, EXC_TypeError, "module_globals must be a dict, not '%T'", globals);

    /* Lets the warning show its line even if only the module's loader can supply the source. */
    if (globals && CALL(vm, import_attribute(vm, "importlib._bootstrap_external", "_bless_my_loader"), globals) != NONE)
        CALL(vm, import_attribute(vm, "linecache", "lazycache"), arg[2].value, globals);
    warning_issue(vm, (Warning){arg[0].value, arg[1].value, arg[2].str, (int)arg[3].index, arg[4].value, arg[5].value,
                                optional(arg[7].value)});
    return NONE;
}

static Value warnings_filters_mutated(Vm *vm, Value self, const Arg *arg)
{
    warnings_state(vm)->filters_version++;
    return NONE;
}

static const Method warnings_functions[] = {
    {"warn(message, category = None, stacklevel: index = 1, source = None, *, skip_file_prefixes: tuple = ())",
     warnings_warn, "Issue a warning about the caller, or about code stacklevel - 1 calls further out."},
    {"warn_explicit(message, category, filename: str, lineno: int, module = ?, registry = None, module_globals = None, "
     "source = None)",
     warnings_warn_explicit, "Issue a warning about this file and line."},
    {"_filters_mutated()", warnings_filters_mutated, "Forget which warnings have been shown."},
    {0},
};

static void warnings_populate(Vm *vm, Module *module)
{
    const WarningsState *state = warnings_state(vm);

    module_add(vm, module, "filters", state->filters);
    module_add(vm, module, "_onceregistry", state->once_registry);
    module_add(vm, module, "_defaultaction", state->default_action);
}

const ModuleSpec warnings_module = {
    .name = "_warnings",
    .doc = "The filtering of warnings.",
    .functions = warnings_functions,
    .populate = warnings_populate,
};
