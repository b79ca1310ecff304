/* The traceback type. The interpreter makes the entries as an exception leaves each frame. */
#include "interp/frame.h"
#include "object/object.h"

static bool is_traceback(Vm *vm, Value value)
{
    return has_spec(vm, value, &traceback_spec);
}

static Value traceback_create(Vm *vm, Value class, const Arg *arg)
{
    if (!has_spec(vm, arg[1].value, &frame_spec))
        raise_error(vm, EXC_TypeError, "traceback() argument 'tb_frame' must be frame, not %T", arg[1].value);
    if (arg[0].value != NONE && !is_traceback(vm, arg[0].value))
        raise_error(vm, EXC_TypeError, "expected traceback object or None, got '%T'", arg[0].value);

    Traceback *traceback = NEW(vm, traceback_spec);
    gc_set(vm, traceback, next, arg[0].value == NONE ? NULL : (Traceback *)arg[0].value);
    gc_set(vm, traceback, frame, arg[1].value);
    gc_set(vm, traceback, code, frame_code(((FrameObject *)arg[1].value)->frame));
    traceback->offset = (int)arg[2].index;
    traceback->line = (int)arg[3].index;
    return to_value(traceback);
}

static Value get_next(Vm *vm, Value self)
{
    return to_value_or_none(((Traceback *)self)->next);
}

static void set_next(Vm *vm, Value self, Value value)
{
    if (!value)
        raise_error(vm, EXC_TypeError, "can't delete tb_next attribute");
    if (value != NONE && !is_traceback(vm, value))
        raise_error(vm, EXC_TypeError, "expected traceback object, got '%T'", value);

    Traceback *next = value == NONE ? NULL : (Traceback *)value;
    for (const Traceback *entry = next; entry; entry = entry->next) {
        if (to_value(entry) == self)
            raise_error(vm, EXC_ValueError, "traceback loop detected");
    }
    gc_set(vm, (Traceback *)self, next, next);
}

static Value get_line(Vm *vm, Value self)
{
    Traceback *traceback = (Traceback *)self;

    if (traceback->line == -1) {
        code_load(vm, traceback->code);
        traceback->line = code_line_at(traceback->code, traceback->offset);
    }
    return traceback->line == -1 ? NONE : small_int(traceback->line);
}

static Value traceback_dir(Vm *vm, Value self, const Arg *arg)
{
    Value names[] = {to_value(NAME("tb_frame")), to_value(NAME("tb_next")), to_value(NAME("tb_lasti")),
                     to_value(NAME("tb_lineno"))};

    return to_value(list_from_array(vm, names, COUNT_OF(names)));
}

static const Accessor traceback_accessors[] = {
    {"tb_next", get_next, set_next, "The entry one call nearer to the raise, or None."},
    {"tb_lineno", get_line, NULL, "The line that was running."},
    {0},
};

static const Member traceback_members[] = {
    {"tb_frame", offsetof(Traceback, frame), 0, "The frame that the exception passed through."},
    {"tb_lasti", offsetof(Traceback, offset), MEMBER_INT, "The offset of the instruction that was running."},
    {0},
};

const TypeSpec traceback_spec = {
    .name = "traceback",
    .size = sizeof(Traceback),
    .traced = TRACED(Traceback, next, code),
    .create = {"traceback(tb_next, tb_frame, tb_lasti: int, tb_lineno: int)", traceback_create,
               "One step of the path that an exception has taken."},
    .methods = (const Method[]){{"__dir__()", traceback_dir, "The names of the entry's fields."}, {0}},
    .accessors = traceback_accessors,
    .members = traceback_members,
};
