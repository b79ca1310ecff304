/* The objects that have a finalizer or a release function, and what a collection does with those that it finds dead.
 *
 * It only queues a finalizer (due.c), and keeps alive what that needs. A release function frees memory outside the
 * heap, and runs at once. */
#include "heap/collector.h"

enum {
    STARTS_GROUP = 1, /* a flag of an entry in `doomed` */
    EXIT_ROUNDS = 4,
};

void gc_register_finalizer(Vm *vm, void *object, Stake stake)
{
    Collector *collector = vm->heap.collector;
    Object *registered = object;
    size_t count = collector->finalizable.len + 1;

    if (!(registered->gc_flags & GC_LISTED)) {
        if (!pointers_reserve(&collector->finalizable, count) || !pointers_reserve(&collector->doomed, count) ||
            !due_reserve(collector, 1))
            raise_no_memory(vm);
        pointers_push(&collector->finalizable, entry_make(object, vm->thread->number, 0));
    }
    registered->gc_flags |= GC_FINALIZABLE | GC_LISTED;
    if (stake >= STAKE_RESOURCE)
        budget_prepay_resource(vm, stake);
    ledger_note_birth(vm, registered, stake);
}

/* ---- The order of finalization ----
 *
 * An object should be finalized before those it refers to, as reference counts would have it: a text file before its
 * buffer. Marking from each dead object in turn lists the dead in groups, each of which starts with the object that led
 * to the rest. A group can refer to earlier groups only. */

static void group_doomed(Collector *collector)
{
    const Pointers *listed = &collector->finalizable;
    Pointers *doomed = &collector->doomed;

    for (size_t index = listed->old; index < listed->len; index++) {
        Object *object = entry_object(listed->items[index]);
        if (!(object->gc_flags & GC_DOOMED))
            continue;
        object->gc_flags &= ~GC_DOOMED;
        pointers_push(doomed, entry_make(object, entry_thread(listed->items[index]), STARTS_GROUP));
        marker_scan_object(&collector->marker, object, true);
        marker_finish(&collector->marker);
    }
}

/* First those that no dead object refers to, oldest first; then the rest, from the last group back. A group is for the
 * thread that made the object at its start. */
static void queue_doomed(Collector *collector)
{
    Pointers *doomed = &collector->doomed;
    size_t first = collector->due.len;

    for (size_t index = 0; index < doomed->len; index++)
        if (!is_marked(&collector->arena, entry_object(doomed->items[index])))
            due_add_found(collector, entry_object(doomed->items[index]), entry_thread(doomed->items[index]), 0);
    while (doomed->len) {
        size_t start = doomed->len - 1;
        while (!(entry_flags(doomed->items[start]) & STARTS_GROUP))
            start--;
        for (size_t index = start; index < doomed->len; index++)
            if (is_marked(&collector->arena, entry_object(doomed->items[index])))
                due_add_found(collector, entry_object(doomed->items[index]), entry_thread(doomed->items[start]),
                              DUE_INNER);
        doomed->len = start;
    }
    for (size_t index = first; index < collector->due.len; index++)
        trace_value(&collector->marker, entry_object(collector->due.items[index].entry));
    marker_finish(&collector->marker);
}

void finalizers_queue_dead(Collector *collector)
{
    Pointers *listed = &collector->finalizable;
    size_t kept = listed->old;

    for (size_t index = listed->old; index < listed->len; index++) {
        Object *object = entry_object(listed->items[index]);
        if (!(object->gc_flags & GC_FINALIZABLE))
            object->gc_flags &= ~GC_LISTED;
        else if (!is_marked(&collector->arena, object))
            object->gc_flags = (object->gc_flags & ~GC_LISTED) | GC_DOOMED;
    }
    group_doomed(collector);
    queue_doomed(collector);
    for (size_t index = listed->old; index < listed->len; index++)
        if (((Object *)entry_object(listed->items[index]))->gc_flags & GC_LISTED)
            listed->items[kept++] = listed->items[index];
    listed->len = listed->old = kept;
}

/* ---- At exit ---- */

/* Python's finalizers come first, as they may use files; then native ones, a wrapper before what it wraps. */
static void queue_all(Collector *collector)
{
    Pointers *listed = &collector->finalizable;

    for (size_t index = 0; index < listed->len; index++)
        if (object_finalizes_in_python(entry_object(listed->items[index])))
            due_add(collector, entry_object(listed->items[index]), 0, (Drop){0});
    while (listed->len) {
        Object *object = entry_object(listed->items[--listed->len]);
        object->gc_flags &= ~GC_LISTED;
        if (!object_finalizes_in_python(object))
            due_add(collector, object, 0, (Drop){0});
    }
    listed->old = 0;
}

void gc_finalize_all(Vm *vm)
{
    Collector *collector = vm->heap.collector;

    gc_settle(vm, STAKE_NOTICE, EMPTY);
    due_hurry(collector);
    finalizers_run(vm, 0);
    for (int round = 0; round < EXIT_ROUNDS && collector->finalizable.len; round++) {
        queue_all(collector);
        finalizers_run(vm, 0);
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
