/* The machinery of warnings. It works alone, and defers to the warnings module's attributes once that is imported. */
#pragma once

#include "object/object.h"

typedef struct WarningsState {
    Value filters, once_registry, default_action;
    int64_t filters_version; /* a registry made under another version is stale */
} WarningsState;

WarningsState *warnings_state(Vm *vm);

/* The arguments of warnings.warn_explicit. The last three may be EMPTY. */
typedef struct Warning {
    Value message, category;
    Str *filename;
    int line;
    Value module, registry, source;
} Warning;

/* Fills in where the warning comes from: `level` frames out, not counting files under any of `skipped` (or NULL). */
void warning_blame(Vm *vm, Warning *warning, ptrdiff_t level, const Tuple *skipped);

/* Whether the filters drop every warning of this category, so that its message need not be made. */
bool warning_is_surely_ignored(Vm *vm, ExceptionId category);

/* Filters the warning, and shows it, raises it or drops it. */
void warning_issue(Vm *vm, Warning warning);
