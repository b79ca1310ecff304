/* What the rest of the VM needs from _io. None of it imports Python for UTF-8, ASCII or Latin-1. */
#pragma once

#include "object/module.h"

/* Krait takes every locale to be a UTF-8 one. */
#define LOCALE_ENCODING "UTF-8"

extern const ModuleSpec io_module;

/* The builtin open, as a table for module_add_functions. */
extern const Method io_open_function[];

/* Adds the one open function, which builtins and _io share, and which says that it is from _io. */
void module_add_open(Vm *vm, Module *module);

/* sys.stdin, stdout or stderr for descriptor 0, 1 or 2, buffered as CPython buffers them; NONE if it is closed. */
Value io_standard_stream(Vm *vm, int fd, const char *encoding, const char *errors, bool unbuffered);

/* Before the system is asked about a path: finalizes the dropped objects that could still change the answer. The
 * subject is as in heap/mortal.h. */
void io_settle_path(Vm *vm, const char *path, Value subject);

/* Flushes every file on disk, but for the standard streams, once a limit has ruled out finalizers. Ignores errors. */
void io_flush_all(Vm *vm);

/* Like flushing one stream, or those, but fit for a signal handler that then ends the process. */
void io_rescue(Vm *vm, Value stream);
void io_rescue_files(Vm *vm);
