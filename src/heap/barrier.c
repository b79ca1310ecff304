/* The write barrier's slow path.
 *
 * A small object is remembered whole, once for each collection. In a big cell only the card that was stored into is, so
 * a minor collection costs no more than the stores did. A card is scanned without its owner, and so conservatively. */
#include "heap/collector.h"

enum { SMALLEST_CARDED_CELL = 1024 };

void gc_remember(Vm *vm, Object *owner)
{
    Collector *collector = vm->heap.collector;

    owner->gc_flags &= ~GC_WATCHED;
    if (UNLIKELY(!pointers_push(&collector->remembered, owner)))
        collector->needs_full = true;
}

/* The slot's block, if stores into it are remembered by card. */
ALWAYS_INLINE Block *carded_block(const Arena *arena, size_t offset)
{
    if (UNLIKELY(offset >= arena->extent))
        return NULL;

    Block *block = &arena->blocks[offset / BLOCK_SIZE];
    return block->cell_size >= SMALLEST_CARDED_CELL || block->state == BLOCK_LARGE_TAIL ? block : NULL;
}

ALWAYS_INLINE void set_cards(Collector *collector, Block *block, uint64_t cards)
{
    if (!block->cards) {
        block->next_carded = collector->carded;
        collector->carded = block;
    }
    block->cards |= cards;
}

void gc_remember_slot(Vm *vm, Object *owner, const void *slot)
{
    Collector *collector = vm->heap.collector;
    const Arena *arena = &collector->arena;
    size_t offset = arena_offset(arena, slot), stored = arena_offset(arena, *(const Value *)slot);
    Block *block = carded_block(arena, offset);

    if (!block)
        gc_remember(vm, owner);
    else if (stored < arena->extent && !granule_bit(arena->marks, stored))
        set_cards(collector, block, 1ULL << (offset % BLOCK_SIZE / CARD_SIZE));
}

void gc_move(Vm *vm, const void *owner, Field *to, const Value *from, size_t count)
{
    if (count == 0)
        return;
    memmove((Value *)to, from, count * sizeof(Value));
    if (LIKELY(!(((const Object *)owner)->gc_flags & GC_WATCHED)))
        return;

    Collector *collector = vm->heap.collector;
    size_t offset = arena_offset(&collector->arena, to), last = offset + (count - 1) * sizeof(Value);
    Block *block = carded_block(&collector->arena, offset);
    if (!block) {
        gc_remember(vm, (Object *)owner);
        return;
    }
    for (; offset <= last; offset = (offset | (BLOCK_SIZE - 1)) + 1, block++) {
        size_t last_card = MIN(last, offset | (BLOCK_SIZE - 1)) % BLOCK_SIZE / CARD_SIZE;
        set_cards(collector, block, (2ULL << last_card) - (1ULL << (offset % BLOCK_SIZE / CARD_SIZE)));
    }
}

static void scan_cards(Collector *collector, const Block *block)
{
    const Arena *arena = &collector->arena;
    const char *start = arena->base + block_offset(arena, block);

    for (uint64_t cards = block->cards; cards; cards &= cards - 1) {
        const Value *words = (const Value *)(start + (size_t)__builtin_ctzll(cards) * CARD_SIZE);
        for (size_t index = 0; index < CARD_SIZE / sizeof(Value); index++) {
            size_t offset = arena_offset(arena, words[index]);
            if (offset < arena->extent && !granule_bit(arena->marks, offset))
                marker_mark_if_allocated(&collector->marker, offset);
        }
        collector->marker.work += CARD_SIZE / sizeof(Value) / 4;
    }
}

void remembered_consume(Collector *collector, bool full)
{
    Pointers *remembered = &collector->remembered;

    for (size_t index = 0; !full && index < remembered->len; index++)
        marker_scan_object(&collector->marker, remembered->items[index]);
    remembered->len = 0;

    for (Block *block = collector->carded; block; block = block->next_carded) {
        if (!full)
            scan_cards(collector, block);
        block->cards = 0;
    }
    collector->carded = NULL;
}
