/* Weak references. A target carries nothing: a table on the side leads from its address to a chain of references.
 *
 * A reference is younger than its target, so an old one has an old target and a minor collection can ignore it. */
#include "heap/collector.h"

#include <stdlib.h>

enum { FIRST_TABLE_SIZE = 256 };

static size_t home_of(const Collector *collector, Value target)
{
    return (value_bits(target) * 0x9e3779b97f4a7c15U >> 32) & collector->weak_mask;
}

/* The target's entry, or the empty one where it would go. */
static WeakReference **find_entry(const Collector *collector, Value target)
{
    size_t index = home_of(collector, target);

    while (collector->weak_table[index] && collector->weak_table[index]->target != target)
        index = (index + 1) & collector->weak_mask;
    return &collector->weak_table[index];
}

/* Later entries move up into the gap, so that no probe is cut short. */
static void remove_entry(Collector *collector, WeakReference **entry)
{
    WeakReference **table = collector->weak_table;
    size_t gap = (size_t)(entry - table), mask = collector->weak_mask;

    for (size_t index = (gap + 1) & mask; table[index]; index = (index + 1) & mask) {
        if (((index - home_of(collector, table[index]->target)) & mask) >= ((index - gap) & mask)) {
            table[gap] = table[index];
            gap = index;
        }
    }
    table[gap] = NULL;
    collector->weak_count--;
}

static void grow_table(Vm *vm, Collector *collector)
{
    WeakReference **old = collector->weak_table;
    size_t old_size = old ? collector->weak_mask + 1 : 0, size = MAX(2 * old_size, (size_t)FIRST_TABLE_SIZE);
    WeakReference **table = calloc(size, sizeof(WeakReference *));

    if (!table)
        raise_no_memory(vm);
    collector->weak_table = table;
    collector->weak_mask = size - 1;
    for (size_t index = 0; index < old_size; index++)
        if (old[index])
            *find_entry(collector, old[index]->target) = old[index];
    free(old);
}

void weak_attach(Vm *vm, WeakReference *reference, Value target)
{
    Collector *collector = vm->heap.collector;

    if (2 * collector->weak_count >= collector->weak_mask)
        grow_table(vm, collector);
    finalizers_reserve(vm);
    if (!pointers_push(&collector->weak_references, reference))
        raise_no_memory(vm);

    WeakReference **entry = find_entry(collector, target);
    reference->target = target;
    reference->older = *entry;
    if (*entry)
        (*entry)->newer = reference;
    else
        collector->weak_count++;
    *entry = reference;
}

WeakReference *weak_newest(Vm *vm, Value target)
{
    const Collector *collector = vm->heap.collector;
    return collector->weak_table ? *find_entry(collector, target) : NULL;
}

static void clear_chain(Collector *collector, Value target)
{
    WeakReference **entry = find_entry(collector, target), *older = *entry;

    remove_entry(collector, entry);
    while (older) {
        WeakReference *reference = older;
        older = reference->older;
        reference->target = EMPTY;
        reference->newer = reference->older = NULL;
        if (reference->callback && is_marked(&collector->arena, reference))
            finalizers_queue_callback(collector, reference);
    }
}

void weak_clear_dead_targets(Collector *collector)
{
    const Pointers *references = &collector->weak_references;

    for (size_t index = references->old; index < references->len; index++) {
        Value target = ((WeakReference *)references->items[index])->target;
        if (target && is_object(target) && !is_marked(&collector->arena, target))
            clear_chain(collector, target);
    }
}

static void unlink_reference(Collector *collector, const WeakReference *reference)
{
    if (reference->older)
        reference->older->newer = reference->newer;
    if (reference->newer)
        reference->newer->older = reference->older;
    else if (reference->older)
        *find_entry(collector, reference->target) = reference->older;
    else
        remove_entry(collector, find_entry(collector, reference->target));
}

void weak_drop_dead_references(Collector *collector)
{
    Pointers *references = &collector->weak_references;
    size_t kept = references->old;

    for (size_t index = kept; index < references->len; index++) {
        WeakReference *reference = references->items[index];
        if (!reference->target)
            continue;
        if (is_marked(&collector->arena, reference))
            references->items[kept++] = reference;
        else
            unlink_reference(collector, reference);
    }
    references->len = references->old = kept;
}
