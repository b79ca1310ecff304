/* Telling the user about exceptions that nothing caught. Nothing here raises, unless it says so. */
#pragma once

#include "object/exception.h"

/* To sys.stderr, or failing that to descriptor 2. */
void report_text(Vm *vm, Str *text);

/* The exception with its traceback and chain, as sys.__excepthook__ shows it. */
void display_exception(Vm *vm, Value exception);

/* Sets sys.last_exc and its kin, and calls sys.excepthook. Gives a SystemExit that the hook raised, else EMPTY. */
Value report_uncaught(Vm *vm, Value exception);

/* Line `number` of a file without the space around it; NULL if it cannot be read. May raise. */
Str *report_source_line(Vm *vm, Str *filename, int64_t number);

/* An exception with its traceback and chain as plain text, without carets. May raise. */
Str *exception_report(Vm *vm, Value exception);

/* The traceback alone. May raise. */
Str *traceback_report(Vm *vm, Traceback *traceback);

/* sys.__unraisablehook__. May raise. */
Value default_unraisable_hook(Vm *vm, Value self, const Arg *arg);
