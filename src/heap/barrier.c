/* The write barrier's slow path.
 *
 * A small object is remembered whole, once for each collection. In a big cell only the card that was stored into is, so
 * a minor collection costs no more than the stores did. A card is scanned without its owner's help, and so
 * conservatively. */
#include "heap/collector.h"

enum { SMALLEST_CARDED_CELL = 1024 };

void gc_remember(Vm *vm, Object *owner)
{
    Collector *collector = vm->heap.collector;

    owner->gc_flags &= ~GC_WATCHED;
    if (UNLIKELY(!pointers_push(&collector->remembered, owner)))
        collector->needs_full = true;
}

/* Whether stores from `first` to `last` are remembered by card. Not if a card is shared with another cell, as each card
 * has one owner. */
ALWAYS_INLINE bool is_carded(const Arena *arena, size_t first, size_t last)
{
    if (UNLIKELY(first >= arena->extent))
        return false;

    const Block *block = &arena->blocks[first / BLOCK_SIZE];
    if (block->state != BLOCK_SMALL || block->cell_size < SMALLEST_CARDED_CELL)
        return block->state != BLOCK_SMALL;

    size_t cell = first;
    arena_find_cell(arena, &cell);
    return first - first % CARD_SIZE >= cell && (last | (CARD_SIZE - 1)) < cell + block->cell_size;
}

ALWAYS_INLINE uint64_t card_bit(size_t offset)
{
    return 1ULL << (offset % BLOCK_SIZE / CARD_SIZE);
}

ALWAYS_INLINE void set_card(Vm *vm, Object *owner, size_t offset)
{
    Collector *collector = vm->heap.collector;
    Block *block = &collector->arena.blocks[offset / BLOCK_SIZE];
    Pointers *cards = &collector->cards;

    if (block->cards & card_bit(offset))
        return;
    if (UNLIKELY(!pointers_reserve(cards, cards->len + 2)))
        return gc_remember(vm, owner);
    block->cards |= card_bit(offset);
    cards->items[cards->len++] = collector->arena.base + offset - offset % CARD_SIZE;
    cards->items[cards->len++] = owner;
}

/* A card is needed for a young value, and for one whose holders the ledger must know. */
ALWAYS_INLINE void remember_slot(Vm *vm, Object *owner, Field *slot)
{
    const Arena *arena = &vm->heap.collector->arena;
    size_t offset = arena_offset(arena, slot), stored = arena_offset(arena, *slot);

    if (stored >= arena->extent)
        return;
    if (!is_carded(arena, offset, offset))
        gc_remember(vm, owner);
    else if (!granule_bit(arena->marks, stored) || granule_bit(arena->followed, stored))
        set_card(vm, owner, offset);
}

void gc_store_slowly(Vm *vm, Object *owner, Field *slot, Value value)
{
    Value old = *slot;

    *(Value *)slot = value;
    if (owner->gc_flags & GC_WATCHED && is_object(value))
        remember_slot(vm, owner, slot);
    if (old != value)
        gc_drop(vm, owner, old);
}

void gc_move(Vm *vm, const void *owner, Field *to, const Value *from, size_t count)
{
    if (count == 0)
        return;
    memmove((Value *)to, from, count * sizeof(Value));
    if (LIKELY(!(((const Object *)owner)->gc_flags & GC_WATCHED)))
        return;

    const Arena *arena = &vm->heap.collector->arena;
    size_t offset = arena_offset(arena, to), last = offset + (count - 1) * sizeof(Value);
    if (!is_carded(arena, offset, last))
        return gc_remember(vm, (Object *)owner);
    for (; offset <= last && ((const Object *)owner)->gc_flags & GC_WATCHED; offset = (offset | (CARD_SIZE - 1)) + 1) {
        if (arena->blocks[offset / BLOCK_SIZE].cards == UINT64_MAX)
            offset |= BLOCK_SIZE - 1;
        else
            set_card(vm, (Object *)owner, offset);
    }
}

void each_card(const Collector *collector, CardVisitor *visit, void *data)
{
    for (size_t index = 0; index < collector->cards.len; index += 2)
        visit(collector->cards.items[index + 1], collector->cards.items[index], CARD_SIZE / sizeof(Value), data);
}

static void mark_card(Object *owner, const Value *words, size_t count, void *data)
{
    Tracer *marker = data;

    for (size_t index = 0; index < count; index++) {
        size_t offset = value_bits(words[index]) - (uintptr_t)marker->base;
        if (offset < marker->extent && !granule_bit(marker->marks, offset))
            marker_mark_if_allocated(marker, offset);
    }
    marker->work += count / 4;
}

/* If the owner is remembered whole as well, the card may be in an array that it has since replaced. */
static void list_card(Object *owner, const Value *words, size_t count, void *data)
{
    Tracer *marker = data;

    for (size_t index = 0; index < count && (owner->gc_flags & (GC_WATCHED | GC_DEAD)) == GC_WATCHED; index++) {
        size_t offset = value_bits(words[index]) - (uintptr_t)marker->base;
        if (offset < marker->extent && offset % HEAP_GRANULE == 0)
            marker_list_reference(marker, owner, offset);
    }
}

static void clean_card(Object *owner, const Value *words, size_t count, void *data)
{
    Arena *arena = data;
    arena->blocks[arena_offset(arena, words) / BLOCK_SIZE].cards = 0;
}

void remembered_consume(Collector *collector, bool full)
{
    Pointers *remembered = &collector->remembered;

    if (collector->marker.listing == LIST_CHANGED)
        each_card(collector, list_card, &collector->marker);
    if (!full)
        each_card(collector, mark_card, &collector->marker);
    each_card(collector, clean_card, &collector->arena);
    collector->cards.len = 0;

    for (size_t index = 0; !full && index < remembered->len; index++)
        marker_scan_object(&collector->marker, remembered->items[index], false);
    remembered->len = 0;
}
