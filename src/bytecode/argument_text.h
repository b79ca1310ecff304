/* What an instruction's argument stands for, in the words of its own version's dis. */
#pragma once

#include "bytecode/code.h"

/* NULL if dis adds nothing to the number, or the number is out of range. A jump gives "to" and its offset. A constant
 * gives NULL too, since its repr may run any code. The body must be loaded. */
Str *instruction_argument_text(Vm *vm, const Code *code, const BytecodeInstruction *at);

/* The bare name that the argument stands for (of a variable, an attribute or a comparison), a tuple of two, or EMPTY.
 */
Value instruction_names(Vm *vm, const Code *code, const BytecodeInstruction *at);
