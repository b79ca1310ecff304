/* 2.7's exceptions.
 *
 * The core unwinds only with an Exception, so a classic instance that is raised travels inside a carrier, which no
 * program sees. What the core raises as OSError, or any subclass of it, is IOError here. */
#pragma once

#include "interp/python2.h"
#include "object/module.h"
#include "object/object.h"

/* Makes the hierarchy 2.7's. */
void exceptions_divide(Vm *vm);
void exception_adapt_ancestry(Vm *vm, Type *type);

/* Adds every built-in exception under its name. */
void exceptions_add_all(Vm *vm, Module *module);

/* Raises again what `protect` caught, but an IOError as the OSError that the os module is known for. */
NORETURN void raise_as_os_error(Vm *vm, Value exception);

/* As Python2Operations describes them. */
Value exception_from_raise(Vm *vm, Value type, Value value, Value traceback);
ExceptionTriple exception_triple(Vm *vm, Value exception);
bool exception_matches(Vm *vm, Value type, Value clause);

/* ---- report.c: as the Dialect describes them ---- */

Value python2_report_uncaught(Vm *vm, Value exception);
void python2_report_unraisable(Vm *vm, Value exception, Value object);
void python2_warn(Vm *vm, ExceptionId category, Str *message, Str *filename, int line);

/* sys.__excepthook__ */
NativeFunction python2_except_hook;
