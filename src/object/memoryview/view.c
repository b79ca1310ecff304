/* The memoryview type: casts, conversions and attributes. */
#include "object/memoryview/view.h"

#include "object/bytes.h"

static const Buffer *live_buffer(Vm *vm, Value self)
{
    return &view_live(vm, self)->buffer;
}

static Value view_create(Vm *vm, Value class, const Arg *arg)
{
    return memoryview_new(vm, arg[0].value);
}

static Value view_from_flags(Vm *vm, Value class, const Arg *arg)
{
    return memoryview_with_flags(vm, arg[0].value, (int)arg[1].index);
}

static Value view_enter(Vm *vm, Value self, const Arg *arg)
{
    return to_value(view_live(vm, self));
}

static Value view_release(Vm *vm, Value self, const Arg *arg)
{
    memoryview_release(vm, self);
    return NONE;
}

static Value view_to_read_only(Vm *vm, Value self, const Arg *arg)
{
    MemoryView *view = (MemoryView *)memoryview_new(vm, self);

    view->buffer.read_only = true;
    return to_value(view);
}

static Value view_to_bytes(Vm *vm, Value self, const Arg *arg)
{
    const Buffer *buffer = live_buffer(vm, self);
    const char *order = arg[0].text ? arg[0].text : "C";

    if (strlen(order) != 1 || !strchr("CFA", *order))
        raise_error(vm, EXC_ValueError, "order must be 'C', 'F' or 'A'");

    Bytes *bytes = bytes_new(vm, NULL, buffer->size);
    buffer_copy_out(buffer, bytes->data, *order);
    return to_value(bytes);
}

static Value view_hex(Vm *vm, Value self, const Arg *arg)
{
    Span span = buffer_flat_span(vm, self);
    return to_value(bytes_to_hex(vm, span.data, span.size, arg[0].value, arg[1].index));
}

/* ---- Casts ---- */

static void check_cast(Vm *vm, const Buffer *buffer, Value shape)
{
    if (!buffer_is_contiguous(buffer, 'C'))
        raise_error(vm, EXC_TypeError, "memoryview: casts are restricted to C-contiguous views");
    if ((shape || buffer->dimensions != 1) && buffer->size == 0)
        raise_error(vm, EXC_TypeError, "memoryview: cannot cast view with zeros in shape or strides");
    if (shape && !is_list(shape) && !is_tuple(shape))
        raise_error(vm, EXC_TypeError, "shape must be a list or a tuple");
}

static const ItemFormat *cast_format(Vm *vm, const MemoryView *base, const char *format)
{
    const ItemFormat *item = item_format_find(format);

    if (!item)
        raise_error(vm, EXC_ValueError,
                    "memoryview: destination format must be a native single character format prefixed with an "
                    "optional '@'");
    if (!item_is_byte(item) && !item_is_byte(base->item))
        raise_error(vm, EXC_TypeError, "memoryview: cannot cast between two non-byte formats");
    if (base->buffer.size % item->size)
        raise_error(vm, EXC_TypeError, "memoryview: length is not a multiple of itemsize");
    return item;
}

/* Writes the lengths, which must account for every byte of the buffer, and gives their number. */
static int cast_shape(Vm *vm, const Buffer *buffer, const Tuple *shape, ptrdiff_t size, ptrdiff_t *lengths)
{
    if (shape->len > VIEW_MAX_DIMENSIONS)
        raise_error(vm, EXC_ValueError, "memoryview: number of dimensions must not exceed %d", VIEW_MAX_DIMENSIONS);
    if (buffer->dimensions != 1 && shape->len != 1)
        raise_error(vm, EXC_TypeError, "memoryview: cast must be 1D -> ND or ND -> 1D");
    for (size_t i = 0; i < shape->len; i++) {
        if (!is_int(shape->items[i]))
            raise_error(vm, EXC_TypeError, "memoryview.cast(): elements of shape must be integers");
        lengths[i] = to_ptrdiff(vm, shape->items[i]);
        if (lengths[i] <= 0)
            raise_error(vm, EXC_ValueError, "memoryview.cast(): elements of shape must be integers > 0");
        if (__builtin_mul_overflow(size, lengths[i], &size))
            raise_error(vm, EXC_ValueError, "memoryview.cast(): product(shape) > SSIZE_MAX");
    }
    if ((size_t)size != buffer->size)
        raise_error(vm, EXC_TypeError, "memoryview: product(shape) * itemsize != buffer size");
    return (int)shape->len;
}

static Value view_cast(Vm *vm, Value self, const Arg *arg)
{
    const Buffer *buffer = live_buffer(vm, self);
    const char *format = arg[0].text;
    Value shape = arg[1].value;

    check_cast(vm, buffer, shape);
    const ItemFormat *item = cast_format(vm, (MemoryView *)self, format);
    ptrdiff_t lengths[VIEW_MAX_DIMENSIONS] = {(ptrdiff_t)(buffer->size / item->size)};
    int dimensions = shape ? cast_shape(vm, buffer, tuple_from_iterable(vm, shape), item->size, lengths) : 1;

    MemoryView *view = view_derive(vm, view_live(vm, self), dimensions);
    view->item = item;
    view->buffer.format = item->text + (*format != '@');
    view->buffer.item_size = item->size;
    memcpy(view->extents, lengths, (size_t)dimensions * sizeof *lengths);
    view_pack_strides(view);
    return to_value(view);
}

/* ---- Slots and attributes ---- */

static Value view_repr(Vm *vm, Value self)
{
    return to_value(str_format(vm, "<%smemory at %p>", ((MemoryView *)self)->export ? "" : "released ",
                               (void *)(uintptr_t)value_identity(vm, self)));
}

static size_t view_len(Vm *vm, Value self)
{
    const Buffer *buffer = live_buffer(vm, self);

    if (buffer->dimensions == 0)
        raise_error(vm, EXC_TypeError, "0-dim memory has no length");
    return (size_t)buffer->shape[0];
}

static Hash view_hash(Vm *vm, Value self)
{
    MemoryView *view = (MemoryView *)self;

    if (view->hash)
        return view->hash;
    if (!live_buffer(vm, self)->read_only)
        raise_error(vm, EXC_ValueError, "cannot hash writable memoryview object");
    if (!item_is_byte(view->item))
        raise_error(vm, EXC_ValueError, "memoryview: hashing is restricted to formats 'B', 'b' or 'c'");
    value_hash(vm, memoryview_exporter(self)); /* refuses one that can change */

    Span span = buffer_flat_span(vm, self);
    return view->hash = hash_of_bytes(vm, span.data, span.size);
}

static Value extents_tuple(Vm *vm, const ptrdiff_t *extents, int count)
{
    Tuple *tuple = tuple_new(vm, (size_t)count);

    for (size_t i = 0; i < tuple->len; i++)
        tuple_set(vm, tuple, i, int_from_int64(vm, extents[i]));
    return to_value(tuple);
}

#define GETTER(name, expression)                      \
    static Value get_##name(Vm *vm, Value self)       \
    {                                                 \
        const Buffer *buffer = live_buffer(vm, self); \
        (void)buffer;                                 \
        return expression;                            \
    }

GETTER(exporter, memoryview_exporter(self))
GETTER(size, small_int((int64_t)buffer->size))
GETTER(read_only, bool_value(buffer->read_only))
GETTER(item_size, small_int((int64_t)buffer->item_size))
GETTER(format, to_value(str_from_text(vm, buffer->format)))
GETTER(dimensions, small_int(buffer->dimensions))
GETTER(shape, extents_tuple(vm, buffer->shape, buffer->dimensions))
GETTER(strides, extents_tuple(vm, buffer->strides, buffer->dimensions))
GETTER(suboffsets, to_value(tuple_new(vm, 0)))
GETTER(c_contiguous, bool_value(buffer_is_contiguous(buffer, 'C')))
GETTER(fortran_contiguous, bool_value(buffer_is_contiguous(buffer, 'F')))
GETTER(contiguous, bool_value(buffer_is_contiguous(buffer, 'A')))

static const Accessor view_accessors[] = {
    {"obj", get_exporter, NULL, "The object whose memory this is."},
    {"nbytes", get_size, NULL, "The size of all the items, in bytes."},
    {"readonly", get_read_only, NULL, "Whether writing is forbidden."},
    {"itemsize", get_item_size, NULL, "The size of one item, in bytes."},
    {"format", get_format, NULL, "The format of one item, as in the struct module."},
    {"ndim", get_dimensions, NULL, "The number of dimensions."},
    {"shape", get_shape, NULL, "The length of each dimension."},
    {"strides", get_strides, NULL, "The bytes from one item to the next, in each dimension."},
    {"suboffsets", get_suboffsets, NULL, "Empty: no exporter has arrays of pointers."},
    {"c_contiguous", get_c_contiguous, NULL, "Whether the items lie in C order, without gaps."},
    {"f_contiguous", get_fortran_contiguous, NULL, "Whether the items lie in Fortran order, without gaps."},
    {"contiguous", get_contiguous, NULL, "Whether the items lie in either order, without gaps."},
    {0},
};

static const Method view_methods[] = {
    {"cast(format: text, shape = ?)", view_cast, "A view of the same bytes with another format or shape."},
    {"hex(sep = ?, bytes_per_sep: int = 1)", view_hex, "As bytes.hex.\n\n>>> memoryview(b'abc')[::2].hex()\n'6163'"},
    {"release()", view_release, "Let go of the memory. The view can't be used afterwards."},
    {"tobytes(order: text | None = 'C')", view_to_bytes, "A copy of the items in C order, Fortran order or either."},
    {"tolist()", view_to_list, "The items, in one level of lists for each dimension."},
    {"toreadonly()", view_to_read_only, "A view of the same memory that can't write to it."},
    {"@classmethod _from_flags(object, flags: int)", view_from_flags, "A view that asks for these BufferFlags."},
    {"__enter__()", view_enter, "Return the view."},
    {"__exit__(*exc_info)", view_release, "Release the view."},
    {0},
};

const TypeSpec memoryview_spec = {
    .name = "memoryview",
    .size = sizeof(MemoryView),
    .flags = TYPE_VARIABLE_SIZE | TYPE_WEAKLY_REFERABLE | TYPE_MATCHES_SEQUENCE,
    .traced = TRACED(MemoryView, export, export),
    .create = {"memoryview(object)", view_create, "A view of an object's memory, without a copy."},
    .slots =
        {
            .repr = view_repr,
            .hash = view_hash,
            .compare = view_compare,
            .len = view_len,
            .get_item = view_get_item,
            .set_item = view_set_item,
            .iter = view_iter,
            .get_buffer = view_get_buffer,
            .release_buffer = view_release_buffer,
        },
    .methods = view_methods,
    .accessors = view_accessors,
};
