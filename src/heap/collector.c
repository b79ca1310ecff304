/* The order of a collection, and when the next one comes. */
#include "heap/collector.h"

#include <stdlib.h>

enum {
    KIB = 1024,
    MIB = 1024 * KIB,
    SMALLEST_NURSERY = 768 * KIB, /* fits a second-level cache */
    LARGEST_NURSERY = 8 * MIB,    /* unless the roots call for more */
    NURSERY_BYTES_PER_WORK = 32,  /* allocation that pays for examining one word */
    FIRST_THRESHOLD = 5 * MIB,
    SMALLEST_GROWTH = 2 * MIB, /* of the blocks in use, between full collections */
    LARGE_HEAP = 64 * MIB,     /* from here on, time weighs more than memory */
    SPARE_MEMORY = 4 * MIB,
    MARK_STACK_ENTRIES = 1024,
    STRESS_MINORS_PER_FULL = 61,
    EXPLICIT_ROUNDS = 3,
    STALE_STACK_SIZE = 4 * KIB,
};

bool pointers_grow(Pointers *pointers, size_t needed)
{
    size_t capacity = MAX(needed, MAX(2 * pointers->capacity, (size_t)64));
    void **items = realloc(pointers->items, capacity * sizeof *items);

    if (!items)
        return false;
    pointers->items = items;
    pointers->capacity = capacity;
    return true;
}

bool heap_create(Vm *vm, size_t largest_limit)
{
    Collector *collector = calloc(1, sizeof *collector);

    if (!collector || !arena_create(&collector->arena, largest_limit)) {
        free(collector);
        return false;
    }
    vm->heap.collector = collector;
    collector->budget = collector->nursery_size = SMALLEST_NURSERY;
    collector->full_threshold = FIRST_THRESHOLD;
    debug_modes_read(collector);
    if (pointers_reserve(&collector->marker.stack, MARK_STACK_ENTRIES) && statics_create(vm))
        return true;
    heap_destroy(vm);
    return false;
}

/* What the collector keeps outside the arena. */
#define COLLECTOR_ARRAYS(collector)                                                                               \
    {                                                                                                             \
        &(collector)->marker.stack, &(collector)->remembered, &(collector)->states, &(collector)->loose_payloads, \
            &(collector)->weak_slots, &(collector)->releasable, &(collector)->weak_references,                    \
            &(collector)->finalizable, &(collector)->doomed, &(collector)->queue                                  \
    }

/* They grow where a refusal could not be handled, so they count against the limit only afterwards. */
static void count_tables(Collector *collector)
{
    Pointers *const arrays[] = COLLECTOR_ARRAYS(collector);
    size_t words = collector->weak_mask;

    for (size_t index = 0; index < COUNT_OF(arrays); index++)
        words += arrays[index]->capacity;
    collector->arena.outside += words * sizeof(void *) - collector->table_bytes;
    collector->table_bytes = words * sizeof(void *);
}

void heap_destroy(Vm *vm)
{
    Collector *collector = vm->heap.collector;

    if (!collector)
        return;
    release_all(vm);
    statics_destroy(vm);

    Pointers *const arrays[] = COLLECTOR_ARRAYS(collector);
    for (size_t index = 0; index < COUNT_OF(arrays); index++)
        free(arrays[index]->items);
    free(collector->weak_table);
    arena_destroy(&collector->arena);
    free(collector);
    vm->heap = (Heap){0};
}

/* The nursery grows until allocation pays for the marking. Survivors can only raise it so far, because a larger one
 * would leave the caches and cost memory; roots are scanned every time, so they raise it without bound. */
static void pace(Collector *collector, bool full, size_t root_work)
{
    size_t nursery = collector->nursery_size;

    collector->footprint = collector->arena.used * BLOCK_SIZE + collector->owned_bytes;
    if (full) {
        size_t growth = collector->old_bytes / 4 * (collector->old_bytes < LARGE_HEAP ? 2 : 3);
        collector->full_threshold = collector->footprint + MAX(growth, (size_t)SMALLEST_GROWTH);
        arena_restore_reserve(&collector->arena);
    } else {
        size_t largest = MIN(MAX(collector->old_bytes / 4, (size_t)2 * MIB), (size_t)LARGEST_NURSERY);
        nursery = (3 * MIN(nursery, largest) + MIN(collector->marker.work * NURSERY_BYTES_PER_WORK, 2 * largest)) / 4;
        nursery = MIN(nursery, largest);
    }
    nursery = MAX(nursery, MAX(root_work * NURSERY_BYTES_PER_WORK, (size_t)SMALLEST_NURSERY));
    collector->nursery_size = nursery;
    collector->budget = (ptrdiff_t)nursery;
    arena_trim(&collector->arena, MAX(nursery + collector->old_bytes / 4, (size_t)SPARE_MEMORY));
}

static void handle_unreachable(Vm *vm, bool full)
{
    Collector *collector = vm->heap.collector;
    size_t queued = collector->queue.len;

    if (full)
        collector->weak_references.old = collector->finalizable.old = collector->releasable.old = 0;
    weak_clear_dead_targets(collector);
    finalizers_queue_dead(collector);
    weak_drop_dead_references(collector);
    marker_clear_weak_slots(collector);
    if (UNLIKELY(collector->verifies) && !full)
        verify_marking(collector);
    release_dead(vm);
    if (collector->queue.len > queued)
        vm_request_poll(vm, POLL_FINALIZERS);
}

void collect(Vm *vm, bool full)
{
    Collector *collector = vm->heap.collector;
    Tracer *marker = &collector->marker;

    /* Until there are builtins, the core types are still being tied together and can't be traced. */
    if (!vm->roots.builtins)
        return;
    collector->needs_full = false;
    allocator_retire_runs(vm);
    marks_clear(collector, full);
    marker_start(collector);
    roots_mark(vm, full);
    remembered_consume(collector, full);
    if (UNLIKELY(collector->doubt))
        finalizers_queue_doubtful(collector, full);
    roots_mark_c_stacks(vm);

    size_t root_work = marker->work;
    marker_finish(marker);
    handle_unreachable(vm, full);
    sweep(collector, full);
    count_tables(collector);
    pace(collector, full, root_work + marker->scratch_work);
    collector->statistics.full_collections += full;
    collector->statistics.minor_collections += !full;
    collector->statistics.minors_since_full = full ? 0 : collector->statistics.minors_since_full + 1;
}

void collect_as_needed(Vm *vm)
{
    Collector *collector = vm->heap.collector;
    size_t count = collector->statistics.minor_collections + collector->statistics.full_collections;
    bool stressed = collector->stress_interval && count % STRESS_MINORS_PER_FULL == 0;

    stress_count_down_again(collector);
    collect(vm, collector->needs_full || collector->footprint > collector->full_threshold || stressed);
}

/* Earlier calls left references where the collector's own frames are about to go. */
static NOINLINE __attribute__((no_sanitize("address"))) void clear_stale_stack(void)
{
    char area[STALE_STACK_SIZE];

    memset(area, 0, sizeof area);
    __asm__ volatile("" : : "r"(area) : "memory");
}

/* A finalizer may drop the last reference to something else, which a program expects to be gone as well. */
void gc_collect_above(Vm *vm, const void *floor)
{
    Collector *collector = vm->heap.collector;

    for (int round = 0; round < EXPLICIT_ROUNDS; round++) {
        clear_stale_stack();
        collector->stack_floor = floor;
        collect(vm, true);
        collector->stack_floor = NULL;
        if (!finalizers_run_queue(vm))
            break;
    }
    arena_trim(&collector->arena, 2 * collector->nursery_size);
}

void gc_collect(Vm *vm)
{
    gc_collect_above(vm, NULL);
}

void gc_finalize_doubtful(Vm *vm, const Doubt *doubt, bool full)
{
    Collector *collector = vm->heap.collector;

    collector->doubt = doubt;
    collect(vm, full || collector->needs_full || collector->footprint > collector->full_threshold);
    collector->doubt = NULL;
    finalizers_run_queue(vm);
}
