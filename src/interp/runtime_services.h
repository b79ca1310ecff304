/* What the interpreter needs from the runtime above it. */
#pragma once

#include "object/binder.h"

/* The import statement. Honours an __import__ that the frame's builtins have replaced. */
Value import_name(Vm *vm, Frame *frame, Str *name, Value from_list, Value level);

/* `from module import name`; the name is interned. */
Value import_from(Vm *vm, Value module, Str *name);
void import_star(Vm *vm, Value module, Value namespace);

/* The same for lazy imports (object/lazy_import.h). Below the top level of a module, import_lazily imports at once. */
Value import_lazily(Vm *vm, Frame *frame, Str *name, Value from_list, Value level);
bool import_is_listed_as_lazy(Vm *vm, Frame *frame, Str *name, Value level);
Value lazy_import_from(Vm *vm, Value lazy, Str *name);
void lazy_import_prepare_binding(Vm *vm, Value value, Dict *globals, Str *name);

/* Passes the value of an interactive statement to sys.displayhook. */
void display_result(Vm *vm, Value result);

/* The builtins that have instructions of their own. */
NativeFunction builtin_len, builtin_isinstance;

/* It keeps nothing in C variables while a generator runs. */
NativeFunction builtin_next;
