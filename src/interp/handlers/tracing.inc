/* Stopping between instructions: for tracing (interp/tracing.h), and for mortals (interp/anchors.h). */

HANDLER(TRACE)
{
    SAVE_PC();
    if (UNLIKELY(!activation->armed) && FRAME->routine->catches)
        return EMPTY; /* a frame that moved here may have skipped its ARM */
    pc = trace_step(vm, FRAME);
    DISPATCH();
}

HANDLER(TRACE_GENERATOR)
{
    SAVE_PC();
    returned = trace_generator_create(vm, FRAME);
    goto leave_frame;
}

HANDLER(LEAVE_ROUTINE)
{
    pc = trace_leave_routine(vm, FRAME, pc);
    DISPATCH();
}

HANDLER(TRAP)
{
    goto *handlers[stop_before(vm, FRAME, pc, activation)];
}
