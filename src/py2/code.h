/* Running code in 2.7's namespaces. */
#pragma once

#include "interp/frame.h"
#include "object/object.h"

/* The exec statement. */
void python2_exec(Vm *vm, Frame *frame, Value program, Value globals, Value locals);

extern const Method python2_code_functions[];
