/* The few things that objects need from the layers above them. */
#pragma once

#include "heap/error.h"
#include "object/binder.h"

/* ---- From the interpreter ---- */

/* Calls a Python function. If `first` is not EMPTY it goes before the arguments. */
Value function_call(Vm *vm, Function *function, Value first, const Args *args);

/* The innermost Python frame's globals, or NULL. */
Dict *current_globals(Vm *vm);

/* The innermost Python frame's builtins, or the VM's. */
Value current_builtins(Vm *vm);

/* What super() without arguments means in the innermost frame, or RuntimeError. */
void current_super_arguments(Vm *vm, Value *class, Value *instance);

/* ---- From the runtime ---- */

/* Gives the module itself, not its top package. */
Value import_module(Vm *vm, const char *name);
Value import_attribute(Vm *vm, const char *module, const char *name);

/* warnings.warn; level 1 blames the innermost Python frame. The format is str_format's. */
void warn(Vm *vm, ExceptionId category, int level, const char *format, ...);
void warn_at(Vm *vm, ExceptionId category, Str *message, Str *filename, int line);

/* Hands an exception that has nowhere to go to sys.unraisablehook. Never raises. message and object may be NULL. */
void report_unraisable(Vm *vm, Value exception, const char *message, Value object);
