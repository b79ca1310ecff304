/* Frames: the VM stack, and frame objects. */
#include "interp/call.h"

#include "heap/quota.h"
#include "object/bytes.h"
#include "os/os.h"

bool execution_start(Execution *run, size_t size)
{
    char *stack = size < OS_GROWTH_ROOM ? os_allocate_apart(size) : os_allocate(size, 0);

    if (!stack)
        return false;
    run->top = run->stack_base = (Value *)stack;
    run->stack_limit = run->stack_end = (Value *)(stack + VM_STACK_STEP);
    run->stack_ceiling = (Value *)(stack + size - VM_STACK_RESERVE);
    return true;
}

static size_t stack_offset(const Vm *vm, const Value *place)
{
    return (size_t)(place - vm->run.stack_base) * sizeof(Value);
}

static size_t step_above(size_t offset)
{
    return (offset / VM_STACK_STEP + 1) * VM_STACK_STEP;
}

static void move_stack_end(Vm *vm, size_t offset)
{
    Value *end = vm->run.stack_base + offset / sizeof(Value);

    if (!is_tracing(vm))
        vm->run.stack_limit = end;
    vm->run.stack_end = end;
}

COLD bool frame_require_room(Vm *vm)
{
    if (vm->run.depth_left <= 0 || vm->run.top >= vm->run.stack_ceiling)
        raise_error(vm, EXC_RecursionError, "maximum recursion depth exceeded");
    if (vm->run.top >= vm->run.stack_end) {
        size_t end = step_above(stack_offset(vm, vm->run.top));

        heap_charge(vm, end - stack_offset(vm, vm->run.stack_end));
        move_stack_end(vm, end);
    }
    return is_tracing(vm);
}

void execution_trim(Vm *vm)
{
    size_t end = stack_offset(vm, vm->run.stack_end);
    size_t kept = step_above(stack_offset(vm, vm->run.top) + VM_STACK_RESERVE);

    if (kept >= end)
        return;
    os_discard((char *)vm->run.stack_base + kept, end - kept);
    heap_refund(vm, end - kept);
    move_stack_end(vm, kept);
}

void execution_end(Vm *vm)
{
    if (!vm->run.stack_base)
        return;
    if (vm->heap.collector)
        heap_refund(vm, stack_offset(vm, vm->run.stack_end) - VM_STACK_STEP);
    os_release(vm->run.stack_base, stack_offset(vm, vm->run.stack_ceiling) + VM_STACK_RESERVE);
    vm->run.top = vm->run.stack_base = vm->run.stack_limit = vm->run.stack_end = vm->run.stack_ceiling = NULL;
}

/* ---- Frame objects ---- */

/* The frame is being changed from outside, and it may be asleep. */
static void frame_stir(Vm *vm, const Frame *frame)
{
    Frame *innermost = vm->run.frame;

    if (innermost && frame == innermost->caller)
        innermost->flags &= ~FRAME_CALLERS_SLEEP;
    else if (frame != innermost)
        vm->heap.frames_are_stirred = true;
}

static size_t detached_size(const Frame *frame)
{
    return sizeof(Frame) + frame->routine->fixed_count * sizeof(Value);
}

FrameObject *frame_object(Vm *vm, Frame *frame)
{
    if (frame->object)
        return frame->object;

    FrameObject *object =
        object_new_sized(vm, type_from_spec(vm, &frame_spec), sizeof(FrameObject) + detached_size(frame));
    object->frame = frame;
    object->traces_lines = true;
    object->traced_line = frame->routine->lowering == LOWERING_TRACED ? frame_line(frame) : -1;
    frame->object = object;
    frame_stir(vm, frame);
    if (frame_is_generators(frame)) {
        gc_init(object->generator, to_value(frame_generator(frame)));
        gc_touch(vm, frame_generator(frame));
    }
    return object;
}

FrameObject *frame_object_back(Vm *vm, FrameObject *object)
{
    if (object->finished)
        return object->back;
    return object->frame->caller ? frame_object(vm, object->frame->caller) : NULL;
}

void frame_detach(Vm *vm, Frame *frame)
{
    FrameObject *object = frame->object;

    object->frame = memcpy(object + 1, frame, detached_size(frame));
    object->frame->caller = NULL;
    object->finished = true;
    gc_clear(vm, object, generator);
    gc_end_view(vm, object);
    gc_init(object->back, frame->caller && !frame_is_generators(frame) ? frame->caller->object : NULL);
    gc_touch(vm, object);
    frame->object = NULL;
}

void frame_object_clear(Vm *vm, FrameObject *object)
{
    gc_drop_all(vm, object);
    memset(object->frame->registers, 0, object->frame->routine->fixed_count * sizeof(Value));
}

/* ---- Looking into a frame ---- */

Code *frame_code(const Frame *frame)
{
    return frame->routine->code;
}

/* To a finalizer, a frame that has stopped for it is still at the step that dropped the object. */
int frame_offset(const Frame *frame)
{
    const Site *site = routine_site(frame->routine, frame->pc);

    return frame->flags & FRAME_IS_STOPPED ? site->earlier : site->offset;
}

int frame_line(const Frame *frame)
{
    const FrameObject *object = frame->object;

    if (object && object->trace_function && object->traced_line >= 0 && frame_code(frame)->version->number < 310)
        return object->traced_line;
    return code_line_at(frame_code(frame), frame_offset(frame));
}

Value frame_namespace(const Frame *frame)
{
    return frame->routine->has_namespace ? frame->registers[frame->routine->namespace] : EMPTY;
}

static int variable_kind(const Frame *frame, size_t index)
{
    return (uint8_t)frame_code(frame)->local_kinds->data[index];
}

static Cell *variable_cell(const Frame *frame, size_t index)
{
    Value content = frame->registers[index];
    return variable_kind(frame, index) & (LOCAL_CELL | LOCAL_FREE) && content && is_cell(content) ? as_cell(content)
                                                                                                  : NULL;
}

Value frame_get_variable(const Frame *frame, size_t index)
{
    const Cell *cell = variable_cell(frame, index);
    return cell ? cell->contents : frame->registers[index];
}

void frame_set_variable(Vm *vm, FrameObject *object, size_t index, Value value)
{
    Cell *cell = variable_cell(object->frame, index);

    if (cell) {
        gc_set(vm, cell, contents, value);
        return;
    }
    if (object->finished)
        gc_drop(vm, object, object->frame->registers[index]);
    else
        frame_let_go(vm, object->frame);
    object->frame->registers[index] = value;
    frame_stir(vm, object->frame);
    gc_touch(vm, object->generator ? object->generator : to_value(object));
}

/* Outside a function, only a comprehension's variables live in registers. */
static bool has_hidden_variables(const Frame *frame)
{
    for (size_t i = 0; i < frame_code(frame)->local_names->len; i++) {
        if (variable_kind(frame, i) & LOCAL_HIDDEN && frame_get_variable(frame, i))
            return true;
    }
    return false;
}

/* Before 3.13 a call has one dict for locals(), so what exec() puts there stays. A class's free variables are left out.
 */
static Value refresh_shared_locals(Vm *vm, Frame *frame, Value namespace)
{
    const Code *code = frame_code(frame);
    size_t count = code->local_names->len - (code->flags & CODE_OPTIMIZED ? 0 : code->free_count);

    if (!namespace) {
        FrameObject *object = frame_object(vm, frame);

        if (!object->extra_locals)
            gc_set(vm, object, extra_locals, dict_new(vm));
        namespace = to_value(object->extra_locals);
    }
    for (size_t i = 0; i < count; i++) {
        Value name = code->local_names->items[i], value = frame_get_variable(frame, i);

        if (value || get_item_optional(vm, namespace, name))
            set_item(vm, namespace, name, value);
    }
    return namespace;
}

Value frame_locals(Vm *vm, Frame *frame)
{
    const Tuple *names = frame_code(frame)->local_names;
    int version = frame_code(frame)->version->number;
    Value namespace = frame_namespace(frame);

    if (version < (namespace ? 300 : 313))
        return refresh_shared_locals(vm, frame, namespace);
    if (namespace && !has_hidden_variables(frame))
        return namespace;

    Dict *snapshot = dict_new(vm);
    if (namespace)
        dict_update(vm, snapshot, namespace);
    for (size_t i = 0; i < names->len; i++) {
        Value value = frame_get_variable(frame, i);
        if (value)
            dict_set(vm, snapshot, names->items[i], value);
    }
    if (frame->object && frame->object->extra_locals)
        dict_update(vm, snapshot, to_value(frame->object->extra_locals));
    return to_value(snapshot);
}

Dict *current_globals(Vm *vm)
{
    return vm->run.frame ? vm->run.frame->function->globals : NULL;
}

Value current_builtins(Vm *vm)
{
    return vm->run.frame ? vm->run.frame->function->builtins : to_value(vm->roots.builtins);
}

static Value enclosing_class(Vm *vm, const Frame *frame)
{
    const Code *code = frame_code(frame);

    for (size_t i = code->local_names->len - code->free_count; i < code->local_names->len; i++) {
        if (code->local_names->items[i] != to_value(NAME("__class__")))
            continue;

        Value class = frame_get_variable(frame, i);
        if (!class)
            raise_error(vm, EXC_RuntimeError, "super(): empty __class__ cell");
        if (!is_type(class))
            raise_error(vm, EXC_RuntimeError, "super(): __class__ is not a type (%T)", class);
        return class;
    }
    raise_error(vm, EXC_RuntimeError, "super(): __class__ cell not found");
}

void current_super_arguments(Vm *vm, Value *class, Value *instance)
{
    const Frame *frame = vm->run.frame;

    if (!frame)
        raise_error(vm, EXC_RuntimeError, "super(): no current frame");
    if (frame_code(frame)->argument_count == 0)
        raise_error(vm, EXC_RuntimeError, "super(): no arguments");
    *instance = frame_get_variable(frame, 0);
    if (!*instance)
        raise_error(vm, EXC_RuntimeError, "super(): arg[0] deleted");
    *class = enclosing_class(vm, frame);
}
