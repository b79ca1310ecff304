/* The interpreter's part in letting objects die on time (heap/mortal.h): anchors, and stopping between instructions. */
#pragma once

#include "heap/mortal.h"
#include "interp/generator.h"
#include "lower/routine.h"

ALWAYS_INLINE bool frame_has_anchors(const Frame *frame)
{
    return UNLIKELY(frame_is_generators(frame) ? frame_generator(frame)->has_anchors
                                               : frame->flags & FRAME_HAS_ANCHORS);
}

void anchors_break_all(Vm *vm, Frame *frame);

/* For a frame that ends, or whose registers or pc are changed by something other than its own instructions. */
ALWAYS_INLINE void frame_let_go(Vm *vm, Frame *frame)
{
    if (frame_has_anchors(frame))
        anchors_break_all(vm, frame);
}

/* The temporaries that keep their values alive, as a mask like Site.live. `callee` is the next frame in, or NULL. */
uint32_t frame_holding_temporaries(const Frame *frame, const Frame *callee);

/* The handler of TRAP, which every instruction goes to while the VM is interrupted. Gives the opcode to run now. */
Opcode stop_before(Vm *vm, Frame *frame, const Instruction *pc, const void *floor);

/* Fills vm->dispatch, as vm->is_interrupted says. */
void interpreter_fill_table(Vm *vm);
