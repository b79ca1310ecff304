/* The modes that KRAIT_GC turns on, which find mistakes in C code close to where they were made. */
#include "heap/collector.h"

#include "os/os.h"

#include <stdio.h>
#include <stdlib.h>

enum { POISON = 0xd8 }; /* a word of these looks like a pointer, and faults */

static bool read_count(const char *mode, size_t size, const char *prefix, size_t *count)
{
    char *end;

    if (strncmp(mode, prefix, strlen(prefix)) != 0)
        return false;

    long number = strtol(mode + strlen(prefix), &end, 10);
    if (number <= 0 || end != mode + size)
        return false;
    *count = (size_t)number;
    return true;
}

static bool read_mode(Collector *collector, const char *mode, size_t size)
{
    static const char stress[] = "stress=", fail[] = "fail=", verify[] = "verify";
    size_t name_size = sizeof verify - 1;

    if (size == name_size && strncmp(mode, verify, size) == 0) {
        collector->verifies = true;
        return true;
    }
    if (size == name_size && strncmp(mode, stress, size) == 0) {
        collector->stress_interval = 1;
        return true;
    }
    return read_count(mode, size, stress, &collector->stress_interval) ||
           read_count(mode, size, fail, &collector->failure_countdown);
}

void debug_modes_read(Collector *collector)
{
    const char *modes = os_host.getenv(&os_host, "KRAIT_GC");

    while (modes && *modes) {
        size_t size = strcspn(modes, ",");
        if (!read_mode(collector, modes, size))
            (void)fprintf(stderr,
                          "krait: ignoring '%.*s' in KRAIT_GC: the modes are stress, stress=N, fail=N and verify\n",
                          (int)size, modes);
        modes += size + (modes[size] == ',');
    }
    collector->stress_countdown = collector->stress_interval;
}

void heap_ration_stress(Vm *vm, size_t bytes)
{
    Collector *collector = vm->heap.collector;

    collector->stress_ration = bytes;
    collector->stress_spent = collector->stress_rations_spent = 0;
    collector->stress_countdown = collector->stress_interval;
}

size_t heap_stress_ration(const Vm *vm)
{
    return vm->heap.collector->stress_ration;
}

/* The longer intervals are odd, so that they don't fall in step with a loop. */
void stress_count_down_again(Collector *collector)
{
    collector->stress_spent += collector->old_bytes;
    if (collector->stress_ration && collector->stress_spent >= collector->stress_ration) {
        collector->stress_spent = 0;
        collector->stress_rations_spent = MIN(collector->stress_rations_spent + 1, 20U);
    }
    collector->stress_countdown = ((collector->stress_interval + 1) << collector->stress_rations_spent) - 1;
}

void poison_dead_cells(const Arena *arena, const Block *block)
{
    size_t start = block_offset(arena, block);
    const uint64_t *marks = block_bits(arena->marks, start), *previous = block_bits(arena->previous_marks, start);

    for (size_t within = 0; within < block->frontier; within += block->cell_size)
        if (!granule_bit(marks, within))
            memset(arena->base + start + within, POISON, block->cell_size);
    for (size_t word = 0; word < BLOCK_MARK_WORDS; word++)
        for (uint64_t dead = previous[word] & ~marks[word]; dead; dead &= dead - 1)
            memset(arena->base + start + (word * 64 + (size_t)__builtin_ctzll(dead)) * HEAP_GRANULE, POISON,
                   block->cell_size);
}

void report_bad_reference(const Tracer *tracer, const void *reference, const char *problem)
{
    const Arena *arena = &tracer->collector->arena;
    const Object *owner = tracer->owner;

    if (!owner) {
        (void)fprintf(stderr, "krait: a root or a frame refers to %p, %s\n", reference, problem);
        abort();
    }
    (void)fprintf(stderr, "krait: the %s at %p refers to %p, %s\n", object_debug_name(owner), (const void *)owner,
                  reference, problem);

    size_t size = arena->blocks[arena_offset(arena, owner) / BLOCK_SIZE].cell_size;
    for (size_t index = 0; index < size / sizeof(Value); index++)
        if (((const Value *)owner)[index] == reference)
            (void)fprintf(stderr, "krait: the reference is at offset %zu\n", index * sizeof(Value));
    abort();
}

static void verify_reference(Tracer *visitor, const void *reference)
{
    const Arena *arena = &visitor->collector->arena;
    size_t offset = arena_offset(arena, reference);
    char problem[200];

    if (offset >= arena->extent || granule_bit(arena->marks, offset))
        return;

    const Block *block = arena_find_cell(arena, &offset);
    if (block->space == SPACE_SCRATCH)
        report_bad_reference(visitor, reference, "which is scratch memory");
    if (granule_bit(arena->marks, offset))
        return;
    if (!cell_is_allocated(arena, block, offset))
        report_bad_reference(visitor, reference, "a cell that was freed");
    (void)snprintf(problem, sizeof problem, "a young %s that was stored without the write barrier",
                   block->space == SPACE_OBJECT ? object_debug_name((Object *)(arena->base + offset)) : "payload");
    report_bad_reference(visitor, reference, problem);
}

/* The ledger proves an object dead from its record alone, so a complete one must list all that refer to it. */
static void verify_hold(Tracer *visitor, const void *reference)
{
    const Record *record = record_find(visitor->data, reference);
    const Object *owner = visitor->owner;

    if (record && record->is_complete && !(record->object->gc_flags & GC_LASTING) && !(owner->gc_flags & GC_DEAD) &&
        !object_is_generator(owner) && !is_own_view(owner, record->object) && !hold_find(record, owner))
        report_bad_reference(visitor, reference, "whose record in the ledger doesn't say so");
}

static void verify_holds(void *object, void *visitor)
{
    visit_object(visitor, object);
}

static void verify_object(void *object, void *visitor)
{
    visit_object(visitor, object);
    verify_reference(visitor, shape_of(object));
}

/* A full marking would find nothing more than the minor one did, unless a marked object refers to an unmarked cell. */
void verify_marking(Vm *vm)
{
    Tracer visitor = VISITOR(vm->heap.collector, verify_reference, NULL);

    for (const Thread *thread = vm->threads; thread; thread = thread->next)
        trace_execution(&visitor, thread == vm->thread ? &vm->run : &thread->parked, true);
    each_marked_cell(&vm->heap.collector->arena, SPACE_OBJECT, verify_object, &visitor);
    visitor = VISITOR(vm->heap.collector, verify_hold, vm);
    if (ledger_of(vm)->records.count)
        each_marked_cell(&vm->heap.collector->arena, SPACE_OBJECT, verify_holds, &visitor);
}
