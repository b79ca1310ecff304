/* The events of sys.settrace and sys.setprofile, and the moving of frames between a routine and its traced twin. */
#include "interp/tracing.h"

#include "interp/call.h"
#include "object/iterators/ending.h"

typedef struct TracingState {
    Observer *observer;
} TracingState;

VM_STATE(TracingState, tracing_state)

static void update_limit(Vm *vm, Thread *thread)
{
    Execution *run = thread == vm->thread ? &vm->run : &thread->parked;
    bool active =
        (thread->trace_function || thread->profile_function || tracing_state(vm)->observer) && !run->in_tracer;
    run->stack_limit = active ? run->stack_base : run->stack_end;
}

static void install(Vm *vm, Thread *thread, Value *hook, Value function)
{
    Execution *run = thread == vm->thread ? &vm->run : &thread->parked;

    for (const Frame *frame = function ? run->frame : NULL; frame; frame = frame->caller)
        routine_retire(vm, frame->routine);
    gc_drop_root(vm, *hook);
    *hook = function;
    update_limit(vm, thread);
}

void tracing_set_trace(Vm *vm, Thread *thread, Value function)
{
    install(vm, thread, &thread->trace_function, function);
}

void tracing_set_profile(Vm *vm, Thread *thread, Value function)
{
    install(vm, thread, &thread->profile_function, function);
}

void tracing_set_observer(Vm *vm, Observer *observer)
{
    tracing_state(vm)->observer = observer;
    for (Thread *thread = vm->threads; thread; thread = thread->next)
        update_limit(vm, thread);
}

void tracing_start_thread(Vm *vm)
{
    update_limit(vm, vm->thread);
}

/* ---- Calling the hooks ---- */

static void tell_observer(Vm *vm, Observation observation, Value value)
{
    Observer *observer = tracing_state(vm)->observer;

    if (observer && is_tracing(vm))
        observer(vm, observation, value);
}

bool tracing_hide(Vm *vm, bool is_hidden)
{
    bool was_in_tracer = vm->run.in_tracer;

    vm->run.in_tracer = is_hidden;
    update_limit(vm, vm->thread);
    return was_in_tracer;
}

/* Gives the result, or EMPTY with the exception in *error. */
static Value call_in_mode(Vm *vm, bool in_tracer, Value function, const Args *args, Value *error)
{
    bool was_in_tracer = tracing_hide(vm, in_tracer);
    Value result = try_call(vm, function, args, error);

    tracing_hide(vm, was_in_tracer);
    return result;
}

Value tracing_call(Vm *vm, Value function, const Args *args)
{
    Value error, result = call_in_mode(vm, false, function, args, &error);

    if (!result)
        rethrow(vm, error);
    return result;
}

/* A hook that raises is removed. */
static void tell_profiler(Vm *vm, Str *event, Value argument)
{
    Value profiler = vm->thread->profile_function, error;

    if (!profiler || vm->run.in_tracer || !vm->run.frame)
        return;
    if (!call_in_mode(vm, true, profiler, ARGS(to_value(frame_object(vm, vm->run.frame)), to_value(event), argument),
                      &error)) {
        tracing_set_profile(vm, vm->thread, EMPTY);
        rethrow(vm, error);
    }
}

/* The thread's function hears of a call, and the frame's own of all else. */
static void tell_tracer(Vm *vm, Str *event, Value argument)
{
    FrameObject *object = vm->run.frame->object;
    Value tracer = vm->thread->trace_function, error;

    if (!tracer || vm->run.in_tracer)
        return;
    if (event == NAME("call"))
        object = frame_object(vm, vm->run.frame);
    else if (!object || !(tracer = object->trace_function) || tracer == NONE)
        return;

    object->event = event;
    Value result = call_in_mode(vm, true, tracer, ARGS(to_value(object), to_value(event), argument), &error);
    object->event = NULL;
    if (result != NONE)
        gc_set(vm, object, trace_function, result);
    if (!result) {
        tracing_set_trace(vm, vm->thread, EMPTY);
        rethrow(vm, error);
    }
}

static void tell_both(Vm *vm, Str *event, Value argument)
{
    tell_tracer(vm, event, argument);
    tell_profiler(vm, event, argument);
}

static void tell_call(Vm *vm, void *unused)
{
    tell_both(vm, NAME("call"), NONE);
}

static void tell_unwound(Vm *vm, void *exception)
{
    tell_observer(vm, OBSERVED_UNWIND, exception);
    tell_both(vm, NAME("return"), NONE);
}

static void tell_reraise(Vm *vm, void *exception)
{
    tell_observer(vm, OBSERVED_RAISE, exception);
}

static void tell_exception(Vm *vm, void *data)
{
    const Exception *exception = data;
    Value class = to_value(shape_of(exception)->type);

    tell_observer(vm, OBSERVED_RAISE, data);
    tell_tracer(vm, NAME("exception"), TUPLE(vm, class, to_value(exception), to_value_or_none(exception->traceback)));
}

static Value tell_amid(Vm *vm, void (*tell)(Vm *, void *), Value exception)
{
    Value error = protect(vm, tell, exception);
    return error ? error : exception;
}

Value trace_thrown_in(Vm *vm, Value exception)
{
    vm->run.frame->flags &= ~FRAME_OWES_CALL_EVENT;
    return tell_amid(vm, tell_call, exception);
}

Value trace_exception(Vm *vm, Value exception)
{
    return tell_amid(vm, tell_exception, exception);
}

Value trace_reraise(Vm *vm, Value exception)
{
    return tell_amid(vm, tell_reraise, exception);
}

Value trace_unwound(Vm *vm, Value exception)
{
    return tell_amid(vm, tell_unwound, exception);
}

static void tell_stop(Vm *vm, Value stop)
{
    tell_tracer(vm, NAME("exception"),
                TUPLE(vm, to_value(type_of(vm, stop)), stop, to_value_or_none(as_exception(stop)->traceback)));
}

Value trace_loop_step(Vm *vm, Value iterator)
{
    UnarySlot *next = type_of(vm, iterator)->slots.next;

    if (!next)
        raise_error(vm, EXC_TypeError, "'%T' object is not an iterator", iterator);

    Value stop, item = iteration_step(vm, next, iterator, &stop);
    if (!item && stop && !vm->dialect)
        tell_stop(vm, stop);
    return item;
}

void trace_delegate_returned(Vm *vm, Value delegate, Value result)
{
    const Type *type = type_of(vm, delegate);

    if (result != NONE || type->flags & TYPE_IS_CLASS || type_lookup(vm, (Type *)type, NAME("send")))
        tell_stop(vm, stop_iteration_new(vm, result));
}

Value trace_generator_create(Vm *vm, Frame *frame)
{
    Value generator = generator_create(vm, frame);

    tell_observer(vm, OBSERVED_GENERATOR, generator);
    return generator;
}

Value trace_native_call(Vm *vm, Value callable, Value self, const Args *args)
{
    Value error;

    if (self)
        callable = has_exact_kind(callable, KIND_NATIVE)
                       ? bound_method_new(vm, callable, self)
                       : CORE_TYPE(vm, NATIVE_METHOD)->slots.descriptor_get(vm, callable, self, EMPTY);
    tell_profiler(vm, NAME("c_call"), callable);

    Value result = try_call(vm, callable, args, &error);
    tell_profiler(vm, result ? NAME("c_return") : NAME("c_exception"), callable);
    if (!result)
        rethrow(vm, error);
    return result;
}

/* ---- Moving between twins ---- */

/* Puts the running frame, which is at `from` in a routine with these slots, at a settled boundary of another. */
static const Instruction *move_frame(Vm *vm, Frame *frame, const Operand *slots, size_t depth, Routine *routine,
                                     const Boundary *to)
{
    Value *values = (Value *)((char *)vm->run.top + routine->frame_size); /* clear of the frame, even if it grows */

    frame_let_go(vm, frame);
    for (size_t i = 0; i < depth; i++)
        values[i] = slots[i].is_constant ? slots[i].constant : frame->registers[slots[i].in];
    memcpy(frame->registers + routine->fixed_count, values, depth * sizeof(Value));
    if (!frame_is_generators(frame))
        vm->run.top = frame->registers + routine->register_count;
    frame->routine = routine;
    frame->pc = routine->instructions + to->position;
    return frame->pc;
}

/* Steps that take no instruction share a position. A frame that fell through is at the first of them, and one that
 * jumped at the last that is a target. */
static const Boundary *boundary_reached(const Routine *mapped, size_t position, bool fell_through)
{
    const Boundary *found = NULL;

    for (const Boundary *at = mapped->boundaries; at < mapped->boundaries + mapped->boundary_count; at++) {
        if (at->position == position && (!found || (at->is_target && !fell_through)))
            found = at;
    }
    return found;
}

/* Whether the instruction that a frame last ran, seen in the routine's intact replacement, leads on to `position`. */
static bool falls_to(const Routine *mapped, size_t last, size_t position)
{
    if (last >= position || mapped->replacement)
        return false;

    const Instruction *pc = mapped->instructions + last;
    Opcode op = routine_opcode(mapped, pc);
    return op >= OP_CALL_0 && op <= OP_CALL_UNPACKED && last + instruction_size(op, pc) / sizeof *pc == position;
}

const Instruction *trace_leave_routine(Vm *vm, Frame *frame, const Instruction *pc)
{
    Routine *retired = frame->routine, *mapped = retired->replacement, *traced = retired->twin;
    size_t position = pc - retired->instructions;
    bool is_new = position <= mapped->boundaries[0].position; /* and so its pc is not set */

    if (frame->function->routine == retired)
        gc_set(vm, frame->function, routine, mapped);
    if (frame->object && !is_new)
        frame->object->traced_line = frame_line(frame);

    bool fell_through = !is_new && falls_to(mapped, frame->pc - retired->instructions, position);
    const Boundary *from = boundary_reached(mapped, position, fell_through);
    return move_frame(vm, frame, mapped->slots + from->first_slot, from->depth, traced,
                      routine_boundary_at(traced, from->offset, from->part));
}

void trace_prepare_resumption(Vm *vm, Frame *frame)
{
    routine_retire(vm, frame->routine);
    if (frame->routine->lowering != LOWERING_TRACED)
        frame->flags |= FRAME_OWES_CALL_EVENT;
}

/* Once tracing has stopped, a loop goes back to the fast routine at its head. */
static const Instruction *resume_full_speed(Vm *vm, Frame *frame)
{
    const Instruction *jump = instruction_after(frame->pc, SIZE_OF_TRACE);

    if (routine_opcode(frame->routine, jump) != OP_JUMP)
        return jump;

    const Routine *traced = frame->routine;
    Routine *fast = routine_untraced(vm, frame->routine);
    int head = routine_site(traced, instruction_after(jump, EXTENSION(jump, Branch)->distance))->offset;
    const Boundary *to = routine_boundary_at(fast, head, 0);

    if (to->offset != head || !to->is_target || (frame_is_generators(frame) && fast->frame_size > traced->frame_size))
        return jump;
    return move_frame(vm, frame, fast->slots + to->first_slot, to->depth, fast, to);
}

/* ---- Steps ---- */

Value trace_slot(const Frame *frame, size_t index)
{
    const Operand *slot = &frame->routine->slots[EXTENSION(frame->pc, TracePoint)->first_slot + index];
    return slot->is_constant ? slot->constant : frame->registers[slot->in];
}

Value trace_leaving_value(const Frame *frame)
{
    Value constant = EXTENSION(frame->pc, TracePoint)->result;
    return constant ? constant : frame->registers[frame->pc->b];
}

/* Before 3.10, a line event comes at a line's first instruction or after a jump backwards, and nothing else changes the
 * line that a traced frame is on. */
static bool passes_to_new_line(FrameObject *object, const Instruction *pc)
{
    int line = EXTENSION(pc, TracePoint)->line, last = object->traced_line;

    if (frame_code(object->frame)->version->number >= 310) {
        object->traced_line = pc->x & (TRACE_ENTERS | TRACE_LOOPS) ? -1 : line;
        return pc->x & TRACE_STARTS_LINE && line != last;
    }

    bool is_new = pc->x & TRACE_STARTS_LINE || (pc->x & TRACE_STARTS_INSTRUCTION && last < 0);
    object->traced_line = pc->x & TRACE_LOOPS ? -1 : is_new ? line : last;
    return is_new;
}

static void tell_step(Vm *vm, Frame *frame)
{
    const Instruction *pc = frame->pc;

    if (pc->x & TRACE_ENTERS || frame->flags & FRAME_OWES_CALL_EVENT) {
        frame->flags &= ~FRAME_OWES_CALL_EVENT;
        tell_call(vm, NULL);
    }

    FrameObject *object = frame->object;
    if (object) {
        if (passes_to_new_line(object, pc) && object->traces_lines)
            tell_tracer(vm, NAME("line"), NONE);
        pc = frame->pc; /* which the tracer may have moved */
        if (object->traces_opcodes && (pc->x & (TRACE_STARTS_INSTRUCTION | TRACE_ENTERS)) == TRACE_STARTS_INSTRUCTION)
            tell_tracer(vm, NAME("opcode"), NONE);
    }
    if (pc->x & TRACE_LEAVES)
        tell_both(vm, NAME("return"), trace_leaving_value(frame));
}

const Instruction *trace_step(Vm *vm, Frame *frame)
{
    if (is_tracing(vm)) {
        if (!(frame->pc->x & TRACE_IN_PROLOGUE))
            tell_step(vm, frame);
        tell_observer(vm, OBSERVED_STEP, EMPTY);
    } else if (frame->pc->x & TRACE_LOOPS && !vm->run.in_tracer) {
        return resume_full_speed(vm, frame);
    }
    return instruction_after(frame->pc, SIZE_OF_TRACE);
}
