#include "runtime/variables.h"

#include <errno.h>
#include <stdlib.h>

#include "object/bytes.h"
#include "object/gate.h"
#include "object/object.h"

typedef struct OwnVariables {
    Dict *changes; /* from bytes to bytes, or to None for one that was removed; NULL until the first */
} OwnVariables;

VM_STATE(OwnVariables, own_variables)

static Value text_as_bytes(Vm *vm, const char *text)
{
    return text ? to_value(bytes_new(vm, text, strlen(text))) : NONE;
}

const char *variable_get(Vm *vm, const char *name)
{
    Dict *changes = is_sandboxed(vm) ? own_variables(vm)->changes : NULL;
    Value value = changes ? dict_get(vm, changes, text_as_bytes(vm, name)) : EMPTY;

    if (!value)
        return vm->host->getenv(vm->host, name);
    return value == NONE ? NULL : as_bytes(value)->data;
}

bool variable_set(Vm *vm, const char *name, const char *value)
{
    if (!is_sandboxed(vm))
        return (value ? setenv(name, value, true) : unsetenv(name)) == 0;
    if (!*name || strchr(name, '=')) {
        errno = EINVAL;
        return false;
    }

    OwnVariables *own = own_variables(vm);
    if (!own->changes)
        own->changes = dict_new(vm);
    dict_set(vm, own->changes, text_as_bytes(vm, name), text_as_bytes(vm, value));
    return true;
}

bool variable_is_own(Vm *vm, const char *name)
{
    const char *seen = variable_get(vm, name), *shared = vm->host->getenv(vm->host, name);

    return seen && shared ? strcmp(seen, shared) != 0 : seen != shared;
}
