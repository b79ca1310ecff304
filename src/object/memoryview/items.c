/* The items of a memoryview: subscripts, slices, iteration and comparison. */
#include "heap/interrupt.h"
#include "object/bytes.h"
#include "object/memoryview/view.h"
#include "object/slice.h"

static const ItemFormat item_formats[] = {
    {"@B", 1, MACHINE_UNSIGNED}, {"@b", 1, MACHINE_SIGNED}, {"@c", 1, MACHINE_UNSIGNED}, {"@?", 1, MACHINE_UNSIGNED},
    {"@H", 2, MACHINE_UNSIGNED}, {"@h", 2, MACHINE_SIGNED}, {"@I", 4, MACHINE_UNSIGNED}, {"@i", 4, MACHINE_SIGNED},
    {"@L", 8, MACHINE_UNSIGNED}, {"@l", 8, MACHINE_SIGNED}, {"@Q", 8, MACHINE_UNSIGNED}, {"@q", 8, MACHINE_SIGNED},
    {"@N", 8, MACHINE_UNSIGNED}, {"@n", 8, MACHINE_SIGNED}, {"@P", 8, MACHINE_UNSIGNED}, {"@e", 2, MACHINE_FLOAT},
    {"@f", 4, MACHINE_FLOAT},    {"@d", 8, MACHINE_FLOAT},
};

static const char *without_prefix(const char *format)
{
    return format + (*format == '@');
}

const ItemFormat *item_format_find(const char *text)
{
    for (size_t i = 0; i < COUNT_OF(item_formats); i++)
        if (strcmp(without_prefix(text), item_formats[i].text + 1) == 0)
            return &item_formats[i];
    return NULL;
}

static const ItemFormat *known_format(Vm *vm, const MemoryView *view)
{
    if (!view->item)
        raise_error(vm, EXC_NotImplementedError, "memoryview: format %s not supported", view->buffer.format);
    return view->item;
}

static Value item_load(Vm *vm, const ItemFormat *item, const char *at)
{
    if (item->text[1] == 'c')
        return to_value(bytes_new(vm, at, 1));
    if (item->text[1] == '?')
        return bool_value(*at);
    return machine_number_load(vm, at, item->class, item->size, false);
}

static bool item_accepts(Vm *vm, const ItemFormat *item, Value value)
{
    if (item->text[1] == 'c')
        return is_bytes(value);
    return item->text[1] == '?' || has_index(vm, value) ||
           (item->class == MACHINE_FLOAT && type_of(vm, value)->slots.to_float);
}

/* False if the value is out of range. */
static bool item_encode(Vm *vm, const ItemFormat *item, char *out, Value value)
{
    if (item->text[1] == 'c') {
        *out = as_bytes(value)->data[0];
        return as_bytes(value)->size == 1;
    }
    if (item->text[1] == '?')
        return machine_int_store(out, small_int(value_truth(vm, value)), item->class, 1, false);
    if (item->class == MACHINE_FLOAT)
        return machine_float_store(out, to_double(vm, value), item->size, false) || item->size != 2;
    return machine_int_store(out, to_index(vm, value), item->class, item->size, false);
}

static void item_store(Vm *vm, MemoryView *view, char *at, Value value)
{
    const ItemFormat *item = known_format(vm, view);
    char encoded[8];

    if (!item_accepts(vm, item, value))
        raise_error(vm, EXC_TypeError, "memoryview: invalid type for format '%s'", item->text + 1);
    if (!item_encode(vm, item, encoded, value))
        raise_error(vm, EXC_ValueError, "memoryview: invalid value for format '%s'", item->text + 1);
    view_live(vm, to_value(view));
    memcpy(at, encoded, item->size);
}

/* ---- Subscripts ---- */

static char *locate(Vm *vm, MemoryView *view, const Value *indexes, size_t count)
{
    const Buffer *buffer = &view->buffer;
    char *at = buffer->data;

    if (count < (size_t)buffer->dimensions)
        raise_error(vm, EXC_NotImplementedError, "%ssub-views are not implemented",
                    count == 1 ? "multi-dimensional " : "");
    if (count > (size_t)buffer->dimensions)
        raise_error(vm, EXC_TypeError, "cannot index %d-dimension view with %zu-element tuple", buffer->dimensions,
                    count);
    for (size_t i = 0; i < count; i++) {
        ptrdiff_t index = is_small_int(indexes[i]) ? as_small_int(indexes[i]) : to_subscript(vm, indexes[i]);
        if (!index_resolve(&index, (size_t)buffer->shape[i]))
            raise_error(vm, EXC_IndexError, "index out of bounds on dimension %zu", i + 1);
        at += index * buffer->strides[i];
    }
    view_live(vm, to_value(view));
    return at;
}

/* The item that a key other than a slice names. */
static char *locate_key(Vm *vm, MemoryView *view, Value key)
{
    if (view->buffer.dimensions == 0) {
        if (key != ELLIPSIS && !(is_tuple(key) && as_tuple(key)->len == 0))
            raise_error(vm, EXC_TypeError, "invalid indexing of 0-dim memory");
        return view->buffer.data;
    }
    if (is_small_int(key) || has_index(vm, key))
        return locate(vm, view, &key, 1);
    if (is_tuple(key)) {
        const Tuple *parts = as_tuple(key);
        size_t indexes = 0, slices = 0;
        for (size_t i = 0; i < parts->len; i++) {
            indexes += has_index(vm, parts->items[i]);
            slices += is_slice(parts->items[i]);
        }
        if (indexes == parts->len)
            return locate(vm, view, parts->items, parts->len);
        if (slices == parts->len)
            raise_error(vm, EXC_NotImplementedError, "multi-dimensional slicing is not implemented");
    }
    raise_error(vm, EXC_TypeError, "memoryview: invalid slice key");
}

/* Narrows the first dimension of a buffer, whose length and stride are written through the last two arguments. */
static void narrow(Buffer *buffer, SliceBounds bounds, ptrdiff_t *length, ptrdiff_t *stride)
{
    size_t count = slice_fit(&bounds, (size_t)*length);

    buffer->size = count ? buffer->size / (size_t)*length * count : 0;
    if (count)
        buffer->data += bounds.start * *stride;
    *length = (ptrdiff_t)count;
    *stride = (ptrdiff_t)((size_t)*stride * (size_t)bounds.step); /* can only wrap if there is no second item */
}

Value view_get_item(Vm *vm, Value self, Value key)
{
    MemoryView *view = view_live(vm, self);
    int dimensions = view->buffer.dimensions;

    if (dimensions == 0 && key == ELLIPSIS)
        return self;
    if (dimensions == 0 || !is_slice(key))
        return item_load(vm, known_format(vm, view), locate_key(vm, view, key));

    MemoryView *part = view_derive(vm, view, dimensions);
    narrow(&part->buffer, slice_unpack(vm, as_slice(key)), &part->extents[0], &part->extents[dimensions]);
    return to_value(part);
}

static bool same_shape(const Buffer *left, const Buffer *right)
{
    if (left->dimensions != right->dimensions)
        return false;
    if (left->dimensions == 1)
        return left->size / left->item_size == right->size / right->item_size;
    return memcmp(left->shape, right->shape, (size_t)left->dimensions * sizeof *left->shape) == 0;
}

static void assign_slice(Vm *vm, MemoryView *view, const Slice *slice, Value value)
{
    if (view->buffer.dimensions != 1)
        raise_error(vm, EXC_NotImplementedError, "memoryview slice assignments are currently restricted to ndim = 1");

    ptrdiff_t length = view->extents[0], stride = view->extents[1];
    Buffer target = view->buffer;
    target.shape = &length;
    target.strides = &stride;
    narrow(&target, slice_unpack(vm, slice), &length, &stride);

    Loans loans = {0};
    Buffer source = *loans_take_buffer(vm, &loans, value, BUFFER_FULL_READ_ONLY);
    view_live(vm, to_value(view));
    if (!same_shape(&target, &source) || strcmp(without_prefix(target.format), without_prefix(source.format)) != 0)
        raise_error(vm, EXC_ValueError, "memoryview assignment: lvalue and rvalue have different structures");
    if (!buffer_is_contiguous(&target, 'C') || !buffer_is_contiguous(&source, 'C')) { /* the two may overlap */
        char *copy = heap_payload(vm, source.size);
        buffer_copy_out(&source, copy, 'C');
        source.data = copy;
    }
    buffer_copy_in(&target, source.data);
    loans_end(vm, &loans);
}

void view_set_item(Vm *vm, Value self, Value key, Value value)
{
    MemoryView *view = view_live(vm, self);

    if (view->buffer.read_only)
        raise_error(vm, EXC_TypeError, "cannot modify read-only memory");
    if (!value)
        raise_error(vm, EXC_TypeError, "cannot delete memory");
    if (view->buffer.dimensions && is_slice(key))
        assign_slice(vm, view, as_slice(key), value);
    else
        item_store(vm, view, locate_key(vm, view, key), value);
}

/* ---- All the items ---- */

static Value nested_items(Vm *vm, const MemoryView *view, const char *at, int dimension)
{
    if (dimension == view->buffer.dimensions)
        return item_load(vm, known_format(vm, view), at);

    List *items = list_new(vm, (size_t)view->buffer.shape[dimension]);
    for (ptrdiff_t i = 0; i < view->buffer.shape[dimension]; i++)
        list_append(vm, items, nested_items(vm, view, at + i * view->buffer.strides[dimension], dimension + 1));
    return to_value(items);
}

Value view_to_list(Vm *vm, Value self, const Arg *arg)
{
    const MemoryView *view = view_live(vm, self);
    return nested_items(vm, view, view->buffer.data, 0);
}

/* Items are compared as values, whatever their formats; one of an unknown format equals nothing. */
static bool contents_equal(Vm *vm, const MemoryView *view, const Buffer *right)
{
    const Buffer *left = &view->buffer;
    const ItemFormat *left_item = view->item, *right_item = item_format_find(right->format);

    if (!same_shape(left, right) || !left_item || !right_item)
        return false;
    if (left_item == right_item && left_item->class != MACHINE_FLOAT && left_item->text[1] != '?' &&
        buffer_is_contiguous(left, 'C') && buffer_is_contiguous(right, 'C'))
        return left->size == 0 || memcmp(left->data, right->data, left->size) == 0;
    if ((left_item->text[1] == 'c') != (right_item->text[1] == 'c'))
        return left->size == 0;
    for (size_t i = 0; i < left->size / left->item_size; i++) {
        if (!values_equal(vm, item_load(vm, left_item, buffer_item(left, i, 'C')),
                          item_load(vm, right_item, buffer_item(right, i, 'C'))))
            return false;
    }
    return true;
}

static bool is_released_view(Vm *vm, Value value)
{
    return has_spec(vm, value, &memoryview_spec) && !((MemoryView *)value)->export;
}

Value view_compare(Vm *vm, Value self, Value other, CompareOp op)
{
    if (op != COMPARE_EQ && op != COMPARE_NE)
        return NOT_IMPLEMENTED;
    if (is_released_view(vm, self) || is_released_view(vm, other))
        return bool_value((self == other) == (op == COMPARE_EQ));
    if (!has_buffer(vm, other))
        return NOT_IMPLEMENTED;

    Loans loans = {0};
    const Buffer *buffer = loans_take_buffer(vm, &loans, other, BUFFER_FULL_READ_ONLY);
    loans_take_buffer(vm, &loans, self, BUFFER_FULL_READ_ONLY);

    bool are_equal = contents_equal(vm, (MemoryView *)self, buffer);
    loans_end(vm, &loans);
    return bool_value(are_equal == (op == COMPARE_EQ));
}

typedef struct ViewIterator {
    Object object;
    REF(MemoryView) view; /* NULL at the end */
    ptrdiff_t position;
} ViewIterator;

static Value iterator_next(Vm *vm, Value self)
{
    ViewIterator *iterator = (ViewIterator *)self;

    if (iterator->view && iterator->position < iterator->view->extents[0])
        return view_get_item(vm, to_value(iterator->view), small_int(iterator->position++));
    gc_clear(vm, iterator, view);
    return EMPTY;
}

static const TypeSpec iterator_spec = {
    .name = "memory_iterator",
    .size = sizeof(ViewIterator),
    .traced = TRACED(ViewIterator, view, view),
    .slots = {.iter = iter_self, .next = iterator_next},
};

Value view_iter(Vm *vm, Value self)
{
    MemoryView *view = view_live(vm, self);

    if (view->buffer.dimensions == 0)
        raise_error(vm, EXC_TypeError, "invalid indexing of 0-dim memory");
    if (view->buffer.dimensions > 1)
        raise_error(vm, EXC_NotImplementedError, "multi-dimensional sub-views are not implemented");

    ViewIterator *iterator = NEW(vm, iterator_spec);
    gc_set(vm, iterator, view, view);
    return to_value(iterator);
}
