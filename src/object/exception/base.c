/* BaseException. `args` is never NULL. */
#include "object/exception/internal.h"
#include "object/shape.h"

Exception *exception_allocate(Vm *vm, Type *type, const Value *values, size_t count)
{
    Tuple *args = tuple_from_array(vm, values, count);
    Exception *exception = object_new(vm, type);

    gc_set(vm, exception, args, args);
    return exception;
}

void exception_set_args(Vm *vm, Value self, const Args *args)
{
    Exception *exception = as_exception(self);
    const Tuple *present = exception->args;

    /* __new__ has nearly always stored the same arguments already. */
    bool same = present->len == args->count;
    for (size_t i = 0; same && i < args->count; i++)
        same = present->items[i] == args->values[i];
    if (!same)
        gc_set(vm, exception, args, tuple_from_array(vm, args->values, args->count));
}

void exception_refuse_keywords(Vm *vm, Value self, const Args *args)
{
    if (args->keywords)
        raise_error(vm, EXC_TypeError, "%T() takes no keyword arguments", self);
}

static Value exception_create(Vm *vm, Value class, const Arg *arg)
{
    return to_value(exception_allocate(vm, as_type(class), arg[0].rest->values, arg[0].rest->count));
}

Value exception_init(Vm *vm, Value self, const Arg *arg)
{
    exception_refuse_keywords(vm, self, arg[0].rest);
    exception_set_args(vm, self, arg[0].rest);
    return NONE;
}

Value exception_str(Vm *vm, Value self)
{
    Tuple *args = as_exception(self)->args;

    if (args->len == 0)
        return to_value(vm->roots.empty_str);
    return to_value(value_str(vm, args->len == 1 ? args->items[0] : to_value(args)));
}

static Value exception_repr(Vm *vm, Value self)
{
    Tuple *args = as_exception(self)->args;
    Str *name = type_of(vm, self)->name;

    if (args->len == 1)
        return to_value(str_format(vm, "%U(%R)", name, args->items[0]));
    return to_value(str_format(vm, "%U%R", name, to_value(args)));
}

Dict *exception_copy_attributes(Vm *vm, Value self)
{
    return dict_copy(vm, instance_dict(vm, as_object(self)));
}

Value exception_reduction(Vm *vm, Value self, Tuple *args, Dict *state)
{
    Value class = to_value(type_of(vm, self));

    return dict_len(state) ? TUPLE(vm, class, to_value(args), to_value(state)) : TUPLE(vm, class, to_value(args));
}

static Value exception_reduce(Vm *vm, Value self, const Arg *arg)
{
    return exception_reduction(vm, self, as_exception(self)->args, instance_dict(vm, as_object(self)));
}

static Value exception_set_state(Vm *vm, Value self, const Arg *arg)
{
    Value key, value;

    if (arg[0].value == NONE)
        return NONE;
    if (!is_dict(arg[0].value))
        raise_error(vm, EXC_TypeError, "state is not a dictionary");
    for (size_t position = 0; dict_next(arg[0].dict, &position, &key, &value);)
        set_attr(vm, self, attribute_name(vm, key), value);
    return NONE;
}

void exception_add_note(Vm *vm, Value exception, Str *note)
{
    Value notes = get_attr_optional(vm, exception, NAME("__notes__"));

    if (!notes) {
        notes = to_value(list_new(vm, 1));
        set_attr(vm, exception, NAME("__notes__"), notes);
    } else if (!is_list(notes)) {
        raise_error(vm, EXC_TypeError, "Cannot add note: __notes__ is not a list");
    }
    list_append(vm, as_list(notes), to_value(note));
}

static Value add_note(Vm *vm, Value self, const Arg *arg)
{
    if (!is_str(arg[0].value))
        raise_error(vm, EXC_TypeError, "note must be a str, not '%T'", arg[0].value);
    exception_add_note(vm, self, arg[0].str);
    return NONE;
}

static Value get_args(Vm *vm, Value self)
{
    return to_value(as_exception(self)->args);
}

static void set_args(Vm *vm, Value self, Value value)
{
    if (!value)
        raise_error(vm, EXC_TypeError, "args may not be deleted");
    gc_set(vm, as_exception(self), args, tuple_from_iterable(vm, value));
}

static Value get_traceback(Vm *vm, Value self)
{
    return to_value_or_none(as_exception(self)->traceback);
}

static void set_traceback(Vm *vm, Value self, Value value)
{
    if (!value)
        raise_error(vm, EXC_TypeError, "__traceback__ may not be deleted");
    if (value != NONE && !has_spec(vm, value, &traceback_spec))
        raise_error(vm, EXC_TypeError, "__traceback__ must be a traceback or None");
    gc_set(vm, as_exception(self), traceback, value == NONE ? NULL : (Traceback *)value);
}

static Value with_traceback(Vm *vm, Value self, const Arg *arg)
{
    set_traceback(vm, self, arg[0].value);
    return self;
}

/* A new __context__ or __cause__, in the form in which it is stored. */
static Value checked_link(Vm *vm, Value value, const char *name)
{
    if (!value)
        raise_error(vm, EXC_TypeError, "__%s__ may not be deleted", name);
    if (value != NONE && !is_exception(value))
        raise_error(vm, EXC_TypeError, "exception %s must be None or derive from BaseException", name);
    return value == NONE ? EMPTY : value;
}

static Value get_context(Vm *vm, Value self)
{
    return to_value_or_none(as_exception(self)->context);
}

static void set_context(Vm *vm, Value self, Value value)
{
    gc_set(vm, as_exception(self), context, checked_link(vm, value, "context"));
}

static Value get_cause(Vm *vm, Value self)
{
    return to_value_or_none(as_exception(self)->cause);
}

static void set_cause(Vm *vm, Value self, Value value)
{
    gc_set(vm, as_exception(self), cause, checked_link(vm, value, "cause"));
    as_exception(self)->suppress_context = true;
}

void exception_set_cause(Vm *vm, Value exception, Value cause)
{
    set_cause(vm, exception, cause);
    set_context(vm, exception, cause);
}

static const Method exception_methods[] = {
    {"__reduce__()", exception_reduce, "How pickle and copy remake the exception."},
    {"__setstate__(state, /)", exception_set_state, "Set an attribute for each item of a dict."},
    {"with_traceback(tb, /)", with_traceback, "Set __traceback__ and return the exception."},
    {"add_note(note, /)", add_note, "Add a line of text that tracebacks show after the message."},
    {0},
};

static const Accessor exception_accessors[] = {
    {"args", get_args, set_args},
    {"__traceback__", get_traceback, set_traceback},
    {"__context__", get_context, set_context, "The exception that was being handled when this one was raised."},
    {"__cause__", get_cause, set_cause, "The exception named by `raise ... from`."},
    {0},
};

static const Member exception_members[] = {
    {"__suppress_context__", offsetof(Exception, suppress_context), MEMBER_BOOL | MEMBER_WRITABLE},
    {0},
};

const TypeSpec base_exception_spec = {
    .name = "BaseException",
    .doc = "The base class of everything that can be raised.",
    .size = sizeof(Exception),
    .flags = TYPE_SUBCLASSABLE | TYPE_HAS_DICT,
    .traced = TRACED(Exception, args, cause),
    .create = {"BaseException(*args, **)", exception_create},
    .init = {"BaseException(*args, **)", exception_init},
    .slots = {.repr = exception_repr, .str = exception_str},
    .methods = exception_methods,
    .accessors = exception_accessors,
    .members = exception_members,
};
