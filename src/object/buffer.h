/* The buffer protocol.
 *
 * Memory never moves or goes away under a pointer, so code that only reads or writes bytes takes a Span and releases
 * nothing. A lasting export, such as a memoryview's, forbids resizing until it is released. */
#pragma once

#include "object/type.h"

enum { BUFFER_SIMPLE = 0, BUFFER_WRITABLE = 1, BUFFER_FULL_READ_ONLY = 0x11c }; /* as inspect.BufferFlags */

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

void buffer_acquire(Vm *vm, Value exporter, Buffer *buffer, int flags);
void buffer_release(Vm *vm, Value exporter, Buffer *buffer);

/* Before a resize: if *exports is not zero, collects, and raises BufferError with `message` if it still isn't. */
void buffer_require_no_exports(Vm *vm, const size_t *exports, const char *message);

extern const TypeSpec memoryview_spec;
Value memoryview_new(Vm *vm, Value exporter);
