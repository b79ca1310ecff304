/* The gate that keeps a sandboxed VM from native functions that go around the host table.
 *
 * It is shut by default. A function of a module, or of a type with a dotted name, runs in a sandbox only if
 * runtime/sandbox/natives.c lists it, so a module that knows nothing of sandboxes imports but can do no harm. */
#pragma once

#include "heap/error.h"
#include "object/binder.h"
#include "os/os.h"

ALWAYS_INLINE bool is_sandboxed(const Vm *vm)
{
    return UNLIKELY(vm->host->withheld);
}

/* For a listed function that is safe with only some arguments: PermissionError if the VM is without the grant. */
void require_grant(Vm *vm, Grant grant, const char *action);

/* The grant of --allow-`name`. Whatever has no grant of its own is under GRANT_ALL. */
Grant grant_named(const char *name);

/* "the sandbox denies `action` without the grant --allow-...". */
Str *denial_message(Vm *vm, Grant grant, const char *action);

/* ---- For the makers and callers of native functions, in a sandboxed VM only ---- */

/* Says whose a row is, before Python code can reach it. `owner` is the name of a module or a type. */
void gate_register(Vm *vm, const char *owner, bool is_type, const Method *row);

/* Whether the row was refused, and PermissionError if so. */
bool gate_refuses(Vm *vm, const Method *row);
void gate_pass(Vm *vm, const Method *row);
