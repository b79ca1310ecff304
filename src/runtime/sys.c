#include "runtime/sys.h"

#include "interp/runtime_services.h"
#include "runtime/runtime.h"
#include "runtime/variables.h"

static void flush_if_open(Vm *vm, void *stream)
{
    Value closed = get_attr_optional(vm, stream, NAME("closed"));

    if (!closed || !value_truth(vm, closed))
        call_method(vm, stream, NAME("flush"), NO_ARGS);
}

Value sys_flush(Vm *vm, Str *name)
{
    Value stream = sys_stream(vm, name);

    return stream ? protect(vm, flush_if_open, stream) : EMPTY;
}

void display_result(Vm *vm, Value result)
{
    Value hook = sys_get(vm, NAME("displayhook"));

    if (!hook)
        raise_error(vm, EXC_RuntimeError, "lost sys.displayhook");
    CALL(vm, hook, result);
}

typedef struct AuditState {
    List *hooks;
} AuditState;

VM_STATE(AuditState, audit_state)

void audit(Vm *vm, const char *event, const Args *args)
{
    List *hooks = audit_state(vm)->hooks;

    if (LIKELY(!hooks))
        return;

    Value name = to_value(str_from_text(vm, event));
    Value arguments = to_value(tuple_from_array(vm, args->values, args->count));
    for (size_t i = 0; i < hooks->len; i++)
        CALL(vm, hooks->items[i], name, arguments);
}

void audit_add_hook(Vm *vm, Value hook)
{
    AuditState *state = audit_state(vm);

    if (!state->hooks)
        state->hooks = list_new(vm, 1);
    list_append(vm, state->hooks, hook);
}

const char *environment_setting(Vm *vm, const char *name)
{
    const char *value = vm->config->ignore_environment ? NULL : variable_get(vm, name);

    return value && *value ? value : NULL;
}
