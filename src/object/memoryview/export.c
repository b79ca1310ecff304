/* The life of a memoryview.
 *
 * A view and all its slices and casts share one Export, which holds the exporter's buffer. It ends when the last of
 * them is released, or else when it dies; so only the Export has a finalizer, and a slice is cheap.
 */
#include "heap/mortal.h"
#include "object/memoryview/view.h"

typedef struct Export {
    Object object;
    Field exporter;
    Buffer buffer;
    void (*release)(Vm *vm, Value self, Buffer *buffer); /* NULL if there is nothing (left) to do */
    size_t views;                                        /* not yet released, though they may be dead */
} Export;

static void export_end(Vm *vm, Value self)
{
    Export *export = (Export *)self;
    __typeof__(export->release) release = export->release;

    export->release = NULL;
    gc_cancel_finalizer(vm, export);
    if (release)
        release(vm, export->exporter, &export->buffer);
}

static const TypeSpec export_spec = {
    .name = "managedbuffer",
    .size = sizeof(Export),
    .flags = TYPE_INTERNAL | TYPE_FINALIZES_ON_REQUEST,
    .traced = TRACED(Export, exporter, exporter) | TRACED(Export, buffer.delegate, buffer.delegate),
    .slots = {.finalize = export_end},
};

static Export *export_begin(Vm *vm, Value exporter, const Slots *slots, int flags)
{
    Export *export = NEW(vm, export_spec);
    Buffer buffer;

    gc_set(vm, export, exporter, exporter);
    if (slots->release_buffer)
        gc_register_finalizer(vm, export, STAKE_ACTION);
    buffer_acquire_from_slots(vm, exporter, slots, &buffer, flags);
    export->buffer = buffer;
    export->release = slots->release_buffer;
    gc_touch(vm, export);
    return export;
}

/* Programs resize right after dropping a view, as in `bytes(memoryview(data)[:n]); del data[:n]`. */
static bool has_exports(Vm *vm, Value exporter, const size_t *exports)
{
    if (*exports)
        gc_settle(vm, STAKE_ACTION, exporter);
    if (*exports)
        gc_settle_thoroughly(vm, STAKE_ACTION, exporter);
    return *exports;
}

void buffer_require_no_exports(Vm *vm, const void *exporter, const size_t *exports, const char *message)
{
    if (has_exports(vm, to_value(exporter), exports))
        raise_error(vm, EXC_BufferError, "%s", message);
}

static MemoryView *view_allocate(Vm *vm, Export *export, const Buffer *buffer, int dimensions)
{
    size_t size = sizeof(MemoryView) + 2 * (size_t)dimensions * sizeof(ptrdiff_t);
    MemoryView *view = object_new_sized(vm, type_from_spec(vm, &memoryview_spec), size);

    gc_set(vm, view, export, export);
    export->views++;
    view->buffer = *buffer;
    view->buffer.dimensions = dimensions;
    view->buffer.shape = view->extents;
    view->buffer.strides = view->extents + dimensions;
    view->buffer.delegate = EMPTY;
    for (int i = 0; buffer->strides && dimensions == buffer->dimensions && i < dimensions; i++) {
        view->extents[i] = buffer->shape[i];
        view->extents[dimensions + i] = buffer->strides[i];
    }
    return view;
}

MemoryView *view_derive(Vm *vm, const MemoryView *base, int dimensions)
{
    MemoryView *view = view_allocate(vm, base->export, &base->buffer, dimensions);

    view->item = base->item;
    return view;
}

void view_pack_strides(MemoryView *view)
{
    ptrdiff_t stride = (ptrdiff_t)view->buffer.item_size;

    for (int i = view->buffer.dimensions - 1; i >= 0; i--) {
        view->extents[view->buffer.dimensions + i] = stride;
        stride *= view->extents[i];
    }
}

Value memoryview_from_slots(Vm *vm, Value exporter, const Slots *slots, int flags)
{
    Export *export = export_begin(vm, exporter, slots, flags);
    const Buffer *buffer = &export->buffer;
    MemoryView *view = view_allocate(vm, export, buffer, buffer->dimensions);

    if (!buffer->strides) {
        view->extents[0] = (ptrdiff_t)(buffer->size / buffer->item_size);
        view_pack_strides(view);
    }
    view->item = item_format_find(buffer->format);
    return to_value(view);
}

Value memoryview_with_flags(Vm *vm, Value exporter, int flags)
{
    if (type_of(vm, exporter)->spec == &pickle_buffer_spec)
        exporter = to_value(pickle_buffer_view(vm, exporter));
    if (has_spec(vm, exporter, &memoryview_spec)) {
        const MemoryView *base = view_live(vm, exporter);
        return to_value(view_derive(vm, base, base->buffer.dimensions));
    }
    if (!has_buffer(vm, exporter))
        raise_error(vm, EXC_TypeError, "memoryview: a bytes-like object is required, not '%T'", exporter);
    return memoryview_from_slots(vm, exporter, &type_of(vm, exporter)->slots, flags);
}

Value memoryview_new(Vm *vm, Value exporter)
{
    return memoryview_with_flags(vm, exporter, BUFFER_FULL_READ_ONLY);
}

void memoryview_release(Vm *vm, Value self)
{
    MemoryView *view = (MemoryView *)self;

    if (has_exports(vm, self, &view->exports))
        raise_error(vm, EXC_BufferError, "memoryview has %zu exported buffer%s", view->exports,
                    view->exports == 1 ? "" : "s");

    Export *export = view->export;
    gc_clear(vm, view, export);
    if (export && --export->views == 0)
        export_end(vm, to_value(export));
}

void memoryview_release_if_unused(Vm *vm, Value self)
{
    if (!((MemoryView *)self)->exports)
        memoryview_release(vm, self);
}

Value memoryview_exporter(Value self)
{
    const Export *export = ((MemoryView *)self)->export;
    return export ? export->exporter : EMPTY;
}

void raise_view_released(Vm *vm)
{
    raise_error(vm, EXC_ValueError, "operation forbidden on released memoryview object");
}

/* ---- A view as an exporter ---- */

static bool requests(int flags, int request)
{
    return (flags & request) == request;
}

/* What keeps the buffer from meeting the request, or NULL. */
static const char *shortcoming(const Buffer *buffer, int flags)
{
    if (requests(flags, BUFFER_WRITABLE) && buffer->read_only)
        return "writable";
    if ((requests(flags, BUFFER_C_CONTIGUOUS) || !requests(flags, BUFFER_STRIDES)) &&
        !buffer_is_contiguous(buffer, 'C'))
        return "C-contiguous";
    if (requests(flags, BUFFER_FORTRAN_CONTIGUOUS) && !buffer_is_contiguous(buffer, 'F'))
        return "Fortran contiguous";
    if (requests(flags, BUFFER_ANY_CONTIGUOUS) && !buffer_is_contiguous(buffer, 'A'))
        return "contiguous";
    return NULL;
}

void view_get_buffer(Vm *vm, Value self, Buffer *buffer, int flags)
{
    MemoryView *view = view_live(vm, self);
    const char *lacks = shortcoming(&view->buffer, flags);

    if (lacks)
        raise_error(vm, EXC_BufferError, "memoryview: underlying buffer is not %s", lacks);
    if (requests(flags, BUFFER_SHAPE))
        *buffer = view->buffer;
    else if (requests(flags, BUFFER_FORMAT))
        raise_error(vm, EXC_BufferError, "memoryview: cannot cast to unsigned bytes if the format flag is present");
    else
        *buffer = (Buffer){.data = view->buffer.data,
                           .size = view->buffer.size,
                           .read_only = view->buffer.read_only,
                           .is_foreign = view->buffer.is_foreign};
    view->exports++;
}

void view_release_buffer(Vm *vm, Value self, Buffer *buffer)
{
    ((MemoryView *)self)->exports--;
}
