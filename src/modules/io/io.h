/* What the rest of the VM needs from _io. None of it imports Python for UTF-8, ASCII or Latin-1. */
#pragma once

#include "object/module.h"

extern const ModuleSpec io_module;

/* The builtin open, as a table for module_add_functions. */
extern const Method io_open_function[];

/* sys.stdin, stdout or stderr for descriptor 0, 1 or 2, buffered as CPython buffers them; NONE if it is closed. */
Value io_standard_stream(Vm *vm, int fd, const char *encoding, const char *errors, bool unbuffered);

/* Flushes each buffered file that was dropped unclosed. Call it before the system looks at files by name, or starts
 * another program. It costs nothing while no file but the standard streams holds unwritten data. */
void io_flush_unreachable(Vm *vm);

/* At exit: flushes every file that holds unwritten data, but for the standard streams. Errors are unraisable. */
void io_flush_all(Vm *vm);
