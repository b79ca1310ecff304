/* Walks over the heap and over one object's references, for the gc module and the verifier. */
#include "heap/collector.h"

HeapStatistics heap_statistics(Vm *vm)
{
    return vm->heap.collector->statistics;
}

void each_marked_cell(const Arena *arena, Space space, CellVisitor *visit, void *data)
{
    for (size_t offset = 0; offset < arena->extent; offset += BLOCK_SIZE) {
        const Block *block = &arena->blocks[offset / BLOCK_SIZE];
        if (!block->cell_size || block->space != space)
            continue;

        const uint64_t *marks = block_bits(arena->marks, offset);
        for (size_t word = 0; word < BLOCK_MARK_WORDS; word++)
            for (uint64_t bits = marks[word]; bits; bits &= bits - 1)
                visit(arena->base + offset + (word * 64 + (size_t)__builtin_ctzll(bits)) * HEAP_GRANULE, data);
    }
}

typedef struct Visit {
    ObjectVisitor *function;
    void *data;
} Visit;

static void visit_cell(void *cell, void *data)
{
    const Visit *visit = data;

    if (shape_of(cell))
        visit->function(cell, visit->data);
}

void heap_each_object(Vm *vm, ObjectVisitor *visit, void *data)
{
    collect(vm, COLLECT_ALL);
    each_marked_cell(&vm->heap.collector->arena, SPACE_OBJECT, visit_cell, &(Visit){visit, data});
}

void heap_each_finalizable(Vm *vm, ObjectVisitor *visit, void *data)
{
    const Collector *collector = vm->heap.collector;

    for (size_t index = collector->due.head; index < collector->due.len; index++) {
        Object *object = entry_object(collector->due.items[index].entry);
        if (object && (object->gc_flags & (GC_FINALIZABLE | GC_LISTED)) == GC_FINALIZABLE)
            visit(object, data);
    }
    for (size_t index = 0; index < collector->finalizable.len; index++) {
        Object *object = entry_object(collector->finalizable.items[index]);
        if (object->gc_flags & GC_FINALIZABLE)
            visit(object, data);
    }
}

static void visit_reference(Tracer *visitor, const void *reference)
{
    const Arena *arena = &visitor->collector->arena;
    size_t offset = arena_offset(arena, reference);

    if (offset >= arena->extent)
        return;

    const Block *block = arena_find_cell(arena, &offset);
    if (block->cell_size && block->space == SPACE_OBJECT && arena->base + offset == reference)
        visit_cell(arena->base + offset, visitor->data);
}

void heap_each_referent(Vm *vm, Object *object, ObjectVisitor *visit, void *data)
{
    Visit each = {visit, data};

    visit_object(&VISITOR(vm->heap.collector, visit_reference, &each), object);
}

void heap_each_in_slots(Vm *vm, Object *object, ObjectVisitor *visit, void *data)
{
    Visit each = {visit, data};

    visit_slots(&VISITOR(vm->heap.collector, visit_reference, &each), object);
}

size_t heap_freeze(Vm *vm, bool is_wanted)
{
    Collector *collector = vm->heap.collector;
    Arena *arena = &collector->arena;
    size_t count = 0;

    if (is_wanted)
        collect_as_needed(vm);
    for (Block *block = arena->blocks; block < arena->blocks + arena->extent / BLOCK_SIZE; block++) {
        block->is_frozen = is_wanted && block->cell_size && block->space != SPACE_SCRATCH;
        count += block->is_frozen && block->space == SPACE_OBJECT ? block->live_cells : 0;
    }
    for (size_t class = 0; is_wanted && class < SIZE_CLASS_COUNT; class ++)
        collector->classes[SPACE_OBJECT][class].partial = collector->classes[SPACE_PAYLOAD][class].partial = NULL;
    return count;
}
