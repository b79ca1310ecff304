/* Async generators, and the awaitables that drive them one step at a time.
 *
 * A step resumes the generator until it yields an item, passing on whatever its awaits yield meanwhile. Only one step
 * may be under way, from its first resumption to its last: that is `is_driven`. */
#include "interp/generator_methods.h"

#include "object/iterators/ending.h"
#include "object/object.h"

static const TypeSpec throw_step_spec;
static const char *const step_names[] = {"asend", "athrow", "aclose"};

/* ---- Running a step ---- */

typedef struct StepCleanup {
    Cleanup cleanup;
    AsyncStep *step;
} StepCleanup;

static void end_failed_step(Vm *vm, Cleanup *cleanup)
{
    end_step(((StepCleanup *)cleanup)->step);
}

NORETURN static void raise_exhausted(Vm *vm)
{
    raise_value(vm, exception_new(vm, EXC_StopAsyncIteration, NO_ARGS));
}

static void check_step(Vm *vm, AsyncStep *step)
{
    if (step->state == STEP_DONE)
        raise_error(vm, EXC_RuntimeError, "cannot reuse already awaited %s",
                    step->kind == STEP_SEND ? "__anext__()/asend()" : "aclose()/athrow()");
    if (step->state != STEP_NEW || !step->generator->is_driven)
        return;
    step->state = STEP_DONE;
    raise_error(vm, EXC_RuntimeError, "%s(): asynchronous generator is already running",
                step->kind == STEP_SEND ? "anext" : step_names[step->kind]);
}

typedef enum Delivery { DELIVER_VALUE, DELIVER_EXCEPTION, DELIVER_OWN_EXCEPTION } Delivery;

/* The step returns when the generator yields an item. What is thrown comes as a tuple of throw()'s arguments. */
ALWAYS_INLINE Resumed resume(Vm *vm, AsyncStep *step, Delivery delivery, Value value)
{
    Generator *generator = step->generator;
    StepCleanup cleanup = {.step = step};

    step->state = STEP_STARTED;
    generator->is_driven = true;
    cleanup_push(vm, &cleanup.cleanup, end_failed_step);
    /* Its own GeneratorExit leaves a delegate free to await while it cleans up. */
    Resumed resumed = delivery == DELIVER_VALUE
                          ? generator_send(vm, generator, value)
                          : generator_throw(vm, generator, &(Args){as_tuple(value)->items, as_tuple(value)->len},
                                            delivery == DELIVER_EXCEPTION);
    cleanup_pop(vm, &cleanup.cleanup);
    if (!resumed.returned && !generator->yielded_item)
        return resumed;
    end_step(step);
    if (resumed.returned)
        raise_exhausted(vm);
    if (step->kind == STEP_CLOSE)
        raise_error(vm, EXC_RuntimeError, "async generator ignored GeneratorExit");
    return (Resumed){resumed.value, true};
}

typedef struct Resumption {
    AsyncStep *step;
    Delivery delivery;
    Value value;
    Resumed outcome;
} Resumption;

static void run_resumption(Vm *vm, void *data)
{
    Resumption *resumption = data;
    resumption->outcome = resume(vm, resumption->step, resumption->delivery, resumption->value);
}

/* With `closes`, the end of the generator is what was asked for, and no error. */
static Resumed resume_or_close(Vm *vm, AsyncStep *step, Delivery delivery, Value value, bool closes)
{
    Resumption resumption = {step, delivery, value};
    Value error = protect(vm, run_resumption, &resumption);

    if (error &&
        !(closes && (exception_is(vm, error, EXC_StopAsyncIteration) || exception_is(vm, error, EXC_GeneratorExit))))
        rethrow(vm, error);
    return error ? (Resumed){NONE, true} : resumption.outcome;
}

static Value arguments_to_throw(Vm *vm, const AsyncStep *step)
{
    if (step->kind == STEP_CLOSE)
        return TUPLE(vm, exception_new(vm, EXC_GeneratorExit, NO_ARGS));
    const Tuple *arguments = as_tuple(step->payload);

    if (arguments->len < 1)
        raise_error(vm, EXC_TypeError, "athrow expected at least 1 argument, got 0");
    if (arguments->len > 3)
        raise_error(vm, EXC_TypeError, "athrow expected at most 3 arguments, got %zu", arguments->len);
    return step->payload;
}

static Resumed advance_throwing_step(Vm *vm, AsyncStep *step, Value value)
{
    Generator *generator = step->generator;
    bool closes = step->kind == STEP_CLOSE;

    if (step->state != STEP_DONE && generator->state == GENERATOR_FINISHED) {
        step->state = STEP_DONE;
        return (Resumed){NONE, true};
    }
    check_step(vm, step);
    if (step->state == STEP_STARTED)
        return resume_or_close(vm, step, DELIVER_VALUE, value, closes);
    if (generator->is_closed) {
        step->state = STEP_DONE;
        raise_exhausted(vm);
    }
    if (value != NONE)
        raise_error(vm, EXC_RuntimeError, "can't send non-None value to a just-started coroutine");
    generator->is_closed = closes;
    return resume_or_close(vm, step, DELIVER_OWN_EXCEPTION, arguments_to_throw(vm, step), closes);
}

static Resumed advance(Vm *vm, AsyncStep *step, Value value)
{
    if (step->kind != STEP_SEND)
        return advance_throwing_step(vm, step, value);
    check_step(vm, step);
    return resume(vm, step, DELIVER_VALUE, step->state == STEP_NEW && value == NONE ? step->payload : value);
}

bool async_generator_awaitable_send(Vm *vm, Value iterator, Value value, Resumed *resumed)
{
    const TypeSpec *spec = type_of(vm, iterator)->spec;

    if (spec != &send_step_spec && spec != &throw_step_spec)
        return false;
    *resumed = advance(vm, (AsyncStep *)iterator, value);
    return true;
}

/* ---- The awaitables' methods ---- */

static Value step_next(Vm *vm, Value self)
{
    Resumed resumed = advance(vm, (AsyncStep *)self, NONE);
    return resumed.returned ? iteration_end_returning(vm, resumed.value) : resumed.value;
}

static Value step_send(Vm *vm, Value self, const Arg *arg)
{
    return resumed_value(vm, advance(vm, (AsyncStep *)self, arg[0].value));
}

static Value step_throw(Vm *vm, Value self, const Arg *arg)
{
    AsyncStep *step = (AsyncStep *)self;

    Value room[3];
    Args thrown = throw_arguments(vm, arg, room);
    Value arguments = to_value(tuple_from_array(vm, room, thrown.count));
    check_step(vm, step);
    return resumed_value(vm, resume_or_close(vm, step, DELIVER_EXCEPTION, arguments, step->kind == STEP_CLOSE));
}

static Value step_close(Vm *vm, Value self, const Arg *arg)
{
    AsyncStep *step = (AsyncStep *)self;

    if (step->state == STEP_DONE)
        return NONE;
    check_step(vm, step);
    if (!resume_or_close(vm, step, DELIVER_EXCEPTION, TUPLE(vm, exception_new(vm, EXC_GeneratorExit, NO_ARGS)), true)
             .returned)
        raise_error(vm, EXC_RuntimeError, "coroutine ignored GeneratorExit");
    return NONE;
}

static void step_finalize(Vm *vm, Value self)
{
    const AsyncStep *step = (AsyncStep *)self;

    if (step->state == STEP_NEW)
        warn(vm, EXC_RuntimeWarning, 1, "coroutine method '%s' of %R was never awaited", step_names[step->kind],
             generator_get_qualified_name(vm, to_value(step->generator)));
}

static const Method step_methods[] = {
    {"send(value, /)", step_send, "Advance the step, with a value for what it is awaiting."},
    {"throw(type, value = ?, traceback = ?, /)", step_throw, "Raise an exception where the generator is suspended."},
    {"close()", step_close, "Raise GeneratorExit where the generator is suspended."},
    {0},
};

#define STEP_SPEC(type_name)                                                                            \
    {                                                                                                   \
        .name = (type_name), .size = sizeof(AsyncStep), .flags = TYPE_FINALIZES_ON_REQUEST,             \
        .traced = TRACED(AsyncStep, generator, payload),                                                \
        .slots = {.await = iter_self, .iter = iter_self, .next = step_next, .finalize = step_finalize}, \
        .methods = step_methods,                                                                        \
    }

const TypeSpec send_step_spec = STEP_SPEC("async_generator_asend");
static const TypeSpec throw_step_spec = STEP_SPEC("async_generator_athrow");

/* ---- The generator ---- */

/* The event loop learns of a generator at its first step, and takes charge of closing it. */
static void call_hooks(Vm *vm, Generator *generator)
{
    generator->hooks_called = true;
    gc_set(vm, generator, extra, vm->thread->async_generator_finalizer);
    gc_register_finalizer(vm, generator, STAKE_NOTICE);
    if (vm->thread->async_generator_first_iteration)
        CALL(vm, vm->thread->async_generator_first_iteration, to_value(generator));
}

ALWAYS_INLINE Value step_new(Vm *vm, Value self, StepKind kind, Value payload)
{
    Generator *generator = (Generator *)self;

    if (UNLIKELY(!generator->hooks_called))
        call_hooks(vm, generator);
    AsyncStep *step = object_new(vm, type_from_spec(vm, kind == STEP_SEND ? &send_step_spec : &throw_step_spec));
    gc_init(step->generator, generator);
    gc_init(step->payload, payload);
    step->kind = kind;
    return to_value(step);
}

/* A step that a program asks for by name warns if it is dropped; `async for` always awaits its own. */
static Value watched_step_new(Vm *vm, Value self, StepKind kind, Value payload)
{
    Value step = step_new(vm, self, kind, payload);

    gc_register_finalizer(vm, step, STAKE_NOTICE);
    return step;
}

static Value async_generator_next(Vm *vm, Value self)
{
    return step_new(vm, self, STEP_SEND, NONE);
}

static Value async_generator_send(Vm *vm, Value self, const Arg *arg)
{
    return watched_step_new(vm, self, STEP_SEND, arg[0].value);
}

static Value async_generator_throw(Vm *vm, Value self, const Arg *arg)
{
    if (arg[0].rest->count > 1)
        warn(vm, EXC_DeprecationWarning, 1,
             "the (type, exc, tb) signature of athrow() is deprecated, use the single-arg signature instead.");
    return watched_step_new(vm, self, STEP_THROW,
                            to_value(tuple_from_array(vm, arg[0].rest->values, arg[0].rest->count)));
}

static Value async_generator_close(Vm *vm, Value self, const Arg *arg)
{
    return watched_step_new(vm, self, STEP_CLOSE, NONE);
}

static Value async_generator_get_running(Vm *vm, Value self)
{
    return bool_value(((Generator *)self)->is_driven);
}

static void async_generator_finalize(Vm *vm, Value self)
{
    const Generator *generator = (Generator *)self;

    if (generator->state != GENERATOR_FINISHED && generator->extra && !generator->is_closed)
        CALL(vm, generator->extra, self);
    else
        generator_finalize(vm, self);
}

static const Method async_generator_methods[] = {
    {"asend(value, /)", async_generator_send, "An awaitable that resumes the generator with a value."},
    {"athrow(*args)", async_generator_throw, "An awaitable that raises an exception in the generator."},
    {"aclose()", async_generator_close, "An awaitable that raises GeneratorExit in the generator."},
    {0},
};

static const Accessor async_generator_accessors[] = {
    {"__name__", generator_get_name, generator_set_name, "name of the async generator"},
    {"__qualname__", generator_get_qualified_name, generator_set_qualified_name,
     "qualified name of the async generator"},
    {"ag_code", generator_get_code},
    {"ag_frame", generator_get_frame},
    {"ag_running", async_generator_get_running},
    {"ag_suspended", generator_get_suspended},
    {"ag_await", generator_get_delegate, NULL, "What it is awaiting, or None."},
    {0},
};

const TypeSpec async_generator_spec = {
    .name = "async_generator",
    .size = sizeof(Generator),
    .flags = TYPE_VARIABLE_SIZE | TYPE_WEAKLY_REFERABLE | TYPE_FINALIZES_ON_REQUEST | TYPE_GENERIC,
    .traced = TRACED(Generator, name, extra),
    .trace = generator_trace,
    .slots = {.repr = generator_repr,
              .async_iter = iter_self,
              .async_next = async_generator_next,
              .finalize = async_generator_finalize},
    .methods = async_generator_methods,
    .accessors = async_generator_accessors,
};
