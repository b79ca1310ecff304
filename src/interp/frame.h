/* Frames: one layout for calls on the VM stack, for generators, and for frame objects that outlive their call.
 *
 * Register n is the variable code->local_names[n], or EMPTY while it is unbound. A cell or free variable's register
 * holds the Cell, once the function's prologue has made it. */
#pragma once

#include "bytecode/code.h"
#include "object/function.h"

typedef struct Instruction Instruction;
typedef struct Routine Routine;
typedef struct FrameObject FrameObject;

struct Frame {
    Frame *caller;         /* NULL for the outermost, and while a generator is suspended */
    const Instruction *pc; /* as last saved: the instruction that is calling, raising or suspended */
    Function *function;
    Routine *routine;
    FrameObject *object; /* made on demand */
    union {
        struct {
            uint16_t result;      /* the caller's register for the result */
            uint8_t continuation; /* what a return or yield does */
            uint8_t flags;
            int32_t onward; /* bytes from the caller's pc to where it goes on */
        };
        uint64_t linkage;
    };
    Value registers[];
};

/* Frame.flags. Each push or resumption clears them, and any of them makes a return take its slow path. */
enum {
    FRAME_OWES_CALL_EVENT = 1 << 0, /* see interp/tracing.c */
    FRAME_HAS_ANCHORS = 1 << 1,     /* see interp/anchors.h; a generator keeps this fact itself */
    FRAME_IS_STOPPED = 1 << 2,      /* it is settling, and has yet to start the instruction at its pc */

    /* This frame was there at the last collection, so its callers have been *asleep* since: they have not run, and
     * refer to nothing young. Code that changes one all the same sets Heap.frames_are_stirred. */
    FRAME_CALLERS_SLEEP = 1 << 3,
};

/* Frame.continuation: what becomes of the frame's result. */
typedef enum Continuation {
    CONTINUE_PLAIN,    /* it goes in the caller's register */
    CONTINUE_IN_C,     /* it ends the activation */
    CONTINUE_DISCARD,  /* a setter's */
    CONTINUE_INIT,     /* it must be None; the instance, in the word under the frame, takes its place */
    CONTINUE_OPERATOR, /* NotImplemented sends the caller's operation on to the other operand */
    CONTINUE_FORK,     /* a generator's, resumed by the caller's Fork */
    CONTINUE_STEP,     /* an async generator's, resumed by the caller's SEND to an AsyncStep */
    CONTINUE_RESUMER,  /* a generator's, resumed from C */
} Continuation;

ALWAYS_INLINE bool frame_is_generators(const Frame *frame)
{
    return frame->continuation >= CONTINUE_FORK;
}

/* What Python code sees as a frame. When its call ends it takes a copy of the variables. */
struct FrameObject {
    Object object;
    Frame *frame;           /* the live frame, or the copy that follows this struct */
    Field generator;        /* that the live frame is part of, or EMPTY */
    REF(FrameObject) back;  /* once the call has ended */
    REF(Dict) extra_locals; /* names written through f_locals that the code doesn't have */
    Field trace_function;
    Str *event;      /* the one that the trace function is being told of, or NULL; a static name */
    int traced_line; /* of the last step traced */
    bool traces_lines, traces_opcodes;
    bool finished;
};

extern const TypeSpec frame_spec;

/* frame_spec's trace function. */
void frame_object_trace(Tracer *tracer, Object *object);

FrameObject *frame_object(Vm *vm, Frame *frame);
FrameObject *frame_object_back(Vm *vm, FrameObject *object); /* f_back, or NULL */

Code *frame_code(const Frame *frame);
int frame_offset(const Frame *frame); /* f_lasti */
int frame_line(const Frame *frame);   /* or -1 */

void add_traceback_entry(Vm *vm, Frame *frame, Value raised, int offset);

/* The mapping in which module, class and exec code keeps its names; EMPTY for a function. */
Value frame_namespace(const Frame *frame);

/* The variable numbered `index`, through its cell if it has one. EMPTY if it is unbound. */
Value frame_get_variable(const Frame *frame, size_t index);
void frame_set_variable(Vm *vm, FrameObject *object, size_t index, Value value);

/* frame.clear() on a finished frame. */
void frame_object_clear(Vm *vm, FrameObject *object);

/* locals(): the namespace, or a snapshot of a function's variables. */
Value frame_locals(Vm *vm, Frame *frame);

/* Runs module, class or exec code. `closure` may be NULL. Takes __builtins__ from the globals, but doesn't add it. */
Value run_code(Vm *vm, Code *code, Dict *globals, Value namespace, Tuple *closure);

enum {
    VM_STACK_STEP = 64 << 10,   /* the first is not counted against the memory limit */
    VM_STACK_RESERVE = 2 << 20, /* past the ceiling: the largest frame, and a helper's operands above it */
};

/* Gives a thread a VM stack of this size, reserve included. False if there is no memory. */
bool execution_start(Execution *run, size_t size);

/* Takes the current thread's away. */
void execution_end(Vm *vm);

/* Verifies and lowers the code without running it; only the second, the code objects among its constants too. */
void code_verify(Vm *vm, Code *code);
void code_verify_all(Vm *vm, Code *code);
