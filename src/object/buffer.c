/* The buffer protocol: asking an object for its memory, and walking memory that has strides. */
#include "object/buffer.h"

#include "object/bytes.h"
#include "object/object.h"

bool has_buffer(Vm *vm, Value value)
{
    return type_of(vm, value)->slots.get_buffer;
}

void buffer_acquire(Vm *vm, Value exporter, Buffer *buffer, int flags)
{
    if (!has_buffer(vm, exporter))
        raise_error(vm, EXC_TypeError, "a bytes-like object is required, not '%T'", exporter);
    buffer_acquire_from_slots(vm, exporter, &type_of(vm, exporter)->slots, buffer, flags);
}

void buffer_acquire_from_slots(Vm *vm, Value exporter, const Slots *slots, Buffer *buffer, int flags)
{
    *buffer = (Buffer){0};
    slots->get_buffer(vm, exporter, buffer, flags);
    if (buffer->item_size == 0) {
        buffer->item_size = 1;
        buffer->dimensions = 1;
    }
    if (!buffer->format)
        buffer->format = "B";
    if (flags & BUFFER_WRITABLE && buffer->read_only) {
        if (slots->release_buffer)
            slots->release_buffer(vm, exporter, buffer);
        raise_error(vm, EXC_BufferError, "Object is not writable.");
    }
}

void buffer_release(Vm *vm, Value exporter, Buffer *buffer)
{
    const Slots *slots = &type_of(vm, exporter)->slots;

    if (slots->release_buffer)
        slots->release_buffer(vm, exporter, buffer);
}

Buffer buffer_glance(Vm *vm, Value exporter, int flags)
{
    Buffer buffer;

    buffer_acquire(vm, exporter, &buffer, flags);
    Buffer copy = buffer;
    buffer_release(vm, exporter, &buffer);
    return copy;
}

Span buffer_span(Vm *vm, Value value)
{
    if (is_exact_bytes(value))
        return (Span){as_bytes(value)->data, as_bytes(value)->size};
    if (is_exact_bytearray(value))
        return (Span){as_bytearray(value)->data, as_bytearray(value)->size};
    Buffer buffer = buffer_glance(vm, value, BUFFER_SIMPLE);
    return (Span){buffer.data, buffer.size};
}

Span buffer_writable_span(Vm *vm, Value value)
{
    Buffer buffer = {.read_only = true};

    if (has_buffer(vm, value))
        buffer = buffer_glance(vm, value, BUFFER_FULL_READ_ONLY);
    if (buffer.read_only || !buffer_is_contiguous(&buffer, 'C'))
        raise_error(vm, EXC_TypeError, "argument must be read-write bytes-like object, not %T", value);
    return (Span){buffer.data, buffer.size};
}

Span buffer_flat_span(Vm *vm, Value value)
{
    Buffer buffer = buffer_glance(vm, value, BUFFER_FULL_READ_ONLY);

    if (buffer_is_contiguous(&buffer, 'C'))
        return (Span){buffer.data, buffer.size};
    char *copy = heap_payload(vm, buffer.size);
    buffer_copy_out(&buffer, copy, 'C');
    return (Span){copy, buffer.size};
}

/* The dimension that varies `rank`th fastest in this order. */
static int dimension_by_rank(const Buffer *buffer, int rank, char order)
{
    return order == 'F' ? rank : buffer->dimensions - 1 - rank;
}

bool buffer_is_contiguous(const Buffer *buffer, char order)
{
    if (!buffer->strides || buffer->size == 0)
        return true;
    if (order == 'A')
        return buffer_is_contiguous(buffer, 'C') || buffer_is_contiguous(buffer, 'F');

    ptrdiff_t expected = (ptrdiff_t)buffer->item_size;
    for (int rank = 0; rank < buffer->dimensions; rank++) {
        int dimension = dimension_by_rank(buffer, rank, order);
        if (buffer->shape[dimension] > 1 && buffer->strides[dimension] != expected)
            return false;
        expected *= buffer->shape[dimension];
    }
    return true;
}

char *buffer_item(const Buffer *buffer, size_t position, char order)
{
    char *item = buffer->data;

    if (!buffer->strides)
        return item + position * buffer->item_size;
    if (buffer->dimensions == 1)
        return item + (ptrdiff_t)position * buffer->strides[0];
    for (int rank = 0; rank < buffer->dimensions; rank++) {
        int dimension = dimension_by_rank(buffer, rank, order);
        item += (ptrdiff_t)position % buffer->shape[dimension] * buffer->strides[dimension];
        position /= (size_t)buffer->shape[dimension];
    }
    return item;
}

void buffer_copy_out(const Buffer *buffer, char *out, char order)
{
    if (buffer_is_contiguous(buffer, order)) {
        if (buffer->size)
            memcpy(out, buffer->data, buffer->size);
        return;
    }
    for (size_t i = 0; i < buffer->size / buffer->item_size; i++)
        memcpy(out + i * buffer->item_size, buffer_item(buffer, i, order), buffer->item_size);
}

void buffer_copy_in(const Buffer *buffer, const char *in)
{
    if (buffer_is_contiguous(buffer, 'C')) {
        if (buffer->size)
            memmove(buffer->data, in, buffer->size);
        return;
    }
    for (size_t i = 0; i < buffer->size / buffer->item_size; i++)
        memcpy(buffer_item(buffer, i, 'C'), in + i * buffer->item_size, buffer->item_size);
}
