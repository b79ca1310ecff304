/* TextIOWrapper: text over a binary stream.
 *
 * UTF-8, ASCII and Latin-1 are handled here, and any other codec through its incremental classes. */
#pragma once

#include "modules/io/buffered.h"
#include "modules/io/newline.h"

typedef enum TextCodec { TEXT_UTF8, TEXT_ASCII, TEXT_LATIN1, TEXT_OTHER } TextCodec;

typedef struct Text {
    Layer layer;
    REF(Buffered) buffered; /* the binary stream, if it is exactly a native buffered one */
    REF(Str) encoding;
    REF(Str) errors;
    Field encoder, decoder; /* of TEXT_OTHER */
    REF(Bytes) undecoded;   /* TEXT_UTF8's incomplete character, or NULL */
    REF(char) pending;      /* encoded, and not yet given to the binary stream */
    REF(Str) decoded;       /* the last chunk, or NULL */
    REF(Bytes) snapshot;    /* with snapshot_flags, the input from which a decoder gives `decoded` again; or NULL */
    uint64_t snapshot_flags;
    size_t pending_size, pending_capacity;
    size_t used; /* the bytes of `decoded` that have been read */
    size_t chunk_size;
    TextCodec codec;
    Newline newline;
    NewlineFilter filter;
    bool readable, writable, seekable, has_read1;
    bool line_buffering, write_through;
    bool telling; /* snapshots are kept; not while iterating */
} Text;

typedef struct TextOptions {
    Str *encoding, *errors; /* NULL for the defaults */
    Value newline;
    bool line_buffering, write_through;
} TextOptions;

Text *text_wrapper_new(Vm *vm, Value buffer, const TextOptions *options);

/* The binary stream; ValueError if there is none. */
Value text_buffer(Vm *vm, Text *text);

/* Checks that the stream is attached and open. */
Text *text_require_open(Vm *vm, Value self);

void text_pass_on_pending(Vm *vm, Text *text);
void text_forget_decoded(Vm *vm, Text *text);

/* Tells a codec such as UTF-16 whether it is about to write the start of the file. */
void text_place_encoder(Vm *vm, Text *text, bool at_start);

/* text_read.c */
void text_reset_decoder(Vm *vm, Text *text);
NativeFunction text_read, text_readline, text_tell, text_seek;
UnarySlot text_next;
