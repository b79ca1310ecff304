/* The allocator's slow path: finding the next run of free cells, which is all the sweeping that a cell ever gets. */
#include "heap/collector.h"

enum {
    RUN_LIMIT = 4096,     /* short enough that zeroing a run leaves it in the first-level cache */
    SHARING_LIMIT = 1024, /* see shared_size */
    HUGE_CELL = 768 * 1024,
    IDENTITY_BASE = 1 << 28,
};

/* Each is about the largest size of which a block holds so many. */
static const uint16_t medium_sizes[SIZE_CLASS_COUNT - HEAP_INLINE_CLASSES] = {
    320, 384, 448, 528, 672, 768, 896, 1088, 1360, 1632, 2048, 2336, 2720, 3264, 4096, 5456, LARGEST_SMALL_CELL,
};

static size_t round_to_granule(size_t size)
{
    return (size + HEAP_GRANULE - 1) / HEAP_GRANULE * HEAP_GRANULE;
}

static size_t class_for(size_t size)
{
    if (size <= HEAP_INLINE_LIMIT)
        return round_to_granule(size) / HEAP_GRANULE;

    size_t index = 0;
    while (medium_sizes[index] < size)
        index++;
    return HEAP_INLINE_CLASSES + index;
}

static Block *next_block(Collector *collector, Space space, size_t class)
{
    SizeClass *blocks = &collector->classes[space][class];
    Block *block = blocks->partial;

    if (block) {
        blocks->partial = block->next_partial;
    } else {
        block = arena_take(&collector->arena, 1);
        if (!block)
            return NULL;
        block->state = BLOCK_SMALL;
        block->space = space;
        block->size_class = (uint8_t) class;
        block->cell_size =
            class < HEAP_INLINE_CLASSES ? class * HEAP_GRANULE : medium_sizes[class - HEAP_INLINE_CLASSES];
        block->reciprocal = UINT32_MAX / (uint32_t)block->cell_size + 1;
    }
    block_activate(collector, block);
    return blocks->current = block;
}

/* The offset of the block's first marked cell from `start`, if that is before `end`. */
static size_t next_marked(const uint64_t *marks, size_t start, size_t end)
{
    for (size_t bit = start / HEAP_GRANULE; bit * HEAP_GRANULE < end; bit = (bit | 63) + 1) {
        uint64_t bits = marks[bit / 64] >> bit % 64;
        if (bits)
            return MIN((bit + (size_t)__builtin_ctzll(bits)) * HEAP_GRANULE, end);
    }
    return end;
}

/* Moves the frontier over the next free run, of at least one cell and otherwise at most `limit` bytes. */
static bool claim_run(Collector *collector, Block *block, size_t limit, FreeRun *run)
{
    size_t offset = block_offset(&collector->arena, block), size = block->cell_size, start = block->frontier;
    const uint64_t *marks = block_bits(collector->arena.marks, offset);

    while (start + size <= BLOCK_SIZE && granule_bit(marks, start))
        start += size;
    if (start + size > BLOCK_SIZE)
        return false;

    size_t end = next_marked(marks, start, MIN(start + MAX(limit, size), (size_t)BLOCK_SIZE));
    end = (end * block->reciprocal >> 32) * size;
    block->frontier = (uint16_t)end;
    collector->budget -= (ptrdiff_t)(end - start);
    run->cursor = collector->arena.base + offset + start;
    run->limit = collector->arena.base + offset + end;
    if (block->dirty)
        memset(run->cursor, 0, end - start);
    return true;
}

static void *allocate_small(Vm *vm, Space space, size_t size)
{
    Collector *collector = vm->heap.collector;
    size_t class = class_for(size);
    bool keeps_run = class < HEAP_INLINE_CLASSES && !collector->stress_interval && !collector->failure_countdown;
    Block *block = collector->classes[space][class].current;
    FreeRun run;

    while (!block || !claim_run(collector, block, keeps_run ? RUN_LIMIT : 0, &run)) {
        block = next_block(collector, space, class);
        if (!block)
            return NULL;
    }
    if (keeps_run)
        vm->heap.runs[space][class] = (FreeRun){run.cursor + block->cell_size, run.limit};
    return run.cursor;
}

/* Grows a large cell over blocks that are already taken. */
static void set_large_size(Collector *collector, Block *head, size_t size)
{
    char *cell = collector->arena.base + block_offset(&collector->arena, head);

    for (size_t start = head->cell_size; start < size;) {
        Block *block = head + start / BLOCK_SIZE;
        size_t end = MIN((start / BLOCK_SIZE + 1) * BLOCK_SIZE, size);
        if (block->dirty)
            memset(cell + start, 0, end - start);
        if (block != head) {
            block->state = BLOCK_LARGE_TAIL;
            block->head = (uint32_t)(head - collector->arena.blocks);
        }
        start = end;
    }
    collector->budget -= (ptrdiff_t)(size - head->cell_size);
    collector->old_bytes += head->live_cells * (size - head->cell_size);
    head->cell_size = size;
}

static void *allocate_large(Collector *collector, Space space, size_t size)
{
    Block *head = arena_take(&collector->arena, blocks_for(size));

    if (!head)
        return NULL;
    if (!head->dirty && size >= HUGE_CELL) /* it fitted in no hole, so the holes can make up for it */
        arena_trim(&collector->arena, collector->nursery_size / 2);
    head->state = BLOCK_LARGE;
    head->space = space;
    head->frontier = 1;
    set_large_size(collector, head, round_to_granule(size));
    block_activate(collector, head);
    return collector->arena.base + block_offset(&collector->arena, head);
}

static void *allocate(Vm *vm, Space space, size_t size)
{
    if (size <= LARGEST_SMALL_CELL)
        return allocate_small(vm, space, size);
    return allocate_large(vm->heap.collector, space, size);
}

static COLD void *allocate_or_raise(Vm *vm, Space space, size_t size)
{
    reclaim_all(vm);

    void *cell = allocate(vm, space, size);
    if (!cell)
        raise_exhausted(vm);
    return cell;
}

/* A size class takes a page at least, and a small heap has a few cells each of many sizes. So the first cells of each
 * class go among those of a few larger ones. A program's own objects never do, as it can see their size. */
static size_t shared_size(Vm *vm, Space space, size_t size)
{
    if ((space == SPACE_OBJECT && vm->run.frame) || size > SHARING_LIMIT)
        return size;

    size_t shared = size <= 64 ? 64 : size <= 256 ? 256 : SHARING_LIMIT;
    uint16_t *taken = &vm->heap.collector->shared_bytes[space][class_for(size)];
    if (*taken >= SHARING_LIMIT)
        return size;
    *taken += shared;
    return shared;
}

void *heap_allocate_slow(Vm *vm, Space space, size_t size)
{
    Collector *collector = vm->heap.collector;

    if (size == 0)
        return heap_allocate(vm, space, 1);
    if (UNLIKELY(size > collector->arena.largest_cell))
        raise_no_memory(vm);

    size_t shared = shared_size(vm, space, size);
    if (UNLIKELY(shared != size))
        return heap_allocate(vm, space, shared);
    if (UNLIKELY(collector->failure_countdown) && --collector->failure_countdown == 0)
        raise_no_memory(vm);
    if ((collector->budget < (ptrdiff_t)size && !(size < HUGE_CELL && collection_is_put_off(vm))) ||
        (collector->stress_interval && --collector->stress_countdown == 0)) {
        refuse_if_stopped(vm);

        /* What is about to be allocated counts, so that old garbage makes room for a huge cell. */
        collector->needs_full |= size >= HUGE_CELL && heap_outgrows(collector, size);
        collect_as_needed(vm);
    }

    void *cell = allocate(vm, space, size);
    return LIKELY(cell) ? cell : allocate_or_raise(vm, space, size);
}

void allocator_retire_runs(Vm *vm)
{
    Collector *collector = vm->heap.collector;

    for (Block *block = collector->active; block; block = block->next_active) {
        SizeClass *blocks = &collector->classes[block->space][block->size_class];
        if (blocks->current != block)
            continue;
        blocks->current = NULL;
        if (block->size_class < HEAP_INLINE_CLASSES) {
            FreeRun *run = &vm->heap.runs[block->space][block->size_class];
            block->frontier -= (uint16_t)(run->limit - run->cursor);
            *run = (FreeRun){0};
        }
    }
}

bool heap_try_extend(Vm *vm, const void *pointer, size_t size)
{
    Collector *collector = vm->heap.collector;
    Arena *arena = &collector->arena;
    size_t offset = arena_offset(arena, pointer), start = offset;
    Block *head = arena_find_cell(arena, &start);

    if (size > arena->largest_cell || offset - start > size)
        return false;
    size = round_to_granule(size + offset - start);
    if (size <= head->cell_size)
        return true;
    if (head->state != BLOCK_LARGE)
        return false;

    size_t held = blocks_for(head->cell_size);
    if (!arena_take_at(arena, start / BLOCK_SIZE + held, blocks_for(size) - held))
        return false;
    set_large_size(collector, head, size);
    return true;
}

void heap_note_outside_memory(Vm *vm, size_t *noted, size_t size)
{
    Collector *collector = vm->heap.collector;

    if (size > *noted)
        collector->budget -= (ptrdiff_t)(size - *noted);
    collector->owned_bytes += size - *noted;
    *noted = size;
}

size_t heap_array_size(Vm *vm, size_t count, size_t item_size)
{
    size_t size;

    if (__builtin_mul_overflow(count, item_size, &size) || size > vm->heap.collector->arena.largest_cell)
        raise_no_memory(vm);
    return size;
}

void *heap_scratch_grow(Vm *vm, void *items, size_t *capacity, size_t needed, size_t item_size)
{
    size_t count = MAX(needed, MAX(2 * *capacity, (size_t)4));
    void *grown = heap_scratch(vm, heap_array_size(vm, count, item_size));

    if (*capacity)
        memcpy(grown, items, *capacity * item_size);
    *capacity = count;
    return grown;
}

size_t heap_cell_size(Vm *vm, const void *allocation)
{
    const Arena *arena = &vm->heap.collector->arena;
    return arena->blocks[arena_offset(arena, allocation) / BLOCK_SIZE].cell_size;
}

uint64_t heap_identity(Vm *vm, const void *object)
{
    return IDENTITY_BASE + arena_offset(&vm->heap.collector->arena, object);
}
