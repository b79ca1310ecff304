/* What C code needs of the sys module. */
#pragma once

#include "object/audit.h"
#include "object/object.h"

/* EMPTY if it has been deleted, or if the VM is bare. */
static inline Value sys_get(Vm *vm, Str *name)
{
    return vm->roots.sys ? dict_get_str(vm, vm->roots.sys, name) : EMPTY;
}

static inline void sys_set(Vm *vm, Str *name, Value value)
{
    dict_set_str(vm, vm->roots.sys, name, value);
}

/* A standard stream; EMPTY if it is None, too. */
static inline Value sys_stream(Vm *vm, Str *name)
{
    Value stream = sys_get(vm, name);

    return stream == NONE ? EMPTY : stream;
}

static inline void file_write(Vm *vm, Value file, Str *text)
{
    call_method(vm, file, NAME("write"), ARGS(to_value(text)));
}

/* Flushes a standard stream, if it is there and open. Gives the exception if that fails, else EMPTY. */
Value sys_flush(Vm *vm, Str *name);

void audit_add_hook(Vm *vm, Value hook);

/* The variable, unless it is empty or -E is in force; else NULL. */
const char *environment_setting(Vm *vm, const char *name);
