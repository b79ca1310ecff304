/* Activations (interp/call.h), and the unwinding of their frames by an exception. */
#include "heap/interrupt.h"
#include "interp/call.h"
#include "object/bytes.h"

typedef struct Unwinding {
    Value exception;
    const Site *site;
    bool adds_entry;
    bool unrecorded; /* memory ran out, and each further attempt would cost a full collection */
} Unwinding;

/* What leaves a generator in place of the exception that its consumer would take for its end. */
static Value disguise_stop(Vm *vm, const Frame *frame, Value exception)
{
    Kind kind = as_object(to_value(frame_generator(frame)))->kind;
    const char *noun = kind == KIND_GENERATOR ? "generator" : kind == KIND_COROUTINE ? "coroutine" : "async generator";
    bool is_async_stop = kind == KIND_ASYNC_GENERATOR && exception_is(vm, exception, EXC_StopAsyncIteration);

    if (!is_async_stop && !exception_is(vm, exception, EXC_StopIteration))
        return exception;

    Value error =
        exception_format(vm, EXC_RuntimeError, "%s raised Stop%sIteration", noun, is_async_stop ? "Async" : "");
    exception_set_cause(vm, error, exception);
    return error;
}

void add_traceback_entry(Vm *vm, Frame *frame, Value raised, int offset)
{
    Exception *exception = as_exception(raised);
    FrameObject *object = frame_object(vm, frame);
    Traceback *entry = NEW(vm, traceback_spec);

    gc_init(entry->next, exception->traceback);
    gc_init(entry->frame, to_value(object));
    gc_init(entry->code, frame_code(frame));
    entry->offset = offset;
    entry->line = -1;
    gc_set(vm, exception, traceback, entry);
}

/* From 3.13 on, what is thrown into a generator is raised at the instruction after the one that suspended it. */
static int offset_of_raise(const Frame *frame, int offset)
{
    const Code *code = frame_code(frame);

    if (!frame_is_generators(frame) || code->version->number < 313 || (size_t)offset >= code->bytecode->size - 2)
        return offset;

    int opcode = code->version->opcodes[(uint8_t)code->bytecode->data[offset]].opcode;
    return opcode == BC_YIELD_VALUE || opcode == BC_RETURN_GENERATOR ? offset + 2 : offset;
}

/* All the allocating that an exception's passage through a frame takes. Without memory it passes unrecorded. */
static void record_passage(Vm *vm, void *data)
{
    Unwinding *unwinding = data;
    Frame *frame = vm->run.frame;

    if (unwinding->adds_entry)
        add_traceback_entry(vm, frame, unwinding->exception, offset_of_raise(frame, unwinding->site->offset));
    if (unwinding->site->handler >= 0)
        return;
    if (frame_is_generators(frame))
        unwinding->exception = disguise_stop(vm, frame, unwinding->exception);
    else if (frame->object && frame->caller)
        frame_object(vm, frame->caller);
}

static const Instruction *enter_handler(Vm *vm, Frame *frame, const Unwinding *unwinding, const Instruction *origin)
{
    const Routine *routine = frame->routine;
    const Handler *handler = &routine->handlers[unwinding->site->handler];
    Value *slot = frame->registers + routine->fixed_count + handler->depth;

    frame_let_go(vm, frame);
    if (handler->wants_site)
        *slot++ = small_int((origin ? routine_site(routine, origin) : unwinding->site) - routine->sites);
    *slot = unwinding->exception;
    return routine->instructions + handler->position;
}

/* Puts back the exception being handled outside the frame. A stop passes by the handlers that would have, and Python
 * 2.7 has none. */
static void forget_handling(Vm *vm, Frame *frame)
{
    if (frame->routine->handles)
        handling_pause(vm, frame);
}

static void enforce_limits(Vm *vm, void *unused)
{
    limits_enforce(vm);
}

/* Bytecode can loop through its handlers alone, so going back to one is a step that burns fuel. */
static bool may_enter_handler(Vm *vm, const Frame *frame, const Site *site)
{
    const Routine *routine = frame->routine;

    if (routine->instructions + routine->handlers[site->handler].position <= frame->pc && vm_limit_reached(vm))
        protect(vm, enforce_limits, NULL);
    return !vm_is_stopped(vm);
}

/* The handler's pc, or NULL once all the activation's frames are gone. */
static const Instruction *unwind(Vm *vm, const Activation *activation, Unwinding *unwinding, const Instruction *origin)
{
    for (Frame *frame; (frame = vm->run.frame) != activation->base; unwinding->adds_entry = true, origin = NULL) {
        unwinding->site = routine_site(frame->routine, frame->pc);
        unwinding->unrecorded = unwinding->unrecorded || protect(vm, record_passage, unwinding);
        if (is_tracing(vm))
            unwinding->exception = (unwinding->adds_entry ? trace_exception : trace_reraise)(vm, unwinding->exception);
        if (unwinding->site->handler >= 0 && may_enter_handler(vm, frame, unwinding->site))
            return enter_handler(vm, frame, unwinding, origin);
        forget_handling(vm, frame);
        if (origin)
            frame->pc = origin;
        if (is_tracing(vm))
            unwinding->exception = trace_unwound(vm, unwinding->exception);
        if (frame->object)
            frame_detach(vm, frame);
        frame_unlink(vm, frame);
    }
    vm->run.activation = activation->outer;
    return NULL;
}

const Instruction *activation_catch(Vm *vm, Activation *activation, Value exception, bool is_reraise,
                                    const Instruction *origin)
{
    Unwinding unwinding = {.exception = exception, .adds_entry = !is_reraise};
    const Instruction *pc = unwind(vm, activation, &unwinding, origin);

    if (!pc)
        rethrow(vm, unwinding.exception);
    return pc;
}

/* An activation that is not armed has no handlers. */
static void abandon(Vm *vm, Cleanup *cleanup)
{
    Unwinding unwinding = {.exception = vm->run.raised, .adds_entry = true};

    unwind(vm, (Activation *)cleanup, &unwinding, NULL);
    vm->run.raised = unwinding.exception;
}

/* Where the innermost frame's calls go: past the nearest frame that is on the VM stack. */
static Value *stack_top_of(const Vm *vm, const Activation *activation)
{
    for (Frame *frame = vm->run.frame; frame != activation->base; frame = frame->caller) {
        if (!frame_is_generators(frame))
            return frame->registers + frame->routine->register_count;
    }
    return activation->top;
}

static void continue_activation(Vm *vm, void *data)
{
    Activation *activation = data;
    activation->result = interpret(vm, activation, vm->run.frame->pc);
}

static NOINLINE Value run_armed(Vm *vm, Activation *activation, Value exception)
{
    activation->armed = true;
    do {
        if (exception) {
            vm->run.top = stack_top_of(vm, activation);

            const Instruction *handler = activation_catch(vm, activation, exception, false, NULL);
            vm->run.frame->pc = handler;
        }
        exception = protect(vm, continue_activation, activation);
    } while (exception);
    return activation->result;
}

/* The callers' registers are saved above the activation, so the C stack below it has only what this run put there. */
#define START_ACTIVATION(vm, started)              \
    do {                                           \
        __builtin_unwind_init();                   \
        (started)->base = (vm)->run.frame->caller; \
        (started)->outer = (vm)->run.activation;   \
        (vm)->run.activation = (started);          \
    } while (0)

NOINLINE Value activation_run(Vm *vm, Value *top, const Instruction *pc)
{
    Activation activation = {.top = top};

    START_ACTIVATION(vm, &activation);
    cleanup_push(vm, &activation.cleanup, abandon);
    Value result = interpret(vm, &activation, pc);
    cleanup_pop(vm, &activation.cleanup);
    if (UNLIKELY(!result))
        result = run_armed(vm, &activation, EMPTY);
    vm->run.activation = activation.outer;
    return result;
}

NOINLINE Value activation_throw(Vm *vm, Value exception)
{
    Activation activation = {.top = vm->run.top};

    START_ACTIVATION(vm, &activation);
    Value result = run_armed(vm, &activation, exception);
    vm->run.activation = activation.outer;
    return result;
}

/* ---- Where native code stands ---- */

Frame *execution_outer_frame(const Execution *run)
{
    return run->activation ? run->activation->base : NULL;
}

/* A callee that is a method bound to the subject, or a function of the module that is, counts as the subject. */
static bool stands_for(Value operand, Value subject, bool may_be_callee)
{
    if (!operand || operand == subject || !may_be_callee)
        return operand == subject;
    if (is_exact_bound_method(operand))
        return as_bound_method(operand)->self == subject;
    return has_exact_kind(operand, KIND_NATIVE) && ((const Native *)operand)->self == subject;
}

static bool has_operand(const Frame *frame, Value subject)
{
    const Instruction *pc = frame->pc;
    Opcode op = routine_opcode(frame->routine, pc);

    for (const char *operand = instruction_operands(op, pc); *operand; operand++) {
        Registers read = operand_is_written(*operand) ? (Registers){0} : instruction_registers(op, pc, *operand);

        for (size_t index = 0; index < read.count; index++)
            if (stands_for(frame->registers[read.at[index]], subject, *operand == 'b' || *operand == 'i'))
                return true;
    }
    return false;
}

/* A finalizer that is written in C may be running on top of the frame, and is no part of its instruction. */
const void *execution_floor(const Execution *run, Value subject)
{
    const Frame *frame = run->frame;

    if (!subject || !frame || (run->hole && run->hole->frame == frame))
        return NULL;
    return has_operand(frame, subject) ? run->activation : NULL;
}

bool execution_is_in_importlib(const Execution *run)
{
    return run->frame && code_is_importlib(frame_code(run->frame));
}

const void *execution_place(const Execution *run)
{
    return run->frame ? run->frame->pc : NULL;
}
