/* Importing.
 *
 * Native modules, the packed Lib and plain folders are imported by C code. importlib is loaded only when something
 * needs it: sys.meta_path, most of a __spec__, a zip file, a namespace package, a second thread. From then on the C
 * code keeps just native and packed modules, and those only while the import hooks are as importlib installed them. */
#pragma once

#include "object/module.h"

/* Makes sys, builtins and __main__. */
void import_create(Vm *vm);

/* builtins.__import__. globals and from_list may be NONE. */
Value import_with_level(Vm *vm, Value name, Value globals, Value from_list, ptrdiff_t level);

/* The module itself, by its full name. */
Value import_absolute(Vm *vm, Str *name);

/* What sys.modules has, or EMPTY if that is nothing or None. */
Value import_loaded(Vm *vm, Str *name);

/* Whether sys.path may have a top-level module of this name. */
bool import_can_find(Vm *vm, Str *name);

/* How the files of CPython's extension modules end. They are found only to be refused by name. */
Tuple *import_foreign_suffixes(Vm *vm);

/* Loads importlib if need be, which gives sys its meta_path, path_hooks and path_importer_cache. */
Value import_bootstrap_module(Vm *vm);
void import_prepare_for_threads(Vm *vm);

/* The one instance of a native module, or EMPTY if there is none by this name. It is not put in sys.modules. */
Value import_native(Vm *vm, Str *name);

/* The parts of importlib that it finds through _imp. The name in the Lib is NULL for any other module. */
const char *import_frozen_origin(const Str *name);
Code *import_frozen_code(Vm *vm, Str *name);

/* The __loader__ of a module that was run from this file. */
Value import_loader_for_file(Vm *vm, Str *name, Str *path, bool is_bytecode);

/* Gives a code object, and those within it, a new co_filename. */
void code_rename_file(Vm *vm, Code *code, Str *filename);

/* With the permissions of its source. A cache that can't be written is no error. */
void write_bytecode_cache(Vm *vm, Str *path, const Bytes *contents, Str *source_path);

/* ---- The import lock, which the thread that holds it can take again ---- */

void import_lock_acquire(Vm *vm);
bool import_lock_release(Vm *vm); /* false if this thread doesn't hold it */
bool import_lock_is_held(Vm *vm);

/* Frees it if the fork left its owner behind. */
void import_lock_after_fork(Vm *vm);

/* The names of the modules that other threads are importing. In the child of a fork those would never be finished, so
 * it abandons them, and can then import them afresh. */
List *imports_of_other_threads(Vm *vm);
void imports_abandon(Vm *vm, const List *names);

/* ---- Files ---- */

/* False, with errno, if it can't be read. */
bool read_file(Vm *vm, Str *path, Span *contents);
bool read_regular_file(Vm *vm, Str *path, Span *contents); /* never waits on a pipe or a device */
bool read_descriptor(Vm *vm, int fd, Span *contents);

Str *path_parent(Vm *vm, Str *path);

/* Left as it is if the working directory is gone. */
Str *path_absolute(Vm *vm, Str *path);
