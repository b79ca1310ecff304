/* Sorts blocks into empty, partly used and full after marking. It reads the mark bits alone, never a cell. */
#include "heap/collector.h"

enum { CROWD = 12, RESTING_BYTES = 768 * 1024 };

static size_t count_bits(const uint64_t *bits, size_t first_bit)
{
    size_t count = 0;

    for (size_t bit = first_bit; bit < (size_t)BLOCK_MARK_WORDS * 64; bit = (bit | 63) + 1)
        if (bits[bit / 64])
            count += (size_t)__builtin_popcountll(bits[bit / 64] >> bit % 64);
    return count;
}

static bool holds_cells(const Block *block)
{
    return block->state == BLOCK_SMALL || block->state == BLOCK_LARGE;
}

static void clear_block_marks(Arena *arena, const Block *block)
{
    size_t offset = block_offset(arena, block), size = BLOCK_MARK_WORDS * sizeof(uint64_t);

    memcpy(block_bits(arena->previous_marks, offset), block_bits(arena->marks, offset), size);
    memset(block_bits(arena->marks, offset), 0, size);
}

void marks_clear(Collector *collector, bool full)
{
    Arena *arena = &collector->arena;

    if (full) {
        for (size_t index = arena->extent / BLOCK_SIZE; index-- > 0;)
            if (holds_cells(&arena->blocks[index]))
                clear_block_marks(arena, &arena->blocks[index]);
        return;
    }
    for (Block *block = collector->active; block; block = block->next_active)
        if (block->space == SPACE_SCRATCH)
            clear_block_marks(arena, block);
}

/* How many cells the block had in use before this full collection. */
static size_t count_allocated(const Arena *arena, const Block *block)
{
    if (block->state == BLOCK_LARGE)
        return 1;
    return block->frontier / block->cell_size +
           count_bits(block_bits(arena->previous_marks, block_offset(arena, block)), block->frontier / HEAP_GRANULE);
}

/* Short runs cost more to find than to fill. A crowded block that has just been filled with nothing but garbage would
 * be so again at every collection, so up to a limit such blocks rest, and the garbage goes to empty ones. */
static bool takes_a_rest(Collector *collector, const Block *block, size_t live)
{
    size_t room = BLOCK_SIZE - live * block->cell_size;
    size_t limit = RESTING_BYTES + collector->old_bytes / 8;

    if (block->space == SPACE_SCRATCH || live < CROWD || live > block->live_cells + live / 8 ||
        collector->resting_bytes + room > limit)
        return false;
    collector->resting_bytes += room;
    return true;
}

static void sweep_block(Collector *collector, Block *block, bool full)
{
    Arena *arena = &collector->arena;
    size_t offset = block_offset(arena, block), size = block->cell_size;
    size_t live = count_bits(block_bits(arena->marks, offset), 0);

    if (UNLIKELY(collector->stress_interval))
        poison_dead_cells(arena, block);
    if (full && block->space == SPACE_OBJECT)
        collector->statistics.objects_freed += count_allocated(arena, block) - live;
    if (full || block->space == SPACE_SCRATCH)
        memset(block_bits(arena->previous_marks, offset), 0, BLOCK_MARK_WORDS * sizeof(uint64_t));
    collector->old_bytes += (live - block->live_cells) * size;
    if (!live) {
        arena_give_back(arena, block, blocks_for(size));
        return;
    }

    /* A block that is nearly full would yield only runs too short to pay for finding them. */
    bool has_room = block->state == BLOCK_SMALL && live * size + MAX(size, (size_t)BLOCK_SIZE / 8) <= BLOCK_SIZE;
    bool is_offered = has_room && !block->is_frozen && (full || !takes_a_rest(collector, block, live));

    block->live_cells = (uint16_t)live;
    block->frontier = 0;
    block->active = false;
    if (block->space == SPACE_SCRATCH)
        block_activate(collector, block);
    if (is_offered) {
        SizeClass *blocks = &collector->classes[block->space][block->size_class];
        block->dirty = true;
        block->next_partial = blocks->partial;
        blocks->partial = block;
    }
}

void sweep(Collector *collector, bool full)
{
    Arena *arena = &collector->arena;
    Block *active = collector->active;

    collector->active = NULL;
    if (full) {
        memset(collector->classes, 0, sizeof collector->classes);
        collector->resting_bytes = 0;
        for (size_t index = arena->extent / BLOCK_SIZE; index-- > 0;)
            if (holds_cells(&arena->blocks[index]))
                sweep_block(collector, &arena->blocks[index], true);
        return;
    }

    memset(collector->classes[SPACE_SCRATCH], 0, sizeof collector->classes[SPACE_SCRATCH]);
    while (active) {
        Block *block = active;
        active = block->next_active;
        sweep_block(collector, block, false);
    }
}
