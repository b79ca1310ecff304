/* Suspending and resuming. A generator's frame runs where it is, linked to the frame that resumed it. */

/* From a Fork: what the generator yields goes onward, and its return takes the exit. */
#define RESUME_GENERATOR(generator, sent, continuation)                                   \
    do {                                                                                  \
        Frame *resumed = generator_frame(generator);                                      \
        SAVE_PC();                                                                        \
        resumed->linkage = linkage_for(pc->a, continuation, EXTENSION(pc, Fork)->onward); \
        generator_link(vm, generator, FRAME);                                             \
        pc = generator_deliver(generator, sent);                                          \
        reg = resumed->registers;                                                         \
        DISPATCH();                                                                       \
    } while (0)

HANDLER(MAKE_GENERATOR)
{
    Frame *frame = FRAME;

    SAVE_PC();
    returned = generator_create(vm, frame);
    if (UNLIKELY(!returns_plainly(frame)))
        goto leave_frame;
    RETURN_TO_CALLER(frame, returned);
}

HANDLER(YIELD)
{
    Frame *frame = FRAME, *caller = frame->caller;
    Generator *generator = frame_generator(frame);
    Value value = reg[pc->b];
    ptrdiff_t distance = frame->onward;

    SAVE_PC();
    if (frame->continuation != CONTINUE_FORK) {
        generator->yielded_item = pc->x & YIELD_ASYNC_ITEM;
        if (frame->continuation == CONTINUE_RESUMER) {
            generator_unlink(vm, generator, GENERATOR_SUSPENDED);
            return value;
        }
        if (generator->yielded_item) {
            end_step(driving_step(frame));
            distance = EXTENSION(caller->pc, Fork)->exit;
        }
    }
    reg = caller->registers;
    reg[frame->result] = value;
    pc = instruction_after(caller->pc, distance);
    generator_unlink(vm, generator, GENERATOR_SUSPENDED);
    DISPATCH();
}

/* `async for` ends by catching StopAsyncIteration, which nothing else would see. */
async_generator_ended:
{
    const Routine *routine = FRAME->routine;
    int handler = routine_site(routine, FRAME->pc)->handler;

    pc = handler >= 0 ? routine->instructions + routine->handlers[handler].position : NULL;
    if (pc && routine_opcode(routine, pc) == OP_END_ASYNC_FOR && !routine->handlers[handler].wants_site) {
        frame_let_go(vm, FRAME);
        NEXT(END_ASYNC_FOR);
    }
    raise_value(vm, exception_new(vm, EXC_StopAsyncIteration, NO_ARGS));
}

HANDLER(SEND)
{
    Value receiver = reg[pc->b], sent = reg[pc->c];

    if (LIKELY(has_exact_kind(receiver, KIND_GENERATOR) || has_exact_kind(receiver, KIND_COROUTINE))) {
        Generator *generator = (Generator *)receiver;

        if (LIKELY(can_resume(vm, generator, sent)))
            RESUME_GENERATOR(generator, sent, CONTINUE_FORK);
    } else if (is_object(receiver) && shape_of(receiver)->type->spec == &send_step_spec) {
        AsyncStep *step = (AsyncStep *)receiver;
        Generator *generator = step->generator;
        bool is_in_turn =
            step->state == STEP_NEW ? !generator->is_driven && step->payload == NONE : step->state == STEP_STARTED;

        if (LIKELY(is_in_turn && can_resume(vm, generator, sent))) {
            step->state = STEP_STARTED;
            generator->is_driven = true;
            RESUME_GENERATOR(generator, sent, CONTINUE_STEP);
        }
    }
    SAVE_PC();

    Resumed outcome = iterator_send(vm, receiver, sent);
    if (is_tracing(vm) && outcome.returned)
        trace_delegate_returned(vm, receiver, outcome.value);
    reg[pc->a] = outcome.value;
    ADVANCE(outcome.returned ? EXTENSION(pc, Fork)->exit : EXTENSION(pc, Fork)->onward);
}

HANDLER(GET_AWAITABLE)
{
    Value awaited = reg[pc->b];

    if (LIKELY(has_exact_kind(awaited, KIND_COROUTINE) && ((Generator *)awaited)->state == GENERATOR_CREATED))
        PRODUCE(GET_AWAITABLE, awaited);
    SAVE_PC();
    PRODUCE(GET_AWAITABLE, awaitable_for(vm, awaited, pc->x));
}

HANDLER(GET_ASYNC_NEXT)
{
    SAVE_PC();
    PRODUCE(GET_ASYNC_NEXT, async_next_awaitable(vm, reg[pc->b]));
}
