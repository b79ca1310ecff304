/* The engine of BufferedReader, BufferedWriter and BufferedRandom.
 *
 * data[start..end) is either what has been read ahead or, while `writing`, what is still to be written; never both. The
 * raw stream is at `end` in the first case and at `start` in the second. */
#pragma once

#include "modules/io/file.h"

typedef struct Buffered {
    Layer layer;
    REF(char) data;
    REF(FileIo) file; /* the raw stream, if it is exactly a FileIO */
    size_t capacity, start, end;
    bool readable, writable, writing;
    int64_t raw_position; /* -1 if unknown */
    Thread *owner;        /* of the lock, which is held across calls of the raw stream */
    OsMutex lock;
    unsigned fork_count; /* when the lock was last taken */
    bool is_deferred;    /* `data` has no room until the first refill, which a file that is read whole never needs */
} Buffered;

/* NULL unless the stream is exactly one of the three types. */
static inline Buffered *as_native_buffered(Vm *vm, Value stream)
{
    return has_exact_spec(vm, stream, &buffered_writer_spec) || has_exact_spec(vm, stream, &buffered_reader_spec) ||
                   has_exact_spec(vm, stream, &buffered_random_spec)
               ? (Buffered *)stream
               : NULL;
}

static inline size_t buffered_ahead(const Buffered *stream)
{
    return stream->writing ? 0 : stream->end - stream->start;
}

Buffered *buffered_new(Vm *vm, const TypeSpec *spec, Value raw, ptrdiff_t size);

/* The raw stream; ValueError if there is none. */
Value buffered_raw(Vm *vm, Buffered *stream);

bool buffered_is_closed(Vm *vm, Buffered *stream);

/* Each checks that the stream is open. A read gives None where it would block before it has any data. */
Value buffered_read_all(Vm *vm, Buffered *stream);
Value buffered_read(Vm *vm, Buffered *stream, size_t size);
Bytes *buffered_read_once(Vm *vm, Buffered *stream, size_t size);
Value buffered_read_into(Vm *vm, Buffered *stream, Span room, bool once);
Bytes *buffered_read_line(Vm *vm, Buffered *stream, size_t limit);
Bytes *buffered_peek(Vm *vm, Buffered *stream);
void buffered_write(Vm *vm, Buffered *stream, const char *data, size_t size);
void buffered_flush(Vm *vm, Buffered *stream);
int64_t buffered_seek(Vm *vm, Buffered *stream, int64_t offset, int whence);
int64_t buffered_tell(Vm *vm, Buffered *stream);
