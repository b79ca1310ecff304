/* PickleBuffer: marks a buffer as one that a pickle may carry out of band. It is a thin cover for a view, so a
 * memoryview of it has the original exporter as its object. */
#include "object/memoryview/view.h"

typedef struct PickleBuffer {
    Object object;
    REF(MemoryView) view; /* nobody else has it */
} PickleBuffer;

MemoryView *pickle_buffer_view(Vm *vm, Value self)
{
    MemoryView *view = ((PickleBuffer *)self)->view;

    if (!view->export)
        raise_error(vm, EXC_ValueError, "operation forbidden on released PickleBuffer object");
    return view;
}

static Value pickle_buffer_create(Vm *vm, Value class, const Arg *arg)
{
    if (!has_buffer(vm, arg[0].value))
        raise_error(vm, EXC_TypeError, "a bytes-like object is required, not '%T'", arg[0].value);

    MemoryView *view = (MemoryView *)memoryview_new(vm, arg[0].value);
    PickleBuffer *buffer = object_new(vm, as_type(class));
    gc_set(vm, buffer, view, view);
    return to_value(buffer);
}

static void pickle_buffer_export(Vm *vm, Value self, Buffer *buffer, int flags)
{
    view_get_buffer(vm, to_value(pickle_buffer_view(vm, self)), buffer, flags);
}

static void pickle_buffer_end_export(Vm *vm, Value self, Buffer *buffer)
{
    view_release_buffer(vm, to_value(((PickleBuffer *)self)->view), buffer);
}

static Value pickle_buffer_raw(Vm *vm, Value self, const Arg *arg)
{
    const MemoryView *base = pickle_buffer_view(vm, self);

    if (!buffer_is_contiguous(&base->buffer, 'A'))
        raise_error(vm, EXC_BufferError, "cannot extract raw buffer from non-contiguous buffer");

    MemoryView *view = view_derive(vm, base, 1);
    view->buffer.format = "B";
    view->buffer.item_size = 1;
    view->item = item_format_find("B");
    view->extents[0] = (ptrdiff_t)view->buffer.size;
    view_pack_strides(view);
    return to_value(view);
}

static Value pickle_buffer_release(Vm *vm, Value self, const Arg *arg)
{
    memoryview_release(vm, to_value(((PickleBuffer *)self)->view));
    return NONE;
}

static const Method pickle_buffer_methods[] = {
    {"raw()", pickle_buffer_raw, "Return a memoryview of the bytes, which must be contiguous."},
    {"release()", pickle_buffer_release, "Let go of the underlying buffer."},
    {0},
};

const TypeSpec pickle_buffer_spec = {
    .name = "pickle.PickleBuffer",
    .size = sizeof(PickleBuffer),
    .flags = TYPE_WEAKLY_REFERABLE,
    .traced = TRACED(PickleBuffer, view, view),
    .create = {"PickleBuffer(buffer, /)", pickle_buffer_create, "A buffer that may be pickled out of band."},
    .slots = {.get_buffer = pickle_buffer_export, .release_buffer = pickle_buffer_end_export},
    .methods = pickle_buffer_methods,
};
