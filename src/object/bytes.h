/* bytes and bytearray. */
#pragma once

#include "object/type.h"

struct Bytes {
    Object object;
    size_t size;
    Hash hash;   /* 0 until computed */
    char data[]; /* followed by a NUL */
};

typedef struct ByteArray {
    Object object;
    REF(char) data; /* into a payload; never NULL */
    size_t size, capacity;
    size_t exports;
} ByteArray;

DEFINE_KIND(bytes, Bytes, KIND_BYTES)
DEFINE_KIND(bytearray, ByteArray, KIND_BYTEARRAY)

/* With NULL data, zeroes for the caller to fill. */
Bytes *bytes_new(Vm *vm, const void *data, size_t size);
ByteArray *bytearray_new(Vm *vm, const void *data, size_t size);

/* Cuts short a bytes object that nobody else has seen. */
Bytes *bytes_truncate(Vm *vm, Bytes *bytes, size_t size);

/* Lengthens one to at least `needed` bytes, where it is if it can. The result has the same first `used` bytes. */
Bytes *bytes_grow(Vm *vm, Bytes *bytes, size_t used, size_t needed);

/* New bytes are zero. If the array has exports, finalizers may run. */
void bytearray_resize(Vm *vm, ByteArray *array, size_t size);

/* What bytes(value) makes of a buffer or an iterable of ints. */
Bytes *bytes_from_value(Vm *vm, Value value);

/* The hash that bytes and str share. */
Hash hash_of_bytes(Vm *vm, const char *data, size_t size);

/* bytes.hex; separator may be EMPTY. */
Str *bytes_to_hex(Vm *vm, const char *data, size_t size, Value separator, ptrdiff_t bytes_per_group);

/* value.__bytes__(), or EMPTY if it has no such method. */
Value bytes_by_method(Vm *vm, Value value);
