/* Looking at the heap, and the less common ways to ask things of it. */
#pragma once

#include "heap/heap.h"

typedef struct HeapStatistics {
    size_t minor_collections, full_collections, minors_since_full;
    size_t objects_freed; /* by full collections */
} HeapStatistics;

HeapStatistics heap_statistics(Vm *vm);

/* gc_collect, for a caller who knows that nothing it needs is in the C stack below `floor`, or in a register. What is
 * stale there then can't keep an object alive. NULL scans it all. */
void gc_collect_above(Vm *vm, const void *floor);

/* Puts off each full collection until the heap has grown severalfold, or meets a limit. */
void heap_shun_full_collections(Vm *vm, bool is_wanted);

/* Stops allocating among the objects that are alive now, or starts again. Gives how many that is. */
size_t heap_freeze(Vm *vm, bool is_wanted);

/* Hears the collections that allocation calls for. While it listens, those wait for a safe point. */
typedef struct CollectionListener {
    bool (*is_listening)(Vm *vm); /* must not allocate */
    void (*hear)(Vm *vm, bool is_full, void (*collect)(Vm *vm));
} CollectionListener;

void heap_set_listener(Vm *vm, const CollectionListener *listener);

/* Bounds the cost of the stress mode, if that is on. It starts again at its first interval, and doubles that each time
 * its collections have examined this many bytes. */
void heap_ration_stress(Vm *vm, size_t bytes);
size_t heap_stress_ration(const Vm *vm);

/* A visitor must not allocate in the heap. */
typedef void ObjectVisitor(Object *object, void *data);

/* Collects, then visits every object that is left. */
void heap_each_object(Vm *vm, ObjectVisitor *visit, void *data);

/* Visits each object that has a finalizer yet to run, dead or alive. It changes nothing, so a signal handler may. */
void heap_each_finalizable(Vm *vm, ObjectVisitor *visit, void *data);

/* Visits the objects that this one refers to, other than its shape. */
void heap_each_referent(Vm *vm, Object *object, ObjectVisitor *visit, void *data);

/* The same, but only for its attributes and __slots__, and not the fields of a native type. */
void heap_each_in_slots(Vm *vm, Object *object, ObjectVisitor *visit, void *data);

/* Grows a cell where it is, with zeroes, to hold `size` bytes from `pointer`. Never collects. It is refused if more
 * than that lies unused before the pointer. */
bool heap_try_extend(Vm *vm, const void *pointer, size_t size);

/* Says how much memory outside the heap an object owns now, so that collections keep pace with it. `noted` is a field
 * of the owner, zero at first, in which the last size is kept. The owner's release function must note zero. It neither
 * collects nor raises, and the memory does not count against the limit: heap_charge is for that. */
void heap_note_outside_memory(Vm *vm, size_t *noted, size_t size);

/* Supplied by the object layer, for the verifier's report. Doesn't allocate. */
const char *object_debug_name(const Object *object);
