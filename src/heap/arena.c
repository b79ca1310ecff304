/* Hands out blocks lowest first, so that the nursery keeps returning to the same, cached, memory. */
#include "heap/arena.h"

#include "os/os.h"

enum {
    COMMIT_STEP = 512, /* blocks */
    RESERVE_BLOCKS = 64,
    POPULATE_STEP = 8,           /* blocks */
    FIRST_POPULATED = 48,        /* a smaller heap takes only the pages that it touches */
    TABLE_ALIGNMENT = 64 * 1024, /* a multiple of every page size */
};

static size_t round_up(size_t size, size_t step)
{
    return (size + step - 1) / step * step;
}

static size_t descriptors_size(size_t blocks)
{
    return round_up(blocks * sizeof(Block), TABLE_ALIGNMENT);
}

static size_t marks_size(size_t blocks)
{
    return round_up(blocks * BLOCK_MARK_WORDS * sizeof(uint64_t), TABLE_ALIGNMENT);
}

static size_t free_map_size(size_t blocks)
{
    return round_up(blocks / 8, TABLE_ALIGNMENT);
}

static size_t reservation_size(size_t blocks)
{
    return blocks * BLOCK_SIZE + descriptors_size(blocks) + 2 * marks_size(blocks) + free_map_size(blocks);
}

/* Under a limit on address space, settles for less, and leaves a share of it for stacks and libraries. */
static bool reserve(Arena *arena, size_t wanted)
{
    wanted = MAX(os_address_share(wanted * BLOCK_SIZE, 2) / BLOCK_SIZE, (size_t)COMMIT_STEP);
    for (size_t blocks = wanted; blocks >= COMMIT_STEP; blocks = blocks / 8 * 7) {
        char *base = os_reserve(reservation_size(blocks), 0);
        if (!base)
            continue;
        arena->base = base;
        arena->capacity = blocks;
        if (blocks < wanted) {
            arena->capacity = blocks / 4 * 3;
            size_t kept = round_up(reservation_size(arena->capacity), TABLE_ALIGNMENT);
            os_release(base + kept, reservation_size(blocks) - kept);
        }
        return true;
    }
    return false;
}

bool arena_create(Arena *arena, size_t largest_limit)
{
    size_t memory = os_physical_memory();

    /* Large cells leave gaps between them, so there is more address space than can be in use. */
    if (largest_limit && largest_limit < memory / 2)
        memory = 2 * largest_limit;
    if (!reserve(arena, round_up(2 * blocks_for(memory), COMMIT_STEP)))
        return false;

    char *table = arena->base;
    arena->blocks = (Block *)table;
    table += descriptors_size(arena->capacity);
    arena->marks = (uint64_t *)table;
    table += marks_size(arena->capacity);
    arena->previous_marks = (uint64_t *)table;
    table += marks_size(arena->capacity);
    arena->free_blocks = (uint64_t *)table;
    arena->base = table + free_map_size(arena->capacity);
    arena_set_limit(arena, 0);
    return true;
}

void arena_destroy(Arena *arena)
{
    os_release(arena->blocks, reservation_size(arena->capacity));
}

static size_t reserve_size(const Arena *arena)
{
    return MIN(arena->limit / 16, (size_t)RESERVE_BLOCKS);
}

static size_t blocks_counted(const Arena *arena)
{
    return arena->used + arena->outside / BLOCK_SIZE;
}

static bool has_room(const Arena *arena, size_t count)
{
    return blocks_counted(arena) + arena->held_back + count <= arena->limit;
}

/* A free block still takes memory until it is discarded. */
static void trim_to_limit(Arena *arena)
{
    size_t room = arena->limit - blocks_counted(arena);

    if (UNLIKELY(arena->dirty_free > room))
        arena_trim(arena, room / 2 * BLOCK_SIZE);
}

void arena_set_limit(Arena *arena, size_t bytes)
{
    size_t with_tables = BLOCK_SIZE + sizeof(Block) + 2 * sizeof(uint64_t) * BLOCK_MARK_WORDS;

    arena->limit = bytes ? MIN(bytes / with_tables, arena->capacity) : arena->capacity;
    arena->largest_cell = MIN(os_physical_memory(), arena->limit * BLOCK_SIZE);
    arena->held_back = reserve_size(arena);
}

bool arena_charge(Arena *arena, size_t size)
{
    if (size > arena->largest_cell || !has_room(arena, blocks_for(size)))
        return false;
    arena->outside += size;
    trim_to_limit(arena);
    return true;
}

void arena_open_reserve(Arena *arena)
{
    arena->held_back -= MIN(reserve_size(arena) / 4, arena->held_back);
}

void arena_restore_reserve(Arena *arena)
{
    if (blocks_counted(arena) + 2 * reserve_size(arena) <= arena->limit)
        arena->held_back = reserve_size(arena);
}

static bool commit(Arena *arena, size_t needed)
{
    if (needed <= arena->committed)
        return true;
    if (needed > arena->capacity)
        return false;

    size_t blocks = MIN(round_up(needed + arena->committed / 8, COMMIT_STEP), arena->capacity);
    size_t done = arena->committed * BLOCK_SIZE;
    if (!os_commit(arena->blocks, descriptors_size(blocks)) || !os_commit(arena->marks, marks_size(blocks)) ||
        !os_commit(arena->previous_marks, marks_size(blocks)) ||
        !os_commit(arena->free_blocks, free_map_size(blocks)) ||
        !os_commit(arena->base + done, blocks * BLOCK_SIZE - done))
        return false;
    arena->committed = blocks;
    return true;
}

/* The first block from `start` that is free (or is not), or `end`. */
static size_t next_block(const Arena *arena, size_t start, size_t end, bool is_free)
{
    uint64_t flip = is_free ? 0 : ~0ULL;

    for (size_t index = start; index < end; index = (index | 63) + 1) {
        uint64_t bits = (arena->free_blocks[index / 64] ^ flip) >> index % 64;
        if (bits)
            return MIN(index + (size_t)__builtin_ctzll(bits), end);
    }
    return end;
}

/* A growing heap asks for its next pages together, which costs less than a fault for each. */
static void populate_ahead(const Arena *arena, size_t first)
{
    if (first >= FIRST_POPULATED && first % POPULATE_STEP == 0 && has_room(arena, POPULATE_STEP))
        os_populate(arena->base + first * BLOCK_SIZE, (size_t)POPULATE_STEP * BLOCK_SIZE);
}

bool arena_take_at(Arena *arena, size_t first, size_t count)
{
    size_t end = first + count, reused_end = MIN(end, arena->extent / BLOCK_SIZE);

    if (!has_room(arena, count) || next_block(arena, first, reused_end, false) < reused_end || !commit(arena, end))
        return false;
    for (size_t index = first; index < reused_end; index++) {
        arena->free_blocks[index / 64] &= ~(1ULL << index % 64);
        arena->dirty_free -= arena->blocks[index].dirty;
    }
    if (count == 1 && reused_end < end)
        populate_ahead(arena, first);
    arena->extent = MAX(arena->extent, end * BLOCK_SIZE);
    arena->used += count;
    trim_to_limit(arena);
    return true;
}

Block *arena_take(Arena *arena, size_t count)
{
    size_t top = arena->extent / BLOCK_SIZE;
    size_t first = arena->first_free = next_block(arena, arena->first_free, top, true);

    while (count > 1 && first < top) {
        size_t end = MIN(first + count, top), taken = next_block(arena, first, end, false);
        if (taken == end)
            break;
        first = next_block(arena, taken, top, true);
    }
    return arena_take_at(arena, first, count) ? &arena->blocks[first] : NULL;
}

void arena_give_back(Arena *arena, Block *block, size_t count)
{
    size_t first = (size_t)(block - arena->blocks);

    for (size_t index = first; index < first + count; index++) {
        arena->blocks[index] = (Block){.dirty = true};
        arena->free_blocks[index / 64] |= 1ULL << index % 64;
    }
    arena->first_free = MIN(arena->first_free, first);
    arena->used -= count;
    arena->dirty_free += count;
}

static void discard(Arena *arena, size_t first, size_t end)
{
    size_t page = blocks_for(os_page_size()), dirty = 0;

    first = round_up(first, page);
    end -= end % page;
    for (size_t index = first; index < end; index++) {
        dirty += arena->blocks[index].dirty;
        arena->blocks[index].dirty = false;
    }
    if (dirty)
        os_discard(arena->base + first * BLOCK_SIZE, (end - first) * BLOCK_SIZE);
    arena->dirty_free -= dirty;
}

void arena_trim(Arena *arena, size_t keep)
{
    size_t top = arena->extent / BLOCK_SIZE, to_keep = keep / BLOCK_SIZE;

    /* The slack keeps a heap of steady size from making a system call at every collection. */
    if (arena->dirty_free <= to_keep + to_keep / 2)
        return;
    for (size_t first = next_block(arena, 0, top, true); first < top;) {
        size_t end = next_block(arena, first, top, false);
        for (; to_keep && first < end; first++)
            to_keep -= arena->blocks[first].dirty;
        discard(arena, first, end);
        first = next_block(arena, end, top, true);
    }
}
