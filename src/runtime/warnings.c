#include "runtime/warnings.h"

#include "interp/frame.h"
#include "object/dialect.h"
#include "runtime/import.h"
#include "runtime/report.h"
#include "runtime/sys.h"

VM_STATE(WarningsState, own_state)

static Value default_filter(Vm *vm, const char *action, ExceptionId category, Value module)
{
    return TUPLE(vm, to_value(static_name(vm, action)), NONE, to_value(exception_type(vm, category)), module,
                 small_int(0));
}

WarningsState *warnings_state(Vm *vm)
{
    WarningsState *state = own_state(vm);

    if (!state->filters) {
        Value filters[] = {
            default_filter(vm, "default", EXC_DeprecationWarning, to_value(NAME("__main__"))),
            default_filter(vm, "ignore", EXC_DeprecationWarning, NONE),
            default_filter(vm, "ignore", EXC_PendingDeprecationWarning, NONE),
            default_filter(vm, "ignore", EXC_ImportWarning, NONE),
            default_filter(vm, "ignore", EXC_ResourceWarning, NONE),
        };

        state->once_registry = to_value(dict_new(vm));
        state->default_action = to_value(NAME("default"));
        state->filters = to_value(list_from_array(vm, filters, COUNT_OF(filters)));
    }
    return state;
}

/* Takes the warnings module's attribute into *setting, if there is one, and gives the setting. */
static Value current_setting(Vm *vm, Str *name, Value *setting, Kind kind, const char *complaint)
{
    Value module = import_loaded(vm, NAME("warnings"));
    Value value = module ? get_attr_optional(vm, module, name) : EMPTY;

    if (value && !has_kind(value, kind))
        raise_error(vm, kind == KIND_LIST ? EXC_ValueError : EXC_TypeError, complaint, value);
    if (value)
        *setting = value;
    return *setting;
}

/* ---- Who is to blame ---- */

static bool contains_text(const Str *str, const char *text)
{
    return memmem(str->data, str->size, text, strlen(text));
}

static bool is_in_importlib(const Frame *frame)
{
    return contains_text(frame_code(frame)->filename, "importlib") &&
           contains_text(frame_code(frame)->filename, "_bootstrap");
}

static bool is_skipped(const Frame *frame, const Tuple *skipped)
{
    const Str *filename = frame_code(frame)->filename;

    for (size_t i = 0; skipped && i < skipped->len; i++) {
        const Str *prefix = as_str(skipped->items[i]);
        if (prefix->size <= filename->size && memcmp(prefix->data, filename->data, prefix->size) == 0)
            return true;
    }
    return is_in_importlib(frame);
}

void warning_blame(Vm *vm, Warning *warning, ptrdiff_t level, const Tuple *skipped)
{
    Frame *frame = vm->run.frame;
    bool counts_all = frame && is_in_importlib(frame);

    for (; frame && level > 1; level--) {
        do
            frame = frame->caller;
        while (frame && !counts_all && is_skipped(frame, skipped));
    }

    Dict *globals = frame ? frame->function->globals : vm->roots.sys;
    warning->filename = frame ? frame_code(frame)->filename : NAME("<sys>");
    warning->line = frame ? frame_line(frame) : 0;
    warning->registry = dict_get_str(vm, globals, NAME("__warningregistry__"));
    if (!warning->registry) {
        warning->registry = to_value(dict_new(vm));
        dict_set_str(vm, globals, NAME("__warningregistry__"), warning->registry);
    }
    warning->module = dict_get_str(vm, globals, NAME("__name__"));
    if (!warning->module || (warning->module != NONE && !is_str(warning->module)))
        warning->module = to_value(NAME("<string>"));
}

/* ---- Filtering ---- */

static bool pattern_matches(Vm *vm, Value pattern, Value text)
{
    if (pattern == NONE)
        return true;
    if (is_exact_str(pattern))
        return values_equal(vm, pattern, text);
    return value_truth(vm, call_method(vm, pattern, NAME("match"), ARGS(text)));
}

static const List *current_filters(Vm *vm)
{
    return as_list(current_setting(vm, NAME("filters"), &warnings_state(vm)->filters, KIND_LIST,
                                   "_warnings.filters must be a list"));
}

bool warning_is_surely_ignored(Vm *vm, ExceptionId category)
{
    const List *filters = vm->roots.sys && !vm->dialect ? current_filters(vm) : NULL;

    for (size_t i = 0; filters && i < filters->len; i++) {
        if (!is_tuple(filters->items[i]) || as_tuple(filters->items[i])->len != 5)
            return false;

        const Value *row = as_tuple(filters->items[i])->items;
        if (is_subclass(vm, to_value(exception_type(vm, category)), row[2]))
            return row[0] == to_value(NAME("ignore")) && row[1] == NONE && row[3] == NONE && row[4] == small_int(0);
    }
    return false;
}

/* Gives the action, and in *filter the row of warnings.filters that chose it, or NONE. */
static Str *choose_action(Vm *vm, const Warning *warning, Value text, Value *filter)
{
    WarningsState *state = warnings_state(vm);
    const List *filters = current_filters(vm);

    for (size_t i = 0; i < filters->len; i++) {
        *filter = filters->items[i];
        if (!is_tuple(*filter) || as_tuple(*filter)->len != 5)
            raise_error(vm, EXC_ValueError, "_warnings.filters item %zu isn't a 5-tuple", i);

        const Value *row = as_tuple(*filter)->items;
        if (!is_str(row[0]))
            raise_error(vm, EXC_TypeError, "action must be a string, not '%T'", row[0]);

        bool matches = pattern_matches(vm, row[1], text);
        matches &= pattern_matches(vm, row[3], warning->module);
        matches &= is_subclass(vm, warning->category, row[2]);

        ptrdiff_t line = to_ptrdiff(vm, row[4]);
        if (matches && (line == 0 || line == warning->line))
            return as_str(row[0]);
    }
    *filter = NONE;
    return as_str(current_setting(vm, NAME("defaultaction"), &state->default_action, KIND_STR,
                                  "_warnings.defaultaction must be a string, not '%T'"));
}

static bool is_registered(Vm *vm, Dict *registry, Value key)
{
    Value version = small_int(warnings_state(vm)->filters_version);

    if (dict_get_str(vm, registry, NAME("version")) != version) {
        dict_clear(vm, registry);
        dict_set_str(vm, registry, NAME("version"), version);
    }

    Value seen = dict_get(vm, registry, key);
    return seen && value_truth(vm, seen);
}

/* False if the key was there already. */
static bool register_once(Vm *vm, Dict *registry, Value key)
{
    if (is_registered(vm, registry, key))
        return false;
    dict_set(vm, registry, key, TRUE);
    return true;
}

static bool should_show(Vm *vm, const Warning *warning, Value text, Dict *registry)
{
    Value key = TUPLE(vm, text, warning->category, small_int(warning->line)), filter;

    if (registry && is_registered(vm, registry, key))
        return false;

    Str *action = choose_action(vm, warning, text, &filter);
    if (str_equals_text(action, "error"))
        raise_value(vm, warning->message);
    if (str_equals_text(action, "ignore"))
        return false;
    if (str_equals_text(action, "always") || str_equals_text(action, "all"))
        return true;
    if (registry)
        dict_set(vm, registry, key, TRUE);
    if (str_equals_text(action, "once")) {
        if (!registry)
            registry = as_dict(current_setting(vm, NAME("onceregistry"), &warnings_state(vm)->once_registry, KIND_DICT,
                                               "_warnings.onceregistry must be a dict, not '%T'"));
        return register_once(vm, registry, TUPLE(vm, text, warning->category));
    }
    if (str_equals_text(action, "module"))
        return !registry || register_once(vm, registry, TUPLE(vm, text, warning->category, small_int(0)));
    if (!str_equals_text(action, "default"))
        raise_error(vm, EXC_RuntimeError, "Unrecognized action (%R) in warnings.filters:\n %R", to_value(action),
                    filter);
    return true;
}

/* ---- Showing ---- */

static void show(Vm *vm, const Warning *warning, Value text)
{
    Value module = warning->source ? import_module(vm, "warnings") : import_loaded(vm, NAME("warnings"));
    Value function = module ? get_attr_optional(vm, module, NAME("_showwarnmsg")) : EMPTY;

    if (!function) {
        Str *line = report_source_line(vm, warning->filename, warning->line);

        report_text(vm, str_format(vm, line ? "%U:%d: %S: %S\n  %U\n" : "%U:%d: %S: %S\n", warning->filename,
                                   warning->line, get_attr(vm, warning->category, NAME("__name__")), text, line));
        return;
    }
    if (!is_callable(vm, function))
        raise_error(vm, EXC_TypeError, "warnings._showwarnmsg() must be set to a callable");
    CALL(vm, function,
         call_method(vm, module, NAME("WarningMessage"),
                     ARGS(warning->message, warning->category, to_value(warning->filename), small_int(warning->line),
                          NONE, NONE, to_value_or_none(warning->source))));
}

static Value module_of_file(Vm *vm, Str *filename)
{
    bool has_suffix = filename->size >= 3 && memcmp(filename->data + filename->size - 3, ".py", 3) == 0;

    return to_value(filename->size ? str_cut(vm, filename, 0, filename->size - (has_suffix ? 3 : 0))
                                   : NAME("<unknown>"));
}

void warning_issue(Vm *vm, Warning warning)
{
    Value text = warning.message, registry = warning.registry == NONE ? EMPTY : warning.registry;

    if (warning.module == NONE)
        return;
    if (registry && !is_dict(registry))
        raise_error(vm, EXC_TypeError, "'registry' must be a dict or None");
    if (!warning.module)
        warning.module = module_of_file(vm, warning.filename);
    if (exception_is(vm, warning.message, EXC_Warning)) {
        text = to_value(value_str(vm, warning.message));
        warning.category = to_value(type_of(vm, warning.message));
    } else {
        warning.message = CALL(vm, warning.category, text);
        if (!is_exception(warning.message))
            raise_error(vm, EXC_TypeError, "category must be a Warning subclass, not '%T'", warning.category);
    }
    if (should_show(vm, &warning, text, (Dict *)registry))
        show(vm, &warning, text);
}

void warn(Vm *vm, ExceptionId category, int level, const char *format, ...)
{
    va_list arguments;

    if (!vm->roots.sys)
        return;
    va_start(arguments, format);
    Warning warning = {to_value(str_format_list(vm, format, arguments)), to_value(exception_type(vm, category))};
    va_end(arguments);
    if (vm->dialect) {
        vm->dialect->warn(vm, category, as_str(warning.message), NULL, level);
        return;
    }
    warning_blame(vm, &warning, level, NULL);
    warning_issue(vm, warning);
}

void warn_at(Vm *vm, ExceptionId category, Str *message, Str *filename, int line)
{
    if (vm->roots.sys && vm->dialect)
        vm->dialect->warn(vm, category, message, filename, line);
    else if (vm->roots.sys)
        warning_issue(vm, (Warning){to_value(message), to_value(exception_type(vm, category)), filename, line});
}
