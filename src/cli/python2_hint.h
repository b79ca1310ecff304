/* Telling someone who ran Python 2 source as Python 3 about --lang. */
#pragma once

#include "object/bytes.h"

/* After an error has been reported. Adds a line if it is a SyntaxError about source that only 2.7's grammar accepts:
 * the main program, whose file name may be NULL, or another file. May raise. */
void hint_at_python2(Vm *vm, Value error, Span program, Str *program_name);
