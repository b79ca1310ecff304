/* What happens when memory runs short. */
#include "heap/quota.h"

#include "heap/collector.h"
#include "heap/interrupt.h"

void heap_set_limit(Vm *vm, size_t bytes)
{
    arena_set_limit(&vm->heap.collector->arena, bytes);
}

size_t heap_memory_used(Vm *vm)
{
    const Arena *arena = &vm->heap.collector->arena;
    return arena->used * BLOCK_SIZE + arena->outside;
}

/* Any allocation may raise, so a collection is where a stop reaches native work that allocates but has no safe point.
 */
void refuse_if_stopped(Vm *vm)
{
    if (vm_is_stopped(vm))
        raise_stop(vm);
}

void reclaim_all(Vm *vm)
{
    refuse_if_stopped(vm);
    execution_trim(vm);
    collect(vm, COLLECT_ALL);
}

void raise_exhausted(Vm *vm)
{
    arena_open_reserve(&vm->heap.collector->arena);
    raise_no_memory(vm);
}

void heap_charge(Vm *vm, size_t size)
{
    Arena *arena = &vm->heap.collector->arena;

    vm->heap.collector->budget -= (ptrdiff_t)size;
    if (arena_charge(arena, size))
        return;
    reclaim_all(vm);
    if (!arena_charge(arena, size))
        raise_exhausted(vm);
}

void heap_refund(Vm *vm, size_t size)
{
    vm->heap.collector->arena.outside -= size;
}

bool heap_has_room(Vm *vm, size_t size)
{
    return arena_prepare(&vm->heap.collector->arena, blocks_for(size));
}

void heap_give_back(Vm *vm)
{
    reclaim_all(vm);
    arena_trim(&vm->heap.collector->arena, 0);
}

void heap_fit_process_limits(Vm *vm)
{
    arena_fit_process_limits(&vm->heap.collector->arena);
}

size_t heap_fail_allocation(Vm *vm, size_t count)
{
    Collector *collector = vm->heap.collector;
    size_t left = collector->failure_countdown;

    /* Only the slow path counts, and a collection takes back the runs that the fast one uses. */
    if (count)
        collect_as_needed(vm);
    collector->failure_countdown = count;
    return left;
}
