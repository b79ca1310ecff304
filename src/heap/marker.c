/* Marking, with an explicit stack, and the functions through which a type names its references. */
#include "heap/collector.h"

/* What the low bits of an entry on the mark stack say it is. Below an ENTRY_VALUES lie the end of its array, and the
 * source under which its references are listed. */
enum { ENTRY_OBJECT, ENTRY_VALUES, ENTRY_SCRATCH, ENTRY_MASK = 7 };

enum { VALUES_AT_ONCE = 256 }; /* a long array is scanned in pieces, so that the stack stays short */

void marker_start(Collector *collector, Listing listing)
{
    Tracer *marker = &collector->marker;

    marker->collector = collector;
    marker->base = collector->arena.base;
    marker->extent = collector->arena.extent;
    marker->marks = collector->arena.marks;
    marker->work = marker->scratch_work = 0;
    marker->owner = marker->source = NULL;
    marker->listing = listing;
}

ALWAYS_INLINE void list_reference(Tracer *marker, const void *source, size_t offset)
{
    Ledger *ledger = &marker->collector->ledger;
    Pointers *pairs = &ledger->references;

    if (UNLIKELY(!pointers_reserve(pairs, pairs->len + 2))) {
        ledger->lost_references = true;
        return;
    }
    pairs->items[pairs->len] = (void *)source;
    pairs->items[pairs->len + 1] = marker->base + offset;
    pairs->len += 2;
}

void marker_list_reference(Tracer *marker, const void *source, size_t offset)
{
    list_reference(marker, source, offset);
}

ALWAYS_INLINE void push(Tracer *marker, const void *entry)
{
    if (UNLIKELY(!pointers_push(&marker->stack, entry)))
        marker->overflowed = true;
}

/* False if it was marked already. */
ALWAYS_INLINE bool set_mark(Tracer *marker, size_t offset)
{
    uint64_t *word = &marker->marks[offset / HEAP_GRANULE / 64], bit = 1ULL << (offset / HEAP_GRANULE % 64);

    if (*word & bit)
        return false;
    *word |= bit;
    return true;
}

/* In a build with assertions, a dangling reference is reported before it is followed. */
ALWAYS_INLINE void check_allocated(const Tracer *marker, size_t offset)
{
#ifndef NDEBUG
    const Arena *arena = &marker->collector->arena;
    const Block *block = &arena->blocks[offset / BLOCK_SIZE];

    if (!granule_bit(marker->marks, offset) && !cell_is_allocated(arena, block, offset))
        report_bad_reference(marker, marker->base + offset, "a cell that was freed");
#endif
}

ALWAYS_INLINE void mark_value(Tracer *marker, Value value, const void *source)
{
    size_t offset = value_bits(value) - (uintptr_t)marker->base;

    if (offset >= marker->extent || !is_object(value))
        return;
    check_allocated(marker, offset);
    if (source)
        list_reference(marker, source, offset);
    if (set_mark(marker, offset)) {
        __builtin_prefetch(value, 1);
        push(marker, value);
    }
}

ALWAYS_INLINE void mark_cell(Tracer *marker, const Block *block, size_t offset)
{
    if (set_mark(marker, offset) && block->space != SPACE_PAYLOAD) {
        __builtin_prefetch(marker->base + offset, 1);
        push(marker, marker->base + offset + (block->space == SPACE_SCRATCH ? ENTRY_SCRATCH : ENTRY_OBJECT));
    }
}

/* ---- Words that may not be references ---- */

static void mark_ambiguous(Tracer *marker, const Block *block, size_t offset)
{
    Collector *collector = marker->collector;

    if (granule_bit(marker->marks, offset) || !cell_is_allocated(&collector->arena, block, offset))
        return;
    if (block->space != SPACE_PAYLOAD)
        mark_cell(marker, block, offset);
    else if (!pointers_push(&collector->loose_payloads, marker->base + offset) && set_mark(marker, offset))
        push(marker, marker->base + offset + ENTRY_SCRATCH);
}

void marker_mark_if_allocated(Tracer *marker, size_t offset)
{
    const Block *block = arena_find_cell(&marker->collector->arena, &offset);
    mark_ambiguous(marker, block, offset);
}

/* Code walks to the end of arrays, not of structs, and a struct that outlived its last reference would be noticed.
 * Scratch memory has a spare byte at its end instead: else a pointer to one cell would keep its neighbour, and all that
 * the neighbour points to, and their neighbours. */
static bool may_end_in_array(const Tracer *marker, const Block *block, size_t offset)
{
    if (block->space != SPACE_OBJECT)
        return block->space == SPACE_PAYLOAD;
    if (granule_bit(marker->marks, offset) || !cell_is_allocated(&marker->collector->arena, block, offset))
        return false;

    const Shape *shape = shape_of(marker->base + offset);
    return !shape || shape->size < block->cell_size;
}

ALWAYS_INLINE void mark_word(Tracer *marker, uintptr_t word)
{
    const Arena *arena = &marker->collector->arena;
    size_t offset = word - (uintptr_t)marker->base, start = offset;

    if (offset > marker->extent)
        return;
    if (offset < marker->extent) {
        const Block *block = arena_find_cell(arena, &start);
        mark_ambiguous(marker, block, start);
    }
    if (start == offset && start-- > 0) {
        const Block *before = arena_find_cell(arena, &start);
        if (start + before->cell_size == offset && may_end_in_array(marker, before, start))
            mark_ambiguous(marker, before, start);
    }
}

__attribute__((no_sanitize("address"))) void marker_scan_range(Tracer *marker, const void *start, const void *end)
{
    const AnyWord *word = first_word(start);

    marker->work += (size_t)((const char *)end - (const char *)start) / sizeof *word;
    for (; (const void *)(word + 1) <= end; word++)
        if (*word - (uintptr_t)marker->base <= marker->extent)
            trace_conservatively(marker, (const void *)*word);
}

bool trace_conservatively(Tracer *tracer, const void *word)
{
    size_t offset = (uintptr_t)word - (uintptr_t)tracer->base;

    if (LIKELY(!tracer->visit))
        mark_word(tracer, (uintptr_t)word);
    else if (tracer->visit_word)
        tracer->visit_word(tracer, word);
    return offset < tracer->extent && arena_find_cell(&tracer->collector->arena, &offset)->space == SPACE_SCRATCH;
}

/* ---- Precise references ---- */

ALWAYS_INLINE void mark_pointer(Tracer *marker, const void *pointer)
{
    size_t offset = (uintptr_t)pointer - (uintptr_t)marker->base;

    if (offset >= marker->extent)
        return;
    if (marker->source && offset % HEAP_GRANULE == 0)
        list_reference(marker, marker->source, offset);
    if (granule_bit(marker->marks, offset))
        return;

    /* An odd word is a pointer into text, or a number that looks like one; and text may be empty. */
    const Arena *arena = &marker->collector->arena;
    const Block *block = arena_find_cell(arena, &offset);
    if (LIKELY(cell_is_allocated(arena, block, offset)))
        mark_cell(marker, block, offset);
    else if (UNLIKELY(marker->collector->verifies) && is_object((Value)pointer))
        report_bad_reference(marker, pointer, "a cell that was freed");
}

void trace_value(Tracer *tracer, Value value)
{
    tracer->work++;
    if (LIKELY(!tracer->visit))
        mark_value(tracer, value, tracer->source);
    else if (is_object(value))
        tracer->visit(tracer, value);
}

void trace_pointer(Tracer *tracer, const void *pointer)
{
    tracer->work++;
    if (LIKELY(!tracer->visit))
        mark_pointer(tracer, pointer);
    else
        tracer->visit(tracer, pointer);
}

void trace_values(Tracer *tracer, const Value *values, size_t count)
{
    Pointers *stack = &tracer->stack;

    if (UNLIKELY(tracer->visit)) {
        for (size_t index = 0; index < count && tracer->work < tracer->limit; index++)
            trace_value(tracer, values[index]);
        return;
    }
    tracer->work += count;
    if (UNLIKELY(count > VALUES_AT_ONCE) && pointers_reserve(stack, stack->len + 3)) {
        push(tracer, tracer->source);
        push(tracer, values + count);
        push(tracer, (const char *)(values + VALUES_AT_ONCE) + ENTRY_VALUES);
        count = VALUES_AT_ONCE;
    }

    const void *source = tracer->source;
    for (size_t index = 0; index < count; index++)
        mark_value(tracer, values[index], source);
}

void trace_array(Tracer *tracer, const Value *payload, size_t count)
{
    trace_pointer(tracer, payload);
    trace_values(tracer, payload, count);
}

bool trace_wants_caches(const Tracer *tracer)
{
    return !tracer->visit_word;
}

void trace_weak(Tracer *tracer, Field *slot, Value replacement)
{
    Pointers *slots = &tracer->collector->weak_slots;
    size_t offset = value_bits(*slot) - (uintptr_t)tracer->base;

    if (tracer->visit || offset >= tracer->extent || !is_object(*slot) || granule_bit(tracer->marks, offset))
        return;
    if (!pointers_reserve(slots, slots->len + 2)) {
        mark_value(tracer, *slot, NULL);
        return;
    }
    pointers_push(slots, slot);
    pointers_push(slots, replacement);
}

void marker_clear_weak_slots(Collector *collector)
{
    Pointers *slots = &collector->weak_slots;

    for (size_t index = 0; index < slots->len; index += 2) {
        Value *slot = slots->items[index], replacement = slots->items[index + 1];
        if (*slot != replacement && !is_marked(&collector->arena, *slot))
            *slot = replacement;
    }
    slots->len = 0;
}

/* ---- Objects ---- */

ALWAYS_INLINE void scan_slots(Tracer *tracer, Object *object, const Shape *shape, bool marking)
{
    const Value *words = (const Value *)object;

    for (size_t index = shape->slots_offset / sizeof(Value); index < shape->size / sizeof(Value); index++) {
        if (marking)
            mark_value(tracer, words[index], tracer->source);
        else
            trace_value(tracer, words[index]);
    }
}

ALWAYS_INLINE void scan_fields(Tracer *tracer, Object *object, const Shape *shape, bool marking)
{
    const Value *words = (const Value *)object;

    for (uint64_t traced = shape->traced_words; traced; traced &= traced - 1) {
        Value word = words[__builtin_ctzll(traced)];
        if (marking)
            mark_pointer(tracer, word);
        else if (is_object(word))
            tracer->visit(tracer, word);
    }
    scan_slots(tracer, object, shape, marking);
    if (UNLIKELY(shape->flags & SHAPE_TAIL_ATTRIBUTES)) {
        const Arena *arena = &tracer->collector->arena;
        size_t size = arena->blocks[arena_offset(arena, object) / BLOCK_SIZE].cell_size;
        trace_value(tracer, words[size / sizeof(Value) - 1]);
    }
    if (shape->trace)
        shape->trace(tracer, object);
}

/* An object that is watched has not changed since its references were last listed. Only a full collection meets old
 * objects on the mark stack, and then the previous marks tell. */
ALWAYS_INLINE const void *source_for(const Tracer *marker, const Object *object, bool may_be_young)
{
    if (marker->listing == LIST_NONE || (marker->listing == LIST_CHANGED && object->gc_flags & GC_WATCHED))
        return NULL;

    size_t offset = (size_t)((const char *)object - marker->base);
    bool is_young = may_be_young && !granule_bit(marker->collector->arena.previous_marks, offset);
    return (const char *)object + (is_young ? SOURCE_YOUNG : 0);
}

ALWAYS_INLINE void scan_object(Tracer *marker, Object *object, bool may_be_young)
{
    Collector *collector = marker->collector;
    Shape *shape = shape_of(object);

    if (UNLIKELY(!shape)) {
        /* Its header is yet to be written, and that will clear its flags. */
        collector->needs_full = true;
        return;
    }
    if (UNLIKELY(object->gc_flags & GC_DOOMED)) {
        object->gc_flags &= ~GC_DOOMED;
        pointers_push(&collector->doomed, object);
    }
    marker->source = source_for(marker, object, may_be_young);
    if (!(object->gc_flags & GC_WATCHED)) /* A needless store would copy the page in the child of a fork. */
        object->gc_flags |= GC_WATCHED;
#ifndef NDEBUG
    marker->owner = object;
#endif
    marker->work += OBJECT_WORK;
    mark_value(marker, to_value(shape), NULL);
    scan_fields(marker, object, shape, true);
}

void marker_scan_object(Tracer *marker, Object *object, bool may_be_young)
{
    scan_object(marker, object, may_be_young);
    marker->source = NULL;
}

void visit_object(Tracer *visitor, Object *object)
{
    visitor->owner = object;
    if (shape_of(object))
        scan_fields(visitor, object, shape_of(object), false);
}

void visit_slots(Tracer *visitor, Object *object)
{
    scan_slots(visitor, object, shape_of(object), false);
}

static void scan_whole_cell(void *cell, void *data)
{
    Tracer *marker = data;
    const Arena *arena = &marker->collector->arena;
    size_t size = arena->blocks[arena_offset(arena, cell) / BLOCK_SIZE].cell_size;

    marker->scratch_work += size / sizeof(Value);
    marker_scan_range(marker, cell, (char *)cell + size);
}

static void drain(Tracer *marker)
{
    Pointers *stack = &marker->stack;

    while (stack->len) {
        char *entry = stack->items[--stack->len];
        uintptr_t kind = (uintptr_t)entry & ENTRY_MASK;

        if (LIKELY(kind == ENTRY_OBJECT)) {
            scan_object(marker, (Object *)entry, true);
        } else if (kind == ENTRY_VALUES) {
            const Value *start = (const Value *)(entry - kind), *end = stack->items[--stack->len];
            marker->source = stack->items[--stack->len];
            marker->work -= (size_t)(end - start);
            trace_values(marker, start, (size_t)(end - start));
        } else {
            scan_whole_cell(entry - kind, marker);
        }
    }
    marker->source = NULL;
}

static void rescan_object(void *object, void *marker)
{
    marker_scan_object(marker, object, false);
    drain(marker);
}

/* A payload that no owner has claimed is one that C code is still reading, so whatever it holds must live too. */
static bool claim_loose_payload(Tracer *marker)
{
    Pointers *loose = &marker->collector->loose_payloads;

    while (loose->len) {
        void *payload = loose->items[--loose->len];
        if (set_mark(marker, arena_offset(&marker->collector->arena, payload))) {
            size_t scratch_work = marker->scratch_work;
            scan_whole_cell(payload, marker);
            marker->scratch_work = scratch_work;
            return true;
        }
    }
    return false;
}

void marker_finish(Tracer *marker)
{
    do {
        drain(marker);
        while (UNLIKELY(marker->overflowed)) {
            marker->overflowed = false;
            each_marked_cell(&marker->collector->arena, SPACE_SCRATCH, scan_whole_cell, marker);
            each_marked_cell(&marker->collector->arena, SPACE_OBJECT, rescan_object, marker);
        }
    } while (claim_loose_payload(marker));
}
