/* Making generators, and resuming them from C: send, throw, close, and delegation. */
#include "interp/generator_methods.h"
#include "interp/resumable.h"
#include "interp/slow_paths.h"
#include "object/iterators/ending.h"

static Kind generator_kind(const Generator *generator)
{
    return generator->object.kind;
}

static const char *generator_noun(const Generator *generator)
{
    Kind kind = generator_kind(generator);
    return kind == KIND_GENERATOR ? "generator" : kind == KIND_COROUTINE ? "coroutine" : "async generator";
}

static bool is_generator_or_coroutine(Value value)
{
    return has_exact_kind(value, KIND_GENERATOR) || has_exact_kind(value, KIND_COROUTINE);
}

/* Whether the caller's next instruction awaits the frame's result. */
static bool is_awaited_at_once(const Frame *frame)
{
    if (frame->continuation != CONTINUE_PLAIN)
        return false;

    const Routine *routine = frame->caller->routine;
    const Instruction *next = instruction_after(frame->caller->pc, frame->onward);
    if (UNLIKELY(routine_opcode(routine, next) == OP_TRACE))
        next = instruction_after(next, SIZE_OF_TRACE);
    return routine_opcode(routine, next) == OP_GET_AWAITABLE && next->b == frame->result;
}

/* Only a generator with a handler can tell that it was closed, and only a coroutine that is never awaited warns. One
 * that is parked belongs to a task, which seldom lets go of it unfinished. */
static void plan_finalization(Vm *vm, Generator *generator, const Frame *frame)
{
    if (generator_kind(generator) == KIND_GENERATOR) {
        if (frame->routine->catches)
            gc_register_finalizer(vm, generator, STAKE_ACTION);
    } else if (generator_kind(generator) == KIND_COROUTINE) {
        if (frame->routine->catches || !is_awaited_at_once(frame))
            gc_register_finalizer(vm, generator, STAKE_NOTICE);
        if (UNLIKELY(vm->thread->coroutine_origin_depth))
            coroutine_record_origin(vm, generator);
    }
}

Value generator_create(Vm *vm, const Frame *frame)
{
    const Routine *routine = frame->routine;
    int flags = routine->code->flags;
    Kind kind = flags & CODE_COROUTINE         ? KIND_COROUTINE
                : flags & CODE_ASYNC_GENERATOR ? KIND_ASYNC_GENERATOR
                                               : KIND_GENERATOR;
    Generator *generator = heap_object(vm, kind, sizeof(Generator) + routine->frame_size);
    Frame *moved = generator_frame(generator);

    gc_init(generator->name, frame->function->name);
    gc_init(generator->qualified_name, frame->function->qualified_name);
    moved->pc = frame->pc;
    moved->function = frame->function;
    moved->routine = frame->routine;
    moved->continuation = CONTINUE_RESUMER;
    for (size_t i = 0; i < routine->fixed_count; i++) {
        moved->registers[i] = frame->registers[i];
        __asm__("" : "+r"(i)); /* or the compiler makes this a call to memcpy */
    }
    plan_finalization(vm, generator, frame);
    return to_value(generator);
}

void generator_trace(Tracer *tracer, Object *object)
{
    const Generator *generator = (Generator *)object;

    if (generator->state == GENERATOR_FINISHED)
        trace_pointer(tracer, generator_frame(generator)->routine);
    else
        frame_trace(tracer, generator_frame(generator), frame_holding_temporaries(generator_frame(generator), NULL));
}

Value generator_delegate(const Generator *generator)
{
    const Frame *frame = generator_frame(generator);
    return generator->state == GENERATOR_SUSPENDED && frame->pc->x & YIELD_DELEGATES ? frame->registers[frame->pc->c]
                                                                                     : EMPTY;
}

/* ---- Resuming ---- */

static void refuse_if_running(Vm *vm, const Generator *generator)
{
    if (UNLIKELY(generator->state == GENERATOR_RUNNING))
        raise_error(vm, EXC_ValueError, "%s already executing", generator_noun(generator));
}

static void refuse_finished_coroutine(Vm *vm, const Generator *generator)
{
    if (generator_kind(generator) == KIND_COROUTINE)
        raise_error(vm, EXC_RuntimeError, "cannot reuse already awaited coroutine");
}

ALWAYS_INLINE void link_from_c(Vm *vm, Generator *generator)
{
    stack_check(vm);
    generator_frame(generator)->linkage = (Frame){.continuation = CONTINUE_RESUMER}.linkage;
    if (!frame_has_room(vm) && frame_require_room(vm))
        trace_prepare_resumption(vm, generator_frame(generator));
    generator_link(vm, generator, vm->run.frame);
}

Resumed generator_send(Vm *vm, Generator *generator, Value value)
{
    if (UNLIKELY(generator->state != GENERATOR_SUSPENDED)) {
        refuse_if_running(vm, generator);
        if (generator->state == GENERATOR_FINISHED) {
            refuse_finished_coroutine(vm, generator);
            return (Resumed){NONE, true};
        }
        if (value != NONE)
            raise_error(vm, EXC_TypeError, "can't send non-None value to a just-started %s", generator_noun(generator));
    }
    link_from_c(vm, generator);
    value = activation_run(vm, vm->run.top, generator_deliver(generator, value));
    return (Resumed){value, generator->state == GENERATOR_FINISHED};
}

static Resumed raise_inside(Vm *vm, Generator *generator, Value exception)
{
    Frame *frame = generator_frame(generator);
    bool was_handling = frame->routine->handles && frame->registers[frame->routine->handling];

    link_from_c(vm, generator);
    if (was_handling) {
        handling_resume(vm, frame);
        exception_link_context(vm, exception);
    }

    Value value = activation_throw(vm, is_tracing(vm) ? trace_thrown_in(vm, exception) : exception);
    return (Resumed){value, generator->state == GENERATOR_FINISHED};
}

/* A throw or a close, on its way to the iterator that a generator delegates to. */
typedef struct Forwarding {
    Value delegate;
    const Args *thrown;
    bool closes, close_delegate;
    Resumed outcome; /* no value if the delegate took no part */
} Forwarding;

static void find_close(Vm *vm, void *data)
{
    *(Value *)data = get_attr_optional(vm, *(Value *)data, NAME("close"));
}

static void forward_close(Vm *vm, Value delegate)
{
    if (is_generator_or_coroutine(delegate)) {
        generator_close(vm, (Generator *)delegate);
        return;
    }

    Value method = delegate, error = protect(vm, find_close, &method);
    if (error)
        report_unraisable(vm, error, NULL, delegate);
    else if (method)
        call(vm, method, NO_ARGS);
}

static void forward(Vm *vm, void *data)
{
    Forwarding *forwarding = data;
    Value delegate = forwarding->delegate, method;

    if (forwarding->closes)
        forward_close(vm, delegate);
    else if (is_generator_or_coroutine(delegate))
        forwarding->outcome =
            generator_throw(vm, (Generator *)delegate, forwarding->thrown, forwarding->close_delegate);
    else if ((method = get_attr_optional(vm, delegate, NAME("throw"))))
        forwarding->outcome.value = call(vm, method, forwarding->thrown);
}

/* The generator counts as running meanwhile. Gives what the delegate raised, or EMPTY. */
static Value forward_through(Vm *vm, Generator *generator, Forwarding *forwarding)
{
    link_from_c(vm, generator);

    Value error = protect(vm, forward, forwarding);
    generator_unlink(vm, generator, GENERATOR_SUSPENDED);
    return error;
}

static bool is_generator_exit(Vm *vm, Value thrown)
{
    return type_is_subtype(is_type(thrown) ? as_type(thrown) : type_of(vm, thrown),
                           exception_type(vm, EXC_GeneratorExit));
}

static Resumed throw_here(Vm *vm, Generator *generator, const Args *thrown)
{
    Value exception = exception_from_throw(vm, thrown); /* which may run the generator */

    refuse_if_running(vm, generator);
    if (generator->state == GENERATOR_FINISHED) {
        refuse_finished_coroutine(vm, generator);
        rethrow(vm, exception);
    }
    return raise_inside(vm, generator, exception);
}

Resumed generator_throw(Vm *vm, Generator *generator, const Args *thrown, bool close_delegate)
{
    Forwarding forwarding = {generator_delegate(generator), thrown, .close_delegate = close_delegate};

    if (!forwarding.delegate)
        return throw_here(vm, generator, thrown);
    forwarding.closes = close_delegate && is_generator_exit(vm, thrown->values[0]);

    Value error = forward_through(vm, generator, &forwarding);
    if (error)
        return raise_inside(vm, generator, error);
    if (!forwarding.outcome.value)
        return throw_here(vm, generator, thrown);
    if (forwarding.outcome.returned)
        return raise_inside(vm, generator, stop_iteration_new(vm, forwarding.outcome.value));
    return forwarding.outcome;
}

/* ---- Closing ---- */

void generator_discard(Vm *vm, Generator *generator)
{
    Frame *frame = generator_frame(generator);

    generator->state = GENERATOR_FINISHED;
    frame_let_go(vm, frame);
    gc_cancel_finalizer(vm, generator);
    if (frame->object)
        frame_detach(vm, frame);
}

typedef struct Closing {
    Generator *generator;
    Resumed outcome;
} Closing;

static void throw_exit(Vm *vm, void *data)
{
    Closing *closing = data;
    closing->outcome =
        generator_throw(vm, closing->generator, ARGS(exception_new(vm, EXC_GeneratorExit, NO_ARGS)), true);
}

Value generator_close(Vm *vm, Generator *generator)
{
    Closing closing = {generator};

    if (generator->state == GENERATOR_CREATED)
        generator_discard(vm, generator);
    if (generator->state == GENERATOR_FINISHED)
        return NONE;

    Value error = protect(vm, throw_exit, &closing);
    if (error && !exception_is(vm, error, EXC_GeneratorExit))
        rethrow(vm, error);
    if (!error && !closing.outcome.returned)
        raise_error(vm, EXC_RuntimeError, "%s ignored GeneratorExit", generator_noun(generator));
    return error ? NONE : closing.outcome.value;
}

/* ---- Awaiting ---- */

typedef struct Sending {
    Value iterator, value, stop;
} Sending;

static void send_by_method(Vm *vm, void *data)
{
    Sending *sending = data;
    const Type *type = type_of(vm, sending->iterator);

    if (sending->value != NONE || !type->slots.next)
        sending->value = call_method(vm, sending->iterator, NAME("send"), ARGS(sending->value));
    else
        sending->value = iteration_step(vm, type->slots.next, sending->iterator, &sending->stop);
}

/* Iterators whose StopIteration never has a value. */
static bool ends_plainly(Value iterator)
{
    return has_exact_kind(iterator, KIND_LIST_ITERATOR) || has_exact_kind(iterator, KIND_TUPLE_ITERATOR) ||
           has_exact_kind(iterator, KIND_RANGE_ITERATOR);
}

Resumed iterator_send(Vm *vm, Value iterator, Value value)
{
    Sending sending = {iterator, value};
    Resumed resumed;

    if (is_generator_or_coroutine(iterator))
        return generator_send(vm, (Generator *)iterator, value);
    if (value == NONE && ends_plainly(iterator)) {
        value = iter_next(vm, iterator);
        return (Resumed){value ? value : NONE, !value};
    }
    if (type_of(vm, iterator)->spec->base == &resumable_spec)
        return ((Resumable *)iterator)->send(vm, iterator, value);
    if (async_generator_awaitable_send(vm, iterator, value, &resumed))
        return resumed;

    Value error = protect(vm, send_by_method, &sending);
    if (error && !exception_is(vm, error, EXC_StopIteration))
        rethrow(vm, error);
    if (!error && sending.value)
        return (Resumed){sending.value, false};

    Value stop = error ? error : sending.stop;
    return (Resumed){stop ? stop_iteration_value(stop) : NONE, true};
}

static bool is_awaited_directly(Value value)
{
    return has_exact_kind(value, KIND_COROUTINE) ||
           (has_exact_kind(value, KIND_GENERATOR) &&
            frame_code(generator_frame((Generator *)value))->flags & CODE_ITERABLE_COROUTINE);
}

Value get_awaitable(Vm *vm, Value value)
{
    UnarySlot *await = type_of(vm, value)->slots.await;

    if (is_awaited_directly(value))
        return value;
    if (!await)
        raise_error(vm, EXC_TypeError, "object %T can't be used in 'await' expression", value);

    Value iterator = await(vm, value);
    if (is_awaited_directly(iterator))
        raise_error(vm, EXC_TypeError, "__await__() returned a coroutine");
    if (!type_of(vm, iterator)->slots.next)
        raise_error(vm, EXC_TypeError, "__await__() returned non-iterator of type '%T'", iterator);
    return iterator;
}

Value awaitable_for(Vm *vm, Value value, int origin)
{
    if (origin && !is_awaited_directly(value) && !type_of(vm, value)->slots.await)
        raise_error(vm, EXC_TypeError, "'async with' received an object from %s that does not implement __await__: %T",
                    origin == 1 ? "__aenter__" : "__aexit__", value);
    if (has_exact_kind(value, KIND_COROUTINE) && generator_delegate((Generator *)value))
        raise_error(vm, EXC_RuntimeError, "coroutine is being awaited already");
    return get_awaitable(vm, value);
}

Value get_async_iter(Vm *vm, Value iterable)
{
    UnarySlot *slot = type_of(vm, iterable)->slots.async_iter;

    if (!slot)
        raise_error(vm, EXC_TypeError, "'%T' object is not an async iterable", iterable);

    Value iterator = slot(vm, iterable);
    if (!type_of(vm, iterator)->slots.async_next)
        raise_error(vm, EXC_TypeError, "aiter() returned not an async iterator of type '%T'", iterator);
    return iterator;
}
