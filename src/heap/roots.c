/* Where marking starts: the VM's own fields, its statics, and every thread's C stack and frames. */
#include "heap/collector.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>

/* That check moves locals off the C stack, where the scan would miss them. */
__attribute__((weak, visibility("default"))) const char *__asan_default_options(void)
{
    return "detect_stack_use_after_return=0";
}
#endif

static void mark_statics(Vm *vm, Tracer *marker, bool full)
{
    Collector *collector = vm->heap.collector;

    for (size_t index = 0; index < collector->states.len; index += 2)
        marker_scan_range(marker, collector->states.items[index], collector->states.items[index + 1]);
    if (!full && !collector->has_young_statics)
        return;
    collector->has_young_statics = false;
    for (size_t index = 0; index <= vm->statics.mask; index++)
        trace_pointer(marker, vm->statics.entries[index].value);
}

static void mark_execution(Tracer *marker, const Execution *run, bool includes_sleeping)
{
    marker_scan_range(marker, run, run + 1);
    trace_execution(marker, run, includes_sleeping);
}

static void mark_threads(Vm *vm, Tracer *marker, bool full)
{
    bool includes_sleeping = full || vm->heap.frames_are_stirred;

    vm->heap.frames_are_stirred = false;
    mark_execution(marker, &vm->run, includes_sleeping);
    for (const Thread *thread = vm->threads; thread; thread = thread->next) {
        marker_scan_range(marker, &thread->parked + 1, thread + 1);
        if (thread != vm->thread)
            mark_execution(marker, &thread->parked, includes_sleeping);
    }
    for (const Thread *thread = vm->vanished; thread; thread = thread->next)
        trace_execution(marker, &thread->parked, includes_sleeping);
}

void roots_mark(Vm *vm, bool full)
{
    Collector *collector = vm->heap.collector;
    Tracer *marker = &collector->marker;

    marker->owner = NULL;
    mark_threads(vm, marker, full);
    trace_values(marker, (const Value *)&vm->roots, sizeof vm->roots / sizeof(Value));
    for (size_t kind = 0; kind < KIND_COUNT; kind++)
        trace_value(marker, to_value(shape_of(&vm->headers[kind])));
    mark_statics(vm, marker, full);
    due_trace(collector, marker);
    follow_mark_suspects(vm, marker);
}

static void mark_c_stack(Tracer *marker, const Execution *run, const char *top)
{
    if (top && run->c_stack_base)
        marker_scan_range(marker, top, run->c_stack_base);
}

static NOINLINE void mark_c_stacks(Vm *vm, Tracer *marker)
{
    const char *floor = vm->heap.collector->stack_floor;

    mark_c_stack(marker, &vm->run, floor ? floor : __builtin_frame_address(0));
    for (const Thread *thread = vm->threads; thread; thread = thread->next)
        if (thread != vm->thread)
            mark_c_stack(marker, &thread->parked, thread->parked_stack_top);
}

void roots_mark_c_stacks(Vm *vm)
{
    Tracer *marker = &vm->heap.collector->marker;

    __builtin_unwind_init(); /* Spills the registers to this frame, which the calls below keep in place. */
    marker->owner = NULL;
    mark_c_stacks(vm, marker);
    __asm__ volatile("" ::: "memory");
}
