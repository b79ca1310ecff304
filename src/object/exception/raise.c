/* Raising from C. */
#include "object/dialect.h"
#include "object/exception/internal.h"

typedef struct RaiseState {
    Exception *spare_memory_error; /* for when not even an exception can be allocated */
    bool making_memory_error;
} RaiseState;

VM_STATE(RaiseState, raise_state)

void exceptions_create(Vm *vm)
{
    exception_type(vm, EXC_RecursionError);
    raise_state(vm)->spare_memory_error = as_exception(exception_new(vm, EXC_MemoryError, NO_ARGS));
}

void exception_link_context(Vm *vm, Value exception)
{
    Value handled = vm->run.handled;

    if (!handled || handled == NONE || handled == exception)
        return;

    /* Cut the chain where it leads back to this exception. `slow` notices a cycle that the program itself made. */
    Exception *link = as_exception(handled), *slow = link;
    for (bool slow_moves = false; link->context; slow_moves = !slow_moves) {
        if (link->context == exception) {
            gc_set(vm, link, context, EMPTY);
            break;
        }
        link = as_exception(link->context);
        if (link == slow)
            break;
        if (slow_moves)
            slow = as_exception(slow->context);
    }
    gc_set(vm, as_exception(exception), context, handled);
}

void raise_value(Vm *vm, Value exception)
{
    exception_link_context(vm, exception);
    rethrow(vm, exception);
}

#define FORMAT_MESSAGE(message, format)                                                                      \
    va_list arguments;                                                                                       \
    va_start(arguments, format);                                                                             \
    Value message = to_value((vm->dialect ? vm->dialect->message : str_format_list)(vm, format, arguments)); \
    va_end(arguments)

Value exception_format(Vm *vm, ExceptionId id, const char *format, ...)
{
    FORMAT_MESSAGE(message, format);
    return exception_new(vm, id, ARGS(message));
}

void raise_error(Vm *vm, ExceptionId id, const char *format, ...)
{
    FORMAT_MESSAGE(message, format);
    raise_value(vm, exception_new(vm, vm->dialect ? vm->dialect->error_class(id, format) : id, ARGS(message)));
}

void raise_error_of(Vm *vm, Type *type, const char *format, ...)
{
    FORMAT_MESSAGE(message, format);
    Value exception = CALL(vm, to_value(type), message);

    if (!is_exception(exception))
        raise_error(vm, EXC_TypeError, "calling %R should have returned an instance of BaseException, not %T",
                    to_value(type), exception);
    raise_value(vm, exception);
}

void raise_key_error(Vm *vm, Value key)
{
    raise_value(vm, exception_new(vm, EXC_KeyError, ARGS(key)));
}

static void make_memory_error(Vm *vm, void *result)
{
    *(Value *)result = exception_new(vm, EXC_MemoryError, NO_ARGS);
}

void raise_no_memory(Vm *vm)
{
    /* A VM that is still making its core types has no exception to raise, and vm_create needs none. */
    if (!vm->roots.modules)
        rethrow(vm, NONE);

    RaiseState *state = raise_state(vm);
    Exception *spare = state->spare_memory_error;
    Value error = EMPTY;

    if (state->making_memory_error)
        rethrow(vm, to_value(spare));
    state->making_memory_error = true;
    protect(vm, make_memory_error, &error);
    state->making_memory_error = false;
    if (!error) {
        gc_set(vm, spare, traceback, NULL);
        gc_set(vm, spare, context, EMPTY);
        error = to_value(spare);
    }
    raise_value(vm, error);
}

void raise_too_deep(Vm *vm)
{
    raise_value(vm, exception_new(vm, EXC_RecursionError, ARGS(to_value(NAME("maximum recursion depth exceeded")))));
}
