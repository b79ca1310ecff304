/* Adapting the core's native types. Each VM has its own Type for each spec, so a 2.7 VM simply edits its copies. */
#pragma once

#include "object/descriptor.h"

/* Tables of these end with {0}. */
typedef struct Adaptation {
    const char *target;  /* the name in the core's spec */
    TypeSpec changes;    /* a name, constructors, slots and attributes, each of which replaces the core's */
    const char *aliases; /* "new=old new=old" */
    const char *removed; /* "name name" */
    bool starts_afresh;  /* none of the core's methods stay */
} Adaptation;

extern const Adaptation str_adaptations[], unicode_adaptations[], bytearray_adaptations[], integer_adaptations[],
    real_adaptations[], class_adaptations[], function_adaptations[], code_adaptations[], container_adaptations[],
    exception_adaptations[];

/* Those of the native modules' types. */
extern const Adaptation data_adaptations[], datetime_adaptations[], number_module_adaptations[], regex_adaptations[],
    system_adaptations[], tool_adaptations[];

void adapt_core_types(Vm *vm);
void adapt_type(Vm *vm, Type *type);
void adapt_dict(Vm *vm, Type *type, Dict *dict);

/* Gives a native type other ancestors; its layout stays. */
void type_reparent(Vm *vm, Type *type, Type *parent);

/* Lists of names as in an Adaptation. An alias of a missing name is skipped. */
void dict_add_aliases(Vm *vm, Dict *dict, Dict *source, const char *aliases);
void dict_remove_names(Vm *vm, Dict *dict, const char *names);

/* The next name of such a list, interned; NULL at its end. */
Str *names_next(Vm *vm, const char **list);

/* The core's own row of this name, for 2.7's version of the method to build on. */
const Method *core_method(const Method *table, const char *name);

/* Calls that row, which binds the arguments as it would in Python 3. */
Value core_call(Vm *vm, const TypeSpec *spec, const char *name, Value self, const Args *args);

/* A row made at run time, which lasts as long as the VM. */
const Method *method_row_new(Vm *vm, const char *signature, NativeFunction *function, const char *doc);
