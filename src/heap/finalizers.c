/* Finalizers, weak reference callbacks and release functions.
 *
 * A collection only queues the first two, and keeps what they need alive; they run at the next safe point. Room in the
 * queue is taken when an object registers, so a collection can't run out of it. */
#include "heap/collector.h"

enum {
    QUEUED_CALLBACK = 1, /* the low bit of an entry in the queue */
    STARTS_GROUP = 1,    /* the low bit of an entry in `doomed` */
    EXIT_ROUNDS = 4,
};

static Object *untagged(void *entry)
{
    return (Object *)((uintptr_t)entry & ~(uintptr_t)1);
}

void finalizers_reserve(Vm *vm)
{
    Collector *collector = vm->heap.collector;
    size_t count = collector->finalizable.len + 1;

    if (!pointers_reserve(&collector->finalizable, count) || !pointers_reserve(&collector->doomed, count) ||
        !pointers_reserve(&collector->queue, collector->queue.len + collector->weak_references.len + count))
        raise_no_memory(vm);
}

void gc_register_finalizer(Vm *vm, void *object)
{
    Object *registered = object;

    if (!(registered->gc_flags & GC_LISTED)) {
        finalizers_reserve(vm);
        pointers_push(&vm->heap.collector->finalizable, object);
    }
    registered->gc_flags |= GC_FINALIZABLE | GC_LISTED;
}

void finalizers_queue_callback(Collector *collector, WeakReference *reference)
{
    pointers_push(&collector->queue, (char *)reference + QUEUED_CALLBACK);
}

void finalizers_mark_queue(Collector *collector)
{
    for (size_t index = collector->queue.old; index < collector->queue.len; index++)
        trace_value(&collector->marker, to_value(untagged(collector->queue.items[index])));
}

/* ---- The order of finalization ----
 *
 * An object should be finalized before those it refers to, as reference counts would have it: a text file before its
 * buffer. Marking from each dead object in turn lists the dead in groups, each of which starts with the object that led
 * to the rest. A group can refer to earlier groups only. */

static void group_doomed(Collector *collector)
{
    const Pointers *listed = &collector->finalizable;

    for (size_t index = listed->old; index < listed->len; index++) {
        Object *object = listed->items[index];
        if (!(object->gc_flags & GC_DOOMED))
            continue;
        object->gc_flags &= ~GC_DOOMED;
        pointers_push(&collector->doomed, (char *)object + STARTS_GROUP);
        marker_scan_object(&collector->marker, object);
        marker_finish(&collector->marker);
    }
}

/* First those that no dead object refers to, oldest first; then the rest, from the last group back. */
static void queue_doomed(Collector *collector)
{
    Pointers *doomed = &collector->doomed, *queue = &collector->queue;
    size_t first = queue->len;

    for (size_t index = 0; index < doomed->len; index++)
        if (!is_marked(&collector->arena, untagged(doomed->items[index])))
            pointers_push(queue, untagged(doomed->items[index]));
    while (doomed->len) {
        size_t start = doomed->len - 1;
        while (!((uintptr_t)doomed->items[start] & STARTS_GROUP))
            start--;
        for (size_t index = start; index < doomed->len; index++)
            if (is_marked(&collector->arena, untagged(doomed->items[index])))
                pointers_push(queue, untagged(doomed->items[index]));
        doomed->len = start;
    }
    for (size_t index = first; index < queue->len; index++)
        trace_value(&collector->marker, queue->items[index]);
    marker_finish(&collector->marker);
}

void finalizers_queue_dead(Collector *collector)
{
    Pointers *listed = &collector->finalizable;
    size_t kept = listed->old;

    for (size_t index = listed->old; index < listed->len; index++) {
        Object *object = listed->items[index];
        if (!(object->gc_flags & GC_FINALIZABLE))
            object->gc_flags &= ~GC_LISTED;
        else if (!is_marked(&collector->arena, object))
            object->gc_flags = (object->gc_flags & ~GC_LISTED) | GC_DOOMED;
    }
    group_doomed(collector);
    queue_doomed(collector);
    for (size_t index = listed->old; index < listed->len; index++)
        if (((Object *)listed->items[index])->gc_flags & GC_LISTED)
            listed->items[kept++] = listed->items[index];
    listed->len = listed->old = kept;
}

void finalizers_queue_doubtful(Collector *collector, bool full)
{
    const Pointers *listed = &collector->finalizable;

    marker_finish(&collector->marker);
    for (size_t index = full ? 0 : listed->old; index < listed->len; index++) {
        Object *object = listed->items[index];
        if (!is_marked(&collector->arena, object) && collector->doubt->applies(object, collector->doubt->data) &&
            pointers_reserve(&collector->queue,
                             collector->queue.len + collector->weak_references.len + listed->len + 1))
            pointers_push(&collector->queue, object);
    }
    finalizers_mark_queue(collector);
}

/* ---- Running them ---- */

bool finalizers_run_queue(Vm *vm)
{
    Collector *collector = vm->heap.collector;
    Pointers *queue = &collector->queue;
    bool ran = queue->old < queue->len, was_in_finalizer = vm->run.in_finalizer;

    vm->run.in_finalizer = true;
    while (queue->old < queue->len && !vm_is_stopped(vm)) {
        void *entry = queue->items[queue->old++];
        Object *object = untagged(entry);
        if ((uintptr_t)entry & QUEUED_CALLBACK) {
            weakref_run_callback(vm, (WeakReference *)object);
        } else if (object->gc_flags & GC_FINALIZABLE) {
            gc_cancel_finalizer(object);
            object_run_finalizer(vm, object);
        }
    }
    vm->run.in_finalizer = was_in_finalizer;
    if (queue->old == queue->len)
        queue->len = queue->old = 0;
    return ran;
}

/* A finalizer has safe points of its own, and the next one must not start inside it. Other threads do take their
 * share of the queue, or they could fill it faster than one thread empties it. */
void gc_run_finalizers(Vm *vm)
{
    if (!vm->run.in_finalizer)
        finalizers_run_queue(vm);
}

/* Python's finalizers come first, as they may use files; then native ones, a wrapper before what it wraps. */
static void queue_all(Collector *collector)
{
    Pointers *listed = &collector->finalizable;

    for (size_t index = 0; index < listed->len; index++)
        if (object_finalizes_in_python(listed->items[index]))
            pointers_push(&collector->queue, listed->items[index]);
    while (listed->len) {
        Object *object = listed->items[--listed->len];
        object->gc_flags &= ~GC_LISTED;
        if (!object_finalizes_in_python(object))
            pointers_push(&collector->queue, object);
    }
    listed->old = 0;
}

void gc_finalize_all(Vm *vm)
{
    Collector *collector = vm->heap.collector;

    finalizers_run_queue(vm);
    for (int round = 0; round < EXIT_ROUNDS && collector->finalizable.len; round++) {
        queue_all(collector);
        finalizers_run_queue(vm);
    }
}

/* ---- Release functions ---- */

void gc_register_release(Vm *vm, void *object)
{
    if (!pointers_push(&vm->heap.collector->releasable, object))
        raise_no_memory(vm);
}

static void release(Vm *vm, Object *object)
{
    if (shape_of(object)->release)
        shape_of(object)->release(vm, object);
}

void release_dead(Vm *vm)
{
    Collector *collector = vm->heap.collector;
    Pointers *listed = &collector->releasable;
    size_t kept = listed->old;

    for (size_t index = kept; index < listed->len; index++) {
        Object *object = listed->items[index];
        if (is_marked(&collector->arena, object))
            listed->items[kept++] = object;
        else
            release(vm, object);
    }
    listed->len = listed->old = kept;
}

void release_all(Vm *vm)
{
    Pointers *listed = &vm->heap.collector->releasable;

    while (listed->len)
        release(vm, listed->items[--listed->len]);
}
