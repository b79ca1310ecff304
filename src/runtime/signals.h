/* Signals belong to the process, so at most one VM, whose config says so, receives them. The C handler only takes
 * note; the Python handler runs on the main thread at its next safe point. */
#pragma once

#include "heap/error.h"

/* If the VM owns signals: makes Ctrl-C raise KeyboardInterrupt, and a broken pipe an error rather than death. */
void signals_create(Vm *vm);
void signals_destroy(Vm *vm);
void signals_after_fork(Vm *vm);

bool signals_pending(Vm *vm);
void signals_run_handlers(Vm *vm);

/* As if the signal had arrived, if it has a Python handler. */
void signal_simulate(Vm *vm, int number);

/* A handler is a callable, or SIG_DFL or SIG_IGN as an int. NONE stands for one that other C code installed. */
Value signal_get_handler(Vm *vm, int number);
void signal_set_handler(Vm *vm, int number, Value handler);

/* signal.default_int_handler */
Value signal_interrupt_handler(Vm *vm);

/* Each signal writes its number, as a byte, to this descriptor; -1 for none. Gives the previous one. */
int signals_set_wakeup_descriptor(int fd);

enum { HANDLER_DEFAULT = 0, HANDLER_IGNORE = 1 };
