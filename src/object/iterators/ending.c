/* A listener is a record on the cleanup stack. It hears only of what ends while its own frame is the innermost, and so
 * not of the loops in the Python code that an iterator calls. */
#include "object/iterators/ending.h"

#include "object/exception.h"

typedef struct Listener {
    Cleanup cleanup;
    const Frame *frame;
    Value stop;
} Listener;

static void stop_listening(Vm *vm, Cleanup *cleanup)
{
    ((Listener *)cleanup)->stop = EMPTY;
}

static Listener *current_listener(const Vm *vm)
{
    Listener *last = (Listener *)vm->run.cleanup;

    return last && vm->run.cleanup->undo == stop_listening && last->frame == vm->run.frame ? last : NULL;
}

Value iteration_step(Vm *vm, UnarySlot *next, Value iterator, Value *stop)
{
    Listener listener = {.frame = vm->run.frame};

    cleanup_push(vm, &listener.cleanup, stop_listening);

    Value item = next(vm, iterator);
    cleanup_pop(vm, &listener.cleanup);
    *stop = listener.stop;
    return item;
}

Value iteration_step_or_raise(Vm *vm, UnarySlot *next, Value iterator)
{
    Value stop, item = iteration_step(vm, next, iterator, &stop);

    if (item)
        return item;
    if (stop && as_exception(stop)->traceback) /* It has been raised, and has its context. */
        rethrow(vm, stop);
    raise_value(vm, stop ? stop : exception_new(vm, EXC_StopIteration, NO_ARGS));
}

Value iteration_end(Vm *vm, Value stop)
{
    if (current_listener(vm))
        current_listener(vm)->stop = stop;
    return EMPTY;
}

Value iteration_end_returning(Vm *vm, Value result)
{
    return iteration_end(vm, result != NONE && current_listener(vm) ? stop_iteration_new(vm, result) : EMPTY);
}

Value iteration_end_or_rethrow(Vm *vm, Value error)
{
    if (!exception_is(vm, error, EXC_StopIteration))
        rethrow(vm, error);
    return iteration_end(vm, error);
}
