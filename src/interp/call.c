/* Pushing a Python function's frame, and calling one from C. */
#include "interp/call.h"

static COLD Routine *function_link(Vm *vm, Function *function)
{
    Routine *routine = routine_for(vm, function->code, function->globals);

    gc_set(vm, function, routine, routine);
    return routine;
}

/* Binds positional arguments to a function that has no other parameters; false if that is not the case. */
ALWAYS_INLINE bool bind_simply(const Function *function, const Routine *routine, Value first, const Args *args,
                               Value *at)
{
    ptrdiff_t missing = routine->simple_count - (ptrdiff_t)args->count - (first != EMPTY);
    const Tuple *defaults = function->defaults;

    if (args->keywords || missing < 0 || (missing > 0 && (!defaults || defaults->len < (size_t)missing)))
        return false;
    *at = first;
    at += first != EMPTY;
    for (size_t i = 0; i < args->count; i++)
        *at++ = args->values[i];
    for (; missing > 0; missing--)
        *at++ = defaults->items[defaults->len - missing];
    return true;
}

static NOINLINE void bind_generally(Vm *vm, Function *function, Value first, const Args *args, Frame *frame)
{
    const Routine *routine = function->routine;

    frame_clear_from(frame, routine, 0);
    *frame = (Frame){0};
    vm->run.top = frame->registers + routine->fixed_count; /* so that the collector sees what is bound so far */
    bind_function(vm, function, first, args, frame->registers);
    if (routine->has_namespace)
        frame->registers[routine->namespace] = to_value(function->globals);
}

ALWAYS_INLINE Frame *push(Vm *vm, Function *function, Value first, const Args *args, Continuation continuation)
{
    Routine *routine = LIKELY(function->routine) ? function->routine : function_link(vm, function);
    Frame *frame = (Frame *)vm->run.top;

    if (!frame_has_room(vm) && frame_require_room(vm))
        routine = routine_traced(vm, routine);
    if (LIKELY(bind_simply(function, routine, first, args, frame->registers)))
        frame_clear_from(frame, routine, routine->simple_count);
    else
        bind_generally(vm, function, first, args, frame);
    frame_link(vm, frame, vm->run.frame, function, routine);
    frame->linkage = 0;
    frame->continuation = continuation;
    return frame;
}

Frame *frame_push(Vm *vm, Function *function, Value first, const Args *args, Continuation continuation)
{
    return push(vm, function, first, args, continuation);
}

static bool manages_context(const Code *code)
{
    return str_equals_text(code->name, "__exit__") || str_equals_text(code->name, "__enter__");
}

static bool defers_signals(Vm *vm, Value callee)
{
    if (is_exact_bound_method(callee))
        callee = as_bound_method(callee)->function;
    if (is_exact_function(callee))
        return manages_context(as_function(callee)->code);
    return !is_type(callee) && !(type_of(vm, callee)->flags & TYPE_IS_CLASS);
}

COLD void poll_at_call(Vm *vm, Value callee)
{
    if ((callee && defers_signals(vm, callee)) || (vm->run.frame && manages_context(frame_code(vm->run.frame))))
        vm_handle_poll_but_signals(vm);
    else
        vm_handle_poll(vm);
}

Value function_call(Vm *vm, Function *function, Value first, const Args *args)
{
    Value *top = vm->run.top;

    stack_check(vm);
    if (vm_poll_requested(vm))
        poll_at_call(vm, to_value(function));
    return activation_run(vm, top, push(vm, function, first, args, CONTINUE_IN_C)->routine->instructions);
}

Value run_code(Vm *vm, Code *code, Dict *globals, Value namespace, Tuple *closure)
{
    Function *function = function_new(vm, code, globals);
    Value *top = vm->run.top;

    stack_check(vm);
    gc_set(vm, function, closure, closure);

    Frame *frame = frame_push(vm, function, EMPTY, NO_ARGS, CONTINUE_IN_C);
    if (frame->routine->has_namespace && namespace)
        frame->registers[frame->routine->namespace] = namespace;
    return activation_run(vm, top, frame->routine->instructions);
}
