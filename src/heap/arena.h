/* The arena: one reserved range of addresses, cut into blocks, with its descriptors and mark bits kept on the side.
 *
 * A small block holds cells of one size and one space. A large cell takes a span of whole blocks. Nothing is stored in
 * a free cell, so a dead object is never touched until its memory is zeroed for the next one. */
#pragma once

#include "heap/allocator.h"

enum {
    BLOCK_SIZE = 16 * 1024,
    BLOCK_MARK_WORDS = BLOCK_SIZE / HEAP_GRANULE / 64,
    CARD_SIZE = BLOCK_SIZE / 64,
};

typedef enum BlockState { BLOCK_FREE, BLOCK_SMALL, BLOCK_LARGE, BLOCK_LARGE_TAIL } BlockState;

typedef struct Block {
    uint8_t state, space, size_class;
    bool dirty;          /* its free memory may not be zero */
    uint16_t frontier;   /* every cell below this offset is in use; above it, only the marked ones are */
    uint16_t live_cells; /* as of its last sweep */
    uint32_t reciprocal; /* of a small block's cell size, times 2^32 */
    uint32_t head;       /* in a tail: the number of the span's first block */
    size_t cell_size;
    uint64_t cards;            /* bit n: card n may point to a young cell */
    struct Block *next_active; /* while the next minor collection has to sweep it */
    struct Block *next_partial;
    bool active;
    bool is_frozen; /* its free cells are not used, so that its pages stay shared after a fork */
} Block;

typedef struct Arena {
    char *base;
    size_t extent; /* bytes, up to the end of the highest block ever used */
    Block *blocks;

    /* One bit for each granule, set only at the start of a cell. Between collections, marked means old. */
    uint64_t *marks;
    uint64_t *previous_marks; /* during a collection, the marks that it cleared; otherwise zero */
    uint64_t *followed;       /* GC_FOLLOWED again, for testing a pointer that may be stale, or far from the cache */

    uint64_t *free_blocks;                        /* one bit for each block below the extent */
    size_t first_free;                            /* no free block is below this one */
    size_t capacity, committed, used, dirty_free; /* in blocks */
    size_t limit, held_back; /* in blocks: the most that may be used, and how much of that is in reserve */
    size_t outside;          /* bytes that count against the limit, though they are not in the arena */
    size_t largest_cell;

    /* For the process's own limits. */
    size_t described;   /* the blocks for which the tables are committed */
    size_t headroom;    /* the bytes that growth must leave to the rest of the process; 0 if there is no limit */
    bool is_unreserved; /* the addresses that are not committed have been given up, and may be another's by now */
} Arena;

bool arena_create(Arena *arena, size_t largest_limit);
void arena_destroy(Arena *arena);

/* 0 is no limit but the machine's. */
void arena_set_limit(Arena *arena, size_t bytes);

/* Call it when the process's limit on address space or on data has changed. */
void arena_fit_process_limits(Arena *arena);

/* Makes sure that `count` more blocks can be taken one at a time. False if they can't. */
bool arena_prepare(Arena *arena, size_t count);

/* Counts memory that is not in the arena against its limit. False if there is no room for it. */
bool arena_charge(Arena *arena, size_t size);

/* The lowest `count` consecutive free blocks, or NULL. */
Block *arena_take(Arena *arena, size_t count);

/* Takes exactly these blocks, if they are all free. */
bool arena_take_at(Arena *arena, size_t first, size_t count);

void arena_give_back(Arena *arena, Block *block, size_t count);

/* Returns the memory of free blocks to the system, but for about `keep` bytes. */
void arena_trim(Arena *arena, size_t keep);

/* A few blocks are held back, so that a program can still handle its MemoryError. */
void arena_open_reserve(Arena *arena);
void arena_restore_reserve(Arena *arena);

ALWAYS_INLINE size_t blocks_for(size_t size)
{
    return (size + BLOCK_SIZE - 1) / BLOCK_SIZE;
}

/* Cells are named by their offset in the arena. A pointer to elsewhere gives an offset past the extent. */
ALWAYS_INLINE size_t arena_offset(const Arena *arena, const void *pointer)
{
    return (uintptr_t)pointer - (uintptr_t)arena->base;
}

ALWAYS_INLINE size_t block_offset(const Arena *arena, const Block *block)
{
    return (size_t)(block - arena->blocks) * BLOCK_SIZE;
}

ALWAYS_INLINE uint64_t *block_bits(uint64_t *bitmap, size_t offset)
{
    return &bitmap[offset / BLOCK_SIZE * BLOCK_MARK_WORDS];
}

ALWAYS_INLINE bool granule_bit(const uint64_t *bitmap, size_t offset)
{
    return bitmap[offset / HEAP_GRANULE / 64] >> (offset / HEAP_GRANULE % 64) & 1;
}

ALWAYS_INLINE void granule_toggle(uint64_t *bitmap, size_t offset)
{
    bitmap[offset / HEAP_GRANULE / 64] ^= 1ULL << (offset / HEAP_GRANULE % 64);
}

ALWAYS_INLINE bool is_marked(const Arena *arena, const void *cell)
{
    return granule_bit(arena->marks, arena_offset(arena, cell));
}

/* The block that describes the cell around *offset, which is moved to the cell's start. */
ALWAYS_INLINE Block *arena_find_cell(const Arena *arena, size_t *offset)
{
    Block *block = &arena->blocks[*offset / BLOCK_SIZE];
    size_t within = *offset % BLOCK_SIZE;

    if (UNLIKELY(block->state == BLOCK_LARGE_TAIL)) {
        *offset = (size_t)block->head * BLOCK_SIZE;
        return &arena->blocks[block->head];
    }
    *offset -= within - (within * block->reciprocal >> 32) * block->cell_size;
    return block;
}

/* Exact only while the allocator holds no free runs. */
ALWAYS_INLINE bool cell_is_allocated(const Arena *arena, const Block *block, size_t offset)
{
    return offset % BLOCK_SIZE < block->frontier || granule_bit(arena->previous_marks, offset) ||
           granule_bit(arena->marks, offset);
}
