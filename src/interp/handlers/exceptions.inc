/* Raising and handling. An exception that is raised and caught within one activation takes no longjmp. */

#define THROW(exception, is_reraise, origin)                                  \
    do {                                                                      \
        pc = activation_catch(vm, activation, exception, is_reraise, origin); \
        reg = vm->run.frame->registers;                                       \
        DISPATCH();                                                           \
    } while (0)

HANDLER(ARM)
{
    if (UNLIKELY(!activation->armed)) {
        SAVE_PC();
        return EMPTY;
    }
    if (pc->x)
        handling_resume(vm, FRAME);
    NEXT(ARM);
}

HANDLER(PAUSE_HANDLING)
{
    handling_pause(vm, FRAME);
    NEXT(PAUSE_HANDLING);
}

HANDLER(BEGIN_HANDLING)
{
    Value previous = reg[FRAME->routine->handling];

    handling_set(vm, FRAME, is_exception(reg[pc->b]) ? reg[pc->b] : EMPTY);
    PRODUCE(BEGIN_HANDLING, previous ? previous : NONE);
}

HANDLER(END_HANDLING)
{
    handling_set(vm, FRAME, is_exception(reg[pc->b]) ? reg[pc->b] : EMPTY);
    NEXT(END_HANDLING);
}

HANDLER(RAISE)
{
    SAVE_PC();
    if (pc->x)
        THROW(exception_to_raise(vm, reg[pc->b], pc->x == 2 ? reg[pc->c] : EMPTY), false, NULL);
    if (!vm->run.handled)
        raise_error(vm, EXC_RuntimeError, "No active exception to reraise");
    THROW(vm->run.handled, true, NULL);
}

HANDLER(RERAISE)
{
    const Routine *routine = FRAME->routine;
    Value site = reg[pc->c];
    bool has_origin = pc->x && is_small_int(site) && (uint64_t)as_small_int(site) < routine->site_count;

    SAVE_PC();
    if (UNLIKELY(!is_exception(reg[pc->b])))
        raise_bad_operand(vm, "an exception", reg[pc->b]);
    THROW(reg[pc->b], true, has_origin ? routine->instructions + routine->sites[as_small_int(site)].position : NULL);
}

/* The last two end what they handle unless it is the exception that they wait for. */
HANDLER(END_ASYNC_FOR)
{
    SAVE_PC();
    if (UNLIKELY(!is_exception(reg[pc->b])))
        raise_bad_operand(vm, "an exception", reg[pc->b]);
    if (!exception_is(vm, reg[pc->b], EXC_StopAsyncIteration))
        THROW(reg[pc->b], true, NULL);
    NEXT(END_ASYNC_FOR);
}

HANDLER(END_THROW)
{
    SAVE_PC();
    if (UNLIKELY(!is_exception(reg[pc->b])))
        raise_bad_operand(vm, "an exception", reg[pc->b]);
    if (!exception_is(vm, reg[pc->b], EXC_StopIteration))
        THROW(reg[pc->b], true, NULL);
    PRODUCE(END_THROW, stop_iteration_value(reg[pc->b]));
}
