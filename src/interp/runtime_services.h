/* What the interpreter needs from the runtime above it. */
#pragma once

#include "heap/value.h"

/* The import statement. Honours an __import__ that the frame's builtins have replaced. */
Value import_name(Vm *vm, Frame *frame, Str *name, Value from_list, Value level);

/* `from module import name`; the name is interned. */
Value import_from(Vm *vm, Value module, Str *name);
void import_star(Vm *vm, Value module, Value namespace);

/* Passes the value of an interactive statement to sys.displayhook. */
void display_result(Vm *vm, Value result);
