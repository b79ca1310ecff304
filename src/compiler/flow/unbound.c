/* Finds the reads of local variables that may be unbound, 64 variables at a time.
 *
 * Each block's `unbound` has a bit for each variable that some path brings to it with no value. Bits are only ever
 * added, so the search ends. */
#include "compiler/flow/graph.h"

/* Reads of variables past the limit are always checked, which keeps the time linear in the size of the function. */
enum { WINDOW = 64, MAX_TRACKED = 16 * WINDOW, SWEEPS = 3 };

typedef struct Search {
    FlowGraph *graph;
    int base; /* the variable that bit 0 stands for */
    VECTOR(Block *) pending;
} Search;

static void flow_into(Search *search, Block *block, uint64_t unbound)
{
    if (!block || !(unbound & ~block->unbound))
        return;
    block->unbound |= unbound;
    if (!block->is_queued)
        vector_push(search->graph->vm, &search->pending, block);
    block->is_queued = true;
}

static void scan_if_queued(Search *search, Block *block)
{
    uint64_t unbound = block->unbound;

    if (!block->is_queued)
        return;
    block->is_queued = false;
    FOR_EACH_OPERATION (search->graph, block, operation) {
        unsigned position = (unsigned)(operation->argument - search->base);
        uint64_t bit = position < WINDOW ? 1ULL << position : 0;

        flow_into(search, operation->handler, unbound);
        switch (operation->opcode) {
        case BC_DELETE_FAST:
        case BC_LOAD_FAST_AND_CLEAR:
        case PSEUDO_RESTORE_FAST:
            unbound |= bit;
            break;
        case BC_LOAD_FAST:
            if ((unbound & bit) || operation->argument >= MAX_TRACKED)
                operation->opcode = BC_LOAD_FAST_CHECK;
            FALLTHROUGH;
        case BC_LOAD_FAST_CHECK:
        case BC_STORE_FAST:
            unbound &= ~bit;
            break;
        default:
            break;
        }
    }
    if (block_falls_through(search->graph, block))
        flow_into(search, block->next, unbound);
    flow_into(search, block_jump_target(search->graph, block), unbound);
}

void graph_check_unbound(FlowGraph *graph, int parameter_count)
{
    Search search = {graph};

    for (; search.base < MIN((int)graph->locals.len, MAX_TRACKED); search.base += WINDOW) {
        int bound = MAX(parameter_count - search.base, 0);

        FOR_EACH_BLOCK (graph, block) {
            block->unbound = 0;
            block->is_queued = true;
        }
        graph->entry->unbound = bound < WINDOW ? ~0ULL << bound : 0;

        /* Handlers come last and jump back. A sweep carries on what all of them brought; taken one at a time, each
         * would cost a pass over the function. */
        for (int sweep = 0; sweep < SWEEPS; sweep++) {
            FOR_EACH_BLOCK (graph, block)
                scan_if_queued(&search, block);
        }
        while (search.pending.len)
            scan_if_queued(&search, search.pending.items[--search.pending.len]);
    }
}
