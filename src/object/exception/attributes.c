/* The exceptions that carry a few attributes or word their message in their own way. */
#include "object/descriptor.h"
#include "object/exception/internal.h"

#define FIELD(Struct, name, doc)                            \
    {                                                       \
#name, offsetof(Struct, name), MEMBER_WRITABLE, doc \
    }

/* ---- StopIteration and SystemExit ---- */

typedef struct Outcome {
    Exception base;
    Field value;
} Outcome;

Value stop_iteration_new(Vm *vm, Value result)
{
    Outcome *stop = (Outcome *)exception_allocate(vm, type_from_spec(vm, &StopIteration_spec), &result, result != NONE);

    gc_set(vm, stop, value, result);
    return to_value(stop);
}

Value stop_iteration_value(Value exception)
{
    return to_value_or_none(((Outcome *)exception)->value);
}

static Value stop_iteration_init(Vm *vm, Value self, const Arg *arg)
{
    exception_init(vm, self, arg);
    gc_set(vm, (Outcome *)self, value, arg[0].rest->count ? arg[0].rest->values[0] : NONE);
    return NONE;
}

static Value system_exit_init(Vm *vm, Value self, const Arg *arg)
{
    exception_init(vm, self, arg);

    Tuple *args = as_exception(self)->args;
    if (args->len)
        gc_set(vm, (Outcome *)self, value, args->len == 1 ? args->items[0] : to_value(args));
    return NONE;
}

const TypeSpec StopIteration_spec = {
    EXCEPTION_WITH_FIELDS(StopIteration, Exception, Outcome, value, value),
    .init = {"StopIteration(*args, **)", stop_iteration_init, "An iterator has no more items."},
    .members = (const Member[]){FIELD(Outcome, value, "What the generator returned."), {0}},
};

const TypeSpec SystemExit_spec = {
    EXCEPTION_WITH_FIELDS(SystemExit, BaseException, Outcome, value, value),
    .init = {"SystemExit(*args, **)", system_exit_init, "Asks the interpreter to exit."},
    .members = (const Member[]){{"code", offsetof(Outcome, value), MEMBER_WRITABLE, "The status or message."}, {0}},
};

/* ---- KeyError ---- */

static Value key_error_str(Vm *vm, Value self)
{
    Tuple *args = as_exception(self)->args;

    return args->len == 1 ? to_value(value_repr(vm, args->items[0])) : exception_str(vm, self);
}

const TypeSpec KeyError_spec = {
    .name = "KeyError",
    .base = &LookupError_spec,
    .flags = TYPE_SUBCLASSABLE,
    .init = {"KeyError(*args, **)", exception_init, "A mapping has no such key."},
    .slots = {.str = key_error_str},
};

/* ---- NameError and AttributeError ---- */

typedef struct NameError {
    Exception base;
    Field name;
} NameError;

typedef struct AttributeError {
    Exception base;
    Field name, obj;
} AttributeError;

static Value name_error_init(Vm *vm, Value self, const Arg *arg)
{
    exception_set_args(vm, self, arg[0].rest);
    gc_set(vm, (NameError *)self, name, arg[1].value);
    return NONE;
}

static Value attribute_error_init(Vm *vm, Value self, const Arg *arg)
{
    exception_set_args(vm, self, arg[0].rest);
    gc_set(vm, (AttributeError *)self, name, arg[1].value);
    gc_set(vm, (AttributeError *)self, obj, arg[2].value);
    return NONE;
}

void attribute_error_complete(Vm *vm, Value exception, Value object, Str *name)
{
    AttributeError *error = (AttributeError *)exception;

    if (has_spec(vm, exception, &AttributeError_spec) && !error->name && !error->obj) {
        gc_set(vm, error, name, to_value(name));
        gc_set(vm, error, obj, object);
    }
}

static void add_if_set(Vm *vm, Dict *state, Str *name, Value value)
{
    if (value)
        dict_set_str(vm, state, name, value);
}

/* obj is left out, as it often can't be pickled. */
static Value attribute_error_get_state(Vm *vm, Value self, const Arg *arg)
{
    Dict *state = exception_copy_attributes(vm, self);

    add_if_set(vm, state, NAME("name"), ((AttributeError *)self)->name);
    dict_set_str(vm, state, NAME("args"), to_value(as_exception(self)->args));
    return to_value(state);
}

static Value attribute_error_reduce(Vm *vm, Value self, const Arg *arg)
{
    return exception_reduction(vm, self, as_exception(self)->args, as_dict(attribute_error_get_state(vm, self, arg)));
}

const TypeSpec NameError_spec = {
    EXCEPTION_WITH_FIELDS(NameError, Exception, NameError, name, name),
    .init = {"NameError(*args, name = ?)", name_error_init, "No variable has this name."},
    .members = (const Member[]){FIELD(NameError, name, "The name of the variable."), {0}},
};

static const Method attribute_error_methods[] = {
    {"__reduce__()", attribute_error_reduce, "How pickle and copy remake the exception."},
    {"__getstate__()", attribute_error_get_state, "The attributes that pickle keeps."},
    {0},
};

static const Member attribute_error_members[] = {
    FIELD(AttributeError, name, "The name of the attribute."),
    FIELD(AttributeError, obj, "The object that lacks it."),
    {0},
};

const TypeSpec AttributeError_spec = {
    EXCEPTION_WITH_FIELDS(AttributeError, Exception, AttributeError, name, obj),
    .init = {"AttributeError(*args, name = ?, obj = ?)", attribute_error_init, "An object has no such attribute."},
    .methods = attribute_error_methods,
    .members = attribute_error_members,
};

/* ---- ImportError ---- */

typedef struct ImportError {
    Exception base;
    Field msg, name, path, name_from;
} ImportError;

static Value import_error_init(Vm *vm, Value self, const Arg *arg)
{
    ImportError *error = (ImportError *)self;

    exception_set_args(vm, self, arg[0].rest);
    gc_set(vm, error, msg, arg[0].rest->count == 1 ? arg[0].rest->values[0] : EMPTY);
    gc_set(vm, error, name, arg[1].value);
    gc_set(vm, error, path, arg[2].value);
    gc_set(vm, error, name_from, arg[3].value);
    return NONE;
}

static Value import_error_str(Vm *vm, Value self)
{
    Value message = ((ImportError *)self)->msg;

    return message && is_exact_str(message) ? message : exception_str(vm, self);
}

static Value import_error_reduce(Vm *vm, Value self, const Arg *arg)
{
    ImportError *error = (ImportError *)self;
    Dict *state = exception_copy_attributes(vm, self);

    add_if_set(vm, state, NAME("name"), error->name);
    add_if_set(vm, state, NAME("path"), error->path);
    add_if_set(vm, state, NAME("name_from"), error->name_from);
    return exception_reduction(vm, self, error->base.args, state);
}

static const Member import_error_members[] = {
    FIELD(ImportError, msg, "The message."),
    FIELD(ImportError, name, "The name of the module."),
    FIELD(ImportError, path, "The module's file."),
    FIELD(ImportError, name_from, "The name that was wanted from the module."),
    {0},
};

const TypeSpec ImportError_spec = {
    EXCEPTION_WITH_FIELDS(ImportError, Exception, ImportError, msg, name_from),
    .init = {"ImportError(*args, name = ?, path = ?, name_from = ?)", import_error_init,
             "A module, or a name in one, can't be imported."},
    .slots = {.str = import_error_str},
    .methods = (const Method[]){{"__reduce__()", import_error_reduce, "How pickle remakes the exception."}, {0}},
    .members = import_error_members,
};

/* ---- SyntaxError ---- */

typedef struct SyntaxError {
    Exception base;
    Field msg;
    union {
        struct {
            Field filename, lineno, offset, text, end_lineno, end_offset;
        };
        Field details[6];
    };
    Field print_file_and_line;
} SyntaxError;

static void syntax_error_set_details(Vm *vm, SyntaxError *error, const Tuple *details)
{
    if (details->len < 4)
        raise_error(vm, EXC_TypeError, "function takes at least 4 arguments (%zu given)", details->len);
    if (details->len > COUNT_OF(error->details))
        raise_error(vm, EXC_TypeError, "function takes at most 6 arguments (%zu given)", details->len);
    for (size_t i = 0; i < COUNT_OF(error->details); i++)
        gc_store(vm, error, &error->details[i], i < details->len ? details->items[i] : EMPTY);
    if (details->len == 5)
        raise_error(vm, EXC_TypeError, "end_offset must be provided when end_lineno is provided");
}

static Value syntax_error_init(Vm *vm, Value self, const Arg *arg)
{
    const Args *args = arg[0].rest;

    exception_init(vm, self, arg);
    if (args->count >= 1)
        gc_set(vm, (SyntaxError *)self, msg, args->values[0]);
    if (args->count == 2)
        syntax_error_set_details(vm, (SyntaxError *)self, tuple_from_iterable(vm, args->values[1]));
    return NONE;
}

static Str *base_name(Vm *vm, Str *path)
{
    size_t start = path->size;

    while (start > 0 && path->data[start - 1] != '/')
        start--;
    return str_cut(vm, path, start, path->size);
}

static Value syntax_error_str(Vm *vm, Value self)
{
    SyntaxError *error = (SyntaxError *)self;
    Value message = to_value_or_none(error->msg), line = error->lineno;
    Str *file = error->filename && is_str(error->filename) ? base_name(vm, as_str(error->filename)) : NULL;
    bool has_line = line && is_exact_int(line);

    if (file && has_line)
        return to_value(str_format(vm, "%S (%U, line %S)", message, file, line));
    if (file)
        return to_value(str_format(vm, "%S (%U)", message, file));
    return to_value(has_line ? str_format(vm, "%S (line %S)", message, line) : value_str(vm, message));
}

static const Member syntax_error_members[] = {
    FIELD(SyntaxError, msg, "The message."),
    FIELD(SyntaxError, filename, "The file that has the error."),
    FIELD(SyntaxError, lineno, "The line where it starts, from 1."),
    FIELD(SyntaxError, offset, "The column where it starts, from 1."),
    FIELD(SyntaxError, text, "The source of that line."),
    FIELD(SyntaxError, end_lineno, "The line where it ends."),
    FIELD(SyntaxError, end_offset, "The column just past its end."),
    FIELD(SyntaxError, print_file_and_line, NULL),
    {0},
};

const TypeSpec SyntaxError_spec = {
    EXCEPTION_WITH_FIELDS(SyntaxError, Exception, SyntaxError, msg, print_file_and_line),
    .init = {"SyntaxError(*args, **)", syntax_error_init, "Source code is not valid Python."},
    .slots = {.str = syntax_error_str},
    .members = syntax_error_members,
};
