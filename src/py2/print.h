/* The print statement, and the builtins and hooks that talk to the user. */
#pragma once

#include "object/object.h"

/* The stream is None for sys.stdout. */
void print_item(Vm *vm, Value stream, Value item);
void print_newline(Vm *vm, Value stream);

/* Ends the line that a print with a trailing comma left open on sys.stdout. */
void print_end_line(Vm *vm);

NativeFunction python2_print, python2_raw_input, python2_display_hook;
