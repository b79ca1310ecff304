/* Modules, the description of a native one, and SimpleNamespace. */
#pragma once

#include "object/type.h"

struct Module {
    Object object;
    REF(Dict) dict;
};

DEFINE_KIND(module, Module, KIND_MODULE)

/* A native module is `const ModuleSpec name_module` in src/modules, and a row in modules/registry.c. */
typedef struct ModuleSpec {
    const char *name;
    const char *doc;
    const Method *functions;
    const TypeSpec *const *types; /* ends with NULL; each is added under the last part of its name */
    void (*populate)(Vm *vm, Module *module);
} ModuleSpec;

Module *module_new(Vm *vm, Str *name);
Module *module_from_spec(Vm *vm, const ModuleSpec *spec);

void module_add(Vm *vm, Module *module, const char *name, Value value);
void module_add_int(Vm *vm, Module *module, const char *name, int64_t number);
void module_add_functions(Vm *vm, Module *module, const Method *functions);

extern const TypeSpec namespace_spec;
Value namespace_new(Vm *vm);
