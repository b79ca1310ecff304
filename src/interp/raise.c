/* The raise statement's operands. */
#include "interp/slow_paths.h"

/* An instance of an exception or of an exception class; EMPTY for anything else. */
static Value instantiate(Vm *vm, Value exception)
{
    if (is_exception(exception))
        return exception;
    if (!is_exception_class(vm, exception))
        return EMPTY;

    Value instance = call(vm, exception, NO_ARGS);
    if (!is_exception(instance))
        raise_error(vm, EXC_TypeError, "calling %R should have returned an instance of BaseException, not %R",
                    exception, to_value(type_of(vm, instance)));
    return instance;
}

Value exception_to_raise(Vm *vm, Value exception, Value cause)
{
    exception = instantiate(vm, exception);
    if (!exception)
        raise_error(vm, EXC_TypeError, "exceptions must derive from BaseException");
    if (cause) {
        Value instance = cause == NONE ? EMPTY : instantiate(vm, cause);

        if (!instance && cause != NONE)
            raise_error(vm, EXC_TypeError, "exception causes must derive from BaseException");
        gc_set(vm, as_exception(exception), cause, instance);
        as_exception(exception)->suppress_context = true;
    }
    exception_link_context(vm, exception);
    return exception;
}
