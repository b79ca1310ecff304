/* A frame's stacks as the CPython of its bytecode has them, where lowering keeps them otherwise. */
#include "interp/call.h"
#include "watch/describe.h"
#include "watch/listing.h"

int frame_handler_offset(const Frame *frame)
{
    int handler = routine_site(frame->routine, frame->pc)->handler;

    return handler < 0 ? NO_OFFSET : frame->routine->handlers[handler].offset;
}

/* A handler that may raise again is given a site, where CPython gives the index of an instruction. */
static Value logical_value(const Routine *routine, const Operand *slot, Value value)
{
    if (slot->facts & FACT_SITE && is_small_int(value) && (uint64_t)as_small_int(value) < routine->site_count)
        return small_int(routine->sites[as_small_int(value)].offset / 2);
    return value;
}

Stacks frame_stacks(Vm *vm, const Frame *frame, const Listing *listing, const Listed *listed)
{
    const TracePoint *point = EXTENSION(frame->pc, TracePoint);
    Stacks stacks = {.omitted = point->depth - MIN(point->depth, MAX_SHOWN_SLOTS)};

    for (size_t i = stacks.omitted; i < point->depth; i++) {
        Value value =
            logical_value(frame->routine, &frame->routine->slots[point->first_slot + i], trace_slot(frame, i));
        vector_push(vm, &stacks.values, value ? describe(vm, value) : NULL);
    }
    if (listed->instruction.opcode == BC_END_FOR)
        vector_push(vm, &stacks.values, NULL);
    return stacks;
}
