/* The order of a collection, and when the next one comes. */
#include "heap/collector.h"

#include <stdlib.h>

enum {
    KIB = 1024,
    MIB = 1024 * KIB,
    SMALLEST_NURSERY = 768 * KIB, /* fits a second-level cache */
    LARGEST_NURSERY = 8 * MIB,    /* unless the roots call for more */
    NURSERY_BYTES_PER_WORK = 32,  /* allocation that pays for examining one word */
    LIMIT_PER_NURSERY = 128,
    FIRST_THRESHOLD = 5 * MIB,
    SMALLEST_GROWTH = 2 * MIB, /* of the blocks in use, between full collections */
    SPARE_MEMORY = 4 * MIB,
    MARK_STACK_ENTRIES = 1024,
    STRESS_MINORS_PER_FULL = 61,
    EXPLICIT_ROUNDS = 3,
    STALE_STACK_SIZE = 4 * KIB,

    /* With full collections shunned, memory demands one when the heap has grown by this much and by this factor. */
    SHUNNED_GROWTH = 256 * MIB,
    SHUNNED_FACTOR = 3,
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
    ledger_create(&collector->ledger);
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
            &(collector)->finalizable, &(collector)->doomed, &(collector)->cards                                  \
    }

/* They grow where a refusal could not be handled, so they count against the limit only afterwards. */
static void count_tables(Collector *collector)
{
    Pointers *const arrays[] = COLLECTOR_ARRAYS(collector);
    size_t bytes = pointer_table_size(&collector->weak_table) + collector->due.capacity * sizeof(Due) +
                   ledger_size(&collector->ledger);

    for (size_t index = 0; index < COUNT_OF(arrays); index++)
        bytes += arrays[index]->capacity * sizeof(void *);
    collector->arena.outside += bytes - collector->table_bytes;
    collector->table_bytes = bytes;
}

void heap_destroy(Vm *vm)
{
    Collector *collector = vm->heap.collector;

    if (!collector)
        return;
    ledger_destroy(vm);
    release_all(vm);
    statics_destroy(vm);

    Pointers *const arrays[] = COLLECTOR_ARRAYS(collector);
    for (size_t index = 0; index < COUNT_OF(arrays); index++)
        free(arrays[index]->items);
    pointer_table_free(&collector->weak_table);
    free(collector->due.items);
    arena_destroy(&collector->arena);
    free(collector);
    vm->heap = (Heap){0};
}

/* Under a tight limit it stays small, or young cells would spill into the room that a large one needs to grow in. */
static size_t nursery_for_heap(const Collector *collector)
{
    size_t largest = MIN((size_t)LARGEST_NURSERY / 2, collector->arena.limit * BLOCK_SIZE / LIMIT_PER_NURSERY);

    return MIN(collector->old_bytes / 4, largest);
}

/* The nursery grows until allocation pays for the marking. Survivors can only raise it so far, because a larger one
 * would leave the caches and cost memory; roots are scanned every time, so they raise it without bound. */
static void pace(Collector *collector, bool full, size_t root_work)
{
    size_t nursery = collector->nursery_size;

    collector->footprint = collector->arena.used * BLOCK_SIZE + collector->owned_bytes;
    if (full) {
        size_t growth = collector->old_bytes / 4 * 3;
        collector->full_threshold = collector->footprint + MAX(growth, (size_t)SMALLEST_GROWTH);
        arena_restore_reserve(&collector->arena);
    } else {
        size_t largest = MIN(MAX(collector->old_bytes / 4, (size_t)2 * MIB), (size_t)LARGEST_NURSERY);
        nursery = (3 * MIN(nursery, largest) + MIN(collector->marker.work * NURSERY_BYTES_PER_WORK, 2 * largest)) / 4;
        nursery = MIN(nursery, largest);
    }
    nursery = MAX(nursery, nursery_for_heap(collector));
    nursery = MAX(nursery, MAX(root_work * NURSERY_BYTES_PER_WORK, (size_t)SMALLEST_NURSERY));
    collector->nursery_size = nursery;
    collector->budget = (ptrdiff_t)nursery;
    arena_trim(&collector->arena, MAX(nursery + collector->old_bytes / 4, (size_t)SPARE_MEMORY));
}

static void handle_unreachable(Vm *vm, Collection kind)
{
    Collector *collector = vm->heap.collector;
    size_t queued = collector->due.len;
    bool full = kind != COLLECT_YOUNG;

    if (full)
        collector->weak_references.old = collector->finalizable.old = collector->releasable.old = 0;
    collector->dead_since = full ? collector->fully_collected_at : collector->collected_at;
    weak_clear_dead_targets(collector);
    finalizers_queue_dead(collector);
    weak_drop_dead_references(vm);
    follow_collection(vm, full, kind == COLLECT_AND_FOLLOW);
    marker_clear_weak_slots(collector);
    if (UNLIKELY(collector->verifies) && !full)
        verify_marking(vm);
    release_dead(vm);
    if (collector->due.len > queued)
        due_announce(vm);
}

static Listing listing_for(const Collector *collector, Collection kind)
{
    if (kind == COLLECT_AND_FOLLOW)
        return LIST_ALL;
    return follow_wants_references(&collector->ledger) ? LIST_CHANGED : LIST_NONE;
}

static void count_collection(Collector *collector, bool full)
{
    collector->statistics.full_collections += full;
    collector->statistics.minor_collections += !full;
    collector->statistics.minors_since_full = full ? 0 : collector->statistics.minors_since_full + 1;
    collector->collected_at = ++collector->clock;
    if (full)
        collector->fully_collected_at = collector->clock;
}

static void threads_fall_asleep(Vm *vm)
{
    for (Thread *thread = vm->awake; thread; thread = thread->next_awake)
        thread->is_awake = false;
    vm->awake = NULL;
    gc_note_awake(vm, vm->thread);
}

static NOINLINE void collect_now(Vm *vm, Collection kind)
{
    Collector *collector = vm->heap.collector;
    Tracer *marker = &collector->marker;
    bool full = kind != COLLECT_YOUNG;

    collector->needs_full = false;
    budget_earn_by_allocating(vm, collector->nursery_size - (size_t)MAX(collector->budget, 0));
    allocator_retire_runs(vm);
    marks_clear(collector, full);
    marker_start(collector, listing_for(collector, kind));
    roots_mark(vm, full);
    remembered_consume(collector, full);
    roots_mark_c_stacks(vm);

    size_t root_work = marker->work;
    marker_finish(marker);
    handle_unreachable(vm, kind);
    sweep(collector, full);
    count_tables(collector);
    pace(collector, full, root_work + marker->scratch_work);
    count_collection(collector, full);
    threads_fall_asleep(vm);
}

/* Dead frames leave words behind, which a later frame may cover without overwriting. */
NOINLINE __attribute__((no_sanitize("address"))) void clear_stale_stack(void)
{
    char area[STALE_STACK_SIZE];

    memset(area, 0, sizeof area);
    __asm__ volatile("" : : "r"(area) : "memory");
}

void collect(Vm *vm, Collection kind)
{
    /* Until there are builtins, the core types are still being tied together and can't be traced. */
    if (!vm->roots.builtins)
        return;
    collect_now(vm, kind);
    clear_stale_stack();
}

bool heap_outgrows(const Collector *collector, size_t extra)
{
    size_t threshold = collector->full_threshold;

    if (collector->shuns_full)
        threshold = MAX(SHUNNED_FACTOR * threshold, threshold + SHUNNED_GROWTH);
    return collector->footprint + extra > threshold;
}

static bool is_full_due(const Collector *collector)
{
    size_t count = collector->statistics.minor_collections + collector->statistics.full_collections;

    return collector->needs_full || heap_outgrows(collector, 0) ||
           (collector->stress_interval && count % STRESS_MINORS_PER_FULL == 0);
}

void collect_as_needed(Vm *vm)
{
    Collector *collector = vm->heap.collector;

    stress_count_down_again(collector);
    collect(vm, is_full_due(collector) ? COLLECT_ALL : COLLECT_YOUNG);
}

/* ---- What the gc module asks for ---- */

void heap_shun_full_collections(Vm *vm, bool is_wanted)
{
    vm->heap.collector->shuns_full = is_wanted;
}

void heap_set_listener(Vm *vm, const CollectionListener *listener)
{
    vm->heap.collector->listener = listener;
}

/* If no safe point comes within a further quarter of a nursery, the collection goes ahead unheard. */
bool collection_is_put_off(Vm *vm)
{
    Collector *collector = vm->heap.collector;

    if (LIKELY(!collector->listener) || collector->is_announced || !collector->listener->is_listening(vm))
        return false;
    collector->is_announced = true;
    collector->budget += SMALLEST_NURSERY / 4;
    vm_request_poll(vm, POLL_FINALIZERS);
    return true;
}

void collect_for_listener(Vm *vm)
{
    Collector *collector = vm->heap.collector;

    collector->listener->hear(vm, is_full_due(collector), collect_as_needed);
    collector->is_announced = false;
}

/* A finalizer may drop the last reference to something else, which a program expects to be gone as well. */
void gc_collect_above(Vm *vm, const void *floor)
{
    Collector *collector = vm->heap.collector;
    bool has_run = true;

    settle_above_floor(vm, floor);
    for (int round = 0; round < EXPLICIT_ROUNDS && has_run; round++) {
        uint32_t start = ++collector->clock;

        clear_stale_stack();
        collector->stack_floor = floor;
        collector->is_explicit = true;
        collect(vm, gc_has_doubts(vm, STAKE_ACTION) ? COLLECT_AND_FOLLOW : COLLECT_ALL);
        collector->is_explicit = false;
        collector->stack_floor = NULL;
        has_run = finalizers_run(vm, start);
        has_run |= settle_above_floor(vm, floor);
    }
    arena_trim(&collector->arena, 2 * collector->nursery_size);
}

void gc_collect(Vm *vm)
{
    gc_collect_above(vm, NULL);
}
