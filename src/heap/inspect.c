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
    collect(vm, true);
    each_marked_cell(&vm->heap.collector->arena, SPACE_OBJECT, visit_cell, &(Visit){visit, data});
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
    Tracer visitor = {.collector = vm->heap.collector, .visit = visit_reference, .data = &(Visit){visit, data}};
    visit_object(&visitor, object);
}
