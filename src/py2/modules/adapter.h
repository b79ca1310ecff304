/* How a native module of 2.7 is made from one of the core's.
 *
 * Most of the core's functions serve as they are, since whatever text or bytes they take or give is a str. An adapter
 * lists those that 2.7 has, wraps a Conversion around the ones that need it, and adds what is 2.7's alone. */
#pragma once

#include "object/module.h"
#include "py2/adapt.h"

/* Any part may be NULL. Every str in a result is made canonical. */
typedef struct CallConversion {
    Value (*argument)(Vm *vm, Value value); /* each but a method's self */
    Value (*result)(Vm *vm, Value value);
    void (*raise)(Vm *vm, Value exception); /* raises another in its place, or returns to let it pass */
} CallConversion;

typedef struct ModuleAdapter {
    ModuleSpec own;        /* 2.7's name, and what it adds. Its populate runs last. */
    const char *core_name; /* if not the same */
    const char *kept;      /* "name new=old"; the core's names in capitals are kept too */
    const char *converted; /* the same, for functions that get the conversion */
    CallConversion conversion;
} ModuleAdapter;

#define NO_CORE_MODULE ""

/* Tables of these end with {{0}}. */
extern const ModuleAdapter data_adapters[], datetime_adapters[], number_adapters[], posix_adapters[], regex_adapters[],
    system_adapters[], tool_adapters[];

Module *module_from_adapter(Vm *vm, const ModuleAdapter *adapter);

/* What the core's module has under this name. */
Value core_attribute(Vm *vm, const char *module, const char *name);

/* The slots of one of its types, as they were before they were adapted. */
const Slots *core_slots(Vm *vm, const char *module, const char *type);

/* Each replaces what a module, or the dict of a type, has under these names. */
void convert_functions(Vm *vm, Module *module, const char *names, const CallConversion *conversion);
void convert_methods(Vm *vm, Dict *dict, const char *names, const CallConversion *conversion);

/* ---- Parts of conversions ---- */

/* A str, or a unicode in the default encoding, in the layout of the core's bytes. Anything else stays. */
Value text_to_bytes(Vm *vm, Value value);

/* The core's text, alone or in a list, as unicode. Anything else stays, EMPTY too. */
Value text_to_unicode(Vm *vm, Value value);

/* For what the core gives as a named tuple. */
Value as_plain_tuple(Vm *vm, Value record);

/* Raises `class` with the arguments of an IOError, and lets any other exception pass. */
void raise_io_error_as(Vm *vm, Value exception, Type *class);
