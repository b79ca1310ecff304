/* The queue of finalizers and weak reference callbacks that are due, and who may run each when.
 *
 * One that is on time runs at once. One that is late starts at a place that its author could not foresee, so it waits
 * for the thread that dropped its object, and there for the release of every lock that was taken since. Room in the
 * queue is taken when an object registers, so a collection can't run out of it. */
#include "heap/collector.h"

#include <stdlib.h>

bool due_reserve(Collector *collector, size_t extra)
{
    DueQueue *queue = &collector->due;
    size_t needed = queue->len + collector->finalizable.len + collector->weak_references.len + extra;

    if (LIKELY(needed <= queue->capacity))
        return true;

    size_t capacity = MAX(needed, MAX(2 * queue->capacity, (size_t)32));
    Due *items = realloc(queue->items, capacity * sizeof *items);
    if (items)
        *queue = (DueQueue){items, queue->len, capacity, queue->head, queue->waiting, queue->moves};
    return items;
}

void due_add(Collector *collector, const void *object, int flags, Drop drop)
{
    DueQueue *queue = &collector->due;

    queue->items[queue->len++] =
        (Due){entry_make(object, drop.thread, flags | (drop.is_late ? DUE_LATE : 0)), drop.time, collector->clock};
    queue->waiting++;
}

/* If the ledger saw the object lose a reference, it was alive until then. */
void due_add_found(Collector *collector, const void *object, uint16_t thread, int flags)
{
    const Record *record =
        ((const Object *)object)->gc_flags & GC_FOLLOWED ? pointer_table_get(&collector->ledger.records, object) : NULL;
    Drop drop = {MAX(collector->dead_since, record ? record->drop.time : 0), thread, .is_late = true};

    due_add(collector, object, flags, collector->is_explicit ? (Drop){0} : drop);
}

void due_trace(Collector *collector, Tracer *tracer)
{
    for (size_t index = collector->due.head; index < collector->due.len; index++)
        trace_value(tracer, entry_object(collector->due.items[index].entry));
}

/* An entry that has started is NULL. A finalizer may wait for ever, so the gaps are closed even while some run. */
static void close_gaps(DueQueue *queue)
{
    size_t kept = 0;

    if (queue->waiting > queue->len / 2 || !queue->len)
        return;
    for (size_t index = queue->head; kept < queue->waiting; index++)
        if (queue->items[index].entry)
            queue->items[kept++] = queue->items[index];
    queue->len = kept;
    queue->head = 0;
    queue->moves++;
}

/* ---- Locks ---- */

static bool is_held_by(const LockRecord *lock, const Thread *thread)
{
    return lock && lock->is_held && lock->thread == thread->number;
}

/* A thread that holds more locks than it can list forgets the one that it took first. */
void gc_note_locked(Vm *vm, LockRecord *lock)
{
    Thread *thread = vm->thread;
    LockRecord **slot = thread->locks;

    if (lock->is_signal)
        return;
    for (LockRecord **at = slot; is_held_by(*slot, thread) && at < thread->locks + COUNT_OF(thread->locks); at++)
        if (!is_held_by(*at, thread) || (*at)->since < (*slot)->since)
            slot = at;
    *lock = (LockRecord){vm->heap.collector->clock, thread->number, .is_held = true, .is_mutex = lock->is_mutex};
    *slot = lock;
}

void gc_note_unlocked(Vm *vm, LockRecord *lock)
{
    Thread *thread = vm->thread;

    if (!lock->is_held)
        return;
    lock->is_held = false;
    lock->is_mutex = lock->thread == thread->number;
    lock->is_signal = !lock->is_mutex;
    for (LockRecord **at = thread->locks; at < thread->locks + COUNT_OF(thread->locks); at++) {
        if (*at == lock) {
            *at = NULL;
            break;
        }
    }
    if (UNLIKELY(lock->is_awaited))
        due_announce(vm);
}

/* A condition tests its own mutex by trying for it, but it tries for a new lock to wait for no time. */
void gc_note_contended(Vm *vm, LockRecord *lock, bool will_wait)
{
    if (is_held_by(lock, vm->thread) && (will_wait || !lock->is_mutex)) {
        gc_note_unlocked(vm, lock);
        lock->is_signal = will_wait;
    }
}

void gc_note_long_wait(Vm *vm)
{
    Thread *thread = vm->thread;

    for (LockRecord **at = thread->locks; at < thread->locks + COUNT_OF(thread->locks); at++)
        if (is_held_by(*at, thread) && !(*at)->is_mutex)
            gc_note_contended(vm, *at, true);
}

static bool waits_for_lock(const Thread *thread, const Due *due)
{
    for (LockRecord *const *at = thread->locks; at < thread->locks + COUNT_OF(thread->locks); at++)
        if (is_held_by(*at, thread) && (*at)->since >= due->alive_at)
            return (*at)->is_awaited = true;
    return false;
}

/* ---- Threads ---- */

/* A thread that settled and has waited ever since can't have dropped the object after all. */
static bool waits_for_thread(Vm *vm, const Due *due)
{
    if (entry_thread(due->entry) == vm->thread->number)
        return false;
    for (Thread *thread = vm->threads; thread; thread = thread->next)
        if (thread->number == entry_thread(due->entry))
            return (!thread->idle_from || thread->idle_from > due->found_at) && (thread->has_finalizers = true);
    return false;
}

void due_announce(Vm *vm)
{
    vm->thread->has_finalizers = true;
    vm_request_poll(vm, POLL_FINALIZERS);
    vm_interrupt(vm, true);
}

/* ---- Running them ---- */

/* Once an entry has been passed over, so is each that it may refer to. */
static bool must_wait(Vm *vm, const Due *due, bool has_passed_over)
{
    int flags = entry_flags(due->entry);

    if (flags & DUE_INNER && has_passed_over)
        return true;
    if (!(flags & DUE_CALLBACK) && !object_finalizes_in_python(entry_object(due->entry)))
        return false;
    return waits_for_thread(vm, due) || (flags & DUE_LATE && (vm->run.finalizing || waits_for_lock(vm->thread, due)));
}

static void run_entry(Vm *vm, Due due)
{
    const void *entry = due.entry;
    Object *object = entry_object(entry);
    Finalizing finalizing = {vm->run.finalizing, object};
    bool is_late = entry_flags(entry) & DUE_LATE, was_hidden = is_late && tracing_hide(vm, true);

    vm->run.finalizing = &finalizing;
    if (entry_flags(entry) & DUE_CALLBACK) {
        weakref_run_callback(vm, (WeakReference *)object);
    } else if (object->gc_flags & GC_FINALIZABLE) {
        object->gc_flags &= ~GC_FINALIZABLE;
        object_run_finalizer(vm, object);
    }
    vm->run.finalizing = finalizing.outer;
    if (is_late)
        tracing_hide(vm, was_hidden);
    ledger_note_finalized(vm, object, (Drop){due.alive_at, vm->thread->number, is_late, .is_cut = true});
}

/* A finalizer has safe points of its own, at which only what was found since `start` may run. */
static size_t first_to_run(const Vm *vm, uint32_t start)
{
    const DueQueue *queue = &vm->heap.collector->due;
    size_t index = queue->len;

    if (!vm->run.finalizing)
        return queue->head;
    while (index > queue->head && queue->items[index - 1].found_at >= start)
        index--;
    return index;
}

bool finalizers_run(Vm *vm, uint32_t start)
{
    DueQueue *queue = &vm->heap.collector->due;
    bool has_run = false, has_passed_over = false;

    vm->thread->has_finalizers = false;
    for (size_t index = first_to_run(vm, start); index < queue->len && !vm_is_stopped(vm); index++) {
        const Due due = queue->items[index];
        const void *entry = due.entry;
        size_t moves = queue->moves;

        if (!entry || must_wait(vm, &due, has_passed_over)) {
            has_passed_over |= entry != NULL;
            continue;
        }
        queue->items[index].entry = NULL;
        queue->waiting--;
        queue->head += index == queue->head;
        run_entry(vm, due);
        has_run = true;
        if (queue->moves != moves)
            index = first_to_run(vm, start) - 1;
    }
    close_gaps(queue);
    return has_run;
}

void gc_run_finalizers(Vm *vm)
{
    Collector *collector = vm->heap.collector;

    if (vm->run.finalizing)
        return;
    if (UNLIKELY(collector->is_announced))
        collect_for_listener(vm);
    finalizers_run(vm, 0);
    if (!ring_is_empty(&collector->ledger.suspects))
        vm_interrupt(vm, true);
}

void due_hurry(Collector *collector)
{
    for (size_t index = collector->due.head; index < collector->due.len; index++) {
        Due *due = &collector->due.items[index];
        if (due->entry)
            due->entry = entry_make(entry_object(due->entry), NO_THREAD, entry_flags(due->entry) & DUE_CALLBACK);
    }
}

void due_forget(Vm *vm)
{
    DueQueue *queue = &vm->heap.collector->due;

    for (size_t index = queue->head; index < queue->len; index++)
        if (queue->items[index].entry && !(entry_flags(queue->items[index].entry) & DUE_CALLBACK))
            gc_cancel_finalizer(vm, entry_object(queue->items[index].entry));
    queue->waiting = 0;
    close_gaps(queue);
}
