/* What the files of this folder share. */
#pragma once

#include "runtime/import.h"
#include "runtime/library.h"
#include "runtime/sys.h"

typedef enum Origin {
    ORIGIN_NOWHERE,
    ORIGIN_NATIVE,
    ORIGIN_PACKED,
    ORIGIN_SOURCE,
    ORIGIN_BYTECODE,
    ORIGIN_UNKNOWN, /* only importlib can tell */
} Origin;

typedef struct Location {
    Origin origin;
    Str *file;
    Str *package_folder; /* NULL if it is not a package */
    const LibraryEntry *entry;
    uint32_t source_time, source_size;
} Location;

/* An import that C code has under way on some thread. */
typedef struct Loading {
    Cleanup cleanup;
    struct Loading *outer; /* kept only while there is one thread */
    Str *name;
    Value lock; /* importlib's lock for the module, held; EMPTY while there is one thread */
    Value spec;
    bool is_running; /* its code has started, and has not finished */
} Loading;

typedef struct ImportState {
    Dict *native_modules;
    Value import_function; /* the original builtins.__import__ */
    Loading *loading;

    /* importlib's two halves, once they are installed, and the hooks that they put in sys. */
    Value bootstrap, external;
    Tuple *meta_path, *path_hooks;
    bool is_bootstrapping;
} ImportState;

ImportState *import_state(Vm *vm);

/* Whether its code has started and has not finished. */
bool module_is_initializing(Vm *vm, Value module);

/* ---- statement.c ---- */

Str *resolve_relative_name(Vm *vm, Str *name, Value globals, ptrdiff_t level);

/* ---- search.c ---- */

/* Looks for the last part of a module's name in sys.path or a package's __path__. */
Location search_path(Vm *vm, Str *tail, Value path);

/* ---- code.c ---- */

Code *location_code(Vm *vm, const Location *location);
Code *packed_code(Vm *vm, const LibraryEntry *entry, Str *filename);

/* ---- spec.c ---- */

/* Sets __spec__, __loader__, __package__ and, as they apply, __path__, __file__ and __cached__. Gives the spec. */
Value module_describe(Vm *vm, Module *module, Str *name, const Location *location);
Value loader_for(Vm *vm, Str *name, const Location *location);

/* Once importlib is loaded: gives each module in sys.modules a real spec and loader. */
void specs_make_real(Vm *vm);

/* Where the bytecode of a source file is cached. */
Str *cache_path(Vm *vm, Str *source);

/* ---- importlib.c ---- */

/* Whether C code may do the search that importlib would. */
bool hooks_are_standard(Vm *vm);
Value import_by_importlib(Vm *vm, Str *name);
Value module_lock_acquire(Vm *vm, Str *name);
