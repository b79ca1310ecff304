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

/* ---- Loans ---- */

/* In scratch memory. */
typedef struct Loan {
    struct Loan *previous;
    Value exporter;
    Buffer buffer;
    void (*release)(Vm *vm, Value self, Buffer *buffer); /* the exporter's class may change meanwhile */
} Loan;

static void return_loans(Vm *vm, Cleanup *cleanup)
{
    Loans *loans = (Loans *)cleanup;

    while (loans->last) {
        Loan *loan = loans->last;

        if (loan->release)
            loan->release(vm, loan->exporter, &loan->buffer);
        loans->last = loan->previous;
        *loan = (Loan){0}; /* A stale pointer to it must not keep the exporter or its memory. */
    }
}

const Buffer *loans_take_buffer(Vm *vm, Loans *loans, Value value, int flags)
{
    Loan *loan = heap_scratch(vm, sizeof *loan);

    loan->exporter = value;
    loan->release = type_of(vm, value)->slots.release_buffer;
    buffer_acquire(vm, value, &loan->buffer, flags);
    if (!loans->last)
        cleanup_push(vm, &loans->cleanup, return_loans);
    loan->previous = loans->last;
    loans->last = loan;
    return &loan->buffer;
}

static Span bytes_span(Value bytes)
{
    return (Span){as_bytes(bytes)->data, as_bytes(bytes)->size};
}

static Span span_of(const Buffer *buffer)
{
    return (Span){buffer->data, buffer->size};
}

static Span copy_of(Vm *vm, const Buffer *buffer)
{
    char *copy = heap_payload(vm, buffer->size + 1);

    buffer_copy_out(buffer, copy, 'C');
    return (Span){copy, buffer->size};
}

Span loans_take(Vm *vm, Loans *loans, Value value)
{
    return is_exact_bytes(value) ? bytes_span(value) : span_of(loans_take_buffer(vm, loans, value, BUFFER_SIMPLE));
}

Span loans_take_writable(Vm *vm, Loans *loans, Value value)
{
    const Buffer *buffer = has_buffer(vm, value) ? loans_take_buffer(vm, loans, value, BUFFER_FULL_READ_ONLY) : NULL;

    if (!buffer || buffer->read_only || !buffer_is_contiguous(buffer, 'C'))
        raise_error(vm, EXC_TypeError, "argument must be read-write bytes-like object, not %T", value);
    return span_of(buffer);
}

Span loans_take_flat(Vm *vm, Loans *loans, Value value)
{
    const Buffer *buffer = loans_take_buffer(vm, loans, value, BUFFER_FULL_READ_ONLY);

    return buffer_is_contiguous(buffer, 'C') ? span_of(buffer) : copy_of(vm, buffer);
}

/* Another process can write to a mapping, and a thread in a blocking call to whatever it has borrowed. */
static bool may_change_unseen(Vm *vm, Value exporter, const Buffer *buffer)
{
    if (buffer->is_foreign || !vm->threads->next)
        return buffer->is_foreign;
    if (has_spec(vm, exporter, &memoryview_spec))
        exporter = memoryview_exporter(exporter);
    return type_of(vm, exporter)->slots.release_buffer;
}

Span loans_take_steady(Vm *vm, Loans *loans, Value value)
{
    if (is_exact_bytes(value))
        return bytes_span(value);

    const Buffer *buffer = loans_take_buffer(vm, loans, value, BUFFER_SIMPLE);
    return may_change_unseen(vm, value, buffer) ? copy_of(vm, buffer) : span_of(buffer);
}

/* ---- Reading at once ---- */

static bool outlasts_export(Vm *vm, Value exporter, const Buffer *buffer)
{
    const Type *type = type_of(vm, exporter);
    bool may_have_release_method = type->flags & TYPE_IS_CLASS && type->slots.release_buffer;

    return !buffer->is_foreign && !may_have_release_method;
}

static NOINLINE Span read_at_once(Vm *vm, Value value, int flags, bool must_be_steady)
{
    Loans loans = {0};
    const Buffer *buffer = loans_take_buffer(vm, &loans, value, flags);
    bool can_share = outlasts_export(vm, value, buffer) && buffer_is_contiguous(buffer, 'C') &&
                     !(must_be_steady && may_change_unseen(vm, value, buffer));
    Span span = can_share ? span_of(buffer) : copy_of(vm, buffer);

    loans_end(vm, &loans);
    return span;
}

Span buffer_span(Vm *vm, Value value)
{
    if (is_exact_bytes(value))
        return bytes_span(value);
    if (is_exact_bytearray(value))
        return (Span){as_bytearray(value)->data, as_bytearray(value)->size};
    return read_at_once(vm, value, BUFFER_SIMPLE, false);
}

Span buffer_flat_span(Vm *vm, Value value)
{
    if (is_exact_bytes(value) || is_exact_bytearray(value))
        return buffer_span(vm, value);
    return read_at_once(vm, value, BUFFER_FULL_READ_ONLY, false);
}

Span buffer_steady_span(Vm *vm, Value value)
{
    if (is_exact_bytes(value) || (is_exact_bytearray(value) && !as_bytearray(value)->exports))
        return buffer_span(vm, value);
    return read_at_once(vm, value, BUFFER_SIMPLE, true);
}

/* ---- Strides ---- */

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
