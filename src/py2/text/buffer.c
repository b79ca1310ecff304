/* buffer: a read-only window on another object's bytes, which behaves much as a str. */
#include "object/buffer.h"

#include "object/slice.h"
#include "py2/sequences.h"
#include "py2/text/strings.h"

typedef struct Window {
    Object object;
    Field base;
    ptrdiff_t offset, size; /* -1 for up to the end */
} Window;

/* The base may have changed its size. */
static Span window_span(Vm *vm, Value self)
{
    const Window *window = (Window *)self;
    Buffer whole = buffer_glance(vm, window->base, BUFFER_SIMPLE);
    size_t start = MIN((size_t)window->offset, whole.size);

    return (Span){whole.data + start, MIN((size_t)window->size, whole.size - start)};
}

static Value window_create(Vm *vm, Value class, const Arg *arg)
{
    if (!has_buffer(vm, arg[0].value) || has_spec(vm, arg[0].value, &memoryview_spec))
        raise_error(vm, EXC_TypeError, "buffer object expected");
    if (arg[1].index < 0 || arg[2].index < -1)
        raise_error(vm, EXC_ValueError, "%s must be zero or positive", arg[1].index < 0 ? "offset" : "size");

    Window *window = object_new(vm, as_type(class));
    gc_init(window->base, arg[0].value);
    window->offset = arg[1].index;
    window->size = arg[2].index;
    return to_value(window);
}

static void window_get_buffer(Vm *vm, Value self, Buffer *buffer, int flags)
{
    stack_check(vm);

    Span span = window_span(vm, self);
    *buffer = (Buffer){.data = span.data, .size = span.size, .read_only = true};
}

static Value window_str(Vm *vm, Value self)
{
    Span span = window_span(vm, self);
    return string_new(vm, span.data, span.size);
}

static Value window_repr(Vm *vm, Value self)
{
    const Window *window = (Window *)self;
    return to_value(str_format(vm, "<read-only buffer for 0x%zx, size %td, offset %td at 0x%zx>",
                               shown_address(vm, window->base), window->size, window->offset, shown_address(vm, self)));
}

static Hash window_hash(Vm *vm, Value self)
{
    return value_hash(vm, window_str(vm, self));
}

static Value window_compare(Vm *vm, Value self, Value other, CompareOp op)
{
    if (!has_spec(vm, other, &buffer_object_spec))
        return NOT_IMPLEMENTED;
    return strings_compare(vm, window_str(vm, self), window_str(vm, other), op);
}

static size_t window_len(Vm *vm, Value self)
{
    return window_span(vm, self).size;
}

static Value window_get_item(Vm *vm, Value self, Value key)
{
    SliceBounds bounds = is_slice(key) ? slice_unpack(vm, as_slice(key)) : (SliceBounds){to_subscript(vm, key), 0, 1};
    Span span = window_span(vm, self);

    if (!is_slice(key) && !index_resolve(&bounds.start, span.size))
        raise_error(vm, EXC_IndexError, "buffer index out of range");

    Bytes *items = bytes_new(vm, NULL, is_slice(key) ? slice_fit(&bounds, span.size) : 1);
    for (size_t i = 0; i < items->size; i++)
        items->data[i] = span.data[bounds.start + (ptrdiff_t)i * bounds.step];
    return string_canonical(vm, to_value(items));
}

static Value window_concat(Vm *vm, Value self, Value other)
{
    Span right = string_argument(vm, other);
    return strings_concat(vm, window_str(vm, self), string_new(vm, right.data, right.size));
}

static Value window_repeat(Vm *vm, Value self, ptrdiff_t count)
{
    return text_repeat(vm, window_str(vm, self), count);
}

const TypeSpec buffer_object_spec = {
    .name = "buffer",
    .size = sizeof(Window),
    .traced = TRACED(Window, base, base),
    .create = {"buffer(object, offset: index = 0, size: index = -1, /)", window_create,
               "A read-only window on part of an object's bytes."},
    .slots = {.repr = window_repr,
              .str = window_str,
              .hash = window_hash,
              .compare = window_compare,
              .len = window_len,
              .get_item = window_get_item,
              .concat = window_concat,
              .repeat = window_repeat,
              .get_buffer = window_get_buffer},
    .methods = (const Method[]){GET_SLICE_METHOD, {0}},
};
