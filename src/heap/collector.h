/* What the files of the collector share; nothing outside src/heap includes this.
 *
 * The collector is generational without moving anything: a cell that survives stays marked, and marked means old. A
 * minor collection marks from the roots and from the old objects that were stored into, and stops at every old cell. A
 * full one clears the marks first. Scratch memory has no barrier, so it loses its marks at every collection. */
#pragma once

#include "heap/arena.h"
#include "heap/error.h"
#include "heap/inspect.h"
#include "heap/mortal/ledger.h"
#include "heap/weak.h"

enum {
    GC_LISTED = 1 << 5, /* in Collector.finalizable */
    GC_DOOMED = 1 << 6, /* unreachable, and not yet given its place in the order of finalization */
};

enum { OBJECT_WORK = 6 }; /* what tracing an object costs beyond its references, in words */

enum { SIZE_CLASS_COUNT = HEAP_INLINE_CLASSES + 17, LARGEST_SMALL_CELL = BLOCK_SIZE / 2 };

typedef struct SizeClass {
    Block *current;
    Block *partial; /* swept blocks with room in them */
} SizeClass;

/* Whose references a collection lists for the ledger. */
typedef enum Listing { LIST_NONE, LIST_CHANGED, LIST_ALL } Listing;
enum { SOURCE_YOUNG = 1 };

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

    /* While the marker lists references for the ledger: the holder that it names, with SOURCE_YOUNG. Else NULL. */
    const void *source;
    Listing listing;

    void (*visit)(Tracer *tracer, const void *reference);
    void (*visit_word)(Tracer *tracer, const void *word); /* one that may not be a reference; NULL ignores those */
    size_t limit;                                         /* a visitor leaves an array once its work reaches this */
    void *data;
};

#define VISITOR(of_collector, function, its_data)     \
    ((Tracer){.collector = (of_collector),            \
              .base = (of_collector)->arena.base,     \
              .extent = (of_collector)->arena.extent, \
              .visit = (function),                    \
              .limit = SIZE_MAX,                      \
              .data = (its_data)})

/* A finalizer or a callback that has yet to run: see due.c. The times are readings of Collector.clock. */
typedef struct Due {
    void *entry;       /* the object, the thread that is to run it, and the flags below */
    uint32_t alive_at; /* it was dropped no earlier than this */
    uint32_t found_at;
} Due;

enum {
    DUE_CALLBACK = 1 << 0, /* the object is a weak reference */
    DUE_LATE = 1 << 1,
    DUE_INNER = 1 << 2, /* an earlier entry may refer to it */
};

typedef struct DueQueue {
    Due *items; /* always has room for all that are finalizable or weak */
    size_t len, capacity;
    size_t head;    /* none before this is waiting */
    size_t waiting; /* how many have not started */
    size_t moves;   /* how often the entries have been moved */
} DueQueue;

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
    Pointers cards;  /* those that were stored into: the start of each, then its owner */
    bool needs_full; /* the remembered set is incomplete */

    Pointers states; /* the start and the end of each VM_STATE */
    bool has_young_statics;
    const char *stack_floor; /* see gc_collect_above */

    Pointers loose_payloads; /* found by a conservative scan */
    Pointers weak_slots;     /* a slot, then its replacement */

    /* The entries of these two name the thread that registered each: see heap/pointers.h. */
    Pointers weak_references, finalizable;
    PointerTable weak_table; /* the newest reference to each target */
    Pointers releasable;
    Pointers doomed; /* always has room for all that are finalizable */
    DueQueue due;
    Ledger ledger;

    /* The clock ticks at each collection, settle and cut, and only says which of two things came first. */
    uint32_t clock, collected_at, fully_collected_at;
    uint32_t dead_since; /* the reading at which what the running collection finds dead was last known to live */
    bool is_explicit;    /* the program asked for it, so what it finds is not late */

    const CollectionListener *listener;
    bool is_announced; /* a collection has been put off to the next safe point, for the listener to hear it start */
    bool shuns_full;

    size_t stress_interval, stress_countdown; /* in allocations; 0 unless KRAIT_GC asks */
    size_t stress_ration, stress_spent;       /* in bytes of heap examined; see heap_ration_stress */
    unsigned stress_rations_spent;
    size_t failure_countdown; /* see heap_fail_allocation */
    bool verifies;
} Collector;

/* For a conservative scan. */
typedef uintptr_t __attribute__((may_alias)) AnyWord;

ALWAYS_INLINE const AnyWord *first_word(const void *start)
{
    return (const AnyWord *)(((uintptr_t)start + 7) & ~(uintptr_t)7);
}

ALWAYS_INLINE Ledger *ledger_of(const Vm *vm)
{
    return &vm->heap.collector->ledger;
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
typedef enum Collection {
    COLLECT_YOUNG,
    COLLECT_ALL,
    COLLECT_AND_FOLLOW, /* also finds all the holders of mortals, which ends the ledger's doubts */
} Collection;

void collect(Vm *vm, Collection kind);
void collect_as_needed(Vm *vm);
bool collection_is_put_off(Vm *vm);
void collect_for_listener(Vm *vm);
bool heap_outgrows(const Collector *collector, size_t extra); /* the size that calls for a full collection */
void clear_stale_stack(void);

/* quota.c */
void refuse_if_stopped(Vm *vm);
void reclaim_all(Vm *vm);
NORETURN void raise_exhausted(Vm *vm);

/* sweep.c */
void marks_clear(Collector *collector, bool full);
void sweep(Collector *collector, bool full);

/* marker.c */
void marker_start(Collector *collector, Listing listing);
void marker_list_reference(Tracer *marker, const void *source, size_t offset);
void marker_scan_object(Tracer *marker, Object *object, bool may_be_young);
void marker_scan_range(Tracer *marker, const void *start, const void *end); /* conservatively */
void marker_mark_if_allocated(Tracer *marker, size_t offset);
void marker_finish(Tracer *marker);
void marker_clear_weak_slots(Collector *collector);
void visit_object(Tracer *visitor, Object *object);
void visit_slots(Tracer *visitor, Object *object);

/* roots.c */
void roots_mark(Vm *vm, bool full); /* all but the C stacks */
void roots_mark_c_stacks(Vm *vm);

/* barrier.c: marks from the remembered objects and cards, or for a full collection just forgets them. */
void remembered_consume(Collector *collector, bool full);

typedef void CardVisitor(Object *owner, const Value *words, size_t count, void *data);
void each_card(const Collector *collector, CardVisitor *visit, void *data);

/* statics.c */
bool statics_create(Vm *vm);
void statics_destroy(Vm *vm);

/* weak.c */
void weak_clear_dead_targets(Collector *collector);
void weak_drop_dead_references(Vm *vm);
bool weak_concerns(const Collector *collector, const Object *object); /* a target, or a reference with a callback */
bool weak_callback_is_due(const Object *object);

/* For a death that the ledger has proved: clears the object's weak references, and the object if it is one. */
void weak_note_death(Vm *vm, Object *object, Drop drop);

/* due.c */
bool due_reserve(Collector *collector, size_t extra);
void due_add(Collector *collector, const void *object, int flags, Drop drop);
void due_add_found(Collector *collector, const void *object, uint16_t thread, int flags); /* by a collection */
void due_trace(Collector *collector, Tracer *tracer);
void due_announce(Vm *vm); /* asks for a safe point soon */
void due_forget(Vm *vm);
void due_hurry(Collector *collector); /* lets any thread run them all, whatever locks it holds */

/* Runs those that this thread may run now, and gives whether there were any. `start` is a reading of the clock. */
bool finalizers_run(Vm *vm, uint32_t start);

/* threads.c */
void gc_note_awake(Vm *vm, Thread *thread);

/* finalizers.c */
void finalizers_queue_dead(Collector *collector);
void release_dead(Vm *vm);
void release_all(Vm *vm);

/* inspect.c */
typedef void CellVisitor(void *cell, void *data);
void each_marked_cell(const Arena *arena, Space space, CellVisitor *visit, void *data);

/* verify.c */
void debug_modes_read(Collector *collector);
void stress_count_down_again(Collector *collector);
void verify_marking(Vm *vm);
void poison_dead_cells(const Arena *arena, const Block *block);
NORETURN void report_bad_reference(const Tracer *tracer, const void *reference, const char *problem);
