/* The buffer protocol.
 *
 * C code gets at an object's bytes in one of two ways. If it only reads them, at once, buffer_span does, and nothing is
 * released. If it writes to them, or may call Python or let other threads run while it uses them, it takes a loan: an
 * export that forbids resizing and closing until the call ends. The binder takes one for each buffer parameter. */
#pragma once

#include "heap/error.h"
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
    bool is_foreign; /* outside the heap: a pointer does not keep it, and another process may change it */
    size_t item_size;
    const char *format; /* as in the struct module */
    int dimensions;
    const ptrdiff_t *shape, *strides; /* NULL for one contiguous dimension */
    Value delegate;                   /* the memoryview that a class's __buffer__ returned */
};

bool has_buffer(Vm *vm, Value value);

/* The bytes as they are now, or a copy if their owner could take them away. TypeError "a bytes-like object is
 * required, not ..." */
Span buffer_span(Vm *vm, Value value);

/* The same for a buffer of any layout, in C order. */
Span buffer_flat_span(Vm *vm, Value value);

/* For a parser or decoder, which relies on what it has read staying so: also a copy if another thread could write. */
Span buffer_steady_span(Vm *vm, Value value);

/* The exports that one C function holds. They end at loans_end, or when an exception passes.
 *
 *     Loans loans = {0};
 *     Span span = loans_take(vm, &loans, value);
 *     ...
 *     loans_end(vm, &loans);
 *
 * The first loan goes on the cleanup stack, so it must nest with other cleanups. Exact bytes need none. */
typedef struct Loans {
    Cleanup cleanup;
    struct Loan *last;
} Loans;

Span loans_take(Vm *vm, Loans *loans, Value value);
Span loans_take_writable(Vm *vm, Loans *loans, Value value);
Span loans_take_flat(Vm *vm, Loans *loans, Value value);   /* as buffer_flat_span */
Span loans_take_steady(Vm *vm, Loans *loans, Value value); /* as buffer_steady_span */
const Buffer *loans_take_buffer(Vm *vm, Loans *loans, Value value, int flags);

/* May call a class's __release_buffer__. */
ALWAYS_INLINE void loans_end(Vm *vm, Loans *loans)
{
    if (UNLIKELY(loans->last))
        cleanup_run(vm, &loans->cleanup);
}

/* order is 'C', 'F' or 'A' for either. */
bool buffer_is_contiguous(const Buffer *buffer, char order);
char *buffer_item(const Buffer *buffer, size_t position, char order);
void buffer_copy_out(const Buffer *buffer, char *out, char order);
void buffer_copy_in(const Buffer *buffer, const char *in);

void buffer_acquire(Vm *vm, Value exporter, Buffer *buffer, int flags);
void buffer_release(Vm *vm, Value exporter, Buffer *buffer);

/* Through these slots, which are a native base's where a class has a __buffer__ of its own. */
void buffer_acquire_from_slots(Vm *vm, Value exporter, const Slots *slots, Buffer *buffer, int flags);

/* A description of the exporter's memory that holds no export, so its data may be gone. */
Buffer buffer_glance(Vm *vm, Value exporter, int flags);

/* Before a resize: if *exports is not zero, ends those of dead views, and raises BufferError with `message` if it still
 * isn't. */
void buffer_require_no_exports(Vm *vm, const void *exporter, const size_t *exports, const char *message);

extern const TypeSpec memoryview_spec, pickle_buffer_spec;
Value memoryview_new(Vm *vm, Value exporter);
Value memoryview_with_flags(Vm *vm, Value exporter, int flags);
Value memoryview_from_slots(Vm *vm, Value exporter, const Slots *slots, int flags);
void memoryview_release(Vm *vm, Value view);
void memoryview_release_if_unused(Vm *vm, Value view); /* never raises */
Value memoryview_exporter(Value view);                 /* EMPTY once released */
