/* A routine's traced twin, and the retiring of a routine so that its running frames move there.
 *
 * Tracing costs nothing while it is off because ordinary routines know nothing of it. When it starts, each routine that
 * has a frame is retired: the first instruction of every step becomes LEAVE_ROUTINE. A frame finishes the instruction
 * that it is in, meets one of those, and moves to the same step of the twin. */
#include "lower/routine.h"

Routine *routine_traced(Vm *vm, Routine *routine)
{
    if (routine->lowering == LOWERING_TRACED)
        return routine;
    if (!routine->twin)
        gc_set(vm, routine, twin, routine_lower(vm, routine->code, routine->globals, LOWERING_TRACED));
    return routine->twin;
}

Routine *routine_untraced(Vm *vm, Routine *traced)
{
    if (!traced->twin || traced->twin->replacement) {
        gc_set(vm, traced, twin, routine_lower(vm, traced->code, traced->globals, LOWERING_MAPPED));
        gc_set(vm, traced->twin, twin, traced);
    }
    return traced->twin;
}

void routine_retire(Vm *vm, Routine *routine)
{
    if (routine->lowering == LOWERING_TRACED || routine->replacement)
        return;

    Routine *traced = routine_traced(vm, routine);
    Routine *replacement = routine_lower(vm, routine->code, routine->globals, LOWERING_MAPPED);

    gc_set(vm, replacement, twin, traced);
    gc_set(vm, traced, twin, replacement);
    gc_set(vm, routine, replacement, replacement);
    if (routine->code->routine == routine)
        gc_set(vm, routine->code, routine, replacement);
    for (size_t i = 0; i < replacement->boundary_count; i++)
        routine->instructions[replacement->boundaries[i].position].op = OP_LEAVE_ROUTINE;
}

const Boundary *routine_boundary_at(const Routine *routine, int offset, int part)
{
    const Boundary *boundary = routine->boundaries;

    for (size_t count = routine->boundary_count; count > 1; count -= count / 2) {
        const Boundary *middle = boundary + count / 2;

        if (middle->offset < offset || (middle->offset == offset && middle->part <= part))
            boundary = middle;
    }
    return boundary;
}
