/* The Lib's traceback module writes the report of an uncaught exception. The plain writer here serves unraisable ones,
 * and takes over when that module can't run: out of memory, out of stack, or with a damaged sys.path. */
#include "runtime/report.h"

#include <unistd.h>

#include "bytecode/code.h"
#include "interp/frame.h"
#include "object/builder.h"
#include "object/codec.h"
#include "object/dialect.h"
#include "object/struct_sequence.h"
#include "runtime/import.h"
#include "runtime/runtime.h"
#include "runtime/sys.h"

enum { SHOWN_REPEATS = 3, SHOWN_CHAIN = 50 };

static void write_to_stderr(Vm *vm, void *text)
{
    Value stream = sys_get(vm, NAME("stderr"));

    if (!stream)
        raise_error(vm, EXC_RuntimeError, "lost sys.stderr");
    if (stream != NONE)
        file_write(vm, stream, text);
}

void report_text(Vm *vm, Str *text)
{
    if (protect(vm, write_to_stderr, text))
        vm->host->write(vm->host, STDERR_FILENO, text->data, text->size);
}

/* ---- The plain writer ---- */

Str *report_source_line(Vm *vm, Str *filename, int64_t number)
{
    Span source;

    if (number < 1 || memchr(filename->data, 0, filename->size) || !read_file(vm, filename, &source))
        return NULL;

    const char *start = source.data, *limit = start + source.size, *end;
    while ((end = memchr(start, '\n', (size_t)(limit - start))) && number > 1) {
        start = end + 1;
        number--;
    }
    if (number > 1)
        return NULL;

    Str *line = str_decode_utf8(vm, start, (size_t)((end ? end : limit) - start), "replace", NULL);
    return as_str(call_method(vm, to_value(line), NAME("strip"), NO_ARGS));
}

static void add_repeats(Vm *vm, Builder *builder, size_t count)
{
    if (count > SHOWN_REPEATS)
        builder_add_format(vm, builder, "  [Previous line repeated %zu more time%s]\n", count - SHOWN_REPEATS,
                           count > SHOWN_REPEATS + 1 ? "s" : "");
}

static Traceback *skip_past_limit(Vm *vm, Traceback *traceback)
{
    Value setting = sys_get(vm, NAME("tracebacklimit"));
    ptrdiff_t excess = setting && is_int(setting) ? -MAX(to_ptrdiff_clamped(vm, setting), 0) : -PTRDIFF_MAX;

    for (const Traceback *entry = traceback; entry; entry = entry->next)
        excess++;
    for (; excess > 0; excess--)
        traceback = traceback->next;
    return traceback;
}

static void add_traceback(Vm *vm, Builder *builder, Traceback *traceback)
{
    const Code *last_code = NULL;
    Value last_line = EMPTY;
    size_t repeats = 0;

    traceback = skip_past_limit(vm, traceback);
    if (traceback)
        builder_add_text(vm, builder, "Traceback (most recent call last):\n");
    for (; traceback; traceback = traceback->next) {
        Code *code = traceback->code;
        Value line = get_attr(vm, to_value(traceback), NAME("tb_lineno"));

        if (code != last_code || line != last_line) {
            add_repeats(vm, builder, repeats);
            repeats = 0;
        }
        last_code = code;
        last_line = line;
        if (++repeats > SHOWN_REPEATS)
            continue;
        builder_add_format(vm, builder, "  File \"%U\", line %S, in %U\n", code->filename, line, code->name);

        Str *text = line == NONE ? NULL : report_source_line(vm, code->filename, as_small_int(line));
        if (text && text->size)
            builder_add_format(vm, builder, "    %U\n", text);
    }
    add_repeats(vm, builder, repeats);
}

Str *traceback_report(Vm *vm, Traceback *traceback)
{
    Builder builder;

    builder_start(&builder);
    add_traceback(vm, &builder, traceback);
    return builder_to_str(vm, &builder);
}

/* convert(value) for str or repr, or `otherwise` if that fails. */
static Str *safe_text(Vm *vm, const char *convert, Value value, const char *otherwise)
{
    Value error, text = try_call(vm, get_attr(vm, to_value(CORE_TYPE(vm, STR)), NAME("format")),
                                 ARGS(to_value(static_name(vm, convert)), value), &error);

    return text ? as_str(text) : static_name(vm, otherwise);
}

static Str *exception_class_name(Vm *vm, Type *type)
{
    Value module = get_attr_optional(vm, to_value(type), NAME("__module__"));

    if (!module || !is_str(module))
        return str_format(vm, "<unknown>.%U", type->qualified_name);
    if (str_equals_text(as_str(module), "builtins") || str_equals_text(as_str(module), "__main__"))
        return type->qualified_name;
    return str_format(vm, "%U.%U", as_str(module), type->qualified_name);
}

static void add_chain(Vm *vm, Builder *builder, Exception *exception, int room)
{
    Value earlier = exception->cause ? exception->cause : exception->suppress_context ? EMPTY : exception->context;

    if (earlier && room > 0) {
        add_chain(vm, builder, as_exception(earlier), room - 1);
        builder_add_text(vm, builder,
                         exception->cause
                             ? "\nThe above exception was the direct cause of the following exception:\n\n"
                             : "\nDuring handling of the above exception, another exception occurred:\n\n");
    }
    add_traceback(vm, builder, exception->traceback);

    Str *message = safe_text(vm, "{!s}", to_value(exception), "<exception str() failed>");
    builder_add_format(vm, builder, "%U%s%U\n", exception_class_name(vm, type_of(vm, to_value(exception))),
                       message->size ? ": " : "", message);
}

Str *exception_report(Vm *vm, Value exception)
{
    Builder builder;

    builder_start(&builder);
    if (is_exception(exception))
        add_chain(vm, &builder, as_exception(exception), SHOWN_CHAIN);
    else
        builder_add_format(vm, &builder, "TypeError: print_exception(): Exception expected for value, %T found\n",
                           exception);
    return builder_to_str(vm, &builder);
}

static void display_plainly(Vm *vm, void *exception)
{
    report_text(vm, exception_report(vm, exception));
}

static void display_by_library(Vm *vm, void *exception)
{
    CALL(vm, import_attribute(vm, "traceback", "_print_exception_bltin"), exception);
}

void display_exception(Vm *vm, Value exception)
{
    Value stream = sys_get(vm, NAME("stderr"));

    if (stream == NONE || vm_is_stopped(vm))
        return;
    sys_flush(vm, NAME("stdout"));
    if ((!stream || !is_exception(exception) || protect(vm, display_by_library, exception)) &&
        protect(vm, display_plainly, exception)) {
        Str *name = type_of(vm, exception)->name;

        vm->host->write(vm->host, STDERR_FILENO, name->data, name->size);
        vm->host->write(vm->host, STDERR_FILENO, "\n", 1);
    }
    sys_flush(vm, NAME("stderr"));
}

/* ---- Uncaught exceptions ---- */

static void call_except_hook(Vm *vm, void *data)
{
    Value exception = data, class = to_value(type_of(vm, exception));
    Value traceback = to_value_or_none(as_exception(exception)->traceback), hook = sys_get(vm, NAME("excepthook"));

    sys_set(vm, NAME("last_exc"), exception);
    sys_set(vm, NAME("last_type"), class);
    sys_set(vm, NAME("last_value"), exception);
    sys_set(vm, NAME("last_traceback"), traceback);
    audit(vm, "sys.excepthook", ARGS(to_value_or_none(hook), class, exception, traceback));
    if (hook) {
        CALL(vm, hook, class, exception, traceback);
    } else {
        report_text(vm, NAME("sys.excepthook is missing\n"));
        display_exception(vm, exception);
    }
}

Value report_uncaught(Vm *vm, Value exception)
{
    if (vm->dialect)
        return vm->dialect->report_uncaught(vm, exception);

    Value failure = protect(vm, call_except_hook, exception);

    if (!failure || exception_is(vm, failure, EXC_SystemExit))
        return failure;
    report_text(vm, NAME("Error in sys.excepthook:\n"));
    display_exception(vm, failure);
    report_text(vm, NAME("\nOriginal exception was:\n"));
    display_exception(vm, exception);
    return EMPTY;
}

/* ---- Unraisable exceptions ---- */

static const StructSequenceSpec unraisable_arguments = {
    .name = "UnraisableHookArgs",
    .doc = "What sys.unraisablehook is told.",
    .fields = "exc_type exc_value exc_traceback err_msg object",
};

enum { CLASS, EXCEPTION, TRACEBACK, MESSAGE, OBJECT };

typedef struct Unraisable {
    Value exception;
    const char *message;
    Value object, hook;
} Unraisable;

static void write_unraisable(Vm *vm, const Value *fields)
{
    Builder builder;

    builder_start(&builder);
    if (fields[OBJECT] != NONE)
        builder_add_format(vm, &builder, "%S: %U\n",
                           fields[MESSAGE] != NONE ? fields[MESSAGE] : to_value(NAME("Exception ignored in")),
                           safe_text(vm, "{!r}", fields[OBJECT], "<object repr() failed>"));
    else if (fields[MESSAGE] != NONE)
        builder_add_format(vm, &builder, "%S:\n", fields[MESSAGE]);
    if (has_spec(vm, fields[TRACEBACK], &traceback_spec))
        add_traceback(vm, &builder, (Traceback *)fields[TRACEBACK]);
    if (is_type(fields[CLASS])) {
        builder_add_str(vm, &builder, exception_class_name(vm, as_type(fields[CLASS])));
        if (fields[EXCEPTION] != NONE)
            builder_add_format(vm, &builder, ": %U",
                               safe_text(vm, "{!s}", fields[EXCEPTION], "<exception str() failed>"));
        builder_add_byte(vm, &builder, '\n');
    }
    report_text(vm, builder_to_str(vm, &builder));
    sys_flush(vm, NAME("stderr"));
}

Value default_unraisable_hook(Vm *vm, Value self, const Arg *arg)
{
    if (type_of(vm, arg[0].value) != struct_sequence_type(vm, &unraisable_arguments))
        raise_error(vm, EXC_TypeError, "sys.unraisablehook argument type must be UnraisableHookArgs");
    write_unraisable(vm, arg[0].tuple->items);
    return NONE;
}

static void deliver_unraisable(Vm *vm, void *data)
{
    const Unraisable *unraisable = data;
    Value exception = unraisable->exception;
    const Value fields[] = {
        to_value(type_of(vm, exception)),
        exception,
        to_value_or_none(as_exception(exception)->traceback),
        unraisable->message ? to_value(str_from_text(vm, unraisable->message)) : NONE,
        to_value_or_none(unraisable->object),
    };

    if (unraisable->hook && unraisable->hook != NONE)
        CALL(vm, unraisable->hook, struct_sequence_new(vm, &unraisable_arguments, fields));
    else
        write_unraisable(vm, fields);
}

/* An exception that passed through no frame is blamed on the one that is running. */
static void deliver_to_hook(Vm *vm, void *data)
{
    Exception *exception = as_exception(((Unraisable *)data)->exception);

    if (!exception->traceback && vm->run.frame)
        add_traceback_entry(vm, vm->run.frame, to_value(exception), frame_offset(vm->run.frame));
    ((Unraisable *)data)->hook = sys_get(vm, NAME("unraisablehook"));
    deliver_unraisable(vm, data);
}

void report_unraisable(Vm *vm, Value exception, const char *message, Value object)
{
    if (vm->dialect) {
        vm->dialect->report_unraisable(vm, exception, object);
        return;
    }

    Unraisable unraisable = {exception, message, object};
    Value failure = vm_is_stopped(vm) ? EMPTY : protect(vm, deliver_to_hook, &unraisable);

    if (failure && !vm_is_stopped(vm))
        protect(vm, deliver_unraisable,
                &(Unraisable){failure, "Exception ignored in sys.unraisablehook", unraisable.hook});
}
