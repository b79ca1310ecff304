/* Uncaught exceptions, ignored ones and warnings, in 2.7's words. */
#include "runtime/report.h"

#include "py2/exceptions.h"
#include "py2/print.h"
#include "py2/text/strings.h"
#include "runtime/sys.h"

typedef struct Shown {
    Value value;
    Value (*convert)(Vm *vm, Value value);
} Shown;

static void convert(Vm *vm, void *data)
{
    Shown *shown = data;
    shown->value = shown->convert(vm, shown->value);
}

static Str *text_or(Vm *vm, Shown shown, Str *otherwise)
{
    return protect(vm, convert, &shown) ? otherwise : str_or_null(vm, shown.value);
}

static Str *class_name(Vm *vm, Value class)
{
    if (!is_type(class))
        return value_str(vm, class);

    Value module = get_attr_optional(vm, class, NAME("__module__"));
    if (module == to_value(NAME("exceptions")))
        return as_type(class)->name;
    return str_format(vm, "%S.%U", module ? module : to_value(NAME("<unknown>")), as_type(class)->name);
}

/* Adds the line of a SyntaxError, with a caret under its column. */
static void add_source(Vm *vm, Builder *report, Value source, Value column)
{
    Span line = string_argument(vm, source);
    ptrdiff_t caret = is_int(column) ? MIN(to_ptrdiff_clamped(vm, column), (ptrdiff_t)line.size) : 0;
    size_t start = 0, end = line.size;

    while (start < end && strchr(" \t", line.data[start]))
        start++;
    end -= end > start && line.data[end - 1] == '\n';
    builder_add_format(vm, report, "    %S\n", string_new(vm, line.data + start, end - start));
    if (!is_int(column))
        return;
    builder_add_repeated(vm, report, ' ', 3 + (size_t)MAX(caret - (ptrdiff_t)start, 1));
    builder_add_text(vm, report, "^\n");
}

/* Gives what is left to be said of the error. */
static Value add_place_of_syntax_error(Vm *vm, Builder *report, Value error)
{
    Value file = get_attr(vm, error, NAME("filename")), line = get_attr(vm, error, NAME("lineno"));
    Value source = get_attr(vm, error, NAME("text"));

    if (!is_int(line))
        return error;
    builder_add_format(vm, report, "  File \"%S\", line %S\n", file == NONE ? to_value(NAME("<string>")) : file, line);
    if (is_basestring(source))
        add_source(vm, report, string_canonical(vm, source), get_attr(vm, error, NAME("offset")));
    return get_attr(vm, error, NAME("msg"));
}

Value python2_except_hook(Vm *vm, Value self, const Arg *arg)
{
    Value value = arg[1].value;
    Builder report;

    print_end_line(vm);
    sys_flush(vm, NAME("stdout"));
    builder_start(&report);
    if (has_spec(vm, arg[2].value, &traceback_spec))
        builder_add_str(vm, &report, traceback_report(vm, (Traceback *)arg[2].value));
    if (exception_is(vm, value, EXC_SyntaxError))
        value = add_place_of_syntax_error(vm, &report, value);

    Str *message = value == NONE ? NAME("") : text_or(vm, (Shown){value, string_of}, NAME("<exception str() failed>"));
    builder_add_format(vm, &report, "%U%s%U\n", class_name(vm, arg[0].value), message->size ? ": " : "", message);
    report_text(vm, builder_to_str(vm, &report));
    return NONE;
}

static void display(Vm *vm, void *exception)
{
    ExceptionTriple triple = exception_triple(vm, exception);
    python2_except_hook(vm, NONE, (Arg[]){{triple.type}, {triple.value}, {triple.traceback}});
}

static void call_except_hook(Vm *vm, void *exception)
{
    ExceptionTriple triple = exception_triple(vm, exception);
    Value hook = sys_get(vm, NAME("excepthook"));

    sys_set(vm, NAME("last_type"), triple.type);
    sys_set(vm, NAME("last_value"), triple.value);
    sys_set(vm, NAME("last_traceback"), triple.traceback);
    if (hook) {
        CALL(vm, hook, triple.type, triple.value, triple.traceback);
    } else {
        report_text(vm, NAME("sys.excepthook is missing\n"));
        display(vm, exception);
    }
}

Value python2_report_uncaught(Vm *vm, Value exception)
{
    Value failure = protect(vm, call_except_hook, exception);

    if (!failure || exception_is(vm, failure, EXC_SystemExit))
        return failure;
    report_text(vm, NAME("Error in sys.excepthook:\n"));
    protect(vm, display, failure);
    report_text(vm, NAME("\nOriginal exception was:\n"));
    protect(vm, display, exception);
    return EMPTY;
}

static void write_unraisable(Vm *vm, void *data)
{
    const Value *pair = data;
    ExceptionTriple triple = exception_triple(vm, pair[0]);

    report_text(vm, str_format(vm, "Exception %U: %U in %U ignored\n", class_name(vm, triple.type),
                               text_or(vm, (Shown){triple.value, repr_of}, NAME("<exception repr() failed>")),
                               text_or(vm, (Shown){pair[1], repr_of}, NAME("<object repr() failed>"))));
}

void python2_report_unraisable(Vm *vm, Value exception, Value object)
{
    if (!vm_is_stopped(vm))
        protect(vm, write_unraisable, (Value[]){exception, to_value_or_none(object)});
}

static bool is_ignored_by_default(ExceptionId category)
{
    return category == EXC_DeprecationWarning || category == EXC_PendingDeprecationWarning ||
           category == EXC_ImportWarning || category == EXC_BytesWarning;
}

void python2_warn(Vm *vm, ExceptionId category, Str *message, Str *filename, int line)
{
    bool has_filters = dict_get_str(vm, vm->roots.modules, NAME("warnings"));
    Value class = to_value(exception_type(vm, category));

    if (category == EXC_ResourceWarning || category == EXC_EncodingWarning || !vm->roots.sys ||
        (!has_filters && is_ignored_by_default(category)))
        return;
    if (filename)
        CALL(vm, import_attribute(vm, "warnings", "warn_explicit"), to_value(message), class, to_value(filename),
             small_int(line));
    else
        CALL(vm, import_attribute(vm, "warnings", "warn"), to_value(message), class, small_int(line));
}
