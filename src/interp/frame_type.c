/* The frame type: what Python code sees of a call. */
#include "interp/frame_locals.h"
#include "interp/generator.h"
#include "interp/tracing.h"
#include "object/object.h"

static FrameObject *as_frame(Value self)
{
    return (FrameObject *)self;
}

static Value frame_get_back(Vm *vm, Value self)
{
    return to_value_or_none(frame_object_back(vm, as_frame(self)));
}

static Value frame_get_code(Vm *vm, Value self)
{
    return to_value(frame_code(as_frame(self)->frame));
}

static Value frame_get_globals(Vm *vm, Value self)
{
    return to_value(as_frame(self)->frame->function->globals);
}

static Value frame_get_builtins(Vm *vm, Value self)
{
    return as_frame(self)->frame->function->builtins;
}

static Value frame_get_locals(Vm *vm, Value self)
{
    return frame_locals_view(vm, as_frame(self));
}

/* From 3.13 on, a generator that is waiting is at the instruction with which it will go on. */
static Value frame_get_offset(Vm *vm, Value self)
{
    const FrameObject *object = as_frame(self);
    bool waits = object->generator && ((const Generator *)object->generator)->state < GENERATOR_RUNNING;

    return small_int(frame_offset(object->frame) +
                     (waits && frame_code(object->frame)->version->number >= 313 ? 2 : 0));
}

static Value frame_get_line(Vm *vm, Value self)
{
    int line = frame_line(as_frame(self)->frame);
    return line < 0 ? NONE : small_int(line);
}

static void frame_set_line(Vm *vm, Value self, Value line)
{
    if (!line)
        raise_error(vm, EXC_AttributeError, "cannot delete attribute");
    if (!is_exact_int(line))
        raise_error(vm, EXC_ValueError, "lineno must be an integer");
    if (!is_small_int(line) || as_small_int(line) != (int)as_small_int(line))
        raise_error(vm, EXC_ValueError, "lineno out of range");
    tracing_jump(vm, as_frame(self), (int)as_small_int(line));
}

static Value frame_repr(Vm *vm, Value self)
{
    const Frame *frame = as_frame(self)->frame;
    const Code *code = frame_code(frame);

    return to_value(str_format(vm, "<frame at 0x%lx, file %R, line %d, code %U>", value_identity(vm, self),
                               to_value(code->filename), frame_line(frame), code->name));
}

static void discard_unstarted(Vm *vm, Generator *generator)
{
    if (generator->state == GENERATOR_SUSPENDED)
        raise_error(vm, EXC_RuntimeError, "cannot clear a suspended frame");
    if (generator->state != GENERATOR_CREATED)
        return;
    if (has_exact_kind(to_value(generator), KIND_COROUTINE))
        CORE_TYPE(vm, COROUTINE)->slots.finalize(vm, to_value(generator)); /* It was never awaited. */
    generator_close(vm, generator);
}

static Value frame_clear(Vm *vm, Value self, const Arg *arg)
{
    FrameObject *frame = as_frame(self);

    if (frame->generator)
        discard_unstarted(vm, (Generator *)frame->generator);
    if (!frame->finished)
        raise_error(vm, EXC_RuntimeError, "cannot clear an executing frame");
    frame_object_clear(vm, frame);
    gc_set(vm, frame, extra_locals, NULL);
    gc_set(vm, frame, trace_function, EMPTY);
    return NONE;
}

static const Method frame_methods[] = {
    {"clear()", frame_clear, "Drop the references that a finished call's variables hold."},
    {0},
};

static const Accessor frame_accessors[] = {
    {"f_back", frame_get_back, NULL, "The caller's frame, or None."},
    {"f_code", frame_get_code, NULL, "The code that the frame runs."},
    {"f_globals", frame_get_globals, NULL, "Where the code finds global names."},
    {"f_builtins", frame_get_builtins, NULL, "Where the code finds built-in names."},
    {"f_locals", frame_get_locals, NULL, "The local variables, as a mapping that writes through."},
    {"f_lasti", frame_get_offset, NULL, "The offset in the bytecode of the current instruction."},
    {"f_lineno", frame_get_line, frame_set_line, "The current line."},
    {0},
};

static const Member frame_members[] = {
    {"f_trace", offsetof(FrameObject, trace_function), MEMBER_WRITABLE},
    {"f_trace_lines", offsetof(FrameObject, traces_lines), MEMBER_WRITABLE | MEMBER_BOOL},
    {"f_trace_opcodes", offsetof(FrameObject, traces_opcodes), MEMBER_WRITABLE | MEMBER_BOOL},
    {0},
};

const TypeSpec frame_spec = {
    .name = "frame",
    .doc = "One call of a function, or one run of a module or class body.",
    .size = sizeof(FrameObject),
    .flags = TYPE_VARIABLE_SIZE,
    .traced = TRACED(FrameObject, generator, trace_function),
    .trace = frame_object_trace,
    .slots = {.repr = frame_repr},
    .methods = frame_methods,
    .accessors = frame_accessors,
    .members = frame_members,
};
