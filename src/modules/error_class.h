/* A native module's own exception class, such as zlib.error. */
#pragma once

#include "object/module.h"
#include "object/object.h"

typedef struct ErrorClassSpec {
    const char *name;
    ExceptionId base;
} ErrorClassSpec;

/* This VM's class for a spec, made at first use. */
static inline Type *error_class(Vm *vm, const ErrorClassSpec *spec)
{
    Type *class = static_find(vm, spec);

    if (!class) {
        class = type_new_class(vm, spec->name, as_tuple(TUPLE(vm, to_value(exception_type(vm, spec->base)))), NULL);
        static_add(vm, spec, class);
    }
    return class;
}

/* For a module that has a family of them: makes a class from its dotted name, and adds it to the module. */
static inline Type *module_add_error(Vm *vm, Module *module, const char *name, Type *base)
{
    Type *class = type_new_class(vm, name, as_tuple(TUPLE(vm, to_value(base))), NULL);

    module_add(vm, module, strrchr(name, '.') + 1, to_value(class));
    return class;
}
