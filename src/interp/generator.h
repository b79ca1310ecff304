/* Generators, coroutines and async generators: one struct, which owns a frame.
 *
 * The frame follows the struct and runs in place. Its registers are written without a barrier, so the generator is
 * touched whenever it stops running. */
#pragma once

#include "interp/frame.h"

typedef enum GeneratorState {
    GENERATOR_CREATED,
    GENERATOR_SUSPENDED,
    GENERATOR_RUNNING,
    GENERATOR_FINISHED
} GeneratorState;

typedef struct Generator {
    Object object;
    Field name, qualified_name; /* EMPTY means as the function's were */
    Field extra; /* cr_origin; an async generator's finalizer hook; the StopIteration that ended a generator */
    uint8_t state;
    bool has_anchors;                        /* see interp/anchors.h */
    bool yielded_item;                       /* the last suspension was a `yield` of an async generator, not an await */
    bool hooks_called, is_closed, is_driven; /* for async generators */
} Generator;

ALWAYS_INLINE Frame *generator_frame(const Generator *generator)
{
    return (Frame *)(generator + 1);
}

ALWAYS_INLINE Generator *frame_generator(const Frame *frame)
{
    return (Generator *)frame - 1;
}

typedef enum StepKind { STEP_SEND, STEP_THROW, STEP_CLOSE } StepKind;
typedef enum StepState { STEP_NEW, STEP_STARTED, STEP_DONE } StepState;

/* An awaitable that drives an async generator to its next item: see async_generator.c. */
typedef struct AsyncStep {
    Object object;
    REF(Generator) generator;
    Field payload; /* the value to send, or athrow's arguments */
    StepKind kind;
    StepState state;
} AsyncStep;

extern const TypeSpec send_step_spec;

ALWAYS_INLINE void end_step(AsyncStep *step)
{
    step->state = STEP_DONE;
    step->generator->is_driven = false;
}

/* How a resumption ended, if not by raising. */
typedef struct Resumed {
    Value value;
    bool returned; /* else it yielded */
} Resumed;

/* A finished generator returns None; a finished coroutine raises RuntimeError. */
Resumed generator_send(Vm *vm, Generator *generator, Value value);

/* `thrown` is throw()'s one to three arguments, which reach whatever it is delegating to as they are. With
 * `close_delegate`, GeneratorExit closes the delegate rather than being thrown into it. */
Resumed generator_throw(Vm *vm, Generator *generator, const Args *thrown, bool close_delegate);

/* Gives what it returned, or NONE. */
Value generator_close(Vm *vm, Generator *generator);

/* Ends a generator that has not started. */
void generator_discard(Vm *vm, Generator *generator);

/* gi_yieldfrom, cr_await, ag_await; EMPTY if there is none. */
Value generator_delegate(const Generator *generator);

/* The trace function of all three types. */
void generator_trace(Tracer *tracer, Object *object);

/* The iterator that `await value` drives. */
Value get_awaitable(Vm *vm, Value value);

/* Sends into any iterator, as `yield from` and `await` do. Awaitables made by async generators raise no StopIteration
 * on this path. */
Resumed iterator_send(Vm *vm, Value iterator, Value value);

/* Sets *resumed if `iterator` is such an awaitable. */
bool async_generator_awaitable_send(Vm *vm, Value iterator, Value value, Resumed *resumed);

/* Called when a coroutine is made while origin tracking is on. */
void coroutine_record_origin(Vm *vm, Generator *coroutine);

Value get_async_iter(Vm *vm, Value iterable);
