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

/* Flushes what is buffered for the file at `path`, which the system is about to open or describe. */
void io_flush_path(Vm *vm, const char *path);

/* Flushes what is buffered for every file on disk, but for the standard streams: before another program starts, and
 * at exit. Errors are unraisable. */
void io_flush_all(Vm *vm);

/* Weak references to the streams that io_flush_all would flush, or NULL. Only the first call allocates. */
const List *io_unwritten_streams(Vm *vm);

/* Like flushing one stream, or those, but fit for a signal handler that then ends the process. */
void io_rescue(Vm *vm, Value stream);
void io_rescue_files(Vm *vm);
