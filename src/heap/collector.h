/* What the files of the collector share; nothing outside src/heap includes this.
 *
 * The collector is generational without moving anything: a cell that survives stays marked, and marked means old. A
 * minor collection marks from the roots and from the old objects that were stored into, and stops at every old cell. A
 * full one clears the marks first. Scratch memory has no barrier, so it loses its marks at every collection. */
#pragma once

#include "heap/arena.h"
#include "heap/error.h"
#include "heap/inspect.h"
#include "heap/weak.h"

enum {
    GC_LISTED = 1 << 2, /* in Collector.finalizable */
    GC_DOOMED = 1 << 3, /* unreachable, and not yet given its place in the order of finalization */
};

enum { SIZE_CLASS_COUNT = HEAP_INLINE_CLASSES + 17, LARGEST_SMALL_CELL = BLOCK_SIZE / 2 };

/* An array outside the heap. */
typedef struct Pointers {
    void **items;
    size_t len, capacity;
    size_t old; /* for a registry: how many entries are of old objects, which a minor collection skips */
} Pointers;

typedef struct SizeClass {
    Block *current;
    Block *partial; /* swept blocks with room in them */
} SizeClass;

/* Marks, unless it has a `visit` function: then it reports each precise reference and follows none. */
struct Tracer {
    struct Collector *collector;
    char *base; /* these three are the arena's, copied to save a load */
    size_t extent;
    uint64_t *marks;
    Pointers stack;
    bool overflowed; /* something marked found no room on the stack */
    size_t work;     /* words examined */
    size_t scratch_work;
    const Object *owner; /* the object being scanned, or NULL for the roots */
    void (*visit)(Tracer *tracer, const void *reference);
    void *data;
};

typedef struct Collector {
    Arena arena;
    SizeClass classes[SPACE_COUNT][SIZE_CLASS_COUNT];
    uint16_t shared_bytes[SPACE_COUNT][SIZE_CLASS_COUNT]; /* what each has taken from larger classes */
    Block *active; /* allocated from since the last collection, or holding scratch memory */
    Tracer marker;

    ptrdiff_t budget; /* bytes to hand out before the next collection */
    size_t nursery_size, old_bytes;
    size_t footprint, full_threshold; /* bytes of blocks in use after the last collection, and too many of them */
    size_t resting_bytes; /* free in blocks that are passed over until the next full collection: see sweep.c */
    size_t owned_bytes;   /* outside the heap, as noted by the objects that own them */
    size_t table_bytes;   /* of the arrays below, as last counted against the limit */
    HeapStatistics statistics;

    Pointers remembered;
    Block *carded;
    bool needs_full; /* the remembered set is incomplete */

    Pointers states; /* the start and the end of each VM_STATE */
    bool has_young_statics;
    const char *stack_floor; /* see gc_collect_above */

    Pointers loose_payloads; /* found by a conservative scan */
    Pointers weak_slots;     /* a slot, then its replacement */

    Pointers weak_references;
    WeakReference **weak_table; /* the newest reference to each target, by the target's address */
    size_t weak_mask, weak_count;

    Pointers finalizable, releasable;
    Pointers doomed;    /* always has room for all that are finalizable */
    Pointers queue;     /* always has room for all that are finalizable or weak; `old` entries have run */
    const Doubt *doubt; /* see gc_finalize_doubtful */

    size_t stress_interval, stress_countdown; /* in allocations; 0 unless KRAIT_GC asks */
    size_t stress_ration, stress_spent;       /* in bytes of heap examined; see heap_ration_stress */
    unsigned stress_rations_spent;
    size_t failure_countdown; /* see heap_fail_allocation */
    bool verifies;
} Collector;

bool pointers_grow(Pointers *pointers, size_t needed);

/* These two give false if there is no memory. */
ALWAYS_INLINE bool pointers_reserve(Pointers *pointers, size_t needed)
{
    return LIKELY(needed <= pointers->capacity) || pointers_grow(pointers, needed);
}

ALWAYS_INLINE bool pointers_push(Pointers *pointers, const void *item)
{
    if (!pointers_reserve(pointers, pointers->len + 1))
        return false;
    pointers->items[pointers->len++] = (void *)item;
    return true;
}

ALWAYS_INLINE void block_activate(Collector *collector, Block *block)
{
    if (block->active)
        return;
    block->active = true;
    block->next_active = collector->active;
    collector->active = block;
}

/* allocator.c: takes back the unused free runs, so that the frontiers are exact. */
void allocator_retire_runs(Vm *vm);

/* collector.c */
void collect(Vm *vm, bool full);
void collect_as_needed(Vm *vm);

/* quota.c */
void refuse_if_stopped(Vm *vm);
void reclaim_all(Vm *vm);
NORETURN void raise_exhausted(Vm *vm);

/* sweep.c */
void marks_clear(Collector *collector, bool full);
void sweep(Collector *collector, bool full);

/* marker.c */
void marker_start(Collector *collector);
void marker_scan_object(Tracer *marker, Object *object);
void marker_scan_range(Tracer *marker, const void *start, const void *end); /* conservatively */
void marker_mark_if_allocated(Tracer *marker, size_t offset);
void marker_finish(Tracer *marker);
void marker_clear_weak_slots(Collector *collector);
void visit_object(Tracer *visitor, Object *object);

/* roots.c */
void roots_mark(Vm *vm, bool full); /* all but the C stacks */
void roots_mark_c_stacks(Vm *vm);

/* barrier.c: marks from the remembered objects and cards, or for a full collection just forgets them. */
void remembered_consume(Collector *collector, bool full);

/* statics.c */
bool statics_create(Vm *vm);
void statics_destroy(Vm *vm);

/* weak.c */
void weak_clear_dead_targets(Collector *collector);
void weak_drop_dead_references(Collector *collector);

/* finalizers.c */
void finalizers_reserve(Vm *vm);
void finalizers_queue_callback(Collector *collector, WeakReference *reference);
void finalizers_mark_queue(Collector *collector);
void finalizers_queue_dead(Collector *collector);
void finalizers_queue_doubtful(Collector *collector, bool full);
bool finalizers_run_queue(Vm *vm); /* false if it was empty */
void release_dead(Vm *vm);
void release_all(Vm *vm);

/* inspect.c */
typedef void CellVisitor(void *cell, void *data);
void each_marked_cell(const Arena *arena, Space space, CellVisitor *visit, void *data);

/* verify.c */
void debug_modes_read(Collector *collector);
void stress_count_down_again(Collector *collector);
void verify_marking(Collector *collector);
void poison_dead_cells(const Arena *arena, const Block *block);
NORETURN void report_bad_reference(const Tracer *tracer, const void *reference, const char *problem);
