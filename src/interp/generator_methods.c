/* The generator and coroutine types, and what async generators share with them. */
#include "interp/generator_methods.h"

#include "object/iterators/ending.h"
#include "object/object.h"

static Generator *as_generator(Value self)
{
    return (Generator *)self;
}

Value generator_get_code(Vm *vm, Value self)
{
    return to_value(frame_code(generator_frame(as_generator(self))));
}

Value generator_get_name(Vm *vm, Value self)
{
    Value name = as_generator(self)->name;
    return name ? name : to_value(as_code(generator_get_code(vm, self))->name);
}

Value generator_get_qualified_name(Vm *vm, Value self)
{
    Value name = as_generator(self)->qualified_name;
    return name ? name : to_value(as_code(generator_get_code(vm, self))->qualified_name);
}

static Value checked_name(Vm *vm, const char *attribute, Value name)
{
    if (!name || !is_str(name))
        raise_error(vm, EXC_TypeError, "%s must be set to a string object", attribute);
    return name;
}

void generator_set_name(Vm *vm, Value self, Value name)
{
    gc_set(vm, as_generator(self), name, checked_name(vm, "__name__", name));
}

void generator_set_qualified_name(Vm *vm, Value self, Value name)
{
    gc_set(vm, as_generator(self), qualified_name, checked_name(vm, "__qualname__", name));
}

Value generator_repr(Vm *vm, Value self)
{
    return to_value(str_format(vm, "<%T object %S at 0x%lx>", self, generator_get_qualified_name(vm, self),
                               value_identity(vm, self)));
}

Value generator_get_frame(Vm *vm, Value self)
{
    Generator *generator = as_generator(self);
    return generator->state == GENERATOR_FINISHED ? NONE : to_value(frame_object(vm, generator_frame(generator)));
}

Value generator_get_delegate(Vm *vm, Value self)
{
    return to_value_or_none(generator_delegate(as_generator(self)));
}

Value generator_get_running(Vm *vm, Value self)
{
    return bool_value(as_generator(self)->state == GENERATOR_RUNNING);
}

Value generator_get_suspended(Vm *vm, Value self)
{
    return bool_value(as_generator(self)->state == GENERATOR_SUSPENDED);
}

/* If the class's constructor fails, its error is what gets thrown. */
static Value instantiate_thrown(Vm *vm, Value class, Value value)
{
    if (is_exception(value) && type_is_subtype(type_of(vm, value), as_type(class)))
        return value;

    Args args = is_tuple(value) ? (Args){as_tuple(value)->items, as_tuple(value)->len} : (Args){&value, value != NONE};
    Value error, instance = try_call(vm, class, &args, &error);
    if (!instance || is_exception(instance))
        return instance ? instance : error;
    return exception_format(vm, EXC_TypeError, "calling %R should have returned an instance of BaseException, not %T",
                            class, instance);
}

Args throw_arguments(Vm *vm, const Arg *arg, Value room[3])
{
    size_t count = 0;

    for (; count < 3 && arg[count].value; count++)
        room[count] = arg[count].value;
    if (count > 1)
        warn(vm, EXC_DeprecationWarning, 1,
             "the (type, exc, tb) signature of throw() is deprecated, use the single-arg signature instead.");
    return (Args){room, count};
}

Value exception_from_throw(Vm *vm, const Args *thrown)
{
    Value exception = thrown->values[0], value = thrown->count > 1 ? thrown->values[1] : NONE;
    Value traceback = thrown->count > 2 ? thrown->values[2] : NONE;

    if (traceback != NONE && !has_spec(vm, traceback, &traceback_spec))
        raise_error(vm, EXC_TypeError, "throw() third argument must be a traceback object");
    if (is_exception_class(vm, exception))
        exception = instantiate_thrown(vm, exception, value);
    else if (!is_exception(exception))
        raise_error(vm, EXC_TypeError, "exceptions must be classes or instances deriving from BaseException, not %T",
                    exception);
    else if (value != NONE)
        raise_error(vm, EXC_TypeError, "instance exception may not have a separate value");
    if (traceback != NONE)
        gc_set(vm, as_exception(exception), traceback, (Traceback *)traceback);
    return exception;
}

Value resumed_value(Vm *vm, Resumed resumed)
{
    if (resumed.returned)
        raise_value(vm, stop_iteration_new(vm, resumed.value));
    return resumed.value;
}

Value generator_outcome(Vm *vm, Generator *generator, Resumed resumed)
{
    Value stop = resumed.returned && has_exact_kind(to_value(generator), KIND_GENERATOR) ? generator->extra : EMPTY;

    if (!stop)
        return resumed_value(vm, resumed);
    gc_set(vm, generator, extra, EMPTY);
    rethrow(vm, stop);
}

void generator_finalize(Vm *vm, Value self)
{
    if (as_generator(self)->state == GENERATOR_SUSPENDED)
        generator_close(vm, as_generator(self));
}

/* ---- generator ---- */

static Value send_method(Vm *vm, Value self, const Arg *arg)
{
    return generator_outcome(vm, as_generator(self), generator_send(vm, as_generator(self), arg[0].value));
}

static Value next_method(Vm *vm, Value self, const Arg *arg)
{
    return generator_outcome(vm, as_generator(self), generator_send(vm, as_generator(self), NONE));
}

static Value throw_method(Vm *vm, Value self, const Arg *arg)
{
    Value room[3];
    Args thrown = throw_arguments(vm, arg, room);

    return generator_outcome(vm, as_generator(self), generator_throw(vm, as_generator(self), &thrown, true));
}

static Value close_method(Vm *vm, Value self, const Arg *arg)
{
    return generator_close(vm, as_generator(self));
}

static Value generator_next(Vm *vm, Value self)
{
    Resumed resumed = generator_send(vm, as_generator(self), NONE);
    return resumed.returned ? iteration_end_returning(vm, resumed.value) : resumed.value;
}

#define SEND_ROW(function)                                                                 \
    {                                                                                      \
        "send(value, /)", function, "Resume with value as the result of the paused yield." \
    }
#define THROW_ROW(function)                                                                             \
    {                                                                                                   \
        "throw(type, value = ?, traceback = ?, /)", function, "Raise an exception at the paused yield." \
    }
#define CLOSE_ROW(function)                                                                \
    {                                                                                      \
        "close()", function, "Raise GeneratorExit at the paused yield, and expect an end." \
    }
#define NEXT_ROW(function)                               \
    {                                                    \
        "__next__()", function, "Run to the next yield." \
    }

static const Method generator_methods[] = {
    SEND_ROW(send_method), THROW_ROW(throw_method), CLOSE_ROW(close_method), NEXT_ROW(next_method), {0},
};

static const Accessor generator_accessors[] = {
    {"__name__", generator_get_name, generator_set_name, "name of the generator"},
    {"__qualname__", generator_get_qualified_name, generator_set_qualified_name, "qualified name of the generator"},
    {"gi_code", generator_get_code},
    {"gi_frame", generator_get_frame},
    {"gi_running", generator_get_running},
    {"gi_suspended", generator_get_suspended},
    {"gi_yieldfrom", generator_get_delegate, NULL, "What its `yield from` is iterating, or None."},
    {0},
};

const TypeSpec generator_spec = {
    .name = "generator",
    .size = sizeof(Generator),
    .flags = TYPE_VARIABLE_SIZE | TYPE_WEAKLY_REFERABLE | TYPE_FINALIZES_ON_REQUEST | TYPE_GENERIC,
    .traced = TRACED(Generator, name, extra),
    .trace = generator_trace,
    .slots = {.repr = generator_repr, .iter = iter_self, .next = generator_next, .finalize = generator_finalize},
    .methods = generator_methods,
    .accessors = generator_accessors,
};

/* ---- What a coroutine's __await__ gives ---- */

typedef struct CoroutineWrapper {
    Object object;
    Field coroutine;
} CoroutineWrapper;

#define FORWARD(method)                                                \
    static Value wrapper_##method(Vm *vm, Value self, const Arg *arg)  \
    {                                                                  \
        return method(vm, ((CoroutineWrapper *)self)->coroutine, arg); \
    }

FORWARD(send_method)
FORWARD(throw_method)
FORWARD(close_method)
FORWARD(next_method)

static Value wrapper_next(Vm *vm, Value self)
{
    return generator_next(vm, ((CoroutineWrapper *)self)->coroutine);
}

static const Method wrapper_methods[] = {
    SEND_ROW(wrapper_send_method),
    THROW_ROW(wrapper_throw_method),
    CLOSE_ROW(wrapper_close_method),
    NEXT_ROW(wrapper_next_method),
    {0},
};

static const TypeSpec coroutine_wrapper_spec = {
    .name = "coroutine_wrapper",
    .doc = "An iterator that drives a coroutine.",
    .size = sizeof(CoroutineWrapper),
    .traced = TRACED(CoroutineWrapper, coroutine, coroutine),
    .slots = {.iter = iter_self, .next = wrapper_next},
    .methods = wrapper_methods,
};

/* ---- coroutine ---- */

static Value coroutine_await(Vm *vm, Value self)
{
    CoroutineWrapper *wrapper = NEW(vm, coroutine_wrapper_spec);

    gc_init(wrapper->coroutine, self);
    return to_value(wrapper);
}

/* The innermost frame is the coroutine's own. */
void coroutine_record_origin(Vm *vm, Generator *coroutine)
{
    List *origin = list_new(vm, 0);

    for (const Frame *frame = vm->run.frame->caller; frame && origin->len < (size_t)vm->thread->coroutine_origin_depth;
         frame = frame->caller) {
        const Code *code = frame_code(frame);
        list_append(vm, origin,
                    TUPLE(vm, to_value(code->filename), small_int(frame_line(frame)), to_value(code->name)));
    }
    gc_set(vm, coroutine, extra, to_value(tuple_from_iterable(vm, to_value(origin))));
}

static void warn_by_library(Vm *vm, void *coroutine)
{
    CALL(vm, import_attribute(vm, "warnings", "_warn_unawaited_coroutine"), to_value(coroutine));
}

static void coroutine_finalize(Vm *vm, Value self)
{
    if (as_generator(self)->state != GENERATOR_CREATED)
        return generator_finalize(vm, self);

    Value error = protect(vm, warn_by_library, self);
    if (!error)
        return;
    report_unraisable(vm, error, NULL, self);
    if (!exception_is(vm, error, EXC_RuntimeWarning))
        warn(vm, EXC_RuntimeWarning, 1, "coroutine '%S' was never awaited", generator_get_qualified_name(vm, self));
}

static const Method coroutine_methods[] = {
    SEND_ROW(send_method), THROW_ROW(throw_method), CLOSE_ROW(close_method), {0}};

static const Accessor coroutine_accessors[] = {
    {"__name__", generator_get_name, generator_set_name, "name of the coroutine"},
    {"__qualname__", generator_get_qualified_name, generator_set_qualified_name, "qualified name of the coroutine"},
    {"cr_code", generator_get_code},
    {"cr_frame", generator_get_frame},
    {"cr_running", generator_get_running},
    {"cr_suspended", generator_get_suspended},
    {"cr_await", generator_get_delegate, NULL, "What it is awaiting, or None."},
    {0},
};

static const Member coroutine_members[] = {{"cr_origin", offsetof(Generator, extra)}, {0}};

const TypeSpec coroutine_spec = {
    .name = "coroutine",
    .size = sizeof(Generator),
    .flags = TYPE_VARIABLE_SIZE | TYPE_WEAKLY_REFERABLE | TYPE_FINALIZES_ON_REQUEST | TYPE_GENERIC,
    .traced = TRACED(Generator, name, extra),
    .trace = generator_trace,
    .slots = {.repr = generator_repr, .await = coroutine_await, .finalize = coroutine_finalize},
    .methods = coroutine_methods,
    .accessors = coroutine_accessors,
    .members = coroutine_members,
};
