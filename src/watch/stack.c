/* A frame's stacks as the CPython of its bytecode has them, where lowering keeps them otherwise. */
#include "interp/call.h"
#include "watch/describe.h"
#include "watch/listing.h"

int frame_handler_offset(const Frame *frame, const Listing *listing)
{
    const Site *site = routine_site(frame->routine, frame->pc);

    if (!listing->blocks)
        return site->handler < 0 ? NO_OFFSET : frame->routine->handlers[site->handler].offset;

    const Block *block = site->offset < 0 ? NULL : listing->blocks[site->offset];
    while (block && (block->opcode == BC_SETUP_LOOP || block->opcode == BLOCK_CLAUSE))
        block = block->parent;
    return block ? block->target_offset : NO_OFFSET;
}

static const Operand *slot_at(const Frame *frame, size_t index)
{
    return &frame->routine->slots[EXTENSION(frame->pc, TracePoint)->first_slot + index];
}

static bool is_padding(const Frame *frame, size_t index)
{
    return operand_is_padding(slot_at(frame, index)->facts, trace_slot(frame, index));
}

/* How many of the lowest slots the bytecode's own stack has. */
static int logical_depth(const Frame *frame, int depth)
{
    int count = 0;

    for (int i = 0; i < MIN(depth, (int)EXTENSION(frame->pc, TracePoint)->depth); i++)
        count += !is_padding(frame, (size_t)i);
    return count;
}

/* A clause has a block of its own only in Python 3, and only if an exception led to it. */
static void add_blocks(Vm *vm, Stacks *stacks, const Frame *frame, const Block *block)
{
    if (!block)
        return;
    add_blocks(vm, stacks, frame, block->parent);

    int level = logical_depth(frame, block->level);
    if (block->opcode != BLOCK_CLAUSE)
        vector_push(vm, &stacks->blocks, (ShownBlock){opcode_name(block->opcode), block->target_offset, level});
    else if (frame_code(frame)->version->family != FAMILY_27 && logical_depth(frame, block->level + 2) == level + 2)
        vector_push(vm, &stacks->blocks, (ShownBlock){"EXCEPT_HANDLER", NO_OFFSET, level});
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
        Value value = logical_value(frame->routine, slot_at(frame, i), trace_slot(frame, i));

        if (!is_padding(frame, i))
            vector_push(vm, &stacks.values, value ? describe(vm, value) : NULL);
    }
    if (listed->instruction.opcode == BC_END_FOR)
        vector_push(vm, &stacks.values, NULL);
    stacks.has_blocks = listing->blocks;
    if (stacks.has_blocks)
        add_blocks(vm, &stacks, frame, listing->blocks[listed->instruction.offset]);
    return stacks;
}
