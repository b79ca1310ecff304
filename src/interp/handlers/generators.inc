/* Suspending and resuming. A generator's frame runs where it is, linked to the frame that resumed it. */

/* From a Fork: what the generator yields goes onward, and its return takes the exit. */
#define RESUME_GENERATOR(generator, sent)                                                  \
    do {                                                                                   \
        Frame *resumed = generator_frame(generator);                                       \
        SAVE_PC();                                                                         \
        resumed->linkage = linkage_for(pc->a, CONTINUE_FORK, EXTENSION(pc, Fork)->onward); \
        generator_link(vm, generator, FRAME);                                              \
        pc = generator_deliver(generator, sent);                                           \
        reg = resumed->registers;                                                          \
        DISPATCH();                                                                        \
    } while (0)

HANDLER(MAKE_GENERATOR)
{
    SAVE_PC();
    returned = generator_create(vm, FRAME);
    goto leave_frame;
}

HANDLER(YIELD)
{
    Frame *frame = FRAME, *caller = frame->caller;
    Value value = reg[pc->b];

    SAVE_PC();
    frame_generator(frame)->yielded_item = pc->x & YIELD_ASYNC_ITEM;
    if (UNLIKELY(frame->continuation != CONTINUE_FORK)) {
        generator_unlink(vm, frame_generator(frame), GENERATOR_SUSPENDED);
        return value;
    }
    reg = caller->registers;
    reg[frame->result] = value;
    pc = instruction_after(caller->pc, frame->onward);
    generator_unlink(vm, frame_generator(frame), GENERATOR_SUSPENDED);
    DISPATCH();
}

HANDLER(SEND)
{
    Value receiver = reg[pc->b], sent = reg[pc->c];

    if (LIKELY(has_exact_kind(receiver, KIND_GENERATOR) || has_exact_kind(receiver, KIND_COROUTINE))) {
        Generator *generator = (Generator *)receiver;
        bool can_resume =
            generator->state == GENERATOR_SUSPENDED || (generator->state == GENERATOR_CREATED && sent == NONE);

        if (LIKELY(can_resume && frame_has_room(vm)))
            RESUME_GENERATOR(generator, sent);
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
