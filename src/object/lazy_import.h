/* What a `lazy import` of Python 3.15 binds. Reading it as a global, or as a module's attribute, does the import and
 * replaces it with the result; so no inline cache may ever hold its cell. The runtime defines the type. */
#pragma once

#include "object/type.h"

extern const TypeSpec lazy_import_spec;

ALWAYS_INLINE bool is_lazy_import(Value value)
{
    return value && is_object(value) && shape_of(value)->type->spec == &lazy_import_spec;
}

/* Imports, and stores the result if `globals` still has the lazy import under `name`. EMPTY if this thread is already
 * doing so: the name then counts as unbound, which lets a package import its own submodules lazily. */
Value lazy_import_replace(Vm *vm, Value lazy, Dict *globals, Str *name);
