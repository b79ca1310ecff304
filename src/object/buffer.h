/* The buffer protocol.
 *
 * Memory never moves or goes away under a pointer, so code that only reads or writes bytes takes a Span and releases
 * nothing. A lasting export, such as a memoryview's, forbids resizing until it is released. */
#pragma once

#include "object/type.h"

/* As inspect.BufferFlags. */
enum {
    BUFFER_SIMPLE = 0,
    BUFFER_WRITABLE = 1,
    BUFFER_FORMAT = 4,
    BUFFER_SHAPE = 8,
    BUFFER_STRIDES = 0x10 | BUFFER_SHAPE,
    BUFFER_C_CONTIGUOUS = 0x20 | BUFFER_STRIDES,
    BUFFER_FORTRAN_CONTIGUOUS = 0x40 | BUFFER_STRIDES,
    BUFFER_ANY_CONTIGUOUS = 0x80 | BUFFER_STRIDES,
    BUFFER_FULL_READ_ONLY = 0x11c,
};

/* The exporter fills this in and counts one export. Zero item_size means one dimension of unsigned bytes. */
struct Buffer {
    char *data;
    size_t size; /* bytes */
    bool read_only;
    size_t item_size;
    const char *format; /* as in the struct module */
    int dimensions;
    const ptrdiff_t *shape, *strides; /* NULL for one contiguous dimension */
    Value delegate;                   /* the memoryview that a class's __buffer__ returned */
};

bool has_buffer(Vm *vm, Value value);

/* TypeError "a bytes-like object is required, not ..." */
Span buffer_span(Vm *vm, Value value);
Span buffer_writable_span(Vm *vm, Value value);

/* The bytes of any buffer in C order, copied if they are not contiguous. */
Span buffer_flat_span(Vm *vm, Value value);

/* order is 'C', 'F' or 'A' for either. */
bool buffer_is_contiguous(const Buffer *buffer, char order);
char *buffer_item(const Buffer *buffer, size_t position, char order);
void buffer_copy_out(const Buffer *buffer, char *out, char order);
void buffer_copy_in(const Buffer *buffer, const char *in);

void buffer_acquire(Vm *vm, Value exporter, Buffer *buffer, int flags);
void buffer_release(Vm *vm, Value exporter, Buffer *buffer);

/* Through these slots, which are a native base's where a class has a __buffer__ of its own. */
void buffer_acquire_from_slots(Vm *vm, Value exporter, const Slots *slots, Buffer *buffer, int flags);

/* A description of the exporter's memory that holds no export. */
Buffer buffer_glance(Vm *vm, Value exporter, int flags);

/* Before a resize: if *exports is not zero, ends those of dead views, and raises BufferError with `message` if it still
 * isn't. The exporter's memory must be in the heap. */
void buffer_require_no_exports(Vm *vm, const void *exporter, const size_t *exports, const char *message);

extern const TypeSpec memoryview_spec, pickle_buffer_spec;
Value memoryview_new(Vm *vm, Value exporter);
Value memoryview_with_flags(Vm *vm, Value exporter, int flags);
Value memoryview_from_slots(Vm *vm, Value exporter, const Slots *slots, int flags);
void memoryview_release(Vm *vm, Value view);
Value memoryview_exporter(Value view); /* EMPTY once released */
