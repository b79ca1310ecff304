/* OSError, whose constructor picks a subclass by errno. */
#include <errno.h>

#include "object/codec.h"
#include "object/exception/internal.h"
#include "object/gate.h"
#include "object/shape.h"

typedef struct OsError {
    Exception base;
    Field number, description, filename, second_filename;
    Field written; /* characters_written */
} OsError;

static ExceptionId subclass_for(int64_t number)
{
    switch (number) {
    case EAGAIN:
    case EALREADY:
    case EINPROGRESS:
        return EXC_BlockingIOError;
    case EPIPE:
    case ESHUTDOWN:
        return EXC_BrokenPipeError;
    case ECHILD:
        return EXC_ChildProcessError;
    case ECONNABORTED:
        return EXC_ConnectionAbortedError;
    case ECONNREFUSED:
        return EXC_ConnectionRefusedError;
    case ECONNRESET:
        return EXC_ConnectionResetError;
    case EEXIST:
        return EXC_FileExistsError;
    case ENOENT:
        return EXC_FileNotFoundError;
    case EISDIR:
        return EXC_IsADirectoryError;
    case ENOTDIR:
        return EXC_NotADirectoryError;
    case EINTR:
        return EXC_InterruptedError;
    case EACCES:
    case EPERM:
        return EXC_PermissionError;
    case ESRCH:
        return EXC_ProcessLookupError;
    case ETIMEDOUT:
        return EXC_TimeoutError;
    default:
        return EXC_OSError;
    }
}

static bool has_details(const Args *args)
{
    return args->count >= 2 && args->count <= 5;
}

/* The arguments are errno, strerror, filename, winerror and filename2. File names are left out of `args`. */
static void os_error_fill(Vm *vm, OsError *error, const Args *args)
{
    Value self = to_value(error);
    Args kept = *args;

    exception_refuse_keywords(vm, self, args);
    gc_set(vm, error, number, has_details(args) ? args->values[0] : EMPTY);
    gc_set(vm, error, description, has_details(args) ? args->values[1] : EMPTY);
    if (has_details(args) && args->count >= 3 && args->values[2] != NONE) {
        Value third = args->values[2];

        if (type_of(vm, self) == exception_type(vm, EXC_BlockingIOError) && (has_index(vm, third) || is_float(third))) {
            gc_set(vm, error, written, to_index(vm, third));
        } else {
            gc_set(vm, error, filename, third);
            if (args->count == 5 && args->values[4] != NONE)
                gc_set(vm, error, second_filename, args->values[4]);
            kept.count = 2;
        }
    }
    exception_set_args(vm, self, &kept);
}

/* A class with its own __init__ but OSError's __new__ may have any signature, so its arguments wait for __init__. */
static bool fills_in_init(Vm *vm, Type *type)
{
    Type *base = exception_type(vm, EXC_OSError);

    return type->flags & TYPE_IS_CLASS &&
           type_lookup(vm, type, NAME("__init__")) != type_lookup(vm, base, NAME("__init__")) &&
           type_lookup(vm, type, NAME("__new__")) == type_lookup(vm, base, NAME("__new__"));
}

static Value os_error_create(Vm *vm, Value class, const Arg *arg)
{
    const Args *args = arg[0].rest;
    Type *type = as_type(class);
    int64_t number;

    if (type == exception_type(vm, EXC_OSError) && has_details(args) && is_int(args->values[0]) &&
        int_to_int64(args->values[0], &number))
        type = exception_type(vm, subclass_for(number));

    OsError *error = (OsError *)exception_allocate(vm, type, NULL, 0);
    if (!fills_in_init(vm, type))
        os_error_fill(vm, error, args);
    return to_value(error);
}

static Value os_error_init(Vm *vm, Value self, const Arg *arg)
{
    if (fills_in_init(vm, type_of(vm, self)))
        os_error_fill(vm, (OsError *)self, arg[0].rest);
    return NONE;
}

static bool is_denial(Vm *vm, int number)
{
    return is_sandboxed(vm) && number > HOST_DENIED;
}

static Str *describe_errno(Vm *vm, int number)
{
    if (is_denial(vm, number) && number & GRANT_ALL)
        return denial_message(vm, GRANT_ALL,
                              number & GRANT_WRITE ? "writing where the process loads code from"
                                                   : "an abstract socket address");
    if (is_denial(vm, number))
        return denial_message(vm, (Grant)(number - HOST_DENIED), number & GRANT_WRITE ? "writing" : "reading");

    const char *text = number ? strerror(number) : "Error";
    return str_from_os(vm, text, strlen(text));
}

void raise_os_error(Vm *vm, int number, Value filename, Value second_filename)
{
    /* The signal's own exception says more than EINTR. */
    if (number == EINTR)
        vm_poll(vm);

    Str *description = describe_errno(vm, number);
    number = is_denial(vm, number) ? EACCES : number;
    Value values[] = {small_int(number), to_value(description), filename, NONE, second_filename};
    OsError *error = (OsError *)exception_allocate(vm, exception_type(vm, subclass_for(number)), values, 2);

    os_error_fill(vm, error, &(Args){values, !filename ? 2 : second_filename ? 5 : 3, NULL});
    raise_value(vm, to_value(error));
}

static Value os_error_str(Vm *vm, Value self)
{
    OsError *error = (OsError *)self;
    Value number = to_value_or_none(error->number), description = to_value_or_none(error->description);

    if (error->filename && error->second_filename)
        return to_value(
            str_format(vm, "[Errno %S] %S: %R -> %R", number, description, error->filename, error->second_filename));
    if (error->filename)
        return to_value(str_format(vm, "[Errno %S] %S: %R", number, description, error->filename));
    if (error->number && error->description)
        return to_value(str_format(vm, "[Errno %S] %S", number, description));
    return exception_str(vm, self);
}

static Value os_error_reduce(Vm *vm, Value self, const Arg *arg)
{
    OsError *error = (OsError *)self;
    Tuple *args = error->base.args;

    if (args->len == 2 && error->filename) {
        Value values[] = {args->items[0], args->items[1], error->filename, NONE, error->second_filename};
        args = tuple_from_array(vm, values, error->second_filename ? 5 : 3);
    }
    return exception_reduction(vm, self, args, instance_dict(vm, as_object(self)));
}

static Value get_written(Vm *vm, Value self)
{
    if (!((OsError *)self)->written)
        raise_error(vm, EXC_AttributeError, "characters_written");
    return ((OsError *)self)->written;
}

static void set_written(Vm *vm, Value self, Value value)
{
    if (!value)
        get_written(vm, self);
    gc_set(vm, (OsError *)self, written, value ? to_index(vm, value) : EMPTY);
}

static const Member os_error_members[] = {
    {"errno", offsetof(OsError, number), MEMBER_WRITABLE, "The system's error number."},
    {"strerror", offsetof(OsError, description), MEMBER_WRITABLE, "The system's words for it."},
    {"filename", offsetof(OsError, filename), MEMBER_WRITABLE, "The file concerned."},
    {"filename2", offsetof(OsError, second_filename), MEMBER_WRITABLE, "The second file concerned."},
    {0},
};

const TypeSpec OSError_spec = {
    EXCEPTION_WITH_FIELDS(OSError, Exception, OsError, number, written),
    .doc = "The operating system reported an error.",
    .create = {"OSError(*args, **)", os_error_create},
    .init = {"OSError(*args, **)", os_error_init},
    .slots = {.str = os_error_str},
    .methods = (const Method[]){{"__reduce__()", os_error_reduce, "How pickle remakes the exception."}, {0}},
    .accessors = (const Accessor[]){{"characters_written", get_written, set_written}, {0}},
    .members = os_error_members,
};
