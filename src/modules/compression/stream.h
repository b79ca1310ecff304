/* What zlib, bz2 and lzma share: a stream that turns input into output through a library.
 *
 * The library takes its memory from our heap, so a stream counts towards the next collection and the memory limit, and
 * needs no release. It is called for a bounded amount of work at a time, with a safe point between calls, and holds no
 * pointer to input or output from one to the next. */
#pragma once

#include "modules/error_class.h"
#include "object/buffer.h"
#include "object/bytes.h"
#include "object/module.h"

enum { STREAM_MAX_BLOCKS = 40 }; /* the longest chain of xz filters takes under 30 */

typedef struct Stream Stream;

typedef struct StreamEngine {
    /* One call of the library. Advances both spans, sets the status, and gives false if the stream ended or failed.
     * `action` is the library's, or 0 while more input is to follow. */
    bool (*step)(Vm *vm, Stream *stream, Span *input, Span *room, int action);

    /* Raises if the status is a failure. */
    void (*check)(Vm *vm, const Stream *stream);
} StreamEngine;

/* Opens each library's own struct. */
struct Stream {
    Object object;
    Field unused_data; /* bytes that followed the end of the stream */
    Field pending;     /* bytes of input, which from pending_start on are not yet consumed */
    REF(void) blocks[STREAM_MAX_BLOCKS];
    size_t pending_start;
    const StreamEngine *engine;
    Vm *vm;
    int status;
    bool at_end, needs_input;
};

#define STREAM_FIELDS TRACED(Stream, unused_data, blocks[STREAM_MAX_BLOCKS - 1])

void *stream_new(Vm *vm, Type *type, const StreamEngine *engine);

/* The library's malloc and free; `opaque` is the stream. */
void *stream_allocate(void *opaque, size_t count, size_t size);
void stream_free(void *opaque, void *block);

static inline void span_advance(Span *span, size_t size_left)
{
    if (size_left != span->size)
        *span = (Span){span->data + (span->size - size_left), size_left};
}

/* Consumes *input until it is used up, the stream ends or fails, or `limit` bytes have come out. */
Value stream_run(Vm *vm, Stream *stream, Span *input, size_t limit, int action);

/* The same, but keeps the input that is left: as unused_data at the end of the stream, and else as pending. */
Value stream_run_keeping(Vm *vm, Stream *stream, Span input, size_t limit, int action);

/* A compressor's compress(data), and its flush(), which ends the stream with `action`. */
NativeFunction stream_compress;
Value stream_finish(Vm *vm, Value self, int action);

/* Of a decompressor that keeps unconsumed input itself. */
extern const Method stream_decompressor_methods[];
extern const Member stream_decompressor_members[];
