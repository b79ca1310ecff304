/* Hands out blocks lowest first, so that the nursery keeps returning to the same, cached, memory. */
#include "heap/arena.h"

#include "os/os.h"

enum {
    COMMIT_STEP = 512, /* blocks */
    RESERVE_BLOCKS = 64,
    BITMAPS = 3,                 /* with a bit for each granule */
    POPULATE_STEP = 8,           /* blocks */
    FIRST_POPULATED = 48,        /* a smaller heap takes only the pages that it touches */
    TABLE_ALIGNMENT = 64 * 1024, /* a multiple of every page size */
    SMALLEST_STEP = TABLE_ALIGNMENT / BLOCK_SIZE,
    LARGEST_HEADROOM = 32 << 20,
    HEADROOM_SHARES = 16,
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
    return blocks * BLOCK_SIZE + descriptors_size(blocks) + BITMAPS * marks_size(blocks) + free_map_size(blocks);
}

/* The arena's addresses are in parts, each of which is committed from its start: the tables, and then the blocks. */
enum { TABLE_COUNT = 5, BLOCKS_PART = TABLE_COUNT, PART_COUNT };

/* Where a part ends if it is for so many blocks. */
static char *part_end(const Arena *arena, size_t part, size_t blocks)
{
    char *const ends[PART_COUNT] = {
        (char *)arena->blocks + descriptors_size(blocks),   (char *)arena->marks + marks_size(blocks),
        (char *)arena->previous_marks + marks_size(blocks), (char *)arena->followed + marks_size(blocks),
        (char *)arena->free_blocks + free_map_size(blocks), arena->base + blocks * BLOCK_SIZE,
    };
    return ends[part];
}

static size_t part_blocks(const Arena *arena, size_t part)
{
    return part == BLOCKS_PART ? arena->committed : arena->described;
}

/* Commits or gives back the difference between a part for `from` blocks and one for `to`. */
static bool part_resize(const Arena *arena, size_t part, size_t from, size_t to)
{
    char *start = part_end(arena, part, MIN(from, to));
    size_t size = (size_t)(part_end(arena, part, MAX(from, to)) - start);

    if (size && to > from)
        return (arena->is_unreserved ? os_allocate_at : os_commit)(start, size);
    if (size)
        (arena->is_unreserved ? os_release : os_decommit)(start, size);
    return true;
}

static size_t headroom(void)
{
    size_t share = os_memory_share(SIZE_MAX, HEADROOM_SHARES);

    return share == SIZE_MAX ? 0 : MIN(share, (size_t)LARGEST_HEADROOM);
}

/* A reservation counts against a limit on address space, and yet what is committed inside it is never refused. So one
 * that is large for the limit is given up. The system fills the gap from the top, and the arena from the bottom. */
void arena_fit_process_limits(Arena *arena)
{
    size_t size = arena->capacity * BLOCK_SIZE;

    arena->headroom = headroom();
    if (arena->is_unreserved || os_address_share(size, 2) == size)
        return;
    arena->is_unreserved = true;
    for (size_t part = 0; part < PART_COUNT; part++)
        part_resize(arena, part, arena->capacity, part_blocks(arena, part));
}

/* Under a limit on address space, settles for less, and leaves a share of it for stacks and libraries. */
static bool reserve(Arena *arena, size_t wanted)
{
    wanted = MAX(os_address_share(wanted * BLOCK_SIZE, 2) / BLOCK_SIZE, (size_t)COMMIT_STEP);
    wanted -= wanted % SMALLEST_STEP;
    for (size_t blocks = wanted; blocks >= COMMIT_STEP; blocks = round_up(blocks / 8 * 7, SMALLEST_STEP)) {
        char *base = os_reserve(reservation_size(blocks), 0);
        if (!base)
            continue;
        arena->base = base;
        arena->capacity = blocks;
        if (blocks < wanted) {
            arena->capacity = round_up(blocks / 4 * 3, SMALLEST_STEP);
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
    arena->followed = (uint64_t *)table;
    table += marks_size(arena->capacity);
    arena->free_blocks = (uint64_t *)table;
    arena->base = table + free_map_size(arena->capacity);
    arena->headroom = headroom();
    arena_set_limit(arena, 0);
    return true;
}

void arena_destroy(Arena *arena)
{
    if (!arena->is_unreserved)
        os_release(arena->blocks, reservation_size(arena->capacity));
    for (size_t part = 0; arena->is_unreserved && part < PART_COUNT; part++)
        part_resize(arena, part, part_blocks(arena, part), 0);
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

static bool commit_exactly(Arena *arena, size_t blocks)
{
    size_t done = 0;

    while (done < PART_COUNT &&
           part_resize(arena, done, part_blocks(arena, done), MAX(blocks, part_blocks(arena, done))))
        done++;
    if (done == PART_COUNT && (!arena->headroom || os_has_room(arena->headroom))) {
        arena->committed = blocks;
        arena->described = MAX(arena->described, blocks);
        return true;
    }
    while (done--)
        part_resize(arena, done, MAX(blocks, part_blocks(arena, done)), part_blocks(arena, done));
    return false;
}

static bool commit(Arena *arena, size_t needed)
{
    return needed <= arena->committed ||
           (needed <= arena->capacity &&
            (commit_exactly(arena, MIN(round_up(needed + arena->committed / 8, COMMIT_STEP), arena->capacity)) ||
             commit_exactly(arena, round_up(needed, SMALLEST_STEP))));
}

/* The blocks that are held back are committed too, in case it is the system that refuses more. */
bool arena_prepare(Arena *arena, size_t count)
{
    return has_room(arena, count) && commit(arena, arena->used + count + arena->held_back);
}

void arena_restore_reserve(Arena *arena)
{
    if (arena_prepare(arena, 2 * reserve_size(arena) - MIN(arena->held_back, 2 * reserve_size(arena))))
        arena->held_back = reserve_size(arena);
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

    if (next_block(arena, first, reused_end, false) < reused_end || !arena_prepare(arena, count) || !commit(arena, end))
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

/* Discarded blocks still count against the process's limits, so the free ones at the top are given up altogether. */
static void lower_top(Arena *arena, size_t spare)
{
    size_t top = arena->extent / BLOCK_SIZE, used_end = top;

    while (used_end && arena->free_blocks[(used_end - 1) / 64] >> (used_end - 1) % 64 & 1)
        used_end--;

    size_t kept = round_up(used_end + spare + reserve_size(arena), SMALLEST_STEP);
    if (kept >= arena->committed)
        return;
    for (size_t index = kept; index < top; index++) {
        arena->free_blocks[index / 64] &= ~(1ULL << index % 64);
        arena->dirty_free -= arena->blocks[index].dirty;
        arena->blocks[index].dirty = false;
    }
    part_resize(arena, BLOCKS_PART, arena->committed, kept);
    arena->committed = kept;
    arena->extent = MIN(top, kept) * BLOCK_SIZE;
    arena->first_free = MIN(arena->first_free, arena->extent / BLOCK_SIZE);
}

void arena_trim(Arena *arena, size_t keep)
{
    size_t to_keep = keep / BLOCK_SIZE;

    /* The slack keeps a heap of steady size from making a system call at every collection. */
    if (keep && arena->dirty_free <= to_keep + to_keep / 2)
        return;
    if (arena->headroom)
        lower_top(arena, to_keep);

    size_t top = arena->extent / BLOCK_SIZE;
    for (size_t first = next_block(arena, 0, top, true); first < top;) {
        size_t end = next_block(arena, first, top, false);
        for (; to_keep && first < end; first++)
            to_keep -= arena->blocks[first].dirty;
        discard(arena, first, end);
        first = next_block(arena, end, top, true);
    }
}
