/* The interpreter: one function, made of the handlers in handlers/, dispatched by computed goto.
 *
 * Its whole state is `pc` and `reg`, the running frame's registers. A handler saves the pc before anything that may
 * raise, allocate or call: the site at that pc says which handler catches, and which temporaries the collector keeps.
 *
 * The table of handlers is part of the VM. Filling it with TRAP's stops the interpreter before its next instruction,
 * though no instruction tests for that. */
#include "heap/interrupt.h"
#include "interp/fast_paths.h"

#define FRAME frame_of_registers(reg)
#define SAVE_PC() (FRAME->pc = pc)

#define HANDLER(name) handle_##name:
#define DISPATCH() goto * vm->dispatch[pc->op] /* NOLINT(bugprone-macro-parentheses) */

#define ADVANCE(bytes)                       \
    do {                                     \
        pc = instruction_after(pc, (bytes)); \
        DISPATCH();                          \
    } while (0)

#define NEXT(name) ADVANCE(SIZE_OF_##name)
#define LISTED_SIZE(name) (SIZE_OF_##name + register_list_size(pc->c))
#define LIST(name) ((const Register *)instruction_after(pc, SIZE_OF_##name))

/* Ends a handler with a = value. */
#define PRODUCE(name, value)  \
    do {                      \
        reg[pc->a] = (value); \
        NEXT(name);           \
    } while (0)

/* Ends a handler by running the frame that a slow path pushed. */
#define ENTER_PUSHED(size)       \
    do {                         \
        onward = (size);         \
        goto enter_pushed_frame; \
    } while (0)

/* Ends a handler with a slow path that gives a result or pushes a frame. */
#define FINISH_SIZED(size, slow_path) \
    do {                              \
        SAVE_PC();                    \
        Value outcome = (slow_path);  \
        if (!outcome)                 \
            ENTER_PUSHED(size);       \
        reg[pc->a] = outcome;         \
        ADVANCE(size);                \
    } while (0)

#define FINISH(name, slow_path) FINISH_SIZED(SIZE_OF_##name, slow_path)

/* A safe point, before the instruction has done anything. */
#define POLL()                       \
    do {                             \
        if (vm_poll_requested(vm)) { \
            SAVE_PC();               \
            vm_handle_poll(vm);      \
        }                            \
    } while (0)

/* NOLINTNEXTLINE(readability-function-size,readability-function-cognitive-complexity) */
Value interpret(Vm *vm, Activation *activation, const Instruction *pc)
{
    static const void *const handlers[] = {
#define X(name, extension, operands, flow) &&handle_##name,
        OPCODES(X)
#undef X
    };
    if (UNLIKELY(!activation)) /* Only this function can name its labels. */
        return to_value(handlers);

    Value *reg = vm->run.frame->registers;
    Value returned; /* for leave_frame */
    size_t onward;  /* for enter_pushed_frame */

    DISPATCH();

#include "interp/handlers/arithmetic.inc"
#include "interp/handlers/attributes.inc"
#include "interp/handlers/branches.inc"
#include "interp/handlers/calls.inc"
#include "interp/handlers/containers.inc"
#include "interp/handlers/exceptions.inc"
#include "interp/handlers/generators.inc"
#include "interp/handlers/loops.inc"
#include "interp/handlers/tracing.inc"
#include "interp/handlers/variables.inc"
}

void interpreter_fill_table(Vm *vm)
{
    const void *const *handlers = (const void *const *)interpret(vm, NULL, NULL);

    _Static_assert(OPCODE_COUNT <= COUNT_OF(vm->dispatch), "each opcode has an entry");
    if (!vm->is_interrupted) {
        memcpy(vm->dispatch, handlers, OPCODE_COUNT * sizeof *handlers);
        return;
    }
    for (size_t op = 0; op < OPCODE_COUNT; op++)
        vm->dispatch[op] = handlers[OP_TRAP];
}

void vm_interrupt(Vm *vm, bool is_wanted)
{
    if (vm->is_interrupted == is_wanted)
        return;
    vm->is_interrupted = is_wanted;
    interpreter_fill_table(vm);
}
