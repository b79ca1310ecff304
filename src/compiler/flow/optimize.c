/* Tidies a finished flow graph: shortens jumps, gives lines to the instructions that have none, drops what does nothing
 * and moves exception handlers out of the way. No pass may change the sequence of lines that a tracer sees. */
#include "compiler/flow/graph.h"

/* Bounds the passes that follow chains of jumps, which may be cycles. */
enum { MAX_HOPS = 16 };

static Block *skip_empty(Block *block)
{
    while (block && !block->count)
        block = block->next;
    return block;
}

static bool has_line(const FlowGraph *graph, const Block *block)
{
    FOR_EACH_OPERATION (graph, block, operation)
        if (operation->span.line >= 0)
            return true;
    return false;
}

static void append_copy(FlowGraph *graph, Block *to, const Block *from)
{
    for (size_t i = 0, count = from->count; i < count; i++)
        block_append(graph, to, block_operations(graph, from)[i]);
}

/* ---- Reachability ---- */

typedef VECTOR(Block *) Worklist;

static void reach(FlowGraph *graph, Worklist *pending, Block *block)
{
    if (!block->predecessors++)
        vector_push(graph->vm, pending, block);
}

/* Leaves zero in the blocks that can't be reached. */
static void count_predecessors(FlowGraph *graph, bool through_exceptions)
{
    Worklist pending = {0};

    FOR_EACH_BLOCK (graph, block)
        block->predecessors = 0;
    reach(graph, &pending, graph->entry);
    while (pending.len) {
        Block *block = pending.items[--pending.len];

        if (block->next && block_falls_through(graph, block))
            reach(graph, &pending, block->next);
        FOR_EACH_OPERATION (graph, block, operation)
            if (operation->target && (through_exceptions || operation->opcode != PSEUDO_PROTECT))
                reach(graph, &pending, operation->target);
    }
}

static void remove_unreachable(FlowGraph *graph)
{
    count_predecessors(graph, true);
    FOR_EACH_BLOCK (graph, block)
        while (block->next && !block->next->predecessors)
            block->next = block->next->next;
}

/* Points each jump at an instruction, not at an empty block before one. */
static void skip_empty_targets(FlowGraph *graph)
{
    FOR_EACH_BLOCK (graph, block)
        if (block_jump_target(graph, block))
            block_last(graph, block)->target = skip_empty(block_jump_target(graph, block));
}

/* ---- Jumps ---- */

static bool is_worth_copying(const FlowGraph *graph, const Block *block)
{
    enum { MAX_EXIT_SIZE = 4 };

    if (block_falls_through(graph, block))
        return false;
    return (block->count <= MAX_EXIT_SIZE && is_exit(block_last(graph, block)->opcode)) || !has_line(graph, block);
}

/* A jump to a short exit, or to clean-up code that has no line, becomes a copy of it. */
static void copy_short_targets(FlowGraph *graph, Block *block)
{
    for (int hops = 0; hops < MAX_HOPS && block->count; hops++) {
        Operation jump = *block_last(graph, block);

        if (!is_unconditional_jump(jump.opcode) || jump.target == block || !is_worth_copying(graph, jump.target))
            return;
        operation_clear(block_last(graph, block));
        append_copy(graph, block, jump.target);
        if (block_last(graph, block)->opcode == PSEUDO_JUMP_NO_INTERRUPT)
            block_last(graph, block)->opcode = jump.opcode;
    }
}

/* A jump to a jump goes straight to where that leads. */
static void thread_jumps(FlowGraph *graph, Block *block)
{
    for (int hops = 0; hops < MAX_HOPS && block_jump_target(graph, block); hops++) {
        Operation jump = *block_last(graph, block), onward = *block_operations(graph, jump.target);
        bool is_plain = is_unconditional_jump(jump.opcode);

        if (!is_unconditional_jump(onward.opcode) || onward.target == jump.target ||
            !(is_plain || (is_conditional_jump(jump.opcode) && onward.opcode == PSEUDO_JUMP)))
            return;
        if (is_plain && onward.opcode == PSEUDO_JUMP)
            jump.opcode = PSEUDO_JUMP;
        if (!is_plain && onward.span.line >= 0 && onward.span.line != jump.span.line)
            return; /* Only the taken branch may show that line. */
        jump.target = onward.target;
        jump.span = onward.span.line >= 0 ? onward.span : jump.span;
        operation_clear(block_last(graph, block));
        block_append(graph, block, jump);
    }
}

static bool remove_needless_jump(FlowGraph *graph, Block *block)
{
    Operation *last = block_last(graph, block);

    if (!last || !is_unconditional_jump(last->opcode) || skip_empty(last->target) != skip_empty(block->next))
        return false;
    operation_clear(last);
    return true;
}

/* ---- Lines ---- */

/* A return, raise or backward jump needs a line for tracing and for the tracebacks of signals. */
static bool needs_line(const FlowGraph *graph, const Block *block)
{
    return !block_falls_through(graph, block) && block_last(graph, block)->opcode != PSEUDO_JUMP_NO_INTERRUPT &&
           !has_line(graph, block);
}

/* Gives each way into such a block a copy of its own, which can then take the line of the code that leads to it. */
static void unshare_blocks_without_lines(FlowGraph *graph)
{
    FOR_EACH_BLOCK (graph, block) {
        Block *target = skip_empty(block_jump_target(graph, block));

        if (!target || target == block || target->predecessors < 2 || !needs_line(graph, target))
            continue;
        Block *copy = block_insert_after(graph, target);
        append_copy(graph, copy, target);
        block_operations(graph, copy)->span = block_last(graph, block)->span;
        block_last(graph, block)->target = copy;
        copy->predecessors = 1;
        target->predecessors--;
    }
    FOR_EACH_BLOCK (graph, block)
        if (block->count && block->next && block_falls_through(graph, block) && needs_line(graph, block->next))
            block_operations(graph, block->next)->span = block_last(graph, block)->span;
}

static void inherit_line(FlowGraph *graph, Block *block, SourceSpan span)
{
    if (block && block->predecessors == 1 && block->count && block_operations(graph, block)->span.line < 0)
        block_operations(graph, block)->span = span;
}

static void spread_lines(FlowGraph *graph)
{
    unshare_blocks_without_lines(graph);
    FOR_EACH_BLOCK (graph, block) {
        SourceSpan span = NOWHERE;

        FOR_EACH_OPERATION (graph, block, operation) {
            if (operation->span.line < 0)
                operation->span = span;
            span = operation->span;
        }
        if (block_falls_through(graph, block))
            inherit_line(graph, block->next, span);
        inherit_line(graph, block_jump_target(graph, block), span);
    }
}

/* The line of the first instruction that runs after the block, or -1. */
static int line_after(const FlowGraph *graph, const Block *block)
{
    const Block *next = skip_empty(block->next);

    if (next)
        FOR_EACH_OPERATION (graph, next, operation)
            if (operation->opcode != BC_NOP || operation->span.line >= 0)
                return operation->span.line;
    return -1;
}

/* A NOP stays only if nothing next to it has its line. */
static void remove_nops(FlowGraph *graph, Block *block)
{
    Operation *operations = block_operations(graph, block);
    size_t kept = 0;

    for (size_t i = 0; i < block->count; i++) {
        SourceSpan span = operations[i].span;

        if (operations[i].opcode == BC_NOP) {
            if (span.line < 0 || (kept && operations[kept - 1].span.line == span.line))
                continue;
            if (i + 1 < block->count && operations[i + 1].span.line < 0)
                operations[i + 1].span = span;
            if (span.line == (i + 1 < block->count ? operations[i + 1].span.line : line_after(graph, block)))
                continue;
        }
        if (kept != i)
            operations[kept] = operations[i];
        kept++;
    }
    block->count = kept;
}

static void remove_nops_and_jumps(FlowGraph *graph)
{
    for (bool changed = true; changed;) {
        changed = false;
        FOR_EACH_BLOCK (graph, block)
            remove_nops(graph, block);
        FOR_EACH_BLOCK (graph, block)
            changed |= remove_needless_jump(graph, block);
    }
}

/* ---- Within a block ---- */

static bool is_store(const Operation *operation)
{
    return operation->opcode == BC_STORE_FAST || operation->opcode == PSEUDO_RESTORE_FAST;
}

/* A SWAP before stores and pops on one line is done by exchanging two of those, which nothing can observe. */
static bool remove_swap(Operation *swap, const Operation *end)
{
    Operation *consumers[8];
    int count = 0, wanted = swap->argument;

    if (wanted > (int)COUNT_OF(consumers) || wanted < 2)
        return false;
    for (Operation *next = swap + 1; count < wanted; next++) {
        if (next == end || (count && next->span.line != consumers[0]->span.line))
            return false;
        if (next->opcode == BC_NOP)
            continue;
        if (!is_store(next) && next->opcode != BC_POP_TOP)
            return false;
        for (int i = 0; i < count; i++)
            if (is_store(next) && is_store(consumers[i]) && next->argument == consumers[i]->argument)
                return false;
        consumers[count++] = next;
    }
    Operation first = *consumers[0];
    *consumers[0] = *consumers[count - 1];
    *consumers[count - 1] = first;
    operation_clear(swap);
    return true;
}

static void simplify_block(FlowGraph *graph, Block *block)
{
    Operation *operations = block_operations(graph, block), *previous = NULL;

    for (size_t i = block->count; i-- > 0;)
        if (operations[i].opcode == BC_SWAP)
            remove_swap(&operations[i], operations + block->count);
    FOR_EACH_OPERATION (graph, block, operation) {
        if (operation->opcode == BC_NOP)
            continue;
        if (previous && operation->opcode == BC_POP_TOP &&
            (previous->opcode == BC_LOAD_CONST || (previous->opcode == BC_COPY && previous->argument == 1))) {
            operation_clear(previous);
            operation_clear(operation);
        } else if (previous && previous->opcode == BC_LOAD_CONST && operation->opcode == BC_RETURN_VALUE) {
            operation->opcode = BC_RETURN_CONST;
            operation->argument = previous->argument;
            operation_clear(previous);
        } else if (previous && previous->opcode == BC_STORE_FAST && operation->opcode == BC_STORE_FAST &&
                   previous->argument == operation->argument && previous->span.line == operation->span.line) {
            previous->opcode = BC_POP_TOP;
        }
        previous = operation;
    }
}

/* ---- Layout ---- */

/* Code that only an exception reaches goes last, so that the rest runs straight. */
static void move_cold_blocks(FlowGraph *graph)
{
    Block *cold = NULL, **cold_end = &cold, **warm_end = &graph->entry;

    count_predecessors(graph, false);
    FOR_EACH_BLOCK (graph, block) {
        Block *next = block->next;

        if (!block->predecessors && next && next->predecessors && block_falls_through(graph, block))
            block_append(graph, block_insert_after(graph, block),
                         (Operation){PSEUDO_JUMP_NO_INTERRUPT, .target = next, .span = NOWHERE});
    }
    FOR_EACH_BLOCK (graph, block) {
        Block ***end = block->predecessors ? &warm_end : &cold_end;

        **end = block;
        *end = &block->next;
    }
    *cold_end = NULL;
    *warm_end = cold;
}

void graph_optimize(FlowGraph *graph)
{
    skip_empty_targets(graph);
    FOR_EACH_BLOCK (graph, block)
        copy_short_targets(graph, block);
    remove_unreachable(graph);
    spread_lines(graph);
    FOR_EACH_BLOCK (graph, block) {
        thread_jumps(graph, block);
        simplify_block(graph, block);
    }
    remove_unreachable(graph);
    remove_nops_and_jumps(graph);
    move_cold_blocks(graph);
    remove_nops_and_jumps(graph);
    count_predecessors(graph, true);
    spread_lines(graph);
    FOR_EACH_BLOCK (graph, block)
        FOR_EACH_OPERATION (graph, block, operation)
            if (operation->opcode == PSEUDO_PROTECT)
                operation_clear(operation);
    remove_nops_and_jumps(graph);
}
