/* MemoryBIO: a queue of bytes between OpenSSL and a program that does its own I/O. */
#include "modules/ssl/ssl.h"

#include <limits.h>

/* Reading an empty queue means "try again" until it has ended. */
MemoryBio *memory_bio_new(Vm *vm)
{
    MemoryBio *bio = NEW(vm, memory_bio_spec);

    if (!(bio->native = openssl.BIO_new(openssl.BIO_s_mem())))
        raise_no_memory(vm);
    openssl.BIO_set_flags(bio->native, BIO_FLAGS_READ | BIO_FLAGS_SHOULD_RETRY);
    return bio;
}

static Value bio_create(Vm *vm, Value class, const Arg *arg)
{
    return to_value(memory_bio_new(vm));
}

static void bio_release(Vm *vm, Object *object)
{
    openssl.BIO_free(((MemoryBio *)object)->native);
    heap_note_outside_memory(vm, &((MemoryBio *)object)->noted_size, 0);
}

static size_t pending_size(const MemoryBio *bio)
{
    return (size_t)openssl.BIO_ctrl(bio->native, BIO_CTRL_PENDING, 0, NULL);
}

/* OpenSSL never gives back the room that a queue once needed. */
void memory_bio_note_size(Vm *vm, MemoryBio *bio)
{
    size_t size = pending_size(bio);

    if (size > bio->noted_size)
        heap_note_outside_memory(vm, &bio->noted_size, size);
}

Bytes *memory_bio_take(Vm *vm, MemoryBio *bio, size_t limit)
{
    Bytes *bytes = bytes_new(vm, NULL, MIN(MIN(limit, INT_MAX), pending_size(bio)));

    if (bytes->size)
        openssl.BIO_read(bio->native, bytes->data, (int)bytes->size);
    return bytes;
}

static Value bio_read(Vm *vm, Value self, const Arg *arg)
{
    return to_value(memory_bio_take(vm, (MemoryBio *)self, (size_t)arg[0].index));
}

static Value bio_write(Vm *vm, Value self, const Arg *arg)
{
    MemoryBio *bio = (MemoryBio *)self;

    if (arg[0].span->size > INT_MAX)
        raise_error(vm, EXC_OverflowError, "string longer than %d bytes", INT_MAX);
    if (bio->has_ended)
        raise_tls_error(vm, "cannot write() after write_eof()");

    int written = openssl.BIO_write(bio->native, arg[0].span->data, (int)arg[0].span->size);
    if (written < 0)
        raise_tls_error(vm, NULL);
    memory_bio_note_size(vm, bio);
    return small_int(written);
}

static Value bio_write_eof(Vm *vm, Value self, const Arg *arg)
{
    MemoryBio *bio = (MemoryBio *)self;

    bio->has_ended = true;
    openssl.BIO_clear_flags(bio->native, BIO_FLAGS_RWS | BIO_FLAGS_SHOULD_RETRY);
    openssl.BIO_ctrl(bio->native, BIO_C_SET_BUF_MEM_EOF_RETURN, 0, NULL);
    return NONE;
}

static Value bio_pending(Vm *vm, Value self)
{
    return small_int((int64_t)pending_size((MemoryBio *)self));
}

static Value bio_eof(Vm *vm, Value self)
{
    return bool_value(((MemoryBio *)self)->has_ended && !pending_size((MemoryBio *)self));
}

static const Method bio_methods[] = {
    {"read(size: int = -1, /)", bio_read, "Take up to size bytes, or all of them."},
    {"write(b: buffer, /)", bio_write, "Add bytes, and return their count."},
    {"write_eof()", bio_write_eof, "Mark the end of the stream."},
    {0},
};

const TypeSpec memory_bio_spec = {
    .name = "_ssl.MemoryBIO",
    .size = sizeof(MemoryBio),
    .release = bio_release,
    .create = {"MemoryBIO()", bio_create, "A queue of bytes to or from a TLS connection."},
    .methods = bio_methods,
    .accessors = (const Accessor[]){{"pending", bio_pending}, {"eof", bio_eof}, {0}},
};
