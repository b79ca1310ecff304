/* The parts of the sys module. */
#pragma once

#include "object/module.h"
#include "object/struct_sequence.h"
#include "runtime/runtime.h"
#include "runtime/sys.h"

extern const Method sys_state_functions[];

/* Adds what is true of every Krait, and then what this VM's config decides. */
void sys_add_facts(Vm *vm, Module *module);
void sys_add_settings(Vm *vm, Module *module);

/* sys.stdlib_module_names */
Value standard_module_names(Vm *vm);
