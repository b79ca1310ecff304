/* Weak references. A target carries nothing: a table on the side leads from its address to a chain of references.
 *
 * A reference is younger than its target, so an old one has an old target and a minor collection can ignore it. Both a
 * target and a reference with a callback are mortals, since the callback must not be called once its reference is gone.
 */
#include "heap/collector.h"

void weak_attach(Vm *vm, WeakReference *reference, Value target, Stake stake)
{
    Collector *collector = vm->heap.collector;
    Pointers *references = &collector->weak_references;
    WeakReference *older = weak_newest(vm, target);

    if (!due_reserve(collector, 1) || !pointers_reserve(references, references->len + 1) ||
        !pointer_table_set(&collector->weak_table, target, reference))
        raise_no_memory(vm);
    pointers_push(references, entry_make(reference, vm->thread->number, 0));
    reference->target = target;
    reference->older = older;
    if (older)
        older->newer = reference;
    if (!is_object(target) || as_object(target)->gc_flags & GC_LASTING)
        return;
    ledger_note_birth(vm, as_object(target), stake);
    if (reference->callback)
        ledger_note_birth(vm, &reference->object, STAKE_NOTICE);
}

WeakReference *weak_newest(Vm *vm, Value target)
{
    return pointer_table_get(&vm->heap.collector->weak_table, target);
}

static const WeakReference *with_callback(const Object *object)
{
    const WeakReference *reference = (const WeakReference *)object;
    return object_is_weak_reference(object) && reference->callback ? reference : NULL;
}

bool weak_concerns(const Collector *collector, const Object *object)
{
    const WeakReference *reference = with_callback(object);
    return (reference && reference->target) || pointer_table_get(&collector->weak_table, object);
}

bool weak_callback_is_due(const Object *object)
{
    const WeakReference *reference = with_callback(object);
    return reference && !reference->target;
}

/* Takes the newest reference off a target's chain, which has left the table. Gives the next. */
static WeakReference *clear_reference(WeakReference *reference)
{
    WeakReference *older = reference->older;

    reference->target = EMPTY;
    reference->newer = reference->older = NULL;
    return older;
}

static WeakReference *take_chain(Collector *collector, const void *target)
{
    WeakReference *newest = pointer_table_get(&collector->weak_table, target);

    if (newest)
        pointer_table_remove(&collector->weak_table, target);
    return newest;
}

static void unlink_reference(Vm *vm, WeakReference *reference)
{
    PointerTable *table = &vm->heap.collector->weak_table;
    Value target = reference->target;

    if (reference->older)
        reference->older->newer = reference->newer;
    if (reference->newer)
        reference->newer->older = reference->older;
    else if (reference->older)
        pointer_table_set(table, target, reference->older);
    else
        pointer_table_remove(table, target);
    clear_reference(reference);
    if (is_object(target))
        ledger_review(vm, as_object(target));
}

void weak_note_death(Vm *vm, Object *object, Drop drop)
{
    Collector *collector = vm->heap.collector;

    if (object_is_weak_reference(object) && ((WeakReference *)object)->target)
        unlink_reference(vm, (WeakReference *)object);
    for (WeakReference *reference = take_chain(collector, object), *older; reference; reference = older) {
        older = clear_reference(reference);
        if (reference->callback)
            due_add(collector, reference, DUE_CALLBACK, drop);
    }
}

/* ---- During a collection ---- */

/* A reference that is dead itself loses its callback, in case a finalizer brings it back. */
static void clear_chain(Collector *collector, Value target, uint16_t thread)
{
    for (WeakReference *reference = take_chain(collector, target), *older; reference; reference = older) {
        older = clear_reference(reference);
        if (!is_marked(&collector->arena, reference))
            gc_init(reference->callback, EMPTY);
        else if (reference->callback)
            due_add_found(collector, reference, thread, DUE_CALLBACK);
    }
}

void weak_clear_dead_targets(Collector *collector)
{
    const Pointers *references = &collector->weak_references;

    for (size_t index = references->old; index < references->len; index++) {
        Value target = ((WeakReference *)entry_object(references->items[index]))->target;
        if (target && is_object(target) && !is_marked(&collector->arena, target))
            clear_chain(collector, target, entry_thread(references->items[index]));
    }
}

void weak_drop_dead_references(Vm *vm)
{
    Collector *collector = vm->heap.collector;
    Pointers *references = &collector->weak_references;
    size_t kept = references->old;

    for (size_t index = kept; index < references->len; index++) {
        WeakReference *reference = entry_object(references->items[index]);
        if (!reference->target)
            continue;
        if (is_marked(&collector->arena, reference))
            references->items[kept++] = references->items[index];
        else
            unlink_reference(vm, reference);
    }
    references->len = references->old = kept;
}
