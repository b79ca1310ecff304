/* frame.f_locals. */
#pragma once

#include "interp/frame.h"

/* The namespace of module or class code; for a function, or inside a comprehension, a view that writes through. */
Value frame_locals_view(Vm *vm, FrameObject *frame);
