#include "py2/exceptions.h"

#include "heap/interrupt.h"
#include "object/exception/internal.h"
#include "object/shape.h"
#include "object/type/private.h"
#include "py2/adapt.h"
#include "py2/classes/classes.h"
#include "py2/sequences.h"
#include "py2/text/strings.h"

/* ---- The hierarchy ---- */

#define PLAIN_EXCEPTION(Name, Base, text)                                            \
    {                                                                                \
        .name = #Name, .doc = text, .base = &Base##_spec, .flags = TYPE_SUBCLASSABLE \
    }

static const TypeSpec standard_error_spec =
    PLAIN_EXCEPTION(StandardError, Exception, "The base class of the built-in errors.");
static const TypeSpec io_error_spec = PLAIN_EXCEPTION(IOError, OSError, "Input or output failed.");
static const TypeSpec os_error_spec = PLAIN_EXCEPTION(OSError, OSError, "A call to the operating system failed.");

/* args holds the classic instance. */
static const TypeSpec carrier_spec = {.name = "instance", .base = &BaseException_spec, .flags = TYPE_INTERNAL};

void exception_adapt_ancestry(Vm *vm, Type *type)
{
    const TypeSpec *spec = type->spec;

    if (spec->base == &Exception_spec && spec != &standard_error_spec && spec != &StopIteration_spec &&
        spec != &Warning_spec && !strchr(spec->name, '.'))
        type_reparent(vm, type, type_from_spec(vm, &standard_error_spec));
}

static bool derives_from(const TypeSpec *spec, const TypeSpec *base)
{
    while (spec && spec != base)
        spec = spec->base;
    return spec;
}

void exceptions_divide(Vm *vm)
{
    static const TypeSpec *const specs[] = {
#define X(name, base) &name##_spec,
#define ExceptionGroup_spec BaseExceptionGroup_spec
        EXCEPTION_TYPES(X)
#undef X
    };
    Type *environment_error = type_from_spec(vm, &OSError_spec), *io_error = type_from_spec(vm, &io_error_spec);

    type_from_spec(vm, &os_error_spec);
    gc_set(vm, environment_error, name, NAME("EnvironmentError"));
    gc_set(vm, environment_error, qualified_name, environment_error->name);

    /* Where the core asks for one of Python 3's finer classes, it gets the one that 2.7 has for the purpose. */
    for (size_t i = 0; i < COUNT_OF(specs); i++) {
        if (derives_from(specs[i], &OSError_spec))
            static_add(vm, specs[i], io_error);
    }
    static_add(vm, &ModuleNotFoundError_spec, exception_type(vm, EXC_ImportError));
    static_add(vm, &RecursionError_spec, exception_type(vm, EXC_RuntimeError));
    static_add(vm, &PythonFinalizationError_spec, exception_type(vm, EXC_RuntimeError));
}

static bool came_with_python3(ExceptionId id)
{
    return id == EXC_BaseExceptionGroup || id == EXC_ExceptionGroup || id == EXC_StopAsyncIteration ||
           id == EXC__IncompleteInputError || id == EXC_EncodingWarning || id == EXC_ResourceWarning;
}

static void add_class(Vm *vm, Module *module, Type *class)
{
    dict_set_str(vm, module->dict, class->name, to_value(class));
}

void exceptions_add_all(Vm *vm, Module *module)
{
    for (ExceptionId id = 0; id < EXCEPTION_COUNT; id++) {
        if (!came_with_python3(id))
            add_class(vm, module, exception_type(vm, id));
    }
    add_class(vm, module, type_from_spec(vm, &standard_error_spec));
    add_class(vm, module, type_from_spec(vm, &os_error_spec));
    add_class(vm, module, type_from_spec(vm, &os_error_spec)->base);
}

void raise_as_os_error(Vm *vm, Value exception)
{
    if (type_of(vm, exception) == type_from_spec(vm, &io_error_spec)) {
        Value filename = get_attr(vm, exception, NAME("filename"));
        const Tuple *args = as_exception(exception)->args;

        exception = call(vm, to_value(type_from_spec(vm, &os_error_spec)), &(Args){args->items, args->len});
        if (filename != NONE)
            set_attr(vm, exception, NAME("filename"), filename);
    }
    rethrow(vm, exception);
}

/* ---- Raising and catching ---- */

static bool is_raisable_class(Vm *vm, Value value)
{
    return is_classic_class(vm, value) || is_exception_class(vm, value);
}

static Value instantiate(Vm *vm, Type *class, Value value)
{
    if (type_accepts(vm, class, value))
        return value;

    Args args = is_tuple(value) ? (Args){as_tuple(value)->items, as_tuple(value)->len} : (Args){&value, value != NONE};
    Value instance = call(vm, to_value(class), &args);
    if (!is_exception(instance) && !is_classic_instance(vm, instance))
        raise_error(vm, EXC_TypeError, "calling %N() should have returned an instance of BaseException, not '%T'",
                    class, instance);
    return instance;
}

Value exception_from_raise(Vm *vm, Value type, Value value, Value traceback)
{
    if (!type && vm->run.handled)
        return vm->run.handled;
    type = to_value_or_none(type);
    value = to_value_or_none(value);
    if (traceback && traceback != NONE && !has_spec(vm, traceback, &traceback_spec))
        raise_error(vm, EXC_TypeError, "raise: arg 3 must be a traceback or None");
    while (is_tuple(type) && as_tuple(type)->len)
        type = as_tuple(type)->items[0];

    if (is_raisable_class(vm, type))
        type = instantiate(vm, as_type(type), value);
    else if (!is_exception(type) && !is_classic_instance(vm, type))
        raise_error(vm, EXC_TypeError, "exceptions must be old-style classes or derived from BaseException, not %T",
                    type);
    else if (value != NONE)
        raise_error(vm, EXC_TypeError, "instance exception may not have a separate value");

    Exception *exception =
        is_exception(type) ? as_exception(type) : exception_allocate(vm, type_from_spec(vm, &carrier_spec), &type, 1);
    gc_set(vm, exception, traceback, traceback == NONE ? NULL : (Traceback *)traceback);
    return to_value(exception);
}

ExceptionTriple exception_triple(Vm *vm, Value exception)
{
    Exception *raised = as_exception(exception);
    Value value = shape_of(raised)->type->spec == &carrier_spec ? raised->args->items[0] : exception;

    /* An exception stays the handled one after its clause, so a loop would make a chain of them all. */
    gc_set(vm, raised, context, EMPTY);
    return (ExceptionTriple){to_value(type_of(vm, value)), value, to_value_or_none(raised->traceback)};
}

static void ask_metaclass(Vm *vm, void *data)
{
    Value *pair = data;
    pair[0] = bool_value(is_subclass(vm, pair[0], pair[1]));
}

bool exception_matches(Vm *vm, Value type, Value clause)
{
    if (is_tuple(clause)) {
        vm_descend(vm);
        for (size_t i = 0; i < as_tuple(clause)->len; i++) {
            if (exception_matches(vm, type, as_tuple(clause)->items[i]))
                return true;
        }
        return false;
    }
    if (is_basestring(clause))
        warn(vm, EXC_DeprecationWarning, 1, "catching of string exceptions is deprecated");
    if (type == clause || !is_type(type) || !is_raisable_class(vm, clause))
        return type == clause;
    if (!(shape_of(clause)->type->flags & TYPE_IS_CLASS))
        return type_is_subtype(as_type(type), as_type(clause));

    Value pair[] = {type, clause}, error = protect(vm, ask_metaclass, pair);
    if (error)
        python2_report_unraisable(vm, error, type);
    return !error && pair[0] == TRUE;
}

/* ---- BaseException ---- */

/* Only __init__ keeps the arguments. */
static Value exception_create(Vm *vm, Value class, const Arg *arg)
{
    return to_value(exception_allocate(vm, as_type(class), NULL, 0));
}

static Value exception_repr(Vm *vm, Value self)
{
    return to_value(str_format(vm, "%U%R", type_of(vm, self)->name, to_value(as_exception(self)->args)));
}

static Value exception_get_item(Vm *vm, Value self, Value key)
{
    return get_item(vm, to_value(as_exception(self)->args), key);
}

static Value exception_unicode(Vm *vm, Value self, const Arg *arg)
{
    const Tuple *args = as_exception(self)->args;

    if (args->len == 1 && type_of(vm, self)->slots.str == exception_str)
        return unicode_of(vm, args->items[0]);
    return unicode_of(vm, string_or_unicode_of(vm, self));
}

/* A flag that 2.7 has no other use for. */
static bool *message_is_deleted(Value exception)
{
    return &as_exception(exception)->suppress_context;
}

static Value exception_message(Vm *vm, Value self)
{
    const Tuple *args = as_exception(self)->args;
    Value assigned = instance_get(vm, as_object(self), NAME("message"));

    if (assigned)
        return assigned;
    if (*message_is_deleted(self))
        raise_error(vm, EXC_AttributeError, "message attribute was deleted");
    warn(vm, EXC_DeprecationWarning, 1, "BaseException.message has been deprecated as of Python 2.6");
    return args->len == 1 ? args->items[0] : to_value(vm->roots.empty_str);
}

static void exception_set_message(Vm *vm, Value self, Value value)
{
    *message_is_deleted(self) = !value;
    if (value)
        instance_set(vm, as_object(self), NAME("message"), value);
    else
        instance_delete(vm, as_object(self), NAME("message"));
}

static const Method exception_methods[] = {
    {"__unicode__()", exception_unicode, "Return unicode(self)."},
    GET_SLICE_METHOD,
    {0},
};

/* ---- EnvironmentError ---- */

/* More than three arguments are not errno, strerror and a file name. */
static Value environment_error_create(Vm *vm, Value class, const Arg *arg)
{
    const Args *args = arg[0].rest;

    if (args->count <= 3)
        return OSError_spec.create.function(vm, class, arg);
    return to_value(exception_allocate(vm, as_type(class), args->values, args->count));
}

const Adaptation exception_adaptations[] = {
    {
        "BaseException",
        {
            .create = {"BaseException(*args, **)", exception_create},
            .slots = {.repr = exception_repr, .get_item = exception_get_item},
            .methods = exception_methods,
            .accessors = (const Accessor[]){{"message", exception_message, exception_set_message}, {0}},
        },
        .removed = "__traceback__ __context__ __cause__ __suppress_context__ with_traceback add_note",
    },
    {"StopIteration", .removed = "value"},
    {"AttributeError", .removed = "name obj"},
    {"ImportError", .removed = "name path name_from"},
    {"OSError",
     {.create = {"EnvironmentError(*args, **)", environment_error_create}},
     .removed = "filename2 characters_written"},
    {"SyntaxError", .removed = "end_lineno end_offset"},
    {0},
};
